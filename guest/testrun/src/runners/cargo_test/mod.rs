//! `cargo test`: the workspace, a listing unless the command was typed, then the run, read one binary at a time.

mod arguments;
mod build;
mod doctests;
mod echo;
mod results;
mod revision_1;
mod runner;
mod shard;

use arguments::{Arguments, FLAGS, has_listing};
use probate_protocol::testrun::{Answer, plan::Output, request::Request};
pub use results::read;

use crate::{
    derivation::{Derivation, args},
    families::{
        cargo::{self, command},
        excerpts::SHELL,
    },
    profile::{CommandLine, Drafting, Field, Profile, Sharding},
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "cargo-test",
    revisions: &[1, 2],
    versions: Versions { of: "cargo", passed: &["1.95.0"], beside: "", refused: &[] },
    rests_on: "a listing phase, and each binary's closing summary, whose counts must equal that listing",
    unobserved: &[],
    fields: &[Field::Project, Field::Target, Field::Config],
    // The harness's is 101. Cargo hands on that of a target without one.
    failure_codes: 1..=101,
    drafting: Drafting {
        executables: &["cargo"],
        tools: &["rustc", "cc", SHELL],
        variables: cargo::VARIABLES,
        signs: &[("Cargo.toml", "")],
        ..Drafting::NONE
    },
    command: Some(COMMAND),
    derive: |derived| match derived.revision {
        1 => revision_1::derive(derived),
        _ => derive(derived, cargo::target_arguments(derived.request)?),
    },
    read: |run, findings| {
        if run.plan.revision == 1 { revision_1::read(run, findings) } else { read(run, findings) }
    },
};

/// What the profiles for one kind of target start from. No project's files suggest them.
pub const ONE_KIND: Profile =
    Profile { revisions: &[2], drafting: Drafting { signs: &[], ..PROFILE.drafting }, ..PROFILE };

/// Their commands are those of `cargo-test`, which is the one that recognises them.
pub const fn one_kind_command(example: &'static str) -> Option<CommandLine> {
    Some(CommandLine { example, recognise: |_, _| Ok(None), ..COMMAND })
}

/// Cargo's flag for the target of this kind that the request names, or else `all`.
pub fn named_target(request: &Request, kind: &str, all: &str) -> Vec<String> {
    vec![request.target.as_ref().map_or(all.into(), |name| format!("--{kind}={name}"))]
}

const COMMAND: CommandLine = CommandLine {
    example: "cargo test",
    recognise: |words, surroundings| command::recognise(words, &[&["test"], &["t"]], surroundings),
    flags: FLAGS,
    steering: command::STEERING,
    outputs: command::OUTPUTS,
    sharding: Some(Sharding { is_told_by_name: true, unit_of: |id, _| shard::unit_of(id) }),
    echo: Some(echo::start),
};

/// `targets` are Cargo's flags that choose among them.
pub fn derive(derived: &mut Derivation, targets: Vec<String>) -> Answer<()> {
    let request = derived.request;
    let typed = Arguments::of(request)?;
    let are_doctests = targets == ["--doc"];
    let mut build =
        [cargo::build_arguments(derived)?, targets, cargo::config_argument(derived).into_iter().collect()]
            .concat();
    build.extend(typed.cargo.clone());
    derived.phase(cargo::VERSION, Output::Report, args(["--version"]));
    derived.phase("workspace", Output::Report, command::metadata(&FLAGS.parse(&build), "--no-deps"));
    if request.command.is_none() && !build.iter().any(|word| word == "--no-fail-fast") {
        build.push("--no-fail-fast".into());
    }
    let mut filters = [request.selectors.clone(), typed.filters.clone()].concat();
    if are_doctests {
        filters.splice(..request.selectors.len(), request.selectors.iter().map(|it| doctests::filter(it)));
    } else if !request.selectors.is_empty()
        && !request.selectors.iter().any(|selector| selector.ends_with("::"))
    {
        filters.push("--exact".into());
    }
    let start = |last: &[String]| {
        [args(["test", "--message-format=json-render-diagnostics"]), build.clone(), last.into(), args(["--"])]
            .concat()
    };
    if has_listing(request) {
        let list = [start(&typed.name), args(["--list"]), typed.harness.clone(), filters.clone()].concat();
        derived.phase("list", Output::MergedReport, list);
    }
    match &request.shard {
        Some(shard) if shard.listing => return Ok(()),
        Some(shard) => filters = shard::filters(shard, filters.iter().any(|word| word != "--exact"))?,
        None => {}
    }
    let runner = runner::add(derived, &typed);
    // Cargo runs no doctest if it is given a name itself. One that fits no test keeps that so in a shard.
    let name =
        if request.shard.is_some() { typed.name.iter().map(|_| "::".into()).collect() } else { typed.name };
    derived.phase(
        "test",
        Output::MergedReport,
        [start(&[runner, name].concat()), args(["--show-output"]), typed.harness, filters].concat(),
    );
    cargo::add_audit(derived, "test");
    Ok(())
}
