//! The temporary folder of a comparison, and the trees in it. Nothing here writes outside that folder, or through a link.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    fs::{self, File, Metadata, Permissions},
    io,
    os::unix::fs::{MetadataExt, PermissionsExt, symlink},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use ignore::WalkBuilder;
use probate_protocol::{
    Sha256,
    bundle::RelativePath,
    limits::MIB,
    testrun::against::{Source, TREES},
};

use super::{linked::Linked, paths};
use crate::error::Error;

const PREFIX: &str = "probate-against-";
/// Written once the folder is locked, so one that has it and no lock is a killed run's.
const MARK: &str = "in-use";
/// More of a folder is not copied.
const FOLDER_BYTES: u64 = 256 * MIB;
const BUILD_BYTES: u64 = 4096 * MIB;

pub struct Scratch {
    pub path: PathBuf,
    /// The checkout, and its copy.
    pub top: PathBuf,
    pub copy: PathBuf,
    pub linked: Linked,
    /// What is in place, with the `ctime` that shows whether a run has changed it.
    laid: HashMap<String, (Source, (i64, i64))>,
    _lock: File,
}

impl Scratch {
    pub fn new(top: &Path) -> Result<Self, Error> {
        let temporary = paths::temporary_outside(top);
        let make = || {
            clear_leftovers(&temporary);
            let mut builder = tempfile::Builder::new();
            let folder =
                builder.prefix(PREFIX).permissions(Permissions::from_mode(0o700)).tempdir_in(&temporary)?;
            let lock = File::open(&folder)?;
            // Where there are no locks there is no mark, and the folder is never taken for a leftover.
            lock.lock().map_or(Ok(()), |()| fs::write(folder.path().join(MARK), ""))?;
            let path = folder.keep().canonicalize()?;
            let copy = path.join(TREES).join(top.file_name().unwrap_or_default());
            Ok(Self {
                path,
                top: top.into(),
                copy,
                linked: Linked::default(),
                laid: HashMap::new(),
                _lock: lock,
            })
        };
        make().map_err(Error::writing("the temporary folder", &temporary))
    }

    /// What is as it should be stays, with its times, so that a build need not be made again.
    pub fn lay(&mut self, wanted: BTreeMap<RelativePath, Source>, blobs: &[Vec<u8>]) -> io::Result<()> {
        let trees = self.path.join(TREES);
        let above = wanted.keys().flat_map(|name| Path::new(name.as_str()).ancestors().skip(1));
        let folders: HashSet<&str> = above.filter_map(Path::to_str).collect();
        if let Some(name) = folders.iter().find(|name| wanted.contains_key(**name)) {
            return Err(io::Error::other(format!("{name} would be both a file and a folder")));
        }
        fs::create_dir_all(&trees)?;
        let (mut waiting, mut stays) = (vec![trees.clone()], HashMap::new());
        while let Some(folder) = waiting.pop() {
            for entry in fs::read_dir(folder)? {
                let (path, found) = entry.and_then(|it| Ok((it.path(), it.metadata()?)))?;
                let name = path.strip_prefix(&trees).ok().and_then(Path::to_str).unwrap_or("/");
                let is_right = |(source, changed): &(Source, _)| {
                    wanted.get(name) == Some(source) && *changed == last_change(source, &path, &found)
                };
                if found.is_dir() && folders.contains(name) {
                    waiting.push(path);
                } else if let Some(laid) = self.laid.remove(name).filter(is_right) {
                    stays.insert(name.to_owned(), laid);
                } else {
                    remove(&path)?;
                }
            }
        }
        self.laid = stays;
        folders.iter().try_for_each(|name| fs::create_dir_all(trees.join(name)))?;
        let written: HashMap<_, _> = blobs.iter().map(|bytes| (Sha256::of(bytes), bytes)).collect();
        for (name, source) in &wanted {
            let path = trees.join(name.as_str());
            if self.laid.contains_key(name.as_str()) {
                continue;
            }
            let made = match source {
                Source::Link(target) => symlink(target, &path),
                Source::Copy(from) if is_larger(from.as_ref(), FOLDER_BYTES) => symlink(from, &path),
                Source::Copy(from) => self.copy(from.as_ref(), &path, false),
                Source::Builds(from)
                    if !is_folder(from.as_ref()) || is_larger(from.as_ref(), BUILD_BYTES) =>
                {
                    fs::create_dir(&path)
                }
                Source::Builds(from) => self.copy(from.as_ref(), &path, true),
                Source::Written { sha256, like } => {
                    fs::write(&path, written.get(sha256).ok_or(io::ErrorKind::InvalidInput)?).and_then(|()| {
                        let like = like.as_ref().and_then(|it| fs::metadata(it).ok());
                        like.map_or(Ok(()), |it| fs::set_permissions(&path, it.permissions()))
                    })
                }
            };
            made.map_err(|error| io::Error::other(format!("{name}: {error}")))?;
            let Ok(found) = path.symlink_metadata() else { continue };
            self.laid.insert(name.to_string(), (source.clone(), last_change(source, &path, &found)));
            let target = found.is_symlink().then(|| fs::read_link(&path)).transpose()?;
            self.linked.0.extend(target.filter(|it| it.starts_with(&self.top)));
        }
        Ok(())
    }

