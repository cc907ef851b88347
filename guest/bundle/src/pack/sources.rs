//! Reads one source of `pack`: a file, a package folder or a wheel.

use std::io;

use probate_common::Stop;
use probate_protocol::{
    Sha256,
    bundle::{Kind, PackSource, RelativePath, SealedFile, Sealing, Source},
    limits::Limit,
};
use probate_python::is_identifier;

use super::{
    contents::{Contents, is_local_litter, is_native, why_left_out},
    wheel,
};
use crate::{
    finding,
    folder::{Folder, unusable},
    host::Host,
    installation::record_file,
    records::unchecked::LeftOutKind,
};

/// What `importlib.metadata` needs. The rest of an installed `.dist-info` differs from one installation to the next.
pub const METADATA_FILES: [&str; 3] = ["METADATA", "entry_points.txt", "top_level.txt"];
const MAX_LINKS_IN_A_ROW: usize = 8;

pub fn add(contents: &mut Contents, host: &mut Host, index: usize, source: &PackSource) -> Result<(), Stop> {
    let (name, limits) = (&source.name, host.job.limits);
    let is_wheel = !source.is_folder && name.to_lowercase().ends_with(".whl");
    let top = checked_name(source, is_wheel)?;
    let exceeds = |limit| finding::LIMIT_EXCEEDED.about(name, format!("exceeds {}", limits.describe(limit)));
    let folder = match host.seal_folder(Source::Packed(index), None)? {
        Sealing::Sealed(entries) => Folder::new(entries),
        Sealing::Exceeds(limit) => {
            contents.findings.push(exceeds(limit));
            return Ok(());
        }
        Sealing::Absent => return Err(Stop::Refused(format!("the source {name} cannot be read"))),
    };

    let mut files = Vec::new();
    for (path, &kind) in &folder.entries {
        let place = if source.is_folder { top.join(path) } else { top.clone() };
        // Emacs marks a file that it has open with a link of this name, which leads nowhere.
        let is_lock = kind == Kind::Symlink && path.file_name().starts_with(".#");
        match kind {
            _ if is_lock || source.is_folder && is_local_litter(&place) => {}
            Kind::File(file) => files.push((place, file)),
            Kind::Symlink => match linked_file(host, index, &folder, path)? {
                Some(file) => files.push((place, file)),
                // The code that an installation would run is elsewhere.
                None if place.as_str().ends_with(".py") => {
                    contents.findings.extend(unusable(&place, kind, &limits))
                }
                None => {
                    let text = host.link_text(Source::Packed(index), path.clone())?;
                    contents.leave_out(
                        &place,
                        LeftOutKind::Link,
                        text.map(|text| Sha256::of(text.as_bytes())),
                    );
                }
            },
            _ if let Some(why) = why_left_out(&place) => contents.leave_out(&place, why, None),
            _ => contents.findings.extend(unusable(&place, kind, &limits)),
        }
    }
    // Many links can lead to one large file.
    if files.iter().map(|(_, file)| file.len).sum::<u64>() > limits.folder_bytes {
        contents.findings.push(exceeds(Limit::FolderBytes));
        return Ok(());
    }
    host.read_each(files, |_, path, bytes| {
        match is_wheel.then(|| wheel::files(&bytes, &limits)) {
            Some(Ok(files)) => {
                files.into_iter().for_each(|(path, bytes)| contents.add_from_wheel(path, bytes))
            }
            Some(Err(why)) => contents.findings.push(finding::WHEEL_REFUSED.about(name, why)),
            None => contents.add_from_folder(path, bytes),
        }
        Ok(())
    })?;
    if !is_wheel {
        find_records(contents, host, index, source)?;
    }
    Ok(())
}

fn checked_name(source: &PackSource, is_wheel: bool) -> Result<RelativePath, Stop> {
    let name = &source.name;
    let stem = if source.is_folder { Some(name.as_str()) } else { name.strip_suffix(".py") };
    if !(is_wheel || stem.is_some_and(is_identifier) || name.ends_with(".dist-info") || is_native(name)) {
        let why = match stem {
            Some(_) => {
                "keeps its name in the bundle, and Python cannot import that name; give the package itself, or rename it"
            }
            None => "is not a .py file, a package folder or a wheel",
        };
        return Err(Stop::Refused(format!("the source {name} {why}")));
    }
    RelativePath::try_from(name.clone()).map_err(|why| Stop::Refused(format!("{name}: {why}")))
}

/// The file of the same source to which a link leads. Nothing outside the source is opened.
fn linked_file(
    host: &mut Host,
    index: usize,
    folder: &Folder,
    link: &RelativePath,
) -> io::Result<Option<SealedFile>> {
    let mut path = link.clone();
    for _ in 0..MAX_LINKS_IN_A_ROW {
        let text = host.link_text(Source::Packed(index), path.clone())?;
        // After a name, which may itself be a link, only the file system knows where `..` leads.
        let is_plain = |text: &String| {
            !text.starts_with('/')
                && !text.contains('\\')
                && !text.split('/').skip_while(|it| matches!(*it, "." | "..")).any(|it| it == "..")
        };
        let target = text.filter(is_plain).and_then(|text| RelativePath::tidy(&format!("{path}/../{text}")));
        match target.and_then(|target| folder.entries.get_key_value(&target)) {
            Some((_, Kind::File(file))) => return Ok(Some(*file)),
            Some((next, Kind::Symlink)) => path = next.clone(),
            _ => break,
        }
    }
    Ok(None)
}

/// An installed package has its metadata beside itself, in the `.dist-info` whose `RECORD` lists it.
fn find_records(
    contents: &mut Contents,
    host: &mut Host,
    index: usize,
    source: &PackSource,
) -> io::Result<()> {
    for folder in &source.metadata_beside {
        let Some((_, record)) = read_beside(host, index, folder, "RECORD")? else { continue };
        if record_file::rows(&String::from_utf8_lossy(&record))
            .any(|(path, _)| path.names().next() == Some(&source.name))
        {
            contents.records.push((index, folder.clone(), record));
        }
    }
    Ok(())
}

pub fn add_metadata(contents: &mut Contents, host: &mut Host) -> io::Result<()> {
    let folders: Vec<_> =
        contents.records.iter().map(|(index, folder, _)| (*index, folder.clone())).collect();
    for (index, folder) in folders {
        for name in METADATA_FILES {
            read_beside(host, index, &folder, name)?
                .into_iter()
                .for_each(|(path, bytes)| contents.add(path, bytes));
        }
    }
    Ok(())
}

fn read_beside(
    host: &mut Host,
    index: usize,
    folder: &str,
    name: &str,
) -> io::Result<Option<(RelativePath, Vec<u8>)>> {
    let Ok(path) = RelativePath::try_from(format!("{folder}/{name}")) else { return Ok(None) };
    match host.seal_file(Source::Beside(index), path.clone())? {
        Some(Kind::File(file)) => Ok(Some((path, host.read(file)?))),
        _ => Ok(None),
    }
}
