//! What `apply` reads and writes. Unlike every other output, these grow as the answers come.

use std::{
    fs::File,
    io::{self, Read, Write},
    os::fd::AsFd,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use probate_protocol::bundle::apply::{OUTPUTS, Piece};

use super::{
    paths::keep_clear,
    read,
    write::{holds_other_than, occupied},
};
use crate::error::{Code, Error};

const PIECE_BYTES: usize = 64 << 10;
pub const STANDARD_INPUT: &str = "/dev/stdin";
const STANDARD_OUTPUT: &str = "/dev/stdout";
const ANSWERS_START: &str = r#"{"row":"#;
const FLAGS: [&str; OUTPUTS] = ["--out", "--accepted", "--rejected"];

/// Gives the next piece of the input, waiting for it if need be.
pub type Inlet = Box<dyn FnMut() -> Result<(Piece, Vec<u8>), Error> + Send>;

/// Each piece is whatever has arrived, so a slow writer is answered as it goes. No path means standard input.
pub fn stream(path: Option<&Path>) -> Result<Inlet, Error> {
    let opened = path.map_or_else(|| io::stdin().as_fd().try_clone_to_owned().map(File::from), File::open);
    let path = path.unwrap_or(Path::new("-")).to_owned();
    let mut file = opened.map_err(Error::reading("--input", &path))?;
    if file.metadata().is_ok_and(|it| it.is_dir()) {
        return Err(Error::reading("--input", &path)(io::ErrorKind::IsADirectory.into()));
    }
    let mut buffer = vec![0; PIECE_BYTES];
    Ok(Box::new(move || {
        loop {
            match file.read(&mut buffer) {
                Ok(0) => return Ok((Piece::End, Vec::new())),
                Ok(len) => return Ok((Piece::Bytes, buffer[..len].to_vec())),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(Error::reading("--input", &path)(error)),
            }
        }
    }))
}

/// One byte more than the limit is read, so that the judge can refuse a file by its size.
pub fn whole_files(paths: Vec<PathBuf>, most_bytes: u64) -> Inlet {
    let mut paths = paths.into_iter();
    Box::new(move || {
        let Some(path) = paths.next() else { return Ok((Piece::End, Vec::new())) };
        let read = if path.is_dir() {
            Err(io::ErrorKind::IsADirectory.into())
        } else {
            read::start(&path, most_bytes + 1)
        };
        let unreadable = read.as_ref().err().map(io::Error::to_string);
        Ok((Piece::File { name: path.display().to_string(), unreadable }, read.unwrap_or_default()))
    })
}

/// The answers, the accepted records and the rejected ones: those that were asked for, and still have a reader.
pub struct Outlets {
    open: [Option<Outlet>; OUTPUTS],
    pub stale: Stale,
}

type Outlet = Arc<(File, PathBuf)>;

/// The outputs that still hold what they held before this run. A mistyped flag must not cost the operator that.
#[derive(Clone, Default)]
pub struct Stale(Arc<Mutex<Vec<Outlet>>>);

impl Stale {
    /// Only the first call does anything.
    pub fn empty(&self) -> Result<(), Error> {
        let mut files = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        files.drain(..).try_for_each(|it| it.0.set_len(0).map_err(Error::writing("cannot write", &it.1)))
    }
}

impl Outlets {
    /// None may be one of `inputs`, inside one, or another output. They are emptied before the first write.
    pub fn open(paths: [Option<&Path>; OUTPUTS], inputs: &[&Path]) -> Result<Self, Error> {
        let mut taken = inputs.to_vec();
        let [answers, accepted, rejected] = paths;
        let answers = answers.filter(|path| *path != Path::new("-"));
        let named = [answers.or(Some(Path::new(STANDARD_OUTPUT))), accepted, rejected];
        for (flag, path) in FLAGS.into_iter().zip(named) {
            if path == Some(Path::new("-")) {
                return Err(Code::InvalidOption.says(format!("{flag} needs a file: `-` is only for --out")));
            }
            // A terminal or `/dev/null` can be named twice, and lose nothing.
            if let Some(path) = path.filter(|path| path.is_file() || !path.exists()) {
                keep_clear(flag, path, &taken)?;
                taken.push(path);
            }
        }
        if let Some(path) = answers.filter(|path| path.is_file() && holds_other_than(path, &[ANSWERS_START]))
        {
            return Err(occupied(FLAGS[0], path));
        }
        let (mut open, mut stale) = (<[Option<Outlet>; OUTPUTS]>::default(), Vec::new());
        for (index, path) in named.into_iter().enumerate() {
            let Some(path) = path else { continue };
            let is_standard = index == 0 && answers.is_none();
            let opened = match is_standard {
                true => io::stdout().as_fd().try_clone_to_owned().map(File::from),
                false => File::options().write(true).create(true).truncate(false).open(path),
            };
            let outlet = Arc::new((opened.map_err(Error::writing(FLAGS[index], path))?, path.to_owned()));
            stale.extend((!is_standard && path.is_file()).then(|| outlet.clone()));
            open[index] = Some(outlet);
        }
        Ok(Self { open, stale: Stale(Arc::new(Mutex::new(stale))) })
    }

    /// Returns whether any still has a reader. The records go first, so an answer that is seen has been sorted.
    pub fn write(&mut self, texts: &[Vec<u8>]) -> Result<bool, Error> {
        if texts.iter().any(|text| !text.is_empty()) {
            self.stale.empty()?;
        }
        for (index, (outlet, text)) in self.open.iter_mut().zip(texts).enumerate().rev() {
            let Some((file, path)) = outlet.as_deref() else { continue };
            match (&*file).write_all(text) {
                // A reader may have seen enough of the answers, but sorted records would be lost.
                Err(error) if index == 0 && error.kind() == io::ErrorKind::BrokenPipe => *outlet = None,
                written => written.map_err(Error::writing("cannot write", path))?,
            }
        }
        Ok(self.open.iter().any(Option::is_some))
    }
}
