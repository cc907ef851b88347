//! The time that mutation may take, and how far it has come. No mutant's fate depends on either.

use std::{cell::Cell, io};

use probate_protocol::bundle::{Exercise, Extent, Progress};

use crate::{host::Host, live::Ran};

/// Kept back from `--total-timeout`, to write the result in.
const ENDING_MICROS: u64 = 3_000_000;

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
    /// When the clock was last looked at, and the longest that it has gone without a look.
    looked: Cell<u64>,
    longest: Cell<u64>,
}

impl Pace {
    pub fn start(host: &mut Host, options: &Exercise, ran: &Ran) -> io::Result<Self> {
        match options.extent {
            Extent::AsRecorded(most) => Ok(Self {
                most: most.and_then(|it| it.try_into().ok()).unwrap_or(usize::MAX),
                ..Self::untimed()
            }),
            Extent::ByTheClock => Self::within(host, options.mutation.seconds.unwrap_or(f64::INFINITY), ran),
        }
    }

    fn untimed() -> Self {
        Self {
            ends: None,
            most: usize::MAX,
            wave: (0, 0),
            done: 0,
            total: 0,
            looked: 0.into(),
            longest: 0.into(),
        }
    }

    /// It also ends before `--total-timeout`, which would leave nothing to show, but no sooner than it must.
    pub fn within(host: &mut Host, seconds: f64, ran: &Ran) -> io::Result<Self> {
        let time = host.time()?;
        let allowed =
            (time.left_micros - ENDING_MICROS.min(time.left_micros / 4)).min((seconds * 1e6) as u64);
        let imports = ran.groups.iter().filter_map(|it| it.import.witness.as_ref());
        Ok(Self {
            ends: Some(time.spent_micros + allowed),
            looked: time.spent_micros.into(),
            longest: imports.map(|it| it.micros).max().unwrap_or(0).into(),
            ..Self::untimed()
        })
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
        let Some(ends) = self.ends else { return Ok(false) };
        let time = host.time()?;
        let since = time.spent_micros - self.looked.replace(time.spent_micros);
        self.longest.set(self.longest.get().max(since));
        Ok(time.spent_micros >= ends || time.left_micros <= 2 * self.longest.get())
    }

    pub fn show(&self, host: &mut Host, done_in_wave: usize) -> io::Result<()> {
        let progress = Progress::Mutants { done: self.done + done_in_wave as u64, total: self.total };
        if self.total > 0 { host.progress(progress) } else { Ok(()) }
    }
}
