//! Seals the folders that the operator granted, within the limits.

use std::{
    collections::HashMap,
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use probate_protocol::{
    bundle::{Entry, FileId, Kind, PackSource, RelativePath, SealedFile, Sealing, Site, Source},
    limits::{Limit, Limits},
};

use super::folder::{Folder, Sealed, Type};

/// Not part of what was sent, and often larger than it.
const VERSION_CONTROL: [&str; 3] = [".git", ".hg", ".svn"];

pub struct FileStore {
    limits: Limits,
    /// A source that is one file has that file's name beside its folder.
    sources: HashMap<Source, (Folder, Option<PathBuf>)>,
    files: Vec<Arc<Sealed>>,
    /// So that a second question about the same thing does not read it again.
    folders: HashMap<(Source, Option<RelativePath>), Sealing>,
    single_files: HashMap<(Source, RelativePath), Option<Kind>>,
}

impl FileStore {
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            sources: HashMap::new(),
            files: Vec::new(),
            folders: HashMap::new(),
            single_files: HashMap::new(),
        }
    }

    pub fn grant_folder(&mut self, source: Source, path: &Path) -> io::Result<()> {
        self.sources.insert(source, (Folder::open(path)?, None));
        Ok(())
    }

    /// Grants a file or a folder, and the `.dist-info` folders beside it.
    pub fn grant_to_pack(&mut self, index: usize, given: &Path) -> io::Result<PackSource> {
        let path = given.canonicalize()?;
        // A link keeps its own name, as it would in an import.
        let name = given.file_name().or(path.file_name()).unwrap_or_default().to_string_lossy().into_owned();
        let (is_folder, parent) = (path.is_dir(), Folder::open(path.parent().unwrap_or(&path)));
        let siblings = parent.iter().flat_map(|parent| parent.list(Path::new(""))).flatten().flatten();
        let mut metadata_beside: Vec<_> =
            siblings.filter_map(|(name, _)| name.into_string().ok()).filter(|it| is_metadata(it)).collect();
        metadata_beside.sort();
        let own = if is_folder {
            (Folder::open(&path)?, None)
        } else {
            (Folder::open(path.parent().unwrap_or(&path))?, path.file_name().map(Into::into))
        };
        self.sources.insert(Source::Packed(index), own);
        self.sources.extend(parent.map(|parent| (Source::Beside(index), (parent, None))));
        Ok(PackSource { name, is_folder, metadata_beside })
    }

    pub fn grant_site(&mut self, index: usize, path: &Path) -> io::Result<Site> {
        let folder = Folder::open(path)?;
        let names = folder.list(Path::new(""))?.flatten().filter_map(|(name, _)| name.into_string().ok());
        let mut metadata: Vec<_> = names.filter(|it| is_metadata(it) || it.ends_with(".egg-info")).collect();
        metadata.sort();
        self.sources.insert(Source::Site(index), (folder, None));
        Ok(Site { shown: path.display().to_string(), metadata })
    }

    pub fn file(&self, id: FileId) -> Option<&Arc<Sealed>> {
        self.files.get(id.0)
    }

    pub fn seal_folder(&mut self, source: Source, beneath: Option<RelativePath>) -> &Sealing {
        let Self { limits, sources, files, folders, .. } = self;
        folders.entry((source, beneath.clone())).or_insert_with(|| {
            let Some((root, only)) = sources.get(&source).filter(|_| !matches!(source, Source::Beside(_)))
            else {
                return Sealing::Absent;
            };
            let Ok(folder) = root.beneath(Path::new(beneath.as_ref().map_or(".", RelativePath::as_str)))
            else {
                return Sealing::Absent;
            };
            let reader = Reader {
                folder: &folder,
                limits,
                is_operators: matches!(source, Source::With(_) | Source::Tests),
            };
            let listed = match only {
                Some(name) => Ok(vec![(name.clone(), folder.type_of(name).ok())]),
                None => reader.walk(),
            };
            listed
                .and_then(|listed| reader.seal_all(listed, files))
                .map_or_else(Sealing::Exceeds, Sealing::Sealed)
        })
    }

    pub fn link_text(&self, source: Source, path: &RelativePath) -> Option<String> {
        let (folder, only) = self.sources.get(&source)?;
        (matches!(source, Source::Packed(_)) && only.is_none()).then_some(())?;
        Some(folder.link_target(Path::new(path.as_str())).ok()?.to_string_lossy().into_owned())
    }

    pub fn seal_file(&mut self, source: Source, path: RelativePath) -> Option<Kind> {
        let Self { limits, sources, files, single_files, .. } = self;
        *single_files.entry((source, path.clone())).or_insert_with(|| {
            let (folder, _) = sources.get(&source).filter(|(_, only)| only.is_none())?;
            (!matches!(source, Source::Beside(_)) || path.names().next().is_some_and(is_metadata))
                .then_some(())?;
            let path = Path::new(path.as_str());
            let reader = Reader { folder, limits, is_operators: source == Source::Suite };
            Some(reader.seal(path, folder.type_of(path).ok()?, files))
        })
    }
}

