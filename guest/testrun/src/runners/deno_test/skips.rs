//! The tests of `node:test` that skipped themselves, which Deno's report calls passed.

use std::collections::{BTreeMap, BTreeSet};

use crate::findings::{State, Test};

/// `skipped` has their identities. Deno also swallows the failures of their steps.
pub fn apply(skipped: &BTreeSet<String>, tests: &mut [Test]) {
    if skipped.is_empty() {
        return;
    }
    let all: BTreeSet<String> = tests.iter().map(|test| test.id.clone()).collect();
    let mut passed: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for (index, test) in tests.iter().enumerate().filter(|(_, test)| test.state == State::Passed) {
        passed.entry(test.id.clone()).or_default().push(index);
    }
    let mut demoted = Vec::new();
    for id in skipped {
        demoted.extend(passed.remove(id));
        demoted.extend(passed.extract_if(steps_of(id), |_, _| true).map(|(_, indices)| indices));
    }
    // Steps come before their test here, which is skipped if none of them is left.
    for id in all.iter().rev() {
        if all.range(steps_of(id)).next().is_some() && passed.range(steps_of(id)).next().is_none() {
            demoted.extend(passed.remove(id));
        }
    }
    for index in demoted.into_iter().flatten() {
        tests[index].state = State::Skipped;
        tests[index].attempts.iter_mut().for_each(|attempt| attempt.state = State::Skipped);
    }
}

/// All that start with the identity and ` > `, since `!` follows the space.
fn steps_of(id: &str) -> std::ops::Range<String> {
    format!("{id} > ")..format!("{id} >!")
}
