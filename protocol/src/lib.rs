//! Every type that crosses a boundary between Probate's parts.
//!
//! | Module | Between |
//! | --- | --- |
//! | [`subject`] | evaluator and subject: one call out, one observation back |
//! | [`bundle`] | evaluator and judge, in the bundle commands |
//! | [`testrun`] | evaluator, judge and sidecar, in `probate test` |
//! | [`evidence`] | evaluator and judge, in `verify` and `attest` |
//! | [`ci`] | evaluator and judge, for reports, many bundles and `merge` |
//! | [`wire`] | the framing that the judge's and the sidecar's messages share |
//!
//! The rest are values that those messages carry.
#![forbid(unsafe_code)]

pub mod subject;

#[cfg(feature = "judge")]
pub mod bundle;
#[cfg(feature = "judge")]
pub mod ci;
#[cfg(feature = "judge")]
mod digest;
#[cfg(feature = "judge")]
pub mod evidence;
#[cfg(feature = "judge")]
pub mod exit;
#[cfg(feature = "judge")]
mod job;
#[cfg(feature = "judge")]
pub mod limits;
#[cfg(feature = "judge")]
pub mod terminal;
#[cfg(feature = "judge")]
pub mod testrun;
#[cfg(feature = "judge")]
pub mod wire;

#[cfg(feature = "judge")]
pub use {
    digest::{Hasher, Sha256},
    job::Job,
};
