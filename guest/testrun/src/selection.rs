//! Corvint's `expectedSelection`: the exact set of tests that a Nightwatch run must hold, named without their sessions.

use std::collections::{BTreeMap, HashSet};

use probate_protocol::testrun::{
    Answer,
    request::{Request, Selection},
};

use crate::{
    findings::{Findings, State},
    problem::Code,
    refusal,
    run::Run,
};

const VERSION: &str = "corvint-test-selection/1";
const MATCHER: &str = "nightwatch-session-elided/1";
const RUNNER: &str = "nightwatch";

/// The file, the suite, the environment and the test.
fn parts(key: &str) -> Option<[&str; 4]> {
    key.split("::").collect::<Vec<_>>().try_into().ok().filter(|parts: &[&str; 4]| !parts.contains(&""))
}

pub fn admit(request: &Request) -> Answer<()> {
    let Some(Selection { version, matcher, tests }) = &request.expected_selection else { return Ok(()) };
    let refuse = |why: String| Err(refusal("expectedSelection", why));
    if version != VERSION || matcher != MATCHER {
        return refuse(format!("must have the version {VERSION} and the matcher {MATCHER}"));
    } else if request.runner != RUNNER {
        return refuse(format!("is for {RUNNER} alone; use expectedTests"));
    } else if tests.is_empty() || !request.expected_tests.is_empty() {
        return refuse("must name some tests, and cannot stand beside expectedTests".into());
    }
    let mut seen = HashSet::new();
    for key in tests {
        if parts(key).is_none() || !seen.insert(key) {
            return refuse(format!("{key:?} is there twice, or is not FILE::SUITE::ENVIRONMENT::TEST"));
        }
    }
    Ok(())
}

/// A file has one suite, so a test is matched by its file, its title and its environment. Returns the keys that no test answers.
pub fn check(run: &Run, findings: &mut Findings) -> Vec<String> {
    let Some(selection) = &run.plan.request.expected_selection else { return Vec::new() };
    let mut due: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (key, [file, _, environment, title]) in
        selection.tests.iter().filter_map(|key| Some((key, parts(key)?)))
    {
        let title = if environment == "default" { title.into() } else { format!("{title} [{environment}]") };
        due.entry((run.name_of(file), own_title(&title))).or_default().push(key.clone());
    }
    let mut problems = Vec::new();
    for test in &findings.tests {
        let id = test.native_id.as_ref().unwrap_or(&test.id);
        let place = (run.name_of(test.file.as_deref().unwrap_or_default()), own_title(id));
        match due.get_mut(&place).and_then(Vec::pop) {
            None => {
                problems.push((Code::ExpectedIncomplete, format!("{} is not in expectedSelection", test.id)))
            }
            Some(key) if test.state == State::Skipped => problems.push((Code::ExpectedSkipped, key)),
            Some(_) => {}
        }
    }
    let missing: Vec<_> = due.into_values().flatten().collect();
    problems.extend(missing.iter().map(|key| (Code::ExpectedMissing, key.clone())));
    problems.into_iter().for_each(|(code, detail)| findings.problem(code, detail));
    missing
}

fn own_title(id: &str) -> String {
    id.rsplit("::").next().and_then(|titles| titles.rsplit(" > ").next()).unwrap_or(id).into()
}
