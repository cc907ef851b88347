//! Bats: its extended TAP, which also names each file and marks the start of each attempt at a test.

mod command;

use std::{
    collections::{BTreeSet, HashMap},
    path::Path,
};

use probate_protocol::testrun::{Answer, plan::Output, request::Request};

use crate::{
    derivation::{Derivation, args},
    families::paths,
    findings::{Findings, State, TestRef},
    formats::tap::{Line, Point},
    problem::Code,
    profile::{Drafting, Field, Profile},
    request::tidy,
    run::Run,
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "bats",
    revisions: &[1, 2],
    versions: Versions { of: "Bats", passed: &["1.8.2"], beside: "Bash 5.2", refused: &[] },
    rests_on: "the plan that Bats prints before any test runs, and one result for each of its numbers",
    unobserved: &[
        ("lost-assertion", "a command that fails in the background, and that no `wait` names"),
        ("assertions-off", "a command that fails after `set +e`"),
        ("other-source", "which copy of a program the tests find on PATH"),
    ],
    fields: &[Field::Project],
    failure_codes: 1..=1,
    drafting: Drafting {
        executables: &["node_modules/bats/bin/bats", "test/bats/bin/bats", "bats"],
        tools: &["bash"],
        variables: &[("BATS_LIB_PATH", None)],
        signs: &[("*.bats", "")],
        ..Drafting::NONE
    },
    command: Some(command::COMMAND),
    derive,
    read,
};

/// Bats reports a hook that fails as a test that never began.
const HOOKS: [&str; 4] = ["setup_suite", "teardown_suite", "setup_file failed", "teardown_file failed"];
/// No path is longer, and each identity repeats its file's.
const PATH_BYTES: usize = 4096;

fn derive(derived: &mut Derivation) -> Answer<()> {
    let selectors = &derived.request.selectors;
    let (mut typed, mut places) = command::split(&derived.request.arguments)?;
    match &derived.request.project {
        None => places.extend(selectors.clone()),
        Some(file) => {
            places.push(file.clone());
            let names: Vec<_> = selectors.iter().map(|name| regex::escape(name)).collect();
            typed.extend(
                (!names.is_empty())
                    .then(|| args(["--filter", &format!("^({})$", names.join("|"))]))
                    .into_iter()
                    .flatten(),
            );
        }
    }
    if places.is_empty() && derived.request.command.is_none() {
        places = own_folders(derived);
    }
    derived.watch(places.iter().map(|place| {
        let folder = place.strip_suffix(".bats").map(|file| file.rsplit_once('/').map_or(".", |it| it.0));
        tidy(&format!("{}/setup_suite.bash", folder.unwrap_or(place)))
    }));
    derived.phase("version", Output::Report, args(["--version"]));
    let mut arguments = [typed, args(["--formatter", "cat"])].concat();
    arguments.extend(derived.request.command.is_none().then(|| "--print-output-on-failure".into()));
    arguments.extend((derived.revision > 1).then(|| "--timing".into()));
    derived.mark_tests(&["*.bats", "*.bat", "*.bash", "*.sh"], &["@test "], &[]);
    arguments.extend(places.iter().map(|place| paths::argument(place)));
    derived.phase("test", Output::MergedReport, arguments);
    Ok(())
}

/// Whether it holds fixtures, or lies in the suite that comes with a copy of Bats or of a helper library.
fn is_foreign(folder: &Path, request: &Request) -> bool {
    folder.ancestors().any(|folder| {
        let beside = |name| format!("{}/{name}", folder.parent().unwrap_or(folder).display());
        let holds = |name| request.input_files.contains_key(&beside(name));
        folder.ends_with("fixtures") || folder.ends_with("test") && (holds("load.bash") || holds("bin/bats"))
    })
}

/// Bats has no default. These are the project's own folders with a pinned test file.
fn own_folders(derived: &Derivation) -> Vec<String> {
    let files = derived.request.input_files.keys().filter(|name| name.ends_with(".bats"));
    let folders: BTreeSet<&Path> = files.filter_map(|name| Path::new(name).parent()).collect();
    let own = folders.into_iter().filter(|folder| !is_foreign(folder, derived.request));
    let own: Vec<String> = own.map(|folder| format!("./{}", folder.display())).collect();
    if own.is_empty() { args(["./"]) } else { own }
}

struct Begun<'a> {
    test: TestRef,
    name: &'a str,
    has_result: bool,
}

/// What the comments that follow are about.
enum Failure {
    Test(TestRef),
    Hook(String),
}

#[derive(Default)]
struct Stream<'a> {
    plan: Option<usize>,
    file: String,
    begun: HashMap<usize, Begun<'a>>,
    failure: Option<(Failure, String)>,
}

