//! Finds and reads the files that a corpus names, all of them beneath the suite's folder.

use std::collections::{BTreeMap, BTreeSet};

use probate_common::{Stop, json};
use probate_protocol::{
    Sha256,
    bundle::{Kind, RelativePath, SealedFile, Sealing, Source},
};
use regex::Regex;

use crate::{
    folder::{digest_of_files, is_litter, unusable},
    host::Host,
    suite::format,
};

pub struct File {
    /// From the suite's folder.
    pub path: RelativePath,
    /// From the last folder that the pattern spells out.
    pub beneath: String,
    pub sealed: SealedFile,
    pub bytes: Vec<u8>,
    /// The file beside it that `answers` names.
    pub answer: Option<Vec<u8>>,
}

pub struct Found {
    pub files: Vec<File>,
    /// Whether the pattern is the name of one file.
    pub is_one_file: bool,
    pub digest: Sha256,
}

/// Reads files, and remembers each for the digest.
struct Reader<'a, 'h> {
    host: &'a mut Host<'h>,
    read: BTreeMap<RelativePath, Sha256>,
}

fn refusal<T>(why: String) -> Result<T, Stop> {
    Err(Stop::Refused(why))
}

fn beneath_the_suite(written: &str) -> Result<RelativePath, Stop> {
    RelativePath::tidy(written)
        .map_or_else(|| refusal(format!("{written} must lie in the suite's folder, or beneath it")), Ok)
}

pub fn find(host: &mut Host, written_pattern: &str, written: &format::Corpus) -> Result<Found, Stop> {
    let mut reader = Reader { host, read: BTreeMap::new() };
    let pattern = beneath_the_suite(written_pattern)?;
    let spelt_out: Vec<_> = pattern.names().take_while(|name| !name.contains(['*', '?'])).collect();
    let is_plain = spelt_out.len() == pattern.names().count();
    let one = if is_plain { reader.host.seal_file(Source::Suite, pattern.clone())? } else { None };
    // The host takes a folder for a special file.
    let one = one.filter(|kind| !matches!(kind, Kind::Special | Kind::Symlink));
    let folder = if one.is_some() { pattern.parent() } else { RelativePath::tidy(&spelt_out.join("/")) };
    let mut entries = match one {
        Some(kind) => BTreeMap::from([(pattern.clone(), kind)]),
        None => reader.list(folder.clone())?,
    };
    let wanted =
        expression(&if is_plain && one.is_none() { format!("{pattern}/**") } else { pattern.to_string() })?;
    let excluded = written.exclude.iter().map(|it| expression(beneath_the_suite(it)?.as_str()));
    let excluded = excluded.collect::<Result<Vec<_>, _>>()?;
    let is_named = |path: &RelativePath| {
        wanted.is_match(path.as_str())
            && !is_litter(path)
            && !excluded.iter().any(|it| it.is_match(path.as_str()))
    };
    let answered =
        |path: &RelativePath| Some(path.as_str().strip_suffix(written.answers.as_deref()?)?.to_owned());
    let is_wanted = |path: &RelativePath| is_named(path) && answered(path).is_none();
    let cases: BTreeSet<_> = entries.keys().filter(|it| answered(it).is_none()).map(stem).collect();
    let is_alone = |path: &&RelativePath| {
        is_named(path) && answered(path).is_some_and(|it| !cases.contains(it.as_str()))
    };
    if let Some(path) = entries.keys().find(is_alone).filter(|_| written.list.is_none()) {
        return refusal(format!(
            "{path} is named as an answer, and no case is beside it; add one, or `exclude` it"
        ));
    }
    // Such a link may lead to a folder of cases.
    let hides_files = |path: &RelativePath| {
        wanted_within(&pattern, is_plain, path) && !excluded.iter().any(|it| it.is_match(path.as_str()))
    };
    let mut paths: BTreeSet<_> = entries
        .iter()
        .filter(|(path, kind)| {
            is_wanted(path) || matches!(kind, Kind::Symlink | Kind::Unreadable) && hides_files(path)
        })
        .map(|(path, _)| path.clone())
        .collect();
    if let Some(list) = &written.list {
        paths = reader.listed(list)?.into_iter().filter(is_wanted).collect();
    }
    if paths.is_empty() {
        return refusal(format!("{written_pattern} names no file in the suite's folder"));
    }

    let mut files = Vec::new();
    for path in paths {
        let (sealed, bytes) = reader.file(&path, entries.remove(&path))?;
        let answer = match &written.answers {
            Some(ending) => reader.answer(&path, ending)?,
            None => None,
        };
        let beneath = path.as_str()[folder.as_ref().map_or(0, |it| it.as_str().len() + 1)..].to_owned();
        files.push(File { path, beneath, sealed, bytes, answer });
    }
    let digest = digest_of_files(reader.read.into_iter());
    Ok(Found { files, is_one_file: one.is_some(), digest })
}

