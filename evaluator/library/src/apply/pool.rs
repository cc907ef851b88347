//! Runs calls on several threads, and hands their results back in order. A further thread reads the input, so that
//! waiting for more of it never holds an answer back.

use std::{
    collections::VecDeque,
    sync::{Arc, Condvar, Mutex, MutexGuard},
    thread,
    time::{Duration, Instant},
};

use probate_protocol::bundle::apply::Piece;
use probate_sandbox::{compiler::Compiler, engine, error::Error as Hosting};

use super::lane::{Call, Lane, Ran};
use crate::{error::Error, files::streams::Inlet};

/// Results are handed back when there are this many, or after [`PATIENCE`], or when no more will come.
const BATCH: usize = 256;
const PATIENCE: Duration = Duration::from_millis(20);
/// Behind a slow call, the others stop once their answers take this much.
const MAX_HELD_BYTES: usize = 16 << 20;

type Input = Result<(Piece, Vec<u8>), Error>;

pub struct Pool {
    shared: Arc<Shared>,
    lanes: Vec<Arc<Mutex<Lane>>>,
    threads: usize,
    deadline: Instant,
}

#[derive(Default)]
struct Shared {
    queue: Mutex<Queue>,
    has_work: Condvar,
    has_news: Condvar,
    wants_input: Condvar,
}

#[derive(Default)]
struct Queue {
    waiting: VecDeque<Call>,
    /// A place for each call that has been started, and not yet handed back.
    started: VecDeque<Option<Result<Ran, Hosting>>>,
    handed_back: usize,
    held_bytes: usize,
    input: Option<Input>,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().expect("no thread panics")
    }

    fn work(&self, lane: &Mutex<Lane>) {
        let mut queue = self.lock();
        loop {
            let is_idle = |it: &mut Queue| it.waiting.is_empty() || it.held_bytes > MAX_HELD_BYTES;
            queue = self.has_work.wait_while(queue, is_idle).expect("no thread panics");
            let Some(call) = queue.waiting.pop_front() else { continue };
            let number = queue.handed_back.wrapping_add(queue.started.len());
            queue.started.push_back(None);
            drop(queue);
            let ran = lane.lock().expect("no thread panics").run(call);
            queue = self.lock();
            queue.held_bytes += size(&ran);
            let place = number.wrapping_sub(queue.handed_back);
            queue.started[place] = Some(ran);
            if queue.waiting.is_empty()
                || place >= BATCH && place.is_multiple_of(BATCH / 4)
                || queue.held_bytes > MAX_HELD_BYTES
            {
                self.has_news.notify_one();
            }
        }
    }

    fn read(&self, mut inlet: Inlet) {
        loop {
            let input = inlet();
            let is_last = matches!(input, Ok((Piece::End, _)) | Err(_));
            let mut queue =
                self.wants_input.wait_while(self.lock(), |it| it.input.is_some()).expect("no thread panics");
            queue.input = Some(input);
            self.has_news.notify_one();
            if is_last {
                return;
            }
        }
    }
}

fn size(ran: &Result<Ran, Hosting>) -> usize {
    ran.as_ref().map_or(0, |(_, answer)| answer.len())
}

impl Pool {
    /// Its threads last as long as the process, which has nothing else to do.
    pub fn new(compiler: &Arc<Compiler>, jobs: usize, deadline: Instant) -> Self {
        let lanes = (0..jobs).map(|_| Arc::new(Mutex::new(Lane::new(compiler.clone(), deadline)))).collect();
        Self { shared: Arc::default(), lanes, threads: 0, deadline }
    }

    pub fn read_from(&self, inlet: Inlet) -> Result<(), Hosting> {
        let shared = self.shared.clone();
        thread::Builder::new().spawn(move || shared.read(inlet)).map(drop).map_err(Hosting::no_thread)
    }

    pub fn is_idle(&self) -> bool {
        let queue = self.shared.lock();
        queue.waiting.is_empty() && queue.started.is_empty()
    }

    /// On this thread. Only while the pool is idle.
    pub fn run_here(&self, call: Call) -> Result<Ran, Hosting> {
        self.lanes[0].lock().expect("no thread panics").run(call)
    }

    pub fn queue(&mut self, calls: Vec<Call>) -> Result<(), Hosting> {
        let mut queue = self.shared.lock();
        queue.waiting.extend(calls);
        while self.threads < self.lanes.len().min(queue.waiting.len() + queue.started.len()) {
            let (shared, lane) = (self.shared.clone(), self.lanes[self.threads].clone());
            match engine::guest_thread().spawn(move || shared.work(&lane)) {
                Ok(_) => self.threads += 1,
                Err(error) if self.threads == 0 => return Err(Hosting::no_thread(error)),
                // The others do its share.
                Err(_) => self.lanes.truncate(self.threads),
            }
        }
        self.shared.has_work.notify_all();
        Ok(())
    }

    /// Waits for results or for input. With neither to wait for, it returns at once.
    pub fn wait(&self, wants_input: bool) -> Result<(Vec<Ran>, Option<Input>), Hosting> {
        let (began, mut queue) = (Instant::now(), self.shared.lock());
        let ready = loop {
            let time_left = self.deadline.checked_duration_since(Instant::now()).ok_or(Hosting::OutOfTime)?;
            let ready = queue.started.iter().take_while(|it| it.is_some()).count();
            let outstanding = queue.waiting.len() + queue.started.len();
            let is_due = ready == outstanding
                || ready >= BATCH
                || queue.held_bytes > MAX_HELD_BYTES
                || began.elapsed() >= PATIENCE;
            if ready > 0 && is_due || if wants_input { queue.input.is_some() } else { outstanding == 0 } {
                break ready;
            }
            let pause = if outstanding == 0 { time_left } else { PATIENCE };
            queue = self.shared.has_news.wait_timeout(queue, pause).expect("no thread panics").0;
        };
        let ran: Vec<_> = queue.started.drain(..ready).flatten().collect();
        queue.handed_back = queue.handed_back.wrapping_add(ready);
        queue.held_bytes -= ran.iter().map(size).sum::<usize>();
        self.shared.has_work.notify_all();
        let input = queue.input.take_if(|_| wants_input).inspect(|_| self.shared.wants_input.notify_one());
        Ok((ran.into_iter().collect::<Result<_, _>>()?, input))
    }
}
