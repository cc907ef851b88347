//! Answers what the judge asks, until it concludes.

use std::{
    fs::File,
    io::{self, Read},
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
};

use nix::libc::{O_NOCTTY, O_NONBLOCK};
use probate_protocol::{
    Hasher, Sha256,
    bundle::{Conclusion, RelativePath},
    evidence::{Ask, EVIDENCE_BYTES, Found, Job, Place},
    wire::Blobs,
};

use super::{Key, Sources, replay};
use crate::{Error, sandbox::Judge, testrun::files::folder_of};

pub fn serve(
    job: Job,
    documents: Blobs,
    files: &[PathBuf],
    sources: &Sources,
    key: Option<&Key>,
) -> Result<(Conclusion, Blobs), Error> {
    let ungranted = || Error::Tool("the judge asked for something that was not granted".into());
    let mut judge = Judge::start()?;
    judge.send(&probate_protocol::Job::Evidence(Box::new(job)), &slices(&documents))?;
    drop(documents);
    loop {
        let (ask, blobs) = judge.receive()?;
        match (ask, key, blobs.as_slice()) {
            (Ask::Files { place, names, keep }, ..) => {
                let folder = match &place {
                    Place::Reports { planned } => {
                        Some(sources.reports.as_deref().unwrap_or(planned.as_ref()))
                    }
                    Place::Root => sources.root.as_deref(),
                    Place::Records { beside } => {
                        sources.records.as_deref().or(files.get(*beside).map(|it| folder_of(it)))
                    }
                };
                let (found, contents) = look(folder.ok_or_else(ungranted)?, &names, keep);
                judge.send(&found, &slices(&contents))?;
            }
            (Ask::Replay(choices), ..) => {
                let bundle = sources.bundle.as_deref().ok_or_else(ungranted)?;
                answer(&mut judge, replay::records(bundle, &choices)?)?;
            }
            (Ask::Inspect, ..) => {
                answer(&mut judge, replay::inspection(sources.bundle.as_deref().ok_or_else(ungranted)?)?)?
            }
            (Ask::Sign, Some(key), [message]) => {
                judge.send(&key.digest()?, &[&key.sign(message).ok_or_else(ungranted)?])?;
            }
            (Ask::CheckSignature, Some(key), [message, signature]) => {
                judge.send(&(key.digest()?, key.made(signature, message)), &[])?;
            }
            (Ask::Conclude(conclusion), ..) => return Ok((conclusion, blobs)),
            (Ask::Sign | Ask::CheckSignature, ..) => return Err(ungranted()),
        }
    }
}

fn answer(judge: &mut Judge, outcome: Result<Blobs, String>) -> Result<(), Error> {
    judge.send(&outcome.as_ref().err(), &slices(outcome.as_deref().unwrap_or_default()))
}

fn slices(blobs: &[Vec<u8>]) -> Vec<&[u8]> {
    blobs.iter().map(Vec::as_slice).collect()
}

/// Links are followed, as they were when the pins were made. A file counts only if its digest is the recorded one.
fn look(folder: &Path, names: &[RelativePath], keep: bool) -> (Vec<Found>, Blobs) {
    let (mut contents, mut room) = (Blobs::new(), EVIDENCE_BYTES);
    let mut read = |path: &Path| -> io::Result<Found> {
        if !path.metadata()?.is_file() {
            return Ok(Found::Unreadable);
        }
        let file = File::options().read(true).custom_flags(O_NONBLOCK | O_NOCTTY).open(path)?;
        // No more than its stated length, since some files of the kernel's have no end.
        let len = file.metadata()?.len();
        if !keep {
            let mut hasher = Hasher::default();
            let len = io::copy(&mut file.take(len), &mut hasher)?;
            return Ok(Found::File { sha256: hasher.finish(), len });
        }
        let Some(left) = room.checked_sub(len) else { return Ok(Found::TooLarge) };
        let mut bytes = Vec::new();
        file.take(len).read_to_end(&mut bytes)?;
        let found = Found::File { sha256: Sha256::of(&bytes), len: bytes.len() as u64 };
        room = left;
        contents.push(bytes);
        Ok(found)
    };
    let found = names.iter().map(|name| match read(&folder.join(name.as_str())) {
        Ok(found) => found,
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            Found::Absent
        }
        Err(_) => Found::Unreadable,
    });
    (found.collect(), contents)
}
