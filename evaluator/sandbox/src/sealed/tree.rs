//! The file system that the subject sees. Paths and links are resolved here, among these nodes, and never on the host.

use std::{collections::BTreeMap, sync::Arc};

use probate_protocol::{
    bundle::{Content, Mount},
    limits::Limit,
};

use super::{file_store::FileStore, folder::Sealed, state::Lazy};

/// As on Linux.
const MAX_LINKS: usize = 40;
const MAX_NAME_BYTES: usize = 255;

/// In order of name.
pub type Entries = Vec<(String, Node)>;

#[derive(Clone)]
pub enum Node {
    File {
        sealed: Arc<Sealed>,
        watched: Arc<[String]>,
    },
    Folder(Arc<Entries>),
    StateFile {
        len: u64,
        file: Arc<Lazy<Arc<Sealed>>>,
    },
    StateFolder(Arc<Lazy<Entries>>),
    Link(Arc<str>),
    Special,
    /// `/dev/null`, where programs send the output that they do not want.
    Null,
}

/// Why a path gives nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Missing {
    NotFound,
    NotAFolder,
    TooManyLinks,
    NameTooLong,
    Denied,
    Exceeds(Limit),
}

impl Node {
    pub fn entries(&self) -> Result<&Entries, Missing> {
        match self {
            Self::Folder(entries) => Ok(entries),
            Self::StateFolder(folder) => folder.entries(),
            _ => Err(Missing::NotAFolder),
        }
    }

    pub fn is_folder(&self) -> bool {
        matches!(self, Self::Folder(_) | Self::StateFolder(_))
    }
}

#[derive(Clone)]
pub struct Tree {
    root: Arc<Entries>,
}

impl Default for Tree {
    fn default() -> Self {
        let devices = Node::Folder(Arc::new(vec![("null".into(), Node::Null)]));
        Self { root: Arc::new(vec![("dev".into(), devices)]) }
    }
}

impl Tree {
    /// This tree with one more entry at its top.
    pub fn with(mut self, name: &str, node: Node) -> Self {
        let root = Arc::make_mut(&mut self.root);
        root.retain(|(other, _)| other != name);
        root.insert(root.partition_point(|(other, _)| other.as_str() < name), (name.into(), node));
        self
    }

    /// This tree with more folders at its top. Of two mounts that claim one place, the first wins.
    pub fn mount(self, mounts: &[Mount], store: &FileStore) -> Option<Self> {
        let mut top = Draft::default();
        for mount in mounts {
            let sealed = match &mount.content {
                Content::Sealed(id) => Some(store.file(*id)?.clone()),
                Content::Text(text) => Some(Arc::new(Sealed::new(text.clone().into_bytes()))),
                Content::Folder => None,
            };
            top.add(
                mount.path.names(),
                sealed.map(|sealed| Node::File { sealed, watched: mount.watched.clone().into() }),
            );
        }
        Some(top.entries.into_iter().fold(self, |tree, (name, draft)| tree.with(name, draft.finish())))
    }

    /// The node at `path`, and its path without links or dots. The root is its own parent.
    pub fn find(&self, path: &str, follow_last: bool) -> Result<(String, Node), Missing> {
        let root = Node::Folder(self.root.clone());
        let mut trail: Vec<&(String, Node)> = Vec::new();
        let mut pending: Vec<&str> = path.rsplit('/').collect();
        let mut links = 0;
        while let Some(name) = pending.pop() {
            let here = trail.last().map_or(&root, |(_, node)| node);
            match name {
                "" | "." | ".." if !here.is_folder() => return Err(Missing::NotAFolder),
                "" | "." => {}
                ".." => drop(trail.pop()),
                _ => {
                    let entries = here.entries()?;
                    let found = entries.binary_search_by(|(other, _)| other.as_str().cmp(name));
                    let missing =
                        if name.len() > MAX_NAME_BYTES { Missing::NameTooLong } else { Missing::NotFound };
                    match &entries[found.map_err(|_| missing)?] {
                        (_, Node::Link(target)) if follow_last || !pending.is_empty() => {
                            links += 1;
                            if links > MAX_LINKS {
                                return Err(Missing::TooManyLinks);
                            }
                            if target.starts_with('/') {
                                trail.clear();
                            }
                            pending.extend(target.rsplit('/'));
                        }
                        entry => trail.push(entry),
                    }
                }
            }
        }
        let path = trail.iter().flat_map(|(name, _)| ["/", name]).collect();
        Ok((path, trail.last().map_or(&root, |(_, node)| node).clone()))
    }
}

#[derive(Default)]
struct Draft<'a> {
    file: Option<Node>,
    entries: BTreeMap<&'a str, Draft<'a>>,
}

impl<'a> Draft<'a> {
    fn add(&mut self, names: impl Iterator<Item = &'a str>, file: Option<Node>) {
        let place = names.fold(self, |draft, name| draft.entries.entry(name).or_default());
        if place.file.is_none() && place.entries.is_empty() {
            place.file = file;
        }
    }

    fn finish(self) -> Node {
        let entries = self.entries.into_iter().map(|(name, draft)| (name.to_owned(), draft.finish()));
        self.file.unwrap_or_else(|| Node::Folder(Arc::new(entries.collect())))
    }
}
