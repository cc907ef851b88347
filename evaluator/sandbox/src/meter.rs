//! Counts the steps of each call in a batch, and stops the call that takes too many.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use probate_protocol::limits::Limit;
use wasmtime::{AsContextMut, Caller, Global, Linker};

use crate::{subject_state::SubjectState, wasi::call::Reached};

/// What a task is allowed.
#[derive(Clone, Default)]
pub struct Allowance {
    pub calls: usize,
    /// For each call.
    pub steps: Option<u64>,
    /// Once it is set, the task ends as if its time were up.
    pub interrupted: Option<Arc<AtomicBool>>,
}

#[derive(Default)]
pub struct Reading {
    /// Of each call that ended.
    pub costs: Vec<u64>,
    pub is_over_limit: bool,
    pub steps: u64,
}

#[derive(Default)]
pub(crate) struct Meter {
    pub allowance: Allowance,
    /// The global that the subject's loops add to. It is zero when a task starts.
    pub counter: Option<Global>,
    /// The time that each call has, and when the whole run must end.
    pub time: Option<(Duration, Instant)>,
    pub reading: Reading,
    /// The count at which the call that is running began.
    began: Option<u64>,
}

/// Reads the counter, and says whether the task must stop.
pub(crate) fn look(mut store: impl AsContextMut<Data = SubjectState>) -> bool {
    let mut store = store.as_context_mut();
    let steps = store.data().meter.counter.and_then(|counter| counter.get(&mut store).i64()).unwrap_or(0);
    let Meter { allowance, reading, began, .. } = &mut store.data_mut().meter;
    reading.steps = steps.cast_unsigned();
    // The same count, however late the limit was noticed.
    if let Some(end) = began.zip(allowance.steps).map(|(began, limit)| began.saturating_add(limit)) {
        reading.is_over_limit = reading.steps > end;
        reading.steps = reading.steps.min(end);
    }
    reading.is_over_limit || allowance.interrupted.as_ref().is_some_and(|it| it.load(Ordering::Relaxed))
}

/// `probate.lap`, which the subject calls before each call of a batch and after the last. Beyond that it does nothing.
pub(crate) fn link(linker: &mut Linker<SubjectState>) -> wasmtime::Result<()> {
    linker.func_wrap("probate", "lap", |mut caller: Caller<SubjectState>| -> wasmtime::Result<()> {
        if look(&mut caller) || caller.data().refused_writes > 0 {
            return Err(Reached(Limit::Time).into());
        }
        let SubjectState { meter, deadline, .. } = caller.data_mut();
        let Reading { costs, steps, .. } = &mut meter.reading;
        costs.extend(meter.began.take().map(|began| *steps - began));
        if let Some((timeout, not_after)) = meter.time.filter(|_| costs.len() < meter.allowance.calls) {
            meter.began = Some(*steps);
            *deadline = not_after.min(Instant::now() + timeout);
        }
        Ok(())
    })?;
    Ok(())
}
