//! `mix test`, with a formatter that Elixir loads before it starts Mix.

use probate_protocol::testrun::{Answer, plan::Output};

use crate::{
    command::{Flags, Start, Surroundings, file_name},
    derivation::{Derivation, args},
    families::{excerpts, paths},
    findings::Findings,
    formats::events,
    profile::{CommandLine, Drafting, Profile},
    run::Run,
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "exunit",
    revisions: &[2],
    versions: Versions { of: "Elixir", passed: &["1.14.0"], beside: "Erlang/OTP 25", refused: &[] },
    rests_on: "a formatter that is told each module's tests before any of them runs, and marks the end",
    unobserved: &[
        ("body-not-run", "an assertion in a Stream or a function that nothing runs"),
        ("other-source", "whether what Mix kept in _build was compiled from the pinned source"),
    ],
    fields: &[],
    // A project may choose its `exit_status`.
    failure_codes: 1..=255,
    drafting: Drafting {
        executables: &["elixir"],
        tools: &["mix", "erl"],
        variables: &[("MIX_HOME", Some(".mix"))],
        signs: &[("mix.exs", "")],
        ..Drafting::NONE
    },
    command: Some(CommandLine {
        example: "mix test",
        recognise,
        flags: FLAGS,
        steering: &[],
        outputs: &["_build/*", "cover/*", "tmp/*", "erl_crash.dump"],
        sharding: None,
        echo: None,
    }),
    derive,
    read,
};

const FLAGS: Flags = Flags {
    valued: &[
        "--only",
        "--include",
        "--exclude",
        "--seed",
        "--formatter",
        "--max-cases",
        "--max-failures",
        "--timeout",
        "--slowest",
        "--partitions",
        "--exit-status",
        "--export-coverage",
        "--profile-require",
    ],
    // The formatter counts what a tag leaves out.
    selecting: &["--stale", "--failed", "--partitions"],
    refused: &[
        ("--listen-on-stdin", "the run would never end"),
        ("--no-compile", "older code might be tested"),
    ],
    ..Flags::NONE
};

/// The `mix` program is a script for `elixir`, which can load the formatter first.
fn recognise(words: &[String], surroundings: &mut Surroundings) -> Answer<Option<Start>> {
    let [mix, task, rest @ ..] = words else { return Ok(None) };
    if file_name(mix) != "mix" || task != "test" {
        return Ok(None);
    }
    let elixir = format!("{}elixir", &mix[..mix.len() - "mix".len()]);
    let tools = [("mix", &**mix), ("erl", "erl")].into_iter();
    let tools =
        tools.filter_map(|(name, program)| Some((name.into(), surroundings.find(program)?))).collect();
    Ok(Some(Start {
        program: surroundings.program(&elixir)?,
        arguments: rest.into(),
        tools,
        ..Start::default()
    }))
}

fn derive(derived: &mut Derivation) -> Answer<()> {
    let request = derived.request;
    let formatter = derived.file("probate_exunit.exs", include_str!("probate_exunit.exs"));
    let mut arguments = args(["-r", &formatter, "-S", "mix", "test", "--formatter", "Probate.Formatter"]);
    if !FLAGS.parse(&request.arguments).iter().any(|it| it.is(&["--formatter"])) {
        arguments.extend(args(["--formatter", "ExUnit.CLIFormatter"]));
    }
    arguments.extend(request.arguments.iter().chain(&request.selectors).cloned());
    derived.phase("test", Output::Plain, arguments);
    derived.collect("reports", ".jsonl");
    derived.suggest("MIX_BUILD_ROOT", derived.path("tmp/build"));
    derived.suggest("HEX_OFFLINE", "1");
    // Without a locale, Erlang reads the names of files as Latin-1.
    derived.suggest("LANG", "C.UTF-8");
    derived.watch([
        "mix.exs",
        "config/config.exs",
        "config/test.exs",
        "config/runtime.exs",
        "test/test_helper.exs",
    ]);
    derived.mark_tests(&["*test*.exs", "*_test.ex"], &["test \"", "doctest "], &[]);
    Ok(())
}

fn read(run: &Run, findings: &mut Findings) {
    let request = &run.plan.request;
    events::read(run, findings);
    let is_foreign = |name: &&String| name.starts_with("deps/") || excerpts::is_foreign(name);
    findings.excused.extend(run.execution.marked.keys().filter(is_foreign).cloned());
    // Mix passes over a path that matches nothing, so long as another matches.
    let typed = FLAGS.parse(&request.arguments).into_iter().filter(|it| it.flag.is_none());
    let named = typed.flat_map(|it| it.words).chain(request.selectors.clone());
    let places: Vec<String> = named.filter(|it| !it.contains([':', '*', '{'])).collect();
    if findings.codes().next().is_none() {
        paths::check_selectors(run, &places, findings);
    }
    paths::suspect_misnamed(run, &places, "_test.exs", findings);
}
