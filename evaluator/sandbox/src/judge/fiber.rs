//! A judge that takes turns with its host on one thread. It runs on a stack of its own while the host waits to
//! read, and pauses after each write. Waking another thread for every message would cost more than a small call.

use std::{
    collections::VecDeque,
    future::poll_fn,
    io::{self, Read, Write},
    pin::Pin,
    sync::{Arc, Mutex, MutexGuard},
    task::{Context, Poll, Waker},
};

use crate::error::Error;

/// In place of a pipe. It never blocks: the writer has had its turn, so an empty one has ended.
#[derive(Clone, Default)]
pub struct Queue(Arc<Mutex<VecDeque<u8>>>);

impl Queue {
    fn lock(&self) -> MutexGuard<'_, VecDeque<u8>> {
        self.0.lock().expect("no thread panics")
    }
}

impl Read for Queue {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.lock().read(buffer)
    }
}

impl Write for Queue {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.lock().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

type Running = Pin<Box<dyn Future<Output = Result<(), Error>> + Send>>;

/// What the judge writes. Reading it is what makes the judge run.
pub struct Fiber {
    pub running: Option<Running>,
    pub output: Queue,
    pub failure: Arc<Mutex<Option<Error>>>,
}

impl Read for Fiber {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.output.lock().is_empty()
            && let Some(running) = &mut self.running
        {
            if let Poll::Ready(ended) = running.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                *self.failure.lock().expect("no thread panics") = ended.err();
                self.running = None;
            }
        }
        self.output.read(buffer)
    }
}

/// Gives the host its turn.
pub async fn pause() {
    let mut has_paused = false;
    poll_fn(|_| if std::mem::replace(&mut has_paused, true) { Poll::Ready(()) } else { Poll::Pending }).await
}
