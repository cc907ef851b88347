//! Has the judge deal a run's units into parts.

use std::path::PathBuf;

use probate_protocol::{
    testrun::{
        Job,
        command::{Suite, kept},
        request::Request,
    },
    wire::{Blobs, slices},
};
use probate_sandbox::judge::Judge;

use super::ask::ask;
use crate::{error::Error, files::read};

/// The receipts that `--durations` names. In a folder of many suites, that of `suite` if it has one.
pub fn durations(paths: &[PathBuf], suite: Option<&str>) -> Result<Blobs, Error> {
    let receipt = |path: &PathBuf| match suite {
        _ if !path.is_dir() => Some(path.clone()),
        Some(suite) => Some(path.join(kept::SUITES).join(suite).join(kept::RECEIPT)).filter(|it| it.exists()),
        None => {
            let of_first_runner = path.join(kept::SUITES).join(Suite::TYPED).join(kept::RECEIPT);
            Some(if of_first_runner.exists() { of_first_runner } else { path.join(kept::RECEIPT) })
        }
    };
    paths.iter().filter_map(receipt).map(|path| read::evidence("--durations", &path)).collect()
}

/// Returns whether the request is now for a listing, which must run first.
pub fn deal(judge: &mut Judge, request: &mut Request, receipts: &Blobs, listed: bool) -> Result<bool, Error> {
    if request.shard.is_some() {
        let bare =
            Request { runner: request.runner.clone(), shard: request.shard.take(), ..Request::default() };
        request.shard = Some(ask(judge, Job::Deal { request: Box::new(bare), listed }, &slices(receipts))?.0);
    }
    Ok(request.shard.as_ref().is_some_and(|shard| shard.listing))
}
