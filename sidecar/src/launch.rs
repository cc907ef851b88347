//! Starts the executable that was hashed.

use std::{
    fs::File,
    io,
    os::{
        fd::AsRawFd,
        unix::{
            fs::{FileExt, MetadataExt},
            process::CommandExt,
        },
    },
    path::{Path, PathBuf},
    process::Command,
};

use nix::unistd::{AccessFlags, access};
use probate_protocol::testrun::{execution::Launch, plan::Plan};

use crate::{admit::Refusal, environment};

pub struct Executable {
    hashed: File,
    pub path: PathBuf,
    pub launch: Launch,
}

impl Executable {
    pub fn new(hashed: File, path: &str, plan: &Plan) -> Result<Self, Refusal> {
        let path = PathBuf::from(path);
        access(&path, AccessFlags::X_OK).map_err(|errno| Refusal::file("executable", &path)(errno.into()))?;
        let mut head = [0; 256];
        let length = hashed.read_at(&mut head, 0).map_err(Refusal::file("executable", &path))?;
        let launch = match head[..length].strip_prefix(b"#!") {
            Some(line) => script(&String::from_utf8_lossy(line), plan)?,
            None if cfg!(target_os = "linux") => Launch::Descriptor,
            None => Launch::Path,
        };
        Ok(Self { hashed, path, launch })
    }

    /// The device and inode that were hashed, if the executable is to start from a descriptor.
    pub fn identity(&self) -> io::Result<Option<(u64, u64)>> {
        let metadata = self.hashed.metadata()?;
        Ok(matches!(self.launch, Launch::Descriptor).then_some((metadata.dev(), metadata.ino())))
    }

    /// `argv[0]` is always the given path: a venv's Python and rustup's proxies find their role by it.
    pub fn command(&self) -> Command {
        let mut command = match self.launch {
            Launch::Descriptor => Command::new(format!("/proc/self/fd/{}", self.hashed.as_raw_fd())),
            // A script finds its neighbours by its own path, so it cannot be run from a descriptor.
            Launch::Path | Launch::ScriptPath { .. } => Command::new(&self.path),
        };
        command.arg0(&self.path);
        command
    }
}

/// Finds the interpreter as the kernel will, and then `env` if the script goes through it.
fn script(head: &str, plan: &Plan) -> Result<Launch, Refusal> {
    let mut words = head.lines().next().unwrap_or_default().split_whitespace();
    let mut interpreter = PathBuf::from(words.next().unwrap_or_default());
    if interpreter.ends_with("env") {
        let name = words.find(|word| !word.starts_with('-') && !word.contains('=')).unwrap_or_default();
        interpreter = environment::search_path(&plan.invocation)
            .iter()
            .map(|folder| folder.join(name))
            .find(|path| path.is_file() && access(path, AccessFlags::X_OK).is_ok())
            .ok_or_else(|| Refusal::Interpreter(name.into()))?;
    }
    let target =
        interpreter.canonicalize().map_err(Refusal::file("the executable's interpreter", &interpreter))?;
    let mut tools = plan.request.tools.values();
    let interpreter_pinned =
        tools.any(|tool| Path::new(&tool.executable).canonicalize().is_ok_and(|path| path == target));
    Ok(Launch::ScriptPath { interpreter: interpreter.display().to_string(), interpreter_pinned })
}
