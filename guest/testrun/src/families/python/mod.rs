//! What pytest and unittest share.
//!
//! Python starts `reporter/probate_start.py` as a script, so nothing in the root is importable until the reporter
//! has been loaded. Each file of that folder says what its job is.

pub mod command;
pub mod nearest;

use std::{collections::HashSet, path::Path};

use serde_json::json;

use crate::{derivation::Derivation, profile::Drafting};

pub const DRAFTING: Drafting =
    Drafting { executables: &[".venv/bin/python", "venv/bin/python", "python3", "python"], ..Drafting::NONE };

/// The names and the texts of these modules in the folder `reporter` beside the caller.
macro_rules! reporter {
    ($($name:ident),+) => {
        &[$((
            concat!("probate_", stringify!($name), ".py"),
            include_str!(concat!("reporter/probate_", stringify!($name), ".py")),
        )),+]
    };
}
pub(crate) use reporter;

const SHARED: &[(&str, &str)] = reporter!(
    bodies,
    bytecode,
    command,
    copies,
    imports,
    lost,
    optimised,
    places,
    process,
    report,
    shadows,
    shard,
    source,
    start,
    unawaited,
    uncollected,
    unreached
);

/// Returns Python's arguments, up to those of `module`, which is one of `files`.
pub fn launcher(derived: &mut Derivation, module: &str, files: &[(&str, &str)]) -> Vec<String> {
    prepare(derived);
    for (name, text) in SHARED.iter().chain(files) {
        derived.file(name, *text);
    }
    // With a file in the folder's place, no bytecode of the reporter is written, or read.
    derived.file("__pycache__", "");
    let settings = json!({ "inherits": derived.request.inherit, "pinned": pinned_source(derived) });
    derived.file("settings.json", settings.to_string());
    let no_bytecode = (!derived.request.inherit).then(|| "-B".into());
    no_bytecode.into_iter().chain([derived.path("profile/probate_start.py"), module.into()]).collect()
}

/// The same for a plan of revision 1.
pub fn first_launcher(derived: &mut Derivation, name: &str, text: &str) -> Vec<String> {
    prepare(derived);
    derived.file("probate_support.py", include_str!("revision_1/probate_support.py"));
    vec!["-B".into(), derived.file(name, text)]
}

fn prepare(derived: &mut Derivation) {
    derived.collect("reports", ".jsonl");
    derived.suggest("HYPOTHESIS_STORAGE_DIRECTORY", derived.path("cache/hypothesis"));
}

/// The pinned Python files, the manifests, and whatever else is in a package.
fn pinned_source<'a>(derived: &Derivation<'a>) -> Vec<&'a String> {
    let names = derived.request.input_files.keys();
    let packages: HashSet<&Path> =
        names.clone().filter_map(|name| name.strip_suffix("/__init__.py")).map(Path::new).collect();
    let is_source = |name: &&String| {
        [".py", "pyproject.toml", "setup.cfg"].iter().any(|end| name.ends_with(end))
            || Path::new(name).ancestors().any(|folder| packages.contains(folder))
    };
    names.filter(is_source).collect()
}
