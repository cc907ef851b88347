//! Hands what a run prints to the evaluator, from a thread of its own. A reader that stalls holds up the runner,
//! as it would without Probate, and never the clock.

use std::{
    io,
    sync::{Arc, mpsc},
    thread::{self, JoinHandle},
};

use probate_protocol::{testrun::sidecar::Printed, wire::Channel};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// Pieces that may wait to be written.
const WAITING: usize = 16;

type Piece = (Printed, Vec<u8>, Option<OwnedSemaphorePermit>);

#[derive(Clone)]
pub struct Echo {
    pieces: mpsc::Sender<Piece>,
    room: Arc<Semaphore>,
    phase: String,
    is_stderr: bool,
}

impl Echo {
    /// The thread ends once every clone is gone, and all is written.
    pub fn start() -> (Self, JoinHandle<()>) {
        let (pieces, waiting) = mpsc::channel::<Piece>();
        let writer = thread::spawn(move || {
            let mut evaluator = Channel::new(io::empty(), io::stdout());
            for (printed, bytes, _room) in waiting {
                // The run goes on when nobody listens.
                let _ = evaluator.send(&printed, &[&bytes]);
            }
        });
        (
            Self { pieces, room: Arc::new(Semaphore::new(WAITING)), phase: String::new(), is_stderr: false },
            writer,
        )
    }

    pub fn of(&self, phase: &str, is_stderr: bool) -> Self {
        Self { phase: phase.into(), is_stderr, ..self.clone() }
    }

    pub async fn wait_for_room(&self) -> Option<OwnedSemaphorePermit> {
        self.room.clone().acquire_owned().await.ok()
    }

    pub fn send(&self, bytes: &[u8], room: Option<OwnedSemaphorePermit>) {
        let printed = Printed { phase: self.phase.clone(), is_stderr: self.is_stderr };
        let _ = self.pieces.send((printed, bytes.into(), room));
    }
}
