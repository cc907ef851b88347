//! What `cargo test` and `cargo nextest run` share as typed commands.

use probate_protocol::testrun::Answer;

use crate::{
    command::{Argument, Start, Surroundings, file_name},
    derivation::args,
    families::excerpts::SHELL,
};

pub const STEERING: &[&str] = &[
    "RUSTFLAGS",
    "CARGO_ENCODED_RUSTFLAGS",
    "CARGO_BUILD_RUSTFLAGS",
    "RUSTDOCFLAGS",
    "CARGO_BUILD_TARGET",
    "CARGO_PROFILE_DEV_DEBUG_ASSERTIONS",
    "CARGO_PROFILE_TEST_DEBUG_ASSERTIONS",
    "CARGO_PROFILE_RELEASE_DEBUG_ASSERTIONS",
    "RUST_TEST_NOCAPTURE",
    "NEXTEST_PROFILE",
    "NEXTEST_RETRIES",
];
pub const OUTPUTS: &[&str] = &["target/*", "*.profraw"];
pub const RUNS_NOTHING: &str = "it runs no test";

/// `cargo [+TOOLCHAIN] [FLAG...] SUBCOMMAND...`, for any of these spellings of the subcommand.
pub fn recognise(
    words: &[String],
    spellings: &[&[&str]],
    surroundings: &mut Surroundings,
) -> Answer<Option<Start>> {
    let Some((program, rest)) = words.split_first().filter(|(program, _)| file_name(program) == "cargo")
    else {
        return Ok(None);
    };
    let (leading, rest) = rest.split_at(usize::from(rest.first().is_some_and(|word| word.starts_with('+'))));
    let mut own = 0;
    while let Some(flag) = rest.get(own).filter(|word| word.starts_with('-')) {
        own += if matches!(flag.as_str(), "--color" | "--config" | "-Z") { 2 } else { 1 };
    }
    let Some((flags, rest)) = rest.split_at_checked(own) else { return Ok(None) };
    let Some(subcommand) =
        spellings.iter().find(|words| rest.get(..words.len()).is_some_and(|it| it == **words))
    else {
        return Ok(None);
    };
    Ok(Some(Start {
        program: surroundings.program(program)?,
        leading: leading.into(),
        arguments: [flags, &rest[subcommand.len()..]].concat(),
        tools: surroundings.find(SHELL).map(|path| (SHELL.into(), path)).into_iter().collect(),
    }))
}

/// The flags before `--`, and the harness's after it.
pub fn halves(arguments: &[String]) -> (&[String], &[String]) {
    let end = arguments.iter().position(|word| word == "--").unwrap_or(arguments.len());
    (&arguments[..end], arguments.get(end + 1..).unwrap_or_default())
}

pub fn words(arguments: &[Argument], is_kept: impl Fn(&Argument) -> bool) -> Vec<String> {
    arguments
        .iter()
        .filter(|argument| is_kept(argument))
        .flat_map(|argument| argument.words.clone())
        .collect()
}

/// The arguments of `cargo metadata` for the workspace that `build` is of.
pub fn metadata(build: &[Argument], scope: &str) -> Vec<String> {
    let shared = ["--manifest-path", "--config", "-Z", "--offline", "--locked", "--frozen"];
    [args(["metadata", "--format-version=1", scope]), words(build, |it| it.is(&shared))].concat()
}
