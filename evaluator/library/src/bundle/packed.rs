//! Writes what `pack` and `init` made. It appears whole or not at all, and replaces nothing.

use std::{
    fs::{self, File, Permissions},
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::Path,
};

use probate_protocol::{bundle::RelativePath, wire::Blobs};

use super::{grant::folder_of, records::stage};
use crate::Error;

pub fn write_bundle(out: &Path, names: &[RelativePath], contents: &Blobs) -> Result<(), Error> {
    let write = || {
        fs::create_dir_all(folder_of(out))?;
        let mut staged = tempfile::Builder::new()
            .prefix(".probate-")
            .permissions(Permissions::from_mode(0o777))
            .tempdir_in(folder_of(out))?;
        for (name, bytes) in names.iter().zip(contents) {
            let path = staged.path().join(name.as_str());
            fs::create_dir_all(folder_of(&path))?;
            File::create_new(path)?.write_all(bytes)?;
        }
        // Renaming a folder succeeds only onto nothing, or onto an empty folder.
        fs::rename(staged.path(), out)?;
        staged.disable_cleanup(true);
        Ok(())
    };
    write().map_err(refusal(out))
}

pub fn write_draft(out: &Path, contents: &Blobs) -> Result<(), Error> {
    let write = || {
        let staged = stage(out, &contents.concat())?;
        staged.as_file().sync_data()?;
        staged.persist_noclobber(out).map(drop).map_err(Into::into)
    };
    write().map_err(refusal(out))
}

fn refusal(out: &Path) -> impl Fn(io::Error) -> Error {
    move |error| match out.symlink_metadata() {
        Ok(_) => Error::Operator(format!("--out {} already exists, and is never overwritten", out.display())),
        Err(_) => Error::at("--out", out)(error),
    }
}
