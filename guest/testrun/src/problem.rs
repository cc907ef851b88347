//! Why a run is not PASSED, and what the operator can do about it.

use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize)]
pub struct Problem {
    pub code: Code,
    /// Names and numbers. Never failure text.
    pub detail: String,
    #[serde(rename = "failureKind", skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Failure {
    /// The test's own body failed.
    Assertion,
    Build,
    /// A file could not be loaded, or its tests could not be listed.
    Collection,
    /// A fixture, a hook, a process or the run itself failed.
    Infrastructure,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Suspicion {
    ShadowedName,
    NotCollected,
    FileWithoutTests,
    MissingAwait,
    ReturnedFalse,
    ForcedExit,
}

impl Suspicion {
    pub fn meaning(self) -> &'static str {
        match self {
            Self::ShadowedName => "a later definition has the same name, so this one never ran",
            Self::NotCollected => "it looks like a test, or holds some, and the runner passed over it",
            Self::FileWithoutTests => "the file seems to hold tests, and gave none",
            Self::MissingAwait => "nothing waited for it, so what it checks may never have been checked",
            Self::ReturnedFalse => "it returned false, which the runner takes for a pass",
            Self::ForcedExit => "the process was ended while work was pending",
        }
    }
}

/// Causes come before their consequences, because the summary shows the first few.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Code {
    NotJudged,
    VersionRefused,
    Interrupted,
    TimedOut,
    SupervisionFailed,
    Drift,
    Signalled,
    DependencyMissing,
    StepFailed,
    PhaseFailed,
    BuildFailed,
    ReportLinked,
    ReportStale,
    ReportTooLarge,
    ReportAltered,
    ReportUnreadable,
    ReportMissing,
    ReportMalformed,
    ReportContradictory,
    TooManyTests,
    Unfinished,
    NoInventory,
    UnpinnedFile,
    OtherSource,
    AssertionsDisabled,
    Focused,
    BodyNotRun,
    DeclaredLate,
    AssertionLost,
    SuiteFailed,
    ThresholdMissed,
    ExitContradictsReport,
    SelectorUnmatched,
    ExpectedMissing,
    ExpectedSkipped,
    ExpectedIncomplete,
    NoResult,
    NoTestPassed,
    Suspect,
}

