//! Opens a wheel, which is a zip file from a stranger.

use std::io::{Cursor, Read};

use probate_common::wording::shorten;
use probate_protocol::{
    bundle::RelativePath,
    limits::{Limit, Limits},
};
use zip::ZipArchive;

const FILE_TYPE: u32 = 0o170_000;
const REGULAR_FILE: u32 = 0o100_000;
const FOLDER: u32 = 0o040_000;

/// Source and data shrink to a third or a tenth. Deflate's best is about a thousandth, which takes a bomb.
const MAX_RATIO: u64 = 200;
/// A small file does no harm, however well it packs.
const HARMLESS_BYTES: u64 = 4 << 20;

/// Its files, by their names in it. The error says why it is refused.
pub fn files(bytes: &[u8], limits: &Limits) -> Result<Vec<(RelativePath, Vec<u8>)>, String> {
    let broken = |error: &dyn std::fmt::Display| format!("is not a readable wheel: {error}");
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(|error| broken(&error))?;
    if archive.len() as u64 > limits.folder_files {
        return Err(format!("exceeds {}", limits.describe(Limit::FolderFiles)));
    }

    // Everything that the directory claims is checked before anything is unpacked.
    let (mut wanted, mut total) = (Vec::new(), 0_u64);
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index).map_err(|error| broken(&error))?;
        let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
        let refuse = |why: &str| Err(format!("its entry {} {why}", shorten(&name, 200)));
        let path = RelativePath::tidy(&name).filter(|_| !name.split(['/', '\\']).any(|part| part == ".."));
        total = total.saturating_add(entry.size());
        match path {
            None => return refuse("has a path that escapes"),
            Some(_) if ![0, REGULAR_FILE, FOLDER].contains(&(entry.unix_mode().unwrap_or(0) & FILE_TYPE)) => {
                return refuse("is a link or a special file");
            }
            Some(path) if name.len() > 1024 || path.names().any(|part| part.len() > 255) => {
                return refuse("has too long a path");
            }
            Some(_) if entry.size() > limits.file_bytes => {
                return refuse(&format!("exceeds {}", limits.describe(Limit::FileBytes)));
            }
            Some(_) if total > limits.folder_bytes => {
                return Err(format!("unpacks to more than {}", limits.describe(Limit::FolderBytes)));
            }
            Some(_) if entry.is_dir() => {}
            Some(path) => wanted.push((index, path, entry.size())),
        }
    }
    if total > HARMLESS_BYTES.max(bytes.len() as u64 * MAX_RATIO) {
        return Err(format!(
            "unpacks to more than {MAX_RATIO} times its size, like a compression bomb; unzip it yourself to pack it"
        ));
    }
    let unpack = |(index, path, size): (usize, RelativePath, u64)| {
        let mut content = Vec::new();
        let entry = archive.by_index(index).map_err(|error| broken(&error))?;
        entry.take(size + 1).read_to_end(&mut content).map_err(|error| broken(&error))?;
        if content.len() as u64 != size {
            return Err(format!("its entry {path} is not of the size that it claims"));
        }
        Ok((path, content))
    };
    wanted.into_iter().map(unpack).collect()
}
