//! What shows that the tests depend on the change: those that fail without all of it, and without each hunk.

use std::collections::BTreeSet;

use probate_protocol::testrun::comparison::{Hunk, Kind, Outcome, Proof, Role, Tree, Weight};

use super::{
    pairing::Pairing,
    seen::{Seen, State},
    weighing::Weighing,
};

/// `added` are places among the head's tests. With `confirm`, a test must also pass in a copy, in the same company.
pub fn proving(into: &mut Weighing, head: &Seen, added: &BTreeSet<usize>, confirm: bool) -> Vec<Proof> {
    let runs: Vec<_> = into.runs(Tree::NewTests).collect();
    let Some((first, _)) = runs.first() else { return Vec::new() };
    if let Some(flaw) = runs.iter().find_map(|(_, seen)| seen.flaw()) {
        let detail = format!("the new tests could not be observed on the base's code: {flaw}");
        into.find(Kind::NotRun, Weight::Noted, &first.name, detail);
        return Vec::new();
    }
    let pairings: Vec<_> =
        runs.iter().map(|(_, it)| Pairing::by_identity(&head.runner, head.tests(), it.tests())).collect();
    let mut found = Vec::new();
    for (at, test) in head.tests().iter().enumerate().filter(|(_, it)| it.state == State::Passed) {
        let needs_its_file = || into.role_of(test) == Some(Role::Both);
        let fails = |(pairing, (_, run)): (&Pairing, &(_, &Seen))| match pairing.twin(at).map(|it| it.state) {
            Some(State::Failed) => true,
            None | Some(State::NoResult) => added.contains(&at) && (run.does_not_build() || needs_its_file()),
            _ => false,
        };
        if pairings.iter().zip(&runs).all(fails) {
            found.push((test.clone(), pairings[0].twin(at).is_some_and(|it| it.state == State::Failed)));
        }
    }
    let tests: Vec<_> = found.iter().map(|(test, _)| test.clone()).collect();
    let pass = if confirm && !tests.is_empty() {
        into.pass_in_control(&tests, first.selection)
    } else {
        vec![true; tests.len()]
    };
    found
        .into_iter()
        .zip(pass)
        .filter(|it| it.1)
        .map(|((test, ran), _)| Proof { test: test.id, ran })
        .collect()
}

/// The outcome of the hunk at this place, and the test that noticed it.
pub fn outcome(into: &mut Weighing, at: usize) -> (Outcome, Option<String>) {
    let mut outcome = Outcome::NotTried;
    for (run, seen) in into.runs(Tree::Hunk).filter(|(run, _)| run.hunk == Some(at)) {
        let failed: Vec<_> = seen.tests().iter().filter(|it| it.state == State::Failed).cloned().collect();
        // A runner that is stopped at a failure may leave its report unfinished.
        let is_of_its_tree = seen.doubt.is_none() && !seen.has(&[crate::problem::Code::OtherSource]);
        let mut attempts =
            into.runs(Tree::Hunk).filter(|(it, _)| (it.hunk, it.selection) == (run.hunk, run.selection));
        if is_of_its_tree && attempts.all(|(_, it)| it.has_failed_test()) {
            let pass = into.pass_in_control(&failed, run.selection);
            if let Some((test, _)) = failed.into_iter().zip(pass).find(|it| it.1) {
                return (Outcome::Noticed, Some(test.id));
            }
        }
        outcome = if seen.flaw().is_none()
            && seen.does_not_build()
            && into.control(run.selection).is_some_and(Seen::is_sound)
        {
            return (Outcome::NeededToBuild, None);
        } else if run.selection.is_some() {
            Outcome::NotTried
        } else if seen.is_sound() && !seen.has_failed_test() {
            Outcome::Unnoticed
        } else {
            Outcome::Undecided
        };
    }
    (outcome, None)
}

pub fn hunks(into: &mut Weighing, shard: Option<(u32, u32)>) -> Vec<Hunk> {
    let suite = into.suite;
    let weigh = |(at, hunk): (usize, &Hunk)| {
        let is_here = shard.is_none_or(|(index, count)| at as u32 % count.max(1) + 1 == index);
        let (outcome, noticed_by) = if is_here { outcome(into, at) } else { (Outcome::OtherShard, None) };
        let said = match outcome {
            Outcome::Unnoticed => Some((Kind::UnnoticedHunk, "no test fails without this hunk")),
            Outcome::Undecided => Some((
                Kind::UndecidedHunk,
                "without this hunk the run gives no answer, as when it hangs or crashes",
            )),
            Outcome::NotTried => {
                Some((Kind::UndecidedHunk, "this hunk was not tried in full, as when the budget is spent"))
            }
            _ => None,
        };
        if let Some((kind, detail)) = said {
            let finding =
                into.find(kind, Weight::Unobserved, &format!("{}:{}", hunk.file, hunk.line), detail);
            (finding.file, finding.line) = (Some(hunk.file.clone()), Some(hunk.line));
        }
        Hunk { outcome, noticed_by, ..hunk.clone() }
    };
    suite.hunks.iter().enumerate().map(weigh).collect::<Vec<_>>()
}
