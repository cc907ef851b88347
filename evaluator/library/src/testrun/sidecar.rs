//! Finds and starts the sidecar, and passes signals on to it. The evaluator starts no other program but itself.

use std::{
    env,
    ffi::OsString,
    fs::File,
    os::{
        fd::OwnedFd,
        unix::{net::UnixStream, process::CommandExt},
    },
    process::{Child, Command, Stdio},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread,
};

use nix::{
    sys::signal::{Signal, kill, killpg},
    unistd::Pid,
};
use probate_protocol::{
    testrun::{
        against::{Errand, Exited},
        execution::Execution,
        request::Tool,
        sidecar::{Event, RunOrder, Start},
    },
    wire::{Blobs, Channel},
};
use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};

use crate::error::{Code, Error};

const VERSION: &str = concat!("probate-sidecar ", env!("CARGO_PKG_VERSION"));

pub struct Sidecar {
    // Dropped first: hanging up is what lets the process end.
    channel: Channel,
    /// What the run prints, where the order says `echo`.
    pub printed: Option<Channel>,
    process: Reaped,
}

struct Reaped(Child);

impl Drop for Reaped {
    fn drop(&mut self) {
        let _ = self.0.wait();
    }
}

pub struct Finished {
    pub execution: Box<Execution>,
    pub last_output: String,
    pub reports: Blobs,
}

impl Sidecar {
    /// Starts the one beside this program, and never one from `PATH`.
    pub fn start() -> Result<Self, Error> {
        Self::start_as("--serve", &[])
    }

    /// With these variables in place of our own of their names.
    pub fn start_as(flag: &str, variables: &[(OsString, OsString)]) -> Result<Self, Error> {
        let own = env::current_exe().and_then(|path| path.canonicalize());
        let path =
            own.map_err(|error| Error::internal(format!("cannot find probate's own folder: {error}")))?;
        let path = path.with_file_name("probate-sidecar");
        let fault = |why: &dyn std::fmt::Display| {
            Error::internal(format!(
                "{}: {why}; install probate and probate-sidecar together",
                path.display()
            ))
        };
        let version = Command::new(&path)
            .arg("--version")
            .stdin(Stdio::null())
            .output()
            .map_err(|error| fault(&error))?;
        let version = String::from_utf8_lossy(&version.stdout);
        if version.trim() != VERSION {
            return Err(fault(&format_args!("its version is {:?}, not {VERSION:?}", version.trim())));
        }
        // In a group of its own, it outlives a signal to ours and can still retire the tests.
        let mut command = Command::new(&path);
        let (ours, theirs) = UnixStream::pair().map_err(|error| fault(&error))?;
        // It keeps our environment, and hands on what the plan says.
        command.envs(variables.iter().cloned());
        command.arg(flag).stdin(OwnedFd::from(theirs)).stdout(Stdio::piped()).process_group(0);
        let ours = File::from(OwnedFd::from(ours));
        let channel = Channel::new(ours.try_clone().map_err(|error| fault(&error))?, ours);
        let mut process = command.spawn().map_err(|error| fault(&error))?;
        let printed = process.stdout.take().map(|printed| Channel::new(printed, std::io::sink()));
        Ok(Self { channel, printed, process: Reaped(process) })
    }

    /// Has the approval and the pins checked.
    pub fn check(&mut self, order: &RunOrder, blobs: &[&[u8]]) -> Result<(), Error> {
        match self.channel.send(order, blobs).and_then(|()| self.channel.receive()) {
            Ok((Event::Ready, _)) => Ok(()),
            Ok((Event::Refused(why), _)) => Err(Code::NotStarted.says(why)),
            Ok(_) => Err(Error::internal("the sidecar answered out of turn")),
            Err(error) => Err(Error::internal(format!("the sidecar failed before the run: {error}"))),
        }
    }

