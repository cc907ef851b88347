//! The judge parses every input, decides every verdict and builds every record.
//! It runs no bundle code, and all that it knows of the world comes through one [`Channel`].
//!
//! | Module | Job |
//! | --- | --- |
//! | [`probate_bundle`] | `check`, `run` and `validate-bundle` |
//! | [`probate_testrun`] | `probate test` |
//! | [`evidence`] | `verify` and `attest` |
//! | [`ci`] | reports, many bundles and `merge` |
//! | `stored` | reads back the records and receipts that a judge wrote |
#![forbid(unsafe_code)]

pub mod ci;
pub mod evidence;
mod stored;

use std::io;

use probate_protocol::{Job, wire::Channel};

/// Does each job that the host sends, until the host hangs up.
pub fn serve(host: &mut Channel) -> io::Result<()> {
    while !host.is_closed()? {
        match host.receive()? {
            (Job::Bundle(job), blobs) => probate_bundle::serve(*job, blobs, host)?,
            (Job::TestRun(job), blobs) => probate_testrun::serve(*job, blobs, host)?,
            (Job::Evidence(job), blobs) => evidence::serve(*job, blobs, host)?,
            (Job::Assist, blobs) => host.send(&(), &[&probate_bundle::assist(&blobs)])?,
            (Job::Ci(job), blobs) => ci::serve(*job, blobs, host)?,
        }
    }
    Ok(())
}
