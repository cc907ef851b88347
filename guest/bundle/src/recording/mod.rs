//! `record`: fills each `todo` of a draft with what the bundle answers.
//!
//! | Module | Job |
//! | --- | --- |
//! | `draft` | the draft's probes, and its text with some of them rewritten |
//! | `trial` | the calls that are made for one of them, and what it then becomes |
//! | `samples` | stock arguments, where the draft has none |
//! | `answer` | an answer, as an expectation |

mod answer;
mod draft;
mod samples;
mod trial;

use std::{collections::BTreeMap, ops::Range};

use draft::{Change, Draft};
use probate_common::{
    Stop, json,
    wording::{count, labelled},
};
use probate_protocol::{
    bundle::{Exercise, Line, Output, Tone},
    exit::Exit,
};
use trial::{Progress, Trial};

use crate::{
    exercise,
    host::Host,
    init,
    inputs::Inputs,
    live::{self, coverage::Functions, verdict::Verdict},
    report::{self, Concluded},
    suite::literal::{Literal, Table},
};

/// Of the reasons for which probes were not recorded.
const SHOWN_REASONS: usize = 12;

pub(super) fn run(host: &mut Host, options: &Exercise, to_file: bool, suite: &[u8]) -> Concluded {
    let name = options.suite.as_deref().unwrap_or("the draft");
    let (text, mut stderr) = match &options.suite {
        Some(_) => {
            (json::text(suite).map_err(|why| Stop::Refused(format!("{name}: {why}")))?.into(), Vec::new())
        }
        None => match init::draft(host, None, init::Purpose::ToRecord)? {
            Ok(drafted) => (drafted.text, drafted.dependencies.into_iter().collect()),
            Err(findings) => {
                return report::blocked(Vec::new(), &findings, "blocked", "nothing was recorded");
            }
        },
    };
    let draft = Draft::read(name, &text)?;
    let trials = draft.probes.iter().enumerate();
    let trials: Vec<_> =
        trials.filter_map(|(index, it)| Trial::of(index, it, options.suite.is_none())).collect();
    if trials.is_empty() {
        let why = "has nothing to record; give a probe `expect = [{ todo = \"\" }]`";
        return Err(Stop::Refused(format!("{name} {why}")));
    }

    // With no name, the built-in suite would be read.
    let options = &Exercise { suite: Some(name.into()), ..options.clone() };
    let mut suite =
        exercise::read_suite(host, options, trial_suite(&draft, &trials).as_bytes()).map_err(unplaced)?;
    suite.probes.iter_mut().for_each(|probe| probe.keeps_answer = true);
    exercise::check_flags(host, options, &suite)?;
    let inputs = Inputs::read(host, options, &suite)?;
    let findings: Vec<_> = inputs.findings.iter().chain(&inputs.bundle.findings).cloned().collect();
    if !findings.is_empty() {
        return report::blocked(Vec::new(), &findings, "blocked", "nothing was recorded");
    }
    let functions = Functions::of(&inputs.bundle, inputs.locations.get(&suite.module));
    let places = places(&trials);
    let due = |waiting: &[usize], verdicts: &[Verdict]| {
        let mut owners: Vec<_> =
            waiting.iter().map(|call| places.partition_point(|it| it.end <= *call)).collect();
        owners.dedup();
        let needs =
            |(trial, place): (&Trial, &Range<usize>)| match trial.progress(verdicts.get(place.clone())?) {
                Progress::Needs(calls) => Some(place.start + calls.start..place.start + calls.end),
                Progress::Done(_) => None,
            };
        owners.into_iter().filter_map(|it| needs((trials.get(it)?, &places[it]))).flatten().collect()
    };
    let ran = live::run_in_rounds(host, options, &suite, &inputs, &functions, &due)?;

    let mut changes = BTreeMap::new();
    let (mut left_out, mut unfilled) = (Vec::new(), Vec::new());
    for (trial, place) in trials.iter().zip(places) {
        let outcome = match trial.progress(ran.probes.get(place).unwrap_or_default()) {
            Progress::Done(outcome) => outcome,
            Progress::Needs(_) => Err("it was not run".into()),
        };
        match outcome {
            Ok(probe) => drop(changes.insert(trial.index, Change::Rewrite(probe))),
            Err(why) if trial.is_stock => {
                changes.insert(trial.index, Change::CommentOut(why.clone()));
                left_out.push((trial.id(), why));
            }
            Err(why) => unfilled.push((trial.id(), why)),
        }
    }
    let recorded = changes.len() - left_out.len();
    let note = "of the sender's own behaviour, right or wrong; read each before you rely on it";
    stderr.push(labelled(Tone::Good, "recorded", format!("{} {note}", count(recorded, "probe"))));
    stderr.extend(listing(Tone::Faint, "left out", "that no answer fits, now in comments", &left_out));
    stderr.extend(listing(Tone::Unsure, "unfilled", "with a `todo` still, which check refuses", &unfilled));
    if recorded == 0 && (!unfilled.is_empty() || left_out.len() == draft.probes.len()) {
        stderr.push(labelled(Tone::Unsure, "incomplete", "nothing was written"));
        return report::printed(Exit::Incomplete, Output::Lines(Vec::new()), stderr);
    }
    let text = draft.rewritten(&changes)?;
    if unfilled.is_empty() {
        exercise::read_suite(host, options, text.as_bytes()).map_err(unplaced)?;
    }
    report::draft(if unfilled.is_empty() { Exit::Pass } else { Exit::Incomplete }, text, to_file, stderr)
}

