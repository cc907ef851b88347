//! What a command tells its caller while it runs. No event is needed to learn the verdict.

use serde::{Deserialize, Serialize};

/// It may be called from any thread.
pub type Observer<'a> = &'a (dyn Fn(Event) + Sync);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Event {
    Progress {
        of: Work,
        done: u64,
        total: u64,
    },
    /// How far `hunt` or `diff` has come.
    Searching {
        calls: u64,
        findings: u64,
    },
    /// A draft that named no runner found this one, by the file `sign`.
    RunnerRecognised {
        runner: String,
        sign: String,
    },
    /// A phase of a test run has started.
    Phase {
        name: String,
    },
    /// A piece of what a typed command prints. It is the runner's own, and is not escaped. The runner waits while
    /// this is being observed; its timeout does not.
    Printed {
        is_stderr: bool,
        bytes: Vec<u8>,
    },
    /// A suite of `probate.toml` is about to run.
    Suite {
        name: String,
    },
    /// The summary of that suite.
    SuiteJudged {
        summary: String,
    },
    /// A comparison is about to make another run, or says why it does. Escape it before it reaches a terminal.
    Comparing {
        step: String,
    },
    /// A timeout or a signal has stopped the run, so an observer that is blocked should give up.
    Stopped,
    /// The tests have ended, and their reports are being read.
    Judging,
    /// The message may quote a path, so escape it before it reaches a terminal.
    Warning {
        about: Concern,
        message: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Work {
    Probes,
    Mutants,
    Bundles,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Concern {
    /// The kernel does not enforce all of Probate's own confinement.
    Unconfined,
    /// Parsing a file took the judge to a limit. The result has a finding about that file.
    JudgeLimit,
    /// A file that the runner will load cannot be pinned.
    UnpinnedFile,
    /// A program that the runner needs was not found.
    MissingProgram,
    /// A draft took over the flags of the package's test script, or could not.
    TestScript,
}

impl Concern {
    pub(crate) fn warns(self, message: String) -> Event {
        Event::Warning { about: self, message }
    }
}
