//! Storybook's Vitest addon, which makes a test of each story. The Vitest profile does the work.

use std::collections::HashSet;

use probate_protocol::testrun::Answer;

use super::vitest::PROFILE as VITEST;
use crate::{
    command::{Start, Surroundings},
    derivation::Derivation,
    findings::Findings,
    problem::{Code, Suspicion},
    profile::{CommandLine, Drafting, Profile},
    run::Run,
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "storybook-vitest",
    revisions: &[2],
    versions: Versions {
        of: "Vitest",
        passed: &["4.1.12"],
        beside: "Storybook 10.6, Node 20.20 and Chromium",
        refused: &[],
    },
    unobserved: &[
        ("focused", "a story that its tags keep from being a test leaves no trace"),
        ("body-not-run", "what a story's play function returns cannot be seen"),
    ],
    drafting: Drafting {
        variables: &[("PLAYWRIGHT_BROWSERS_PATH", Some(".cache/ms-playwright"))],
        signs: &[],
        ..VITEST.drafting
    },
    command: Some(CommandLine { example: "npx vitest --project=storybook", recognise, ..VITEST_LINE }),
    derive,
    read,
    ..VITEST
};

/// Without it, Storybook and its Vite write in `node_modules/.cache`.
const CACHE: &str = "CACHE_DIR";
const VITEST_LINE: CommandLine = VITEST.command.unwrap();

/// Any other run of Vitest is that profile's, with stories or without.
fn recognise(words: &[String], surroundings: &mut Surroundings) -> Answer<Option<Start>> {
    let mut projects =
        VITEST_LINE.flags.parse(words).into_iter().filter(|it| it.is(&["--project"])).peekable();
    if projects.peek().is_none() || projects.any(|it| it.value.as_deref() != Some("storybook")) {
        return Ok(None);
    }
    (VITEST_LINE.recognise)(words, surroundings)
}

fn derive(derived: &mut Derivation) -> Answer<()> {
    (VITEST.derive)(derived)?;
    derived.mark_tests(&["*.stories.*"], &["export const "], &[]);
    let endings = ["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"];
    derived.watch(
        ["main", "preview"].iter().flat_map(|stem| endings.map(|it| format!(".storybook/{stem}.{it}"))),
    );
    derived.suggest("STORYBOOK_DISABLE_TELEMETRY", "1");
    let request = derived.request;
    if (request.command.is_none() || request.confine) && !request.environment.contains_key(CACHE) {
        derived.set(CACHE, derived.path("cache"));
    }
    Ok(())
}

fn read(run: &Run, findings: &mut Findings) {
    (VITEST.read)(run, findings);
    if findings.has(Code::SuiteFailed) || findings.codes().any(Code::leaves_gaps) {
        return;
    }
    // The addon's tags, or a path that it cannot match, leave a file that loads and has no test.
    let tested: HashSet<_> = findings.tests.iter().filter_map(|test| test.file.as_ref()).collect();
    let empty =
        findings.loaded.iter().filter(|path| !tested.contains(path)).filter_map(|path| {
            run.execution.marked.get(&run.name_of(path)).map(|line| (path.clone(), *line))
        });
    for (path, line) in empty.collect::<Vec<_>>() {
        findings.suspect(Suspicion::FileWithoutTests, &path, Some(line), "");
    }
}
