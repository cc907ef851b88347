//! The state folder may be large, so it is sealed as the subject asks: each listing and each file at most once.

use std::{
    collections::BTreeMap,
    io,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, OnceLock},
};

use probate_protocol::{
    Sha256,
    bundle::{RelativePath, STATE_FOLDER},
    limits::{Limit, Limits},
};

use super::{
    folder::{Folder, Sealed, Type},
    tree::{Entries, Missing, Node, Tree},
};

pub struct State {
    root: Node,
    origin: Arc<Origin>,
}

struct Origin {
    folder: Folder,
    host_path: PathBuf,
    limits: Limits,
    read: Mutex<Read>,
}

#[derive(Default)]
struct Read {
    digests: BTreeMap<String, Sha256>,
    bytes: u64,
}

/// Something in the state folder, and what came of reading it.
pub struct Lazy<T> {
    origin: Arc<Origin>,
    path: PathBuf,
    read: OnceLock<Result<T, Missing>>,
}

impl<T> Lazy<T> {
    fn new(origin: &Arc<Origin>, path: PathBuf) -> Arc<Self> {
        Arc::new(Self { origin: origin.clone(), path, read: OnceLock::new() })
    }
}

impl State {
    pub fn open(path: &Path, limits: Limits) -> io::Result<Self> {
        let origin = Arc::new(Origin {
            folder: Folder::open(path)?,
            host_path: path.canonicalize()?,
            limits,
            read: Mutex::default(),
        });
        Ok(Self { root: Node::StateFolder(Lazy::new(&origin, PathBuf::new())), origin })
    }

    pub fn root(&self) -> Node {
        self.root.clone()
    }

    pub fn holds(&self, path: &RelativePath) -> bool {
        let tree = Tree::default().with(STATE_FOLDER, self.root());
        matches!(tree.find(&format!("{STATE_FOLDER}/{path}"), true), Ok((_, Node::StateFile { .. })))
    }

    pub fn files_read(&self) -> Vec<(String, Sha256)> {
        self.origin.read.lock().expect("no thread panics").digests.clone().into_iter().collect()
    }
}

impl Lazy<Entries> {
    pub fn entries(&self) -> Result<&Entries, Missing> {
        self.read
            .get_or_init(|| self.list().map_err(|_| Missing::Denied))
            .as_ref()
            .map_err(|missing| *missing)
    }

    fn list(&self) -> io::Result<Entries> {
        let mut entries = Vec::new();
        for entry in self.origin.folder.list(&self.path)? {
            let (name, kind) = entry?;
            let path = self.path.join(&name);
            let node = match kind {
                Type::File { len } => Node::StateFile { len, file: Lazy::new(&self.origin, path) },
                Type::Folder => Node::StateFolder(Lazy::new(&self.origin, path)),
                Type::Symlink => Node::Link(self.origin.link(&path)?.into()),
                Type::Special => Node::Special,
            };
            // WASI names are UTF-8.
            entries.extend(name.into_string().map(|name| (name, node)));
        }
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(entries)
    }
}

impl Origin {
    /// A link is followed within the sealed tree, never on the host. One that names a host path
    /// outside the state leads nowhere, and the subject does not learn the path.
    fn link(&self, path: &Path) -> io::Result<String> {
        let target = self.folder.link_target(path)?;
        let target = match target.strip_prefix(&self.host_path) {
            Ok(inside) => Path::new("/").join(STATE_FOLDER).join(inside),
            Err(_) if target.is_absolute() => "/outside-the-state".into(),
            Err(_) => target,
        };
        Ok(target.to_string_lossy().into_owned())
    }
}

impl Lazy<Arc<Sealed>> {
    pub fn content(&self) -> Result<Arc<Sealed>, Missing> {
        self.read.get_or_init(|| self.seal()).clone()
    }

    fn seal(&self) -> Result<Arc<Sealed>, Missing> {
        let Origin { folder, limits, read, .. } = &*self.origin;
        let sealed = folder.read(&self.path, limits.file_bytes).map_err(|error| match error.kind() {
            io::ErrorKind::FileTooLarge => Missing::Exceeds(Limit::FileBytes),
            _ => Missing::Denied,
        })?;
        let mut read = read.lock().expect("no thread panics");
        if read.bytes + sealed.bytes.len() as u64 > limits.folder_bytes {
            return Err(Missing::Exceeds(Limit::FolderBytes));
        }
        read.bytes += sealed.bytes.len() as u64;
        read.digests.insert(self.path.to_string_lossy().into_owned(), sealed.sha256);
        Ok(Arc::new(sealed))
    }
}
