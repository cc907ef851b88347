//! What `junit-xml`, `tap` and `trx` share. They know a report's format and nothing of the runner, so the request gives
//! the arguments, says where the reports are, and stands in for the inventory.

use std::{collections::HashSet, path::Path};

use probate_protocol::testrun::{Answer, plan::Output, request::Request};

use crate::{
    derivation::Derivation,
    findings::{Findings, State, Test},
    problem::Code,
    profile::Field,
    refusal,
    request::tidy,
    run::Run,
};

pub const FIELDS: &[Field] = &[Field::Arguments, Field::ReportFiles];

/// For [`Profile::rests_on`](crate::profile::Profile::rests_on): it holds until a run shows better.
pub const RESTS_ON_NOTHING: &str =
    "nothing: the runner announces no inventory, and expectedTests does not give one";
const RESTS_ON_EXPECTED: &str = "the request's expectedTests, which are exactly the tests that ran";

/// What no report in XML can show.
pub const UNOBSERVED: &[(&str, &str)] = &[
    ("retry", "a retry that the report does not mark"),
    ("selector", "whether the arguments leave tests out"),
    ("unpinned-test", "an unpinned test file that neither an argument nor the report names"),
    ("unpinned-config", "an unpinned configuration that no argument names"),
    ("body-not-run", "a test that the runner counts as passed without running it"),
    ("late-test", "a test that is declared too late to be reported"),
    ("lost-assertion", "a failure that the runner never hears of"),
    ("assertions-off", "assertions that a flag or a variable took away"),
    ("other-source", "which copy of the source the tests loaded"),
];
pub const NO_REPORT: &str =
    "no report was printed or written in reportDir; an argument can name that folder as {reportDir}";

/// Stands for the report folder in an argument, or at the start of a report's name.
const PLACEHOLDER: &str = "{reportDir}";
const PHASE: &str = "test";

/// The reports of one folder in the report folder: one name, or a pattern with one `*`.
struct Wanted {
    folder: String,
    name: String,
}

impl Wanted {
    fn parse(request: &Request, given: &str) -> Answer<Self> {
        let refuse = |why: &str| refusal("reportFiles", format_args!("{given:?} {why}"));
        let path = tidy(&given.replace(PLACEHOLDER, &request.report_dir));
        let path = path.strip_prefix(&format!("{}/", request.report_dir)).unwrap_or(&path);
        if path.split('/').any(|part| matches!(part, "" | "..")) {
            return Err(refuse("must be a name beneath reportDir, without `..`"));
        }
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        if folder.contains('*') || name.matches('*').count() > 1 {
            return Err(refuse("may hold one `*`, in its last part"));
        }
        let wanted = Self { folder: folder.into(), name: name.into() };
        let own = [format!("{PHASE}.stdout"), format!("{PHASE}.stderr")];
        if own.iter().any(|own| wanted.fits(own) || Path::new(folder).starts_with(own)) {
            return Err(refuse("would take in the runner's output; leave the field out to read that"));
        }
        Ok(wanted)
    }

    /// The request's `reportFiles`, or else the usual places.
    fn all(request: &Request, extension: &str) -> Answer<Vec<Self>> {
        let usual = [format!("*{extension}"), format!("reports/*{extension}")];
        let names = if request.report_files.is_empty() { &usual[..] } else { &request.report_files };
        names.iter().map(|name| Self::parse(request, name)).collect()
    }

    fn fits(&self, report: &str) -> bool {
        let (folder, name) = report.rsplit_once('/').unwrap_or(("", report));
        folder == self.folder
            && self.name.split_once('*').map_or(name == self.name, |(start, end)| {
                name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end))
            })
    }
}

