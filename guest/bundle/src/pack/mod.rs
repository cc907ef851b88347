//! `pack`: makes a bundle from files, folders, wheels and installed distributions. None of it is run, and the same
//! input gives the same bytes.

mod contents;
mod installed;
mod requirement;
mod sources;
mod wheel;

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    iter::successors,
};

use contents::Contents;
use probate_common::wording::{count, labelled};
use probate_protocol::{
    Sha256,
    bundle::{Files, Installed, Line, MANIFEST, Output, PackSource, RelativePath, Report, Tone},
    exit::Exit,
    limits::{Limit, Limits},
};
use probate_python::Module;
use serde_json::json;

use crate::{
    encodings, external_imports, finding,
    folder::{SOURCE_FOLDER, digest_of_files},
    host::Host,
    installation::{self, data_files, distributions, stand_in},
    manifest::{PACKED_FORMAT, line_count},
    microcosm,
    records::unchecked::{LeftOutKind, Unchecked},
    report::{self, Concluded},
};

#[derive(Default)]
struct Parsed {
    modules: Vec<(RelativePath, Module)>,
    /// The `.py` files that are only data.
    data: BTreeSet<RelativePath>,
}

pub(super) fn run(host: &mut Host, sources: &[PackSource], installed: &Installed) -> Concluded {
    let mut contents = Contents::default();
    for (index, source) in sources.iter().enumerate() {
        sources::add(&mut contents, host, index, source)?;
    }
    let mut lines = installed::add(&mut contents, host, installed)?;
    contents.add_stand_ins();
    let Parsed { modules, data } = parse(&mut contents, host)?;
    if modules.iter().any(|(_, module)| reads_metadata(module)) {
        sources::add_metadata(&mut contents, host)?;
    }
    if modules.is_empty() && contents.findings.is_empty() {
        contents.findings.push(finding::NO_PYTHON.about("the sources", "hold no Python file"));
    }
    check_shape(&mut contents, &host.job.limits);

    lines.extend(unchecked_lines(&contents, &data)?);
    let named: Vec<_> = modules
        .iter()
        .map(|(path, module)| (path.as_str().trim_end_matches(".py").split('/').collect(), module))
        .collect();
    lines.extend(external_imports::warnings(&external_imports::imports(&named)));
    if !contents.findings.is_empty() {
        return report::blocked(lines, &contents.findings, "refused", "nothing was written");
    }
    bundle(contents, &data, lines)
}

fn parse(contents: &mut Contents, host: &mut Host) -> io::Result<Parsed> {
    let Contents { files, findings, .. } = contents;
    let (mut parsed, mut unparsed) = (Parsed::default(), Vec::new());
    for (path, bytes) in files.iter().filter(|(path, _)| path.as_str().ends_with(".py")) {
        match encodings::parse(host, path, bytes)? {
            Ok(module) => parsed.modules.push((path.clone(), module)),
            Err(why) => unparsed.push((path, bytes, why)),
        }
    }
    let imported = data_files::Imported::by(
        parsed.modules.iter().filter(|_| !unparsed.is_empty()).map(|(path, module)| (path.as_str(), module)),
    );
    for (path, bytes, why) in unparsed {
        if data_files::looks_like_data(path.as_str(), bytes, &why, |it| files.contains_key(it))
            && !imported.includes(path.as_str())
        {
            parsed.data.insert(path.clone());
        } else {
            findings.extend(finding::unparsed(why, path));
        }
    }
    Ok(parsed)
}

fn reads_metadata(module: &Module) -> bool {
    module
        .imports
        .iter()
        .flat_map(|import| import.candidates(&[]))
        .any(|name| ["importlib.metadata", "importlib_metadata"].contains(&name.as_str()))
}

