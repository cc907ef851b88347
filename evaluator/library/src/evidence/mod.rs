//! `verify` and `attest`. The evaluator reads, signs and writes; the judge parses and decides.
//!
//! | Module | Job |
//! | --- | --- |
//! | `flags` | the command line |
//! | `host` | answers what the judge asks |
//! | `replay` | has a bundle checked again, in a process of its own |
//! | `key` | reads a P-256 key, which no guest ever sees |

mod flags;
mod host;
mod key;
mod replay;

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use probate_protocol::{
    bundle::Conclusion,
    evidence::{EVIDENCE_BYTES, Job},
    exit::Exit,
};

pub use flags::Command;
use flags::{Attest, Sources, Verify};
use key::Key;

use crate::{Error, bundle::terminal, outputs, sandbox, testrun::files};

const ATTESTATION_START: &str = "{\n  \"mediaType\": \"application/vnd.dev.sigstore.bundle";

pub fn run(command: Command) -> Result<Exit, Error> {
    match command {
        Command::Verify(Verify { files, key, sources }) => {
            examine(&files, &sources, key.as_deref().map(Key::public).transpose()?, None)
        }
        Command::Attest(Attest { file, key, out, sources }) => {
            let inputs: Vec<&Path> = [&*file, &key].into_iter().chain(sources.inputs()).collect();
            outputs::keep_clear("--out", &out, &inputs)?;
            if out.exists() && !out.is_file() || outputs::holds_other_than(&out, &[ATTESTATION_START]) {
                return Err(Error::Operator(format!(
                    "--out {} already holds something else; name another file",
                    out.display()
                )));
            }
            examine(&[file], &sources, Some(Key::private(&key)?), Some(&out))
        }
    }
}

fn examine(
    files: &[PathBuf],
    sources: &Sources,
    key: Option<Key>,
    out: Option<&Path>,
) -> Result<Exit, Error> {
    sources.check_they_exist()?;
    let mut documents = files.iter().map(|path| read("the evidence", path)).collect::<Result<Vec<_>, _>>()?;
    documents.extend(sources.plan.as_deref().map(|path| files::read("--plan", path)).transpose()?);
    let job = Job {
        files: files.iter().map(|path| path.display().to_string()).collect(),
        given: sources.given(matches!(key, Some(Key::Public(_)))),
        require_pass: sources.require_pass,
        json: sources.json,
        sign: out.is_some(),
        guests: sandbox::guest_digests(),
    };
    let (report, signed) = match host::serve(job, documents, files, sources, key.as_ref())? {
        (Conclusion::Reached(report), signed) => (report, signed),
        (Conclusion::Refused(why), _) => return Err(Error::Operator(why)),
    };
    if let Some((out, attestation)) = out.zip(signed.first()) {
        let written =
            fs::create_dir_all(files::folder_of(out)).and_then(|()| files::replace(out, attestation));
        written.map_err(Error::at("--out", out))?;
    }
    terminal::print(&report)?;
    Ok(report.exit)
}

/// One byte more than the limit is read, so that the judge can refuse the document by its size.
pub fn read(what: &str, path: &Path) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let mut read = || -> io::Result<_> { File::open(path)?.take(EVIDENCE_BYTES + 1).read_to_end(&mut bytes) };
    read().map_err(Error::at(what, path))?;
    Ok(bytes)
}
