//! A GoogleTest program: its listing, then its report, both as JUnit XML.

use std::collections::{BTreeSet, HashSet};

use probate_protocol::testrun::{Answer, plan::Output, request::Request};
use regex::bytes::{RegexSet, RegexSetBuilder};

use crate::{
    command::Flags,
    derivation::{Derivation, args},
    families::{
        programs,
        sources::{self, Sources},
    },
    findings::{Findings, State},
    formats::junit::{self, Case},
    listing::{self, Inventory},
    problem::Code,
    profile::{CommandLine, Drafting, Profile},
    refusal,
    run::Run,
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "googletest",
    revisions: &[1, 2],
    versions: Versions { of: "GoogleTest", passed: &["1.12.1"], beside: "GCC 12.2", refused: &[] },
    rests_on: "a listing phase, and a JUnit case with a start time for each listed test",
    unobserved: &[
        ("late-test", "a test that another registers while it runs"),
        ("assertions-off", "C's own `assert`, in a program that was built with NDEBUG"),
        ("other-source", "whether the program was built from the pinned source"),
        ("version", "which version of GoogleTest the program was built with"),
    ],
    fields: &[],
    failure_codes: 1..=1,
    drafting: Drafting {
        signs: &[("*est*.c*", "gtest/gtest.h"), ("*est*.c*", "gmock/gmock.h")],
        ..Drafting::NONE
    },
    command: Some(CommandLine {
        example: "build/gtest_tests",
        recognise: |words, surroundings| programs::recognise(words, &SIGNS, surroundings),
        flags: FLAGS,
        steering: &[FILTER],
        outputs: &["*.gcda", "*.profraw"],
        sharding: None,
        echo: None,
    }),
    derive,
    read,
};

const LISTING: &str = "reports/list.xml";
const REPORT: &str = "reports/googletest.xml";
const FILTER: &str = "GTEST_FILTER";
/// The shared library's name, and a part of the static one's help.
const SIGNS: [&str; 2] = ["libgtest", "--gtest_list_tests"];
const FLAGS: Flags = Flags {
    selecting: &["--gtest_filter"],
    refused: &[
        ("--gtest_output", "Probate needs that report; use `probate test --junit FILE`"),
        ("--gtest_list_tests", "no test would run"),
        ("--gtest_repeat", "the report would hold the last round alone"),
        ("--gtest_flagfile", "its flags would not be seen; type them"),
    ],
    ..Flags::NONE
};

/// The one that the command or its environment gives.
fn typed_filter(request: &Request) -> Option<&str> {
    let flag = request.arguments.iter().rev().find_map(|word| word.strip_prefix("--gtest_filter="));
    flag.or(request.command.as_ref().and(request.environment.get(FILTER)).map(String::as_str))
}

fn derive(derived: &mut Derivation) -> Answer<()> {
    let request = derived.request;
    let selectors = &request.selectors;
    Selection::of(selectors)?;
    let listed = typed_filter(request).unwrap_or("*");
    let filter = if selectors.is_empty() { listed.into() } else { selectors.join(":") };
    let [listing, report] =
        [LISTING, REPORT].map(|name| format!("--gtest_output=xml:{}", derived.path(name)));
    let after_typed = |own: [&str; 3]| [request.arguments.clone(), args(own)].concat();
    // Selectors do not narrow the listing, so that a filter of the program's own cannot pass for the request's.
    listing::add(
        derived,
        Output::Plain,
        after_typed(["--gtest_list_tests", &format!("--gtest_filter={listed}"), &listing]),
    );
    derived.phase(
        "test",
        Output::Plain,
        after_typed([&format!("--gtest_filter={filter}"), "--gtest_repeat=1", &report]),
    );
    derived.collect("reports", ".xml");
    sources::mark_tests(derived, sources::GOOGLETEST);
    Ok(())
}

/// The selectors, as GoogleTest reads them.
struct Selection<'a> {
    names: HashSet<&'a str>,
    globs: Vec<&'a str>,
    patterns: RegexSet,
    unmatched: BTreeSet<&'a str>,
}

