//! Holds a bundle to its manifest: first its files and their digests, then what is in them.

mod claims;
mod folder;
mod rows;

use std::{collections::BTreeMap, io};

pub use claims::line_count;
pub use folder::{Folder, digest_of_files, is_litter, unusable};
use probate_protocol::{
    Sha256,
    bundle::{MANIFEST, RelativePath, SealedFile, Source},
};
use regex::bytes::Regex;
pub use rows::beneath_root;
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Host,
    finding::{self, Finding},
    python::{Module, Unparsed},
    records::Status,
};

/// Only what is beneath this folder has to be listed.
pub const SOURCE_FOLDER: &str = "source_modules";

#[derive(Default)]
pub struct Bundle {
    /// Absent if it could not be sealed.
    pub folder: Option<Folder>,
    pub findings: Vec<Finding>,
    pub import_class: Option<String>,
    /// What `pack` notes, for the commands that have no suite to find the import root by.
    pub import_root: Option<RelativePath>,
    pub declared_count: Option<u64>,
    /// Whether there was a manifest to read.
    pub has_manifest: bool,
    pub rows: Vec<rows::Row>,
    /// The files that are listed and present. The subject sees no others.
    pub listed: BTreeMap<RelativePath, SealedFile>,
    /// Those of them that are Python and parse, once [`Bundle::examine`] has run.
    pub modules: BTreeMap<RelativePath, Module>,
    /// Whether `--expect-digest` named another bundle, in which case nothing of this one is run.
    pub is_unexpected: bool,
}

/// The manifest's part of a record.
#[derive(Serialize, JsonSchema)]
pub struct ManifestRecord {
    pub status: Status,
    pub module_count: usize,
    pub modules: Vec<ModuleRecord>,
    pub body_in_receipt: super::records::False,
}

#[derive(Serialize, JsonSchema)]
pub struct ModuleRecord {
    /// Null where the row names no file inside the bundle.
    pub path: Option<String>,
    /// Of the file as it is. Null where it is missing.
    pub sha256: Option<Sha256>,
    pub expected_sha256: Option<Sha256>,
    pub digest_status: DigestStatus,
    pub byte_count: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DigestStatus {
    Match,
    Mismatch,
    /// The file, or any digest for it.
    Missing,
}

impl Bundle {
    /// A bundle that could not be found, for the reasons given.
    pub fn absent(findings: Vec<Finding>) -> Self {
        Self { findings, ..Self::default() }
    }

    pub fn open_input(host: &mut Host, has_root: bool) -> io::Result<Self> {
        let mut findings = Vec::new();
        match Folder::seal(host, Source::Input, None, &mut findings)? {
            Some(folder) => Self::open(host, folder, findings, has_root),
            None => Ok(Self::absent(findings)),
        }
    }

    /// Reads the manifest and finds each row's file. With `has_root`, a row's `target_ref` can stand in for its path.
    pub fn open(host: &mut Host, folder: Folder, findings: Vec<Finding>, has_root: bool) -> io::Result<Self> {
        let mut bundle = Self::absent(findings);
        if let Some(expected) = host.job.expect_digest.filter(|expected| *expected != folder.digest) {
            let message =
                format!("its digest is {}, and --expect-digest asked for {expected}", folder.digest);
            bundle.findings.push(finding::BUNDLE_DIGEST_UNEXPECTED.about("bundle", message));
            bundle.is_unexpected = true;
        }
        if let Some(manifest) =
            folder.json_object(host, MANIFEST, finding::MANIFEST_MISSING, &mut bundle.findings)?
        {
            bundle.has_manifest = true;
            rows::read(&mut bundle, &manifest, &folder, host, has_root)?;
        }
        bundle.folder = Some(folder);
        Ok(bundle)
    }

    /// Reads every file: checks each row's other claims, parses the Python, and looks for what is forbidden.
    pub fn examine(&mut self, host: &mut Host, forbidden: &[Regex]) -> io::Result<()> {
        let Self { rows, findings, modules, listed, folder, .. } = self;
        let files = rows.iter().filter_map(|row| Some(((row, row.path.as_ref()?), row.file?)));
        host.read_each(files, |host, (row, path), bytes| {
            let mut module = None;
            if path.as_str().ends_with(".py") {
                match host.parse_python(path, &bytes)? {
                    Ok(parsed) => module = Some(parsed),
                    Err(unparsed) => findings.extend(unparsed.finding(path)),
                }
            }
            findings.extend(claims::check(row, path, &bytes, module.as_ref()));
            findings.extend(folder::scan(finding::SOURCE_SECRET, path, &bytes, forbidden));
            modules.extend(module.map(|module| (path.clone(), module)));
            Ok(())
        })?;
        // The file that stopped the parser may be one of `--with`, and then none of these was parsed.
        let culprit = host.job.crashed_on.as_ref().filter(|path| !listed.contains_key(*path));
        findings.extend(culprit.and_then(|path| Unparsed::TooComplex.finding(path)));
        match folder {
            Some(folder) => folder.scan(host, forbidden, |path| !listed.contains_key(path), findings),
            None => Ok(()),
        }
    }

    pub fn digest(&self) -> Option<Sha256> {
        self.folder.as_ref().map(|folder| folder.digest)
    }

    pub fn record(&self) -> ManifestRecord {
        let module = |row: &rows::Row| ModuleRecord {
            path: row.path.as_ref().map(ToString::to_string),
            sha256: row.file.map(|file| file.sha256),
            expected_sha256: row.digests.iter().find_map(|(_, digest)| *digest),
            digest_status: row.digest_status(),
            byte_count: row.file.map(|file| file.len),
        };
        ManifestRecord {
            status: Status::blocked_if(!self.findings.is_empty()),
            module_count: self.rows.len(),
            modules: self.rows.iter().map(module).collect(),
            body_in_receipt: super::records::False,
        }
    }

    /// A Python file's dotted name, and whether it is a package, where no suite says what its root is.
    pub fn module_name<'a>(&self, path: &'a RelativePath) -> Vec<&'a str> {
        let names: Vec<_> = path.as_str().trim_end_matches(".py").split('/').collect();
        let root = self.import_root.as_ref().filter(|root| path.as_str().starts_with(&format!("{root}/")));
        let mut start = root.map_or_else(
            || {
                // A relative import shows how many packages enclose a file, even where `__init__.py` was left behind.
                let levels =
                    self.modules.get(path).and_then(|module| module.imports.iter().map(|it| it.level).max());
                names.len().saturating_sub(1 + levels.unwrap_or(0) as usize)
            },
            |root| root.names().count(),
        );
        let is_package =
            |end: usize| self.listed.contains_key(format!("{}/__init__.py", names[..end].join("/")).as_str());
        while root.is_none() && start > 0 && is_package(start) {
            start -= 1;
        }
        names[start..].to_vec()
    }
}
