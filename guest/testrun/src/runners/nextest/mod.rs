//! cargo-nextest: its JSON listing, then its JUnit report.

use std::{
    collections::{BTreeMap, HashSet},
    path::Path,
};

use probate_protocol::testrun::{Answer, plan::Output};
use serde::Deserialize;

use crate::{
    derivation::{Derivation, args},
    families::cargo,
    findings::{Findings, State},
    formats::junit,
    listing::{self, Inventory},
    problem::Code,
    profile::{Drafting, Field, Profile},
    run::Run,
};

pub const PROFILE: Profile = Profile {
    id: "nextest",
    revisions: &[1],
    qualified: "cargo-nextest 0.9.132 and 0.9.143, cargo 1.95.0; Linux x86-64",
    rests_on: "a listing phase, a JUnit case for each listed test, and the harness's summary in each test's output",
    unobserved: &[],
    fields: &[Field::Project, Field::Target, Field::Config],
    failure_codes: 100..=100,
    drafting: Drafting {
        executables: &["cargo-nextest"],
        tools: &["cargo", "rustc", "cc"],
        variables: cargo::VARIABLES,
        signs: &[(".config/nextest.toml", "")],
        instead_of: &["cargo-test"],
        ..Drafting::NONE
    },
    command: None,
    derive,
    read,
};

const REPORT: &str = "nextest/probate/junit.xml";

fn derive(derived: &mut Derivation) -> Answer<()> {
    let mut shared = cargo::build_arguments(derived)?;
    shared.extend(cargo::config_argument(derived));
    let manifest = derived.request.project.as_deref().unwrap_or_default().trim_end_matches("Cargo.toml");
    derived.watch(
        Path::new(manifest)
            .ancestors()
            .map(|folder| folder.join(".config/nextest.toml").display().to_string()),
    );
    // A JSON string is a TOML string too. The profile inherits the project's default one, with its retries.
    let [store, report] = ["nextest", REPORT].map(|name| serde_json::Value::from(derived.path(name)));
    let settings = format!(
        "[store]\ndir = {store}\n\n[profile.probate.junit]\npath = {report}\nstore-success-output = true\n"
    );
    let settings = derived.file("nextest.toml", settings);
    shared.extend(args(["--profile=probate", &format!("--tool-config-file=probate:{settings}")]));
    shared.extend(
        derived.request.selectors.iter().map(|selector| format!("--filterset={}", filterset(selector))),
    );
    derived.set("NEXTEST_FLAKY_RESULT", "pass");
    derived.collect("nextest/probate", ".xml");
    listing::add(
        derived,
        Output::Report,
        [args(["nextest", "list", "--message-format=json"]), shared.clone()].concat(),
    );
    derived.phase("test", Output::Plain, [args(["nextest", "run", "--no-fail-fast"]), shared].concat());
    Ok(())
}

fn is_filterset(selector: &str) -> bool {
    selector.contains('(')
}

/// A binary's id may hold one `::` of its own, so an identity is split at each of the first two.
fn filterset(selector: &str) -> String {
    if is_filterset(selector) {
        return selector.into();
    }
    let pattern = |text: &str| regex::escape(text).replace('/', "\\/");
    if selector.ends_with("::") {
        return format!("test(/{}/)", pattern(selector));
    }
    // nextest refuses a `binary_id` that fits no binary, so one pattern holds both readings.
    let splits = selector
        .match_indices("::")
        .take(2)
        .map(|(at, _)| (pattern(&selector[..at]), pattern(&selector[at + 2..])));
    let (binaries, names): (Vec<String>, Vec<String>) = splits.unzip();
    if binaries.is_empty() {
        return format!("test(/^{}$/)", pattern(selector));
    }
    format!("binary_id(/^({})$/) & test(/^({})$/)", binaries.join("|"), names.join("|"))
}

#[derive(Deserialize)]
struct Listing {
    #[serde(rename = "rust-suites")]
    suites: BTreeMap<String, Suite>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Suite {
    binary_path: String,
    cwd: String,
    testcases: BTreeMap<String, Listed>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Listed {
    filter_match: Filter,
}

#[derive(Deserialize)]
struct Filter {
    /// Why the test will not run, if it will not.
    reason: Option<String>,
}

fn read(run: &Run, findings: &mut Findings) {
    let Some(listing) = listing::printed(run) else { return };
    let Ok(listing) = serde_json::from_slice::<Listing>(listing) else {
        return findings.problem(Code::ReportMalformed, "the listing is not nextest's JSON");
    };
    let mut due = announce(run, &listing, findings);
    let Some(report) = run.report(REPORT, findings) else { return };
    let outcome = junit::read(report, |case| {
        let id = format!("{}::{}", case.class, case.name);
        let test = if case.skipped { due.take(&id) } else { due.claim(findings, &id) };
        let Some(test) = test else { return };
        // nextest takes a test that exits its process with status 0 for one that passed.
        if !case.failed && !case.skipped && !case.output.contains("test result: ok. 1 passed") {
            return findings
                .problem(Code::Unfinished, format!("{id} exited before its harness gave a result"));
        }
        case.attempts().for_each(|state| findings.attempt(test, state));
        findings.explain(test, &case.message);
    });
    if let Err(why) = outcome {
        findings.problem(Code::ReportMalformed, format!("{REPORT} {why}"));
    }
}

/// Returns the tests that are to run.
fn announce(run: &Run, listing: &Listing, findings: &mut Findings) -> Inventory {
    let selectors = &run.plan.request.selectors;
    let mut unmatched: HashSet<&str> =
        selectors.iter().map(String::as_str).filter(|text| !is_filterset(text)).collect();
    let mut due = Inventory::default();
    for (binary, suite) in &listing.suites {
        cargo::note_sources(run, &suite.binary_path, Path::new(&suite.cwd), findings);
        for (name, listed) in &suite.testcases {
            let id = format!("{binary}::{name}");
            let selects = |selector: &str| {
                selector == id || selector == name || selector.ends_with("::") && name.contains(selector)
            };
            unmatched.retain(|selector| !selects(selector));
            match listed.filter_match.reason.as_deref() {
                None => drop(due.announce(findings, id)),
                Some("ignored")
                    if selectors.is_empty() || selectors.iter().any(|selector| selects(selector)) =>
                {
                    let test = findings.announce(id);
                    findings.attempt(test, State::Skipped);
                }
                Some(_) => findings.deselected += 1,
            }
        }
    }
    for selector in selectors.iter().filter(|selector| unmatched.contains(selector.as_str())) {
        findings.problem(Code::SelectorUnmatched, selector);
    }
    due
}
