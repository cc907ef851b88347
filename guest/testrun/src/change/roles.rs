//! Sorts the changed files into code and tests.

use std::collections::HashSet;

use probate_protocol::testrun::{
    Answer,
    comparison::{Change, Role},
};

use super::{
    changed::{Changed, follow_moved_tests, take_new_modules},
    conventions::{self, may_help_tests},
    git::Checkout,
    graft::{self, Context, IN_SOURCE, MANIFESTS},
    helpers::{self, Candidate, Guess},
    host::{Host, beneath, join, parent, upwards},
    seen::Seen,
    settings::Settings,
    source::{Language, extension},
};
use crate::command::file_name;

pub struct Sorter<'a> {
    pub checkout: &'a Checkout,
    pub settings: &'a Settings,
    pub folder: &'a str,
    pub base: &'a Seen,
    pub head: &'a Seen,
    pub typed: &'a [String],
}

impl Sorter<'_> {
    /// A path from where it parts from the suite's folder.
    fn name<'p>(&self, path: &'p str) -> &'p str {
        upwards(self.folder).find_map(|folder| beneath(folder, path)).unwrap_or(path)
    }

    /// The files that a run loaded, and those that hold its tests, from the top of the checkout.
    fn files_of(&self, run: &Seen, top: &str) -> [HashSet<String>; 2] {
        let place = |name: &String| match name.starts_with('/') {
            true => beneath(top, name).map(String::from),
            false => (!name.is_empty()).then(|| join(self.folder, name)),
        };
        let located: HashSet<&String> = run.tests().iter().map(|test| &test.file).collect();
        [run.loaded.iter().filter_map(place).collect(), located.into_iter().filter_map(place).collect()]
    }

    pub fn sort(&self, host: &mut Host, files: &mut [Changed]) -> Answer<()> {
        let runs =
            [self.base, self.head].map(|run| self.files_of(run, super::fidelity::top_of(run, self.folder)));
        let is_suite_folder =
            |folder: &&str| !self.name(folder).is_empty() && may_help_tests(file_name(folder));
        let folders: HashSet<&str> =
            runs[0][1].iter().flat_map(|it| upwards(parent(it)).filter(is_suite_folder)).collect();
        let is_test = |path: &str| {
            let is_beside_tests = || {
                extension(path) != "go"
                    && extension(path) != "rs"
                    && upwards(path).any(|it| folders.contains(it))
            };
            self.settings
                .is_test(path)
                .unwrap_or_else(|| conventions::is_test(self.name(path)) || is_beside_tests())
        };
        let manifests = ["pyproject.toml", "setup.cfg", "setup.py"].map(|it| join(self.folder, it));
        let is_plugin = manifests
            .iter()
            .any(|it| self.checkout.base_text(host, it).is_some_and(|it| it.contains("pytest11")));
        let context = Context { typed: self.typed, runs_rust_examples: self.head.runner == "cargo-test" };
        let mut open = Vec::new();
        for (at, it) in files.iter_mut().enumerate() {
            let (path, is_new) = (it.file.path.clone(), it.file.change == Change::Added);
            // Only the base says what a file of the base is.
            let [is_loaded, has_tests] =
                runs[usize::from(is_new)].each_ref().map(|files| files.contains(&path));
            let (text, language) = (it.first_text(), Language::of(&path));
            let has_doctests =
                language == Language::Python && text.contains(">>>") && !text.contains("def test");
            let runs_before_tests =
                extension(&path) == "go" && text.contains("\"testing\"") && text.contains("func init(");
            if is_test(&path)
                || is_new && (conventions::shadows_runner(self.name(&path)) || runs_before_tests)
            {
                it.is_tests();
            } else if it.replaces_a_module() {
                it.is_setting();
            } else if self.settings.is_test(&path).is_some() || conventions::names_dependencies(&path) {
            } else if conventions::is_setting(&path) {
                it.is_setting();
            } else if language == Language::Rust && self.is_test_module(host, &path, is_new, text) {
                it.is_tests();
            } else if MANIFESTS.contains(&file_name(&path))
                || language == Language::Rust
                || has_doctests && (has_tests || self.head.runner == "unittest")
                || it.texts().is_some_and(|(base, head)| base.contains(IN_SOURCE) || head.contains(IN_SOURCE))
            {
                it.separate(&context);
            } else if has_tests && defines_more_than_tests(text, language) {
                it.file.role = if is_new { Role::Code } else { Role::Inseparable };
            } else if has_tests || is_loaded && !(is_plugin && language == Language::Python) {
                it.is_tests();
            } else {
                open.push(at);
            }
        }
        let candidate = |at: &usize| {
            let it = &files[*at];
            Candidate {
                path: &it.file.path,
                name: self.name(&it.file.path),
                text: it.first_text(),
                is_new: it.file.change == Change::Added,
            }
        };
        let names_tests = |path: &str| is_test(path) || extension(path) != "rs" && runs[0][1].contains(path);
        let guesses = helpers::guess(
            host,
            self.checkout,
            &open.iter().map(candidate).collect::<Vec<_>>(),
            names_tests,
        )?;
        let were_tests_edited =
            files.iter().any(|it| it.file.role == Role::Tests && it.file.change != Change::Added);
        for (at, guess) in open.into_iter().zip(guesses).filter(|it| it.1 != Guess::Code) {
            files[at].is_tests();
            if guess == Guess::Either && were_tests_edited && files[at].file.change != Change::Added {
                files[at].file.role = Role::Inseparable;
            }
        }
        follow_moved_tests(files, &context);
        take_new_modules(files);
        Ok(())
    }

    /// Whether it, or a module above it, is declared under `#[cfg(test)]`.
    fn is_test_module(&self, host: &mut Host, path: &str, is_new: bool, text: &str) -> bool {
        let module = path.strip_suffix("/mod.rs").or(path.strip_suffix(".rs")).unwrap_or(path);
        let mut declares = |module: &str| {
            let above = parent(module);
            let files = ["mod.rs", "lib.rs", "main.rs"]
                .map(|it| join(above, it))
                .into_iter()
                .chain([format!("{above}.rs")]);
            let mut read = |file: String| match is_new {
                true => String::from_utf8(host.read(&host.in_checkout(&file))?).ok(),
                false => self.checkout.base_text(host, &file),
            };
            files.filter_map(&mut read).any(|text| graft::declares_for_tests(&text, file_name(module)))
        };
        text.lines().any(|line| line.trim() == "#![cfg(test)]")
            || upwards(module).take_while(|it| !matches!(file_name(it), "" | "src")).any(&mut declares)
    }
}

fn defines_more_than_tests(text: &str, language: Language) -> bool {
    let mut is_decorated = false;
    text.lines().any(|line| {
        let was_decorated = std::mem::replace(&mut is_decorated, line.starts_with('@'));
        let is_of_tests =
            ["test", "check", "should", "spec", "describe"].iter().any(|it| line.to_lowercase().contains(it));
        match language {
            Language::Python => {
                (line.starts_with("def ") || line.starts_with("class ")) && !is_of_tests && !was_decorated
            }
            Language::JavaScript => {
                ["export ", "exports.", "module.exports"].iter().any(|it| line.starts_with(it))
            }
            _ => false,
        }
    })
}
