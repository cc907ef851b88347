//! Why a run is not PASSED, and what the operator can do about it.

use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct Problem {
    pub code: Code,
    /// Names and numbers. Never failure text.
    pub detail: String,
}

/// Causes come before their consequences, because the summary shows the first few.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Code {
    NotJudged,
    Interrupted,
    TimedOut,
    SupervisionFailed,
    Drift,
    Signalled,
    DependencyMissing,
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
    Focused,
    SuiteFailed,
    ExitContradictsReport,
    SelectorUnmatched,
    ExpectedMissing,
    ExpectedSkipped,
    ExpectedIncomplete,
    NoResult,
    NoTestPassed,
}

impl Code {
    /// Whether a failure on which report and exit status agree is still FAILED beside this problem.
    /// These are the ordinary company of a failure: a runner that stops at the first leaves tests without a result.
    pub fn goes_with_failure(self) -> bool {
        matches!(
            self,
            Self::SuiteFailed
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

    pub fn advice(self) -> &'static str {
        match self {
            Self::NotJudged | Self::Interrupted => "Run it again, with a new report folder and receipt.",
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
                "Read the runner's output: it may not be installed, or a file may have failed to load."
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
                "Nothing else shows that the run reached its end: review the receipt's tests, and list them \
                 all in expectedTests. Leave one that is skipped out of the run, in `arguments`."
            }
            Self::NoResult => "Look for a setting or a hook that keeps collected tests from running.",
            Self::NoTestPassed => "Check the root and the selectors, and why tests were skipped.",
        }
    }
}
