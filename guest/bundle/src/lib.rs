//! Judges the bundle commands. The table goes from the parts to the commands that are made of them.
//!
//! | Module | Job |
//! | --- | --- |
//! | `host` | all that the judge can ask for |
//! | `finding`, `report` | what was observed to be wrong, and what a command hands back |
//! | `stdlib`, `external_imports` | what the subject's standard library has, and what a bundle needs from outside |
//! | `suite` | reads a suite |
//! | `records` | what is written, and the scan that keeps it to metadata |
//! | `encodings` | parses a file in any encoding that Python knows |
//! | `installation` | how an installation would differ from the bundle |
//! | `folder`, `manifest` | holds a sealed folder to its manifest |
//! | `inputs` | finds the bundle, and checks what the suite requires of it |
//! | `expect` | holds an observed value to an expectation |
//! | `live` | imports each module, runs its probes, and decides each verdict |
//! | `draw`, `search` | makes inputs, and searches among them |
//! | `hunt` | `hunt` and `diff` |
//! | `existing_tests` | `check --tests` |
//! | `mutation` | `check --mutate` |
//! | `page` | `--html` |
//! | `exercise` | `check`, `run` and `validate-bundle` |
//! | `inspect`, `init`, `pack`, `schema` | the commands of those names |
//! | `recording` | `record` |
//! | `data`, `apply` | the operator's own records, and a function called on each |
//! | `microcosm` | its suite, error codes, names and fixture inputs |
#![forbid(unsafe_code)]

mod apply;
mod data;
mod draw;
mod encodings;
mod exercise;
mod existing_tests;
mod expect;
mod external_imports;
mod finding;
mod folder;
mod host;
mod hunt;
mod init;
mod inputs;
mod inspect;
mod installation;
mod live;
mod manifest;
mod microcosm;
mod mutation;
mod pack;
mod page;
mod recording;
mod records;
mod report;
mod schema;
mod search;
mod stdlib;
mod suite;

use std::io;

pub use exercise::repeats_a_row;
pub use existing_tests::NO_SUITE;
pub use finding::{BUNDLE_DIGEST_UNEXPECTED, Code, PROBE_FAILED, UNLISTED_FILE};
use host::Host;
pub use microcosm::{BUILT_IN_SUITE, BUILT_IN_SUITE_ID};
use probate_common::Stop;
use probate_protocol::{
    bundle::{Command, Conclusion, Job},
    wire::{Blobs, Channel},
};
pub use probate_python::parts::assist;

pub fn serve(job: Job, blobs: Blobs, channel: &mut Channel) -> io::Result<()> {
    let host = &mut Host::new(channel, &job);
    let concluded = match &job.command {
        Command::Exercise(options) => exercise::run(host, options, blobs.first().map_or(&[], Vec::as_slice)),
        Command::Hunt(options) => hunt::run(host, options, blobs.first().map_or(&[], Vec::as_slice)),
        Command::Apply(options) => apply::run(host, options, blobs.first().map_or(&[], Vec::as_slice)),
        Command::SuiteFiles(options) => {
            apply::suite_files(host, options, blobs.first().map_or(&[], Vec::as_slice))
        }
        Command::Inspect { has_root, json } => inspect::run(host, *has_root, *json),
        Command::Init { module, to_file } => init::run(host, module.as_deref(), *to_file),
        Command::Record { exercise, to_file } => {
            recording::run(host, exercise, *to_file, blobs.first().map_or(&[], Vec::as_slice))
        }
        Command::Pack { sources, installed } => pack::run(host, sources, installed),
        Command::Schema { name } => schema::run(name),
    };
    match concluded {
        Ok((report, files)) => host.conclude(Conclusion::Reached(report), &files),
        Err(Stop::Refused(why) | Stop::UnknownFormat(why)) => host.conclude(Conclusion::Refused(why), &[]),
        Err(Stop::Channel(error)) => Err(error),
    }
}
