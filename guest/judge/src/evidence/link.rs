//! One claim from both halves: the bytes that were checked were pinned, stayed unchanged, and were the ones imported.

use std::collections::{BTreeSet, HashMap};

use probate_common::wording::{count, some_of};

use super::{
    Ledger,
    linked::{Import, Link, Linked},
    receipt::Tested,
};
use crate::stored::Record;

pub fn verify(result: &Record, Tested { plan, rejudged, .. }: &Tested, ledger: &mut Ledger) {
    let pins = &plan.request.input_files;
    let by_digest = grouped(pins.iter().map(|(name, digest)| (*digest, name.as_str())));
    let by_file_name = grouped(pins.keys().map(|name| (file_name(name), name.as_str())));
    let by_module = grouped(rejudged.modules.iter().map(|(name, path)| (name.as_str(), path.as_str())));
    let loaded: BTreeSet<&str> = rejudged.modules.iter().map(|(_, path)| path.as_str()).collect();
    let probed: Vec<&str> = result.exercise.imports.iter().map(|import| import.module.as_str()).collect();
    let root = import_root(result, &probed);
    let (before, mut files, mut unused) = (ledger.faults(), Vec::new(), Vec::new());

    for (path, sha256) in result.files() {
        let relative = path.strip_prefix(root).unwrap_or(path);
        let module = module_name(relative);
        // Many files have the same bytes, as empty ones do, so where a pin has the same name, it alone counts.
        let mut pinned = by_digest.get(&sha256).cloned().unwrap_or_default();
        let mut namesakes = by_file_name.get(file_name(relative)).into_iter().flatten();
        let namesake = namesakes.find(|name| ends_with(name, relative));
        if namesake.is_some() {
            pinned.retain(|name| ends_with(name, relative));
        }
        let drifted = pinned.iter().find(|name| rejudged.drifted.contains(**name));
        let copies =
            module.as_deref().and_then(|module| by_module.get(module)).map_or(&[][..], Vec::as_slice);
        let other =
            copies.iter().find(|copy| pins.get(**copy) != Some(&sha256) || rejudged.drifted.contains(**copy));
        let imported = match &module {
            _ if loaded.is_empty() => Import::NotObserved,
            None => Import::NotObserved,
            _ if other.is_some() && drifted.is_none() => Import::OtherCopy,
            _ if !copies.is_empty() || pinned.iter().any(|name| loaded.contains(name)) => Import::PinnedFile,
            _ => Import::NotImported,
        };

        if pinned.is_empty() && module.is_none() && is_licence(relative) {
            continue;
        } else if pinned.is_empty() {
            ledger.differs(match namesake {
                Some(name) => format!("{path} was checked, and the test run pinned other bytes as {name}"),
                None => format!("{path} was checked, and the test run pinned no file with its bytes"),
            });
        } else if let Some(name) = drifted {
            ledger.differs(format!("{path} was pinned as {name}, which changed during the test run"));
        } else if let Some((module, other)) = module.as_ref().zip(other) {
            ledger.differs(format!(
                "{path} was pinned, and the tests imported another copy of `{module}`: {other}"
            ));
        } else if imported == Import::NotImported && module.as_deref().is_some_and(|it| probed.contains(&it))
        {
            ledger.lacks(format!("a sign that the tests imported {path}, which was pinned as {}", pinned[0]));
        } else if imported == Import::NotImported {
            unused.push(path);
        }
        let unchanged = !pinned.is_empty() && drifted.is_none();
        let pinned_as = pinned.into_iter().map(String::from).collect();
        files.push(Linked { path: path.into(), sha256, pinned_as, unchanged, imported });
    }

    let link = Link { imports_observed: !loaded.is_empty(), files };
    if ledger.faults() == before {
        conclude(&link, &plan.request.runner, &unused, ledger);
    }
    ledger.link = Some(link);
}

fn conclude(link: &Link, runner: &str, unused: &[&str], ledger: &mut Ledger) {
    if link.files.is_empty() {
        return ledger.lacks("a checked file to look for in the test run: the bundle had none");
    }
    ledger.holds(format!(
        "every checked file ({}) was pinned, and unchanged during the test run",
        link.files.len()
    ));
    match link.files.iter().filter(|file| file.imported == Import::PinnedFile).count() {
        _ if !link.imports_observed => {
            ledger.note(format!(
                "which files the tests imported was not observed: the {runner} report lists no modules"
            ));
        }
        0 => ledger.lacks("a sign that the tests imported any of the checked files"),
        imported => ledger
            .holds(format!("the tests imported {} of these, and no other copy", count(imported, "file"))),
    }
    if !unused.is_empty() {
        ledger.note(format!("pinned, and never imported by the tests: {}", some_of(unused, 10)));
    }
}

fn grouped<'a, K: std::hash::Hash + Eq>(
    pairs: impl Iterator<Item = (K, &'a str)>,
) -> HashMap<K, Vec<&'a str>> {
    let mut groups: HashMap<K, Vec<&str>> = HashMap::new();
    pairs.for_each(|(key, value)| groups.entry(key).or_default().push(value));
    groups
}

/// The shallowest folder, with its slash, from which a probed module can be imported.
fn import_root<'a>(result: &'a Record, probed: &[&str]) -> &'a str {
    let stems = probed.iter().map(|module| module.replace('.', "/"));
    let tails: Vec<_> =
        stems.flat_map(|stem| [format!("{stem}.py"), format!("{stem}/__init__.py")]).collect();
    let roots = result.files().filter_map(|(path, _)| {
        tails.iter().find(|tail| ends_with(path, tail)).map(|tail| &path[..path.len() - tail.len()])
    });
    roots.min_by_key(|root| root.matches('/').count()).unwrap_or("source_modules/")
}

fn module_name(relative: &str) -> Option<String> {
    let stem = relative.strip_suffix(".py")?;
    Some(stem.strip_suffix("/__init__").unwrap_or(stem).replace('/', "."))
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// By whole components.
fn ends_with(path: &str, tail: &str) -> bool {
    path.strip_suffix(tail).is_some_and(|head| head.is_empty() || head.ends_with('/'))
}

/// `pack` copies these from beside a package, and no test reads them.
fn is_licence(path: &str) -> bool {
    let name = file_name(path).to_ascii_uppercase();
    path.contains(".dist-info/") || ["LICEN", "COPYING", "NOTICE"].iter().any(|start| name.starts_with(start))
}
