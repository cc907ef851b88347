//! `cargo test`: the workspace, a listing unless the command was typed, then the run, read one binary at a time.

mod build;
mod command;
mod echo;
mod results;
mod revision_1;

use command::Arguments;
use probate_protocol::testrun::{
    Answer,
    plan::Output,
    request::{Request, Shard},
};

use crate::{
    derivation::{Derivation, args},
    families::{cargo, excerpts::SHELL},
    profile::{Drafting, Field, Profile},
    refusal,
};

pub const PROFILE: Profile = Profile {
    id: "cargo-test",
    revisions: &[1, 2],
    qualified: "cargo 1.95.0; Linux x86-64",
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
    command: Some(command::COMMAND),
    derive: |derived| if derived.revision == 1 { revision_1::derive(derived) } else { derive(derived) },
    read: |run, findings| {
        if run.plan.revision == 1 { revision_1::read(run, findings) } else { results::read(run, findings) }
    },
};

/// Rustdoc splits a filter at its spaces, so no doctest can be asked for by name, and all are one unit of a shard.
const DOCTESTS: &str = "(doctests)";

fn derive(derived: &mut Derivation) -> Answer<()> {
    let request = derived.request;
    let typed = Arguments::of(request)?;
    let mut build =
        [cargo::build_arguments(derived)?, cargo::config_argument(derived).into_iter().collect()].concat();
    build.extend(typed.cargo.clone());
    derived.phase(
        "workspace",
        Output::Report,
        cargo::command::metadata(&command::FLAGS.parse(&build), "--no-deps"),
    );
    if request.command.is_none() && !build.iter().any(|word| word == "--no-fail-fast") {
        build.push("--no-fail-fast".into());
    }
    let mut filters = [request.selectors.clone(), typed.filters.clone()].concat();
    if !request.selectors.is_empty() && !request.selectors.iter().any(|selector| selector.ends_with("::")) {
        filters.push("--exact".into());
    }
    let start = |name: &[String]| {
        [args(["test", "--message-format=json-render-diagnostics"]), build.clone(), name.into(), args(["--"])]
            .concat()
    };
    if has_listing(request) {
        let list = [start(&typed.name), args(["--list"]), typed.harness.clone(), filters.clone()].concat();
        derived.phase("list", Output::MergedReport, list);
    }
    match &request.shard {
        Some(shard) if shard.listing => return Ok(()),
        Some(shard) => filters = shard_filters(shard, filters.iter().any(|word| word != "--exact"))?,
        None => {}
    }
    // Cargo runs no doctest if it is given a name itself. One that fits no test keeps that so in a shard.
    let name =
        if request.shard.is_some() { typed.name.iter().map(|_| "::".into()).collect() } else { typed.name };
    derived.phase(
        "test",
        Output::MergedReport,
        [start(&name), args(["--show-output"]), typed.harness, filters].concat(),
    );
    cargo::add_audit(derived, "test");
    Ok(())
}

/// A listing starts each binary again and gathers the doctests twice, which a typed command has no time for.
fn has_listing(request: &Request) -> bool {
    request.command.is_none() || request.shard.is_some()
}

fn shard_filters(shard: &Shard, is_filtered: bool) -> Answer<Vec<String>> {
    let names = |is_here| {
        let chosen = shard.assigned.iter().filter(move |(_, part)| (**part == shard.index) == is_here);
        chosen.map(|(name, _)| name.clone())
    };
    match shard.assigned.get(DOCTESTS) {
        Some(_) if is_filtered => Err(refusal(
            "shard",
            "cannot divide doctests that a filter chooses; add `--tests`, and run `cargo test --doc` by itself",
        )),
        Some(part) if *part == shard.index => Ok(["--exact".into()]
            .into_iter()
            .chain(names(false).map(|name| format!("--skip={name}")))
            .collect()),
        // With no name at all, every test would run.
        _ => Ok(args(["--exact", "::"]).into_iter().chain(names(true)).collect()),
    }
}
