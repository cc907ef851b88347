//! One question to the judge.

use probate_protocol::{
    testrun::{Answer, Job},
    wire::Blobs,
};
use probate_sandbox::judge::Judge;
use serde::de::DeserializeOwned;

use crate::error::{Code, Error};

pub fn ask<T: DeserializeOwned>(judge: &mut Judge, job: Job, blobs: &[&[u8]]) -> Result<(T, Blobs), Error> {
    judge.send(&probate_protocol::Job::TestRun(Box::new(job)), blobs)?;
    let (answer, blobs) = judge.receive::<Answer<T>>()?;
    Ok((answer.map_err(|why| Code::InvalidInput.says(why))?, blobs))
}
