//! `bun test`: its JUnit report, and its console, which alone shows an error outside any test.

mod command;

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    path::Path,
};

use probate_protocol::testrun::{Answer, plan::Output};

use crate::{
    derivation::{Derivation, args},
    families::{node, paths},
    findings::{Findings, State, TestRef},
    formats::junit::{self, Case},
    problem::Code,
    profile::{Drafting, Field, Profile},
    run::Run,
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "bun-test",
    revisions: &[1, 2],
    versions: Versions { of: "Bun", passed: &["1.3.11"], beside: "", refused: &[] },
    rests_on: "a JUnit report and a summary that agree, both of which Bun writes only after its last test file",
    unobserved: &[],
    fields: &[Field::Config],
    failure_codes: 1..=1,
    drafting: Drafting {
        executables: &["bun"],
        signs: &[
            ("package.json", "bun test"),
            ("bunfig.toml", "[test"),
            ("*test*.ts", "bun:test"),
            ("*test*.*js", "bun:test"),
        ],
        ..Drafting::NONE
    },
    command: Some(command::LINE),
    derive,
    read,
};

const REPORT: &str = "reports/bun.xml";
const MODULES: &str = "reports/modules.json";
/// No test file lies deeper.
const FOLDERS: usize = 64;

fn derive(derived: &mut Derivation) -> Answer<()> {
    let request = derived.request;
    // This makes Bun refuse a `.only`, which it otherwise obeys without a trace, and a snapshot that is not stored.
    derived.set("CI", "true");
    derived.set("NO_COLOR", "1");
    derived.set("FORCE_COLOR", "0");
    // Bun would upload a report of a crash.
    derived.set("DO_NOT_TRACK", "1");
    derived.set("BUN_ENABLE_CRASH_REPORTING", "0");
    derived.watch(["package.json", "tsconfig.json", "jsconfig.json"]);
    node::watch_variables(derived, args([".env", ".env.test", ".env.test.local"]));
    derived.collect("reports", ".xml");
    derived.collect("reports", ".json");
    let preload = if derived.revision == 1 {
        derived.file("bun.cjs", include_str!("revision_1/bun.cjs"))
    } else {
        derived.collect("reports", ".jsonl");
        node::preload(derived, &[("bun.cjs", include_str!("bun.cjs"))])
    };
    let mut arguments = args([
        "test",
        "--no-install",
        "--reporter=junit",
        &format!("--reporter-outfile={}", derived.path(REPORT)),
    ]);
    arguments
        .extend(request.command.is_none().then(|| format!("--coverage-dir={}", derived.path("coverage"))));
    arguments.push(format!("--preload={preload}"));
    let named = |flags: &[&str]| node::command::values_of(request, &command::FLAGS, flags);
    derived.watch(named(&["-c", "--config", "--tsconfig-override"]));
    if named(&["-c", "--config"]).is_empty() {
        arguments.extend(derived.config_among(&["bunfig.toml"]).map(|config| format!("--config={config}")));
    }
    arguments.extend(request.arguments.iter().cloned());
    arguments.extend(request.selectors.iter().map(|selector| paths::argument(selector)));
    derived.phase("test", Output::MergedReport, arguments);
    Ok(())
}

