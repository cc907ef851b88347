//! Sorts the changed files into code and tests, and says what each tree is to have of each.

use std::collections::{BTreeMap, HashSet};

use probate_protocol::{
    Sha256,
    evidence::EVIDENCE_BYTES,
    limits::DOCUMENT_BYTES,
    testrun::{
        Answer,
        comparison::{Change, File, Role},
    },
};

use super::{
    conventions::{self, may_help_tests, stem},
    git::Checkout,
    graft::{self, Context, IN_SOURCE, MANIFESTS},
    helpers::{self, Candidate, Guess},
    host::{Host, beneath, join, parent, upwards},
    seen::Seen,
    settings::Settings,
    source::{Language, extension, meaning},
};
use crate::command::file_name;

#[derive(Clone, PartialEq)]
pub enum Content {
    Base,
    Head,
    Text(String),
}

pub struct Changed {
    pub file: File,
    /// Empty on a side that lacks it. Nothing if it is not text.
    pub base: Option<String>,
    pub head: Option<String>,
    /// What the base's tests are run with; that with the change's settings; and what the change's tests are run with.
    pub old: Content,
    pub lenient: Option<Content>,
    pub new: Content,
}

impl Changed {
    pub fn read(host: &mut Host, checkout: &Checkout, path: &str, change: Change) -> Self {
        let mut side = |path: Option<String>| match path {
            None => (None, Some(String::new())),
            Some(path) => match host.read(&path).filter(|bytes| bytes.len() as u64 <= EVIDENCE_BYTES) {
                None => (None, None),
                Some(bytes) if bytes.len() as u64 > DOCUMENT_BYTES || bytes.contains(&0) => {
                    (Some(Sha256::of(&bytes)), None)
                }
                Some(bytes) => (Some(Sha256::of(&bytes)), String::from_utf8(bytes).ok()),
            },
        };
        let (top, scratch) = (join(&checkout.top, path), join(&checkout.exported, path));
        let (base_digest, base) = side((change != Change::Added).then_some(scratch));
        let (head_digest, head) = side((change != Change::Deleted).then_some(top));
        let file = File { path: path.into(), change, role: Role::Code, base: base_digest, head: head_digest };
        Self { file, base, head, old: Content::Head, lenient: None, new: Content::Base }
    }

    fn set(&mut self, role: Role, old: Content, new: Content) {
        (self.file.role, self.old, self.new) = (role, old, new);
    }

    fn is_tests(&mut self) {
        self.set(Role::Tests, Content::Base, Content::Head);
    }

    fn texts(&self) -> Option<(&str, &str)> {
        self.base.as_deref().zip(self.head.as_deref())
    }

    /// The base's text, or that of a new file.
    fn first_text(&self) -> &str {
        if self.file.change == Change::Added { &self.head } else { &self.base }.as_deref().unwrap_or_default()
    }

    fn separate(&mut self, context: &Context) {
        let (path, change) = (&self.file.path, self.file.change);
        let grafts = self.texts().and_then(|(base, head)| {
            Some((
                graft::graft(path, head, base, context)?,
                graft::graft(path, base, head, context)?,
                base,
                head,
            ))
        });
        let Some((old, new, base, head)) = grafts else {
            // A file that is not even whole on one side cannot have been a part of that side's run.
            let has_tests = |text: &Option<String>| text.as_ref().is_none_or(|it| it.contains("test"));
            let matters = change == Change::Modified && has_tests(&self.base);
            return self.file.role = if matters { Role::Inseparable } else { Role::Code };
        };
        let language = Language::of(path);
        if language == Language::Rust && graft::tests_in_code(base, head, context.runs_rust_examples) {
            return self.set(Role::Inseparable, Content::Text(old), Content::Text(new));
        }
        if old == head && new == base {
            return;
        }
        // Without its code there is nowhere for a file's tests to be, but for pytest's settings.
        let stands_alone = matches!(file_name(path), "pyproject.toml" | "setup.cfg");
        if change == Change::Modified
            && language.is_program()
            && meaning(&old, language) == meaning(base, language)
        {
            return self.is_tests();
        }
        let old = if change == Change::Deleted && !stands_alone { Content::Head } else { Content::Text(old) };
        let new = if change == Change::Added && !stands_alone { Content::Base } else { Content::Text(new) };
        self.set(Role::Both, old, new);
    }

    fn is_setting(&mut self) {
        let path = &self.file.path;
        let lenient = match self.texts() {
            Some((base, head)) if conventions::is_cargo_config(path) => {
                graft::cargo_config(head, base).map(Content::Text)
            }
            Some((base, head)) if stem(path) == "vite" => graft::vite_config(head, base).map(Content::Text),
            _ => Some(Content::Head),
        };
        self.lenient = lenient.map(|it| if self.file.change == Change::Deleted { Content::Head } else { it });
        self.set(Role::Setting, Content::Base, Content::Head);
    }
}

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

/// Rust's tests go where their code goes. A file that has gone leaves them to the new one with most of their lines.
fn follow_moved_tests(files: &mut [Changed], context: &Context) {
    let is_shared = |it: &Changed| it.file.role == Role::Both && extension(&it.file.path) == "rs";
    let items = |text: &Option<String>| graft::test_items(text.as_deref().unwrap_or_default());
    let new: Vec<usize> = (0..files.len())
        .filter(|at| is_shared(&files[*at]) && files[*at].file.change == Change::Added)
        .collect();
    let mut by_tests: BTreeMap<_, _> = new.iter().map(|at| (items(&files[*at].head), *at)).collect();
    for from in 0..files.len() {
        let Some(base) = files[from].base.clone().filter(|_| is_shared(&files[from])) else { continue };
        let tests = items(&files[from].base);
        if tests.is_empty() || !items(&files[from].head).is_empty() {
            continue;
        }
        let lines: HashSet<&str> = base.lines().map(str::trim).collect();
        let likeness = |at: &usize| {
            let own: HashSet<&str> =
                files[*at].head.as_deref().unwrap_or_default().lines().map(str::trim).collect();
            own.intersection(&lines).count()
        };
        let likest =
            || by_tests.values().copied().max_by_key(likeness).filter(|at| 2 * likeness(at) > lines.len());
        let Some(to) = by_tests.get(&tests).copied().or_else(likest) else { continue };
        by_tests.retain(|_, at| *at != to);
        let grafted = files[to]
            .head
            .as_deref()
            .and_then(|head| graft::graft(&files[to].file.path, head, &base, context));
        if let Some(text) = grafted {
            (files[to].old, files[from].old) = (Content::Text(text), Content::Head);
        }
    }
}

/// The change's tests may need a Go module that the base lacks.
fn take_new_modules(files: &mut [Changed]) {
    let only_adds = |it: &&Changed| {
        let named =
            |line: &str| line.trim().trim_start_matches("require ").split(' ').next().map(String::from);
        let modules = |text: &str| text.lines().filter_map(named).collect::<HashSet<_>>();
        file_name(&it.file.path) == "go.mod"
            && it.texts().is_some_and(|(base, head)| {
                modules(base) != modules(head) && modules(base).is_subset(&modules(head))
            })
    };
    let folders: Vec<String> =
        files.iter().filter(only_adds).map(|it| parent(&it.file.path).into()).collect();
    for it in files.iter_mut().filter(|it| matches!(file_name(&it.file.path), "go.mod" | "go.sum")) {
        if it.file.role == Role::Code && folders.iter().any(|folder| folder == parent(&it.file.path)) {
            it.set(Role::Setting, Content::Head, Content::Head);
        }
    }
}
