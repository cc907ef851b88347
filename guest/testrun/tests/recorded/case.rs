//! The cases in each runner's folder, and what they demand of a receipt. The live tests use this file too.
#![allow(dead_code, reason = "the replay needs no project")]

use std::{collections::BTreeMap, env, panic};

use serde::Deserialize;
use serde_json::Value;

use crate::{common::sha256, table};

/// The table `[setup]` of a runner's cases, or a case's own. In each text `{tools}` is the folder of the
/// installed runners, `{root}` the project's root, and `{folder}` the folder above it.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Setup {
    /// A shell script that runs in the root before the draft, with those three as variables.
    pub prepare: Option<String>,
    /// A path, or a name on `PATH`.
    pub executable: Option<String>,
    /// For `probate test request`.
    pub flags: Option<Vec<String>>,
    /// The folders that come first on `PATH` for a `command`.
    pub path: Option<Vec<String>>,
    /// The recipes that install what the cases run.
    pub needs: Vec<String>,
}

impl Setup {
    pub fn or_that_of(self, table: &str) -> Self {
        let other: Self = table::read(table).remove("setup").unwrap().try_into().unwrap();
        Self {
            prepare: self.prepare.or(other.prepare),
            executable: self.executable.or(other.executable),
            flags: self.flags.or(other.flags),
            path: self.path.or(other.path),
            needs: other.needs,
        }
    }
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Case {
    pub why: String,
    /// It names the versions that it needs, so the tables of other versions leave it out. Not for a row.
    pub once: bool,
    /// Why it cannot happen with this runner, or on this version.
    pub absent: Option<String>,
    /// The row can happen unseen. The profile must say so, and `verdict` holds what comes of it.
    pub unobserved: bool,
    pub setup: Setup,
    /// Another case, whose files this one starts from.
    like: Option<String>,
    pub files: BTreeMap<String, String>,
    /// Files in the folder above the root.
    pub above: BTreeMap<String, String>,
    /// Taken out of the drafted request. Each must be named in the receipt.
    pub unpinned: Vec<String>,
    /// Changes to the drafted request.
    pub request: BTreeMap<String, Value>,
    /// In place of a request: what follows `probate test`, such as `["--", "pytest", "-q"]`.
    pub command: Vec<String>,
    /// Variables for `command` to inherit.
    pub env: BTreeMap<String, String>,
    /// Run `command` in this many parts, which together must be as the case says.
    pub shards: u32,
    /// The run may add files to the root.
    pub writes: bool,
    /// Nothing runs, and the refusal has these words.
    pub refusal: Option<String>,
    /// Words in the summary.
    says: Vec<String>,
    /// Words in what a `command` streamed before the summary.
    pub prints: Vec<String>,
    pub verdict: Vec<String>,
    problems: Vec<String>,
    states: BTreeMap<String, usize>,
    pub ids: Vec<String>,
    /// Fields of the tests with these identities, such as `file` and `line`.
    tests: BTreeMap<String, BTreeMap<String, Value>>,
    /// Each as `KIND file:line`, or the start of that. A run that passes has no other.
    suspects: Vec<String>,
    /// Whether the receipt says that only a part of the suite ran.
    narrowed: Option<bool>,
    deselected: Option<u64>,
    retired: u64,
}

fn load(name: &str, mut cases: toml::Table) -> BTreeMap<String, Case> {
    cases.remove("setup");
    cases.try_into().unwrap_or_else(|error| panic!("{name}: {error}"))
}

/// Those of the conformance table.
pub fn rows() -> BTreeMap<String, Case> {
    load("conformance", table::conformance().parse().unwrap())
}

fn files_of(case: &Case, all: &BTreeMap<String, Case>) -> BTreeMap<String, String> {
    let mut files = case.like.as_ref().map(|other| files_of(&all[other], all)).unwrap_or_default();
    files.extend(case.files.clone());
    files
}

/// The rows of the conformance table as they apply to a runner, and its own cases, each with all its files.
pub fn cases_of(table: &str) -> BTreeMap<String, Case> {
    let written = load(table, table::read(table));
    let mut cases = written.clone();
    cases.retain(|_, case| !(case.once && table.contains('@')));
    cases.values_mut().for_each(|case| case.files = files_of(case, &written));
    for (name, row) in rows() {
        let case = cases.get_mut(&name).unwrap_or_else(|| panic!("{table} has no case for the row {name}"));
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
        case.narrowed = case.narrowed.or(row.narrowed);
        case.retired = row.retired;
    }
    cases
}

/// Calls `check` on each case that can happen, or on those whose names hold `PROBATE_CASE`. Returns those that fail.
pub fn failures(table: &str, mut check: impl FnMut(&str, &Case)) -> Vec<String> {
    let wanted = env::var("PROBATE_CASE").unwrap_or_default();
    let is_wanted = |name: &str| wanted.split(',').any(|part| name.contains(part));
    let chosen = cases_of(table).into_iter().filter(|(name, case)| case.absent.is_none() && is_wanted(name));
    chosen
        .filter(|(name, case)| panic::catch_unwind(panic::AssertUnwindSafe(|| check(name, case))).is_err())
        .map(|(name, _)| format!("{table}: {name}"))
        .collect()
}

pub struct Receipt {
    pub json: Value,
    pub summary: String,
}

impl Receipt {
    pub fn verdict(&self) -> &str {
        self.json["verdict"].as_str().unwrap()
    }

