//! Has a bundle checked again, by the very command that made its records.

use std::{fs, io, path::Path};

use probate_protocol::{bundle::EntryPoint, evidence::Replay, wire::Blobs};

use crate::{
    Error,
    again::{Again, shared_flags},
};

/// Flags of `verify` and `attest` that mean something else to a bundle command.
const OWN_FLAGS: [&str; 2] = ["out", "json"];
/// How the name of each record ends, in the order in which the judge expects them.
const RECORDS: [&str; 4] = ["_result.json", "_board.json", "_validation_receipt.json", "_sign_off.json"];

/// The four records, or why the command refused.
pub fn records(bundle: &Path, choices: &Replay) -> Result<Result<Blobs, String>, Error> {
    let fault = |error: io::Error| Error::Tool(format!("the replay's temporary folder: {error}"));
    let out = tempfile::Builder::new().prefix("probate-").tempdir().map_err(fault)?;
    let subcommand = match choices.entry {
        EntryPoint::Check => "check",
        EntryPoint::Run => "run",
        EntryPoint::ValidateBundle => "validate-bundle",
    };
    let mut again = Again::new(subcommand)?;
    again
        .command()
        .args(shared_flags(subcommand, &OWN_FLAGS))
        .env("SOURCE_DATE_EPOCH", choices.created_at.to_string());
    again.flag("out", out.path());
    if let Some(digest) = choices.expect_digest {
        again.flag("expect-digest", digest.to_string());
    }
    if choices.entry == EntryPoint::Check {
        for id in &choices.skip {
            again.flag("skip", id);
        }
        let switches =
            [choices.without_state.then_some("--without-state"), choices.mutate.then_some("--mutate")];
        again.command().args(switches.into_iter().flatten()).arg("--").arg(bundle);
    } else {
        again.flag("input", bundle);
    }
    if let Err(why) = run(&mut again)? {
        return Ok(Err(why));
    }
    let read = |end: &&str| {
        let mut entries = fs::read_dir(out.path())?.flatten();
        let entry = entries.find(|entry| entry.file_name().to_string_lossy().ends_with(end));
        fs::read(entry.ok_or(io::ErrorKind::NotFound)?.path())
    };
    RECORDS.iter().map(read).collect::<io::Result<_>>().map(Ok).map_err(fault)
}

pub fn inspection(bundle: &Path) -> Result<Result<Blobs, String>, Error> {
    let mut again = Again::new("inspect")?;
    again.command().args(shared_flags("inspect", &["json", "root"])).args(["--json", "--"]).arg(bundle);
    Ok(run(&mut again)?.map(|printed| vec![printed]))
}

/// A refusal that is about this machine is an error of ours, and no difference in the evidence.
fn run(again: &mut Again) -> Result<Result<Vec<u8>, String>, Error> {
    match again.run()? {
        Err(why)
            if ["internal error", "--require-confinement", "--cache", "cannot "]
                .iter()
                .any(|it| why.starts_with(it)) =>
        {
            Err(Error::Operator(why))
        }
        outcome => Ok(outcome),
    }
}
