//! The operator's machine, as far as the host will tell of it. Nothing is started.

use probate_protocol::{
    testrun::{
        Answer,
        command::{Ask, Question},
    },
    wire::Channel,
};

type Oracle<'a> = Box<dyn FnMut(Question) -> Vec<String> + 'a>;

pub struct Surroundings<'a> {
    pub root: String,
    /// A wrapper such as `uv run` finds the runner's program itself, so it must stay a bare name.
    pub wrapper_finds_programs: bool,
    /// Folders that are searched before `PATH`.
    pub path_first: Vec<String>,
    /// What the runner's configuration adds to its arguments. Only the files that they write are of interest.
    pub configured_arguments: Vec<String>,
    /// The variables that the outer commands of a script have set, the innermost last.
    pub assigned: Vec<(String, String)>,
    ask: Oracle<'a>,
}

/// How a command starts its runner.
#[derive(Debug, Default)]
pub struct Start {
    /// As [`Surroundings::program`] gave it.
    pub program: String,
    /// The program's arguments that come before all of the profile's, such as an interpreter's flags.
    pub leading: Vec<String>,
    /// The runner's own.
    pub arguments: Vec<String>,
    /// Other programs to pin, each with its name and its path.
    pub tools: Vec<(String, String)>,
}

impl<'a> Surroundings<'a> {
    pub fn new(root: String, ask: Oracle<'a>) -> Self {
        Self {
            root,
            wrapper_finds_programs: false,
            path_first: Vec::new(),
            configured_arguments: Vec::new(),
            assigned: Vec::new(),
            ask,
        }
    }

    /// A host that has hung up tells of nothing, and never hears the conclusion.
    pub fn through(root: String, host: &'a mut Channel) -> Self {
        let mut ask = |question| host.send(&Ask::About(question), &[]).and_then(|()| host.receive());
        Self::new(root, Box::new(move |question| ask(question).map(|(answer, _)| answer).unwrap_or_default()))
    }

    /// The absolute path of a program that is named as a shell would take it.
    pub fn find(&mut self, name: &str) -> Option<String> {
        (self.ask)(Question::Program { name: name.into(), first: self.path_first.clone() }).pop()
    }

    /// The same for one that the command cannot do without.
    pub fn program(&mut self, name: &str) -> Answer<String> {
        if self.wrapper_finds_programs {
            return Ok(name.into());
        }
        self.find(name).ok_or_else(|| {
            format!("`{name}` is not a program here: install it, or enter the environment that has it")
        })
    }

    /// Whether a package manager would start the command, which may then be a step beside the runner.
    pub fn is_in_script(&self) -> bool {
        self.assigned.iter().any(|(name, _)| name == "npm_lifecycle_event")
    }

    /// The start of a file.
    pub fn text(&mut self, path: &str) -> Option<String> {
        (self.ask)(Question::Text(path.into())).pop()
    }

    pub fn names(&mut self, folder: &str) -> Vec<String> {
        (self.ask)(Question::Names(folder.into()))
    }

    /// Where a path leads, if it exists.
    pub fn target(&mut self, path: &str) -> Option<String> {
        (self.ask)(Question::Target(path.into())).pop()
    }

    pub fn variable(&mut self, name: &str) -> Option<String> {
        (self.ask)(Question::Variable(name.into())).pop()
    }
}

/// The last part of a path.
pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
