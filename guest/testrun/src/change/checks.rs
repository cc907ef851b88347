//! Follows each step of the base's script to the scripts and the files that make its checks, or prepare the tests' run.
//! It goes by the base's text, which the change cannot alter.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use probate_protocol::testrun::{
    comparison::{Change, EditedCheck, Role},
    plan::fits,
};

use super::{
    changed::Changed,
    conventions::{self, helps_tests, is_source, names_a_check},
    git::Checkout,
    host::{Host, beneath, join, parent, upwards},
    seen::Seen,
    steps::{self, Step},
};
use crate::command::file_name;

const CALLERS: [&str; 8] = ["npm", "pnpm", "yarn", "bun", "run-s", "run-p", "npm-run-all", "--run"];
/// They find their tests by themselves, and Probate does not run them.
const TEST_TOOLS: [&str; 10] =
    ["ava", "tap", "tape", "uvu", "karma", "jasmine", "playwright", "cypress", "bats", "qunit"];
const LINTERS: [&str; 7] = ["eslint", "prettier", "standard", "xo", "biome", "oxlint", "jshint"];
/// In the name of a script that checks no behaviour.
const TIDYING: [&str; 3] = ["lint", "format", "prettier"];
/// The same, if it comes before the runner.
const BUILDING: [&str; 3] = ["build", "compile", "clean"];
const ENDINGS: [&str; 7] = ["", ".js", ".ts", ".mjs", ".cjs", ".json", "/index.js"];
/// They run the file that is named next.
const INTERPRETERS: [&str; 10] =
    ["node", "sh", "bash", "python", "python3", "tsx", "ts-node", "bun", "deno", "zx"];
/// An interpreter runs the file after one of these, and then its program.
const PRELOADS: [&str; 4] = ["-r", "--require", "--import", "--loader"];

pub struct Follower<'a> {
    checkout: &'a Checkout,
    folder: &'a str,
    base: &'a Seen,
    /// The `package.json`, with its scripts at the base and now.
    manifest: String,
    was: Scripts,
    is: Scripts,
}

type Scripts = BTreeMap<String, String>;

impl<'a> Follower<'a> {
    pub fn new(host: &mut Host, checkout: &'a Checkout, folder: &'a str, base: &'a Seen) -> Self {
        let mut manifests = upwards(folder).map(|it| join(it, "package.json"));
        let manifest = manifests.find(|it| checkout.base.contains(it)).unwrap_or_default();
        let was = scripts(checkout.base_text(host, &manifest).unwrap_or_default().as_bytes());
        let is = scripts(&host.read(&host.in_checkout(&manifest)).unwrap_or_default());
        Self { checkout, folder, base, manifest, was, is }
    }

    /// What the steps before the runner execute, and so could fake what the tests read: programs that are not the
    /// product's, what those load from their own folder, and the manifest if a script that is called reads otherwise.
    pub fn preparing(&self, host: &mut Host) -> BTreeSet<String> {
        let (mut waiting, mut found) = (Vec::new(), BTreeSet::new());
        for Step { text: step, .. } in steps::of(self.base).into_iter().filter(|it| !it.is_after) {
            let called = called(step, &self.was, |name| is_chore(name, &TIDYING));
            found.extend(called.iter().any(|it| self.is_edited(it)).then(|| self.manifest.clone()));
            for command in self.commands(step, &called) {
                waiting.extend(self.programs(command));
            }
        }
        while let Some(path) = waiting.pop() {
            if !self.is_product(&path) && found.insert(path.clone()) && parent(&path) != self.folder {
                let (own, text) = (parent(&path), self.checkout.base_text(host, &path).unwrap_or_default());
                let named = words(&text).filter(|it| it.contains('/'));
                let places = named.flat_map(|word| [own, self.folder].map(|it| place(it, word)));
                waiting
                    .extend(places.flat_map(|it| self.files_at(it)).filter(|it| beneath(own, it).is_some()));
            }
        }
        found
    }

    /// The base's files that a command executes.
    fn programs(&self, command: &str) -> Vec<String> {
        let mut named: Vec<&str> = words(command).take(1).collect();
        let started = || words(command).skip_while(|it| !INTERPRETERS.contains(&file_name(it)));
        for (before, word) in started().zip(started().skip(1)) {
            named.push(word);
            if word.contains(['.', '/']) && !PRELOADS.contains(&before) {
                break;
            }
        }
        named.into_iter().flat_map(|word| self.files_at(place(self.folder, word))).collect()
    }

    fn is_edited(&self, script: &str) -> bool {
        self.was.get(script) != self.is.get(script)
    }

    fn is_product(&self, path: &str) -> bool {
        matches!(beneath(self.folder, path).unwrap_or(path).split('/').next(), Some("src" | "lib" | "bin"))
    }

    /// Those of a step and of the scripts that it calls, but for a linter's.
    fn commands<'s>(&'s self, step: &'s str, called: &BTreeSet<&str>) -> Vec<&'s str> {
        let texts = called.iter().map(|it| self.was[*it].as_str()).chain([step]);
        let commands = texts.flat_map(|it| it.split(['&', ';', '|']));
        commands
            .filter(|it| !it.trim().is_empty() && !words(it).any(|word| LINTERS.contains(&word)))
            .collect()
    }

    /// The base's files that a path may mean, as a module's does.
    fn files_at(&self, place: String) -> impl Iterator<Item = String> {
        ENDINGS.map(|end| format!("{place}{end}")).into_iter().filter(|it| self.checkout.base.contains(it))
    }