    /// An error means that nothing was started. A sidecar that dies gives an execution that says so.
    pub fn run(&mut self, mut on_phase: impl FnMut(&str)) -> Result<Finished, Error> {
        let mut runner = None;
        let mut event = self.channel.send(&Start, &[]).and_then(|()| self.channel.receive());
        loop {
            match event {
                Ok((Event::Phase { name, process_group }, _)) => {
                    on_phase(&name);
                    runner = Some(Pid::from_raw(process_group));
                }
                Ok((Event::Finished { execution, last_output }, reports)) => {
                    return Ok(Finished { execution, last_output, reports });
                }
                Ok((Event::Refused(why), _)) if runner.is_none() => return Err(Code::NotStarted.says(why)),
                Ok(_) | Err(_) => return Ok(self.lost(runner)),
            }
            event = self.channel.receive();
        }
    }

    fn lost(&mut self, runner: Option<Pid>) -> Finished {
        // Either may have gone already.
        let _ = self.process.0.kill();
        let _ = runner.map(|group| killpg(group, Signal::SIGKILL));
        let fault = "the sidecar died during the run; processes that left the runner's group may remain";
        let execution = Execution { faults: vec![fault.into()], ..Execution::default() };
        Finished { execution: Box::new(execution), last_output: String::new(), reports: Blobs::new() }
    }
}

/// A sidecar that starts one tool, as often as it is asked to.
pub struct Errands(Sidecar);

impl Errands {
    pub fn start(tool: &Tool) -> Result<Self, Error> {
        let mut sidecar = Sidecar::start_as("--errands", &[])?;
        sidecar.channel.send(tool, &[]).map_err(Self::failed)?;
        Ok(Self(sidecar))
    }

    pub fn run(&mut self, errand: &Errand) -> Result<(Exited, Blobs), Error> {
        self.0.channel.send(errand, &[]).and_then(|()| self.0.channel.receive()).map_err(Self::failed)
    }

    fn failed(error: std::io::Error) -> Error {
        Error::internal(format!("the sidecar failed: {error}"))
    }
}

/// Keeps SIGINT and SIGTERM from killing the evaluator, which still has a receipt to write.
#[derive(Clone, Default)]
pub struct Signals(Arc<Mutex<Caught>>);

#[derive(Default)]
struct Caught {
    any: bool,
    sidecar: Option<Pid>,
    is_released: bool,
}

impl Signals {
    pub fn catch() -> Result<Self, Error> {
        // Catching SIGXFSZ turns a limit on file size into an ordinary error.
        let mut arrivals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGXFSZ])
            .map_err(|error| Error::internal(format!("cannot catch signals: {error}")))?;
        let signals = Self::default();
        let shared = signals.clone();
        let pass_on = move || {
            for signal in arrivals.forever().filter(|&signal| signal != SIGXFSZ) {
                let mut caught = shared.lock();
                if caught.is_released {
                    let _ = signal_hook::low_level::emulate_default_handler(signal);
                }
                caught.any = true;
                let _ = caught.sidecar.map(|sidecar| kill(sidecar, Signal::SIGTERM));
            }
        };
        thread::Builder::new().spawn(pass_on).map_err(probate_sandbox::error::Error::no_thread)?;
        Ok(signals)
    }

    /// Refuses if a signal has come already.
    pub fn pass_to(&self, sidecar: &Sidecar) -> Result<(), Error> {
        let mut caught = self.lock();
        caught.sidecar = Some(Pid::from_raw(sidecar.process.0.id() as i32));
        if caught.any {
            Err(Code::Interrupted.says("interrupted before anything was started"))
        } else {
            Ok(())
        }
    }

    /// Returns whether a signal came.
    pub fn stop_passing(&self) -> bool {
        let mut caught = self.lock();
        caught.sidecar = None;
        caught.any
    }

    /// From now on a signal ends the evaluator, which has nothing left to write.
    pub fn release(&self) {
        self.lock().is_released = true;
    }

    fn lock(&self) -> MutexGuard<'_, Caught> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
