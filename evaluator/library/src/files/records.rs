//! Writes a set of records. The old sign-off goes first and the new one comes last, so wherever this
//! is interrupted, a sign-off stands only beside the records that it names.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use probate_protocol::{bundle::RelativePath, wire::Blobs};

use super::{
    paths::folder_of,
    write::{remove, stage},
};
use crate::error::{Code, Error};

pub fn write(
    out: &Path,
    sign_off: Option<&Path>,
    names: &[RelativePath],
    superseded: &[RelativePath],
    contents: &Blobs,
) -> Result<(), Error> {
    let place = |name: &RelativePath| out.join(name.file_name());
    let mut paths: Vec<PathBuf> = names.iter().map(place).collect();
    let usual_sign_off = paths.pop().ok_or_else(|| Error::internal("the judge built no records"))?;
    let sign_off = sign_off.unwrap_or(&usual_sign_off);

    for folder in [out, folder_of(sign_off)] {
        fs::create_dir_all(folder).map_err(Error::writing("cannot make the folder", folder))?;
    }
    let is_same_folder = out.canonicalize().ok() == folder_of(sign_off).canonicalize().ok();
    if is_same_folder && paths.iter().any(|path| path.file_name() == sign_off.file_name()) {
        return Err(Code::UnwritableOutput
            .says(format!("--acceptance-out {} is the name of another record", sign_off.display())));
    }
    paths.push(sign_off.to_owned());

    // Everything is on disk before anything is replaced, so a full disk leaves the old set whole.
    let staged = paths
        .iter()
        .zip(contents)
        .map(|(path, bytes)| stage(path, bytes).map_err(Error::writing("cannot write", path)));
    let staged = staged.collect::<Result<Vec<_>, _>>()?;
    // Synced after all are written, they share one commit of the file system's journal.
    for (file, path) in staged.iter().zip(&paths) {
        file.as_file().sync_data().map_err(Error::writing("cannot write", path))?;
    }

    // Two runs on one folder take turns. Some network file systems have no locks, and get none.
    let folder = File::open(out).map_err(Error::writing("--out", out))?;
    let _ = folder.lock();
    for path in [sign_off.to_owned(), usual_sign_off.clone()].into_iter().chain(superseded.iter().map(place))
    {
        remove(&path).map_err(Error::writing("cannot replace", &path))?;
    }
    for (file, path) in staged.into_iter().zip(&paths) {
        file.persist(path).map_err(|failed| Error::writing("cannot write", path)(failed.error))?;
    }
    Ok(())
}