impl Code {
    /// Whether it is a failure itself, which the exit status must show.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::SuiteFailed | Self::ThresholdMissed)
    }

    pub fn failure(self) -> Option<Failure> {
        match self {
            Self::BuildFailed | Self::PhaseFailed | Self::StepFailed => Some(Failure::Build),
            Self::SuiteFailed | Self::NoInventory | Self::DeclaredLate => Some(Failure::Collection),
            Self::AssertionLost | Self::ThresholdMissed => Some(Failure::Assertion),
            Self::TimedOut
            | Self::Signalled
            | Self::SupervisionFailed
            | Self::DependencyMissing
            | Self::Unfinished => Some(Failure::Infrastructure),
            _ => None,
        }
    }

    /// Whether a failure on which report and exit status agree is still FAILED beside this problem.
    /// These are the ordinary company of a failure: a runner that stops at the first leaves tests without a result.
    pub fn goes_with_failure(self) -> bool {
        matches!(
            self,
            Self::SuiteFailed
                | Self::ThresholdMissed
                | Self::StepFailed
                | Self::BodyNotRun
                | Self::DeclaredLate
                | Self::AssertionLost
                | Self::Suspect
                | Self::ExpectedSkipped
                | Self::ExpectedIncomplete
                | Self::NoResult
                | Self::NoTestPassed
        )
    }

    /// Whether the tests in the receipt may not be all that there were, or lack a result.
    pub fn leaves_gaps(self) -> bool {
        !matches!(
            self,
            Self::Drift
                | Self::UnpinnedFile
                | Self::OtherSource
                | Self::ThresholdMissed
                | Self::StepFailed
                | Self::Suspect
                | Self::SuiteFailed
                | Self::ExpectedMissing
                | Self::ExpectedSkipped
                | Self::NoTestPassed
        )
    }

    /// Whether the runner's last words are likely to explain it.
    pub fn shows_in_output(self) -> bool {
        matches!(
            self,
            Self::PhaseFailed
                | Self::ReportMissing
                | Self::Unfinished
                | Self::ExitContradictsReport
                | Self::NoTestPassed
        )
    }

    /// A run from a typed command has no request to edit, and no empty world.
    pub fn advice(self, inherits: bool) -> &'static str {
        match self {
            Self::NotJudged | Self::Interrupted if inherits => "Run it again.",
            Self::TimedOut if inherits => "Look for a test that hangs, or raise --timeout.",
            Self::PhaseFailed | Self::BuildFailed if inherits => {
                "Fix the build; the runner's output says what failed."
            }
            Self::Drift if inherits => {
                "Keep the tests from changing that file, or name it with --writes if it is output."
            }
            Self::UnpinnedFile if inherits => {
                "The run loaded a file that git ignores, or that lies outside this folder. Review it and name it with \
                 --pin, or start from the folder that holds it."
            }
            Self::Focused if inherits => {
                "Remove the focus, such as a `.only`, and choose tests with the runner's flags."
            }
            Self::NoTestPassed if inherits => {
                "Check the folder and the command's filters, and why tests were skipped."
            }
            Self::NotJudged | Self::Interrupted => "Run it again, with a new report folder and receipt.",
            Self::VersionRefused => "Use a version that `probate test runners` lists.",
            Self::TimedOut => "Look for a test that hangs, or raise timeoutSeconds.",
            Self::SupervisionFailed => "Check the free space and the executable, then run it again.",
            Self::Drift => {
                "Keep tests and editors from changing pinned files, or do not pin what the tests write."
            }
            Self::Signalled => "The runner crashed or was killed; read its output in the report folder.",
            Self::DependencyMissing => "The run fetches nothing: install what is named, then run it again.",
            Self::PhaseFailed | Self::BuildFailed => {
                "Fix the build. It is offline and has an empty HOME, so name the programs that it needs, such as a \
                 linker, in `tools`, and the toolchain's and the dependencies' folders in `environment`."
            }
            Self::ReportLinked | Self::ReportStale | Self::ReportAltered | Self::ReportUnreadable => {
                "Something other than the runner wrote in the report folder; find the test that did."
            }
            Self::ReportTooLarge | Self::TooManyTests => {
                "Split the run with selectors, or make the tests print less."
            }
            Self::ReportMissing => {
                "Read the runner's output. It may not be installed, a file may have failed to load, or Probate's \
                 reporter may not work with this version of it: `probate test runners` lists those that were tried."
            }
            Self::ReportMalformed | Self::ReportContradictory => {
                "Check the runner's version against `probate test runners`, and that no test writes to the report."
            }
            Self::Unfinished => "Look for code that exits the process, or stops the runner, before the end.",
            Self::NoInventory => {
                "A harness that cannot list its tests proves nothing; leave it out with `target`."
            }
            Self::UnpinnedFile => {
                "Review the file and pin it, or remove it. `probate test request` drafts the pins."
            }
            Self::Focused => {
                "Remove the focus or the filter, such as a `.only`, and choose tests with `selectors`."
            }
            Self::SuiteFailed => "Fix the file or the hook; the runner's output is in the report folder.",
            Self::ExitContradictsReport => {
                "Look for a hook, an exit handler or a setting that changes the exit status."
            }
            Self::SelectorUnmatched => "Correct the selector; the profile's page says how they are written.",
            Self::ExpectedMissing => "Compare expectedTests with the identities in the receipt.",
            Self::ExpectedSkipped => "Find out why it was skipped, or take it out of expectedTests.",
            Self::ExpectedIncomplete => {
                "Nothing else shows that the run reached its end: review the receipt's tests, and list all \
                 that are not skipped in expectedTests."
            }
            Self::StepFailed => "Fix that step of the script; its output is above.",
            Self::OtherSource => {
                "The tests imported another copy than the one in the root. Install the project again, or as editable."
            }
            Self::AssertionsDisabled => "Take away the flag or the variable that turns assertions off.",
            Self::BodyNotRun => {
                "Make the test an ordinary function, or use a plugin or a base class that drives it."
            }
            Self::DeclaredLate => {
                "Declare the test while its file loads, and not inside a test or a callback."
            }
            Self::AssertionLost => {
                "Have the test wait for the thread or the promise, and pass its failure on."
            }
            Self::ThresholdMissed => "Add tests, or lower the project's coverage threshold.",
            Self::Suspect => "Look at each suspect below. Without `strict` they leave the verdict as it is.",
            Self::NoResult => "Look for a setting or a hook that keeps collected tests from running.",
            Self::NoTestPassed => "Check the root and the selectors, and why tests were skipped.",
        }
    }
}
