//! Decides a run. A profile only reads reports; the rules here are the same for every runner.

use std::collections::{BTreeSet, HashMap};

use probate_protocol::{
    exit::Exit,
    limits::MIB,
    testrun::{
        execution::{Change, Content, Unread},
        limits::{REPORT_BYTES, REPORT_FILES},
        plan::{Output, Phase, When},
    },
};
use serde::Serialize;

use super::{
    command,
    findings::{Findings, State},
    problem::Code,
    profile::Profile,
    run::Run,
    scope, selection, steps,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Verdict {
    Passed,
    Failed,
    Flaky,
    Unknown,
}

impl Verdict {
    pub fn exit(self) -> Exit {
        match self {
            Self::Passed => Exit::Pass,
            Self::Failed | Self::Flaky => Exit::Blocked,
            Self::Unknown => Exit::Incomplete,
        }
    }
}

pub struct Decision {
    pub verdict: Verdict,
    pub findings: Findings,
    pub missing: Vec<String>,
    pub unpinned_sources: BTreeSet<String>,
}

pub fn decide(run: &Run, profile: &Profile) -> Decision {
    let mut findings = Findings::default();
    scope::note_request(run, profile, &mut findings);
    let failed_step = steps::check(run, &mut findings);
    let runner_started = failed_step.is_none_or(|when| when == When::After);
    if runner_started {
        (profile.read)(run, &mut findings);
    }
    findings.number_namesakes();
    check_version(run, profile, &mut findings);
    check_supervision(run, &mut findings);
    check_reports(run, &mut findings);
    if runner_started {
        check_results(run, &mut findings);
    }
    let unpinned_sources = check_pins(run, &mut findings);
    let missing = [check_expected(run, &mut findings), selection::check(run, &mut findings)].concat();
    scope::settle(run, &mut findings);

    check_coverage_wrapper(run, &mut findings);
    let failed = findings.count(State::Failed) > 0 || findings.codes().any(Code::is_failure);
    let agreed = !runner_started || check_exit(run, profile, failed, &mut findings);
    let failed = failed || findings.has(Code::StepFailed);
    let verdict = if !agreed {
        Verdict::Unknown
    } else if failed && findings.codes().all(Code::goes_with_failure) {
        Verdict::Failed
    } else if findings.codes().next().is_some() {
        Verdict::Unknown
    } else if findings.count(State::Flaky) > 0 {
        Verdict::Flaky
    } else {
        Verdict::Passed
    };
    Decision { verdict, findings, missing, unpinned_sources }
}

/// The first release refused no version, and its evidence keeps its meaning.
fn check_version(run: &Run, profile: &Profile, findings: &mut Findings) {
    if let Some(version) = findings.runner_version.clone().filter(|_| run.plan.revision > 1)
        && let Some(why) = profile.versions.reason_to_refuse(&version)
    {
        findings
            .problem(Code::VersionRefused, format!("{} {version} is refused: {why}", profile.versions.of));
    }
}

fn check_supervision(run: &Run, findings: &mut Findings) {
    let execution = run.execution;
    if execution.interrupted || execution.phases.iter().chain(&execution.steps).any(|phase| phase.interrupted)
    {
        findings.problem(Code::Interrupted, "a signal stopped the run");
    }
    for fault in &execution.faults {
        findings.problem(Code::SupervisionFailed, fault);
    }
    let after = run.plan.invocation.steps.iter().skip(execution.steps.len()).any(|it| it.when == When::After);
    let has_stopped = execution.phases.iter().chain(&execution.steps).any(|phase| phase.exit_code != Some(0));
    if after && !has_stopped && !execution.interrupted {
        findings.problem(Code::SupervisionFailed, "a step of the plan was not run");
    }
    if run.plan.request.confine && execution.confinement.is_none() && !execution.phases.is_empty() {
        findings.problem(Code::SupervisionFailed, "the plan asks for confinement, and none was observed");
    }
    for drift in &execution.drift {
        let how = match drift.change {
            Change::Content => "was changed",
            Change::Touched => "was changed and put back, or replaced by a copy",
            Change::Unreadable => "was removed, or can no longer be read",
        };
        findings.problem(Code::Drift, format!("{} {how}", run.name_of(&drift.path)));
    }
    for (index, phase) in execution.phases.iter().enumerate() {
        let name = &phase.name;
        let is_last = index + 1 == run.plan.invocation.phases.len();
        match (phase.exit_code, phase.signal) {
            _ if phase.interrupted => {}
            _ if phase.timed_out => {
                let seconds = run.plan.request.timeout_seconds;
                findings.problem(Code::TimedOut, format!("phase {name} was still running after {seconds} s"));
            }
            (Some(code), _) if code == 0 || is_last => {}
            (Some(code), _) => {
                findings.problem(Code::PhaseFailed, format!("phase {name} exited with status {code}"))
            }
            (None, Some(signal)) => {
                findings.problem(Code::Signalled, format!("phase {name} died of signal {signal}"))
            }
            (None, None) => findings.problem(Code::Signalled, format!("phase {name} has no exit status")),
        }
    }
}

fn check_reports(run: &Run, findings: &mut Findings) {
    let started = run.plan.invocation.phases.iter().take(run.execution.phases.len());
    for name in started.filter(|phase| phase.output != Output::Plain).map(Phase::stdout_name) {
        if !run.execution.reports.iter().any(|report| report.name == name) {
            findings.problem(Code::ReportMissing, format!("{name} was not kept"));
        }
    }
    for report in &run.execution.reports {
        let Content::Unread(why) = report.content else { continue };
        let (code, how) = match why {
            Unread::Linked => (Code::ReportLinked, "is a link".into()),
            Unread::Stale => (Code::ReportStale, "is older than the run".into()),
            Unread::TooLarge if run.plan.invocation.reports.iter().any(|it| it.folder == report.name) => (
                Code::ReportTooLarge,
                format!("passes the limit of {REPORT_FILES} files for a folder of reports"),
            ),
            Unread::TooLarge => {
                (Code::ReportTooLarge, format!("passes the limit of {} MiB for reports", REPORT_BYTES / MIB))
            }
            Unread::Altered => (Code::ReportAltered, "is not what the runner printed".into()),
            Unread::Unreadable => (Code::ReportUnreadable, "is not a file that can be read".into()),
        };
        findings.problem(code, format!("{} {how}", report.name));
    }
}

fn check_results(run: &Run, findings: &mut Findings) {
    let cut_short = match run.execution.phases.last() {
        Some(phase) if phase.timed_out => State::TimedOut,
        Some(phase) if phase.interrupted => State::Interrupted,
        _ => State::Unknown,
    };
    let mut tests = std::mem::take(&mut findings.tests);
    for test in tests.iter_mut().filter(|test| test.state == State::Unknown) {
        test.state = cut_short;
        findings.problem(Code::NoResult, &test.id);
    }
    findings.tests = tests;
    // A shard may be dealt nothing, or only tests that are skipped. `merge` asks for a pass in the whole.
    let is_part = findings.units.values().any(|is_here| !is_here);
    if let Some(shard) = &run.plan.request.shard {
        if shard.listing {
            findings.problem(Code::NoTestPassed, "this run only listed the tests");
        } else if findings.units.is_empty() && !findings.tests.is_empty() {
            findings.problem(Code::NoInventory, "the shard does not say what the whole run holds");
        }
    }
    let needs_no_test = findings.units_may_be_empty || !findings.units.values().any(|is_here| *is_here);
    if is_part && (!findings.tests.is_empty() || needs_no_test) {
        return;
    }
    if findings.tests.is_empty() {
        findings.problem(Code::NoTestPassed, "no test was reported");
    } else if findings.count(State::Passed) + findings.count(State::Flaky) + findings.count(State::Failed)
        == 0
    {
        findings.problem(Code::NoTestPassed, "every test was skipped, or has no result");
    }
}

/// Returns the other source beneath the root that was loaded without a pin.
fn check_pins(run: &Run, findings: &mut Findings) -> BTreeSet<String> {
    let unpinned = |path: &String| Some(run.name_of(path)).filter(|name| !run.vouches_for(name));
    // A step such as `tsc` writes the files that the runner then loads.
    let was_built = run.plan.request.command.as_ref().is_some_and(|command| !command.before.is_empty());
    let loaded = findings.loaded.iter().filter_map(unpinned);
    let (built, mut deciding): (BTreeSet<_>, BTreeSet<_>) =
        loaded.partition(|name| was_built && !name.starts_with('/'));
    deciding.extend(run.execution.present.iter().filter_map(unpinned));
    for name in &deciding {
        findings.problem(Code::UnpinnedFile, name);
    }
    findings
        .sources
        .iter()
        .filter_map(unpinned)
        .filter(|name| !name.starts_with('/') && !deciding.contains(name))
        .chain(built)
        .collect()
}

/// Returns the expected tests that are missing. A name that several tests share asks for them all.
fn check_expected(run: &Run, findings: &mut Findings) -> Vec<String> {
    let expected = &run.plan.request.expected_tests;
    let mut skipped: HashMap<&str, Option<bool>> = expected.iter().map(|id| (id.as_str(), None)).collect();
    for test in &findings.tests {
        for id in [&test.id].into_iter().chain(&test.native_id) {
            if let Some(entry) = skipped.get_mut(id.as_str()) {
                *entry.get_or_insert(false) |= test.state == State::Skipped;
            }
        }
    }
    let mut missing = Vec::new();
    for id in expected {
        match skipped.remove(id.as_str()) {
            Some(None) => {
                // Another runner of its script may have it, which is settled where they are joined.
                if run.plan.request.part().is_none() {
                    findings.problem(Code::ExpectedMissing, id);
                }
                missing.push(id.clone());
            }
            Some(Some(true)) => findings.problem(Code::ExpectedSkipped, id),
            _ => {}
        }
    }
    missing
}

/// A wrapper such as `c8` has its say after the runner, and only through the exit status.
fn check_coverage_wrapper(run: &Run, findings: &mut Findings) {
    let wrapper = run.plan.request.command.as_ref().and_then(|it| command::coverage_wrapper(run.plan, it));
    let is_clean = findings.count(State::Failed) == 0 && findings.codes().all(|code| code == Code::Suspect);
    if let Some(name) =
        wrapper.filter(|_| is_clean && run.execution.phases.iter().any(|it| it.exit_code == Some(1)))
    {
        findings
            .problem(Code::ThresholdMissed, format!("every test passed, and {name} exited with status 1"));
    }
}

/// Whether every phase ran, and the last one's exit status says what the report says.
fn check_exit(run: &Run, profile: &Profile, failed: bool, findings: &mut Findings) -> bool {
    let phases = &run.execution.phases;
    let last =
        phases.last().filter(|phase| phases.len() == run.plan.invocation.phases.len() && !phase.timed_out);
    let Some(code) = last.filter(|phase| !phase.interrupted).and_then(|phase| phase.exit_code) else {
        return false;
    };
    let agreed = if failed { profile.failure_codes.contains(&code) } else { code == 0 };
    // Many runners have a status of their own for a run without tests.
    if !agreed && (failed || !findings.has(Code::NoTestPassed)) {
        let shown = if failed { "a failure" } else { "no failure" };
        findings.problem(
            Code::ExitContradictsReport,
            format!("the exit status is {code}, and the report shows {shown}"),
        );
    }
    agreed
}
