//! The judge's half of `probate test`: it derives the invocation, parses every report and decides the receipt.
//!
//! | Module | Job |
//! | --- | --- |
//! | `command`, `recognise` | understand a typed command; tell a project's runner from its files |
//! | [`suites`], `tracked` | read `probate.toml`; read git's index |
//! | `request` | reads and checks what the operator asks for |
//! | `plan`, `derivation`, `review` | derive the invocation, admit a plan, and show it |
//! | `steps`, `shard` | what runs beside the runner; one part of a run |
//! | `profile`, `versions` | what is known of a runner, and of its versions |
//! | `runners`, `catalogue` | a folder for each runner; the list of them |
//! | `families` | what the runners of one language share |
//! | `formats`, `listing`, `echo` | the readers of reports; a phase that lists the tests; what is shown meanwhile |
//! | `run`, `findings`, `problem` | the evidence, and what it shows |
//! | `verdict`, `scope` | the rules, which are the same for every runner |
//! | `receipt`, `summary` | the result, for machines and for people |
//! | [`change`] | compares a change with its base, by many runs |
//! | [`rejudge`] | from evidence to a receipt, for `verify` as well |
#![forbid(unsafe_code)]

pub mod catalogue;
pub mod change;
mod command;
mod derivation;
mod document;
mod echo;
mod families;
mod findings;
mod formats;
mod listing;
mod plan;
mod problem;
mod profile;
mod receipt;
mod recognise;
pub mod rejudge;
mod request;
mod review;
mod run;
mod runners;
mod scope;
mod selection;
mod shard;
mod steps;
pub mod suites;
mod summary;
mod tracked;
mod verdict;
mod versions;
mod writes;

use std::{cell::Cell, io};

use document::{refusal, stored};
use probate_protocol::{
    Sha256,
    testrun::{Answer, Job, Judged, Planned, execution::Execution, plan::Plan, request::Tool},
    wire::{Blobs, Channel},
};
use receipt::Stamp;
use serde::Serialize;
pub use shard::Inventory;

thread_local! {
    /// The plan that is running, with its text and its digest. A large one takes long to read again.
    static JUST_MADE: Cell<Option<(Vec<u8>, Plan, Sha256)>> = const { Cell::new(None) };
}

pub fn serve(job: Job, blobs: Blobs, host: &mut Channel) -> io::Result<()> {
    let (document, rest) = blobs.split_first().map_or((&[][..], &[][..]), |(first, rest)| (first, rest));
    let tools = rest.first().map(Vec::as_slice);
    let alone = |answer| (answer, Blobs::new());
    match job {
        Job::Runners => reply(host, Ok(alone(catalogue::table()))),
        Job::Profiles => reply(host, Ok(alone(catalogue::document()))),
        Job::Clues { names } => reply(host, Ok((recognise::clues(&names), vec![]))),
        Job::Recognise { names } => {
            reply(host, recognise::runner(&names, &blobs).map(|found| (found, vec![])))
        }
        Job::Recipe { runner } => {
            reply(host, catalogue::find(&runner).map(|profile| (profile.recipe(), vec![])))
        }
        Job::Understand { typed, root, inherit, part } => {
            command::serve(Some(typed), root, inherit, part, host)
        }
        Job::UnderstandScript { root } => command::serve(None, root, false, None, host),
        Job::Deal { request, listed } => {
            reply(host, shard::deal(&request, &blobs, listed).map(|it| (it, vec![])))
        }
        Job::Echo => {
            // Nothing here is decided, and the plan was checked when it was admitted.
            let read = serde_json::from_slice(document).map_err(|error| error.to_string());
            reply(host, read.as_ref().map(|_| ((), vec![])).map_err(Clone::clone))?;
            read.map_or(Ok(()), |plan| echo::serve(&plan, host))
        }
        Job::Draft { request, executable } => reply(
            host,
            plan::derive(&request, &executable, None)
                .map(|derived| (derived.invocation.watched_from(request.root.as_ref()), vec![])),
        ),
        Job::Plan { executable } => reply(host, make_plan(document, tools, executable, None)),
        Job::PlanAndAdmit { executable, judge } => {
            reply(host, make_plan(document, tools, executable, Some(judge)))
        }
        Job::Tracked { folder } => reply(host, Ok((tracked::beneath(&folder, document), vec![]))),
        Job::Against(order) => change::serve(&order, host),
        Job::Compare(pairs) => reply(host, change::compare(pairs, blobs)),
        Job::Suites => reply(host, suites::read(document).map(|suites| (suites, vec![]))),
        Job::AsSuite { typed } => reply(host, Ok(alone(suites::of_one(&typed)))),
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

fn make_plan(
    request: &[u8],
    tools: Option<&[u8]>,
    executable: Tool,
    admitting: Option<Sha256>,
) -> Answer<(Planned, Blobs)> {
    let request = request::read(request, &executable)?;
    request::require_tools(&request, tools)?;
    let (plan, digest, text) = plan::make(request, executable)?;
    let admission = admitting.map(|judge| plan::admission(&plan, Stamp { plan: digest, judge }));
    let mut blobs = admission.transpose()?.unwrap_or_default();
    let planned = Planned { digest, display: review::display(&plan), admitted: plan::facts(&plan) };
    JUST_MADE.set(admitting.map(|_| (text.clone(), plan, digest)));
    blobs.push(text);
    Ok((planned, blobs))
}

fn decide(
    plan: &[u8],
    execution: &Execution,
    reports: &[Vec<u8>],
    last_output: &str,
    judge: Sha256,
) -> Answer<(Judged, Blobs)> {
    let (plan, digest) = match JUST_MADE.take() {
        Some((text, made, digest)) if text == plan => (made, digest),
        _ => plan::read(plan)?,
    };
    let judged = rejudge::run(&plan, Stamp { plan: digest, judge }, execution, reports, last_output)?;
    Ok((Judged { exit: judged.exit, summary: judged.summary }, vec![judged.receipt, stored(&judged.texts)?]))
}
