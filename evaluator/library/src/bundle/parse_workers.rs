//! Further instances of the judge, which parse parts of a large file for the first. The host only carries bytes.

use probate_protocol::{Job, wire::Blobs};

use crate::{Error, sandbox::Judge};

#[derive(Default)]
pub struct Assistants {
    idle: Vec<Judge>,
    busy: Vec<Judge>,
}

impl Assistants {
    /// More would wait longer for their parts than they save.
    const MAX_WORKERS: usize = 3;

    /// Returns how many there are.
    pub fn start(&mut self, spare_jobs: usize) -> Result<usize, Error> {
        while self.idle.len() < spare_jobs.min(Self::MAX_WORKERS) {
            self.idle.push(Judge::start()?);
        }
        Ok(self.idle.len())
    }

    pub fn delegate(&mut self, parts: &Blobs) -> Result<(), Error> {
        for part in parts {
            let mut judge = self.idle.pop().map_or_else(Judge::start, Ok)?;
            judge.send(&Job::Assist, &[part])?;
            self.busy.push(judge);
        }
        Ok(())
    }

    /// A part can be nested deeply enough to stop its judge, and then it has no answer.
    pub fn gather(&mut self) -> Blobs {
        let answer = |mut judge: Judge| {
            let ((), mut blobs) = judge.receive().ok()?;
            self.idle.push(judge);
            blobs.pop()
        };
        self.busy.drain(..).map(answer).map(Option::unwrap_or_default).collect()
    }
}