fn is_metadata(name: &str) -> bool {
    name.ends_with(".dist-info")
}

struct Reader<'a> {
    folder: &'a Folder,
    limits: &'a Limits,
    /// In the operator's own folders a link to a file beneath the root is followed, and bytecode is passed over.
    is_operators: bool,
}

/// A path and its type, or no type for a folder that could not be listed.
type Listed = Vec<(PathBuf, Option<Type>)>;

impl Reader<'_> {
    /// Reads no file, so that a folder over a limit is refused at once.
    fn walk(&self) -> Result<Listed, Limit> {
        let (mut listed, mut pending) = (Listed::new(), vec![PathBuf::new()]);
        let (mut bytes, mut folders) = (0_u64, 0);
        while let Some(parent) = pending.pop() {
            let entries = self.folder.list(&parent);
            for entry in entries.map_or_else(
                |error| Box::new([Err(error)].into_iter()) as Box<dyn Iterator<Item = _>>,
                |entries| Box::new(entries),
            ) {
                let Ok((name, kind)) = entry else {
                    listed.push((parent.join("*"), None));
                    break;
                };
                if kind != Type::Folder {
                    listed.push((parent.join(name), Some(kind)));
                } else if !(VERSION_CONTROL.iter().any(|skipped| name == *skipped)
                    || self.is_operators && name == "__pycache__")
                {
                    pending.push(parent.join(name));
                    folders += 1;
                }
                if let Type::File { len } = kind
                    && len <= self.limits.file_bytes
                {
                    bytes += len;
                }
                if bytes > self.limits.folder_bytes {
                    return Err(Limit::FolderBytes);
                }
                if listed.len().max(folders) as u64 > self.limits.folder_files {
                    return Err(Limit::FolderFiles);
                }
            }
        }
        Ok(listed)
    }

    fn seal_all(&self, listed: Listed, files: &mut Vec<Arc<Sealed>>) -> Result<Vec<Entry>, Limit> {
        let (mut entries, mut bytes) = (Vec::new(), 0);
        for (path, kind) in listed {
            let kind = match kind {
                _ if path.to_str().is_none() => Kind::Misnamed,
                Some(kind) => self.seal(&path, kind, files),
                None => Kind::Unreadable,
            };
            // A file may have grown since it was listed.
            if let Kind::File(file) = kind {
                bytes += file.len;
            }
            if bytes > self.limits.folder_bytes {
                return Err(Limit::FolderBytes);
            }
            entries.extend(path.to_string_lossy().into_owned().try_into().map(|path| Entry { path, kind }));
        }
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(entries)
    }

    fn seal(&self, path: &Path, kind: Type, files: &mut Vec<Arc<Sealed>>) -> Kind {
        let read = match kind {
            Type::File { .. } => self.folder.read(path, self.limits.file_bytes),
            Type::Symlink
                if self.is_operators && matches!(self.folder.type_behind(path), Ok(Type::File { .. })) =>
            {
                self.folder.resolve(path).and_then(|path| self.folder.read(&path, self.limits.file_bytes))
            }
            Type::Symlink => return Kind::Symlink,
            Type::Folder | Type::Special => return Kind::Special,
        };
        match read {
            Ok(sealed) => {
                let file = SealedFile {
                    id: FileId(files.len()),
                    len: sealed.bytes.len() as u64,
                    sha256: sealed.sha256,
                };
                files.push(Arc::new(sealed));
                Kind::File(file)
            }
            Err(error) if error.kind() == io::ErrorKind::FileTooLarge => Kind::TooLarge,
            Err(_) => Kind::Unreadable,
        }
    }
}
