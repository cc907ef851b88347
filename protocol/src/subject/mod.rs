//! What the subject is asked, and what it answers.
//!
//! A request says what to call and which attributes to read. It never holds an expected value.
//! An answer comes from an instance that bundle code owns, so it is a claim: the host passes it on
//! unread, and the judge parses it as hostile input.

mod batch;
mod look;
mod value;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

pub use batch::{BRANCH, Batch, OPERAND, Replies, Reply, SIGNS};
pub use look::{Look, TEXTS};
pub use value::{Float, Object, VALUE_DEPTH, Value};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    /// Answered with an [`Observation`].
    Import(Import),
    /// Answered with an [`Observation`].
    Call(Call),
    /// Answered with [`Replies`].
    Batch(Batch),
    /// Answered with [`Patched`].
    Patch(Patch),
    /// Answered with bytecode, or with nothing if the source does not compile.
    /// Only the host asks this, of an instance in which no bundle code runs.
    Compile(Compile),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Import {
    pub module: String,
    /// The one entry of `sys.path`.
    pub root: String,
    /// Top-level names for which the bundle's module replaces a standard one.
    pub shadows: Vec<String>,
    pub placeholders: Vec<PlaceholderSite>,
    /// Modules that CPython would load from an extension or from bytecode. Importing one is a gap.
    pub compiled: Vec<String>,
    /// Names in `module` that are about to be called, so that compiling them can start early.
    pub targets: BTreeSet<String>,
    /// Calls into the driver that prepare it: for a script, for tests, or with a scratch folder.
    pub before: Vec<Step>,
    /// The suite's set-up. Their results are what [`Origin::Given`] refers to.
    pub after: Vec<Step>,
    /// Whether a [`Patch`] may follow.
    pub patchable: bool,
    pub explain: bool,
}

/// An import statement that gets placeholders for modules that are not there.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlaceholderSite {
    pub path: String,
    pub line: u32,
    pub modules: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    /// Run first, in order. Their results are what [`Origin::Given`] refers to.
    pub given: Vec<Step>,
    pub step: Step,
    /// The positional arguments to describe after the call.
    pub arguments: BTreeMap<usize, Look>,
    /// In the returned value, or the exception.
    pub result: Look,
    pub explain: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    pub target: Target,
    /// Absent where the target is read and not called.
    pub arguments: Option<Arguments>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Target {
    pub origin: Origin,
    pub path: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Origin {
    Module(String),
    Given(usize),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Arguments {
    pub positional: Vec<Value>,
    pub named: Vec<(String, Value)>,
}

/// Replaces the code of one function, for a mutant.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Patch {
    pub path: String,
    /// The function's first line, in the file and in `source` alike.
    pub line: u32,
    /// A module that holds the function alone, within its classes.
    pub source: String,
    pub watched: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Patched {
    Done,
    /// The function cannot be swapped in place; its module has to be imported anew.
    NeedsImport,
    DoesNotCompile,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Compile {
    pub path: String,
    /// Globals that may hold a placeholder. Reading one in a function counts as using it.
    pub watched: Vec<String>,
    /// One function whose body was deferred, or else the module.
    pub function: Option<Deferred>,
}

/// Where a deferred function stands in its module's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Deferred {
    pub start: u32,
    pub end: u32,
    pub future_annotations: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Observation {
    pub outcome: Outcome,
    pub arguments: BTreeMap<usize, Value>,
    #[serde(default)]
    pub driven: Driven,
    /// The module behind the first placeholder that was used.
    pub placeholder: Option<String>,
    /// What bundle code needed, that CPython on Linux has and the subject lacks, whether or not the code
    /// caught the error: a module, or a part of one as `os.getuid`.
    #[serde(default)]
    pub gaps: Vec<String>,
    /// Attempts that never reach the host. Each is a kind, a count and what was tried, with spaces between.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tried: Vec<String>,
    /// The first lines of the functions that ran for the first time, by file.
    pub called: BTreeMap<String, BTreeSet<u32>>,
}

/// What the subject did to a result that a plain caller would have been left holding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Driven {
    /// It ran a coroutine, or an asynchronous generator.
    pub awaited: bool,
    /// It read a generator or another iterator to its end.
    pub drained: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Outcome {
    Returned(Value),
    Raised(Raised),
    /// The call never began: a `given` step, an argument or the look-up of the target raised. In an import,
    /// a step of the set-up did.
    Unprepared {
        given: Option<usize>,
        raised: Raised,
    },
    /// `SystemExit` ended an import, or a call that never began.
    Exited,
    Unobservable(Unobservable),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Raised {
    pub exception: Object,
    /// The module that it says is not there.
    pub missing: Option<String>,
    /// Only under `--explain`.
    pub traceback: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unobservable {
    Cyclic,
    TooDeep,
    TooLarge,
    /// Reading the value raised an exception.
    Unreadable,
}

/// An observation beyond this many bytes fails its probe. The host enforces it; the subject stops
/// early on its own, so that an endless generator does not cost the whole time limit.
pub const OBSERVATION_BYTES: usize = 4 << 20;
