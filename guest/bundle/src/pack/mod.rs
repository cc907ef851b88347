//! `pack`: makes a bundle from files, folders and wheels. Nothing is run, and the same input gives the same bytes.

mod wheel;

use std::{collections::BTreeMap, io};

use probate_common::{
    Stop,
    wording::{count, labelled, some_of},
};
use probate_protocol::{
    Sha256,
    bundle::{Files, Kind, Line, MANIFEST, Output, PackSource, RelativePath, Report, Sealing, Source, Tone},
    exit::Exit,
    limits::Limit,
};
use probate_python::{Module, is_identifier};
use serde_json::json;

use crate::{
    external_imports,
    finding::{self, Finding},
    folder::{Folder, SOURCE_FOLDER, digest_of_files, is_litter, unusable},
    host::Host,
    manifest::line_count,
    microcosm,
    report::{self, Concluded},
};

const NATIVE_ENDINGS: [&str; 4] = [".so", ".pyd", ".dylib", ".dll"];
/// What `importlib.metadata` needs. The rest of an installed `.dist-info` differs from one installation to the next.
const METADATA_FILES: [&str; 3] = ["METADATA", "entry_points.txt", "top_level.txt"];

#[derive(Default)]
struct Packing {
    /// By path from the import root.
    files: BTreeMap<RelativePath, Vec<u8>>,
    native: Vec<String>,
    findings: Vec<Finding>,
}

pub(super) fn run(host: &mut Host, sources: &[PackSource]) -> Concluded {
    let mut packing = Packing::default();
    for (index, source) in sources.iter().enumerate() {
        packing.add_source(host, index, source)?;
    }
    let mut modules = Vec::new();
    for (path, bytes) in packing.files.iter().filter(|(path, _)| path.as_str().ends_with(".py")) {
        match host.parse_python(path, bytes)? {
            Ok(module) => modules.push((path.clone(), module)),
            Err(unparsed) => packing.findings.extend(finding::unparsed(unparsed, path)),
        }
    }
    if modules.iter().any(|(_, module)| reads_metadata(module)) {
        for (index, source) in sources.iter().enumerate() {
            packing.add_metadata(host, index, source)?;
        }
    }
    if modules.is_empty() && packing.findings.is_empty() {
        packing.findings.push(finding::NO_PYTHON.about("the sources", "hold no Python file"));
    }
    let named: Vec<_> = modules
        .iter()
        .map(|(path, module)| (path.as_str().trim_end_matches(".py").split('/').collect(), module))
        .collect();
    let mut lines = external_imports::warnings(&external_imports::imports(&named));
    if !packing.native.is_empty() {
        let why = "native code cannot run in the subject, and is left out; what needs it will not run";
        lines.insert(0, labelled(Tone::Unsure, "native", format!("{}: {why}", some_of(&packing.native, 20))));
    }
    packing.finish(host, lines)
}

fn reads_metadata(module: &Module) -> bool {
    module
        .imports
        .iter()
        .flat_map(|import| import.candidates(&[]))
        .any(|name| ["importlib.metadata", "importlib_metadata"].contains(&name.as_str()))
}

impl Packing {
    fn add_source(&mut self, host: &mut Host, index: usize, source: &PackSource) -> Result<(), Stop> {
        let (name, limits) = (&source.name, host.job.limits);
        let lower_case = name.to_lowercase();
        let is_wheel = !source.is_folder && lower_case.ends_with(".whl");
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
        let folder = match host.seal_folder(Source::Packed(index), None)? {
            Sealing::Sealed(entries) => Folder::new(entries),
            Sealing::Exceeds(limit) => {
                self.findings
                    .push(finding::LIMIT_EXCEEDED.about(name, format!("exceeds {}", limits.describe(limit))));
                return Ok(());
            }
            Sealing::Absent => return Err(Stop::Refused(format!("the source {name} cannot be read"))),
        };
        let top =
            RelativePath::try_from(name.clone()).map_err(|why| Stop::Refused(format!("{name}: {why}")))?;
        let place = |path: &RelativePath| if source.is_folder { top.join(path) } else { top.clone() };
        let (native, wanted): (Vec<_>, Vec<_>) = folder
            .entries
            .iter()
            .filter(|(path, _)| !is_litter(path))
            .partition(|(path, _)| is_native(path.as_str()));
        self.native.extend(native.iter().map(|(path, _)| place(path).to_string()));
        self.findings
            .extend(wanted.iter().filter_map(|(path, kind)| unusable(&place(path), **kind, &limits)));
        let files = wanted.iter().filter_map(|(path, kind)| {
            if let Kind::File(file) = kind { Some((place(path), *file)) } else { None }
        });
        host.read_each(files, |_, path, bytes| {
            match is_wheel.then(|| wheel::files(&bytes, &limits)) {
                Some(Ok(files)) => files.into_iter().for_each(|(path, bytes)| self.add(path, bytes)),
                Some(Err(why)) => self.findings.push(finding::WHEEL_REFUSED.about(name, why)),
                None => self.add(path, bytes),
            }
            Ok(())
        })?;
        Ok(())
    }

