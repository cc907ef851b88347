//! Worker processes. A process confines itself for good, and can then start no other. So whatever needs other
//! rights than its caller has, or must share no memory with a key or another bundle, gets a process of its own.
//!
//! The two talk over a socket on the worker's standard input. A worker dies with the thread that started it.

use std::{
    env,
    fs::File,
    io,
    os::{
        fd::{AsFd, OwnedFd},
        unix::net::UnixStream,
    },
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::{Mutex, MutexGuard},
};

use probate_protocol::wire::{Blobs, Channel, slices};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    error::{Code, Error},
    event::{Event, Observer},
};

/// A worker's only argument.
pub const FLAG: &str = "--probate-worker";
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The first message to a worker. Those that follow are the role's own.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Role {
    /// One whole command, for another program.
    Command,
    /// One bundle of a list.
    BatchMember,
    Replay,
    Clerk,
    /// Reads a suite, and says which files it names.
    SuiteFiles,
    /// A bundle that stays open. This one ends when its caller hangs up, and not with a thread.
    Sandbox,
}

#[derive(Serialize, Deserialize)]
enum Reply<T> {
    Event(Event),
    Done(Result<T, Error>),
}

/// The caller's end. Dropping it hangs up, and waits for the process.
pub struct Worker {
    channel: Channel,
    process: Child,
}

impl Worker {
    pub fn start(role: Role) -> Result<Self, Error> {
        Self::start_at(&own_program()?, role)
    }

    pub fn start_at(program: &Path, role: Role) -> Result<Self, Error> {
        let spawn = || {
            let (ours, theirs) = UnixStream::pair()?;
            let channel = channel_on(ours.into())?;
            // The operator may name standard output as the file for a report.
            let stdout =
                if matches!(role, Role::Command | Role::Clerk) { Stdio::inherit() } else { Stdio::null() };
            let process =
                Command::new(program).arg(FLAG).stdin(OwnedFd::from(theirs)).stdout(stdout).spawn()?;
            io::Result::Ok(Self { channel, process })
        };
        let cannot_start =
            |error| Code::UnsuitableMachine.says(format!("cannot start {}: {error}", program.display()));
        let mut worker = spawn().map_err(cannot_start)?;
        // It speaks once it is sure to die with us, so no task outlives its caller.
        if !worker.channel.receive::<String>().is_ok_and(|(version, _)| version == VERSION) {
            return Err(Error::internal(format!("{} is not Probate {VERSION}", program.display())));
        }
        worker.send(&role, &[])?;
        Ok(worker)
    }

    pub fn send(&mut self, message: &impl Serialize, blobs: &[&[u8]]) -> Result<(), Error> {
        self.channel.send(message, blobs).map_err(|_| self.lost())
    }

    /// Sends a message, and passes events on until it is answered.
    pub fn call<T: DeserializeOwned>(
        &mut self,
        message: &impl Serialize,
        blobs: &[&[u8]],
        observer: Observer,
    ) -> Result<(T, Blobs), Error> {
        self.send(message, blobs)?;
        self.receive(observer)
    }

    /// Passes events on until the next answer.
    pub fn receive<T: DeserializeOwned>(&mut self, observer: Observer) -> Result<(T, Blobs), Error> {
        loop {
            match self.channel.receive().map_err(|_| self.lost())? {
                (Reply::Event(event), _) => observer(event),
                (Reply::Done(answer), blobs) => return Ok((answer?, blobs)),
            }
        }
    }

    fn lost(&mut self) -> Error {
        let ending = self.hang_up().map_or_else(|error| error.to_string(), |status| status.to_string());
        Error::internal(format!("a worker process ended with {ending}"))
    }

    fn hang_up(&mut self) -> io::Result<std::process::ExitStatus> {
        self.channel = Channel::new(io::empty(), io::sink());
        self.process.wait()
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.hang_up();
    }
}

/// The worker's end.
pub struct Caller(Mutex<Channel>);

impl Caller {
    pub fn greet() -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        nix::sys::prctl::set_pdeathsig(nix::sys::signal::Signal::SIGKILL)?;
        let mut channel = channel_on(io::stdin().as_fd().try_clone_to_owned()?)?;
        channel.send(&VERSION, &[])?;
        Ok(Self(Mutex::new(channel)))
    }

    pub fn receive<T: DeserializeOwned>(&self) -> io::Result<(T, Blobs)> {
        self.channel().receive()
    }

    /// Does `work`, and sends its events and then its result.
    pub fn answer<T: Serialize>(
        &self,
        work: impl FnOnce(Observer) -> Result<(T, Blobs), Error>,
    ) -> io::Result<()> {
        match work(&|event| drop(self.channel().send(&Reply::<()>::Event(event), &[]))) {
            Ok((answer, blobs)) => self.channel().send(&Reply::Done(Ok(answer)), &slices(&blobs)),
            Err(error) => self.channel().send(&Reply::<()>::Done(Err(error)), &[]),
        }
    }

    fn channel(&self) -> MutexGuard<'_, Channel> {
        self.0.lock().expect("no thread panics")
    }
}

/// As a file, since a confined process has none of the calls on sockets.
fn channel_on(socket: OwnedFd) -> io::Result<Channel> {
    let socket = File::from(socket);
    Ok(Channel::new(socket.try_clone()?, socket))
}

pub fn is_worker() -> bool {
    env::args_os().skip(1).eq([FLAG])
}

pub fn own_program() -> Result<PathBuf, Error> {
    env::current_exe().map_err(|error| Error::internal(format!("cannot find probate itself: {error}")))
}
