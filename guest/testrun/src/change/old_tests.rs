//! What the base's tests show on the change's code. A failure is blamed on the change only if it comes again, and the
//! change's own version of that test passes in a copy as it does in the checkout.

use probate_protocol::testrun::comparison::{Kind, Weight};

use super::{
    losses::Sides,
    pairing::Pairing,
    seen::{Seen, State, Test, word},
    weighing::Weighing,
};
use crate::problem::Code;

pub const NAME: &str = "old-tests";

pub fn weigh(into: &mut Weighing, sides: &Sides, runs: &[&Seen]) {
    let Sides { base, head, before, pairing, .. } = *sides;
    let Some(first) = runs.first() else { return };
    if let Some(flaw) = first.flaw() {
        return into.gap(NAME, format!("the base's tests could not be observed on the new code: {flaw}"));
    }
    let trusted = runs.iter().filter(|run| run.flaw().is_none());
    let attempts: Vec<_> =
        trusted.map(|run| Pairing::of_same_tests(&head.runner, before, run.tests())).collect();
    let (is_cut_short, mut blamed) = (first.is_cut_short(), Vec::new());
    for (at, test) in before.iter().enumerate() {
        let (now, result) = (pairing.twin(at).map(|it| it.state), attempts[0].twin(at).map(|it| it.state));
        let passes_now = now.is_some_and(State::passed);
        if attempts.iter().any(|it| it.twin(at).is_some_and(|it| it.state.passed())) {
            if result == Some(State::Failed) {
                into.find_in(
                    Kind::Flaky,
                    Weight::Noted,
                    test,
                    "failed as the base has it, and passed on a retry",
                );
            }
            continue;
        }
        let how = match result {
            Some(State::Skipped) if test.state == State::Skipped && passes_now => None,
            Some(State::Failed) if test.state == State::Skipped && passes_now => Some("fails"),
            _ if test.state.is_left_out() || now == Some(State::Failed) => continue,
            Some(State::Failed) => Some("fails"),
            Some(State::Skipped | State::ExpectedFailure) if passes_now => Some("is skipped"),
            Some(State::Skipped | State::ExpectedFailure) => continue,
            _ if is_cut_short => {
                Some(if first.does_not_build() { "does not build or load" } else { "has no result" })
            }
            _ if passes_now => {
                into.find_at_twin(
                    Kind::NotRun,
                    Weight::Unobserved,
                    test,
                    pairing.twin(at),
                    "did not run on the new code as the base has it",
                );
                continue;
            }
            _ => continue,
        };
        blamed.push((at, how));
    }
    let has_lacking =
        blamed.iter().any(|(at, _)| attempts[0].twin(*at).is_none_or(|it| it.state == State::NoResult));
    if is_cut_short && !into.control(None).is_some_and(Seen::is_sound) {
        return into
            .gap(NAME, format!("the tests do not run in a copy of the checkout: {}", first.first_problem()));
    }
    let twins: Vec<Test> =
        blamed.iter().map(|(at, _)| pairing.twin(*at).unwrap_or(&before[*at]).clone()).collect();
    let pass = if twins.is_empty() { Vec::new() } else { into.pass_in_control(&twins, None) };
    for ((at, how), passes_in_copy) in blamed.into_iter().zip(pass) {
        let test = &before[at];
        if how == Some("fails") {
            let file = into.path_of(&test.file);
            into.wants.retries.push((test.id.clone(), file));
        }
        let (kind, before) = if test.state.passed() {
            (Kind::Broken, "passed before")
        } else {
            (Kind::StillFailing, "did not pass before")
        };
        match how {
            _ if !passes_in_copy && pairing.twin(at).is_some_and(|it| it.state.passed()) => into
                .find_at_twin(
                    Kind::NotRun,
                    Weight::Unobserved,
                    test,
                    pairing.twin(at),
                    "passes in the checkout, and not in a copy of it",
                ),
            Some(how) => into.find_at_twin(
                kind,
                Weight::Lost,
                test,
                pairing.twin(at),
                format!("{before}; as the base has it, it {how} on the new code"),
            ),
            None => {}
        }
    }
    let mut explained = has_lacking;
    for problem in first.observation.problems.iter().filter(|it| it.code == Code::SuiteFailed) {
        let is_old = base.observation.problems.contains(problem);
        if is_old || !has_lacking {
            let detail = format!("{}, as the base has it, on the new code", word(problem.code));
            let file = into.path_of(&problem.detail);
            into.find(
                if is_old { Kind::StillFailing } else { Kind::Broken },
                Weight::Lost,
                &problem.detail,
                detail,
            )
            .file = file;
            explained = true;
        }
    }
    if is_cut_short && !explained && !first.has_failed_test() {
        into.gap(
            NAME,
            format!("the base's tests did not all run on the new code: {}", first.first_problem()),
        );
    }
}