impl<'a> Selection<'a> {
    fn of(selectors: &'a [String]) -> Answer<Self> {
        let all = || selectors.iter().map(String::as_str);
        if let Some(selector) = all().find(|selector| selector.contains([':', '-'])) {
            let why =
                format_args!("{selector:?} would be read as two filters; write `?` for each `:` or `-`");
            return Err(refusal("selectors", why));
        }
        let (globs, names): (Vec<&str>, Vec<&str>) =
            all().partition(|selector| selector.contains(['*', '?']));
        let piece = |byte| match byte {
            b'*' => ".*".into(),
            b'?' => ".".into(),
            _ => format!("\\x{byte:02x}"),
        };
        let patterns = globs.iter().map(|glob| format!("^{}$", glob.bytes().map(piece).collect::<String>()));
        let patterns = RegexSetBuilder::new(patterns).unicode(false).dot_matches_new_line(true).build();
        let patterns = patterns.map_err(|_| refusal("selectors", "has too many patterns"))?;
        Ok(Self { names: names.into_iter().collect(), globs, patterns, unmatched: all().collect() })
    }

    fn selects(&mut self, id: &str) -> bool {
        if self.names.is_empty() && self.globs.is_empty() {
            return true;
        }
        let mut is_selected = false;
        let globs = self.patterns.matches(id.as_bytes()).into_iter().filter_map(|at| self.globs.get(at));
        for selector in globs.chain(self.names.get(id)) {
            self.unmatched.remove(selector);
            is_selected = true;
        }
        is_selected
    }
}

fn identity(case: &Case) -> String {
    format!("{}.{}", case.suites.last().map_or("", |suite| suite), case.name)
}

fn read(run: &Run, findings: &mut Findings) {
    if !listing::succeeded(run) {
        return;
    }
    let Some(mut due) = announce(run, findings) else { return };
    let Some(report) = run.reports.get(REPORT) else {
        return findings.problem(Code::Unfinished, format!("the program ended before it wrote {REPORT}"));
    };
    junit::read_tests(REPORT, report, &[], findings, |findings, case| {
        // A case without a name stands for what happened outside the tests.
        if case.name.is_empty() {
            return;
        }
        let Some(test) = due.claim(findings, &identity(&case)) else { return };
        // A test that was never started is reported as completed, at the epoch in local time.
        let is_unstarted = ["1970-01-01", "1969-12-31"].iter().any(|day| case.timestamp.starts_with(day));
        if case.state() != State::Passed || !is_unstarted {
            findings.attempt(test, case.state());
            case.milliseconds().into_iter().for_each(|time| findings.time(test, time));
            findings.explain(test, &case.explanation());
            findings.explain(test, &case.skip_message);
        }
    });
}

/// Returns the tests that are to run.
fn announce(run: &Run, findings: &mut Findings) -> Option<Inventory> {
    let listing = run.report(LISTING, findings)?;
    let mut selection = Selection::of(&run.plan.request.selectors).ok()?;
    let (mut due, mut sources, mut listed) = (Inventory::default(), Sources::default(), 0);
    let registered = junit::read_counted(listing, |case| {
        listed += 1;
        let id = identity(&case);
        if selection.selects(&id) {
            sources.add(&case.file);
            let test = due.announce(findings, id);
            findings.locate(test, &case.file, case.line.parse().ok());
        } else {
            findings.deselected += 1;
        }
    });
    match registered.and_then(|count| count.ok_or("does not count its tests")) {
        Err(why) => findings.problem(Code::ReportMalformed, format!("{LISTING} {why}")),
        Ok(registered) if typed_filter(&run.plan.request).is_some_and(|filter| filter != "*") => {
            findings.deselected = findings.deselected.saturating_add(registered.saturating_sub(listed));
        }
        Ok(registered) if registered > listed => {
            let detail = format!(
                "a shard, or a filter of the program's own, hides {} of its tests",
                registered - listed
            );
            findings.problem(Code::Focused, detail);
        }
        Ok(_) => {}
    }
    for selector in selection.unmatched {
        findings.problem(Code::SelectorUnmatched, selector);
    }
    sources.require_pins(run, findings);
    Some(due)
}
