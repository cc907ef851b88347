//! Prints what a typed command prints, and our words between, from a thread of its own. A reader that has stopped
//! reading is waited for as long as the run could last, and no longer.

use std::{
    collections::VecDeque,
    io::{self, Write},
    sync::{Arc, Condvar, Mutex, MutexGuard},
    thread,
    time::{Duration, Instant},
};

use crate::terminal::defuse_log_commands;

/// Pieces that may wait to be written.
const WAITING: usize = 8;
/// How long a piece may take once the time is up.
const GRACE: Duration = Duration::from_secs(1);

pub struct Stream(Arc<(Mutex<State>, Condvar)>);

struct State {
    /// Each with whether it is for standard error. The first is being written.
    pieces: VecDeque<(bool, Arc<[u8]>)>,
    deadline: Option<Instant>,
    is_abandoned: bool,
}

impl Stream {
    pub fn start(patience: Duration) -> Self {
        let state = State {
            pieces: VecDeque::new(),
            deadline: Instant::now().checked_add(patience),
            is_abandoned: false,
        };
        let stream = Self(Arc::new((Mutex::new(state), Condvar::new())));
        let own = Self(stream.0.clone());
        thread::spawn(move || own.write_all());
        stream
    }

    fn write_all(&self) {
        loop {
            let state =
                self.0.1.wait_while(self.state(), |it| it.pieces.is_empty()).expect("no thread panics");
            let (is_stderr, bytes) = state.pieces[0].clone();
            drop(state);
            // A reader that has gone does not change the verdict.
            let _ = if is_stderr {
                io::stderr().write_all(&bytes)
            } else {
                io::stdout().write_all(&bytes).and_then(|()| io::stdout().flush())
            };
            self.state().pieces.pop_front();
            self.0.1.notify_all();
        }
    }

    /// The runner's own bytes, as they are.
    pub fn pass(&self, is_stderr: bool, bytes: Vec<u8>) {
        let mut state = self.wait_for_fewer_than(WAITING);
        if !state.is_abandoned {
            state.pieces.push_back((is_stderr, bytes.into()));
            self.0.1.notify_all();
        }
    }

    /// For text whose control characters are escaped already.
    pub fn say(&self, is_stderr: bool, text: &str) {
        self.pass(is_stderr, defuse_log_commands(text).into());
    }

    pub fn lose_patience(&self) {
        self.state().deadline = Some(Instant::now());
    }

    pub fn finish(self) {
        drop(self.wait_for_fewer_than(1));
    }

    fn wait_for_fewer_than(&self, pieces: usize) -> MutexGuard<'_, State> {
        let mut state = self.state();
        while state.pieces.len() >= pieces && !state.is_abandoned {
            let waited;
            (state, waited) = self.0.1.wait_timeout(state, GRACE).expect("no thread panics");
            state.is_abandoned |= waited.timed_out() && state.deadline.is_some_and(|it| it <= Instant::now());
        }
        state
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.0.lock().expect("no thread panics")
    }
}
