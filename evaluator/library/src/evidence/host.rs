//! Answers what the judge asks, until it concludes.

use probate_protocol::{
    bundle::Conclusion,
    evidence::{Ask, Job},
    wire::{Blobs, slices},
};
use probate_sandbox::judge::Judge;

use super::{key::Key, replay::Replayer};
use crate::{
    error::Error,
    files::clerk::{Clerk, ungranted},
};

pub fn serve(
    job: Job,
    documents: Blobs,
    clerk: &mut Clerk,
    mut replayer: Option<Replayer>,
    key: Option<&Key>,
) -> Result<(Conclusion, Blobs), Error> {
    let mut judge = Judge::start()?;
    judge.send(&probate_protocol::Job::Evidence(Box::new(job)), &slices(&documents))?;
    drop(documents);
    loop {
        let (ask, blobs) = judge.receive()?;
        match (ask, key, blobs.as_slice()) {
            (Ask::Files { place, names, keep }, ..) => {
                let (found, contents) = clerk.look(place, names, keep)?;
                judge.send(&found, &slices(&contents))?;
            }
            (Ask::Tree(folder), ..) => judge.send(&clerk.tree(folder)?, &[])?,
            (Ask::Replay(replay), ..) => {
                let outcome = replayer.take().ok_or_else(ungranted)?.run(&replay)?;
                judge.send(&outcome.as_ref().err(), &slices(outcome.as_deref().unwrap_or_default()))?;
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