fn read(run: &Run, findings: &mut Findings) {
    let Some(output) = run.stream("test").map(String::from_utf8_lossy) else { return };
    let version = output.lines().find_map(|line| line.strip_prefix("bun test v")?.split(' ').next());
    findings.runner_version = version.map(String::from);
    let Some(summary) = Summary::of(&output) else {
        return findings.problem(Code::Unfinished, "Bun printed no summary");
    };
    let console = Console::of(&output);
    if summary.errors > 0 {
        note_errors(&console, findings);
    }
    findings.deselected = summary.filtered;
    // Bun tells of a missed threshold only by its exit status.
    let has_coverage = output.lines().any(|line| line.starts_with("File ") && line.contains("| % Funcs |"));
    let has_failed = run.execution.phases.iter().any(|phase| phase.exit_code == Some(1));
    if has_coverage && has_failed && summary.passed > 0 && summary.failed == 0 && summary.errors == 0 {
        findings.problem(Code::ThresholdMissed, "coverageThreshold");
    }
    // The hook that lists the modules may not run after a failure, or where a filter leaves the last file empty.
    let is_clean = [summary.failed, summary.errors, summary.filtered] == [0; 3];
    let modules = if is_clean { run.report(MODULES, findings) } else { run.reports.get(MODULES).copied() };
    match modules.map(serde_json::from_slice::<Vec<String>>) {
        Some(Ok(modules)) => modules.iter().for_each(|path| note_module(run, path, findings)),
        Some(Err(_)) => findings.problem(Code::ReportMalformed, format!("{MODULES} is not a list of paths")),
        None => {}
    }
    if let Some(report) = run.reports.get(REPORT) {
        read_cases(run, report, &summary, &console, findings);
    } else if summary.passed > 0 || summary.failed > summary.errors {
        let advice = "if the configuration sets test.reporter.junit, give a copy without that as `config`";
        findings.problem(Code::ReportMissing, format!("{REPORT} was not written; {advice}"));
    }
    if run.plan.revision > 1 && (summary.passed > 0 || modules.is_some()) {
        node::notes::read(run, findings);
        // Without the last hook's excuses, a file that was not reached may be anyone's.
        findings.excused.extend(run.execution.marked.keys().filter(|_| modules.is_none()).cloned());
    }
    if summary.errors == 0 {
        paths::check_selectors(run, &run.plan.request.selectors, findings);
    }
}

fn read_cases(run: &Run, report: &[u8], summary: &Summary, console: &Console, findings: &mut Findings) {
    let mut passed = 0;
    let modules = findings.loaded.clone();
    let mut files = Files::among(run, &modules);
    let mut failed: Option<(Case, TestRef)> = None;
    junit::read_tests(REPORT, report, &[], findings, |findings, case| {
        let file = files.resolve(run, &case.file);
        // The outermost suite is the file.
        let titles: Vec<&str> = case.suites.iter().skip(1).map(|it| &**it).chain([&*case.name]).collect();
        let title = titles.join(" > ");
        let id = format!("{file}::{title}");
        findings.loaded.insert(file.clone());
        let text = console.failures.get(title.as_str()).copied().unwrap_or_default();
        if case.failed && case.name == "(unnamed)" && case.line.is_empty() {
            return findings.failure(Code::SuiteFailed, &id.replace("(unnamed)", "a hook"), text);
        }
        // Each attempt is a case, and looks just like a row of `test.each` that has the same name.
        let may_be_retry = summary.failed == 0 || console.retried.contains(title.as_str());
        let earlier = failed.take().filter(|(it, _)| {
            may_be_retry && (&it.name, &it.line, &it.suites) == (&case.name, &case.line, &case.suites)
        });
        let test = earlier.map_or_else(|| findings.announce(id), |(_, test)| test);
        findings.attempt(test, case.state());
        findings.explain(test, if case.failed { text } else { "" });
        case.describe(test, findings);
        findings.locate(test, &file, case.line.parse().ok());
        passed += usize::from(case.state() == State::Passed);
        if case.failed {
            failed = Some((case, test));
        }
    });
    if passed != summary.passed {
        let detail = format!("{REPORT} has {passed} passes, and the summary {}", summary.passed);
        findings.problem(Code::ReportContradictory, detail);
    }
}

/// Bun cuts the working folder off a file's path, and a test may have changed that folder.
struct Files<'a> {
    names: HashSet<String>,
    /// Each test file's absolute path, by what follows each of its slashes.
    by_end: HashMap<&'a str, &'a str>,
    last: String,
}

impl<'a> Files<'a> {
    fn among(run: &Run, paths: &'a BTreeSet<String>) -> Self {
        let ends = |path: &'a String| {
            path.rmatch_indices('/').take(FOLDERS).map(move |(at, _)| (&path[at + 1..], path.as_str()))
        };
        let names = paths.iter().map(|path| run.name_of(path)).collect();
        Self { names, by_end: paths.iter().flat_map(ends).collect(), last: String::new() }
    }

    /// The file's name beneath the root.
    fn resolve(&mut self, run: &Run, reported: &str) -> String {
        let name = run.name_of(reported);
        if self.names.contains(&name) {
            self.last = name;
        } else if !Path::new(&self.last).ends_with(reported) {
            self.last = self.by_end.get(reported).map_or(name, |path| run.name_of(path));
        }
        self.last.clone()
    }
}

