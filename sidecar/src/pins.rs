//! Hashes files before the run and after it. A change that was undone still shows in a file's `ctime`,
//! which no unprivileged process can set.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::OsString,
    fs::{self, File, Metadata},
    io,
    os::unix::fs::{MetadataExt, OpenOptionsExt},
    path::{Path, PathBuf},
    time::SystemTime,
};

use nix::fcntl::OFlag;
use probate_protocol::{
    Sha256,
    testrun::{
        execution::{Change, Drift},
        parallel,
    },
};

use crate::{admit::Refusal, rename_watch::RenameWatch};

/// Longer than the tick of any file system's clock, so that a later change must show in `ctime`.
const SETTLED_SECONDS: i64 = 60;

pub struct Pins {
    /// Programs that have long been as they are. They are large, and are hashed again only if their stamp moves.
    settled: BTreeSet<OsString>,
    /// By bytes, which compare much faster than paths do.
    files: BTreeMap<OsString, (Sha256, Stamp)>,
    /// Each step on the way to a pinned file. A symlink has a stamp; a folder is left to `rename_watch`.
    steps: BTreeMap<OsString, Option<Stamp>>,
    renames: RenameWatch,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Stamp {
    device: u64,
    inode: u64,
    changed: (i64, i64),
}

impl From<Metadata> for Stamp {
    fn from(metadata: Metadata) -> Self {
        Self {
            device: metadata.dev(),
            inode: metadata.ino(),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        }
    }
}

impl Pins {
    pub fn new() -> Self {
        Self {
            settled: BTreeSet::new(),
            files: BTreeMap::new(),
            steps: BTreeMap::new(),
            renames: RenameWatch::new(),
        }
    }

    /// Checks one pin and remembers it. Returns the descriptor that was hashed.
    pub fn add(&mut self, role: &'static str, path: &Path, pinned: Sha256) -> Result<File, Refusal> {
        self.note_steps(path);
        let (file, found, stamp) = hash(path, OFlag::empty()).map_err(Refusal::file(role, path))?;
        if found != pinned {
            return Err(Refusal::Pin { role, path: path.into(), pinned, found });
        }
        self.files.entry(path.into()).or_insert((pinned, stamp));
        let age = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |now| now.as_secs() as i64 - stamp.changed.0);
        if matches!(role, "executable" | "tool") && age > SETTLED_SECONDS {
            self.settled.insert(path.into());
        }
        Ok(file)
    }

    /// Checks many pins at once. Returns the paths that have a symlink on their way.
    pub fn add_all(
        &mut self,
        role: &'static str,
        pins: Vec<(PathBuf, Sha256)>,
    ) -> Result<Vec<PathBuf>, Refusal> {
        let (mut folder, mut is_linked) = (Path::new(""), false);
        let mut in_linked_folder = Vec::new();
        for parent in pins.iter().map(|(path, _)| path.parent().unwrap_or(path)) {
            if parent.as_os_str() != folder.as_os_str() {
                self.note_steps(parent);
                (folder, is_linked) = (parent, self.has_link_on_the_way(parent));
            }
            in_linked_folder.push(is_linked);
        }
        let stamps = parallel::map(&pins, |(path, pinned)| {
            let (_, found, stamp) = hash(path, OFlag::O_NOFOLLOW).ok()?;
            (found == *pinned).then_some(stamp)
        });
        let (mut plain, mut linked) = (Vec::new(), Vec::new());
        for (((path, pinned), stamp), is_linked) in pins.into_iter().zip(stamps).zip(in_linked_folder) {
            match stamp.filter(|_| !is_linked) {
                Some(stamp) => plain.push((path.into_os_string(), (pinned, stamp))),
                // A link is followed, and a fault named, one file at a time.
                None => {
                    self.add(role, &path, pinned)?;
                    linked.extend(self.has_link_on_the_way(&path).then_some(path));
                }
            }
        }
        // A file that is pinned twice keeps its first stamp.
        let mut files = BTreeMap::from_iter(plain);
        files.append(&mut self.files);
        self.files = files;
        Ok(linked)
    }

    fn note_steps(&mut self, path: &Path) {
        for step in path.ancestors() {
            if self.steps.contains_key(step.as_os_str()) {
                return;
            }
            let Ok(metadata) = step.symlink_metadata() else { continue };
            if metadata.is_dir() {
                self.steps.insert(step.into(), None);
                self.renames.watch(step);
            } else if let (Ok(target), Some(folder)) = (fs::read_link(step), step.parent()) {
                self.steps.insert(step.into(), Some(metadata.into()));
                // Resolving the folder keeps a loop of links from spelling ever longer names.
                if let Ok(folder) = folder.canonicalize() {
                    self.note_steps(&folder.join(target));
                }
            }
        }
    }

    fn has_link_on_the_way(&self, path: &Path) -> bool {
        path.ancestors().any(|step| matches!(self.steps.get(step.as_os_str()), Some(Some(_))))
    }

    /// Whether a pinned file is at this resolved path or beneath it, however the plan names that file.
    pub fn has_any_in(&self, place: &Path) -> bool {
        self.files.keys().map(Path::new).any(|file| {
            file.starts_with(place)
                || self.has_link_on_the_way(file) && file.canonicalize().is_ok_and(|it| it.starts_with(place))
        })
    }

    /// The pinned files, and every step on the way to one, that are not beneath `root`.
    pub fn paths_outside(&self, root: &Path) -> impl Iterator<Item = PathBuf> {
        self.files
            .keys()
            .chain(self.steps.keys())
            .map(PathBuf::from)
            .filter(move |path| !path.starts_with(root))
    }

    pub fn watches_folders(&self) -> bool {
        self.renames.is_complete()
    }

    pub fn drift(&self) -> Vec<Drift> {
        let mut changes = BTreeMap::new();
        for (link, stamp) in &self.steps {
            let link = Path::new(link);
            if stamp.is_some() && link.symlink_metadata().ok().map(Stamp::from) != *stamp {
                changes.insert(link, Change::Touched);
            }
        }
        changes.extend(self.renames.moved().into_iter().map(|folder| (folder, Change::Touched)));
        let changed = parallel::map(&Vec::from_iter(&self.files), |&(path, (pinned, stamp))| {
            let is_settled = self.settled.contains(path);
            let path = Path::new(path);
            if is_settled && path.metadata().ok().map(Stamp::from) == Some(*stamp) {
                return None;
            }
            match hash(path, OFlag::empty()) {
                Err(_) => Some((path, Change::Unreadable)),
                Ok((_, found, _)) if found != *pinned => Some((path, Change::Content)),
                Ok((_, _, now)) => (now != *stamp).then_some((path, Change::Touched)),
            }
        });
        changes.extend(changed.into_iter().flatten());
        changes.into_iter().map(|(path, change)| Drift { path: path.display().to_string(), change }).collect()
    }
}

fn hash(path: &Path, flags: OFlag) -> io::Result<(File, Sha256, Stamp)> {
    // Without `O_NONBLOCK`, opening a named pipe would wait for ever.
    let file = File::options().read(true).custom_flags((flags | OFlag::O_NONBLOCK).bits()).open(path)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    let sha256 = Sha256::of_stream(&file)?;
    Ok((file, sha256, metadata.into()))
}
