//! Bytecode comes from instances of the subject in which no bundle code has run.
//!
//! So a file is compiled once however many probes import it, compiling can start on a spare core
//! before it is needed, and a bundle cannot put anything of its own making in the cache.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Arc, Condvar, Mutex, MutexGuard},
    time::{Duration, Instant},
};

use probate_protocol::{
    Hasher, Sha256,
    limits::{Limit, Limits},
    subject::{Compile, Deferred, Request},
};

use crate::{
    cache::Cache,
    embedded, engine,
    sealed::{Node, Tree},
    subject::Subject,
    subject_state::Bytecode,
    wasi::call::Reached,
};

/// The subject chooses what to ask for, so what is remembered for it needs a bound.
const REMEMBERED_BYTES: usize = 128 << 20;
const BYTES_PER_ENTRY: usize = 256;
const MAX_QUEUED: usize = 256;

pub struct Compiler {
    limits: Limits,
    cache: Option<Cache>,
    /// How many threads may compile ahead.
    helpers: usize,
    shared: Mutex<Shared>,
    finished: Condvar,
}

#[derive(Default)]
struct Shared {
    /// No bytecode yet means that some thread is compiling it.
    results: HashMap<Sha256, Option<Arc<[u8]>>>,
    remembered_bytes: usize,
    queue: VecDeque<Unit>,
    busy_helpers: usize,
    idle: Vec<Subject>,
}

/// A module, or one of its functions.
struct Unit {
    /// Covers everything that the bytecode depends on.
    key: Sha256,
    tree: Tree,
    request: Vec<u8>,
}

impl Unit {
    /// A file of the state is not compiled here: nothing private should reach the cache.
    fn find(tree: &Tree, path: &str, function: Option<Deferred>) -> Option<Self> {
        let (_, Node::File { sealed, watched }) =
            tree.find(path, true).ok().filter(|_| path.starts_with('/'))?
        else {
            return None;
        };
        let request =
            Request::Compile(Compile { path: path.to_owned(), watched: watched.to_vec(), function });
        let request = serde_json::to_vec(&request).ok()?;
        let mut key = Hasher::default();
        key.update(format!("{}{}", embedded::get().subject.sha256, sealed.sha256).as_bytes());
        key.update(&request);
        Some(Self { key: key.finish(), tree: tree.clone(), request })
    }
}

impl Compiler {
    pub fn new(limits: Limits, cache: Option<Cache>, helpers: usize) -> Arc<Self> {
        Arc::new(Self { limits, cache, helpers, shared: Mutex::default(), finished: Condvar::new() })
    }

    /// Starts compiling a module that the subject is likely to import.
    pub fn expect(self: &Arc<Self>, tree: &Tree, path: &str) {
        self.clone().warm(tree, path, None);
    }

    /// A subject that has its bytecode made here.
    pub fn subject(self: &Arc<Self>) -> Subject {
        Subject::new(self.limits, Some(self.clone()))
    }

    /// Drops what is still queued, and tidies the cache.
    pub fn finish(&self) {
        self.lock().queue.clear();
        self.cache.iter().for_each(Cache::close);
    }

    fn help(&self) {
        let mut shared = self.lock();
        while let Some(unit) = shared.queue.pop_front() {
            if !shared.results.contains_key(&unit.key) {
                // Whoever needs it will meet the same failure, and report it.
                let _ = self.make(
                    shared,
                    &unit,
                    Instant::now() + Duration::from_secs_f64(self.limits.probe_seconds),
                );
                shared = self.lock();
            }
        }
        shared.busy_helpers -= 1;
    }

    /// Empty if the source does not compile.
    fn wait_for(&self, unit: &Unit, deadline: Instant) -> wasmtime::Result<Arc<[u8]>> {
        let mut shared = self.lock();
        loop {
            let time_left = deadline.checked_duration_since(Instant::now()).ok_or(Reached(Limit::Time))?;
            shared = match shared.results.get(&unit.key) {
                Some(Some(bytecode)) => return Ok(bytecode.clone()),
                None => return self.make(shared, unit, deadline),
                // Another thread has it. Work that is queued is a better use of the wait.
                Some(None) => match shared.queue.pop_back() {
                    Some(other) if !shared.results.contains_key(&other.key) => {
                        let _ = self.make(shared, &other, deadline);
                        self.lock()
                    }
                    Some(_) => shared,
                    None => self.finished.wait_timeout(shared, time_left).expect("no thread panics").0,
                },
            };
        }
    }

    fn make(
        &self,
        mut shared: MutexGuard<Shared>,
        unit: &Unit,
        deadline: Instant,
    ) -> wasmtime::Result<Arc<[u8]>> {
        shared.results.insert(unit.key, None);
        let mut subject = shared.idle.pop().unwrap_or_else(|| Subject::new(self.limits, None));
        drop(shared);

        let cached = self.cache.as_ref().and_then(|cache| cache.get(unit.key));
        let made = cached.map_or_else(
            || {
                let bytecode = subject.compile(unit.tree.clone(), &unit.request, deadline)?;
                self.cache.iter().for_each(|cache| cache.put(unit.key, &bytecode));
                Ok(bytecode)
            },
            Ok,
        );
        let made = made.map(Arc::<[u8]>::from);

        let mut shared = self.lock();
        shared.idle.push(subject);
        shared.results.remove(&unit.key);
        if let Ok(bytecode) = &made {
            if shared.remembered_bytes > REMEMBERED_BYTES {
                shared.results.retain(|_, result| result.is_none());
                shared.remembered_bytes = 0;
            }
            shared.remembered_bytes += bytecode.len() + BYTES_PER_ENTRY;
            shared.results.insert(unit.key, Some(bytecode.clone()));
        }
        self.finished.notify_all();
        made
    }

    fn lock(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().expect("no thread panics")
    }
}

impl Bytecode for Compiler {
    fn warm(self: Arc<Self>, tree: &Tree, path: &str, function: Option<Deferred>) {
        let Some(unit) = Unit::find(tree, path, function) else { return };
        let mut shared = self.lock();
        if self.helpers == 0 || shared.queue.len() == MAX_QUEUED || shared.results.contains_key(&unit.key) {
            return;
        }
        shared.queue.push_back(unit);
        let this = self.clone();
        if shared.busy_helpers < self.helpers && engine::spawn(move || this.help()).is_ok() {
            shared.busy_helpers += 1;
        }
    }

    fn bytecode(
        &self,
        tree: &Tree,
        path: &str,
        function: Option<Deferred>,
        deadline: Instant,
    ) -> Option<wasmtime::Result<Arc<[u8]>>> {
        Unit::find(tree, path, function).map(|unit| self.wait_for(&unit, deadline))
    }
}
