//! cargo-nextest: its JSON listing, then its JUnit report.

mod command;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    path::Path,
};

use command::Arguments;
use probate_protocol::testrun::{
    Answer,
    plan::{Output, When},
    request::Request,
};
use serde::Deserialize;

use crate::{
    derivation::{Derivation, args},
    families::{
        cargo::{
            self,
            audit::{Audit, Binary},
            workspace::{Used, Workspace},
        },
        excerpts::{self, SHELL},
    },
    findings::{Findings, State},
    formats::{junit, lines, rustc::uncoloured},
    listing::{self, Inventory},
    problem::Code,
    profile::{Drafting, Field, Profile},
    run::Run,
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "nextest",
    revisions: &[1, 2],
    versions: Versions { of: "cargo-nextest", passed: &["0.9.132"], beside: "cargo 1.95.0", refused: &[] },
    rests_on: "a listing phase, a JUnit case for each listed test, and the harness's summary in each test's output",
    unobserved: &[],
    fields: &[Field::Project, Field::Target, Field::Config],
    failure_codes: 100..=100,
    drafting: Drafting {
        executables: &["cargo-nextest"],
        tools: &["cargo", "rustc", "cc", SHELL],
        variables: cargo::VARIABLES,
        signs: &[(".config/nextest.toml", "")],
        instead_of: &["cargo-test"],
        ..Drafting::NONE
    },
    command: Some(command::COMMAND),
    derive,
    read,
};

/// The steps that ask Cargo for the members, and for every package.
const WORKSPACE: &str = "workspace";
const PACKAGES: &str = "packages";

fn derive(derived: &mut Derivation) -> Answer<()> {
    let request = derived.request;
    let typed = Arguments::of(request);
    let mut shared = cargo::build_arguments(derived)?;
    shared.extend(cargo::target_arguments(request)?);
    shared.extend(cargo::config_argument(derived));
    let manifest = derived.request.project.as_deref().unwrap_or_default().trim_end_matches("Cargo.toml");
    derived.watch(
        Path::new(manifest)
            .ancestors()
            .map(|folder| folder.join(".config/nextest.toml").display().to_string()),
    );
    if request.command.is_some() {
        derived.invocation.watched_upwards.push(".config/nextest.toml".into());
    }
    derived
        .watch(typed.parsed.iter().filter(|it| it.is(&["--config-file"])).filter_map(|it| it.value.clone()));
    let profile = profile_of(request, derived.revision);
    if !profile.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_')) {
        return Err(format!("{profile:?} is not the name of a nextest profile"));
    }
    // A JSON string is a TOML string too.
    let [store, report] = ["nextest", &format!("nextest/{profile}/junit.xml")]
        .map(|name| serde_json::Value::from(derived.path(name)));
    let settings = format!(
        "[store]\ndir = {store}\n\n[profile.{profile}.junit]\npath = {report}\nstore-success-output = true\n"
    );
    let settings = derived.file("nextest.toml", settings);
    shared.extend([format!("--profile={profile}"), format!("--tool-config-file=probate:{settings}")]);
    derived.set("NEXTEST_FLAKY_RESULT", "pass");
    derived.collect(&format!("nextest/{profile}"), ".xml");

    let mut filtersets: Vec<String> = request.selectors.iter().map(|selector| filterset(selector)).collect();
    filtersets.extend(typed.filtersets.clone());
    let arguments = |start: &[&str], own: Vec<String>, filtersets: &[String]| {
        let start = start.iter().map(|word| word.to_string()).chain(shared.clone()).chain(own);
        start
            .chain(filtersets.iter().map(|it| format!("--filterset={it}")))
            .chain(typed.end.clone())
            .collect()
    };
    if derived.revision > 1 {
        derived.phase(cargo::VERSION, Output::Report, args(["nextest", "--version"]));
    }
    // The build's warnings are read too.
    let output = if derived.revision > 1 { Output::MergedReport } else { Output::Report };
    listing::add(
        derived,
        output,
        arguments(&["nextest", "list", "--message-format=json"], typed.for_the_list(), &filtersets),
    );
    match &request.shard {
        Some(shard) if shard.listing => return Ok(()),
        Some(shard) => filtersets = command::shard_filtersets(shard, &filtersets),
        None => {}
    }
    let stops = typed.parsed.iter().any(|it| it.is(&["--fail-fast", "--no-fail-fast", "--max-fail"]));
    let start =
        &["nextest", "run", "--no-fail-fast"][..if request.command.is_some() || stops { 2 } else { 3 }];
    derived.phase(
        "test",
        Output::Plain,
        arguments(start, typed.for_the_run(request.shard.is_some()), &filtersets),
    );

    if derived.revision > 1 && request.tools.contains_key("cargo") {
        let build = command::FLAGS.parse(&[shared, typed.for_the_list()].concat());
        let toolchain =
            request.command.iter().flat_map(|it| &it.leading).filter(|word| word.starts_with('+'));
        let metadata =
            |scope| toolchain.clone().cloned().chain(cargo::command::metadata(&build, scope)).collect();
        excerpts::add_step(derived, When::Survey, "cargo", WORKSPACE, metadata("--no-deps"));
        if cargo::has_several_packages(derived) {
            excerpts::add_step(
                derived,
                When::Survey,
                "cargo",
                PACKAGES,
                metadata("--filter-platform=host-tuple"),
            );
        }
        cargo::add_audit(derived, PACKAGES);
    }
    Ok(())
}

