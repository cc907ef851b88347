//! One question to the judge.

use probate_protocol::{
    testrun::{Answer, Job},
    wire::Blobs,
};
use probate_sandbox::judge::Judge;
use serde::de::DeserializeOwned;

use crate::error::{Code, Error};

pub fn ask<T: DeserializeOwned>(judge: &mut Judge, job: Job, blobs: &[&[u8]]) -> Result<(T, Blobs), Error> {
    send(judge, job, blobs)?;
    answer(judge)
}

pub fn send(judge: &mut Judge, job: Job, blobs: &[&[u8]]) -> Result<(), Error> {
    Ok(judge.send(&probate_protocol::Job::TestRun(Box::new(job)), blobs)?)
}

pub fn answer<T: DeserializeOwned>(judge: &mut Judge) -> Result<(T, Blobs), Error> {
    let (answer, blobs) = judge.receive::<Answer<T>>()?;
    Ok((answer.map_err(|why| Code::InvalidInput.says(why))?, blobs))
}
