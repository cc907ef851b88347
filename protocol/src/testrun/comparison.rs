//! The record of a comparison. It holds names, digests and numbers, and no source or failure text.

use serde::{Deserialize, Serialize};

use crate::{Sha256, exit::Exit};

pub const PROFILE: &str = "probate-comparison/1";

macro_rules! record {
    ($case:literal: $($item:item)*) => {$(
        #[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(rename_all = $case)]
        $item
    )*};
}

record! { "camelCase":
    /// What `probate test --against` keeps as `comparison.json`, and `probate compare --json` prints.
    pub struct Comparison {
        pub profile: String,
        pub verdict: Verdict,
        /// Null where two receipts were compared.
        pub base: Option<Base>,
        pub asked: Asked,
        /// Of `--all`.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub shared: Option<Shared>,
        /// One without a name, unless `probate.toml` names them.
        pub suites: Vec<Suite>,
        pub unused_acceptances: Vec<String>,
        pub caveats: Vec<String>,
        pub authority: Authority,
    }

    pub struct Base {
        /// As it was typed.
        pub revision: String,
        /// Its merge base with the checkout's commit.
        pub commit: String,
    }

    /// The files that lie in no suite's folder.
    pub struct Shared {
        /// That of `probate.toml`, from the top of the checkout.
        pub folder: String,
        /// Of `shared.json`, which has their digests.
        pub sha256: Sha256,
    }

    #[derive(Default)]
    pub struct Asked {
        pub accept: Vec<String>,
        pub require_new_test: bool,
        pub hunks: bool,
        /// Which part of the hunks, and of how many.
        pub shard: Option<(u32, u32)>,
    }

    /// A comparison is evidence, and grants nothing.
    #[derive(Default)]
    pub struct Authority {
        pub gate: bool,
        pub integration: bool,
        pub release: bool,
    }

    #[derive(Default)]
    pub struct Suite {
        pub name: String,
        /// Where the command ran, from the top of the checkout.
        pub folder: String,
        /// Whether only one side has this suite.
        pub only_in: Option<Side>,
        pub files: Vec<File>,
        /// What git ignores, and the other trees were given from the checkout.
        pub carried: Vec<String>,
        /// Tests with another name and the same body.
        pub renamed: Vec<Move>,
        /// What the change edits of the checks that its script makes beside the runner.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub edited_checks: Vec<EditedCheck>,
        /// What kept a run from being made.
        pub obstacles: Vec<String>,
        pub runs: Vec<Run>,
        pub hunks: Vec<Hunk>,
        /// Changed files other than tests, in which `--hunks` undoes nothing.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub without_hunks: Vec<String>,
        /// This and all that follows is decided from the rest, and from the runs.
        pub tally: String,
        pub findings: Vec<Finding>,
        pub added: Vec<String>,
        pub moved: Vec<Move>,
        /// The tests that pass with the change, and not without it.
        pub proving: Vec<Proof>,
    }

    /// A file that the change touches.
    pub struct File {
        /// From the top of the checkout, as every path here is.
        pub path: String,
        pub change: Change,
        pub role: Role,
        /// Its digest on each side where it is a regular file.
        pub base: Option<Sha256>,
        pub head: Option<Sha256>,
        /// It may be code or a helper of the tests, so the base's tests also run with its other version.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub doubtful: bool,
    }

    pub struct EditedCheck {
        pub step: String,
        /// A file that the step reaches, or the manifest that has a script which it calls.
        pub file: String,
    }

    pub struct Move {
        pub from: String,
        pub to: String,
    }

    pub struct Run {
        /// Its folder beneath `runs`.
        pub name: String,
        pub of: Tree,
        pub receipt_sha256: Sha256,
        /// The place in `hunks` of the one that was undone.
        pub hunk: Option<usize>,
        /// Only the likeliest tests ran, and each run with this number had the same ones.
        pub selection: Option<usize>,
        /// The doubtful file that had its other version.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub swapped: Option<String>,
        /// A stored receipt stood in for it.
        pub stored: bool,
    }

    pub struct Hunk {
        pub file: String,
        /// In the change's version. Where lines were only removed, the one that follows them.
        pub line: u32,
        pub lines: u32,
        pub outcome: Outcome,
        pub noticed_by: Option<String>,
    }

    pub struct Finding {
        pub kind: Kind,
        /// What `--accept` takes.
        pub name: String,
        pub weight: Weight,
        pub accepted: bool,
        pub detail: String,
        pub file: Option<String>,
        pub line: Option<u32>,
    }

    pub struct Proof {
        pub test: String,
        /// False if it does not even load or build without the change.
        pub ran: bool,
    }
}

record! { "SCREAMING_SNAKE_CASE":
    #[derive(Copy)]
    pub enum Verdict { Passed, Failed, Unknown }

    #[derive(Copy)]
    pub enum Side { Base, Head }

    #[derive(Copy)]
    pub enum Change { Added, Modified, Deleted }

    /// What the change to a file is a change of.
    #[derive(Copy)]
    pub enum Role {
        Code,
        Tests,
        /// Its tests were separated from its code.
        Both,
        /// They could not be.
        Inseparable,
        /// How code and tests alike are built.
        Setting,
    }

    #[derive(Copy)]
    pub enum Tree {
        /// The checkout.
        Head,
        Base,
        /// The base's tests and settings, and the change's code.
        OldTests,
        /// The same with the change's settings, without which its code did not load.
        OldTestsNewSettings,
        /// The same with the other version of one doubtful file.
        OldTestsSwapped,
        /// The change's tests, and the base's code.
        NewTests,
        /// A copy of the checkout, which shows what being a copy does to the tests.
        Control,
        /// That copy with one hunk undone.
        Hunk,
    }

    #[derive(Copy)]
    pub enum Outcome { Noticed, Unnoticed, NeededToBuild, Undecided, NotTried, OtherShard }

    #[derive(Copy, PartialOrd, Ord)]
    pub enum Weight {
        /// Exit 1.
        Lost,
        /// Exit 3.
        Unobserved,
        Noted,
    }

    #[derive(Copy, PartialOrd, Ord)]
    pub enum Kind {
        Failing,
        Broken,
        StillFailing,
        Removed,
        Deselected,
        Skipped,
        Flaky,
        Suspect,
        NotCompared,
        NotRun,
        NotSeparated,
        NoNewTest,
        UnnoticedHunk,
        UndecidedHunk,
    }
}

impl Verdict {
    pub fn exit(self) -> Exit {
        match self {
            Self::Passed => Exit::Pass,
            Self::Failed => Exit::Blocked,
            Self::Unknown => Exit::Incomplete,
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Passed => "PASSED",
            Self::Failed => "FAILED",
            Self::Unknown => "UNKNOWN",
        }
    }
}
