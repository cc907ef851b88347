//! Sorts the files of the sources into those that are packed and those that are left out.

use std::collections::{BTreeMap, BTreeSet};

use probate_protocol::{Sha256, bundle::RelativePath};

use crate::{
    finding::{self, Finding},
    folder::is_litter,
    installation::{
        distributions::Distribution, loading::is_ordinary_cache, record_file::installed, stand_in,
    },
    records::unchecked::{LeftOut, LeftOutKind},
};

const NATIVE_ENDINGS: [&str; 4] = [".so", ".pyd", ".dylib", ".dll"];

/// Every path is from the import root.
#[derive(Default)]
pub struct Contents {
    pub files: BTreeMap<RelativePath, Vec<u8>>,
    pub left_out: BTreeSet<LeftOut>,
    /// How many of Python's own caches were passed over.
    pub caches: usize,
    /// Each `RECORD` beside a source that lists it, with its folder and the source's index.
    pub records: Vec<(usize, String, Vec<u8>)>,
    /// Those that were taken by name, and the `RECORD` of each.
    pub distributions: Vec<Distribution>,
    pub installed_records: Vec<Vec<u8>>,
    pub findings: Vec<Finding>,
}

impl Contents {
    /// An installer unpacks all of a wheel, so whatever is not packed is listed.
    pub fn add_from_wheel(&mut self, path: RelativePath, bytes: Vec<u8>) {
        match installed(&path) {
            Some(path) => self.add(path, bytes),
            None => {
                let kind = if path.names().nth(1) == Some("scripts") {
                    LeftOutKind::Script
                } else {
                    LeftOutKind::Data
                };
                self.leave_out(&path, kind, Some(Sha256::of(&bytes)));
            }
        }
    }

    /// A cache that is tied to its source's time differs on each machine, so listing it would make every digest new.
    pub fn add_from_folder(&mut self, path: RelativePath, bytes: Vec<u8>) {
        if is_ordinary_cache(&path, &bytes) {
            self.caches += 1;
        } else {
            self.add(path, bytes);
        }
    }

    pub fn add(&mut self, path: RelativePath, bytes: Vec<u8>) {
        if let Some(kind) = why_left_out(&path) {
            self.leave_out(&path, kind, Some(Sha256::of(&bytes)));
        } else if self.files.get(&path).is_some_and(|earlier| *earlier != bytes) {
            self.findings.push(finding::PATH_CONFLICT.about(path, "is given twice, with different contents"));
        } else {
            self.files.insert(path, bytes);
        }
    }

    /// A file that the source has under the same name stays.
    pub fn add_stand_ins(&mut self) {
        for stand_in in self.left_out.iter().filter_map(stand_in::for_file) {
            let path = RelativePath::tidy(stand_in.path).expect("a stand-in's path is relative");
            self.files.entry(path).or_insert_with(|| stand_in.source.into());
        }
    }

    pub fn leave_out(&mut self, path: &RelativePath, kind: LeftOutKind, sha256: Option<Sha256>) {
        self.left_out.insert(LeftOut { path: path.to_string(), kind, sha256 });
    }
}

pub fn why_left_out(path: &RelativePath) -> Option<LeftOutKind> {
    if is_native(path.file_name()) {
        Some(LeftOutKind::Native)
    } else if path.as_str().ends_with(".pyc") {
        Some(LeftOutKind::Bytecode)
    } else {
        is_litter(path).then_some(LeftOutKind::Litter)
    }
}

/// What this machine's tools left in a folder, and Python could not import. It is neither packed nor listed.
pub fn is_local_litter(path: &RelativePath) -> bool {
    let name = path.file_name();
    let is_code = name.ends_with(".py") || name.ends_with(".pyc") || is_native(name);
    is_litter(path) && !(is_code && path.names().all(|name| !name.starts_with('.') && !name.ends_with('~')))
}

pub fn is_native(name: &str) -> bool {
    let name = name.to_lowercase();
    NATIVE_ENDINGS.iter().any(|ending| name.ends_with(ending)) || name.contains(".so.")
}
