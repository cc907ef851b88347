//! Finds and hashes the files of a project, for a drafted request.

use std::{
    collections::{BTreeMap, HashSet},
    fs::{self, File, Metadata},
    io::{ErrorKind, Read},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use ignore::{DirEntry, WalkBuilder};
use probate_protocol::{
    Sha256,
    bundle::RelativePath,
    ci::Format,
    testrun::{parallel, plan::fits},
};

use crate::{
    error::{Code, Error},
    files::{outputs::OutputKind, read},
};

pub const PLAN_START: &str = "{\n  \"profile\": \"probate-test-plan/";

/// What is installed, built or cached is not the project's own, even without a `.gitignore` to say so.
const SKIPPED: [&str; 5] = [".git", ".hg", "node_modules", "__pycache__", ".hypothesis"];
const SKIPPED_IF_HOLDING: [&str; 3] = ["pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"];

pub struct Inputs<'a> {
    pub root: &'a Path,
    /// Files that Probate is writing, which would be out of date as soon as they were pinned.
    outputs: Vec<Metadata>,
    /// For a typed command, patterns of those that it writes. Probate's earlier reports are then left out too.
    pub written: Option<&'a [String]>,
    pub pins: BTreeMap<String, Sha256>,
}

pub struct Entry {
    pub path: PathBuf,
    pub is_folder: bool,
}

/// The files and folders that `.gitignore` allows, the shallowest first.
pub fn walk(root: &Path) -> Result<Vec<Entry>, Error> {
    let in_repository = root.ancestors().any(|folder| folder.join(".git").exists());
    let mut walk = WalkBuilder::new(root);
    walk.hidden(false).ignore(false).git_global(false).follow_links(true);
    walk.filter_entry(|entry| is_own(entry.path(), is_folder(entry)));
    walk.require_git(in_repository).parents(in_repository);
    let mut found = Vec::new();
    for entry in walk.build() {
        match entry {
            Ok(entry) => found.push(entry),
            Err(error) if error.io_error().is_some_and(|it| it.kind() == ErrorKind::PermissionDenied) => {
                return Err(Code::UnreadableInput.says(format!("--root cannot be read: {error}")));
            }
            // A link that leads nowhere, or in a circle, has nothing to pin.
            Err(_) => {}
        }
    }
    found.sort_unstable_by(|a, b| (a.depth(), a.path().as_os_str()).cmp(&(b.depth(), b.path().as_os_str())));
    let entry = |it: DirEntry| Entry { is_folder: is_folder(&it), path: it.into_path() };
    Ok(found.into_iter().map(entry).collect())
}

/// The index of the git checkout that holds `root`, and where in the checkout that lies.
pub fn git_index(root: &Path) -> Option<(Vec<u8>, String)> {
    let top = root.ancestors().find(|folder| folder.join(".git").exists())?;
    // In a worktree or a submodule it is a file, which names the folder.
    let link = fs::read_to_string(top.join(".git")).unwrap_or(".git".into());
    let index = top.join(link.trim_start_matches("gitdir:").trim()).join("index");
    Some((read::evidence("git's index", &index).ok()?, root.strip_prefix(top).ok()?.to_str()?.into()))
}

/// Adds the files among `names` that only `.gitignore` kept from the walk.
pub fn add_ignored(root: &Path, entries: &mut Vec<Entry>, names: Vec<String>) {
    let walked: HashSet<_> = entries.iter().map(|it| it.path.as_os_str()).collect();
    let paths =
        names.into_iter().filter_map(|name| Some(root.join(RelativePath::try_from(name).ok()?.as_str())));
    let is_missed = |path: &PathBuf| {
        !walked.contains(path.as_os_str())
            && path.ancestors().take_while(|it| *it != root).all(|it| is_own(it, it != path))
    };
    let missed: Vec<_> = paths.filter(is_missed).map(|path| Entry { path, is_folder: false }).collect();
    entries.extend(missed);
}

