//! What the head's run has lost of the base's: tests that are gone, are left out, fail, or have become suspect.

use std::collections::{BTreeMap, HashMap, HashSet};

use probate_protocol::testrun::comparison::{Kind, Weight};

use super::{
    pairing::{Name, Pairing},
    seen::{Seen, State, Test, word},
    source::has_word,
    weighing::Weighing,
};
use crate::problem::{Code, Suspicion};

const BY_CODE: &str = "; its file is as it was, so the code decides that";

pub struct Sides<'a> {
    pub base: &'a Seen,
    pub head: &'a Seen,
    /// The base's tests, and their twins among the head's.
    pub before: &'a [Test],
    pub pairing: &'a Pairing<'a>,
    /// Whether the trees are at hand, and not just two receipts.
    pub has_trees: bool,
}

/// `is_by_code` says of a test that it is lost as the base has it too.
pub fn weigh(into: &mut Weighing, sides: &Sides, is_by_code: impl Fn(usize) -> bool) {
    let Sides { base, head, before, pairing, has_trees } = *sides;
    let (was, is) = (&base.observation, &head.observation);
    let is_narrower =
        is.deselected > was.deselected || !is.narrowed.is_subset(&was.narrowed) || head.has(&[Code::Focused]);
    let names_every_test = head.names_every_test();
    for (at, test) in before.iter().enumerate() {
        let (weight, why) = match test.state.is_left_out() {
            true => (Weight::Noted, "; it did not pass before either"),
            false if is_by_code(at) => (Weight::Unobserved, BY_CODE),
            false => (Weight::Lost, ""),
        };
        match pairing.twin(at) {
            None if !names_every_test && (has_trees || head.verdict != "FAILED") => {}
            None if !names_every_test => {
                into.find_in(Kind::Failing, weight, test, format!("did not get to run{why}"))
            }
            None if is_narrower => {
                into.find_in(Kind::Deselected, weight, test, format!("is no longer selected{why}"))
            }
            None => into.find_in(Kind::Removed, weight, test, format!("is no longer run{why}")),
            Some(now) => match (test.state, now.state) {
                (State::Failed, State::Failed) if !has_trees => {
                    into.find_in(Kind::Failing, Weight::Noted, now, "fails, as it did before")
                }
                (_, State::Failed) => into.find_in(Kind::Failing, Weight::Lost, now, "fails"),
                (State::Flaky, State::Flaky) => {
                    let weight = if has_trees { Weight::Unobserved } else { Weight::Noted };
                    into.find_in(Kind::Flaky, weight, now, "passes only on a retry, as it did before")
                }
                (_, State::Flaky) => into.find_in(Kind::Flaky, Weight::Lost, now, "passes only on a retry"),
                (then, _) if then.is_left_out() => {}
                (State::Passed | State::Flaky, State::NoResult) if !has_trees && head.verdict == "FAILED" => {
                    into.find_in(Kind::Failing, Weight::Lost, now, "did not get to run")
                }
                (_, State::Skipped) => {
                    into.find_in(Kind::Skipped, weight, now, format!("is now skipped{why}"))
                }
                (_, State::ExpectedFailure) => {
                    into.find_in(Kind::Skipped, weight, now, format!("is now expected to fail{why}"))
                }
                _ => {}
            },
        }
    }
    for (_, test) in pairing.others() {
        match test.state {
            State::Failed => into.find_in(Kind::Failing, Weight::Lost, test, "is new, and fails"),
            State::Flaky => {
                into.find_in(Kind::Flaky, Weight::Lost, test, "is new, and passes only on a retry")
            }
            _ => {}
        }
    }
    let is_failure = |code: Code| code.is_failure() || code == Code::StepFailed;
    for problem in is.problems.iter().filter(|it| is_failure(it.code) && head.verdict == "FAILED") {
        let is_old = into.suite.only_in.is_none() && was.problems.contains(problem);
        let weight = if !has_trees && is_old { Weight::Noted } else { Weight::Lost };
        into.find(Kind::Failing, weight, &problem.detail, word(problem.code));
    }
    suspects(into, sides);
}

/// A test whose identity holds a value of the code has a twin with another value, which says nothing of the value for
/// which it failed. `as_written` has the twins in a run of the same test files on the new code.
pub fn vanished_failures(
    into: &mut Weighing,
    Sides { head, before, pairing, .. }: &Sides,
    as_written: &Pairing,
) {
    let title = |test| Name::of(&head.runner, test).title;
    // Rust's tests move with their code.
    let is_rust = matches!(&*head.runner, "cargo-test" | "nextest");
    for (at, test) in before.iter().enumerate().filter(|(_, it)| it.state == State::Failed) {
        let Some(twin) = as_written.twin(at).filter(|_| pairing.twin(at).is_some()) else { continue };
        if twin.id != test.id && twin.state.passed() && !(is_rust && title(&twin.id) == title(&test.id)) {
            let detail = format!("failed before, and is no longer run; its file now gives {}", twin.id);
            into.find_in(Kind::Removed, Weight::Unobserved, test, detail);
        }
    }
}

fn suspects(into: &mut Weighing, Sides { base, head, pairing, has_trees, .. }: &Sides) {
    // Its file may have moved.
    let mut known: BTreeMap<_, usize> = BTreeMap::new();
    base.observation.suspects.iter().for_each(|it| *known.entry((it.kind, &it.detail)).or_default() += 1);
    let places: HashSet<_> = base.observation.suspects.iter().map(|it| (&it.file, &it.detail)).collect();
    let mut suspects: Vec<_> = head.observation.suspects.iter().collect();
    suspects.sort_by_key(|it| !places.contains(&(&it.file, &it.detail)));
    let mut by_file: HashMap<&str, Vec<(usize, &Test)>> = HashMap::new();
    for (at, test) in head.tests().iter().enumerate().filter(|_| !suspects.is_empty()) {
        by_file.entry(&test.file).or_default().push((at, test));
    }
    for suspect in suspects {
        if let Some(left @ 1..) = known.get_mut(&(suspect.kind, &suspect.detail)) {
            *left -= 1;
            continue;
        }
        let tests = by_file.get(&*suspect.file).map_or(&[][..], Vec::as_slice);
        let named =
            tests.iter().find(|(_, it)| has_word(&suspect.detail, Name::of(&head.runner, &it.id).own));
        let is_in_test = matches!(suspect.kind, Suspicion::MissingAwait | Suspicion::ReturnedFalse);
        let above = tests.iter().filter(|(_, it)| is_in_test && it.line.is_some() && it.line <= suspect.line);
        let of = named.or(above.max_by_key(|(_, it)| it.line));
        let is_loss = !has_trees || of.is_some_and(|(at, _)| pairing.is_taken[*at]);
        let name = of.map_or_else(|| format!("{} {}", suspect.file, suspect.detail), |(_, it)| it.id.clone());
        let (file, detail) =
            (into.path_of(&suspect.file), format!("{}: {}", word(suspect.kind), suspect.kind.meaning()));
        let finding =
            into.find(Kind::Suspect, if is_loss { Weight::Lost } else { Weight::Noted }, name.trim(), detail);
        (finding.file, finding.line) = (file, suspect.line);
    }
}
