//! Reads a list of bundles, names each without a host path, and deals them into shards.

use std::{collections::HashSet, fmt};

use probate_common::json;
use probate_protocol::{
    Hasher, Sha256,
    bundle::{MANIFEST, RelativePath},
    ci::{Batch, Entry},
};
use serde::{Deserialize, Serialize};

/// How much of a bundle's name goes into the name of its records' folder.
const FOLDER_CHARACTERS: usize = 80;

/// What identifies one check, on every machine of a matrix.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Name {
    pub bundle: String,
    /// Null for the built-in suite.
    pub suite: Option<String>,
}

pub struct Listed {
    pub name: Name,
    pub entry: Entry,
}

impl Name {
    fn key(&self) -> Sha256 {
        Sha256::of(format!("{}\0{}", self.bundle, self.suite.as_deref().unwrap_or_default()).as_bytes())
    }

    /// It depends on the name alone, so a bundle stays in its shard as the list grows or is reordered.
    pub fn shard(&self, count: u32) -> u32 {
        let [a, b, c, d, ..] = *self.key().as_bytes();
        u32::from_be_bytes([a, b, c, d]) % count + 1
    }

    fn folder(&self) -> RelativePath {
        let last = self.bundle.rsplit('/').next().unwrap_or_default().chars().take(FOLDER_CHARACTERS);
        let plain: String =
            last.map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' }).collect();
        RelativePath::try_from(format!("{plain}-{}", &self.key().to_string()[..16])).expect("a plain name")
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.bundle)?;
        self.suite.iter().try_for_each(|suite| write!(f, " ({suite})"))
    }
}

/// Of a whole list, in whatever order it comes.
pub fn digest<'a>(names: impl Iterator<Item = &'a Name>) -> Sha256 {
    let mut keys: Vec<_> = names.map(Name::key).collect();
    keys.sort();
    let mut hasher = Hasher::default();
    keys.iter().for_each(|key| hasher.update(key.as_bytes()));
    hasher.finish()
}

pub fn read(batch: &Batch, list: &[u8]) -> Result<Vec<Listed>, String> {
    let mut pairs: Vec<_> =
        batch.bundles.iter().map(|bundle| (bundle.clone(), batch.suite.clone())).collect();
    if let Some(file) = &batch.list {
        let listed = lines(file, list).map_err(|why| format!("--list {file}: {why}"))?;
        pairs.extend(
            listed.into_iter().map(|(bundle, suite)| (bundle, suite.or_else(|| batch.suite.clone()))),
        );
    }
    if pairs.is_empty() {
        return Err("--list names no bundle".into());
    }
    let paths = pairs.iter().flat_map(|(bundle, suite)| [bundle].into_iter().chain(suite));
    let namer = Namer::new(&batch.current_folder, paths.map(String::as_str));
    let mut seen = HashSet::new();
    let list = |(bundle, suite): &(String, Option<String>)| {
        let (bundle, suite) = (bundle.clone(), suite.clone());
        let name =
            Name { bundle: namer.name(&bundle), suite: suite.as_deref().map(|suite| namer.name(suite)) };
        if !seen.insert(name.key()) {
            return Err(format!("{name} is listed twice"));
        }
        Ok(Listed { entry: Entry { bundle, suite, folder: name.folder() }, name })
    };
    pairs.iter().map(list).collect()
}

/// A bundle on each line, then perhaps a tab and its suite. Both are relative to the list's folder.
fn lines(file: &str, bytes: &[u8]) -> Result<Vec<(String, Option<String>)>, String> {
    let folder = file.rfind('/').map_or("", |slash| &file[..=slash]);
    let place = |path: &str| if path.starts_with('/') { path.into() } else { format!("{folder}{path}") };
    let text = json::text(bytes).map_err(|error| error.to_string())?.replace("\r\n", "\n");
    let mut pairs = Vec::new();
    for (index, line) in text.split(['\n', '\r']).enumerate() {
        match line.split('\t').map(str::trim).filter(|field| !field.is_empty()).collect::<Vec<_>>()[..] {
            [] => {}
            [first, ..] if first.starts_with('#') => {}
            _ if line.contains('\0') => {
                return Err("holds a NUL byte; save it as UTF-8, a bundle on each line".into());
            }
            [bundle] => pairs.push((place(bundle), None)),
            [bundle, suite] => pairs.push((place(bundle), Some(place(suite)))),
            _ => return Err(format!("line {} has more than a bundle, a tab and a suite", index + 1)),
        }
    }
    Ok(pairs)
}

pub fn name_of_one(bundle: &str, current_folder: &str) -> String {
    Namer::new(current_folder, [bundle].into_iter()).name(bundle)
}

/// An absolute path is named from the current folder or, outside that, from the folder that holds all such paths.
struct Namer<'a> {
    current: Vec<&'a str>,
    /// How many leading components the absolute paths outside `current` share.
    shared: usize,
}

impl<'a> Namer<'a> {
    fn new(current_folder: &'a str, paths: impl Iterator<Item = &'a str>) -> Self {
        let current = components(current_folder);
        let outside = paths
            .filter(|path| path.starts_with('/'))
            .map(components)
            .filter(|path| !path.starts_with(&current));
        let parents = outside.map(|path| path[..path.len().saturating_sub(1)].to_vec());
        let shared =
            parents.reduce(|a, b| a.into_iter().zip(b).take_while(|(a, b)| a == b).map(|(a, _)| a).collect());
        Self { current, shared: shared.map_or(0, |shared| shared.len()) }
    }

    fn name(&self, path: &str) -> String {
        let parts = components(path);
        let hidden = match path.starts_with('/') {
            true if parts.starts_with(&self.current) => self.current.len(),
            true => self.shared,
            false => 0,
        };
        Some(parts[hidden..].join("/")).filter(|name| !name.is_empty()).unwrap_or_else(|| ".".into())
    }
}

/// People also name a bundle by its manifest.
fn components(path: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.pop_if(|last| *last == MANIFEST);
    parts
}

#[cfg(test)]
mod tests {
    use super::{Name, Namer, lines};

    #[test]
    fn a_list_reads_the_same_however_it_was_saved() {
        let clean = lines("ci/list", b"a b\tsuite.toml\n/c\n").unwrap();
        assert_eq!(clean, [("ci/a b".into(), Some("ci/suite.toml".into())), ("/c".into(), None)]);
        assert_eq!(
            lines("ci/list", "\u{feff}# all\r\n\r\n a b \t\tsuite.toml\r/c\t".as_bytes()).unwrap(),
            clean
        );
    }

    #[test]
    fn no_name_is_an_absolute_path() {
        let paths = ["/w/a/", "./b/source_module_manifest.json", "/home/me/x/c", "/home/me/d", "/w", "../e"];
        let namer = Namer::new("/w", paths.into_iter());
        assert_eq!(paths.map(|path| namer.name(path)), ["a", "b", "x/c", "d", ".", "../e"]);
    }

    /// Summaries from two releases must merge. The first four bytes of SHA-256("a\0") are ffe9aaea.
    #[test]
    fn a_bundle_keeps_its_shard_in_every_release() {
        assert_eq!(Name { bundle: "a".into(), suite: None }.shard(1000), 0xffe9_aaea_u32 % 1000 + 1);
    }
}