/// Where each trial's calls stand among the suite's probes.
fn places(trials: &[Trial]) -> Vec<Range<usize>> {
    let place = |end: &mut usize, trial: &Trial| Some(std::mem::replace(end, *end + trial.calls())..*end);
    trials.iter().scan(0, place).collect()
}

/// The draft's shared parts, and the calls of every trial.
fn trial_suite(draft: &Draft, trials: &[Trial]) -> String {
    let shared =
        ["id", "module", "values", "setup"].map(|key| Some(format!("{key} = {}\n", draft.top.get(key)?)));
    let mut probes: Vec<_> = trials.iter().flat_map(Trial::probes).map(Literal::Table).collect();
    // A suite cannot be empty, and this call is never looked at.
    if probes.is_empty() {
        let expect = Literal::Array(vec![Literal::tagged("truthy", Literal::Bool(true))]);
        let probe = Table::default().with("id", "none".into()).with("get", "__name__".into());
        probes.push(Literal::Table(probe.with("expect", expect)));
    }
    let shared: String = shared.into_iter().flatten().collect();
    format!("{shared}[[engine]]\nid = \"trial\"\nprobe = {}\n", Literal::Array(probes))
}

/// The line of a mistake is one of a text that the operator never saw. The message names the probe.
fn unplaced(stop: Stop) -> Stop {
    let Stop::Refused(why) = stop else { return stop };
    let line = why.split_once(": ").and_then(|(place, rest)| Some((place.rsplit_once(':')?.0, rest)));
    Stop::Refused(line.map_or_else(|| why.clone(), |(name, rest)| format!("{name}: {rest}")))
}

fn listing(tone: Tone, label: &str, what: &str, probes: &[(&str, String)]) -> Vec<Line> {
    let mut by_reason = BTreeMap::<&str, Vec<&str>>::new();
    probes.iter().for_each(|(id, why)| by_reason.entry(why).or_default().push(id));
    let mut by_reason = Vec::from_iter(by_reason);
    by_reason.sort_by_key(|(_, ids)| std::cmp::Reverse(ids.len()));
    let reasons = by_reason.iter().take(SHOWN_REASONS).map(|(why, ids)| {
        labelled(Tone::Plain, "", format!("{}: {why}", probate_common::wording::some_of(ids, 2)))
    });
    let heading = (!probes.is_empty())
        .then(|| labelled(tone, label, format!("{} {what}", count(probes.len(), "probe"))));
    heading.into_iter().chain(reasons).collect()
}
