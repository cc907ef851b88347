//! `deno test`: its JUnit report, and its console. The report alone shows no error outside a test, takes a test
//! that never ran for a skipped one, and puts each test in the module that called `Deno.test`, which may be a library.

mod command;
mod skips;

use std::collections::{BTreeSet, HashMap, VecDeque};

use probate_protocol::testrun::{Answer, plan::Output, request::Request};

use crate::{
    derivation::{Derivation, args},
    families::{node, paths},
    findings::{Findings, State},
    formats::junit,
    problem::Code,
    profile::{Drafting, Field, Profile},
    refusal,
    run::Run,
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "deno-test",
    revisions: &[1, 2],
    versions: Versions { of: "Deno", passed: &["2.8.0"], beside: "", refused: &[] },
    rests_on: "a JUnit report of every registered test, which must agree with the count that Deno prints before \
               each file's tests and with its summary",
    unobserved: &[(
        "focused-steps",
        "a step that a library holds back, unless the test file has a call of `it.only` or the like",
    )],
    fields: &[Field::Config, Field::Arguments],
    failure_codes: 1..=1,
    drafting: Drafting {
        executables: &["deno"],
        variables: &[("DENO_DIR", Some(".cache/deno"))],
        signs: &[
            ("deno.json", ""),
            ("deno.jsonc", ""),
            ("*test.ts", "Deno.test"),
            ("*test.*js", "Deno.test"),
        ],
        ..Drafting::NONE
    },
    command: Some(command::LINE),
    derive,
    read,
};

const OWN: [(&str, &str); 2] =
    [("deno.mjs", include_str!("deno.mjs")), ("unshown.cjs", include_str!("unshown.cjs"))];
const REPORT: &str = "reports/deno.xml";
/// How many characters of a test's name tell its steps from those of another.
const KEY_LENGTH: usize = 200;
const CONFIGS: [&str; 2] = ["deno.json", "deno.jsonc"];
/// The starts of the flags that a request may give. None of them chooses tests, moves a report or fetches.
const GRANTS: [&str; 2] = ["--allow-", "--permission-set"];
const OTHER_FLAGS: [&str; 5] = ["--deny-", "--no-check", "--unstable-", "--sanitize-", "--trace-leaks"];

fn derive(derived: &mut Derivation) -> Answer<()> {
    let request = derived.request;
    derived.set("NO_COLOR", "1");
    derived.set("FORCE_COLOR", "");
    derived.set("DENO_NO_UPDATE_CHECK", "1");
    derived.collect("reports", ".xml");
    let report = format!("--junit-path={}", derived.path(REPORT));
    // Deno would write the lock file.
    let lock = if derived.pins("deno.lock") { "--frozen" } else { "--no-lock" };
    let mut arguments = if request.command.is_some() {
        [command::arguments(derived, lock), vec![report]].concat()
    } else {
        requested_arguments(derived, lock, &report)?
    };
    if derived.revision > 1 {
        derived.collect("reports", ".jsonl");
        arguments.push(format!("--preload={}", node::preload(derived, &OWN)));
        // Without notes nothing excuses a file, so marks serve only to show what paths leave out.
        derived.invocation.marks.take_if(|_| !grants_all(request) && !command::has_paths(request));
    }
    arguments.extend(request.arguments.iter().cloned());
    arguments.extend(request.selectors.iter().map(|selector| paths::argument(selector)));
    derived.phase("version", Output::Report, args(["--version"]));
    derived.phase("test", Output::MergedReport, arguments);
    Ok(())
}

fn requested_arguments(derived: &mut Derivation, lock: &str, report: &str) -> Answer<Vec<String>> {
    let flags = &derived.request.arguments;
    let is_among = |starts: &[&str], flag: &str| starts.iter().any(|start| flag.starts_with(start));
    let is_allowed = |flag: &str| is_among(&GRANTS, flag) || is_among(&OTHER_FLAGS, flag);
    if let Some(flag) = flags.iter().find(|flag| !is_allowed(flag)) {
        let starts = [&GRANTS[..], &OTHER_FLAGS].concat().join(", ");
        return Err(refusal("arguments", format_args!("{flag:?} starts with none of {starts}")));
    }
    let mut arguments = args(["test", "--cached-only", "--no-prompt", lock, report]);
    arguments.extend(config_argument(derived));
    if !flags.iter().any(|flag| is_among(&GRANTS, flag)) {
        arguments.push("--allow-all".into());
    }
    Ok(arguments)
}

/// Only then can the preloaded file read the project, and leave notes.
fn grants_all(request: &Request) -> bool {
    if request.command.is_some() {
        return command::grants_all(request);
    }
    let has = |start: &str| request.arguments.iter().any(|flag| flag.starts_with(start));
    !has("--deny-") && (has("--allow-all") || !GRANTS.into_iter().any(has))
}

