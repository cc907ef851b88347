//! Reads the manifest, and finds the file of each row.
//!
//! It is read field by field, and not into a struct, so that each mistake is a finding of its own
//! that names the field and quotes nothing.

use std::{
    collections::{HashMap, HashSet},
    io,
};

use probate_protocol::{
    Sha256,
    bundle::{Kind, MANIFEST, RelativePath, SealedFile, Source},
    limits::Limit,
};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{
    finding::{self, Finding},
    folder::{Folder, MAX_PATH_BYTES, SOURCE_FOLDER, is_litter, unusable},
    host::Host,
    microcosm::{codes, reference::beneath_root},
    records::{manifest::DigestStatus, unchecked::LeftOut},
};

/// The `schema_version` of a manifest that `pack` wrote.
pub const PACKED_FORMAT: &str = "probate_source_module_manifest_v1";

/// Each anchor costs a pass over its file.
const MAX_ANCHORS: usize = 256;

#[derive(Default)]
pub struct Manifest {
    pub import_class: Option<String>,
    /// What `pack` notes, for the commands that have no suite to find the import root by.
    pub import_root: Option<RelativePath>,
    /// Whether `pack` wrote it.
    pub is_packed: bool,
    pub declared_count: Option<u64>,
    pub rows: Vec<Row>,
    pub left_out: Vec<LeftOut>,
}

pub struct Row {
    pub path: Option<RelativePath>,
    pub file: Option<SealedFile>,
    /// Each digest that the row claims, by its key; nothing where it is malformed.
    pub digests: Vec<(&'static str, Option<Sha256>)>,
    pub line_count: Option<u64>,
    pub byte_count: Option<u64>,
    pub anchors: Vec<String>,
    /// Whether `pack` says that this `.py` file is only data. That alone excuses nothing.
    pub is_data: bool,
}

impl Row {
    pub fn digest_status(&self) -> DigestStatus {
        match self.file {
            None => DigestStatus::Missing,
            Some(_) if self.digests.is_empty() => DigestStatus::Missing,
            Some(file) if self.digests.iter().all(|(_, digest)| *digest == Some(file.sha256)) => {
                DigestStatus::Match
            }
            Some(_) => DigestStatus::Mismatch,
        }
    }
}

struct Fields<'a, 'b> {
    object: &'a Map<String, Value>,
    subject: String,
    findings: &'b mut Vec<Finding>,
}

impl<'a> Fields<'a, '_> {
    /// A null claims nothing.
    fn get<T>(&mut self, key: &str, kind: &str, read: impl FnOnce(&'a Value) -> Option<T>) -> Option<T> {
        let read = read(self.object.get(key).filter(|value| !value.is_null())?);
        if read.is_none() {
            self.invalid(format!("`{key}` must be {kind}"));
        }
        read
    }

    fn text(&mut self, key: &str) -> Option<&'a str> {
        self.get(key, "a string", Value::as_str)
    }

    fn number(&mut self, key: &str) -> Option<u64> {
        // Some programs write every number as a float.
        let whole = |number: &f64| number.fract() == 0.0 && *number >= 0.0;
        self.get(key, "a whole number", |value| Some(value.as_f64().filter(whole)? as u64))
    }

    fn invalid(&mut self, message: impl Into<String>) {
        self.findings.push(finding::MANIFEST_INVALID.about(&self.subject, message));
    }
}