/// `extension`, such as `.xml`, is that of the reports to look for where the request names none.
pub fn derive(derived: &mut Derivation, extension: &str) -> Answer<()> {
    let request = derived.request;
    if !request.selectors.is_empty() {
        let why = format_args!("is not used by the {} profile; choose tests in `arguments`", request.runner);
        return Err(refusal("selectors", why));
    }
    for Wanted { folder, name } in Wanted::all(request, extension)? {
        // Few runners make the folder of their report.
        derived.make_parents(&format!("{folder}/"));
        derived.collect(&folder, name.rsplit('*').next().unwrap_or_default());
    }
    derived.set("PROBATE_REPORT_DIR", &request.report_dir);
    derived.watch(request.arguments.iter().filter_map(|argument| file_named(request, argument)));
    let arguments = request.arguments.iter().map(|text| text.replace(PLACEHOLDER, &request.report_dir));
    let output = if request.report_files.is_empty() { Output::Report } else { Output::Plain };
    derived.phase(PHASE, output, arguments.collect());
    Ok(())
}

/// The name beneath the root that an argument, or the value of a `--flag=value`, would have if it were a file's.
fn file_named(request: &Request, argument: &str) -> Option<String> {
    let value = if argument.starts_with('-') { argument.split_once('=')?.1 } else { argument };
    let path = tidy(value);
    let name = path.strip_prefix(&format!("{}/", request.root)).unwrap_or(&path);
    let is_beneath = name.split('/').all(|part| !matches!(part, "" | ".."));
    (is_beneath && !name.contains(PLACEHOLDER)).then(|| name.into())
}

/// Each report with its name: those of `reportFiles`; or else the files in the usual places; or else standard output.
pub fn reports<'a>(run: &Run<'a>, extension: &str, findings: &mut Findings) -> Vec<(&'a str, &'a [u8])> {
    let request = &run.plan.request;
    let wanted = Wanted::all(request, extension).unwrap_or_default();
    let all = || run.reports.iter().map(|(name, report)| (*name, *report));
    let mut found: Vec<_> = all().filter(|(name, _)| wanted.iter().any(|it| it.fits(name))).collect();
    let mut missing = |what: &str| {
        let detail = format!("{what}; an argument can name that folder as {PLACEHOLDER}");
        findings.problem(Code::ReportMissing, detail);
    };
    for (given, wanted) in request.report_files.iter().zip(&wanted) {
        if !found.iter().any(|(name, _)| wanted.fits(name)) {
            missing(&format!("{given} was not written in reportDir"));
        }
    }
    if found.is_empty() && request.report_files.is_empty() {
        let stdout = format!("{PHASE}.stdout");
        found.extend(all().filter(|(name, report)| *name == stdout && !report.trim_ascii().is_empty()));
        if found.is_empty() {
            missing(&format!("nothing was printed, and no *{extension} was written in reportDir"));
        }
    }
    found
}

/// Says what the run's completeness rests on, or that it rests on nothing. Call it once every test has its result.
///
/// `announced` describes an inventory that the reports gave before their first result, and that they met. Without
/// one, `expectedTests` must be the tests that were reported and not skipped. In revision 1, none may be skipped.
pub fn settle(run: &Run, announced: Option<&'static str>, findings: &mut Findings) {
    if announced.is_some() {
        findings.rests_on = announced;
        return;
    }
    let mut due: HashSet<&str> = run.plan.request.expected_tests.iter().map(String::as_str).collect();
    if due.is_empty() {
        if !findings.tests.is_empty() {
            findings.problem(Code::ExpectedIncomplete, "the request has no expectedTests");
        }
        return;
    }
    // One name must not vouch for two tests, or the loss of the second would go unseen.
    findings.number_namesakes();
    let mut others = Vec::new();
    for Test { id, state, .. } in &findings.tests {
        let may_be_left_out =
            run.plan.revision > 1 && matches!(state, State::Skipped | State::ExpectedFailure);
        if !due.remove(id.as_str()) && !may_be_left_out {
            let how = if *state == State::Skipped { "was skipped, and is" } else { "is" };
            others.push(format!("{id} {how} not in expectedTests"));
        }
    }
    if !due.is_empty() {
        let detail =
            format!("the reports lack {} of expectedTests, so the run may have stopped early", due.len());
        findings.problem(Code::Unfinished, detail);
    } else if others.is_empty() {
        findings.rests_on = Some(RESTS_ON_EXPECTED);
    }
    for detail in others {
        findings.problem(Code::ExpectedIncomplete, detail);
    }
}
