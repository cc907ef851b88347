//! A script with many runners: which of the base's is which of the change's, and what they show together.

use std::collections::BTreeSet;

use probate_protocol::testrun::{
    Answer,
    against::Ask,
    command::{self, Understood},
    comparison::{Finding, Kind, Side, Suite, Weight},
};

use super::{decide, host::Host, seen::Seen, steps};

/// The runners of one script are the suites `test`, `test+2` and so on, in a row.
pub fn is_continued(_: &Suite, next: &Suite) -> bool {
    next.name.contains('+')
}

/// The name of the script whose runners these are, and the side that alone has it.
pub fn of(runners: &[Suite]) -> (&str, Option<Side>) {
    let first = &runners[0];
    let only_in = first.only_in.filter(|_| runners.iter().all(|it| it.only_in == first.only_in));
    (if first.name.is_empty() { command::Suite::TYPED } else { &first.name }, only_in)
}

pub fn runners(host: &mut Host, root: &str, command: &[String]) -> Answer<Vec<Understood>> {
    let mut understand = |part| {
        let ask = Ask::Understand { root: root.into(), command: command.into(), part };
        host.ask::<Understood>(ask, &[]).map(|(understood, _)| understood)
    };
    let first = understand(1)?;
    let rest = (2..=first.command.runners()).map(understand);
    [Ok(first)].into_iter().chain(rest).collect()
}

/// Runners are numbered from 1.
pub struct Paired {
    /// For each of the change's, the base's.
    pub twins: Vec<Option<u32>>,
    /// The base's others, each with one of the change's that may have taken its tests over.
    pub others: Vec<(u32, Option<u32>)>,
}

pub fn pair(head: &[Understood], base: &[Understood]) -> Paired {
    let mut twins = vec![None; head.len()];
    // The closest pairs are made first.
    for round in 0..3 {
        let is_like = |a: &Understood, b: &Understood| match round {
            0 => a.runner == b.runner && a.arguments == b.arguments,
            1 => a.runner == b.runner,
            _ => head.len() == 1,
        };
        for (at, own) in head.iter().enumerate() {
            let free = (1..).zip(base).find(|(part, it)| !twins.contains(&Some(*part)) && is_like(own, it));
            twins[at] = twins[at].or(free.map(|(part, _)| part));
        }
    }
    let heir = |gone: &Understood| (1..).zip(head).find(|(_, it)| it.runner == gone.runner).map(|it| it.0);
    let others = (1..).zip(base).filter(|(part, _)| !twins.contains(&Some(*part)));
    Paired { others: others.map(|(part, it)| (part, heir(it))).collect(), twins }
}

/// What the change's own run of one runner shows to its script's others.
#[derive(Default)]
pub struct Shown {
    passed: BTreeSet<String>,
    steps: BTreeSet<String>,
    /// Of the tests that `--expect` names. Nothing where the script has no other runner.
    missing: Option<BTreeSet<String>>,
}

impl Shown {
    pub fn by(suite: &Suite, seen: &[Seen]) -> Self {
        let is_one_of_many = |it: &&Seen| it.request.as_ref().is_some_and(|it| it.part().is_some());
        decide::head_of(suite, seen).filter(is_one_of_many).map_or_else(Self::default, |head| Self {
            passed: head.tests().iter().filter(|it| it.state.passed()).map(|it| it.id.clone()).collect(),
            steps: steps::of(head).into_iter().map(|it| it.text.trim().into()).collect(),
            missing: Some(head.expected.missing.clone()),
        })
    }
}

/// A test or a step that has gone to another runner is not lost. `shown` has one for each suite.
pub fn settle(suites: &mut [Suite], shown: &[Shown]) {
    let mut shown = shown.iter();
    for runners in suites.chunk_by_mut(is_continued) {
        let shown: Vec<_> = shown.by_ref().take(runners.len()).collect();
        for (own, suite) in runners.iter_mut().enumerate() {
            let others = || shown.iter().enumerate().filter(|it| it.0 != own).map(|it| it.1);
            suite.findings.retain(|it| match it.kind {
                Kind::Removed | Kind::Deselected => !others().any(|other| other.passed.contains(&it.name)),
                Kind::NotRun if it.file.is_none() => !others().any(|other| other.steps.contains(&it.name)),
                _ => true,
            });
        }
        let missing = shown.iter().filter_map(|it| it.missing.clone()).reduce(|all, it| &all & &it);
        runners[0].findings.extend(missing.into_iter().flatten().map(|name| Finding {
            kind: Kind::NotCompared,
            name,
            weight: Weight::Unobserved,
            accepted: false,
            detail: "--expect names it, and none of the script's runners has it".into(),
            file: None,
            line: None,
        }));
    }
}