fn config_argument(derived: &mut Derivation) -> Option<String> {
    derived.watch(["package.json", "deno.lock"]);
    let config = derived.config_among(&CONFIGS);
    // This turns off package.json too.
    if config.is_none() && !derived.pins("package.json") {
        return Some("--no-config".into());
    }
    // A workspace above the root can exclude tests, and so can each member beneath it.
    derived.invocation.watched_upwards.extend(args(CONFIGS));
    watch_members(derived);
    config.map(|config| format!("--config={config}"))
}

fn watch_members(derived: &mut Derivation) {
    let names = derived.request.input_files.keys();
    let folders: BTreeSet<&str> =
        names.flat_map(|name| name.match_indices('/').map(|(at, _)| &name[..at])).collect();
    derived.watch(folders.iter().flat_map(|folder| CONFIGS.map(|name| format!("{folder}/{name}"))));
}

fn read(run: &Run, findings: &mut Findings) {
    let text = |phase| run.stream(phase).map(String::from_utf8_lossy);
    findings.runner_version = text("version").and_then(|it| Some(it.split(' ').nth(1)?.into()));
    let Some(output) = text("test") else { return };
    let mut console = Console::of(&output);
    findings.loaded.extend(console.files.iter().map(|file| file.to_string()));
    let (Some(report), Some(summary)) = (run.reports.get(REPORT), Summary::of(&output)) else {
        return explain_absence(&output, &console, findings);
    };
    note_errors(run, &output, &summary, findings);
    let (mut passed, mut skipped) = (0, 0);
    let mut unseen = Vec::new();
    let has_filter = command::has_filter(&run.plan.request);
    junit::read_tests(REPORT, report, &[], findings, |findings, case| {
        let state = case.state();
        let shown =
            console.results.get_mut(&key(&case.name, &case.name, state)).and_then(VecDeque::pop_front);
        // The report calls a test that a filter left out skipped too.
        if has_filter && shown.is_none() && state == State::Skipped && findings.deselected < summary.filtered
        {
            findings.deselected += 1;
            return;
        }
        passed += usize::from(state == State::Passed);
        skipped += usize::from(state == State::Skipped);
        let file = shown.map_or(case.class.as_str(), |shown| shown.file);
        let test = findings.announce(format!("{}::{}", run.name_of(file), case.name));
        case.milliseconds().inspect(|&milliseconds| findings.time(test, milliseconds));
        // The report has the line of whatever called `Deno.test`.
        findings.locate(test, file, case.line.parse().ok().filter(|_| case.class == file));
        match shown {
            None if state == State::Skipped => unseen.push(test),
            Some(Shown { is_hollow: true, .. }) => findings.attempt(test, State::Skipped),
            _ => findings.attempt(test, state),
        }
        if case.failed {
            findings.explain(test, if case.text.trim().is_empty() { &case.message } else { &case.text });
        }
    });
    if skipped <= summary.ignored {
        unseen.into_iter().for_each(|test| findings.attempt(test, State::Skipped));
    } else if unseen.is_empty() {
        findings.problem(Code::ReportContradictory, format!("{REPORT} skips more tests than the summary"));
    }
    if run.plan.revision > 1 && grants_all(&run.plan.request) {
        let skipped = node::notes::read(run, findings);
        skips::apply(&skipped, &mut findings.tests);
    } else {
        node::unreached::excuse(run, findings);
    }
    if summary.filtered > 0 && !has_filter {
        findings.problem(Code::Focused, format!("an `only` hid {} of the tests", summary.filtered));
    }
    let is_cut_short = summary.failed > 0 || skipped > summary.ignored;
    if !is_cut_short && (passed, console.announced) != (summary.passed, summary.tests) {
        findings.problem(Code::ReportContradictory, format!("{REPORT} and the console count differently"));
    }
    if !is_cut_short {
        let selectors = run.plan.request.selectors.iter();
        paths::check_selectors(run, selectors.filter(|selector| !selector.contains(['*', '?'])), findings);
    }
}

/// Deno writes neither report nor summary if it cannot load every test file, or if a test ends the process.
fn explain_absence(output: &str, console: &Console, findings: &mut Findings) {
    let is_about_cache = |line: &&str| line.contains("--cached-only") || line.contains("run `deno install`");
    let error = output.find("[ERROR]").or(output.find("error: ")).and_then(|at| output.get(at..));
    if !console.files.is_empty() {
        findings.problem(Code::Unfinished, "Deno stopped before it had written its report");
    } else if let Some(line) = output.lines().find(is_about_cache) {
        let name = line.split('"').nth(1).unwrap_or("a dependency");
        let advice = "run `deno install`, and name the cache as DENO_DIR in `environment`";
        findings.failure(Code::DependencyMissing, &format!("{name} is not installed; {advice}"), line);
    } else if let Some(error) = error.filter(|error| !error.starts_with("error: No test modules found")) {
        findings.failure(Code::BuildFailed, "Deno could not load or check the test files", error);
    } else {
        findings.problem(Code::ReportMissing, format!("{REPORT} was not written"));
    }
}