/// The path, less its last ending.
fn stem(path: &RelativePath) -> &str {
    let ending = path.file_name().rfind('.').map_or(0, |dot| path.file_name().len() - dot);
    &path.as_str()[..path.as_str().len() - ending]
}

/// Whether the pattern could name a file within `path`, if that were a folder.
fn wanted_within(pattern: &RelativePath, is_plain: bool, path: &RelativePath) -> bool {
    let is_deep =
        is_plain || pattern.as_str().contains("**") || pattern.names().count() > path.names().count();
    is_deep && path.names().all(|name| !name.starts_with('.'))
}

impl Reader<'_, '_> {
    /// By path from the suite's folder.
    fn list(&mut self, folder: Option<RelativePath>) -> Result<BTreeMap<RelativePath, Kind>, Stop> {
        let (limits, name) =
            (self.host.job.limits, folder.as_ref().map_or("the suite's folder", RelativePath::as_str));
        let whole = |path: RelativePath| folder.as_ref().map_or(path.clone(), |folder| folder.join(&path));
        self.host.named_by_suite.extend(folder.clone());
        match self.host.seal_folder(Source::Suite, folder.clone())? {
            Sealing::Sealed(entries) => Ok(entries.into_iter().map(|it| (whole(it.path), it.kind)).collect()),
            Sealing::Exceeds(limit) => refusal(format!("{name} exceeds {}", limits.describe(limit))),
            Sealing::Absent => {
                refusal(format!("{name} is not a readable file or folder in the suite's folder"))
            }
        }
    }

    fn file(&mut self, path: &RelativePath, kind: Option<Kind>) -> Result<(SealedFile, Vec<u8>), Stop> {
        // Asked for by its name, a link to a file beneath the suite's folder is followed.
        let kind = if kind == Some(Kind::Symlink) {
            self.host.seal_file(Source::Suite, path.clone())?
        } else {
            kind
        };
        let Some(Kind::File(file)) = kind else {
            let why = kind.and_then(|kind| unusable(path, kind, &self.host.job.limits));
            return refusal(format!("{path} {}", why.map_or("is not there".into(), |it| it.message)));
        };
        self.read.insert(path.clone(), file.sha256);
        self.host.named_by_suite.insert(path.clone());
        Ok((file, self.host.read(file)?))
    }

    fn answer(&mut self, of: &RelativePath, ending: &str) -> Result<Option<Vec<u8>>, Stop> {
        let path = beneath_the_suite(&format!("{}{ending}", stem(of)))?;
        let kind = self.host.seal_file(Source::Suite, path.clone())?;
        kind.map(|kind| Ok(self.file(&path, Some(kind))?.1)).transpose()
    }

    /// A path on each line, from the list's own folder.
    fn listed(&mut self, written: &str) -> Result<Vec<RelativePath>, Stop> {
        let list = beneath_the_suite(written)?;
        let kind = self.host.seal_file(Source::Suite, list.clone())?;
        let bytes = self.file(&list, kind)?.1;
        let text = json::text(&bytes).or_else(|why| refusal(format!("{list} is {why}")))?;
        let lines =
            text.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        lines.map(|line| beneath_the_suite(&format!("{list}/../{line}"))).collect()
    }
}

/// As in a shell: `*` and `?` stay within a name and pass over hidden files, and `**` is any number of folders.
fn expression(pattern: &str) -> Result<Regex, Stop> {
    const VISIBLE: &str = "[^./][^/]*";
    let name = |name: &str| match name {
        "**" => format!("(?:{VISIBLE}/)*"),
        "*" => format!("{VISIBLE}/"),
        _ => {
            let first = if name.starts_with('*') { format!("(?:{VISIBLE})?") } else { String::new() };
            first
                + &regex::escape(name.trim_start_matches('*')).replace(r"\*", "[^/]*").replace(r"\?", "[^/]")
                + "/"
        }
    };
    let names: String = pattern.split('/').chain(pattern.ends_with("**").then_some("*")).map(name).collect();
    let whole = format!("^{}$", names.strip_suffix('/').unwrap_or(&names));
    Regex::new(&whole).or_else(|_| refusal(format!("{pattern} is too long a pattern")))
}
