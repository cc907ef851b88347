//! Time passes only when the guest looks at it or sleeps, so a run is repeatable and a sleep costs nothing.

use wasmtime::{Caller, Linker};
use wasmtime_wasi::p1::types::{
    Clockid, Errno, Event, EventFdReadwrite, Eventrwflags, Eventtype, Subclockflags, Subscription,
    SubscriptionU,
};
use wiggle::{GuestMemory, GuestPtr};

use super::call::{Failure, MAX_VECTORS, MODULE, serve};
use crate::subject_state::SubjectState;

/// What one look at the clock takes, in nanoseconds. A loop that waits for it to move does end.
const STEP: u64 = 10_000;

#[derive(Clone, Copy)]
pub struct Clock {
    start: u64,
    elapsed: u64,
}

impl Clock {
    pub fn starting_at(seconds: u64) -> Self {
        Self { start: seconds.saturating_mul(1_000_000_000), elapsed: 0 }
    }

    /// When every file in the sealed tree was last changed.
    pub fn start(&self) -> u64 {
        self.start
    }

    fn read(&self, id: Clockid) -> u64 {
        if id == Clockid::Realtime { self.start.saturating_add(self.elapsed) } else { self.elapsed }
    }

    fn advance(&mut self, nanoseconds: u64) {
        self.elapsed = self.elapsed.saturating_add(nanoseconds);
    }

    /// No descriptor ever blocks, so the guest waits only if it asks about clocks alone.
    fn poll(
        &mut self,
        memory: &mut GuestMemory,
        asked: u32,
        events: u32,
        count: u32,
    ) -> Result<u32, Failure> {
        (1..=MAX_VECTORS).contains(&count).then_some(()).ok_or(Errno::Inval)?;
        let mut waits = Vec::new();
        for subscription in GuestPtr::<[Subscription]>::new((asked, count)).iter() {
            let Subscription { userdata, u } = memory.read(subscription?)?;
            waits.push(match u {
                SubscriptionU::Clock(it) if it.flags.contains(Subclockflags::SUBSCRIPTION_CLOCK_ABSTIME) => {
                    (it.timeout.saturating_sub(self.read(it.id)), userdata, Eventtype::Clock)
                }
                SubscriptionU::Clock(it) => (it.timeout, userdata, Eventtype::Clock),
                SubscriptionU::FdRead(_) => (0, userdata, Eventtype::FdRead),
                SubscriptionU::FdWrite(_) => (0, userdata, Eventtype::FdWrite),
            });
        }
        let shortest = waits.iter().map(|(wait, ..)| *wait).min().unwrap_or(0);
        self.advance(shortest);
        waits.retain(|(wait, ..)| *wait == shortest);
        for (index, &(_, userdata, type_)) in (0..).zip(&waits) {
            let fd_readwrite = EventFdReadwrite { nbytes: 0, flags: Eventrwflags::empty() };
            let event = Event { userdata, error: Errno::Success, type_, fd_readwrite };
            memory.write(GuestPtr::<Event>::new(events).add(index)?, event)?;
        }
        Ok(waits.len() as u32)
    }
}

pub fn link(linker: &mut Linker<SubjectState>) -> wasmtime::Result<()> {
    linker.func_wrap(
        MODULE,
        "clock_time_get",
        |mut caller: Caller<SubjectState>, id: u32, _precision: u64, out| {
            serve(&mut caller, |state, memory| {
                let now = state.clock.read(id.try_into()?);
                state.clock.advance(STEP);
                state.clock_reads += 1;
                Ok(memory.write(GuestPtr::new(out), now)?)
            })
        },
    )?;
    linker.func_wrap(MODULE, "clock_res_get", |mut caller: Caller<SubjectState>, _id: u32, out| {
        serve(&mut caller, |_, memory| Ok(memory.write(GuestPtr::new(out), STEP)?))
    })?;
    linker.func_wrap(
        MODULE,
        "poll_oneoff",
        |mut caller: Caller<SubjectState>, asked, events, count, out| {
            serve(&mut caller, |state, memory| {
                let ready = state.clock.poll(memory, asked, events, count)?;
                Ok(memory.write(GuestPtr::new(out), ready)?)
            })
        },
    )?;
    Ok(())
}