/// Finds the failures that belong to no test, in the list of errors and after the summary.
fn note_errors(run: &Run, output: &str, summary: &Summary, findings: &mut Findings) {
    if summary.failed > 0 {
        let errors = output.rsplit_once("\n ERRORS \n").map_or("", |(_, errors)| errors);
        for paragraph in errors.split("\n\n") {
            if let Some((file, text)) = paragraph.trim_start().split_once(" (uncaught error)\nerror") {
                findings.failure(Code::SuiteFailed, &run.name_of(file), &format!("error{text}"));
            }
        }
    } else if summary.after.starts_with("error: ") && !summary.after.starts_with("error: Test failed") {
        findings.failure(Code::SuiteFailed, "an error outside any test", summary.after);
    }
}

/// The line `ok | 5 passed (4 steps) | 0 failed | 1 ignored (1 step) | 2 filtered out (9ms)`. Counts include steps.
#[derive(Default)]
struct Summary<'a> {
    passed: usize,
    failed: usize,
    ignored: usize,
    filtered: usize,
    /// Those with a result, without their steps.
    tests: usize,
    after: &'a str,
}

impl<'a> Summary<'a> {
    fn of(output: &'a str) -> Option<Self> {
        let start = output.rfind("\nok | ").max(output.rfind("\nFAILED | "))?;
        let (line, after) = output[start + 1..].split_once('\n')?;
        let mut summary = Self { after: after.trim_start(), ..Self::default() };
        for part in line.split(" | ").skip(1) {
            let (count, what) = part.split_once(' ')?;
            let count: usize = count.parse().ok()?;
            let steps = what.split_once(" step").and_then(|(it, _)| it.rsplit('(').next()?.parse().ok());
            let total = match what.split(' ').next()? {
                "passed" => &mut summary.passed,
                "failed" => &mut summary.failed,
                "ignored" => &mut summary.ignored,
                "filtered" => {
                    summary.filtered = count;
                    continue;
                }
                _ => continue,
            };
            *total = count.saturating_add(steps.unwrap_or(0));
            summary.tests = summary.tests.saturating_add(count);
        }
        Some(summary)
    }
}

/// Ties a case, named `test > step > step`, to its line, which has the last of those names under the first.
fn key(test: &str, step: &str, state: State) -> String {
    // Each of a test's steps repeats its name.
    let start: String = test.chars().take(KEY_LENGTH).collect();
    let [first, last] = [start.split(" > ").next(), step.rsplit(" > ").next()].map(Option::unwrap_or_default);
    format!("{}\n{}\n{}", state as u8, first.trim_end_matches([' ', '>']), last.trim())
}

#[derive(Clone, Copy)]
struct Shown<'a> {
    file: &'a str,
    /// It passed, with steps of which none ran. A suite of ignored tests must not be the one pass that a run needs.
    is_hollow: bool,
}

/// What the console says before its summary, outside the output of tests.
#[derive(Default)]
struct Console<'a> {
    files: Vec<&'a str>,
    announced: usize,
    results: HashMap<String, VecDeque<Shown<'a>>>,
}

impl<'a> Console<'a> {
    fn of(output: &'a str) -> Self {
        let mut console = Self::default();
        let mut in_output = false;
        // The test that is open. Its name may start with spaces, and then looks like a step's.
        let mut test = None;
        // The depth of each result that awaits its parent's, and whether anything ran in it.
        let mut steps: Vec<(usize, bool)> = Vec::new();
        for line in output.lines() {
            if in_output {
                // An uncaught error leaves the output without its closing line.
                in_output = !line.ends_with("output end -----") && !line.contains("Uncaught error from ");
            } else if line.starts_with("------- ") && line.ends_with("output -------") {
                in_output = true;
            } else if let Some((count, file)) = announcement(line) {
                console.announced = console.announced.saturating_add(count);
                console.files.push(file);
                test = None;
            } else if let (Some((name, word)), Some(&file)) = (line.rsplit_once(" ..."), console.files.last())
            {
                let depth = (name.len() - name.trim_start_matches(' ').len()) / 2;
                let open = *test.get_or_insert(name);
                let state = match word.split(' ').nth(1) {
                    Some("ok") => State::Passed,
                    Some("ignored") => State::Skipped,
                    Some("FAILED" | "INCOMPLETE" | "cancelled") => State::Failed,
                    _ => continue,
                };
                let own = steps.iter().rposition(|(at, _)| *at <= depth).map_or(0, |last| last + 1);
                let ran = steps.drain(own..).map(|(_, ran)| ran).reduce(|one, other| one || other);
                let is_hollow = state == State::Passed && ran == Some(false);
                steps.push((depth, state != State::Skipped && !is_hollow));
                console
                    .results
                    .entry(key(open, name, state))
                    .or_default()
                    .push_back(Shown { file, is_hollow });
                if depth == 0 || name == open {
                    (test, steps) = (None, Vec::new());
                }
            }
        }
        console
    }
}

/// The line `running 2 tests from ./a.test.ts`.
fn announcement(line: &str) -> Option<(usize, &str)> {
    let (count, rest) = line.strip_prefix("running ")?.split_once(' ')?;
    let file = rest.strip_prefix("tests from ").or(rest.strip_prefix("test from "))?;
    Some((count.parse().ok()?, file)).filter(|_| !file.contains(" ..."))
}
