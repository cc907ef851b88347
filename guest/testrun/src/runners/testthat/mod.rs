//! R's testthat, with a reporter that is added to whichever call runs the test files.

use std::collections::HashSet;

use probate_protocol::testrun::{Answer, plan::Output};

use crate::{
    command::{Flags, Start, Surroundings, file_name},
    derivation::Derivation,
    families::excerpts,
    findings::Findings,
    formats::events,
    problem::Code,
    profile::{CommandLine, Drafting, Profile},
    refusal,
    run::Run,
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "testthat",
    revisions: &[2],
    versions: Versions {
        of: "testthat",
        passed: &["3.1.6", "3.3.2"],
        beside: "R 4.2 and 4.5 in that order",
        refused: &[],
    },
    rests_on: "a reporter that knows the test files before any runs, sees each to its end, and marks the end",
    unobserved: &[
        ("retry", "the attempts of `try_again()`"),
        ("lost-assertion", "an expectation that fails inside `try()`, or in another process"),
    ],
    fields: &[],
    // `devtools::test()` exits 0 whatever the tests say.
    failure_codes: 0..=1,
    drafting: Drafting {
        executables: &["Rscript"],
        variables: &[("R_LIBS", None), ("R_LIBS_USER", None)],
        signs: &[("tests/testthat/test*", "")],
        ..Drafting::NONE
    },
    command: Some(CommandLine {
        example: "Rscript -e 'testthat::test_local()'",
        recognise,
        flags: Flags { valued: &["-e", "-f"], ..Flags::NONE },
        steering: &["NOT_CRAN"],
        outputs: &["*Rplots.pdf", "*testthat-problems.rds", "*/_snaps/*.new.*", "src/*.o", "src/*.so"],
        sharding: None,
        echo: None,
    }),
    derive,
    read,
};

const REPORTER: [(&str, &str); 4] = [
    ("copies.R", include_str!("copies.R")),
    ("report.R", include_str!("report.R")),
    ("reporter.R", include_str!("reporter.R")),
    ("snapshots.R", include_str!("snapshots.R")),
];

fn recognise(words: &[String], surroundings: &mut Surroundings) -> Answer<Option<Start>> {
    let Some((first, rest)) = words.split_first() else { return Ok(None) };
    if !["R", "Rscript"].contains(&file_name(first)) {
        return Ok(None);
    }
    if rest.first().is_some_and(|word| word == "CMD") {
        return Err("`R CMD` runs the tests in a copy of the package, and nothing was run. Try \
                    `probate test -- Rscript -e 'testthat::test_local()'`"
            .into());
    }
    if !rest.iter().any(|word| word.contains("test")) {
        return Ok(None);
    }
    Ok(Some(Start { program: surroundings.program(first)?, arguments: rest.into(), ..Start::default() }))
}

fn derive(derived: &mut Derivation) -> Answer<()> {
    let request = derived.request;
    for (name, text) in REPORTER {
        derived.file(name, text);
    }
    let start = derived.file("start.R", include_str!("start.R"));
    derived.set("R_TESTS", start);
    let selectors =
        derived.file("selectors", request.selectors.iter().map(|it| format!("{it}\n")).collect::<String>());
    let arguments = match (&request.command, &request.arguments[..], &request.selectors[..]) {
        (Some(_), arguments, []) => arguments.into(),
        (None, [], _) => vec![derived.file("run.R", include_str!("run.R")), selectors],
        (Some(_), ..) => {
            return Err(refusal("selectors", "cannot be added to a command; give it a `filter`"));
        }
        (None, ..) => {
            return Err(refusal("arguments", "are taken only from a command; draft with `-- Rscript ...`"));
        }
    };
    derived.phase("test", Output::Plain, arguments);
    derived.collect("reports", ".jsonl");
    derived.suggest("LANG", "C.UTF-8");
    // R starts through a shell script, and R 4.5 refuses a temporary folder with a space in its path.
    derived.add_system_path();
    if !request.inherit && request.report_dir.contains(' ') {
        derived.set("TMPDIR", "/tmp");
    }
    derived.watch([".Rprofile", ".Renviron", "DESCRIPTION"]);
    derived.mark_tests(&["tests/*.R", "tests/*.r"], &["test_that(", "describe("], &[]);
    Ok(())
}

fn read(run: &Run, findings: &mut Findings) {
    events::read(run, findings);
    // A folder beneath the tests' own holds their data.
    let is_data = |name: &&String| name.matches('/').count() > 2 || excerpts::is_foreign(name);
    findings.excused.extend(run.execution.marked.keys().filter(is_data).cloned());
    let loaded: HashSet<String> = findings.loaded.iter().map(|path| run.name_of(path)).collect();
    for selector in run.plan.request.selectors.iter().filter(|it| !loaded.contains(&run.name_of(it))) {
        findings.problem(Code::SelectorUnmatched, selector);
    }
}
