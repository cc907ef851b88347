//! Holds a bundle to its manifest: first its files and their digests, then what is in them.

mod claims;
mod rows;

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
};

pub use claims::line_count;
use probate_common::{False, Status};
use probate_protocol::{
    Sha256,
    bundle::{MANIFEST, RelativePath, SealedFile, Source},
};
use probate_python::{Module, Unparsed};
use regex::bytes::Regex;
use rows::Manifest;
pub use rows::PACKED_FORMAT;

use crate::{
    encodings,
    finding::{self, Finding},
    folder::{self, Folder, SOURCE_FOLDER},
    host::Host,
    installation::{self, data_files, loading, record_file},
    microcosm::codes,
    records::{
        manifest::{ManifestRecord, ModuleRecord},
        unchecked::Unchecked,
    },
};

#[derive(Default)]
pub struct Bundle {
    /// Absent if it could not be sealed.
    pub folder: Option<Folder>,
    pub findings: Vec<Finding>,
    /// Whether there was a manifest to read.
    pub has_manifest: bool,
    pub manifest: Manifest,
    /// The files that are listed and present. The subject sees no others.
    pub listed: BTreeMap<RelativePath, SealedFile>,
    /// Those of them that came from a wheel, and so are imported as they would be once it is installed.
    pub wheel_files: BTreeSet<String>,
    /// Those of the listed files that are Python and parse, once [`Bundle::examine`] has run.
    pub modules: BTreeMap<RelativePath, Module>,
    /// Filled in by [`Bundle::examine`].
    pub unchecked: Unchecked,
    /// Whether `--expect-digest` named another bundle, in which case nothing of this one is run.
    pub is_unexpected: bool,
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
            folder.json_object(host, MANIFEST, codes::MANIFEST_MISSING, &mut bundle.findings)?
        {
            bundle.has_manifest = true;
            bundle.manifest = Manifest::read(&manifest, &folder, host, has_root, &mut bundle.findings)?;
            bundle.listed =
                bundle.manifest.rows.iter().filter_map(|row| row.path.clone().zip(row.file)).collect();
            bundle.wheel_files = bundle.find_wheel_files(host)?;
        }
        bundle.folder = Some(folder);
        Ok(bundle)
    }

    /// Reads every file: checks each row's other claims, parses the Python, and looks for what is forbidden.
    pub fn examine(&mut self, host: &mut Host, forbidden: &[Regex]) -> io::Result<()> {
        let Self { manifest, findings, modules, listed, folder, unchecked, .. } = self;
        let root = format!("{}/", manifest.import_root.as_ref().map_or(SOURCE_FOLDER, RelativePath::as_str));
        let packed: BTreeMap<_, _> = listed
            .iter()
            .filter_map(|(path, file)| Some((path.as_str().strip_prefix(&root)?, file.sha256)))
            .collect();
        let mut data = Vec::new();
        let files = manifest.rows.iter().filter_map(|row| Some(((row, row.path.as_ref()?), row.file?)));
        host.read_each(files, |host, (row, path), bytes| {
            let mut module = None;
            if path.as_str().ends_with(".py") {
                match encodings::parse(host, path, &bytes)? {
                    Ok(parsed) => module = Some(parsed),
                    Err(why)
                        if let Some(beneath) = path.as_str().strip_prefix(&root).filter(|_| row.is_data)
                            && data_files::looks_like_data(beneath, &bytes, &why, |it| {
                                packed.contains_key(it)
                            }) =>
                    {
                        data.push((path, beneath, why))
                    }
                    Err(unparsed) => findings.extend(finding::unparsed(unparsed, path)),
                }
            }
            findings.extend(claims::check(row, path, &bytes, module.as_ref()));
            findings.extend(folder::scan(codes::SOURCE_SECRET, path, &bytes, forbidden));
            modules.extend(module.map(|module| (path.clone(), module)));
            Ok(())
        })?;
        let mut unlisted = Vec::new();
        let bytecode =
            folder.iter().flat_map(Folder::files).filter(|(path, _)| path.as_str().ends_with(".pyc"));
        host.read_each(bytecode, |_, path, bytes| {
            let beneath = path.as_str().strip_prefix(&root);
            unlisted.extend(beneath.filter(|_| !loading::is_ordinary_cache(path, &bytes)));
            Ok(())
        })?;
        let mut read = |path: &str| host.read(listed[format!("{root}{path}").as_str()]);
        unchecked.left_out.clone_from(&manifest.left_out);
        unchecked.notices = installation::notices(&packed, &manifest.left_out, &unlisted, &[], &mut read)?;
        let importers = modules.iter().filter(|_| !data.is_empty());
        let imported = data_files::Imported::by(
            importers.filter_map(|(path, module)| Some((path.as_str().strip_prefix(&root)?, module))),
        );
        for (path, beneath, why) in data {
            match imported.includes(beneath) {
                true => findings.extend(finding::unparsed(why, path)),
                false => unchecked.notices.push(data_files::notice(beneath)),
            }
        }
        // The file that stopped the parser may be one of `--with`, and then none of these was parsed.
        let culprit = host.job.crashed_on.as_ref().filter(|path| !listed.contains_key(*path));
        findings.extend(culprit.and_then(|path| finding::unparsed(Unparsed::TooComplex, path)));
        match folder {
            Some(folder) => folder.scan(host, forbidden, |path| !listed.contains_key(path), findings),
            None => Ok(()),
        }
    }

    /// The names of the files that `pack` put at the import root or beneath it.
    fn packed_paths(&self) -> impl Iterator<Item = &str> {
        let listed = self.listed.keys().filter(|_| self.manifest.is_packed);
        listed.filter_map(|path| path.as_str().strip_prefix(SOURCE_FOLDER)?.strip_prefix('/'))
    }

    /// The files that the `RECORD` of a packed wheel lists.
    fn find_wheel_files(&self, host: &mut Host) -> io::Result<BTreeSet<String>> {
        let mut files = BTreeSet::new();
        for path in self.packed_paths().filter(|path| record_file::is_record(path)) {
            let record = host.read(self.listed[format!("{SOURCE_FOLDER}/{path}").as_str()])?;
            let record = String::from_utf8_lossy(&record);
            let installed = record_file::rows(&record).filter_map(|(path, _)| record_file::installed(&path));
            files.extend(installed.map(|path| format!("{SOURCE_FOLDER}/{path}")));
        }
        Ok(files)
    }

    /// Whether a `.pth` file could put a deeper folder on an installation's `sys.path`.
    pub fn can_add_roots(&self) -> bool {
        self.packed_paths().any(|path| path.ends_with(".pth") && !path.contains('/'))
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
            module_count: self.manifest.rows.len(),
            modules: self.manifest.rows.iter().map(module).collect(),
            body_in_receipt: False,
        }
    }

    /// The names from a Python file's import root down to itself, where no suite says what that root is.
    pub fn module_name<'a>(&self, path: &'a RelativePath) -> Vec<&'a str> {
        let names: Vec<_> = path.as_str().trim_end_matches(".py").split('/').collect();
        let root =
            self.manifest.import_root.as_ref().filter(|root| path.as_str().starts_with(&format!("{root}/")));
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

/// As it is imported, from what [`Bundle::module_name`] gives.
pub fn dotted(names: &[&str]) -> String {
    names.strip_suffix(&["__init__"]).unwrap_or(names).join(".")
}
