//! What Probate knows of one runner. A profile derives an invocation and reads its reports; it decides nothing.

use std::ops::RangeInclusive;

use probate_protocol::testrun::{Answer, Recipe, request::Request};

use crate::{
    command::{Flags, Start, Surroundings},
    derivation::Derivation,
    findings::Findings,
    run::Run,
    versions::Versions,
};

pub struct Profile {
    pub id: &'static str,
    /// The releases in which what `derive` gives has changed, in order. A plan names one, and is derived as it
    /// was then: see [`revised`](crate::derivation::revised).
    pub revisions: &'static [u32],
    pub versions: Versions,
    /// What a receipt's `complete` rests on.
    pub rests_on: &'static str,
    /// Rows of the conformance table that can happen without the runner showing it, each with what goes unseen.
    pub unobserved: &'static [(&'static str, &'static str)],
    pub fields: &'static [Field],
    /// The exit statuses by which the runner says that a test failed.
    pub failure_codes: RangeInclusive<i32>,
    pub drafting: Drafting,
    /// How people type this runner. Without it, only a request can run it.
    pub command: Option<CommandLine>,
    pub derive: fn(&mut Derivation) -> Answer<()>,
    pub read: fn(&Run, &mut Findings),
}

pub struct CommandLine {
    /// Offered to someone whose command was not understood.
    pub example: &'static str,
    /// Given the words of a command from which any wrapper has been taken. `None` if they are not this runner's.
    pub recognise: fn(&[String], &mut Surroundings) -> Answer<Option<Start>>,
    pub flags: Flags,
    /// Variables that change which tests run, or how they are judged. A draft copies them into the request's
    /// `environment`, where `derive` sees them. None of the operator's other values is ever written down.
    pub steering: &'static [&'static str],
    /// Patterns of what the runner and its usual plugins write in the root, which a draft does not pin.
    pub outputs: &'static [&'static str],
    pub sharding: Option<Sharding>,
    /// For a runner whose output is not as its users know it. Without it, the phase `test` and the plain phases are
    /// shown as they are, and of the others only standard error.
    pub echo: Option<fn(&Request) -> Echo>,
}

/// Given a phase's name and each line of a stream that is a report, with its end, adds what is to be shown.
pub type Echo = Box<dyn FnMut(&str, &[u8], &mut Vec<u8>)>;

pub struct Sharding {
    /// Otherwise the reporter deals the units out itself, by `shard.json` in the profile's folder.
    pub is_told_by_name: bool,
    /// The unit of a test, from its identity in a receipt and the file that it is in.
    pub unit_of: for<'a> fn(&'a str, &'a str) -> &'a str,
}

/// The fields of a request that only some profiles use.
#[derive(PartialEq)]
pub enum Field {
    Project,
    Target,
    /// Beside `Target`: it names a folder or a program, and chooses no test.
    TargetIsOutput,
    Config,
    Reporter,
    Arguments,
    ReportFiles,
}

/// See [`Recipe`].
pub struct Drafting {
    pub executables: &'static [&'static str],
    pub tools: &'static [&'static str],
    pub variables: &'static [(&'static str, Option<&'static str>)],
    pub configuration: &'static [&'static str],
    /// What shows that a project uses this runner: a file's name beneath the root, in which `*` stands for
    /// any text, slashes too; and a text that the file holds, or `""`. One sign is enough.
    pub signs: &'static [(&'static str, &'static str)],
    /// Signs that count only where no runner shows any other.
    pub weak_signs: &'static [(&'static str, &'static str)],
    /// Profiles whose signs such a project shows too.
    pub instead_of: &'static [&'static str],
}

impl Drafting {
    pub const NONE: Self = Self {
        executables: &[],
        tools: &[],
        variables: &[],
        configuration: &[],
        signs: &[],
        weak_signs: &[],
        instead_of: &[],
    };
}

impl Profile {
    /// A `project` or a `target` chooses among the tests, but for the runners for which it names a build.
    pub fn narrows_by(&self, field: &str) -> bool {
        self.fields.contains(if field == "project" { &Field::Project } else { &Field::Target })
            && !(field == "target" && self.fields.contains(&Field::TargetIsOutput))
    }

    /// The request's `arguments`, where they are the runner's own flags.
    pub fn typed_arguments<'a>(&'a self, request: &'a Request) -> Option<(&'a Flags, &'a [String])> {
        let are_typed = request.command.is_some() || !self.fields.contains(&Field::Arguments);
        self.command.as_ref().filter(|_| are_typed).map(|command| (&command.flags, &request.arguments[..]))
    }

    /// That of a new plan.
    pub fn revision(&self) -> u32 {
        self.revisions.last().copied().unwrap_or(1)
    }

    pub fn recipe(&self) -> Recipe {
        let owned = |names: &[&str]| names.iter().map(|name| name.to_string()).collect();
        let Drafting { executables, tools, variables, configuration, .. } = self.drafting;
        Recipe {
            executables: owned(executables),
            tools: owned(tools),
            variables: variables
                .iter()
                .map(|(name, folder)| (name.to_string(), folder.map(String::from)))
                .collect(),
            configuration: owned(configuration),
        }
    }
}
