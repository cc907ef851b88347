//! A Boost.Test module: its tree of tests, then its JUnit report.

mod tree;

use std::collections::{HashMap, HashSet, VecDeque};

use probate_protocol::testrun::{Answer, plan::Output, request::Request};
use tree::Listed;

use crate::{
    command::Flags,
    derivation::{Derivation, args},
    families::{
        programs,
        sources::{self, Sources},
    },
    findings::{Findings, State, TestRef},
    formats::junit::{self, Case},
    listing,
    problem::Code,
    profile::{CommandLine, Drafting, Field, Profile},
    refusal,
    run::Run,
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "boost-test-junit",
    revisions: &[2],
    versions: Versions { of: "Boost", passed: &["1.81.0"], beside: "GCC 12.2", refused: &[] },
    rests_on: "a listing phase, and a JUnit case for each listed test",
    unobserved: &[
        ("assertions-off", "C's own `assert` and BOOST_ASSERT, in a program that was built with NDEBUG"),
        ("other-source", "whether the program was built from the pinned source"),
    ],
    fields: &[Field::Target, Field::TargetIsOutput],
    failure_codes: 200..=201,
    drafting: Drafting { signs: &[("*est*.c*", "boost/test/")], ..Drafting::NONE },
    command: Some(CommandLine {
        example: "build/boost_tests",
        recognise: |words, surroundings| {
            programs::recognise(
                words,
                &["libboost_unit_test_framework", "BOOST_TEST_LOG_LEVEL"],
                surroundings,
            )
        },
        flags: FLAGS,
        steering: &[FILTERS],
        outputs: &["*.gcda", "*.profraw"],
        sharding: None,
        echo: None,
    }),
    derive,
    read,
};

const FILTERS: &str = "BOOST_TEST_RUN_FILTERS";
const REPORT: &str = "reports/boost.xml";
const FLAGS: Flags = Flags {
    valued: &["-t", "--run_test", "-l", "-r", "-f", "-k", "-e", "-m", "-o"],
    selecting: &["-t", "--run_test"],
    refused: &[("--logger", "Probate needs it for its own report"), ("--list_content", "no test would run")],
    ..Flags::NONE
};

fn derive(derived: &mut Derivation) -> Answer<()> {
    let request = derived.request;
    let report = derived.path(REPORT);
    if report.contains([':', ',']) {
        return Err(refusal("reportDir", "holds a colon or a comma, which Boost.Test takes for a separator"));
    }
    // The module's own arguments may decide which tests it has.
    let own = request.arguments.iter().skip_while(|word| *word != "--").cloned();
    listing::add(
        derived,
        Output::MergedReport,
        args(["--list_content=DOT"]).into_iter().chain(own).collect(),
    );
    let mut arguments =
        args([&format!("--logger=JUNIT,error,{report}:HRF,error,stdout"), "--build_info=yes"]);
    if !request.selectors.is_empty() {
        let paths: Vec<&str> = request.selectors.iter().map(|it| path_of(it)).collect();
        arguments.push(format!("--run_test={}", paths.join(":")));
    }
    arguments.extend(request.arguments.clone());
    derived.phase("test", Output::Plain, arguments);
    derived.collect("reports", ".xml");
    sources::mark_tests(
        derived,
        &["BOOST_AUTO_TEST_CASE", "BOOST_FIXTURE_TEST_CASE", "BOOST_DATA_TEST_CASE"],
    );
    Ok(())
}

/// An identity without its module.
fn path_of(id: &str) -> &str {
    id.split_once("::").map_or(id, |(_, path)| path)
}

fn has_filter(request: &Request) -> bool {
    !request.selectors.is_empty()
        || request.environment.contains_key(FILTERS)
        || FLAGS.parse(&request.arguments).iter().any(|it| it.is(FLAGS.selecting))
}

fn read(run: &Run, findings: &mut Findings) {
    let Some(printed) = listing::printed(run) else { return };
    let Some(listed) = tree::read(printed) else {
        return findings
            .problem(Code::ReportMalformed, "the program did not list its tests as Boost.Test does");
    };
    let Some(report) = run.reports.get(REPORT).filter(|report| !report.is_empty()) else {
        return findings.problem(Code::Unfinished, format!("the program ended before it wrote {REPORT}"));
    };
    let mut due: HashMap<&(String, String), VecDeque<&Listed>> = HashMap::new();
    listed.iter().for_each(|test| due.entry(&test.key).or_default().push_back(test));
    let has_filter = has_filter(&run.plan.request);
    let mut properties = junit::read_tests(REPORT, report, &["boost"], findings, |findings, case| {
        match due.get_mut(&(case.class.clone(), case.name.clone())).and_then(VecDeque::pop_front) {
            Some(test) => conclude(test, &case, has_filter, findings),
            // The fixtures of a suite have a case of their own.
            None if case.failed => findings.failure(Code::SuiteFailed, &case.name, &case.explanation()),
            None if case.name.ends_with("-setup-teardown") => {}
            None => findings.problem(Code::DeclaredLate, format!("{} was not listed", case.name)),
        }
    });
    findings.runner_version = properties.remove("boost");
    let unreported: HashSet<&String> = due.into_values().flatten().map(|test| &test.id).collect();
    let mut sources = Sources::default();
    for test in &listed {
        sources.add(&test.file);
        if unreported.contains(&test.id) {
            announce(test, findings);
        }
    }
    check_selectors(&run.plan.request, findings);
    sources.require_pins(run, findings);
}

fn announce(listed: &Listed, findings: &mut Findings) -> TestRef {
    let test = findings.announce(&listed.id);
    findings.locate(test, &listed.file, listed.line);
    test
}

/// The report calls a test skipped whether it was disabled, filtered out, or never reached.
fn conclude(listed: &Listed, case: &Case, has_filter: bool, findings: &mut Findings) {
    let reason = case
        .output
        .rsplit_once("- reason: '")
        .filter(|_| case.skipped)
        .map(|(_, it)| it.trim_end_matches('\''));
    match reason {
        Some("disabled") if has_filter => return findings.deselected += 1,
        Some("disabled") if listed.is_enabled => return findings.problem(Code::Focused, &listed.id),
        _ => {}
    }
    let test = announce(listed, findings);
    let failures = case.text.matches("ASSERTION FAILURE:").count();
    let state = match case.state() {
        State::Skipped if reason.is_none_or(str::is_empty) => return,
        State::Failed if !case.errored && (1..=listed.expected_failures).contains(&failures) => {
            State::ExpectedFailure
        }
        state => state,
    };
    findings.attempt(test, state);
    case.milliseconds().into_iter().for_each(|time| findings.time(test, time));
    findings.explain(test, reason.unwrap_or(case.text.trim()));
}

/// Boost.Test passes over a filter that matches nothing, so long as another matches.
fn check_selectors(request: &Request, findings: &mut Findings) {
    let paths = findings.tests.iter().map(|test| path_of(&test.id));
    let with_suites =
        paths.flat_map(|path| path.match_indices('/').map(|(end, _)| &path[..end]).chain([path]));
    let reached: HashSet<&str> = with_suites.filter(|_| !request.selectors.is_empty()).collect();
    let unmatched: Vec<_> = request.selectors.iter().filter(|it| !reached.contains(path_of(it))).collect();
    unmatched.into_iter().for_each(|selector| findings.problem(Code::SelectorUnmatched, selector));
}
