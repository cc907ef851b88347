//! All that the subject's calls can touch.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use probate_protocol::{
    bundle::Outside,
    limits::{Limit, Limits},
    subject::Deferred,
};
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};
use wasmtime::ResourceLimiter;
use wasmtime_wasi::{WasiCtxBuilder, p1::WasiP1Ctx};

use crate::{
    engine::processor_time,
    error::Error,
    meter::Meter,
    sealed::{Tree, descriptors::Files},
    wasi::{call::Reached, clock::Clock},
};

/// Where the subject's bytecode comes from.
pub trait Bytecode: Send + Sync {
    /// Starts compiling on another thread, if one is allowed.
    fn warm(self: Arc<Self>, tree: &Tree, path: &str, function: Option<Deferred>);

    /// Nothing if `path` is not a sealed file.
    fn bytecode(
        &self,
        tree: &Tree,
        path: &str,
        function: Option<Deferred>,
        deadline: Instant,
    ) -> Option<wasmtime::Result<Arc<[u8]>>>;
}

/// What one task leaves to those that start from it.
pub struct Start {
    pub files: Files,
    pub clock: Clock,
    /// Differs before and after the import, so that a probe does not draw the import's numbers again.
    pub seed: u64,
}

impl Start {
    pub fn new(tree: Tree, now: u64) -> Self {
        Self { files: Files::new(tree), clock: Clock::starting_at(now), seed: 0 }
    }
}

/// What the host keeps for one task. Each task gets a new one, unless it carries on from the last.
pub struct SubjectState {
    pub plumbing: WasiP1Ctx,
    pub files: Files,
    pub clock: Clock,
    pub refused_writes: u64,
    pub first_write: Option<String>,
    pub files_opened: u64,
    pub clock_reads: u64,
    pub outside: Outside,
    pub output: Vec<u8>,
    /// Absent in the instances that compile.
    pub compiler: Option<Arc<dyn Bytecode>>,
    pub deadline: Instant,
    /// The processor time at which this thread's budget ends.
    pub budget_ends: Option<Duration>,
    /// Processor time that this thread spent compiling for the task, which no budget covers.
    pub compiling: Duration,
    pub meter: Meter,
    memory_bytes: u64,
}

impl SubjectState {
    pub fn new(from: &Start, tree: Tree, limits: &Limits, compiler: Option<Arc<dyn Bytecode>>) -> Self {
        let mut files = from.files.clone();
        files.tree = tree;
        Self {
            plumbing: WasiCtxBuilder::new()
                .secure_random(Xoshiro256PlusPlus::seed_from_u64(from.seed))
                .build_p1(),
            files,
            clock: from.clock,
            refused_writes: 0,
            first_write: None,
            files_opened: 0,
            clock_reads: 0,
            outside: Outside::default(),
            output: Vec::new(),
            compiler,
            deadline: Instant::now() + Duration::from_secs_f64(limits.probe_seconds),
            budget_ends: None,
            compiling: Duration::ZERO,
            meter: Meter::default(),
            memory_bytes: limits.probe_memory_bytes,
        }
    }

    /// For a task that carries on: new counts and a new deadline, with the same descriptors, clock and random bytes.
    pub fn renew(&mut self, tree: Tree, limits: &Limits) {
        self.files.tree = tree;
        (self.refused_writes, self.files_opened, self.clock_reads) = (0, 0, 0);
        (self.outside, self.output, self.compiling, self.meter) = Default::default();
        self.deadline = Instant::now() + Duration::from_secs_f64(limits.probe_seconds);
    }

    pub fn is_out_of_time(&self) -> bool {
        Instant::now() >= self.deadline
            || self.budget_ends.is_some_and(|end| processor_time() >= end + self.compiling)
    }
}

impl ResourceLimiter for SubjectState {
    fn memory_growing(&mut self, _: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        // A trap and not a refusal, which Python could catch as `MemoryError`.
        if desired as u64 > self.memory_bytes { Err(Reached(Limit::Memory).into()) } else { Ok(true) }
    }

    fn memory_grow_failed(&mut self, error: wasmtime::Error) -> wasmtime::Result<()> {
        Error::within(&error).map_or(Ok(()), |error| Err(error.into()))
    }

    fn table_growing(&mut self, current: usize, _: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(current == 0)
    }
}
