//! Keeps an output from replacing an input, or from changing a folder that is one.

use std::{
    fs::File,
    io::Read,
    os::unix::fs::MetadataExt,
    path::{self, Path, PathBuf},
};

use crate::Error;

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
        Some(input) => Err(Error::Operator(format!(
            "{flag} {} would change {}, which this command also uses; name another place",
            output.display(),
            input.display()
        ))),
        None => Ok(()),
    }
}

/// Whether `path` is a file with something in it that does not start in one of these ways.
pub fn holds_other_than(path: &Path, starts: &[&str]) -> bool {
    let mut head = Vec::new();
    if path.is_file() && File::open(path).and_then(|file| file.take(256).read_to_end(&mut head)).is_err() {
        return true;
    }
    !head.is_empty() && !starts.iter().any(|start| head.starts_with(start.as_bytes()))
}