fn note_errors(console: &Console, findings: &mut Findings) {
    if console.errors.is_empty() {
        findings.problem(Code::SuiteFailed, "an error outside any test");
    }
    for &(file, text) in &console.errors {
        let package = text.strip_prefix("error: Cannot find package '").and_then(|it| it.split_once('\''));
        if text.starts_with("error: .only is disabled") {
            findings.problem(Code::Focused, file);
        } else if let Some((package, _)) = package {
            findings.problem(
                Code::DependencyMissing,
                format!("the package {package} is missing; run `bun install`"),
            );
        } else {
            findings.failure(Code::SuiteFailed, file, text);
        }
    }
}

fn note_module(run: &Run, path: &str, findings: &mut Findings) {
    let name = run.name_of(path);
    if path.starts_with('/') && !name.split('/').any(|part| part == "node_modules") {
        let is_test = !name.starts_with('/') && is_test_file(&name);
        if is_test { &mut findings.loaded } else { &mut findings.sources }.insert(path.into());
    }
}

fn is_test_file(path: &str) -> bool {
    let Some((stem, extension)) = path.rsplit_once('.') else { return false };
    matches!(extension, "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts")
        && [".test", "_test", ".spec", "_spec"].iter().any(|end| stem.ends_with(end))
}

/// The counts with which the console ends.
#[derive(Default)]
struct Summary {
    passed: usize,
    /// A file that does not load is among these, and among the errors.
    failed: usize,
    errors: usize,
    filtered: usize,
}

impl Summary {
    fn of(output: &str) -> Option<Self> {
        let is_total = |line: &&str| line.starts_with("Ran ") && line.contains(" across ");
        let mut summary = Self::default();
        for line in output.lines().rev().skip_while(|line| !is_total(line)).skip(1) {
            let Some((count, what)) = line.trim().split_once(' ') else { continue };
            let Ok(count) = count.parse() else { continue };
            match what {
                "fail" => summary.failed = count,
                "error" | "errors" => summary.errors = count,
                "filtered out" => summary.filtered = count,
                "pass" => return Some(Self { passed: count, ..summary }),
                _ => {}
            }
        }
        None
    }
}

/// What the console says before its summary. Tests print there too, so this only names and explains.
#[derive(Default)]
struct Console<'a> {
    /// By title.
    failures: HashMap<&'a str, &'a str>,
    retried: HashSet<&'a str>,
    /// Each error outside any test, after its file.
    errors: Vec<(&'a str, &'a str)>,
}

impl<'a> Console<'a> {
    fn of(output: &'a str) -> Self {
        let mut console = Self::default();
        let (mut file, mut is_unhandled) = ("an error outside any test", false);
        let (mut end, mut error) = (0, None);
        for whole in output.split_inclusive('\n') {
            let (line, start) = (whole.trim_end(), end);
            end += whole.len();
            let text = |error: Option<usize>| error.map_or("", |at| &output[at..start]);
            if let Some(result) = line.strip_prefix("(pass) ").or(line.strip_prefix("(fail) ")) {
                let title =
                    result.strip_suffix("s]").and_then(|it| it.rsplit_once(" [")).map_or(result, |it| it.0);
                let retried = title.rsplit_once(" (attempt ").map(|(title, _)| title);
                console.retried.extend(retried);
                if error.is_some() {
                    console.failures.entry(retried.unwrap_or(title)).or_insert(text(error.take()));
                }
            } else if let Some(name) = line.strip_suffix(':').filter(|name| is_test_file(name)) {
                (file, error) = (name, None);
            } else if line == "# Unhandled error between tests" {
                (is_unhandled, error) = (true, None);
            } else if is_unhandled && error.is_some() && line.starts_with("-----") {
                console.errors.push((file, text(error.take())));
                is_unhandled = false;
            } else if line
                .split_once(": ")
                .is_some_and(|(kind, _)| kind == "error" || kind.ends_with("Error"))
            {
                error.get_or_insert(start);
            }
        }
        console
    }
}
