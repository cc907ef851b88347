//! `hunt` and `diff`, and the runs of which a search is made. The host counts their steps, and chooses nothing.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use super::{Mount, Witness};

/// How the file of `--save` begins. The host replaces no other file with one.
pub const SAVED_START: &str = "\n# Found by Probate.\n";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Budget {
    /// The host keeps this one.
    Seconds(f64),
    Calls(u64),
}

/// Decides every draw. It is 1 to 64 hex digits.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(with = "String", inline))]
#[serde(try_from = "String")]
pub struct Seed(String);

impl FromStr for Seed {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().to_ascii_lowercase();
        let digits = text.strip_prefix("0x").unwrap_or(&text);
        let is_hex = (1..=64).contains(&digits.len()) && digits.bytes().all(|it| it.is_ascii_hexdigit());
        is_hex.then(|| Self(digits.into())).ok_or("a seed is 1 to 64 hex digits")
    }
}

impl TryFrom<String> for Seed {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl fmt::Display for Seed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The judge's name for a state of the subject that the host keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Slot(pub u32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Begin {
    /// Python, just started.
    #[default]
    Afresh,
    /// What the last [`super::Ask::Import`] left.
    Imported,
    Kept(Slot),
}

/// One request to the subject.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Run {
    pub from: Begin,
    /// Where to keep the state that it leaves, if it is answered.
    pub keep: Option<Slot>,
    /// What it sees beside the files of the state that it starts from.
    pub mounts: Vec<Mount>,
    pub state: bool,
    /// Whether a patch comes before the request, as a blob of its own.
    pub patched: bool,
    /// Another time of day, in seconds since 1970.
    pub clock: Option<u64>,
    /// Other random bytes.
    pub entropy: Option<u64>,
    /// The calls in a batch. Each has the timeout to itself, and the first that writes ends the run.
    pub calls: usize,
    /// For each of those calls.
    pub step_limit: Option<u64>,
    /// It confirms a finding, and so may go on for a moment after the search has been halted.
    pub confirms: bool,
    /// Outside a hunt, which has a budget of its own: it is halted when only this much of the job's time is left.
    pub spares_micros: Option<u64>,
}

/// What the host itself saw of a run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Metered {
    pub witness: Witness,
    /// The steps of each call that ended. A step is one turn of a loop in the interpreter's own code, so the count
    /// covers Python and native code alike, and is the same on every machine.
    pub costs: Vec<u64>,
    /// Whether the next call passed the step limit.
    pub is_over_limit: bool,
    /// Of the whole run.
    pub steps: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Halt {
    OutOfTime,
    Interrupted,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Runs {
    /// Nothing for one that the halt cut short.
    pub each: Vec<Option<Metered>>,
    pub halt: Option<Halt>,
}
