//! Judges the bundle commands.
//!
//! | Module | Job |
//! | --- | --- |
//! | `host` | all that the judge can ask for |
//! | `manifest` | holds a bundle to its manifest |
//! | `python` | parses Python, and knows what the subject's standard library lacks |
//! | `suite` | reads a suite |
//! | `exercise` | `check`, `run` and `validate-bundle`: runs a suite, and decides each verdict |
//! | `mutation` | `check --mutate` |
//! | `records` | what is written, and the scan that keeps it to metadata |
//! | `inspect`, `init`, `pack`, `schema` | the commands of those names |
#![forbid(unsafe_code)]

mod exercise;
pub mod finding;
mod host;
mod init;
mod inspect;
mod manifest;
mod mutation;
mod outside;
mod pack;
mod python;
pub mod records;
mod schema;
pub mod suite;

use std::io;

use host::Host;
use probate_common::Stop;
use probate_protocol::{
    bundle::{Command, Conclusion, Job, Report},
    wire::{Blobs, Channel},
};
pub use python::parts::assist;

/// A report, and the contents of the files that it names.
type Concluded = Result<(Report, Blobs), Stop>;

pub fn serve(job: Job, blobs: Blobs, channel: &mut Channel) -> io::Result<()> {
    let host = &mut Host::new(channel, &job);
    let concluded = match &job.command {
        Command::Exercise(options) => exercise::run(host, options, blobs.first().map_or(&[], Vec::as_slice)),
        Command::Inspect { has_root, json } => inspect::run(host, *has_root, *json),
        Command::Init { module, to_file } => init::run(host, module.as_deref(), *to_file),
        Command::Pack { sources } => pack::run(host, sources),
        Command::Schema { name } => schema::run(name),
    };
    match concluded {
        Ok((report, files)) => host.conclude(Conclusion::Reached(report), &files),
        Err(Stop::Refused(why)) => host.conclude(Conclusion::Refused(why), &[]),
        Err(Stop::Channel(error)) => Err(error),
    }
}
