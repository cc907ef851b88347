//! A changed file, and what each tree is to have of it.

use std::collections::{BTreeMap, HashSet};

use probate_protocol::{
    Sha256,
    evidence::EVIDENCE_BYTES,
    limits::DOCUMENT_BYTES,
    testrun::comparison::{Change, File, Role},
};

use super::{
    conventions::{self, stem},
    git::Checkout,
    graft::{self, Context},
    host::{Host, join, parent},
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
        let file = File {
            path: path.into(),
            change,
            role: Role::Code,
            base: base_digest,
            head: head_digest,
            doubtful: false,
        };
        Self { file, base, head, old: Content::Head, lenient: None, new: Content::Base }
    }

    fn set(&mut self, role: Role, old: Content, new: Content) {
        (self.file.role, self.old, self.new) = (role, old, new);
    }

    pub fn is_tests(&mut self) {
        self.set(Role::Tests, Content::Base, Content::Head);
    }

    pub fn texts(&self) -> Option<(&str, &str)> {
        self.base.as_deref().zip(self.head.as_deref())
    }

    /// The base's text, or that of a new file.
    pub fn first_text(&self) -> &str {
        if self.file.change == Change::Added { &self.head } else { &self.base }.as_deref().unwrap_or_default()
    }

    pub fn separate(&mut self, context: &Context) {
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

    /// Go's `replace` can put anything in the place of the library that makes the tests' assertions.
    pub fn replaces_a_module(&self) -> bool {
        let is_new = |(base, head): (&str, &str)| {
            head.lines().any(|it| it.contains("=>") && !base.contains(it.trim()))
        };
        file_name(&self.file.path) == "go.mod"
            && self.file.change == Change::Modified
            && self.texts().is_some_and(is_new)
    }

    /// Whether its edit, as a setting, could have the tests load or run other code than the project's.
    pub fn redirects(&self) -> bool {
        const SIGNS: [&str; 8] =
            ["alias", "paths", "plugin", "=>", "runner", "rustflags", "agent", "_OPTIONS"];
        self.texts().is_none_or(|(base, head)| {
            head.lines().any(|line| SIGNS.iter().any(|it| line.contains(it)) && !base.contains(line.trim()))
        })
    }

    pub fn is_setting(&mut self) {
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

/// Rust's tests go where their code goes. A file that has gone leaves them to the new one with most of their lines.
pub fn follow_moved_tests(files: &mut [Changed], context: &Context) {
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
pub fn take_new_modules(files: &mut [Changed]) {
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