fn check_shape(Contents { files, left_out, findings, .. }: &mut Contents, limits: &Limits) {
    let mut folders = files.keys().flat_map(|path| successors(path.parent(), RelativePath::parent));
    let conflict = folders.find(|folder| files.contains_key(folder));
    findings.extend(conflict.map(|path| finding::PATH_CONFLICT.about(path, "is both a file and a folder")));
    let bytes: u64 = files.values().map(|bytes| bytes.len() as u64).sum();
    let exceeded = [
        (bytes > limits.folder_bytes, Limit::FolderBytes),
        (files.len().max(left_out.len()) as u64 >= limits.folder_files, Limit::FolderFiles),
    ];
    findings.extend(exceeded.into_iter().filter(|(is_over, _)| *is_over).map(|(_, limit)| {
        finding::LIMIT_EXCEEDED.about("the bundle", format!("would exceed {}", limits.describe(limit)))
    }));
}

fn unchecked_lines(contents: &Contents, data: &BTreeSet<RelativePath>) -> io::Result<Vec<Line>> {
    let packed = contents.files.iter().map(|(path, bytes)| (path.as_str(), Sha256::of(bytes))).collect();
    let left_out: Vec<_> = contents.left_out.iter().cloned().collect();
    let beside = contents.records.iter().map(|(.., record)| record).chain(&contents.installed_records);
    let beside: Vec<_> = beside.cloned().collect();
    let mut notices =
        installation::notices(
            &packed,
            &left_out,
            &[],
            &beside,
            &mut |path| Ok(contents.files[path].clone()),
        )?;
    notices.extend(data.iter().map(|path| data_files::notice(path.as_str())));

    let has_native =
        left_out.iter().any(|it| it.kind == LeftOutKind::Native && stand_in::for_file(it).is_none());
    let mut lines = installation::full_lines(&Unchecked { left_out, notices });
    lines.extend(has_native.then(|| {
        labelled(
            Tone::Unsure,
            "native",
            "native code cannot run in the subject, so what needs it will not run",
        )
    }));
    lines.extend((contents.caches > 0).then(|| {
        labelled(
            Tone::Faint,
            "passed over",
            format!("{} that Python cached in __pycache__", count(contents.caches, "file")),
        )
    }));
    Ok(lines)
}

fn bundle(contents: Contents, data: &BTreeSet<RelativePath>, stderr: Vec<Line>) -> Concluded {
    let place = |name: String| RelativePath::try_from(name).expect("relative paths join to one");
    let (mut files, mut rows) = (BTreeMap::new(), Vec::new());
    for (beneath, bytes) in contents.files {
        let path = place(format!("{SOURCE_FOLDER}/{beneath}"));
        let mut row = json!({ "path": path, "sha256": Sha256::of(&bytes), "byte_count": bytes.len(), "line_count": line_count(&bytes) });
        if data.contains(&beneath) {
            row["data"] = true.into();
        }
        rows.push(row);
        files.insert(path, bytes);
    }
    let mut manifest = json!({
        "schema_version": PACKED_FORMAT,
        "source_import_class": microcosm::IMPORT_CLASS,
        "import_root": SOURCE_FOLDER,
        "module_count": files.len(),
        "modules": rows,
    });
    // An empty list would change the digest of every bundle that has nothing left out.
    if !contents.left_out.is_empty() {
        manifest["left_out"] = json!(contents.left_out);
    }
    if !contents.distributions.is_empty() {
        manifest[distributions::KEY] = json!(contents.distributions);
    }
    let packed = count(files.len(), "file");
    files.insert(place(MANIFEST.into()), probate_common::json::pretty(&manifest).into_bytes());
    let digest = digest_of_files(files.iter().map(|(path, bytes)| (path, Sha256::of(bytes))));
    let stdout = Output::Lines(vec![
        labelled(Tone::Good, "packed", format!("{packed}, digest {digest}")),
        labelled(
            Tone::Faint,
            "next",
            "probate init BUNDLE --out suite.toml, then probate check BUNDLE --suite suite.toml",
        ),
    ]);
    let (names, blobs) = files.into_iter().unzip();
    Ok((Report { exit: Exit::Pass, stdout, stderr, files: Files::Bundle(names) }, blobs))
}
