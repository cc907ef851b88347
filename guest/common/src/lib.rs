//! What every part of the judge shares.
#![forbid(unsafe_code)]

pub mod json;
mod stop;
pub mod wording;

pub use stop::Stop;
