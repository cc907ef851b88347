//! `go test` as people type it.

use probate_protocol::testrun::Answer;

use super::arguments::{FLAGS, is_end, respelled};
use crate::{
    command::{Start, Surroundings, file_name},
    profile::{CommandLine, Sharding},
};

pub const COMMAND: CommandLine = CommandLine {
    example: "go test ./...",
    recognise,
    flags: FLAGS,
    steering: &["GOFLAGS", "CGO_ENABLED", "GOOS", "GOARCH", "GOEXPERIMENT", "GOWORK"],
    outputs: &["*.test"],
    sharding: Some(Sharding { is_told_by_name: true, unit_of: |id, _| unit_of(id) }),
    echo: Some(super::echo::start),
};

fn recognise(words: &[String], surroundings: &mut Surroundings) -> Answer<Option<Start>> {
    let (program, folder, rest) = match words {
        [program, test, rest @ ..] if test == "test" => (program, &[][..], rest),
        [program, flag, _, test, rest @ ..] if flag == "-C" && test == "test" => {
            (program, &words[1..3], rest)
        }
        _ => return Ok(None),
    };
    // Such as `go1.25.3`, from golang.org/dl.
    if file_name(program) != "go" && !file_name(program).starts_with("go1.") {
        return Ok(None);
    }
    let own = rest.iter().take_while(|word| !is_end(word)).count();
    let respelled = rest[..own].iter().map(|word| respelled(word));
    let arguments = folder.iter().cloned().chain(respelled).chain(rest[own..].iter().cloned()).collect();
    Ok(Some(Start { program: surroundings.program(program)?, arguments, ..Start::default() }))
}

/// One `-run` applies to every package, so tests of one name stay together, with their subtests.
fn unit_of(id: &str) -> &str {
    let name = id.split_once("::").map_or(id, |(_, name)| name);
    name.split(['/', ' ']).next().unwrap_or(name)
}