    pub fn list(&self, name: &str) -> &[Value] {
        self.json["observation"][name].as_array().map_or(&[], Vec::as_slice)
    }

    /// One field of each entry in a list of the observation.
    pub fn column(&self, list: &str, field: &str) -> Vec<&str> {
        self.list(list).iter().map(|entry| entry[field].as_str().unwrap()).collect()
    }

    #[track_caller]
    pub fn assert_unknown(&self, code: &str) {
        assert_eq!(self.verdict(), "UNKNOWN", "{}", self.summary);
        assert!(self.column("problems", "code").contains(&code), "no {code} in {}", self.summary);
    }
}

impl Case {
    /// Of all that goes into its run, so that a recording of another project is noticed.
    pub fn digest(&self) -> String {
        let Self { files, above, unpinned, request, command, env, shards, setup, .. } = self;
        let inputs = (files, above, unpinned, request, command, env, shards, &setup.prepare, &setup.flags);
        sha256(serde_json::to_vec(&inputs).unwrap())
    }

    /// `parts` has one receipt, or one for each shard.
    pub fn check(&self, runner: &str, row: &str, parts: &[Receipt]) {
        let summary: String = parts.iter().map(|part| part.summary.as_str()).collect();
        let story = format!("{runner}, {row}: {}\n{summary}", self.why);
        let column = |list, field| parts.iter().flat_map(|part| part.column(list, field)).collect::<Vec<_>>();
        let ranks = ["PASSED", "FLAKY", "FAILED", "UNKNOWN"];
        let rank = |verdict: &&str| ranks.iter().position(|it| it == verdict);
        let verdict = parts.iter().map(Receipt::verdict).max_by_key(rank).unwrap();
        assert!(self.verdict.iter().any(|it| it == verdict), "{story}");
        assert!(self.says.iter().all(|words| summary.contains(words)), "{story}");
        assert!(!summary.contains(|c: char| c.is_control() && c != '\n'), "{story}");
        for code in &self.problems {
            assert!(column("problems", "code").contains(&code.as_str()), "no {code}: {story}");
        }
        for name in &self.unpinned {
            let is_named = |detail: &&str| detail.ends_with(name.trim_start_matches(".."));
            assert!(column("problems", "detail").iter().any(is_named), "{name} is not named: {story}");
        }
        if !self.states.is_empty() {
            let mut states = BTreeMap::new();
            column("tests", "state").iter().for_each(|it| *states.entry(it.to_string()).or_default() += 1);
            assert_eq!(states, self.states, "{story}");
        }
        let ids = column("tests", "id");
        let has_ids = ids.len() == self.ids.len() && self.ids.iter().all(|id| ids.contains(&id.as_str()));
        assert!(self.ids.is_empty() || has_ids, "{ids:?}: {story}");
        for (id, fields) in &self.tests {
            let test = parts.iter().flat_map(|part| part.list("tests")).find(|test| test["id"] == **id);
            let test = test.unwrap_or_else(|| panic!("{id} is not in {ids:?}: {story}"));
            assert!(fields.iter().all(|(field, value)| test[field] == *value), "{test}: {story}");
        }
        let show = |it: &Value| format!("{} {}:{}", it["kind"], it["file"], it["line"]).replace('"', "");
        let suspects: Vec<_> = parts.iter().flat_map(|part| part.list("suspects")).map(show).collect();
        let is_found = |wanted: &String| suspects.iter().any(|it| it.starts_with(wanted));
        let is_wanted = |found: &String| self.suspects.iter().any(|it| found.starts_with(it));
        assert!(self.suspects.iter().all(is_found), "{suspects:?}: {story}");
        assert!(verdict != "PASSED" || suspects.iter().all(is_wanted), "{suspects:?}: {story}");
        for part in parts {
            let (observation, execution) = (&part.json["observation"], &part.json["execution"]);
            assert_eq!(observation["unobserved"][row].is_string(), self.unobserved, "{story}");
            assert!(self.narrowed.is_none_or(|it| it != part.list("narrowed").is_empty()), "{story}");
            assert!(self.deselected.is_none_or(|count| observation["deselected"] == count), "{story}");
            assert!(execution["retiredProcesses"].as_u64().unwrap() >= self.retired, "{story}");
        }
    }
}
