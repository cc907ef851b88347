//! A Catch2 program, with its own XML reporter. There is no listing phase: Catch2 2 exits with the number of tests
//! that it lists.

use std::collections::HashSet;

use probate_protocol::testrun::{Answer, plan::Output};

use crate::{
    derivation::{Derivation, args},
    families::sources::{self, Sources},
    findings::{Findings, State},
    formats::{catch2, lines},
    problem::Code,
    profile::{Drafting, Profile},
    refusal,
    run::Run,
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "catch2",
    revisions: &[1, 2],
    versions: Versions { of: "Catch2", passed: &["2.13.10"], beside: "GCC 12.2", refused: &[] },
    rests_on: "a report that names its filter, and that ends only once Catch2 has been through every selected test",
    unobserved: &[
        (
            "one-skipped",
            "hidden tests (`[.]`), which Catch2 neither runs nor reports unless they are selected",
        ),
        ("late-test", "a test that another registers while it runs"),
        ("assertions-off", "C's own `assert`, in a program that was built with NDEBUG"),
        ("other-source", "whether the program was built from the pinned source"),
    ],
    fields: &[],
    // The status is the number of failed assertions.
    failure_codes: 1..=255,
    drafting: Drafting {
        signs: &[("*est*.c*", "catch2/catch"), ("*est*.c*", "catch.hpp"), ("*est*.c*", "catch_amalgamated")],
        ..Drafting::NONE
    },
    command: None,
    derive,
    read,
};

const REPORT: &str = "reports/catch2.xml";

fn derive(derived: &mut Derivation) -> Answer<()> {
    let selectors = &derived.request.selectors;
    if let Some(selector) =
        selectors.iter().find(|text| is_tags(text) && text.contains([',', '"', '\\', '@']))
    {
        let why =
            format_args!("{selector:?} must be tags alone, such as [a]~[b]; give alternatives one by one");
        return Err(refusal("selectors", why));
    }
    let mut arguments = args(["--reporter", "xml", "--out", &derived.path(REPORT)]);
    arguments.extend((derived.revision > 1).then(|| args(["--durations", "yes"])).into_iter().flatten());
    arguments.extend((!selectors.is_empty()).then(|| filter(selectors)));
    derived.phase("version", Output::Report, args(["--libidentify"]));
    derived.phase("test", Output::Plain, arguments);
    derived.collect("reports", ".xml");
    sources::mark_tests(derived, sources::CATCH2);
    Ok(())
}

fn is_tags(selector: &str) -> bool {
    selector.trim_start_matches('~').starts_with('[') && selector.ends_with(']')
}

/// One argument, because a test must fit all of several.
fn filter(selectors: &[String]) -> String {
    let quoted = |name: &str| {
        let escaped =
            ['\\', '"', ','].iter().fold(name.to_owned(), |name, it| name.replace(*it, &format!("\\{it}")));
        format!("\"{escaped}\"")
    };
    let each = selectors.iter().map(|text| if is_tags(text) { text.clone() } else { quoted(text) });
    each.collect::<Vec<_>>().join(",")
}

/// Catch2 3 adds quotes and spaces to a filter, and repeats a tag that starts with a dot.
fn bare(filter: &str) -> Vec<String> {
    let mut terms: Vec<_> =
        filter.split_inclusive([']', ',']).map(|it| it.replace(['"', '\\', ' '], "")).collect();
    terms.retain(|term| !term.is_empty());
    terms.dedup();
    terms
}

fn read(run: &Run, findings: &mut Findings) {
    let version =
        run.stream("version").and_then(|text| lines(text).find_map(|it| it.strip_prefix(b"version:")));
    findings.runner_version = version.map(|version| String::from_utf8_lossy(version).trim().into());
    let Some(report) = run.report(REPORT, findings) else { return };
    let selectors = &run.plan.request.selectors;
    let (mut unmatched, mut sources) = (Unmatched::of(selectors), Sources::default());
    let whole = catch2::read(report, |case| {
        unmatched.strike(&case);
        sources.add(&case.file);
        let test = findings.announce(case.name);
        let is_skip = |state| state == State::ExpectedFailure && run.plan.revision == 1;
        case.state
            .into_iter()
            .for_each(|it| findings.attempt(test, if is_skip(it) { State::Skipped } else { it }));
        findings.locate(test, &case.file, case.line);
        case.seconds.into_iter().for_each(|seconds| findings.time(test, seconds * 1000.0));
        if case.state != Some(State::Passed) {
            findings.explain(test, &case.text.lines().map(str::trim).collect::<Vec<_>>().join("\n"));
        }
    });
    sources.require_pins(run, findings);
    let whole = match whole {
        Ok(whole) => whole,
        Err(why) if catch2::has_end(report) => {
            return findings.problem(Code::ReportMalformed, format!("{REPORT} {why}"));
        }
        Err(_) => {
            return findings
                .problem(Code::Unfinished, format!("the program ended in the middle of {REPORT}"));
        }
    };
    if whole.counted.is_some_and(|counted| counted != findings.tests.len()) {
        findings.problem(Code::ReportContradictory, format!("{REPORT} counts other tests than it shows"));
    }
    if bare(&whole.filters) != bare(&filter(selectors)) {
        findings.problem(Code::Focused, "the program ran with a filter of its own");
    }
    for selector in selectors.iter().filter(|selector| unmatched.holds(selector)) {
        findings.problem(Code::SelectorUnmatched, selector);
    }
}

/// The selectors that no test has fitted yet. Catch2 2 passes over them, and ignores case.
struct Unmatched {
    names: HashSet<String>,
    patterns: HashSet<String>,
}

impl Unmatched {
    fn of(selectors: &[String]) -> Self {
        let is_pattern = |text: &String| is_tags(text) || text.starts_with('*') || text.ends_with('*');
        let (patterns, names) = selectors.iter().map(|text| folded(text)).partition(is_pattern);
        Self { names, patterns }
    }

    fn strike(&mut self, case: &catch2::Case) {
        let name = folded(&case.name);
        self.names.remove(&name);
        self.patterns.retain(|it| !if is_tags(it) { has_tags(&case.tags, it) } else { fits(&name, it) });
    }

    fn holds(&self, selector: &str) -> bool {
        let selector = folded(selector);
        self.names.contains(&selector) || self.patterns.contains(&selector)
    }
}

fn folded(text: &str) -> String {
    text.trim().to_ascii_lowercase()
}

fn has_tags(tags: &str, selector: &str) -> bool {
    selector.split_terminator(']').all(|term| {
        let (sign, tag) = term.split_once('[').unwrap_or(("", term));
        // `[.a]` is short for `[.][a]`.
        let tag = tag.strip_prefix('.').filter(|rest| !rest.is_empty()).unwrap_or(tag);
        tags.contains(&format!("[{tag}]")) != sign.contains('~')
    })
}

fn fits(name: &str, pattern: &str) -> bool {
    match pattern.strip_prefix('*') {
        Some(rest) => rest.strip_suffix('*').map_or(name.ends_with(rest), |middle| name.contains(middle)),
        None => name.starts_with(pattern.strip_suffix('*').unwrap_or(pattern)),
    }
}