impl Manifest {
    pub fn read(
        manifest: &Map<String, Value>,
        folder: &Folder,
        host: &mut Host,
        has_root: bool,
        findings: &mut Vec<Finding>,
    ) -> io::Result<Self> {
        let mut read = Self::default();
        let limits = host.job.limits;
        let mut top = Fields { object: manifest, subject: MANIFEST.into(), findings };
        read.import_class = manifest.get("source_import_class").and_then(Value::as_str).map(Into::into);
        read.import_root = manifest.get("import_root").and_then(Value::as_str).and_then(RelativePath::tidy);
        read.declared_count = top.number("module_count");
        read.is_packed = manifest.get("schema_version").is_some_and(|version| version == PACKED_FORMAT);
        // In another tool's manifest the key is that tool's own.
        if read.is_packed {
            let kind = "a list of files, each with a `path`, a `kind` and a `sha256`";
            read.left_out =
                top.get("left_out", kind, |list| left_out(list, limits.folder_files)).unwrap_or_default();
        }
        let relation = top.text("source_to_target_relation");
        let Some(rows) = manifest.get("modules").and_then(Value::as_array) else {
            top.invalid("`modules` must be a list of rows");
            return Ok(read);
        };
        if rows.len() as u64 > limits.folder_files {
            let message = format!("its rows exceed {}", limits.describe(Limit::FolderFiles));
            findings.push(finding::LIMIT_EXCEEDED.about(MANIFEST, message));
            return Ok(read);
        }
        if let Some(declared) = read.declared_count.filter(|declared| *declared != rows.len() as u64) {
            let message = format!("`module_count` is {declared}, and `modules` has {}", rows.len());
            findings.push(finding::MODULE_COUNT_MISMATCH.about(MANIFEST, message));
        }

        let by_lower_case = folder.entries.keys().map(|path| (path.as_str().to_lowercase(), path)).collect();
        let mut finder = Finder {
            folder,
            by_lower_case,
            has_root,
            claimed: HashSet::new(),
            through_root: HashSet::new(),
            root_bytes: 0,
        };
        let empty = Map::new();
        for (index, row) in rows.iter().enumerate() {
            let mut fields = Fields {
                object: row.as_object().unwrap_or(&empty),
                subject: format!("modules[{index}]"),
                findings,
            };
            let (path, file) = finder.find(&mut fields, host)?;
            let row = claims(&mut fields, relation, path, file);
            read.rows.push(row);
        }
        for (path, file) in
            folder.files().filter(|(path, _)| path.names().next() == Some(SOURCE_FOLDER) && !is_litter(path))
        {
            if !finder.claimed.contains(path)
                && !finder.through_root.contains(&(path.file_name().to_owned(), file.sha256))
            {
                findings
                    .push(finding::UNLISTED_FILE.about(path, "is in the bundle, and not in its manifest"));
            }
        }
        Ok(read)
    }
}

fn left_out(list: &Value, most: u64) -> Option<Vec<LeftOut>> {
    let files = Vec::<LeftOut>::deserialize(list).ok().filter(|files| files.len() as u64 <= most)?;
    let is_plain =
        |path: &String| path.len() <= MAX_PATH_BYTES && RelativePath::try_from(path.clone()).is_ok();
    files.iter().all(|it| is_plain(&it.path)).then_some(files)
}

fn claims(
    fields: &mut Fields,
    relation: Option<&str>,
    path: Option<RelativePath>,
    file: Option<SealedFile>,
) -> Row {
    let mut digests = Vec::new();
    let is_copy = fields.text("source_to_target_relation").or(relation) == Some("exact_copy");
    for key in ["sha256", "target_sha256", "source_sha256"] {
        // `source_sha256` is a further claim, and does not stand in for the others.
        if key != "source_sha256" || is_copy && !digests.is_empty() {
            let claimed = fields.object.get(key).filter(|value| !value.is_null());
            digests.extend(claimed.map(|value| (key, value.as_str().and_then(|text| text.parse().ok()))));
        }
    }
    let anchors =
        fields.get("required_anchors", &format!("a list of at most {MAX_ANCHORS} strings"), |value| {
            let anchors = value.as_array().filter(|anchors| anchors.len() <= MAX_ANCHORS)?;
            anchors.iter().map(|anchor| anchor.as_str().map(Into::into)).collect()
        });
    let (line_count, byte_count) = (fields.number("line_count"), fields.number("byte_count"));
    Row {
        path,
        file,
        digests,
        line_count,
        byte_count,
        anchors: anchors.unwrap_or_default(),
        is_data: fields.object.get("data") == Some(&Value::Bool(true)),
    }
}