    /// What is gone, or is neither a file, a link nor a folder, is left out.
    fn copy(&self, from: &Path, to: &Path, is_build: bool) -> io::Result<()> {
        let Ok(found) = from.symlink_metadata() else { return Ok(()) };
        if found.is_symlink() {
            symlink(self.leading(&fs::read_link(from)?, to), to)?;
        } else if found.is_file() {
            fs::copy(from, to)?;
            if is_build {
                // Whatever its time says, it is older than the source that is laid beside it.
                File::open(to)?
                    .set_modified(found.modified()?.min(self.made()? - Duration::from_millis(1)))?;
            } else if cfg!(target_os = "macos") {
                // There a copy keeps its time, and a build would take it for older than the last tree's output.
                File::open(to)?.set_modified(SystemTime::now())?;
            }
        } else if found.is_dir() {
            fs::create_dir(to)?;
            for entry in fs::read_dir(from)? {
                let name = entry?.file_name();
                if name != ".git" && name != "__pycache__" && !(is_build && name == "incremental") {
                    self.copy(&from.join(&name), &to.join(&name), is_build)?;
                }
            }
        }
        Ok(())
    }

    fn made(&self) -> io::Result<SystemTime> {
        self.path.join(MARK).metadata().or_else(|_| self.path.metadata())?.modified()
    }

    /// A link into the checkout leads into the copy, and any other where it did.
    fn leading(&self, target: &Path, link: &Path) -> PathBuf {
        let folder = paths::folder_of(link.strip_prefix(&self.copy).unwrap_or(link));
        let stays = target.is_relative()
            && RelativePath::tidy(&folder.join(target).join("_").to_string_lossy()).is_some();
        let whole = paths::resolved(&self.top.join(folder).join(target));
        match whole.strip_prefix(&self.top) {
            _ if stays => target.into(),
            Ok(name) => self.copy.join(name),
            Err(_) => whole,
        }
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = remove_marked(&self.path);
    }
}

/// What one tree's run left in a copied folder must not reach the next. Only builds are meant to be shared.
fn last_change(source: &Source, path: &Path, found: &Metadata) -> (i64, i64) {
    let ctime = |it: &Metadata| (it.ctime(), it.ctime_nsec());
    match source {
        _ if !found.is_dir() => ctime(found),
        Source::Builds(_) => (0, 0),
        _ => beneath(path).filter_map(|it| Some(ctime(&it.metadata().ok()?))).max().unwrap_or_default(),
    }
}

fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|it| it.is_dir())
}

fn beneath(folder: &Path) -> impl Iterator<Item = ignore::DirEntry> {
    WalkBuilder::new(folder).standard_filters(false).build().flatten()
}

fn is_larger(folder: &Path, mut room: u64) -> bool {
    // An empty file takes a block too.
    let fits = |size: u64| room.checked_sub(size.max(4096)).map(|left| room = left).is_some();
    is_folder(folder) && !beneath(folder).filter_map(|it| Some(it.metadata().ok()?.len())).all(fits)
}

/// Tests leave folders that cannot be written.
fn remove(path: &Path) -> io::Result<()> {
    if !is_folder(path) {
        return fs::remove_file(path);
    }
    fs::remove_dir_all(path).or_else(|_| {
        fs::set_permissions(path, Permissions::from_mode(0o700))?;
        fs::read_dir(path)?.try_for_each(|entry| remove(&entry?.path()))?;
        fs::remove_dir(path)
    })
}

/// The mark goes last, so that the next run finishes this if it is cut short.
fn remove_marked(folder: &Path) -> io::Result<()> {
    let mut others = fs::read_dir(folder)?.flatten().filter(|it| it.file_name() != MARK);
    others.try_for_each(|it| remove(&it.path())).and_then(|()| remove(folder))
}

fn clear_leftovers(temporary: &Path) {
    for entry in fs::read_dir(temporary).into_iter().flatten().flatten() {
        let is_ours = entry.file_name().to_string_lossy().starts_with(PREFIX)
            && entry.metadata().is_ok_and(|it| it.is_dir() && it.uid() == nix::unistd::geteuid().as_raw())
            && entry.path().join(MARK).exists();
        if is_ours
            && let Ok(lock) = File::open(entry.path())
            && lock.try_lock().is_ok()
        {
            let _ = remove_marked(&entry.path());
        }
    }
}
