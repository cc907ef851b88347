//! A cmocka program. Its TAP is read, since its XML hides a group that was cut short or whose teardown failed.

mod groups;
mod registry;

use probate_protocol::testrun::{
    Answer,
    plan::{Output, When},
};

use crate::{
    command::Flags,
    derivation::Derivation,
    families::{
        excerpts::{self, SHELL},
        programs, sources,
    },
    findings::Findings,
    problem::Code,
    profile::{CommandLine, Drafting, Field, Profile},
    refusal,
    run::Run,
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "cmocka-xml",
    revisions: &[2],
    versions: Versions { of: "cmocka", passed: &["1.1.5"], beside: "GCC 12.2", refused: &[] },
    rests_on: "each group's plan and closing line, and the tests that the source registers",
    unobserved: &[
        ("assertions-off", "C's own `assert`, in a program that was built with NDEBUG"),
        ("other-source", "whether the program was built from the pinned source"),
        ("version", "which version of cmocka the program was built with"),
    ],
    fields: &[Field::Target, Field::TargetIsOutput],
    // The number of failures.
    failure_codes: 1..=255,
    drafting: Drafting { tools: &[SHELL], signs: &[("*est*.c", "cmocka.h")], ..Drafting::NONE },
    command: Some(CommandLine {
        example: "build/cmocka_tests",
        recognise: |words, surroundings| {
            programs::recognise(words, &["libcmocka.so", "CMOCKA_MESSAGE_OUTPUT"], surroundings)
        },
        flags: Flags::NONE,
        steering: &[TEST_FILTER, "CMOCKA_SKIP_FILTER"],
        outputs: &["*.gcda", "*.profraw"],
        sharding: None,
        echo: None,
    }),
    derive,
    read,
};

const TEST_FILTER: &str = "CMOCKA_TEST_FILTER";
const STEP: &str = "outline";

fn derive(derived: &mut Derivation) -> Answer<()> {
    let request = derived.request;
    derived.set("CMOCKA_MESSAGE_OUTPUT", "TAP");
    match &request.selectors[..] {
        [] => {}
        [id] => derived.set(TEST_FILTER, id.rsplit("::").next().unwrap_or(id)),
        _ => return Err(refusal("selectors", "cmocka takes one filter; name one test")),
    }
    derived.phase("test", Output::Report, request.arguments.clone());
    sources::mark_tests(derived, &["cmocka_unit_test"]);
    if request.tools.contains_key(SHELL) {
        let script = derived.file("outline.sh", include_str!("outline.sh"));
        excerpts::add_step(derived, When::Survey, SHELL, STEP, vec![script]);
    }
    Ok(())
}

fn read(run: &Run, findings: &mut Findings) {
    let request = &run.plan.request;
    let ran = groups::read(run.stream("test").unwrap_or_default(), findings);
    let filters =
        request.environment.keys().filter(|name| name.starts_with("CMOCKA_") && name.ends_with("_FILTER"));
    findings.narrowed.extend(filters.map(|name| format!("{name} is set")));
    // What a program makes of its arguments is its own affair.
    findings
        .narrowed
        .extend(request.arguments.first().map(|_| format!("arguments: {}", request.arguments.join(" "))));
    for id in &request.selectors {
        if !findings.tests.iter().any(|test| test.id == *id) {
            findings.problem(Code::SelectorUnmatched, id);
        }
    }
    match excerpts::printed(run, STEP, findings) {
        Some(outline) => {
            let is_whole = findings.narrowed.is_empty() && findings.codes().next().is_none();
            registry::check(&outline, &ran, is_whole, findings);
            // A file of tests that this program lacks is another program's.
            findings.chose_files = true;
        }
        None => {
            findings.rests_on = Some("each group's plan and closing line");
            findings.excused.extend(run.execution.marked.keys().cloned());
        }
    }
}
