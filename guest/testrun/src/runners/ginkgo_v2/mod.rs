//! Ginkgo 2: one suite's program that was built beforehand, or a typed `ginkgo`, which builds and runs many.

mod command;
mod report;

use std::collections::HashSet;

use probate_common::wording::{count, shorten};
use probate_protocol::testrun::{
    Answer,
    plan::{Output, When},
    request::Request,
};
use report::{Spec, Suite};

use crate::{
    derivation::{Derivation, args},
    families::{
        excerpts::{self, SHELL},
        sources::Sources,
    },
    findings::{Findings, State},
    formats::lines,
    problem::Code,
    profile::{Drafting, Field, Profile},
    refusal,
    run::Run,
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "ginkgo-v2",
    revisions: &[2],
    versions: Versions { of: "Ginkgo", passed: &["2.33.0"], beside: "Go 1.26", refused: &[] },
    rests_on: "a report that each suite writes at its end, with its count of specs from before the first",
    unobserved: &[("other-source", "whether the suite was built from the pinned source")],
    fields: &[Field::Project, Field::Target],
    failure_codes: 1..=1,
    drafting: Drafting { tools: &[SHELL], ..Drafting::NONE },
    command: Some(command::COMMAND),
    derive,
    read,
};

const NAME: &str = "ginkgo.json";
const VERSION: &str = "version";

/// The Go test that calls `RunSpecs`. A `target` is its name, `::` and the suite's description.
fn wrapper(request: &Request) -> Option<&str> {
    request.target.as_deref()?.split("::").next()
}

/// What comes before each identity.
fn prefix(request: &Request) -> String {
    wrapper(request).map(|name| format!("{name}::")).unwrap_or_default()
}

/// Ginkgo holds it to the suite's description, a space and the spec's text.
fn focus(request: &Request) -> Answer<Option<String>> {
    let exactly = |id: &String| match id.strip_prefix(&prefix(request)).and_then(|it| it.split_once("::")) {
        Some((suite, text)) => Ok(regex::escape(&format!("{suite} {text}"))),
        None => Err(refusal("selectors", format_args!("{id:?} is no identity, as `Cart Suite::adds up` is"))),
    };
    let each = request.selectors.iter().map(exactly).collect::<Answer<Vec<_>>>()?;
    Ok((!each.is_empty()).then(|| format!("^({})$", each.join("|"))))
}

fn derive(derived: &mut Derivation) -> Answer<()> {
    let (request, reports) = (derived.request, derived.path("reports"));
    let focus = focus(request)?;
    let mut arguments;
    if request.command.is_some() {
        arguments = args([&format!("--output-dir={reports}"), &format!("--json-report={NAME}")]);
        arguments.extend(focus.map(|it| format!("--focus={it}")));
        derived.suggest("GOPROXY", "off");
        // The operator's cache cannot be written from a confined run, and Go does not work without one.
        if request.confine {
            derived.set("GOCACHE", derived.path("tmp/go-build"));
            derived.extended.push("GOCACHE");
        }
        derived.invocation.watched_upwards.extend(args(["go.mod", "go.work"]));
    } else {
        arguments = args([&format!("-ginkgo.json-report={reports}/{NAME}"), "-ginkgo.no-color"]);
        arguments.extend(wrapper(request).map(|name| format!("-test.run=^{}$", regex::escape(name))));
        arguments.extend(focus.map(|it| format!("-ginkgo.focus={it}")));
        derived.watch(["go.mod"]);
    }
    arguments.extend(request.arguments.clone());
    derived.phase("test", Output::Report, arguments);
    derived.collect("reports", NAME);
    derived.mark_tests(&["*.go"], &["var _ = Describe", "var _ = ginkgo.Describe"], &[]);
    if request.tools.contains_key(SHELL) {
        let script = derived.file("version.sh", include_str!("version.sh"));
        excerpts::add_step(derived, When::Survey, SHELL, VERSION, vec![script]);
    }
    Ok(())
}

fn read(run: &Run, findings: &mut Findings) {
    let request = &run.plan.request;
    let version = excerpts::printed(run, VERSION, findings).map(|it| it.trim().to_owned());
    findings.runner_version = version.filter(|it| !it.is_empty());
    // A `project` names the suite's file, and chooses nothing.
    findings.narrowed.retain(|how| !how.starts_with("project: "));
    findings.loaded.extend(request.project.clone());
    let Some(report) = run.reports.get(&*format!("reports/{NAME}")) else {
        return findings
            .problem(Code::Unfinished, "the program ended without a report, or never called RunSpecs");
    };
    let Ok(suites) = serde_json::from_slice::<Vec<Suite>>(report) else {
        return findings.problem(Code::ReportMalformed, format!("{NAME} is not Ginkgo's JSON"));
    };
    let mut sources = Sources::default();
    suites.iter().for_each(|suite| read_suite(run, suite, &mut sources, findings));
    sources.require_pins(run, findings);
    read_output(run, suites.len(), findings);
    let ids: HashSet<&String> = findings.tests.iter().map(|test| &test.id).collect();
    let unmatched: Vec<_> = request.selectors.iter().filter(|id| !ids.contains(id)).collect();
    unmatched.into_iter().for_each(|id| findings.problem(Code::SelectorUnmatched, id));
}

