//! An invocation, as a profile builds it up.

use std::collections::BTreeMap;

use probate_protocol::{
    Sha256,
    testrun::{
        Answer,
        plan::{Invocation, Marks, Output, Phase, Reports},
        request::Request,
    },
};

use crate::refusal;

/// The text of a file beside the caller, as the plan's revision had it. For `revised!(derived, "x.py", 1)`,
/// a plan of revision 1 gets `revision_1/x.py`, which is never edited again, and a later one gets `x.py`.
macro_rules! revised {
    ($derived:expr, $name:literal, $($last:literal),+) => {
        $(if $derived.revision <= $last {
            include_str!(concat!("revision_", $last, "/", $name))
        } else)+ {
            include_str!($name)
        }
    };
}
pub(crate) use revised;

pub struct Derivation<'a> {
    pub request: &'a Request,
    /// The runner's program. Behind a wrapper it may be a bare name.
    pub executable: &'a str,
    /// What a release derived must never change, so any new argument or variable depends on this.
    pub revision: u32,
    pub invocation: Invocation,
    /// The contents of `invocation.files`.
    pub files: BTreeMap<String, String>,
    /// The variables whose value holds the request's already.
    pub extended: Vec<&'static str>,
}

impl Derivation<'_> {
    /// The absolute path of `name` in the report folder.
    pub fn path(&self, name: &str) -> String {
        format!("{}/{name}", self.request.report_dir)
    }

    /// Adds one of the profile's own files, and returns its absolute path.
    pub fn file(&mut self, name: &str, content: impl Into<String>) -> String {
        self.file_in("profile", name, content)
    }

    /// The same in another folder of the report folder, such as `home`. Its parents are made.
    pub fn file_in(&mut self, folder: &str, name: &str, content: impl Into<String>) -> String {
        let content = content.into();
        let name = format!("{folder}/{name}");
        self.make_parents(&name);
        let path = self.path(&name);
        self.invocation.files.insert(name.clone(), Sha256::of(content.as_bytes()));
        self.files.insert(name, content);
        path
    }

    /// Has each folder made that leads to `name` in the report folder.
    pub fn make_parents(&mut self, name: &str) {
        for (end, _) in name.match_indices('/').filter(|(end, _)| *end > 0) {
            if !self.invocation.folders.iter().any(|made| *made == name[..end]) {
                self.invocation.folders.push(name[..end].into());
            }
        }
    }

    /// Sets a variable that the request may not.
    pub fn set(&mut self, name: &str, value: impl Into<String>) {
        self.invocation.environment.insert(name.into(), value.into());
    }

    /// Sets a variable that suits an empty world, unless the request sets it or inherits the operator's.
    pub fn suggest(&mut self, name: &str, value: impl Into<String>) {
        if !self.request.inherit && !self.request.environment.contains_key(name) {
            self.set(name, value);
        }
    }

    /// Puts the system's programs last on a `PATH` that is not the operator's own.
    pub fn add_system_path(&mut self) {
        if let Some(path) = self.invocation.environment.get_mut("PATH") {
            path.extend((!path.split(':').any(|folder| folder == "/usr/bin")).then_some(":/usr/bin"));
        }
    }

    /// Puts `flags` before any that the request has in this variable.
    pub fn put_before(&mut self, name: &'static str, flags: &str) {
        let own = self.request.environment.get(name);
        self.set(name, own.map_or_else(|| flags.into(), |own| format!("{flags} {own}")));
        self.extended.push(name);
    }

    /// Adds a phase. One that lists the tests comes before the one that runs them.
    pub fn phase(&mut self, name: &str, output: Output, arguments: Vec<String>) {
        let leading = self.request.command.iter().flat_map(|command| command.leading.clone());
        let arguments = leading.chain(arguments).collect();
        self.invocation.phases.push(Phase { name: name.into(), arguments, output });
    }

    pub fn collect(&mut self, folder: &str, suffix: &str) {
        self.invocation.reports.push(Reports { folder: folder.into(), suffix: suffix.into() });
    }

    /// Names files that the runner loads if they exist, and that must then be pinned.
    pub fn watch(&mut self, paths: impl IntoIterator<Item = impl Into<String>>) {
        self.invocation.watched.extend(paths.into_iter().map(Into::into));
    }

    /// Says by which lines a pinned file shows that it holds tests. One that the run never reaches is then a suspect.
    pub fn mark_tests(&mut self, names: &[&str], starts: &[&str], holds: &[&str]) {
        let [names, starts, holds] =
            [names, starts, holds].map(|list| list.iter().map(|it| it.to_string()).collect());
        self.invocation.marks = (self.revision > 1).then_some(Marks { names, starts, holds });
    }

    /// Declares a folder in the root that the runner cannot be kept from writing.
    pub fn build_folder(&mut self, name: &str) {
        self.invocation.writes_in_root.push(name.into());
        self.invocation.build_folders.extend(self.request.confine.then(|| name.into()));
    }

    /// The path of a program that the runner cannot do without.
    pub fn tool(&self, name: &str) -> Answer<String> {
        self.request.tools.get(name).map(|tool| tool.executable.clone()).ok_or_else(|| {
            let runner = &self.request.runner;
            refusal(
                "tools",
                format_args!("{runner} needs {name:?}; install it, and draft again with --tool {name}=PATH"),
            )
        })
    }

    /// `name` is relative to the root, or absolute and outside it.
    pub fn pins(&self, name: &str) -> bool {
        self.request.input_files.contains_key(name) || self.request.outside_files.contains_key(name)
    }

    /// The request's `config`, or else the first of the runner's usual names that is pinned.
    pub fn config_among(&mut self, names: &[&str]) -> Option<String> {
        if self.request.config.is_none() {
            self.watch(names.iter().copied());
        }
        self.request
            .config
            .clone()
            .or_else(|| names.iter().find(|name| self.pins(name)).map(|name| name.to_string()))
    }
}

pub fn args<const N: usize>(args: [&str; N]) -> Vec<String> {
    args.map(String::from).into()
}
