//! What a process's exit status hides: assertions that were compiled away, a build older than its source, and tests
//! that are in no program that CTest runs. `outline.sh` looks at the build once the tests have passed.

use std::collections::{HashMap, HashSet};

use probate_protocol::testrun::plan::When;

use crate::{
    command::file_name,
    derivation::{Derivation, args},
    families::{
        excerpts::{self, SHELL},
        sources,
    },
    findings::Findings,
    problem::{Code, Suspicion},
    run::Run,
};

const STEP: &str = "outline";

pub fn derive(derived: &mut Derivation, build: &str) {
    if derived.revision > 1 && derived.request.tools.contains_key(SHELL) {
        sources::mark_tests(derived, &[sources::GOOGLETEST, sources::CATCH2].concat());
        excerpts::list_pinned(derived, "lists", |name| {
            file_name(name) == "CMakeLists.txt" || name.ends_with(".cmake")
        });
        let script = derived.file("outline.sh", include_str!("outline.sh"));
        excerpts::add_step(derived, When::After, SHELL, STEP, args([&script, build]));
    }
}

/// `commands` has the words of every listed test's command.
pub fn check(run: &Run, commands: &[&[String]], findings: &mut Findings) {
    let report = excerpts::printed(run, STEP, findings).unwrap_or_default();
    if report.lines().any(|line| line == "ignores") {
        findings.narrowed.insert("CTEST_CUSTOM_TESTS_IGNORE".into());
    }
    let programs: HashSet<&str> = commands
        .iter()
        .copied()
        .flatten()
        .flat_map(|word| word.split([' ', '=', ';']))
        .map(file_name)
        .collect();
    // A program that is given arguments, and is not named as a test, is what is being tested.
    let given_arguments = commands.iter().filter_map(|words| words.first().filter(|_| words.len() > 1));
    let is_application: HashSet<&str> =
        given_arguments.map(|it| file_name(it)).filter(|it| !it.to_lowercase().contains("test")).collect();
    let (mut compiled, mut idle) = (HashSet::new(), HashMap::new());
    for line in report.lines().filter_map(|line| line.strip_prefix("object\t")) {
        let [target, runs, stale, assertion, main, source] = line.splitn(6, '\t').collect::<Vec<_>>()[..]
        else {
            continue;
        };
        let (name, is_run) = (run.name_of(source), programs.contains(target));
        // Other programs, such as examples, need not have been built again.
        if stale == "stale" && (is_run || runs != "runs") {
            findings.problem(
                Code::OtherSource,
                format!("{name} has changed since {target} was built; build again"),
            );
        }
        // In the rest of a program, an `assert` guards an invariant, and a release build is meant to drop it.
        let is_test = main == "main" || file_name(&name).to_lowercase().contains("test");
        if is_run && is_test && assertion != "0" && !is_application.contains(target) {
            findings.problem(
                Code::AssertionsDisabled,
                format!("NDEBUG took away the checks of {name}:{assertion}"),
            );
        }
        if runs == "runs" && !is_run {
            idle.insert(name, target);
        } else {
            compiled.insert(name);
        }
    }
    let words: HashSet<&str> = report.lines().filter_map(|line| line.strip_prefix("word ")).collect();
    let is_whole = findings.narrowed.is_empty();
    for (name, line) in &run.execution.marked {
        let stem = file_name(name).split('.').next().unwrap_or_default();
        match idle.get(name).filter(|_| !compiled.contains(name) && !excerpts::is_foreign(name)) {
            Some(target) if is_whole => {
                findings.suspect(
                    Suspicion::FileWithoutTests,
                    name,
                    Some(*line),
                    &format!("no test runs {target}"),
                );
            }
            // A file that a list names, or may find, is left out on purpose.
            None if !compiled.is_empty()
                && !compiled.contains(name)
                && !excerpts::is_foreign(name)
                && [stem, "GLOB", "GLOB_RECURSE"].iter().all(|word| !words.contains(word)) =>
            {
                continue;
            }
            _ => {}
        }
        findings.excused.insert(name.clone());
    }
}
