//! Finds installed distributions by name, with what they depend on. Only their metadata is read for that: no
//! Python of their environment runs.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet, VecDeque},
    io,
};

use probate_common::{
    Stop,
    wording::{labelled, shorten, some_of},
};
use probate_protocol::{
    bundle::{Installed, Kind, Line, RelativePath, Source, Tone},
    limits::Limit,
};

use super::{
    contents::{Contents, why_left_out},
    requirement::{Requirement, normalised},
    sources::METADATA_FILES,
};
use crate::{
    finding,
    folder::unusable,
    host::Host,
    installation::{distributions::Distribution, record_file},
};

/// A `.dist-info` folder.
#[derive(Clone, Copy)]
struct Place<'a> {
    site: usize,
    folder: &'a str,
}

impl Place<'_> {
    /// As the folder's name gives them.
    fn name_and_version(&self) -> (String, &str) {
        let stem = self.folder.rsplit_once('.').map_or(self.folder, |(stem, _)| stem);
        let (name, version) = stem.split_once('-').unwrap_or((stem, ""));
        (normalised(name), version)
    }

    fn read(&self, host: &mut Host, name: &str) -> io::Result<Option<String>> {
        let Ok(path) = RelativePath::try_from(format!("{}/{name}", self.folder)) else { return Ok(None) };
        let Some(Kind::File(file)) = host.seal_file(Source::Site(self.site), path)? else { return Ok(None) };
        Ok(Some(String::from_utf8_lossy(&host.read(file)?).into_owned()))
    }
}

/// Adds them to `contents`, and says what was taken and what is missing.
pub fn add(contents: &mut Contents, host: &mut Host, installed: &Installed) -> Result<Vec<Line>, Stop> {
    let mut places = BTreeMap::<String, Vec<Place>>::new();
    for (site, folders) in installed.sites.iter().map(|site| &site.metadata).enumerate() {
        for place in folders.iter().map(|folder| Place { site, folder }) {
            places.entry(place.name_and_version().0).or_default().push(place);
        }
    }
    let mut pending = VecDeque::new();
    for written in &installed.wanted {
        let wanted = find(host, installed, &places, written)?;
        pending.extend(with_extras(&wanted).map(|(name, extra)| (name, extra, true)));
    }
    let (mut seen, mut missing, mut lines) = (HashSet::new(), BTreeSet::new(), Vec::new());
    while let Some((name, extra, requested)) = pending.pop_front() {
        let Some(found) = places.get(&name) else {
            missing.insert(name);
            continue;
        };
        if !seen.insert((name.clone(), extra.clone())) {
            continue;
        }
        let place = only_one(found)?;
        let metadata = place.read(host, "METADATA")?.unwrap_or_default();
        let needed = headers(&metadata, "Requires-Dist");
        let needed = needed.iter().filter_map(|it| Requirement::parse(it)).filter(|it| it.applies(&extra));
        needed.for_each(|it| pending.extend(with_extras(&it).map(|(name, extra)| (name, extra, false))));
        if extra.is_empty() {
            let (top_level, version) = (add_files(contents, host, place)?, place.name_and_version().1.into());
            let text = format!("{name} {version}, from {}", installed.sites[place.site].shown);
            lines.push(labelled(Tone::Faint, if requested { "installed" } else { "dependency" }, text));
            contents.distributions.push(Distribution { name, version, requested, top_level });
        }
    }
    lines.extend((!missing.is_empty()).then(|| {
        let names = some_of(&Vec::from_iter(missing), 40);
        labelled(Tone::Unsure, "missing", format!("{names}: needed on Python 3.14, and not installed"))
    }));
    Ok(lines)
}

/// The distribution itself, as the empty extra, and then each extra.
fn with_extras<'a>(requirement: &'a Requirement) -> impl Iterator<Item = (String, String)> + 'a {
    let extras = [String::new()].into_iter().chain(requirement.extras.iter().cloned());
    extras.map(|extra| (requirement.name.clone(), extra))
}

/// What the operator wrote, if that is installed.
fn find<'a>(
    host: &mut Host,
    installed: &Installed,
    places: &BTreeMap<String, Vec<Place>>,
    written: &'a str,
) -> Result<Requirement<'a>, Stop> {
    let refuse = |why: String| Err(Stop::Refused(format!("the source {} {why}", shorten(written, 200))));
    let wanted =
        Requirement::parse(written).filter(|it| it.versions.is_empty() || it.versions.starts_with("=="));
    let Some(wanted) = wanted else {
        return refuse("is no file, and is not of the form NAME, NAME[EXTRA] or NAME==VERSION".into());
    };
    let Some(found) = places.get(&wanted.name) else {
        for (name, place) in places.iter().map(|(name, found)| (name, found[0])) {
            if top_level(&place.read(host, "RECORD")?.unwrap_or_default()).contains(written) {
                return refuse(format!("is a module, and no file; name its distribution, {name}"));
            }
        }
        let sites: Vec<_> = installed.sites.iter().map(|site| &site.shown).collect();
        let sites =
            if sites.is_empty() { "any environment that was found".into() } else { some_of(&sites, 6) };
        return refuse(format!(
            "is no file, and is not installed in {sites}; --from DIR names an environment"
        ));
    };
    let place = only_one(found)?;
    let version = place.name_and_version().1;
    if wanted
        .versions
        .strip_prefix("==")
        .is_some_and(|asked| !super::requirement::is_same_version(asked.trim(), version))
    {
        return refuse(format!("is not what is installed, which is version {version}"));
    }
    let offered = headers(&place.read(host, "METADATA")?.unwrap_or_default(), "Provides-Extra");
    match wanted.extras.iter().find(|extra| !offered.iter().any(|it| normalised(it) == **extra)) {
        Some(extra) => refuse(format!("has no extra called {extra}")),
        None => Ok(wanted),
    }
}

