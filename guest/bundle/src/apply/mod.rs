//! `apply`, and a sandbox that another program keeps open: a bundle's function, on the operator's own data.
//!
//! | Module | Job |
//! | --- | --- |
//! | `admit` | holds the bundle to its manifest, its digest and its sign-off |
//! | `subjects` | imports modules, builds calls, and says what came of each |
//! | `turn` | what goes to the host and comes back |
//! | `source` | the records of a stream, or whole files |
//! | `stream` | keeps calls in flight, and the answers in order |
//! | `tally` | prints each answer, and decides the exit code |
//! | `calls` | serves another program |

mod admit;
mod calls;
mod source;
mod stream;
mod subjects;
mod tally;
mod turn;

use probate_protocol::{
    bundle::{Exercise, Output, apply::Job},
    exit::Exit,
};
use subjects::Subjects;

use crate::{
    exercise::read_suite,
    host::Host,
    live::coverage::Functions,
    report::{self, Concluded},
};

pub fn run(host: &mut Host, job: &Job, verification: &[u8]) -> Concluded {
    let inputs = match admit::read(host, job, verification)? {
        Ok(inputs) => inputs,
        Err(report) => return Ok((report, Vec::new())),
    };
    let functions = Functions::of(&inputs.bundle, None);
    let explain = job.records.as_ref().is_some_and(|records| records.explain);
    let mut subjects = Subjects::new(&inputs, &functions, job.fresh, explain);
    match &job.records {
        Some(records) => stream::run(host, records, job.fresh, &mut subjects),
        None => calls::serve(host, &inputs, &mut subjects),
    }
}

/// What the host is to keep its outputs clear of.
pub fn suite_files(host: &mut Host, options: &Exercise, suite: &[u8]) -> Concluded {
    read_suite(host, options, suite)?;
    let (report, _) = report::printed(Exit::Pass, Output::Lines(Vec::new()), Vec::new())?;
    Ok((report, host.named_by_suite.iter().map(|path| path.as_str().into()).collect()))
}
