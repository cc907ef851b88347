//! Where a path leads, and whether an output would change an input.

use std::{
    env,
    os::unix::fs::MetadataExt,
    path::{self, Path, PathBuf},
};

use probate_protocol::bundle::MANIFEST;

use crate::error::{Code, Error};

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// People also name a bundle by its manifest.
pub fn input_folder(input: &Path) -> &Path {
    if input.ends_with(MANIFEST) && input.is_file() { folder_of(input) } else { input }
}

pub fn current_folder() -> String {
    env::current_dir().unwrap_or_default().display().to_string()
}

/// Symlinks are kept: a venv's Python works only by its own name.
pub fn absolute(flag: &str, path: &Path) -> Result<String, Error> {
    let path: PathBuf = path::absolute(path).map_err(Error::reading(flag, path))?.components().collect();
    let not_text = || Code::InvalidOption.says(format!("{flag} {} is not UTF-8", path.display()));
    path.to_str().map(String::from).ok_or_else(not_text)
}

/// `path` with its symlinks resolved, as far as it exists.
pub fn resolved(path: &Path) -> PathBuf {
    let mut known = PathBuf::new();
    for part in path::absolute(path).unwrap_or_default().components() {
        known.push(part);
        match known.canonicalize() {
            Ok(real) => known = real,
            Err(_) if part == path::Component::ParentDir => {
                known = known.ancestors().nth(2).unwrap_or(&known).into()
            }
            Err(_) => {}
        }
    }
    known
}

pub fn keep_clear(flag: &str, output: &Path, inputs: &[&Path]) -> Result<(), Error> {
    let identity = |path: &Path| path.metadata().ok().map(|it| (it.dev(), it.ino()));
    let (place, file) = (resolved(output), identity(output));
    let clashes =
        |input: &&&Path| place.starts_with(resolved(input)) || file.is_some() && file == identity(input);
    match inputs.iter().find(clashes) {
        Some(input) => Err(Code::UnwritableOutput.says(format!(
            "{flag} {} would change {}, which this command also uses; name another place",
            output.display(),
            input.display()
        ))),
        None => Ok(()),
    }
}

/// Where temporary folders go, unless that is in `folder`.
pub fn temporary_outside(folder: &Path) -> PathBuf {
    Some(env::temp_dir()).filter(|it| !lies_within(it, folder)).unwrap_or("/tmp".into())
}

/// `path` need not exist yet.
pub fn lies_within(path: &Path, folder: &Path) -> bool {
    folder.canonicalize().is_ok_and(|folder| resolved(path).starts_with(folder))
}

/// `path` as a code host names it: from the top of its repository or, if it is in none, from the current folder.
pub fn in_repository(path: &Path) -> Option<String> {
    let (path, current) = (path.canonicalize().ok()?, env::current_dir().ok()?);
    let top = |of: &Path| of.ancestors().find(|it| it.join(".git").exists()).map(Path::to_owned);
    let tops = [top(&current), top(&path), Some(current)];
    Some(tops.iter().flatten().find_map(|top| path.strip_prefix(top).ok())?.to_str()?.into())
}