struct Finder<'a> {
    folder: &'a Folder,
    by_lower_case: HashMap<String, &'a RelativePath>,
    has_root: bool,
    claimed: HashSet<RelativePath>,
    /// The name and digest of each file that was found beneath `--root`, which may be one of the folder's own.
    through_root: HashSet<(String, Sha256)>,
    root_bytes: u64,
}

type Found = (Option<RelativePath>, Option<SealedFile>);

impl Finder<'_> {
    fn find(&mut self, fields: &mut Fields, host: &mut Host) -> io::Result<Found> {
        let written = fields.text("path");
        let reference = fields.object.get("target_ref").and_then(Value::as_str);
        let path = written.and_then(|written| match self.folder.entries.get_key_value(written) {
            Some((path, _)) => Some(path.clone()),
            None => RelativePath::tidy(written).filter(|_| written.len() <= MAX_PATH_BYTES),
        });
        let kind = path.as_ref().and_then(|path| self.folder.entries.get(path).copied());
        let (path, kind) = match (path, kind, reference.filter(|_| self.has_root)) {
            (None, ..) if written.is_some() => return Ok(escapes(fields, "path", "the bundle", written)),
            (Some(path), kind @ Some(_), _) | (Some(path), kind, None) => (path, kind),
            (_, _, Some(reference)) => {
                let Some(path) = beneath_root(reference) else {
                    return Ok(escapes(fields, "target_ref", "--root", Some(reference)));
                };
                let kind = self.seal_beneath_root(&path, fields, host)?;
                (path, kind)
            }
            (None, _, None) => {
                let hint = if reference.is_some() {
                    "; `probate inspect --root DIR` can follow its `target_ref`"
                } else {
                    ""
                };
                fields
                    .findings
                    .push(codes::TARGET_MISSING.about(&fields.subject, format!("has no `path`{hint}")));
                return Ok((None, None));
            }
        };
        if !self.claimed.insert(path.clone()) {
            fields.invalid(format!("lists {path} a second time"));
            return Ok((Some(path), None));
        }
        if let Some(Kind::File(file)) = kind {
            return Ok((Some(path), Some(file)));
        }
        let near = self.by_lower_case.get(&path.as_str().to_lowercase()).filter(|near| ***near != path);
        let hint =
            near.map(|near| format!("; {near} differs from it only in letter case")).unwrap_or_default();
        fields
            .findings
            .push(codes::TARGET_MISSING.about(&path, format!("is listed, and is not a readable file{hint}")));
        Ok((Some(path), None))
    }

    fn seal_beneath_root(
        &mut self,
        path: &RelativePath,
        fields: &mut Fields,
        host: &mut Host,
    ) -> io::Result<Option<Kind>> {
        let limits = host.job.limits;
        if self.root_bytes > limits.folder_bytes {
            let message = format!("the files beneath --root exceed {}", limits.describe(Limit::FolderBytes));
            fields.findings.push(finding::LIMIT_EXCEEDED.about(path, message));
            return Ok(None);
        }
        let kind = host.seal_file(Source::Root, path.clone())?;
        fields.findings.extend(kind.and_then(|kind| unusable(path, kind, &limits)));
        if let Some(Kind::File(file)) = kind {
            self.root_bytes += file.len;
            self.through_root.insert((path.file_name().to_owned(), file.sha256));
        }
        Ok(kind)
    }
}

fn escapes(fields: &mut Fields, key: &str, place: &str, written: Option<&str>) -> Found {
    let message = format!("`{key}` does not name a file inside {place}, and was not opened");
    fields.findings.push(Finding {
        quote: written.map(Into::into),
        ..finding::PATH_ESCAPES.about(&fields.subject, message)
    });
    (None, None)
}