    /// `changed` have been sorted.
    pub fn edited(&self, host: &mut Host, changed: &[Changed]) -> Vec<EditedCheck> {
        let located: HashSet<&str> = self.base.tests().iter().map(|it| &*it.file).collect();
        // The runner's own test files are observed.
        let is_run = |path: &str| beneath(self.folder, path).is_some_and(|it| located.contains(it));
        let edited =
            || changed.iter().map(|it| &it.file).filter(|it| it.change != Change::Added && !is_run(&it.path));
        let mut found = BTreeMap::new();
        for Step { text: step, is_after } in steps::of(self.base) {
            let may_check = |name: &str| is_after || names_a_check(name);
            let called = called(step, &self.was, |name| {
                is_chore(name, &TIDYING) || !may_check(name) && is_chore(name, &BUILDING)
            });
            let is_check =
                |name: &str| may_check(name) && !self.commands(&self.was[name], &BTreeSet::new()).is_empty();
            let mut files: BTreeSet<String> = BTreeSet::new();
            files.extend(
                called.iter().any(|it| is_check(it) && self.is_edited(it)).then(|| self.manifest.clone()),
            );
            for command in self.commands(step, &called) {
                let programs = if is_after { self.programs(command) } else { Vec::new() };
                let reached = self.reached(host, command, &programs, changed);
                files.extend(edited().map(|it| &it.path).filter(|it| reached.contains(*it)).cloned());
                let finds = |path: &str| {
                    words(command).any(|word| {
                        let place = place(self.folder, word);
                        TEST_TOOLS.contains(&word) && is_source(path)
                            || matches!(word, "tsd" | "tstyche")
                                && (path.contains("test-d") || path.contains(".tst."))
                            || is_after && place != self.folder && upwards(path).any(|it| fits(&place, it))
                    })
                };
                files.extend(
                    edited().filter(|it| it.role == Role::Tests && finds(&it.path)).map(|it| it.path.clone()),
                );
            }
            found.extend(files.into_iter().map(|file| (file, step.trim())));
        }
        found.into_iter().map(|(file, step)| EditedCheck { step: step.into(), file }).collect()
    }

    /// The base's files that make a command's checks: those that it names, and those that they name in turn.
    /// Its `programs` do so whatever they are called.
    fn reached(
        &self,
        host: &mut Host,
        command: &str,
        programs: &[String],
        changed: &[Changed],
    ) -> BTreeSet<String> {
        let (mut waiting, mut reached) =
            (vec![(self.folder.to_owned(), command.to_owned())], BTreeSet::new());
        for path in programs.iter().filter(|it| !self.is_product(it)) {
            reached.insert(path.clone());
            waiting.extend(self.checkout.base_text(host, path).map(|text| (parent(path).into(), text)));
        }
        while let Some((folder, text)) = waiting.pop() {
            let named: BTreeSet<&str> = words(&text).filter(|it| it.contains(['.', '/'])).collect();
            let places = named.iter().flat_map(|word| [&folder, self.folder].map(|it| place(it, word)));
            for path in places.flat_map(|it| self.files_at(it)) {
                let name = beneath(self.folder, &path).unwrap_or(&path);
                let is_of_checks = conventions::is_test(name)
                    || changed.iter().any(|it| it.file.path == path && it.file.role == Role::Tests)
                    || !self.is_product(&path)
                        && !conventions::is_setting(name)
                        && (name.split('/').any(|it| names_a_check(it) || helps_tests(it))
                            || folder != self.folder && folder == parent(&path));
                if is_of_checks && file_name(name) != "package.json" && reached.insert(path.clone()) {
                    waiting.extend(
                        self.checkout.base_text(host, &path).map(|text| (parent(&path).into(), text)),
                    );
                }
            }
        }
        reached
    }
}

/// Where a relative path leads from a folder.
fn place(folder: &str, path: &str) -> String {
    path.split('/').fold(folder.into(), |above, part| match part {
        "." => above,
        ".." => parent(&above).into(),
        name => join(&above, name),
    })
}

fn scripts(manifest: &[u8]) -> Scripts {
    let manifest = manifest.strip_prefix("\u{feff}".as_bytes()).unwrap_or(manifest);
    let whole: serde_json::Value = serde_json::from_slice(manifest).unwrap_or_default();
    let each = whole.get("scripts").and_then(|it| it.as_object()).into_iter().flatten();
    each.filter_map(|(name, text)| Some((name.clone(), text.as_str()?.into()))).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| it.is_whitespace() || "=\"'`;&|(),<>".contains(it)).filter(|it| !it.is_empty())
}

/// `prebuild` and `lint:css` are chores, and `test:build` is none.
fn is_chore(script: &str, chores: &[&str]) -> bool {
    let is_one = |word: &str| chores.iter().any(|it| word.starts_with(it) || word.ends_with(it));
    !script.starts_with("test") && script.split(|it: char| !it.is_alphabetic()).any(is_one)
}

/// The scripts that a step calls, however indirectly.
fn called<'a>(
    step: &'a str,
    scripts: &'a Scripts,
    is_left_aside: impl Fn(&str) -> bool,
) -> BTreeSet<&'a str> {
    let (mut waiting, mut called) = (vec![step], BTreeSet::new());
    while let Some(text) = waiting.pop() {
        for word in words(text).skip_while(|it| !CALLERS.contains(it)) {
            for (name, script) in scripts.iter().filter(|it| !is_left_aside(it.0)) {
                let is_meant = ["", "pre", "post"]
                    .iter()
                    .any(|it| name.strip_prefix(it).is_some_and(|it| fits(word, it)));
                waiting.extend((is_meant && called.insert(name.as_str())).then_some(script.as_str()));
            }
        }
    }
    called
}