fn read_suite(run: &Run, suite: &Suite, sources: &mut Sources, findings: &mut Findings) {
    let (request, name, counts) = (&run.plan.request, &suite.suite_description, &suite.pre_run_stats);
    let reasons = suite.special_suite_failure_reasons.as_deref().unwrap_or_default();
    let has_reason = |start: &str| reasons.iter().any(|it| it.starts_with(start));
    if has_reason("Failed to compile") {
        return findings.failure(
            Code::BuildFailed,
            &format!("./{}", run.name_of(&suite.suite_path)),
            &reasons.join("\n"),
        );
    }
    check_settings(request, suite, findings);
    let (specs, hooks): (Vec<&Spec>, Vec<&Spec>) =
        suite.spec_reports.iter().flatten().partition(|spec| spec.leaf_node_type == "It");
    let has_failure = specs.iter().chain(&hooks).any(|spec| spec.state() == State::Failed);
    for hook in hooks.iter().filter(|hook| hook.state() == State::Failed) {
        findings.failure(Code::SuiteFailed, &format!("{name}: {}", hook.leaf_node_type), &hook.explanation());
    }
    if !suite.suite_succeeded && !has_failure && !has_reason("Suite did not run because prior") {
        findings.failure(Code::SuiteFailed, name, &reasons.join("\n"));
    }
    let (is_skipped, prefix) = (has_reason("Suite skipped in BeforeSuite"), prefix(request));
    let (passed_over, reached): (Vec<&Spec>, Vec<&Spec>) =
        specs.iter().partition(|spec| spec.was_passed_over() && !is_skipped);
    specs.iter().for_each(|spec| sources.add(&spec.leaf_node_location.file_name));
    findings.deselected += passed_over.len();
    if specs.len() != counts.total_specs || reached.len() < counts.specs_that_will_run {
        let code = if has_failure { Code::NoResult } else { Code::Unfinished };
        findings.problem(
            code,
            format!("{name} did not run all its {}", count(counts.specs_that_will_run, "spec")),
        );
    }
    // Each identity repeats it.
    let name = shorten(name, 1000);
    for spec in reached {
        let test = findings.announce(format!("{prefix}{name}::{}", spec.text()));
        let is_repeated = spec.max_must_pass_repeatedly > 0 || suite.suite_config.must_pass_repeatedly > 0;
        // No suite has more attempts than this, and a damaged report might.
        let retries = if is_repeated { 0 } else { spec.num_attempts.saturating_sub(1).min(100) };
        (0..retries).for_each(|_| findings.attempt(test, State::Failed));
        findings.attempt(test, spec.state());
        findings.locate(test, &spec.leaf_node_location.file_name, spec.leaf_node_location.line_number);
        findings.time(test, spec.run_time / 1e6);
        findings.explain(test, &spec.explanation());
    }
}

/// A suite's code may change any setting before it calls `RunSpecs`.
fn check_settings(request: &Request, suite: &Suite, findings: &mut Findings) {
    let name = &suite.suite_description;
    if suite.suite_has_programmatic_focus {
        findings.problem(Code::Focused, format!("{name} has a focused spec or container, such as FIt"));
    }
    if suite.suite_config.dry_run {
        findings.problem(Code::BodyNotRun, format!("{name} sets DryRun"));
    }
    let own = focus(request).ok().flatten();
    let words: Vec<&str> = request.arguments.iter().map(String::as_str).collect();
    let is_filter = |flag: &str| {
        flag.starts_with('-') && ["focus", "focus-file", "filter"].iter().any(|it| flag.ends_with(it))
    };
    let pairs = words
        .windows(2)
        .map(|pair| (pair[0], pair[1]))
        .chain(words.iter().filter_map(|it| it.split_once('=')));
    let asked_for: Vec<&str> =
        pairs.filter(|(flag, _)| is_filter(flag)).map(|(_, value)| value).chain(own.as_deref()).collect();
    let is_asked_for = |filter: &&String| asked_for.contains(&filter.as_str());
    let hides = suite.spec_reports.iter().flatten().any(Spec::was_passed_over);
    for filter in suite.suite_config.focuses().filter(|it| hides && !is_asked_for(it)) {
        findings.problem(Code::Focused, format!("{name} sets the filter {filter}"));
    }
}

/// Only its output shows that `ginkgo` found no report of a suite, or that a plain Go test failed.
fn read_output(run: &Run, reported: usize, findings: &mut Findings) {
    let output = lines(run.stream("test").unwrap_or_default()).map(String::from_utf8_lossy);
    let (mut started, mut failed) = (None, None);
    for line in output {
        // It follows the last words of the suite, which may have left their line open.
        let is_lost = ["Could not open ", "Could not decode "].iter().any(|words| line.contains(words));
        if let Some(path) = line.strip_suffix(&format!("_{NAME}:")).filter(|_| is_lost) {
            let suite = path.rsplit('/').next().unwrap_or(path);
            findings.problem(
                Code::Unfinished,
                format!("the suite {suite} ended early, or never called RunSpecs"),
            );
        } else if let Some(rest) = line.strip_prefix("Ginkgo ran ") {
            started = rest.split(' ').next().and_then(|number| number.parse::<usize>().ok());
        } else if let Some(rest) = line.strip_prefix("--- FAIL: ") {
            failed = rest.split(' ').next().map(String::from);
        }
    }
    let has_exited_well = run.execution.phases.iter().all(|phase| phase.exit_code == Some(0));
    let is_explained = findings.count(State::Failed) > 0 || findings.has(Code::SuiteFailed);
    if let Some(name) = failed.filter(|_| !has_exited_well && !is_explained) {
        findings.problem(Code::SuiteFailed, format!("the Go test {name}"));
    }
    match started.filter(|_| run.plan.request.command.is_some()) {
        None if run.plan.request.command.is_some() => {
            findings.problem(Code::Unfinished, "ginkgo has no closing line")
        }
        Some(started) if started > reported && !findings.has(Code::Unfinished) => {
            let packages = count(started - reported, "package");
            findings
                .narrowed
                .insert(format!("{packages} of plain Go tests, of which only the exit status is seen"));
        }
        _ => {}
    }
}
