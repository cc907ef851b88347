//! Makes the report folder, and reads reports from it. Test code can write there, so every step goes
//! through the descriptor that was opened before the run, and none follows a link.

use std::{
    fs::{self, DirBuilder, File},
    io::{self, Read, Write},
    os::unix::fs::{DirBuilderExt, MetadataExt},
    path::{Path, PathBuf},
};

use nix::{
    dir::Dir,
    errno::Errno,
    fcntl::{OFlag, openat},
    sys::stat::Mode,
};
use probate_protocol::{
    Sha256,
    testrun::{
        execution::{Content, Execution, Report, Unread},
        limits::{REPORT_BYTES, REPORT_FILES},
        plan::{Invocation, Output, Reports},
    },
    wire::Blobs,
};

use crate::admit::{Approved, Refusal};

pub struct ReportDir {
    folder: File,
    /// By the file system's own clock.
    made: (i64, i64),
    path: PathBuf,
    new_parents: Vec<PathBuf>,
}

impl ReportDir {
    /// Makes the folder and what the plan puts in it, or leaves nothing.
    pub fn create(approved: &mut Approved) -> Result<Self, Refusal> {
        let path = approved.report_dir.clone();
        let new_parents: Vec<&Path> =
            path.ancestors().skip(1).take_while(|parent| !parent.exists()).collect();
        let created = (new_parents.first().map_or(Ok(()), fs::create_dir_all))
            .and_then(|()| DirBuilder::new().mode(0o700).create(&path))
            .map_err(Refusal::file("reportDir", &path))
            .and_then(|()| Self::fill(&path, approved).inspect_err(|_| drop(fs::remove_dir_all(&path))));
        if created.is_err() {
            new_parents.iter().for_each(|parent| drop(fs::remove_dir(parent)));
        }
        created.map(|this| Self { new_parents: new_parents.into_iter().map(Into::into).collect(), ..this })
    }

    /// For a run that is refused after all.
    pub fn remove(self) {
        let _ = fs::remove_dir_all(&self.path);
        self.new_parents.iter().for_each(|parent| drop(fs::remove_dir(parent)));
    }

    fn fill(path: &Path, approved: &mut Approved) -> Result<Self, Refusal> {
        let refusal = || Refusal::file("reportDir", path);
        let folder = File::open(path).map_err(refusal())?;
        let metadata = folder.metadata().map_err(refusal())?;
        let this = Self {
            folder,
            made: (metadata.mtime(), metadata.mtime_nsec()),
            path: path.into(),
            new_parents: Vec::new(),
        };
        let invocation = &approved.plan.invocation;
        for name in &invocation.folders {
            fs::create_dir(path.join(name)).map_err(refusal())?;
        }
        if approved.files.len() != invocation.files.len() {
            return Err(Refusal::Unfit("its own files did not come with it"));
        }
        for ((name, sha256), content) in invocation.files.iter().zip(&approved.files) {
            this.create_file(name).and_then(|mut file| file.write_all(content)).map_err(refusal())?;
            approved.pins.add("the profile's file", &path.join(name), *sha256)?;
        }
        Ok(this)
    }

    pub fn create_file(&self, name: &str) -> io::Result<File> {
        Ok(self.open(name, OFlag::O_WRONLY | OFlag::O_CREAT | OFlag::O_EXCL)?)
    }

    fn open(&self, name: &str, flags: OFlag) -> nix::Result<File> {
        let parent =
            name.rsplit_once('/').map(|(parent, _)| self.open(parent, OFlag::O_RDONLY)).transpose()?;
        let last = name.rsplit('/').next().unwrap_or(name);
        let flags = flags | OFlag::O_NOFOLLOW | OFlag::O_CLOEXEC | OFlag::O_NONBLOCK;
        openat(parent.as_ref().unwrap_or(&self.folder), last, flags, Mode::from_bits_truncate(0o644))
            .map(File::from)
    }

    /// Lists every report in `execution`, and returns the contents of those that could be read.
    pub fn collect(&self, invocation: &Invocation, execution: &mut Execution) -> Blobs {
        let mut blobs = Blobs::new();
        let mut room = REPORT_BYTES;
        let mut keep = |name, read: Result<(Vec<u8>, Sha256), Unread>| {
            let content = read.map_or_else(Content::Unread, |(bytes, sha256)| {
                blobs.push(bytes);
                Content::Sha256(sha256)
            });
            execution.reports.push(Report { name, content });
        };
        let steps = invocation.steps.iter().map(|step| &step.phase).zip(&execution.steps);
        for (phase, run) in invocation.phases.iter().zip(&execution.phases).chain(steps) {
            if phase.output != Output::Plain {
                let name = phase.stdout_name();
                let read =
                    if run.stdout.bytes > room { Err(Unread::TooLarge) } else { self.read(&name, &mut room) };
                let unaltered =
                    |read: (_, Sha256)| (read.1 == run.stdout.sha256).then_some(read).ok_or(Unread::Altered);
                keep(name, read.and_then(unaltered));
            }
        }
        for reports in &invocation.reports {
            match self.list(reports) {
                Ok(names) => {
                    names.into_iter().for_each(|name| keep(name.clone(), self.read(&name, &mut room)))
                }
                Err(why) => keep(reports.folder.clone(), Err(why)),
            }
        }
        blobs
    }

    fn list(&self, Reports { folder, suffix }: &Reports) -> Result<Vec<String>, Unread> {
        let opened = match self.open(if folder.is_empty() { "." } else { folder }, OFlag::O_RDONLY) {
            Err(Errno::ENOENT) => return Ok(Vec::new()),
            opened => opened.map_err(unread)?,
        };
        let mut names = Vec::new();
        for entry in Dir::from_fd(opened.into()).map_err(unread)?.iter() {
            let entry = entry.map_err(unread)?;
            let name = Path::new(folder).join(&*entry.file_name().to_string_lossy()).display().to_string();
            if name.ends_with(suffix) {
                names.push(name);
            }
            if names.len() > REPORT_FILES {
                return Err(Unread::TooLarge);
            }
        }
        names.sort();
        Ok(names)
    }

    fn read(&self, name: &str, room: &mut u64) -> Result<(Vec<u8>, Sha256), Unread> {
        let file = self.open(name, OFlag::O_RDONLY).map_err(unread)?;
        let metadata =
            file.metadata().ok().filter(|metadata| metadata.is_file()).ok_or(Unread::Unreadable)?;
        if metadata.nlink() > 1 {
            return Err(Unread::Linked);
        }
        if (metadata.mtime(), metadata.mtime_nsec()) < self.made {
            return Err(Unread::Stale);
        }
        *room = room.checked_sub(metadata.len()).ok_or(Unread::TooLarge)?;
        let mut bytes = Vec::with_capacity(metadata.len() as usize);
        file.take(metadata.len()).read_to_end(&mut bytes).map_err(|_| Unread::Unreadable)?;
        let sha256 = Sha256::of(&bytes);
        Ok((bytes, sha256))
    }
}

fn unread(errno: Errno) -> Unread {
    if errno == Errno::ELOOP { Unread::Linked } else { Unread::Unreadable }
}
