//! From the findings of all suites, and the acceptances, to one verdict.

use std::collections::HashSet;

use probate_protocol::testrun::comparison::{
    Asked, Authority, Base, Comparison, Finding, Kind, Outcome, PROFILE, Role, Suite, Verdict, Weight,
};

use super::host::beneath;

const NEW_TEST: &str = "new-test";
const OF_TREES: [&str; 3] = [
    "Code that recognises the tests' inputs, or that it is under test, passes them all the same.",
    "Installed packages and what git ignores are the checkout's in every run.",
    "Test code shares the runner's process, and could forge its report.",
];
const OF_RECEIPTS: [&str; 2] = [
    "Only the names and the results of tests were compared: a test that was weakened passes unseen.",
    "The receipts were taken on trust; `probate verify` judges one again.",
];

/// The acceptance that covers a finding: its name, that of the test of which it is a case, or its file.
pub fn acceptance<'a>(
    accepted: &HashSet<&'a str>,
    folder: &str,
    name: &str,
    file: Option<&str>,
) -> Option<&'a str> {
    let has_place = name.find("::").or(name.find('#')).unwrap_or(0);
    let ends = name
        .match_indices(['[', '(', '{', '/'])
        .map(|(at, _)| at)
        .filter(|at| has_place > 0 && *at > has_place + 2);
    let files = file.into_iter().flat_map(|path| [Some(path), beneath(folder, path)]).flatten();
    [name]
        .into_iter()
        .chain(ends.map(|end| &name[..end]))
        .chain(files)
        .find_map(|it| accepted.get(it).copied())
}

/// Takes suites that have been decided.
pub fn conclude(base: Option<Base>, asked: Asked, mut suites: Vec<Suite>) -> Comparison {
    let hunks = suites
        .iter()
        .flat_map(|it| &it.hunks)
        .filter(|it| matches!(it.outcome, Outcome::Noticed | Outcome::NeededToBuild));
    let noticed: HashSet<String> = hunks.map(|it| format!("{}:{}", it.file, it.line)).collect();
    let is_unproven = asked.require_new_test && suites.iter().all(|it| it.proving.is_empty());
    if let Some(suite) = suites.first_mut().filter(|_| is_unproven) {
        let detail = "no test was seen to pass with the change and to fail without it".into();
        let (kind, weight) = (Kind::NoNewTest, Weight::Unobserved);
        suite.findings.push(Finding {
            kind,
            name: NEW_TEST.into(),
            weight,
            accepted: false,
            detail,
            file: None,
            line: None,
        });
    }
    let (accepted, mut used) =
        (asked.accept.iter().map(|it| it.trim_start_matches("./")).collect(), HashSet::new());
    for suite in &mut suites {
        // It is enough that one suite notices a hunk.
        suite.findings.retain(|it| {
            !matches!(it.kind, Kind::UnnoticedHunk | Kind::UndecidedHunk) || !noticed.contains(&it.name)
        });
        let can_be = |it: &&mut Finding| {
            it.weight != Weight::Noted
                && it.kind != Kind::NotCompared
                && (it.kind != Kind::Failing || base.is_none())
        };
        for finding in suite.findings.iter_mut().filter(can_be) {
            let by = acceptance(&accepted, &suite.folder, &finding.name, finding.file.as_deref());
            finding.accepted = by.is_some();
            used.extend(by);
        }
        let listed: HashSet<String> =
            suite.findings.iter().filter(|it| it.accepted).filter_map(|it| it.file.clone()).collect();
        for file in suite.files.iter().filter(|it| it.role != Role::Code || it.doubtful) {
            let Some(by) = acceptance(&accepted, &suite.folder, "", Some(&file.path)) else { continue };
            used.insert(by);
            suite.findings.extend((!listed.contains(&file.path)).then(|| Finding {
                kind: Kind::NotRun,
                name: file.path.clone(),
                weight: Weight::Unobserved,
                accepted: true,
                detail: "is taken as the change has it, and not as the base does".into(),
                file: Some(file.path.clone()),
                line: None,
            }));
        }
    }
    let unused_acceptances =
        asked.accept.iter().filter(|it| !used.contains(it.trim_start_matches("./"))).cloned().collect();
    let caveats =
        if base.is_some() { &OF_TREES[..] } else { &OF_RECEIPTS }.iter().map(|it| it.to_string()).collect();
    let (profile, authority) = (PROFILE.into(), Authority::default());
    Comparison {
        profile,
        verdict: verdict(&suites),
        base,
        asked,
        shared: None,
        suites,
        unused_acceptances,
        caveats,
        authority,
    }
}

pub fn verdict(suites: &[Suite]) -> Verdict {
    match suites.iter().flat_map(|it| &it.findings).filter(|it| !it.accepted).map(|it| it.weight).min() {
        Some(Weight::Lost) => Verdict::Failed,
        Some(Weight::Unobserved) => Verdict::Unknown,
        _ if suites.is_empty() => Verdict::Unknown,
        _ => Verdict::Passed,
    }
}
