//! The judge parses every input, decides every verdict and builds every record.
//! It runs no bundle code, and all that it knows of the world comes through one [`Channel`].
//!
//! | Module | Job |
//! | --- | --- |
//! | [`bundle`] | `check`, `run` and `validate-bundle` |
//! | [`testrun`] | `probate test` |
//! | [`evidence`] | `verify` and `attest` |
//! | [`ci`] | reports, many bundles and `merge` |
//! | `stored` | reads back the records and receipts that a judge wrote |
//! | [`json`] | the one reader of JSON that people wrote |
#![forbid(unsafe_code)]

pub mod bundle;
pub mod ci;
pub mod evidence;
pub mod json;
mod stored;
pub mod testrun;

use std::io;

use probate_protocol::{Job, wire::Channel};

/// Does each job that the host sends, until the host hangs up.
pub fn serve(host: &mut Channel) -> io::Result<()> {
    while !host.is_closed()? {
        match host.receive()? {
            (Job::Bundle(job), blobs) => bundle::serve(*job, blobs, host)?,
            (Job::TestRun(job), blobs) => testrun::serve(*job, blobs, host)?,
            (Job::Evidence(job), blobs) => evidence::serve(*job, blobs, host)?,
            (Job::Assist, blobs) => host.send(&(), &[&bundle::assist(&blobs)])?,
            (Job::Ci(job), blobs) => ci::serve(*job, blobs, host)?,
        }
    }
    Ok(())
}
