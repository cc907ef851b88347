//! The time that mutation may take, and how far it has come. No mutant's fate depends on either.

use std::io;

use probate_protocol::bundle::{Exercise, Extent, Progress};

use crate::host::Host;

/// With this much time left, a wave that is lost costs little, and a larger one saves imports.
const AMPLE_MICROS: u64 = 600_000_000;
const AMPLE_WAVE: usize = 256;

pub struct Pace {
    /// By the job's clock. Absent in a replay.
    ends: Option<u64>,
    /// Where the recorded run stopped.
    most: usize,
    /// The size of the last wave, and when it began.
    wave: (usize, u64),
    done: u64,
    total: u64,
}

impl Pace {
    pub fn start(host: &mut Host, options: &Exercise) -> io::Result<Self> {
        match options.extent {
            Extent::AsRecorded(most) => Ok(Self {
                most: most.and_then(|it| it.try_into().ok()).unwrap_or(usize::MAX),
                ..Self::untimed()
            }),
            Extent::ByTheClock => Self::within(host, options.mutation.seconds.unwrap_or(f64::INFINITY)),
        }
    }

    pub fn untimed() -> Self {
        Self { ends: None, most: usize::MAX, wave: (0, 0), done: 0, total: 0 }
    }

    /// It also ends well before `--total-timeout`, which would leave nothing to show.
    pub fn within(host: &mut Host, seconds: f64) -> io::Result<Self> {
        let time = host.time()?;
        let allowed = (time.left_micros - time.left_micros / 4).min((seconds * 1e6) as u64);
        Ok(Self { ends: Some(time.spent_micros + allowed), ..Self::untimed() })
    }

    /// How many of them to try, if time allows.
    pub fn expect(&mut self, mutants: usize) -> usize {
        self.total = mutants.min(self.most) as u64;
        self.total as usize
    }

    /// Its size: twice the last, unless that could take more than a third of the time that is left.
    pub fn next_wave(&mut self, host: &mut Host, done: usize) -> io::Result<usize> {
        self.done = done as u64;
        let Some(ends) = self.ends else { return Ok(usize::MAX) };
        let (now, (last, began)) = (host.time()?.spent_micros, self.wave);
        let left = ends.saturating_sub(now);
        let size = match last {
            0 if left > AMPLE_MICROS => AMPLE_WAVE,
            0 => 1,
            _ => (left / 3 / ((now - began) / last as u64).max(1)).clamp(1, 2 * last as u64) as usize,
        };
        self.wave = (size, now);
        Ok(size)
    }

    pub fn is_over(&self, host: &mut Host) -> io::Result<bool> {
        self.ends.map_or(Ok(false), |ends| Ok(host.time()?.spent_micros >= ends))
    }

    pub fn show(&self, host: &mut Host, done_in_wave: usize) -> io::Result<()> {
        let progress = Progress::Mutants { done: self.done + done_in_wave as u64, total: self.total };
        if self.total > 0 { host.progress(progress) } else { Ok(()) }
    }
}