fn read(run: &Run, findings: &mut Findings) {
    let text = |phase| run.stream(phase).map(String::from_utf8_lossy);
    findings.runner_version = text("version").and_then(|it| Some(it.strip_prefix("Bats ")?.trim().into()));
    let Some(report) = text("test") else { return };
    let mut stream = Stream::default();
    for line in report.lines() {
        stream.line(run, line, findings);
    }
    stream.explain(findings);
    // An example in the docs of a library, or a file that a helper writes, has its marks too.
    let is_data = |name: &&String| {
        let is_misnamed = name.ends_with(".bats") || name.contains("test") && !name.contains("helper");
        !is_misnamed || is_foreign(Path::new(name), &run.plan.request) || name.contains("docs/")
    };
    findings.excused.extend(run.execution.marked.keys().filter(is_data).cloned());
    let Some(planned) = stream.plan else {
        return findings.problem(Code::ReportMissing, "Bats printed no plan");
    };
    let results = stream.begun.values().filter(|begun| begun.has_result).count();
    if results < planned {
        // A hook that fails keeps its tests from starting.
        let is_explained = findings.has(Code::SuiteFailed) && results == stream.begun.len();
        let code = if is_explained { Code::NoResult } else { Code::Unfinished };
        findings
            .problem(code, format!("{} of the {planned} planned tests gave no result", planned - results));
    } else if !findings.has(Code::SuiteFailed) {
        let Request { selectors, project, .. } = &run.plan.request;
        paths::check_selectors(run, if project.is_some() { project.as_slice() } else { selectors }, findings);
        for name in selectors.iter().filter(|_| project.is_some()) {
            if !findings.tests.iter().any(|test| test.id.split_once("::").is_some_and(|it| it.1 == name)) {
                findings.problem(Code::SelectorUnmatched, name);
            }
        }
        let (_, places) = command::split(&run.plan.request.arguments).unwrap_or_default();
        paths::suspect_misnamed(run, &places, ".bats", findings);
    }
}

impl<'a> Stream<'a> {
    fn line(&mut self, run: &Run, line: &'a str, findings: &mut Findings) {
        match Line::parse(line) {
            Line::Plan(count) if self.plan.is_none() => self.plan = Some(count),
            Line::Point(point) => self.result(&point, findings),
            Line::Comment(comment) => {
                if let Some((_, text)) = &mut self.failure {
                    text.extend([comment, "\n"]);
                }
            }
            // From 1.9 on. A variable can make such a run exit 0.
            _ if line.starts_with("WARNING: This test run only contains tests tagged") => {
                findings.problem(Code::Focused, "a test is tagged bats:focus")
            }
            // Either mark may follow what a hook printed without ending its line.
            _ => {
                if let Some((number, name)) = begin(line) {
                    self.begin(number, name, findings);
                } else if let Some(path) = suite(run, line) {
                    self.file = run.name_of(path);
                    findings.loaded.insert(path.into());
                }
            }
        }
    }

    fn begin(&mut self, number: usize, name: &'a str, findings: &mut Findings) {
        match self.begun.get(&number) {
            // Nothing else shows an attempt that failed and was retried.
            Some(begun) if !begun.has_result && begun.name == name => {
                findings.attempt(begun.test, State::Failed)
            }
            None if (1..=self.plan.unwrap_or(0)).contains(&number) => {
                let test = findings.announce(format!("{}::{name}", self.file));
                findings.locate(test, &self.file, None);
                self.begun.insert(number, Begun { test, name, has_result: false });
            }
            // A test's own words. Were they not, a result would be left without a test.
            _ => {}
        }
    }

    fn result(&mut self, point: &Point, findings: &mut Findings) {
        self.explain(findings);
        let begun = point.number.and_then(|number| self.begun.get_mut(&number));
        match begun.filter(|begun| !begun.has_result) {
            Some(begun) => {
                begun.has_result = true;
                // Bats escapes nothing, so a directive is only what follows the name. It has no TODO.
                let directive = point.text.strip_prefix(begun.name).unwrap_or(point.text);
                let state = match (point.ok, directive.contains(" # skip")) {
                    (false, _) => State::Failed,
                    (true, true) => State::Skipped,
                    (true, false) => State::Passed,
                };
                findings.attempt(begun.test, state);
                let (time, reason) = directive.split_once(" # ").unwrap_or((directive, ""));
                let time = time.strip_prefix(" in ").and_then(|it| it.strip_suffix("ms")?.parse().ok());
                time.inspect(|&milliseconds| findings.time(begun.test, milliseconds));
                reason.strip_prefix("skip ").inspect(|reason| findings.explain(begun.test, reason));
                self.failure = (!point.ok).then(|| (Failure::Test(begun.test), String::new()));
            }
            None if !point.ok && HOOKS.contains(&point.text) => {
                let place = match point.text.strip_suffix(" failed") {
                    Some(hook) => format!("{}::{hook}", self.file),
                    None => point.text.into(),
                };
                self.failure = Some((Failure::Hook(place), String::new()));
            }
            None => findings.problem(Code::ReportContradictory, "a result belongs to no test that began"),
        }
    }

    fn explain(&mut self, findings: &mut Findings) {
        let Some((failure, text)) = self.failure.take() else { return };
        let library = text.lines().find_map(|line| line.strip_prefix("Could not find library '"));
        if let Some((name, _)) = library.and_then(|rest| rest.split_once('\'')) {
            let detail =
                format!("the library {name} is missing; install it, and name its folder in BATS_LIB_PATH");
            findings.problem(Code::DependencyMissing, detail);
        }
        match failure {
            Failure::Test(test) => findings.explain(test, &text),
            Failure::Hook(place) => findings.failure(Code::SuiteFailed, &place, &text),
        }
    }
}

fn begin(line: &str) -> Option<(usize, &str)> {
    let (number, name) = line.split_once("begin ")?.1.split_once(' ')?;
    Some((number.parse().ok()?, name))
}

fn suite<'a>(run: &Run, line: &'a str) -> Option<&'a str> {
    let (before, path) = line.split_once("suite ")?;
    let is_in_root = || path.starts_with(&run.execution.resolved_root);
    (path.starts_with('/') && path.len() <= PATH_BYTES && (before.is_empty() || is_in_root())).then_some(path)
}
