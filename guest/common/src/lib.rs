//! What every part of the judge shares.
//!
//! | Module | Job |
//! | --- | --- |
//! | [`json`] | reads JSON strictly, and writes it safe to print |
//! | [`pointer`](mod@pointer) | reads and writes JSON Pointers |
//! | [`wording`] | pieces of the text that people read |
//! | `status` | pass, incomplete or blocked |
//! | `authority` | the fields of a record that are always false |
//! | `stop` | why a job ends without a verdict |
#![forbid(unsafe_code)]

mod authority;
pub mod compare;
pub mod json;
pub mod pointer;
mod status;
mod stop;
pub mod wording;

pub use authority::{Authority, False};
pub use status::Status;
pub use stop::Stop;
