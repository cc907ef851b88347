//! The judge has no file, no clock that matters and no subject: only a pipe in and a pipe out.

mod fiber;
mod instance;

use std::{
    io,
    sync::{Arc, Mutex},
};

use fiber::{Fiber, Queue};
pub use instance::{JudgeLimits, MEMORY_PER_BYTE, NANOSECONDS_PER_BYTE};
use instance::{JudgeState, run, run_in_turns};
use probate_protocol::wire::{Blobs, Channel};
use serde::{Serialize, de::DeserializeOwned};

use crate::{engine, error::Error};

pub struct Judge {
    channel: Channel,
    limits: Arc<Mutex<JudgeLimits>>,
    /// Waits for the judge to end, and gives what stopped it.
    failure: Option<Box<dyn FnOnce() -> Option<Error> + Send>>,
}

impl Judge {
    pub fn start() -> Result<Self, Error> {
        Self::within(JudgeLimits::DEFAULT)
    }

    pub fn within(limits: JudgeLimits) -> Result<Self, Error> {
        let pipe = || io::pipe().map_err(|error| Error::Machine(format!("cannot make a pipe: {error}")));
        let ((input, to_judge), (from_judge, output)) = (pipe()?, pipe()?);
        let limits = Arc::new(Mutex::new(limits));
        let state = JudgeState::new(input, output, &limits);
        let thread = engine::spawn(move || run(state))?;
        let failure = Box::new(move || thread.join().ok()?.err());
        Ok(Self { channel: Channel::new(from_judge, to_judge), limits, failure: Some(failure) })
    }

    /// The same judge with no thread of its own: it runs only within [`Self::receive`]. For many small messages.
    pub fn on_this_thread(limits: JudgeLimits) -> Self {
        let (input, output, limits) = (Queue::default(), Queue::default(), Arc::new(Mutex::new(limits)));
        let running = Box::pin(run_in_turns(JudgeState::new(input.clone(), output.clone(), &limits)));
        let fiber = Fiber { running: Some(running), output, failure: Arc::default() };
        let failure = fiber.failure.clone();
        let failure = Box::new(move || failure.lock().expect("no thread panics").take());
        Self { channel: Channel::new(fiber, input), limits, failure: Some(failure) }
    }

    /// They hold from the step that the judge is in.
    pub fn set_limits(&self, limits: JudgeLimits) {
        *self.limits.lock().expect("no thread panics") = limits;
    }

    pub fn send(&mut self, message: &impl Serialize, blobs: &[&[u8]]) -> Result<(), Error> {
        self.channel.send(message, blobs).map_err(|error| self.stopped(&error))
    }

    pub fn receive<T: DeserializeOwned>(&mut self) -> Result<(T, Blobs), Error> {
        self.channel.receive().map_err(|error| self.stopped(&error))
    }

    fn stopped(&mut self, error: &io::Error) -> Error {
        // Hanging up ends a judge that is still waiting.
        self.channel = Channel::new(io::empty(), io::sink());
        match self.failure.take().and_then(|failure| failure()) {
            Some(cause)
                if matches!(error.kind(), io::ErrorKind::UnexpectedEof | io::ErrorKind::BrokenPipe) =>
            {
                cause
            }
            _ => Error::Internal(format!("talking to the judge: {error}")),
        }
    }
}
