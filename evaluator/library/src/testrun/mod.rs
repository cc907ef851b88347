//! `probate test`. The evaluator carries bytes between the operator, the judge and the sidecar:
//! it parses no request, plan or report, and decides nothing.
//!
//! | Module | Job |
//! | --- | --- |
//! | `typed` | a typed command, or each suite of a repository, from its draft to its folder of evidence |
//! | `against`, `compare` | serve the judge as it compares a change with its base, or two receipts |
//! | `request` | writes a drafted request |
//! | `compose`, `understand`, `recognise`, `programs`, `shard` | put one together |
//! | `plan` | writes the plan that the judge derives |
//! | `run` | runs a plan that was reviewed |
//! | `session` | reserves the receipt, follows the run, and writes the judge's receipt |
//! | `sidecar` | finds and starts the sidecar, and passes signals on to it |
//! | `ask` | one question to the judge |

mod against;
mod ask;
pub mod compare;
mod compose;
pub mod plan;
mod programs;
mod recognise;
pub mod request;
pub mod run;
mod session;
mod shard;
mod sidecar;
pub mod typed;
mod understand;

use probate_protocol::testrun::Job;
use probate_sandbox::judge::Judge;

use crate::{
    error::Error,
    event::Observer,
    options::{TestProfiles, TestRunners},
};

pub fn runners(_: TestRunners, _: Observer) -> Result<String, Error> {
    Ok(ask::ask(&mut Judge::start()?, Job::Runners, &[])?.0)
}

pub fn profiles(_: TestProfiles, _: Observer) -> Result<String, Error> {
    Ok(ask::ask(&mut Judge::start()?, Job::Profiles, &[])?.0)
}
