//! Holds the bundle to its manifest, its digest and its sign-off, before any of it runs.

use probate_common::{Stop, json, wording::labelled};
use probate_protocol::{
    Sha256,
    bundle::{Files, Line, Output, Report, Tone, apply::Job},
    exit::Exit,
};
use serde::Deserialize;

use crate::{finding, host::Host, inputs::Inputs};

/// What `verify --json` says.
#[derive(Deserialize)]
struct Verification {
    status: String,
    differences: Vec<String>,
    absent: Vec<String>,
    digests: Option<Digests>,
}

#[derive(Deserialize, PartialEq)]
struct Digests {
    bundle: Option<Sha256>,
    with: Vec<Sha256>,
}

const SHOWN: usize = 25;

/// Or the report that says why nothing may run.
pub fn read(host: &mut Host, job: &Job, verification: &[u8]) -> Result<Result<Inputs, Report>, Stop> {
    let inputs = Inputs { has_scratch: job.scratch, ..Inputs::without_suite(host, job.with_count)? };
    let mut lines = finding::lines(&inputs.bundle.findings);
    let mut is_blocked = !lines.is_empty();
    if job.has_sign_off {
        let said: Verification =
            json::parse(verification).map_err(|error| Stop::Refused(format!("--sign-off: {error}")))?;
        // The folders were read once to verify, and again to be run.
        let sealed = Digests {
            bundle: inputs.bundle.digest(),
            with: inputs.with.iter().map(|it| it.digest).collect(),
        };
        let mut differences = said.differences;
        if said.status != "verified" && said.absent.is_empty() && differences.is_empty() {
            differences.push("it does not verify".into());
        } else if said.status == "verified" && said.digests != Some(sealed) {
            differences.push("it is not about this bundle and these --with folders, as they are now".into());
        }
        is_blocked |= !differences.is_empty();
        lines.extend(differences.iter().take(SHOWN).map(|it| labelled(Tone::Bad, "sign-off", it)));
        lines.extend(said.absent.iter().map(|it| labelled(Tone::Unsure, "sign-off", format!("needs {it}"))));
    }
    Ok(if lines.is_empty() { Ok(inputs) } else { Err(nothing_run(lines, is_blocked)) })
}

pub fn nothing_run(mut stderr: Vec<Line>, is_blocked: bool) -> Report {
    let (exit, tone, label) = if is_blocked {
        (Exit::Blocked, Tone::Bad, "blocked")
    } else {
        (Exit::Incomplete, Tone::Unsure, "incomplete")
    };
    stderr.push(labelled(tone, label, "the function was never called"));
    Report { exit, stdout: Output::Lines(Vec::new()), stderr, files: Files::None }
}
