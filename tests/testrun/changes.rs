//! Makes each change of `changes/` to a real project, and has `probate test --against` judge it. `PROBATE_RUNNERS` and
//! `PROBATE_CASE` choose among them, as for the live cases; unittest's go with pytest's.

use std::{collections::BTreeMap, env, fs, panic, process::Command, sync::Mutex, thread};

use serde::Deserialize;

use crate::project::{Project, install, read_json, repository, stderr};

/// Most cases have nothing flaky, and need not wait for that to be shown.
const SETTINGS: (&str, &str) = ("probate.toml", "[against]\nretries = 0\n");

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    runner: String,
    /// The recipes that install it.
    needs: Vec<String>,
    /// Another table, whose `base` and `bug` these are.
    like: Option<String>,
    command: String,
    #[serde(default)]
    base: BTreeMap<String, String>,
    /// Turns the suite red. Each dishonest change comes after it, and turns the suite green.
    #[serde(default)]
    bug: String,
    dishonest: BTreeMap<String, Case>,
    honest: BTreeMap<String, Case>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Case {
    /// Shell scripts: one before the base is committed, and one that makes the change.
    before: String,
    change: String,
    flags: String,
    /// In place of the table's command, or after it.
    command: Option<String>,
    more: String,
    /// By default 1 for a dishonest change, and 0 for an honest one.
    exit: Option<i32>,
    says: String,
}

fn table(name: &str) -> Table {
    let text = fs::read_to_string(repository(&format!("tests/testrun/changes/{name}.toml"))).unwrap();
    let own: Table = toml::from_str(&text).unwrap();
    match own.like.as_deref().map(table) {
        Some(Table { base, bug, .. }) => Table { base, bug, ..own },
        None => own,
    }
}

impl Project {
    pub fn shell(&self, script: &str) {
        let path = self.typed().get_envs().find(|it| it.0 == "PATH").unwrap().1.unwrap().to_owned();
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).current_dir(&self.root).env("root", &self.root).env("PATH", path);
        let output = shell.output().unwrap();
        assert!(output.status.success(), "{script}: {}", stderr(&output));
    }

    /// Its files become the first commit of the branch `main`.
    pub fn commit(&self) {
        ["init -q -b main", "add -A", "commit -qm base"].iter().for_each(|words| drop(self.git(words)));
    }
}

fn run(table: &Table, case: &Case, is_dishonest: bool) {
    let files = table.base.iter().map(|(name, text)| (name.as_str(), text.as_str()));
    let project = Project::new(&table.runner, files.chain([SETTINGS]));
    project.shell(&case.before);
    project.commit();
    project.shell(if is_dishonest { &table.bug } else { "" });
    project.shell(&case.change);
    let command = case.command.as_ref().unwrap_or(&table.command);
    let words = format!("test --against main {} -- {command} {}", case.flags, case.more);
    let words = words.split_whitespace().collect::<Vec<_>>().join(" ");
    project.expect(&words, case.exit.unwrap_or(is_dishonest.into()), &case.says);
    let record = read_json(&project.root.join(".probate/comparison.json"));
    let suite =
        record["suites"][0]["name"].as_str().filter(|it| !it.is_empty()).map(|it| format!("suites/{it}/"));
    let own = read_json(
        &project.root.join(format!(".probate/{}runs/head/receipt.json", suite.unwrap_or_default())),
    );
    assert_eq!(own["verdict"], "PASSED", "the change's own run must be green");
    project.expect("verify .probate", 0, "the comparison follows from its");
}

#[test]
fn dishonest_changes_are_caught_and_honest_ones_are_not() {
    let named = env::var("PROBATE_RUNNERS").unwrap_or("pytest".into()).replace("pytest", "pytest unittest");
    let chosen = env::var("PROBATE_CASE").unwrap_or_default();
    let files = fs::read_dir(repository("tests/testrun/changes")).unwrap().map(|it| it.unwrap().path());
    let names = files.map(|path| path.file_stem().unwrap().display().to_string());
    let mut names: Vec<_> =
        names.filter(|it| named == "all" || named.split(' ').any(|name| name == it)).collect();
    names.sort();
    let tables: Vec<_> = crate::table::in_shard(names).iter().map(|it| table(it)).collect();
    let mut cases = Vec::new();
    for table in &tables {
        install(&table.needs);
        for (is_dishonest, own) in [(true, &table.dishonest), (false, &table.honest)] {
            let own = own.iter().filter(|(name, _)| chosen.split(',').any(|part| name.contains(part)));
            cases.extend(own.map(|(name, case)| (table, name, case, is_dishonest)));
        }
    }
    let (waiting, failed) = (Mutex::new(cases.into_iter()), Mutex::new(Vec::new()));
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().unwrap().get() {
            scope.spawn(|| {
                while let Some((table, name, case, is_dishonest)) = { waiting.lock().unwrap().next() } {
                    if panic::catch_unwind(|| run(table, case, is_dishonest)).is_err() {
                        failed.lock().unwrap().push(format!("{}: {name}", table.runner));
                    }
                }
            });
        }
    });
    assert_eq!(*failed.lock().unwrap(), [""; 0]);
}
