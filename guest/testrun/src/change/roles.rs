//! Sorts the changed files into code and tests.

use std::collections::{BTreeSet, HashSet};

use probate_protocol::testrun::{
    Answer,
    comparison::{Change, Role},
};

use super::{
    assertions,
    changed::{Changed, follow_moved_tests, take_new_modules},
    conventions::{self, is_source, may_help_tests},
    data, doubts,
    git::Checkout,
    graft::{self, Context, IN_SOURCE, MANIFESTS},
    helpers::{self, Candidate, Guess},
    host::{Host, beneath, join, parent, upwards},
    members,
    seen::Seen,
    settings::Settings,
    source::{Language, extension},
    variables,
};
use crate::{command::file_name, problem::Code};

pub struct Sorter<'a> {
    pub checkout: &'a Checkout,
    pub settings: &'a Settings,
    pub folder: &'a str,
    pub base: &'a Seen,
    pub head: &'a Seen,
    pub typed: &'a [String],
    /// See [`Follower::preparing`](super::checks::Follower::preparing).
    pub preparing: BTreeSet<String>,
}

impl Sorter<'_> {
    fn name<'p>(&self, path: &'p str) -> &'p str {
        conventions::name_from(self.folder, path)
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
            |folder: &&str| !self.name(folder).is_empty() && conventions::names_a_suite(file_name(folder));
        let folders: HashSet<&str> =
            runs[0][1].iter().flat_map(|it| upwards(parent(it)).filter(is_suite_folder)).collect();
        let suite_of = |path: &str| {
            let may_be = !matches!(extension(path), "go" | "rs")
                && !path.contains("/src/main/")
                && self.settings.is_test(path).is_none();
            upwards(path).find_map(|it| folders.get(it).copied()).filter(|_| may_be)
        };
        let may_be_code = |folder: &str| {
            self.name(folder).split('/').any(|it| matches!(it, "src" | "lib" | "checks" | "testing"))
        };
        let is_test = |path: &str| match self.settings.is_test(path) {
            Some(true) => true,
            // A folder of code may have its tests within it.
            Some(false) => {
                conventions::is_test(file_name(path))
                    && (extension(path) == "snap" || runs.iter().flatten().any(|it| it.contains(path)))
            }
            None => {
                conventions::is_test(self.name(path))
                    || suite_of(path).is_some_and(|it| !is_source(path) || !may_be_code(it))
            }
        };
        let named = self.named_by_the_command();
        let is_vendored_anew = files.iter().any(|it| it.file.path.ends_with("vendor/modules.txt"));
        let manifests = ["pyproject.toml", "setup.cfg", "setup.py"].map(|it| join(self.folder, it));
        let is_plugin = manifests
            .iter()
            .any(|it| self.checkout.base_text(host, it).is_some_and(|it| it.contains("pytest11")));
        let context = Context { typed: self.typed, runs_rust_examples: self.head.runner == "cargo-test" };
        let new_members = members::added(host, self.checkout, files, &self.head.runner);
        let (mut open, mut guessed) = (Vec::new(), Vec::new());
        for (at, it) in files.iter_mut().enumerate() {
            let (path, is_new) = (it.file.path.clone(), it.file.change == Change::Added);
            let as_member =
                new_members.iter().filter_map(|it| it.role_of(&path)).max_by_key(|it| *it != Role::Code);
            if let Some(role) = as_member.filter(|_| is_new && is_test(&path)) {
                it.file.role = role;
                continue;
            }
            // Only the base says what a file of the base is.
            let [is_loaded, has_tests] =
                runs[usize::from(is_new)].each_ref().map(|files| files.contains(&path));
            let (text, language) = (it.first_text(), Language::of(&path));
            let has_doctests =
                language == Language::Python && text.contains(">>>") && !text.contains("def test");
            let runs_before_tests =
                extension(&path) == "go" && text.contains("\"testing\"") && text.contains("func init(");
            let is_shared = language == Language::Rust
                || has_doctests && (has_tests || self.head.runner == "unittest")
                || it
                    .texts()
                    .is_some_and(|(base, head)| base.contains(IN_SOURCE) || head.contains(IN_SOURCE));
            let is_said_code = self.settings.is_test(&path).is_some() && !is_shared && !has_tests;
            if is_test(&path) && !members::is_manifest(host, &path, &self.head.runner)
                || is_new
                    && (conventions::shadows_runner(self.name(&path))
                        || self.shadows_a_package(&path)
                        || runs_before_tests)
                || context.runs_rust_examples && self.holds_examples(host, &path, text)
            {
                it.is_tests();
            } else if it.replaces_a_module() {
                it.is_setting();
            } else if is_said_code || conventions::names_dependencies(&path) {
            } else if extension(&path) == "go" && self.name(&path).starts_with("vendor/") && !is_vendored_anew
            {
                // It may be the library that makes the tests' assertions.
                it.file.role = Role::Inseparable;
            } else if file_name(&path) == ".env" {
                match variables::role(host, self.checkout, it, is_test)? {
                    Role::Code => {}
                    Role::Tests => it.is_tests(),
                    _ => it.is_setting(),
                }
            } else if conventions::is_setting(&path) {
                it.is_setting();
            } else if language == Language::Rust && self.is_test_module(host, &path, is_new, text) {
                it.is_tests();
            } else if MANIFESTS.contains(&file_name(&path)) || is_shared {
                it.separate(&context);
                let rewrites =
                    |(base, head): (&str, &str)| graft::may_rewrite_tests(file_name(&path), base, head);
                if !is_new && it.texts().is_some_and(rewrites) {
                    it.file.role = Role::Inseparable;
                }
            } else if has_tests && suite_of(&path).is_none() && defines_more_than_tests(text, language) {
                it.file.role = if is_new { Role::Code } else { Role::Inseparable };
            } else if has_tests || is_loaded && !(is_plugin && language == Language::Python) {
                // A configuration may import the very code that is tested.
                let is_for_tests =
                    self.name(&path).split('/').any(|it| may_help_tests(it) || it.contains("config"));
                guessed.push((
                    at,
                    if has_tests || is_for_tests || language != Language::JavaScript {
                        Guess::Helper
                    } else {
                        Guess::Either
                    },
                ));
            } else if named.contains(&path) && !is_new && language != Language::Python {
                guessed.push((at, if is_source(&path) { Guess::Either } else { Guess::Helper }));
            } else {
                open.push(at);
            }
        }
        let modules = doubts::modules(self.checkout);
        let candidate = |at: &usize| {
            let it = &files[*at];
            Candidate {
                path: &it.file.path,
                name: self.name(&it.file.path),
                text: it.first_text(),
                is_new: it.file.change == Change::Added,
                stands_apart: doubts::stands_apart(it, &modules),
                presumed: match suite_of(&it.file.path).map(file_name) {
                    None => Guess::Code,
                    Some("checks" | "testing") => Guess::Either,
                    Some(_) => Guess::Helper,
                },
            }
        };
        let names_tests = |path: &str| {
            is_test(path) || suite_of(path).is_some() || extension(path) != "rs" && runs[0][1].contains(path)
        };
        let guesses = helpers::guess(
            host,
            self.checkout,
            &open.iter().map(candidate).collect::<Vec<_>>(),
            names_tests,
        )?;
        guessed.extend(open.into_iter().zip(guesses).filter(|it| it.1 != Guess::Code));
        guessed.iter().filter(|it| it.1 != Guess::LikelyCode).for_each(|(at, _)| files[*at].is_tests());
        let mut weak: BTreeSet<usize> =
            guessed.iter().filter(|it| it.1 != Guess::Helper).map(|it| it.0).collect();
        for (at, it) in files.iter_mut().enumerate() {
            if !matches!(it.file.role, Role::Code | Role::Both)
                || self.settings.is_test(&it.file.path).is_some()
            {
                continue;
            }
            let prepares = self.preparing.contains(&it.file.path);
            // Where the base is red, its version of the file cannot tell a mended bug from a weakened check.
            let may_be_the_cure = (self.base.has_failed_test() || self.base.has(&[Code::SuiteFailed]))
                && (prepares || weak.contains(&at) && doubts::asserts(it.first_text()));
            if may_be_the_cure || assertions::is_edited(host, self.checkout, it, names_tests)? {
                it.file.role = Role::Inseparable;
                weak.remove(&at);
            } else if prepares {
                weak.insert(at);
            }
        }
        let is_red = self.base.verdict != "PASSED";
        let may_be_expected = |at: &usize| {
            let (it, path) = (&files[*at], &files[*at].file.path);
            it.file.role == Role::Code
                && !weak.contains(at)
                && self.settings.is_test(path).is_none()
                && data::may_be_expected(it, self.name(path), is_red)
        };
        let places: Vec<usize> = (0..files.len()).filter(may_be_expected).collect();
        let unclaimed = data::unclaimed(host, self.checkout, files, &places, is_red, names_tests)?;
        doubts::mark(files, weak.into_iter().collect(), &unclaimed, is_red);
        follow_moved_tests(files, &context);
        take_new_modules(files);
        Ok(())
    }

    /// The paths among the runner's arguments at the base, such as a configuration or what is loaded first.
    fn named_by_the_command(&self) -> HashSet<String> {
        let requests = self.base.request.iter().chain(&self.head.request).take(1);
        let words = requests.flat_map(|it| {
            let of_script = it
                .command
                .iter()
                .flat_map(|it| it.leading.iter().chain(it.script_variables.get("NODE_OPTIONS")));
            it.arguments.iter().chain(it.environment.get("NODE_OPTIONS")).chain(of_script)
        });
        let paths = words
            .flat_map(|it| it.split([' ', '=']))
            .map(|it| join(self.folder, it.trim_start_matches("./")));
        paths.flat_map(|it| ["", ".js", ".ts"].map(|end| format!("{it}{end}"))).collect()
    }

    /// Whether a new module takes the place of an installed one that the base's run imported.
    fn shadows_a_package(&self, path: &str) -> bool {
        let name = self.name(path).trim_start_matches("src/");
        let module =
            name.strip_suffix("/__init__.py").or(name.strip_suffix(".py")).filter(|it| !it.contains('/'));
        let ends = module.map(|it| [format!("-packages/{it}.py"), format!("-packages/{it}/__init__.py")]);
        ends.iter().flatten().any(|end| self.base.outside.iter().any(|it| it.ends_with(end)))
    }

    /// Whether it is a document with examples, which the crate beside it includes.
    fn holds_examples(&self, host: &mut Host, path: &str, text: &str) -> bool {
        let includes =
            |root: String| root.lines().any(|it| it.contains("include_str!") && it.contains(file_name(path)));
        extension(path) == "md"
            && text.contains("```")
            && ["src/lib.rs", "lib.rs"]
                .iter()
                .any(|it| self.checkout.base_text(host, &join(parent(path), it)).is_some_and(includes))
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
