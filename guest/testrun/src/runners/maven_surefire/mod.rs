//! Maven, with an extension that watches Surefire and Failsafe, and brings their reports into the report folder.

mod attempts;
mod command;
mod invocation;

use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

use self::attempts::{Retries, origin, without_suffix};
use crate::{
    families::jvm,
    findings::{Findings, State, TestRef},
    formats::{
        events::{self, Declared},
        junit,
    },
    problem::Code,
    profile::{Drafting, Field, Profile},
    run::Run,
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "maven-surefire",
    revisions: &[1, 2],
    versions: Versions {
        of: "Surefire",
        passed: &["2.22.3", "3.5.4"],
        beside: "Maven 3.8.7 and 3.9.16, OpenJDK 17",
        refused: &[],
    },
    rests_on: "an extension that announces each module's test classes and marks the end, a result in each class, \
               and Surefire's own check that each fork finished",
    unobserved: &[],
    fields: &[Field::Project, Field::Target, Field::TargetIsOutput, Field::Config, Field::Reporter],
    failure_codes: 1..=1,
    drafting: Drafting {
        executables: &["mvn"],
        // `mvn` is a shell script, which needs the folder of the basic commands on PATH.
        tools: &["java", "dirname"],
        variables: &[(REPOSITORY, Some(".m2/repository"))],
        signs: &[("pom.xml", "")],
        instead_of: &["junit-platform", "testng"],
        ..Drafting::NONE
    },
    command: Some(command::COMMAND),
    derive: invocation::derive,
    read,
};

const REPOSITORY: &str = "MAVEN_REPO_LOCAL";

fn read(run: &Run, findings: &mut Findings) {
    command::Typed::of(&run.plan.request).note(findings);
    check_extension(run, findings);
    let suites = events::read_with_suites(run, findings);
    let places: HashMap<&str, &Declared> = suites.declared.iter().map(|it| (it.id.as_str(), it)).collect();
    let retried = suites.retried.iter().map(|id| jvm::split(id)).collect();
    // A report's name starts with the number of the execution that wrote it: `file-00001-`.
    let (mut reported, mut empty) = (HashSet::new(), HashSet::new());
    for (name, report) in run.reports.iter().filter(|(name, _)| name.ends_with(".xml")) {
        let execution: String = name.trim_start_matches("reports/").split_inclusive('-').take(2).collect();
        // A case may bear a display name, but the file bears the class's.
        let own = name.strip_prefix(&format!("reports/{execution}")).and_then(|it| it.strip_suffix(".xml"));
        let mut classes = HashSet::new();
        let mut note = |findings: &mut Findings, case: junit::Case| {
            let (class, method) = origin(&case);
            classes.insert(class.split('$').next().unwrap_or_default().to_owned());
            let owners = [class].into_iter().chain(own);
            let ids = owners.clone().map(|it| format!("{it}#{method}")).chain(owners.map(String::from));
            let place = { ids }.find_map(|id| places.get(&*id));
            if let Some((test, place)) = record(&case, findings).zip(place) {
                findings.locate(test, &place.path, place.line);
            }
        };
        let mut retries = Retries::new(&retried);
        junit::read_tests(name, report, &[], findings, |findings, case| {
            retries.join(case).into_iter().for_each(|case| note(findings, case));
        });
        retries.rest().for_each(|case| note(findings, case));
        if classes.is_empty() {
            empty.extend(own.map(|class| (execution.clone(), class.to_owned())));
        } else {
            classes.extend(own.map(String::from));
        }
        reported.extend(classes.into_iter().map(|class| (execution.clone(), class)));
    }
    for suite in suites.due.iter().filter(|suite| !reported.contains(suite)) {
        // This is all that Surefire says of a class whose `@BeforeAll` gave up on an assumption.
        if run.plan.revision > 1 && empty.contains(suite) {
            let test = findings.announce(&suite.1);
            findings.attempt(test, State::Skipped);
        } else {
            findings.problem(Code::NoResult, &suite.1);
        }
    }
    if !findings.has(Code::BuildFailed) && !findings.has(Code::DependencyMissing) {
        jvm::check_selectors(run, findings);
    }
    if !findings.has(Code::SuiteFailed) && !findings.has(Code::Unfinished) {
        note_suspects(&suites.declared, &reported, findings);
    }
    excuse_other_builds(run, findings);
}

fn check_extension(run: &Run, findings: &mut Findings) {
    if run.execution.steps.iter().any(|step| step.name == invocation::COMPILE && step.exit_code != Some(0)) {
        let said =
            run.surveys.get(invocation::COMPILE).map(|it| String::from_utf8_lossy(it)).unwrap_or_default();
        findings.failure(
            Code::DependencyMissing,
            "Probate's extension for Maven needs a JDK that can compile it",
            &said,
        );
    }
}

fn record(case: &junit::Case, findings: &mut Findings) -> Option<TestRef> {
    // Surefire reports what befalls a whole class as a case that bears the class's name, or none.
    let is_class = case.name.is_empty() || case.name == case.class;
    if is_class && case.state() == State::Failed {
        findings.failure(Code::SuiteFailed, &case.class, &case.explanation());
        return None;
    }
    let test = findings.announce(if is_class {
        case.class.clone()
    } else {
        format!("{}#{}", case.class, case.name)
    });
    case.attempts().for_each(|state| findings.attempt(test, state));
    case.describe(test, findings);
    Some(test)
}

/// Another execution, or a suite, may have run what one execution passed over.
fn note_suspects(declared: &[Declared], reported: &HashSet<(String, String)>, findings: &mut Findings) {
    let results: HashSet<(&str, &str)> = findings
        .tests
        .iter()
        .map(|test| jvm::split(&test.id))
        .map(|(class, method)| (without_suffix(class), method))
        .collect();
    let classes: HashSet<&str> =
        results.iter().map(|it| it.0).chain(reported.iter().map(|it| it.1.as_str())).collect();
    let has_result = |id: &str| match jvm::split(id) {
        (class, "") => classes.contains(class),
        (class, method) => results.contains(&(class, method)) || results.contains(&(class, "")),
    };
    let suspects = declared.iter().filter_map(|it| Some((it.suspicion?, it)));
    for (suspicion, it) in suspects.filter(|(_, it)| !has_result(&it.id)).collect::<Vec<_>>() {
        findings.suspect(suspicion, &it.path, it.line, &it.id);
    }
}

/// The extension excuses the folder of each module that only a profile names.
fn excuse_other_builds(run: &Run, findings: &mut Findings) {
    let folders: HashSet<String> = findings.excused.iter().map(|path| run.name_of(path)).collect();
    let is_beneath =
        |name: &str| Path::new(name).ancestors().any(|it| it.to_str().is_some_and(|it| folders.contains(it)));
    findings
        .excused
        .extend(run.execution.marked.keys().filter(|name| jvm::is_sample(name) || is_beneath(name)).cloned());
}