/// A profile of ours inherits the project's default one, but can inherit no other. So a named one is added to.
fn profile_of(request: &Request, revision: u32) -> String {
    Arguments::of(request)
        .profile
        .filter(|name| revision > 1 && name != "default")
        .unwrap_or("probate".into())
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
    #[serde(default)]
    package_id: String,
    #[serde(default)]
    binary_name: String,
    #[serde(default)]
    kind: String,
    testcases: BTreeMap<String, Listed>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Listed {
    ignored: bool,
    filter_match: Filter,
}

#[derive(Deserialize)]
struct Filter {
    /// Why the test will not run, if it will not.
    reason: Option<String>,
}

fn read(run: &Run, findings: &mut Findings) {
    cargo::note_version(run, findings);
    let Some(printed) = listing::printed(run) else { return };
    let json = lines(printed).filter(|line| line.starts_with(b"{")).last().filter(|_| run.plan.revision > 1);
    let Ok(listing) = serde_json::from_slice::<Listing>(json.unwrap_or(printed)) else {
        return findings.problem(Code::ReportMalformed, "the listing is not nextest's JSON");
    };
    let mut due = announce(run, &listing, findings);
    if run.plan.request.shard.as_ref().is_some_and(|shard| shard.listing) {
        return;
    }
    let audit = (run.plan.revision > 1)
        .then(|| Audit::new(run, &excerpts::printed(run, WORKSPACE, findings).unwrap_or_default(), findings));
    let binaries = audit.as_ref().map(|audit| binaries(run, &listing, audit)).unwrap_or_default();
    // The project's own name for the report goes before ours.
    let folder = format!("nextest/{}/", profile_of(&run.plan.request, run.plan.revision));
    let own = run.reports.keys().find(|name| run.plan.revision > 1 && name.starts_with(&folder));
    let name = own.map_or(format!("{folder}junit.xml"), |name| name.to_string());
    let Some(report) = run.report(&name, findings) else { return };
    let outcome = junit::read(report, |case| {
        // If one fails, no test runs.
        if case.class.starts_with("@setup-script:") {
            return;
        }
        let id = format!("{}::{}", case.class, case.name);
        let binary = binaries.get(&*case.class);
        let test = if case.skipped { due.take(&id) } else { due.claim(findings, &id) };
        let Some(test) = test else { return };
        // nextest takes a test that exits its process with status 0 for one that passed.
        let owes_summary = !case.failed
            && !case.skipped
            && (binary.is_none_or(|it| it.has_harness) || case.output.contains("running 1 test"));
        if owes_summary && !case.output.contains("test result: ok. 1 passed") {
            return findings
                .problem(Code::Unfinished, format!("{id} exited before its harness gave a result"));
        }
        case.attempts().for_each(|state| findings.attempt(test, state));
        case.milliseconds().into_iter().for_each(|time| findings.time(test, time));
        findings.explain(test, &case.explanation());
        if let Some((audit, binary)) = audit.as_ref().zip(binary) {
            let output = (case.state() == State::Passed).then_some(&*case.error_output);
            audit.check_test(binary, &case.name, test, output, findings);
        }
    });
    if let Err(why) = outcome {
        findings.problem(Code::ReportMalformed, format!("{name} {why}"));
    }
    if let Some(audit) = audit {
        audit.check_warnings(&uncoloured(&String::from_utf8_lossy(printed)), findings);
        let tested: BTreeSet<_> =
            listing.suites.values().map(|suite| format!("{}/Cargo.toml", suite.cwd)).collect();
        let all = Workspace::read(&excerpts::printed(run, PACKAGES, findings).unwrap_or_default(), findings);
        let used: Vec<_> =
            all.packages.into_iter().map(|it| Used { id: it.id, manifest_path: it.manifest_path }).collect();
        audit.check_whole(&tested, &used, findings);
    }
}

/// By their ids. The listing says neither where a binary's source is, nor how it was built.
fn binaries<'a>(run: &Run, listing: &'a Listing, audit: &Audit) -> HashMap<&'a str, Binary> {
    let typed = Arguments::of(&run.plan.request);
    let profile = typed.cargo_profile();
    let is_optimised = matches!(profile, "release" | "bench");
    let written = audit.debug_assertions_in(&[profile, if is_optimised { "release" } else { "dev" }]);
    let has_debug_assertions = written.unwrap_or(!is_optimised) && !audit.flags_disable_assertions();
    let members: HashMap<_, _> =
        audit.workspace.packages.iter().map(|package| (&package.id, package)).collect();
    let binary = |suite: &Suite| {
        let is_of_kind = |kind: &String| *kind == suite.kind || suite.kind == "lib" && kind.ends_with("lib");
        let member = members.get(&suite.package_id)?;
        let target = member
            .targets
            .iter()
            .find(|it| it.name == suite.binary_name && it.kind.iter().any(is_of_kind))?;
        let has_harness = audit.has_harness(&member.manifest_path, target);
        Some(Binary { source: run.name_of(&target.src_path), has_debug_assertions, has_harness })
    };
    listing.suites.iter().filter_map(|(id, suite)| Some((id.as_str(), binary(suite)?))).collect()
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
            let reason = listed.filter_match.reason.as_deref();
            // nextest gives this reason too for a test that is not ignored, where only ignored ones are asked for.
            let is_skipped = reason == Some("ignored")
                && listed.ignored
                && (selectors.is_empty() || selectors.iter().any(|selector| selects(selector)));
            if reason.is_some() && !is_skipped {
                findings.deselected += 1;
            } else if !findings.list_unit(&run.plan.request, command::unit_of(name)) {
            } else if is_skipped {
                let test = findings.announce(id);
                findings.attempt(test, State::Skipped);
            } else {
                due.announce(findings, id);
            }
        }
    }
    for selector in selectors.iter().filter(|selector| unmatched.contains(selector.as_str())) {
        findings.problem(Code::SelectorUnmatched, selector);
    }
    due
}
