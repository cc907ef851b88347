//! The imports that leave a set of Python files, for `pack` and `inspect`.

use std::collections::{BTreeMap, HashSet};

use probate_common::wording::{labelled, some_of};
use probate_protocol::bundle::{Line, Tone};
use probate_python::Module;
use schemars::JsonSchema;
use serde::Serialize;

use crate::stdlib;

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Outside")]
pub struct ExternalImport {
    pub module: String,
    pub provider: Provider,
    /// Whether some file imports it at module level and under no guard.
    pub required: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Provider {
    /// The subject's standard library.
    Standard,
    /// A standard module that the subject lacks.
    Gap,
    /// Nothing, unless `--with` adds it.
    Missing,
}

/// Each file comes with the names from its import root down to itself, as in `["a", "__init__"]`.
pub fn imports(files: &[(Vec<&str>, &Module)]) -> Vec<ExternalImport> {
    let prefixes =
        |names: &[&str], most: usize| (1..=most).map(|end| names[..end].join(".")).collect::<Vec<_>>();
    let present: HashSet<String> = files.iter().flat_map(|(names, _)| prefixes(names, names.len())).collect();
    let packages: HashSet<String> =
        files.iter().flat_map(|(names, _)| prefixes(names, names.len() - 1)).collect();
    let mut found = BTreeMap::new();
    for (names, module) in files {
        for import in &module.imports {
            let Some(wanted) = import.absolute(&names[..names.len() - 1]) else { continue };
            let parts: Vec<_> = wanted.split('.').collect();
            let Some(first) = prefixes(&parts, parts.len()).into_iter().find(|it| !packages.contains(it))
            else {
                continue;
            };
            let (name, provider) = match stdlib::lacking(&wanted) {
                _ if present.contains(&first) => continue,
                Some(name) => (name.to_owned(), Provider::Gap),
                None if stdlib::is_present(&first) => (first, Provider::Standard),
                None => (first, Provider::Missing),
            };
            found.entry(name).or_insert((provider, false)).1 |= import.is_unguarded;
        }
    }
    found
        .into_iter()
        .map(|(module, (provider, required))| ExternalImport { module, provider, required })
        .collect()
}

/// Lines about those that will not be there, and what follows from that.
pub fn warnings(imports: &[ExternalImport]) -> Vec<Line> {
    let kinds = [
        (Provider::Missing, true, Tone::Unsure, "missing", "pack it too, or pass --with DIR to check"),
        (
            Provider::Missing,
            false,
            Tone::Faint,
            "optional",
            "missing, and imported only under a guard or in a function",
        ),
        (
            Provider::Gap,
            true,
            Tone::Unsure,
            "no support",
            "the subject lacks it, so a probe that uses it will not run",
        ),
        (
            Provider::Gap,
            false,
            Tone::Faint,
            "no support",
            "the subject lacks it; imported only under a guard or in a function",
        ),
    ];
    let line = |(provider, required, tone, label, advice)| {
        let names: Vec<_> = imports
            .iter()
            .filter(|it| {
                it.provider == provider && it.required == required && !stdlib::is_foreign(&it.module)
            })
            .map(|it| &it.module)
            .collect();
        (!names.is_empty()).then(|| labelled(tone, label, format!("{}: {advice}", some_of(&names, 40))))
    };
    let foreign: Vec<_> = imports
        .iter()
        .filter(|it| it.required && stdlib::is_foreign(&it.module))
        .map(|it| &it.module)
        .collect();
    let foreign = (!foreign.is_empty()).then(|| {
        labelled(
            Tone::Unsure,
            "missing",
            format!("{}: Python lacks it on Linux too, so importing it fails", some_of(&foreign, 40)),
        )
    });
    kinds.into_iter().filter_map(line).chain(foreign).collect()
}