/// The names of the files that a draft would pin, but for the reports that Probate has written since, and
/// what lies in `evidence`.
pub fn names(root: &Path, evidence: &[PathBuf]) -> Result<Vec<String>, Error> {
    let is_ours = |path: &Path| {
        evidence.iter().any(|it| path.starts_with(it))
            || is_report(path)
            || read::starts_with(path, PLAN_START)
    };
    let files = walk(root)?.into_iter().map(|it| it.path).filter(|path| path.is_file() && !is_ours(path));
    Ok(files.filter_map(|path| Some(path.strip_prefix(root).ok()?.to_string_lossy().into())).collect())
}

/// Whether Probate wrote it, as a report, a summary or an attestation.
fn is_report(path: &Path) -> bool {
    let kinds = [OutputKind::Report(Format::Junit), OutputKind::Summary, OutputKind::Attestation];
    path.extension().is_some_and(|it| ["xml", "md", "sarif", "json"].iter().any(|end| it == *end))
        && kinds.iter().any(|kind| kind.made(path))
}

impl<'a> Inputs<'a> {
    pub fn new(root: &'a Path, out: Option<&Path>, written: Option<&'a [String]>) -> Self {
        let outputs = ["/dev/stdout", "/dev/stderr"].map(Path::new).into_iter().chain(out);
        let outputs = outputs.filter_map(|path| path.metadata().ok()).collect();
        Self { root, outputs, written, pins: BTreeMap::new() }
    }

    /// Pins the files among `entries`, and in each folder among them any file named in `configuration`.
    pub fn pin_all(&mut self, entries: &[Entry], configuration: &[String]) -> Result<(), Error> {
        let pin = |entry: &Entry| match entry.is_folder {
            true => configuration
                .iter()
                .filter_map(|name| self.digest(&entry.path.join(name)).transpose())
                .collect(),
            false => Vec::from_iter(self.digest(&entry.path).transpose()),
        };
        let pins: Vec<Vec<_>> = parallel::map(entries, pin);
        self.pins.append(&mut pins.into_iter().flatten().collect::<Result<_, _>>()?);
        Ok(())
    }

    /// Pins `path` if it is a file beneath the root.
    pub fn pin(&mut self, path: &Path) -> Result<(), Error> {
        self.digest(path).map(|pin| self.pins.extend(pin))
    }

    fn digest(&self, path: &Path) -> Result<Option<(String, Sha256)>, Error> {
        let (Ok(name), Ok(file)) = (path.strip_prefix(self.root), path.metadata()) else { return Ok(None) };
        let is_output =
            self.outputs.iter().any(|output| (output.dev(), output.ino()) == (file.dev(), file.ino()));
        let is_written = |patterns: &[String]| {
            patterns.iter().any(|it| fits(it, &name.to_string_lossy())) || is_report(path)
        };
        if !file.is_file() || is_output || self.written.is_some_and(is_written) {
            return Ok(None);
        }
        let hash = || {
            let (mut file, mut start) = (File::open(path)?, Vec::with_capacity(PLAN_START.len()));
            (&mut file).take(PLAN_START.len() as u64).read_to_end(&mut start)?;
            (start != PLAN_START.as_bytes()).then(|| Sha256::of_stream(start.chain(file))).transpose()
        };
        let Some(sha256) = hash().map_err(Error::reading("input file", path))? else { return Ok(None) };
        let not_text = || {
            Code::UnreadableInput.says(format!(
                "the name of {} is not UTF-8; rename it, or list it in .gitignore",
                path.display()
            ))
        };
        Ok(Some((name.to_str().ok_or_else(not_text)?.into(), sha256)))
    }
}

fn is_folder(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir())
}

fn is_own(path: &Path, is_folder: bool) -> bool {
    let is_marked = is_folder && SKIPPED_IF_HOLDING.iter().any(|name| path.join(name).exists());
    !is_marked && SKIPPED.iter().all(|name| path.file_name() != Some(name.as_ref()))
}
