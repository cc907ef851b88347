//! Further instances of the judge, which parse parts of a large file for the first. The host only carries bytes.

use probate_protocol::{Job, wire::Blobs};
use probate_sandbox::{
    error::Error,
    judge::{Judge, JudgeLimits},
};

pub struct ParseWorkers {
    limits: JudgeLimits,
    idle: Vec<Judge>,
    busy: Vec<Judge>,
}

impl ParseWorkers {
    /// More would wait longer for their parts than they save.
    const MAX_WORKERS: usize = 3;

    pub fn new(limits: JudgeLimits) -> Self {
        Self { limits, idle: Vec::new(), busy: Vec::new() }
    }

    /// Returns how many there are.
    pub fn start(&mut self, spare_jobs: usize) -> Result<usize, Error> {
        while self.idle.len() < spare_jobs.min(Self::MAX_WORKERS) {
            self.idle.push(Judge::within(self.limits)?);
        }
        Ok(self.idle.len())
    }

    pub fn delegate(&mut self, parts: &Blobs) -> Result<(), Error> {
        for part in parts {
            let mut judge = self.idle.pop().map_or_else(|| Judge::within(self.limits), Ok)?;
            judge.send(&Job::Assist, &[part])?;
            self.busy.push(judge);
        }
        Ok(())
    }

    /// A part can be nested deeply enough to stop its judge, and then it has no answer.
    pub fn gather(&mut self) -> Result<Blobs, Error> {
        let answer = |mut judge: Judge| match judge.receive() {
            Ok(((), mut blobs)) => {
                self.idle.push(judge);
                Ok(blobs.pop().unwrap_or_default())
            }
            Err(Error::JudgeCrashed(_) | Error::JudgeTime(_) | Error::JudgeMemory(_)) => Ok(Vec::new()),
            Err(error) => Err(error),
        };
        self.busy.drain(..).map(answer).collect()
    }
}