/// As on `sys.path`, the first folder wins. Within one, nothing says which version's files are there.
fn only_one<'a>(found: &[Place<'a>]) -> Result<Place<'a>, Stop> {
    let mut rivals = found.iter().filter(|it| it.site == found[0].site && it.folder.ends_with(".dist-info"));
    match (rivals.next(), rivals.next()) {
        (Some(one), Some(other)) => Err(Stop::Refused(format!(
            "{} and {} are both installed; install it afresh",
            one.folder, other.folder
        ))),
        (one, _) => Ok(*one.unwrap_or(&found[0])),
    }
}

/// The values of one field. The description follows the first empty line.
fn headers(metadata: &str, field: &str) -> Vec<String> {
    let (mut values, mut is_open) = (Vec::<String>::new(), false);
    for line in metadata.lines().take_while(|line| !line.is_empty()) {
        if !line.starts_with([' ', '\t']) {
            let value = line.split_once(':').filter(|(name, _)| name.eq_ignore_ascii_case(field));
            is_open = value.is_some();
            values.extend(value.map(|(_, value)| value.trim().to_owned()));
        } else if let Some(value) = values.last_mut().filter(|_| is_open) {
            *value += line;
        }
    }
    values
}

fn top_level(record: &str) -> BTreeSet<String> {
    let sources = record_file::rows(record).filter(|(path, _)| path.as_str().ends_with(".py"));
    sources.filter_map(|(path, _)| Some(path.names().next()?.trim_end_matches(".py").into())).collect()
}

/// Gives the names of its top-level modules.
fn add_files(contents: &mut Contents, host: &mut Host, place: Place) -> Result<BTreeSet<String>, Stop> {
    let (limits, (name, _)) = (host.job.limits, place.name_and_version());
    let refuse =
        |why: &str| Err(Stop::Refused(format!("{name} {why}; pack its package folder or its wheel")));
    let Some(record) = place.read(host, "RECORD")? else {
        return refuse("was installed with no RECORD of its files");
    };
    let origin = place.read(host, "direct_url.json")?.and_then(|it| serde_json::from_str(&it).ok());
    if origin.is_some_and(|origin: serde_json::Value| origin["dir_info"]["editable"] == true) {
        return refuse("is installed as editable, so its files are elsewhere");
    }
    let mut bytes: u64 = contents.files.values().map(|bytes| bytes.len() as u64).sum();
    let mut files = Vec::new();
    for (count, (path, _)) in (contents.files.len() as u64..).zip(record_file::rows(&record)) {
        let beneath_metadata = path.as_str().strip_prefix(place.folder).and_then(|it| it.strip_prefix('/'));
        if beneath_metadata.is_some_and(|name| !METADATA_FILES.contains(&name)) {
            continue;
        }
        match (host.seal_file(Source::Site(place.site), path.clone())?, why_left_out(&path)) {
            (Some(Kind::File(file)), _) => {
                bytes += file.len;
                files.push((path, file));
            }
            // Bytecode is often cleaned away.
            (None, _) if path.as_str().ends_with(".pyc") => {}
            (_, Some(why)) => contents.leave_out(&path, why, None),
            (Some(kind), None) => contents.findings.extend(unusable(&path, kind, &limits)),
            (None, None) => {
                let why = format!("is in the RECORD of {name}, and is not there");
                contents.findings.push(finding::FILE_UNREADABLE.about(&path, why));
            }
        }
        // A RECORD lists a cache beside each module.
        if bytes > limits.folder_bytes || count > 2 * limits.folder_files {
            let limit = if bytes > limits.folder_bytes { Limit::FolderBytes } else { Limit::FolderFiles };
            let why = format!("would make the bundle exceed {}", limits.describe(limit));
            contents.findings.push(finding::LIMIT_EXCEEDED.about(&name, why));
            return Ok(BTreeSet::new());
        }
    }
    host.read_each(files, |_, path, bytes| {
        contents.add_from_folder(path, bytes);
        Ok(())
    })?;
    let top_level = top_level(&record);
    contents.installed_records.push(record.into_bytes());
    Ok(top_level)
}
