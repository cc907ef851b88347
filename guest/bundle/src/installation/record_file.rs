//! A distribution's `RECORD`: a row of path, hash and size for each of its files. pip installs a wheel without checking it.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
};

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use probate_protocol::{Sha256, bundle::RelativePath};
use sha2::{Digest, Sha384, Sha512};

use crate::records::unchecked::{LeftOut, LeftOutKind, Notice, NoticeKind};

/// Only that of a distribution at the import root: a vendored one's files were changed on purpose.
pub fn is_record(path: &str) -> bool {
    path.strip_suffix(".dist-info/RECORD").is_some_and(|name| !name.contains('/'))
}

/// Where a wheel's entry is installed, if that is beneath the import root. Of `NAME.data/`, only the libraries are.
pub fn installed(path: &RelativePath) -> Option<RelativePath> {
    match path.as_str().split_once('/') {
        Some((top, rest)) if top.ends_with(".data") => {
            RelativePath::tidy(rest.strip_prefix("purelib/").or(rest.strip_prefix("platlib/"))?)
        }
        _ => Some(path.clone()),
    }
}

/// Each path, with its hash as it is written.
pub fn rows(record: &str) -> impl Iterator<Item = (RelativePath, &str)> {
    record.trim_start_matches('\u{feff}').lines().filter_map(|line| {
        let mut fields = line.rsplitn(3, ',').skip(1);
        let (hash, path) = (fields.next()?, fields.next()?);
        let quoted = path.strip_prefix('"').and_then(|path| path.strip_suffix('"'));
        Some((
            RelativePath::tidy(&quoted.map_or_else(|| path.into(), |path| path.replace("\"\"", "\"")))?,
            hash.trim_matches('"'),
        ))
    })
}

/// By path, then by algorithm.
#[derive(Default)]
pub struct Hashes(BTreeMap<RelativePath, BTreeMap<String, BTreeSet<String>>>);

impl Hashes {
    pub fn add(&mut self, record: &[u8]) {
        for (path, hash) in rows(&String::from_utf8_lossy(record)).filter(|(_, hash)| !hash.is_empty()) {
            let (algorithm, digest) = hash.split_once('=').unwrap_or(("", hash));
            let of_file = self.0.entry(installed(&path).unwrap_or(path)).or_default();
            of_file
                .entry(algorithm.to_ascii_lowercase())
                .or_default()
                .insert(digest.trim_end_matches('=').into());
        }
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(RelativePath::as_str)
    }

    pub fn check(
        &self,
        packed: &BTreeMap<&str, Sha256>,
        left_out: &[LeftOut],
        read: &mut dyn FnMut(&str) -> io::Result<Vec<u8>>,
    ) -> io::Result<Vec<Notice>> {
        let left_out = left_out
            .iter()
            .filter(|it| it.kind != LeftOutKind::Link)
            .filter_map(|it| Some((it.path.as_str(), it.sha256?, false)));
        let mut notices = Vec::new();
        for (path, sha256, is_packed) in
            packed.iter().map(|(path, sha256)| (*path, *sha256, true)).chain(left_out)
        {
            for (algorithm, claims) in self.0.get(path).into_iter().flatten() {
                let actual = match algorithm.as_str() {
                    "sha256" => sha256.to_string(),
                    "sha384" if is_packed => hex::encode(Sha384::digest(read(path)?)),
                    "sha512" if is_packed => hex::encode(Sha512::digest(read(path)?)),
                    _ => {
                        notices.push(
                            NoticeKind::UncheckedRecordHash
                                .about(path, "its hash in RECORD is of a kind that cannot be checked here"),
                        );
                        continue;
                    }
                };
                if !claims.iter().all(|claim| agrees(claim, &actual)) {
                    notices.push(NoticeKind::FalseRecordHash.about(path, "its hash in RECORD is false"));
                }
            }
        }
        Ok(notices)
    }
}

/// The specification asks for URL-safe base64. Some builders write the other alphabet, or hex.
fn agrees(claim: &str, actual_hex: &str) -> bool {
    let decoded = URL_SAFE_NO_PAD.decode(claim.replace('+', "-").replace('/', "_"));
    claim.eq_ignore_ascii_case(actual_hex) || decoded.is_ok_and(|bytes| hex::encode(bytes) == actual_hex)
}
