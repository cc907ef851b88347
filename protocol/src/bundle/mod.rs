//! The bundle commands. The host opens with a [`Job`]. From then on the judge leads: it sends each
//! [`Ask`], the host answers, and the last one holds the [`Conclusion`].

pub mod apply;
mod ask;
mod choices;
mod conclusion;
mod path;
mod search;

use std::collections::BTreeSet;

pub use ask::*;
pub use choices::*;
pub use conclusion::*;
pub use path::RelativePath;
pub use search::*;
use serde::{Deserialize, Serialize};

use crate::{Sha256, limits::Limits};

/// The file that makes a folder a bundle.
pub const MANIFEST: &str = "source_module_manifest.json";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub command: Command,
    pub limits: Limits,
    pub expect_digest: Option<Sha256>,
    /// In seconds since 1970. The subject's clock starts here.
    pub created_at: u64,
    pub guests: Guests,
    pub confinement: Confinement,
    /// The file whose parsing stopped an earlier instance of the judge, on this same job.
    pub crashed_on: Option<RelativePath>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Command {
    Exercise(Exercise),
    Hunt(Hunt),
    Apply(Box<apply::Job>),
    /// Concludes with a blob for each file and folder that the suite names: its path from the suite's folder.
    SuiteFiles(Exercise),
    Inspect {
        has_root: bool,
        json: bool,
    },
    Init {
        module: Option<String>,
        to_file: bool,
    },
    Record {
        exercise: Exercise,
        to_file: bool,
    },
    Pack {
        sources: Vec<PackSource>,
        installed: Installed,
    },
    Schema {
        name: String,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PackSource {
    /// The last component of its path.
    pub name: String,
    pub is_folder: bool,
    /// The names of the `.dist-info` folders beside it, in order.
    pub metadata_beside: Vec<String>,
}

/// The sources of `pack` that are the names of distributions, and where those are looked for.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Installed {
    pub wanted: Vec<String>,
    pub sites: Vec<Site>,
}

/// A folder in which distributions are installed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Site {
    /// Its path, for the terminal.
    pub shown: String,
    /// The names of its `.dist-info` and `.egg-info` folders, in order.
    pub metadata: Vec<String>,
}

/// `check`, `run` or `validate-bundle`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Exercise {
    pub entry: EntryPoint,
    /// How the operator named the suite, whose bytes are the job's blob. Absent for the built-in one.
    pub suite: Option<String>,
    /// The name of the folder that `--tests` grants.
    pub tests: Option<String>,
    pub scratch: bool,
    pub state: State,
    pub with_count: usize,
    pub skip: Vec<String>,
    pub deny: BTreeSet<Attempt>,
    pub mutate: bool,
    pub mutation: Mutation,
    pub extent: Extent,
    /// `--offer-seconds`.
    pub offer_seconds: Option<f64>,
    /// Whether `--save` wants the probes that would catch survivors, which are then the blob after the records.
    pub saves_offers: bool,
    /// For what is drawn. Without one, the judge makes a fresh one.
    pub seed: Option<Seed>,
    pub explain: bool,
    /// Whether `--html` wants a page, which is then the conclusion's last blob.
    pub page: bool,
    pub uses_cache: bool,
    pub print: Print,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hunt {
    /// The suite, the state and the like, as a check would have them.
    pub exercise: Exercise,
    /// Whether [`Source::Newer`] is a second bundle, to be compared with the input.
    pub is_diff: bool,
    pub budget: Budget,
    pub saves: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum EntryPoint {
    Check,
    Run,
    ValidateBundle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum State {
    Granted,
    Absent,
    /// `--without-state`.
    Excused,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Print {
    Table,
    Result,
    Card,
}

/// What the operator chose for a run, but for its paths. A result records it, so that `verify` can choose the same.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Options {
    /// The command.
    pub entry: EntryPoint,
    pub without_state: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub scratch: bool,
    pub skip: Vec<String>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub deny: BTreeSet<Attempt>,
    pub mutate: bool,
    #[serde(default, skip_serializing_if = "Mutation::is_default")]
    pub mutation: Mutation,
    /// Where time ran out: how many mutants had been tried. A replay stops there too, whatever its speed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stopped_after: Option<u64>,
    /// From which the inputs of properties were drawn. Absent if the suite has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seed: Option<Seed>,
    pub expect_digest: Option<Sha256>,
    /// Every result that has options has these.
    pub limits: Option<Limits>,
}

impl Options {
    pub fn of(job: &Job, exercise: &Exercise) -> Self {
        Self {
            entry: exercise.entry,
            scratch: exercise.scratch,
            without_state: exercise.state == State::Excused,
            skip: exercise.skip.clone(),
            deny: exercise.deny.clone(),
            mutate: exercise.mutate,
            mutation: exercise.mutation.clone(),
            stopped_after: None,
            seed: None,
            expect_digest: job.expect_digest,
            limits: Some(job.limits),
        }
    }
}

/// What the kernel enforced on the evaluator itself, from before it read the bundle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Confinement {
    /// Only what the operator named could be read or written. `partial` before Linux 6.2, where a file
    /// that may be read can also be emptied.
    pub landlock: Enforced,
    /// No program could be started, and no socket opened.
    pub seccomp: Enforced,
    pub no_new_privileges: Enforced,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Enforced {
    Enforced,
    Partial,
    #[default]
    Unavailable,
}

/// The digests of the two guests.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Guests {
    pub judge: Sha256,
    pub subject: Sha256,
}
