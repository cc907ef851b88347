//! A sealed folder, as the host listed it.

use std::{collections::BTreeMap, fmt::Display, io};

use probate_common::json;
use probate_protocol::{
    Hasher, Sha256,
    bundle::{Entry, Kind, MANIFEST, RelativePath, SealedFile, Sealing, Source},
    limits::{Limit, Limits},
};
use regex::bytes::Regex;
use serde_json::{Map, Value};

use crate::{
    finding::{self, Code, Finding},
    host::Host,
    microcosm::codes,
};

/// Only what is beneath this folder has to be listed.
pub const SOURCE_FOLDER: &str = "source_modules";

/// No file system has a longer path, and a record should not be made to carry one.
pub const MAX_PATH_BYTES: usize = 4096;

pub struct Folder {
    pub entries: BTreeMap<RelativePath, Kind>,
    /// Of every file but the litter.
    pub digest: Sha256,
}

impl Folder {
    /// Whatever in it is not a readable file is a finding.
    pub fn seal(
        host: &mut Host,
        source: Source,
        beneath: Option<RelativePath>,
        findings: &mut Vec<Finding>,
    ) -> io::Result<Option<Self>> {
        let limits = host.job.limits;
        let name = beneath.as_ref().map_or("input", RelativePath::as_str).to_owned();
        let finding = match host.seal_folder(source, beneath)? {
            Sealing::Sealed(entries) => {
                findings
                    .extend(entries.iter().filter_map(|entry| unusable(&entry.path, entry.kind, &limits)));
                return Ok(Some(Self::new(entries)));
            }
            Sealing::Exceeds(limit) => {
                finding::LIMIT_EXCEEDED.about(name, format!("exceeds {}", limits.describe(limit)))
            }
            Sealing::Absent if source == Source::Root => codes::MANIFEST_MISSING.about(
                name,
                "source_bundle_ref names no folder beneath --root (default: the current folder)",
            ),
            Sealing::Absent => finding::FILE_UNREADABLE.about(name, "cannot be read"),
        };
        findings.push(finding);
        Ok(None)
    }

    pub fn new(entries: Vec<Entry>) -> Self {
        let mut folder = Self {
            entries: entries.into_iter().map(|it| (it.path, it.kind)).collect(),
            digest: Sha256::of(b""),
        };
        folder.digest = digest_of_files(
            folder.files().filter(|(path, _)| !is_litter(path)).map(|(path, file)| (path, file.sha256)),
        );
        folder
    }

    pub fn files(&self) -> impl Iterator<Item = (&RelativePath, SealedFile)> {
        self.entries
            .iter()
            .filter_map(|(path, kind)| if let Kind::File(file) = kind { Some((path, *file)) } else { None })
    }

    pub fn json_object(
        &self,
        host: &mut Host,
        name: &str,
        if_missing: Code,
        findings: &mut Vec<Finding>,
    ) -> io::Result<Option<Map<String, Value>>> {
        let finding = match self.entries.get(name) {
            Some(Kind::File(file)) => match json::parse(&host.read(*file)?) {
                Ok(Value::Object(object)) => return Ok(Some(object)),
                Ok(_) => codes::INPUT_NOT_OBJECT.about(name, "is JSON, but not an object"),
                Err(error @ json::Error::TooLarge) => {
                    finding::LIMIT_EXCEEDED.about(name, format!("is {error}"))
                }
                Err(error) => Finding {
                    line: error.line(),
                    ..codes::INPUT_INVALID_JSON.about(name, format!("is not valid JSON: {error}"))
                },
            },
            _ => if_missing.about(name, "is required, and is not a file in the folder"),
        };
        findings.push(finding);
        Ok(None)
    }

    pub fn scan(
        &self,
        host: &mut Host,
        forbidden: &[Regex],
        wanted: impl Fn(&RelativePath) -> bool,
        findings: &mut Vec<Finding>,
    ) -> io::Result<()> {
        host.read_each(
            self.files().filter(|(path, _)| !forbidden.is_empty() && wanted(path)),
            |_, path, bytes| {
                let is_source = path.as_str() == MANIFEST || path.names().next() == Some(SOURCE_FOLDER);
                findings.extend(scan(
                    if is_source { codes::SOURCE_SECRET } else { codes::FIXTURE_SECRET },
                    path,
                    &bytes,
                    forbidden,
                ));
                Ok(())
            },
        )
    }
}

/// Names each pattern by its number: its text might well match it.
pub fn scan(code: Code, path: &RelativePath, bytes: &[u8], forbidden: &[Regex]) -> Vec<Finding> {
    let hit = |(index, pattern): (usize, &Regex)| {
        let line =
            bytes[..pattern.find(bytes)?.start()].iter().filter(|&&byte| byte == b'\n').count() as u32 + 1;
        let message = format!("holds text that matches the suite's forbidden pattern {}", index + 1);
        Some(Finding { line: Some(line), quote: Some(pattern.to_string()), ..code.about(path, message) })
    };
    forbidden.iter().enumerate().filter_map(hit).collect()
}

pub fn unusable(path: &RelativePath, kind: Kind, limits: &Limits) -> Option<Finding> {
    Some(match kind {
        Kind::File(_) => return None,
        Kind::Symlink => finding::SYMLINK.about(path, "is a symlink, and was not followed"),
        Kind::Special => finding::SPECIAL_FILE.about(path, "is not a regular file, and was not opened"),
        Kind::TooLarge => {
            finding::LIMIT_EXCEEDED.about(path, format!("exceeds {}", limits.describe(Limit::FileBytes)))
        }
        Kind::Unreadable => finding::FILE_UNREADABLE.about(path, "cannot be read"),
        Kind::Misnamed => finding::FILE_UNREADABLE.about(path, "has a name that is not UTF-8"),
    })
}

/// What editors, file managers and Python leave behind.
pub fn is_litter(path: &RelativePath) -> bool {
    let name = path.file_name();
    path.names().any(|name| {
        matches!(name, "__pycache__" | "__MACOSX" | ".mypy_cache" | ".pytest_cache" | ".ruff_cache")
    }) || matches!(name, ".DS_Store" | "Thumbs.db" | "desktop.ini")
        || name.starts_with("._")
        || [".pyc", ".swp", "~"].iter().any(|suffix| name.ends_with(suffix))
}

/// The SHA-256 of `DIGEST  PATH\0` for each file, in order of path: what `sha256sum --zero` prints.
pub fn digest_of_files(files: impl Iterator<Item = (impl Display, Sha256)>) -> Sha256 {
    let mut hasher = Hasher::default();
    files.for_each(|(path, sha256)| hasher.update(format!("{sha256}  {path}\0").as_bytes()));
    hasher.finish()
}
