//! Runs the cases in `fixtures/runners` against a real runner. `PROBATE_CASE=NAME` picks out some of them.

use std::{collections::BTreeMap, env, panic, path::PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::project::{Project, Setup, cases_text, read_json, tree, write};

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Case {
    pub why: String,
    /// Why a row of the conformance table cannot happen with this runner.
    pub absent: Option<String>,
    /// The row can happen unseen. The profile must say so, and `verdict` holds what comes of it.
    pub unobserved: bool,
    setup: Setup,
    /// Another case, whose files this one starts from.
    like: Option<String>,
    files: BTreeMap<String, String>,
    /// Files in the folder above the root.
    above: BTreeMap<String, String>,
    /// Taken out of the drafted request. Each must be named in the receipt.
    unpinned: Vec<String>,
    /// Changes to the drafted request.
    request: BTreeMap<String, Value>,
    /// The run may add files to the root.
    writes: bool,
    /// `plan` refuses the request, with these words.
    refusal: Option<String>,
    /// Words in the summary.
    says: Vec<String>,
    pub verdict: Vec<String>,
    problems: Vec<String>,
    states: BTreeMap<String, usize>,
    ids: Vec<String>,
    deselected: Option<u64>,
    retired: u64,
}

pub fn load(name: &str) -> BTreeMap<String, Case> {
    let mut cases: toml::Table = cases_text(name).parse().unwrap();
    cases.remove("setup");
    cases.try_into().unwrap()
}

fn files_of(case: &Case, all: &BTreeMap<String, Case>) -> BTreeMap<String, String> {
    let mut files = case.like.as_ref().map(|other| files_of(&all[other], all)).unwrap_or_default();
    files.extend(case.files.clone());
    files
}

/// The rows of the conformance table as they apply to `runner`, and its own cases.
pub fn cases_of(runner: &str) -> BTreeMap<String, Case> {
    let mut cases = load(runner);
    for (name, row) in load("conformance") {
        let case = cases.get_mut(&name).unwrap_or_else(|| panic!("{runner} has no case for the row {name}"));
        case.why = row.why;
        case.request.extend(row.request);
        if case.unobserved {
            continue;
        }
        assert!(
            case.verdict.iter().all(|verdict| row.verdict.contains(verdict)),
            "{name} asks for less than its row"
        );
        if case.verdict.is_empty() {
            case.verdict = row.verdict;
        }
        case.problems.extend(row.problems);
        case.states.extend(row.states);
        case.retired = row.retired;
    }
    cases
}

pub fn qualify(runner: &str) {
    let cases = cases_of(runner);
    let wanted = env::var("PROBATE_CASE").unwrap_or_default();
    let chosen = cases.iter().filter(|(name, case)| case.absent.is_none() && name.contains(&wanted));
    let fails = |(name, case): &(&String, &Case)| {
        panic::catch_unwind(|| check(runner, name, case, &files_of(case, &cases))).is_err()
    };
    let failed: Vec<&String> = chosen.filter(fails).map(|(name, _)| name).collect();
    assert!(failed.is_empty(), "{runner} failed {failed:?}");
}

fn check(runner: &str, row: &str, case: &Case, files: &BTreeMap<String, String>) {
    let files = files.iter().map(|(name, text)| (name.as_str(), text.as_str()));
    let mut project = Project::with_setup(runner, files, case.setup.clone());
    case.above.iter().for_each(|(name, text)| write(&project.path(name), text));
    project.draft();
    adjust(&mut project.request, case);
    if let Some(words) = &case.refusal {
        let output = project.plan_command().output().unwrap();
        let said = crate::project::stderr(&output);
        return assert!(output.status.code() == Some(2) && said.contains(words), "{runner}, {row}: {said}");
    }
    let before = tree(&project.root);
    let receipt = project.run();
    crate::damage::try_on(&project, &receipt);

    let story = format!("{runner}, {row}: {}\n{}", case.why, receipt.summary);
    assert_eq!(receipt.json["observation"]["unobserved"][row].is_string(), case.unobserved, "{story}");
    assert_eq!(receipt.json["execution"]["confinement"].is_object(), project.request["confine"] == true);
    assert!(!receipt.summary.contains("is not qualified"), "{story}");
    assert!(case.verdict.iter().any(|verdict| verdict == receipt.verdict()), "{story}");
    assert!(case.says.iter().all(|words| receipt.summary.contains(words)), "{story}");
    for code in &case.problems {
        assert!(receipt.column("problems", "code").contains(&code.as_str()), "no {code}: {story}");
    }
    for name in &case.unpinned {
        let is_named = |detail: &&str| detail.ends_with(name.trim_start_matches(".."));
        assert!(receipt.column("problems", "detail").iter().any(is_named), "{name} is not named: {story}");
    }
    if !case.states.is_empty() {
        let mut states = BTreeMap::new();
        receipt
            .column("tests", "state")
            .into_iter()
            .for_each(|state| *states.entry(state.to_owned()).or_default() += 1);
        assert_eq!(states, case.states, "{story}");
    }
    let ids = receipt.column("tests", "id");
    if !case.ids.is_empty() {
        assert!(
            ids.len() == case.ids.len() && case.ids.iter().all(|id| ids.contains(&id.as_str())),
            "{ids:?}: {story}"
        );
    }
    if let Some(deselected) = case.deselected {
        assert_eq!(receipt.json["observation"]["deselected"], deselected, "{story}");
    }
    assert!(receipt.json["execution"]["retiredProcesses"].as_u64().unwrap() >= case.retired, "{story}");
    assert!(!receipt.summary.contains(|c: char| c.is_control() && c != '\n'), "{story}");
    let plan = read_json(&project.path("plan.json"));
    let declared = plan["invocation"]["writesInRoot"].as_array().unwrap();
    let is_declared =
        |path: &PathBuf| declared.iter().any(|it| path.starts_with(project.root.join(it.as_str().unwrap())));
    let added: Vec<_> =
        tree(&project.root).into_iter().filter(|path| !before.contains(path) && !is_declared(path)).collect();
    assert!(case.writes || added.is_empty(), "the run left {added:?}: {story}");
}

fn adjust(request: &mut Value, case: &Case) {
    for name in &case.unpinned {
        if request["inputFiles"].as_object_mut().unwrap().remove(name).is_none() {
            assert!(
                request["config"].take().is_string() && request["configSha256"].take().is_string(),
                "{name} was not drafted"
            );
        }
    }
    for (field, value) in &case.request {
        match value.as_object().filter(|_| field == "environment") {
            Some(variables) => {
                variables.iter().for_each(|(name, value)| request[field][name] = value.clone())
            }
            None => request[field] = value.clone(),
        }
    }
}
