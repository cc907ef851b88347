//! The judge's half of `probate test`: it derives the invocation, parses every report and decides the receipt.
//!
//! | Module | Job |
//! | --- | --- |
//! | `request` | reads and checks what the operator asks for |
//! | `recognise` | tells which runner a project uses, for a draft |
//! | `plan`, `review` | derive the invocation, admit a plan, and show it |
//! | `profiles` | one file for each runner, and their table |
//! | `families` | what the runners of one language share |
//! | `reporters/` | the small programs that profiles put into a runner |
//! | `formats`, `listing` | the readers of reports; a phase that lists the tests first |
//! | `run`, `findings`, `problem` | the evidence, and what it shows |
//! | `verdict` | the rules, which are the same for every runner |
//! | `receipt`, `summary` | the result, for machines and for people |
//! | `retrial` | the same decision again, for `verify` |
#![forbid(unsafe_code)]

mod derivation;
mod families;
mod findings;
mod formats;
mod listing;
mod plan;
mod problem;
mod receipt;
mod recognise;
pub mod rejudge;
mod request;
mod review;
mod run;
mod runners;
mod summary;
mod verdict;

use std::io;

use probate_protocol::{
    Sha256,
    testrun::{Answer, Job, Judged, Planned, execution::Execution, request::Tool},
    wire::{Blobs, Channel},
};
use receipt::Stamp;
use serde::Serialize;

pub fn serve(job: Job, blobs: Blobs, host: &mut Channel) -> io::Result<()> {
    let (document, rest) = blobs.split_first().map_or((&[][..], &[][..]), |(first, rest)| (first, rest));
    let tools = rest.first().map(Vec::as_slice);
    let alone = |answer| (answer, Blobs::new());
    match job {
        Job::Runners => reply(host, Ok(alone(runners::table()))),
        Job::Clues { names } => reply(host, Ok((recognise::clues(&names), vec![]))),
        Job::Recognise { names } => {
            reply(host, recognise::runner(&names, &blobs).map(|found| (found, vec![])))
        }
        Job::Recipe { runner } => {
            reply(host, runners::find(&runner).map(|profile| (profile.recipe(), vec![])))
        }
        Job::Draft { request, executable } => reply(
            host,
            plan::derive(&request, &executable, None)
                .map(|derived| (derived.invocation.watched_from(request.root.as_ref()), vec![])),
        ),
        Job::Plan { executable } => reply(host, make_plan(document, tools, executable)),
        Job::Admit { approve, executable, judge } => {
            reply(host, plan::admit(document, tools, approve, &executable, judge))
        }
        Job::Judge { execution, last_output, judge } => {
            reply(host, decide(document, &execution, rest, &last_output, judge))
        }
    }
}

fn reply<T: Serialize>(host: &mut Channel, answer: Answer<(T, Blobs)>) -> io::Result<()> {
    match answer {
        Ok((value, blobs)) => {
            host.send(&Answer::Ok(value), &blobs.iter().map(Vec::as_slice).collect::<Vec<_>>())
        }
        Err(refusal) => host.send(&Answer::<T>::Err(refusal), &[]),
    }
}

fn make_plan(request: &[u8], tools: Option<&[u8]>, executable: Tool) -> Answer<(Planned, Blobs)> {
    let request = request::read(request, &executable)?;
    request::require_tools(&request, tools)?;
    let (plan, digest, text) = plan::make(request, executable)?;
    Ok((Planned { digest, display: review::display(&plan), admitted: plan::facts(&plan) }, vec![text]))
}

fn decide(
    plan: &[u8],
    execution: &Execution,
    reports: &[Vec<u8>],
    last_output: &str,
    judge: Sha256,
) -> Answer<(Judged, Blobs)> {
    let (plan, digest) = plan::read(plan)?;
    let judged = rejudge::run(&plan, Stamp { plan: digest, judge }, execution, reports, last_output)?;
    Ok((Judged { exit: judged.exit, summary: judged.summary }, vec![judged.receipt]))
}

fn refusal(field: &str, why: impl std::fmt::Display) -> String {
    format!("request field `{field}`: {why}")
}

/// A document as Probate stores it.
fn stored(document: &impl Serialize) -> Answer<Vec<u8>> {
    let mut text = serde_json::to_vec_pretty(document).map_err(|error| error.to_string())?;
    text.push(b'\n');
    Ok(text)
}