    /// An installed package keeps its version beside itself, in the `.dist-info` whose `RECORD` lists it.
    fn add_metadata(&mut self, host: &mut Host, index: usize, source: &PackSource) -> io::Result<()> {
        for folder in &source.metadata_beside {
            let mut read = |name: &str| {
                let Ok(path) = RelativePath::try_from(format!("{folder}/{name}")) else { return Ok(None) };
                match host.seal_file(Source::Beside(index), path.clone())? {
                    Some(Kind::File(file)) => host.read(file).map(|bytes| Some((path, bytes))),
                    _ => Ok(None),
                }
            };
            let Some((_, record)) = read("RECORD")? else { continue };
            if String::from_utf8_lossy(&record)
                .lines()
                .any(|line| line.split(['/', ',']).next() == Some(&source.name))
            {
                for name in METADATA_FILES {
                    read(name)?.into_iter().for_each(|(path, bytes)| self.add(path, bytes));
                }
            }
        }
        Ok(())
    }

    fn add(&mut self, path: RelativePath, bytes: Vec<u8>) {
        if is_native(path.as_str()) {
            self.native.push(path.to_string());
        } else if self.files.get(&path).is_some_and(|earlier| *earlier != bytes) {
            self.findings.push(finding::PATH_CONFLICT.about(path, "is given twice, with different contents"));
        } else if !is_litter(&path) {
            self.files.insert(path, bytes);
        }
    }

    fn finish(mut self, host: &Host, lines: Vec<Line>) -> Concluded {
        let limits = host.job.limits;
        let folders =
            self.files.keys().flat_map(|path| std::iter::successors(path.parent(), RelativePath::parent));
        let conflict = folders.into_iter().find(|folder| self.files.contains_key(folder));
        self.findings
            .extend(conflict.map(|path| finding::PATH_CONFLICT.about(path, "is both a file and a folder")));
        let bytes: u64 = self.files.values().map(|bytes| bytes.len() as u64).sum();
        let exceeded = [
            (bytes > limits.folder_bytes, Limit::FolderBytes),
            (self.files.len() as u64 >= limits.folder_files, Limit::FolderFiles),
        ];
        let exceeded = exceeded.into_iter().filter(|(is_over, _)| *is_over);
        self.findings.extend(exceeded.map(|(_, limit)| {
            finding::LIMIT_EXCEEDED.about("the bundle", format!("would exceed {}", limits.describe(limit)))
        }));
        if !self.findings.is_empty() {
            return report::blocked(lines, &self.findings, "refused", "nothing was written");
        }

        let place = |name: String| RelativePath::try_from(name).expect("relative paths join to one");
        let mut files: BTreeMap<_, _> = self
            .files
            .into_iter()
            .map(|(path, bytes)| (place(format!("{SOURCE_FOLDER}/{path}")), bytes))
            .collect();
        let row = |(path, bytes): (&RelativePath, &Vec<u8>)| json!({ "path": path, "sha256": Sha256::of(bytes), "byte_count": bytes.len(), "line_count": line_count(bytes) });
        let manifest = json!({
            "schema_version": "probate_source_module_manifest_v1",
            "source_import_class": microcosm::IMPORT_CLASS,
            "import_root": SOURCE_FOLDER,
            "module_count": files.len(),
            "modules": files.iter().map(row).collect::<Vec<_>>(),
        });
        let packed = count(files.len(), "file");
        files.insert(place(MANIFEST.into()), probate_common::json::pretty(&manifest).into_bytes());
        let digest = digest_of_files(files.iter().map(|(path, bytes)| (path, Sha256::of(bytes))));
        let stdout = vec![
            labelled(Tone::Good, "packed", format!("{packed}, digest {digest}")),
            labelled(
                Tone::Faint,
                "next",
                "probate init BUNDLE --out suite.toml, then probate check BUNDLE --suite suite.toml",
            ),
        ];
        let (names, contents) = files.into_iter().unzip();
        Ok((
            Report {
                exit: Exit::Pass,
                stdout: Output::Lines(stdout),
                stderr: lines,
                files: Files::Bundle(names),
            },
            contents,
        ))
    }
}

fn is_native(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    NATIVE_ENDINGS.iter().any(|ending| name.ends_with(ending)) || name.contains(".so.")
}
