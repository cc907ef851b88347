//! What an operator can ask of a check beyond its probes: what to deny, and how to mutate.

use std::{collections::BTreeSet, fmt, str::FromStr};

use serde::{Deserialize, Serialize};

/// Something that bundle code can try, and that makes its answer depend on more than its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Attempt {
    Process,
    Socket,
    /// One outside the bundle, and outside what the probe was given.
    Path,
    Clock,
    Environment,
    Platform,
}

impl Attempt {
    pub const ALL: [Self; 6] =
        [Self::Process, Self::Socket, Self::Path, Self::Clock, Self::Environment, Self::Platform];
}

/// A group of edits that `--mutate` makes only if it is asked to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Mutants {
    Numbers,
    Strings,
    Operators,
    /// Regular expressions.
    Patterns,
}

impl Mutants {
    pub const ALL: [Self; 4] = [Self::Numbers, Self::Strings, Self::Operators, Self::Patterns];
}

macro_rules! named_as_in_json {
    ($($type:ty),*) => {$(
        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.serialize(f)
            }
        }

        impl FromStr for $type {
            type Err = ();

            fn from_str(name: &str) -> Result<Self, ()> {
                Self::ALL.into_iter().find(|it| it.to_string() == name).ok_or(())
            }
        }
    )*};
}

named_as_in_json!(Attempt, Mutants);

/// Which mutants to try, and how many must be caught.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Mutation {
    /// `--mutate-also`. The suite can add more.
    pub also: BTreeSet<Mutants>,
    /// `--mutate-only`.
    pub only: Vec<String>,
    /// `--mutate-sample`.
    pub sample: Option<u64>,
    /// `--mutate-seconds`.
    pub seconds: Option<f64>,
    /// `--min-score`. The suite can demand more.
    pub min_score: Option<f64>,
}

impl Mutation {
    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

/// How far mutation goes.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub enum Extent {
    /// Until it is done, or its time is up.
    #[default]
    ByTheClock,
    /// As far as a recorded run went, however long that takes: to the end, or through this many mutants.
    AsRecorded(Option<u64>),
}
