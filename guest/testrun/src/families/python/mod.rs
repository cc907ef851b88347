//! What pytest and unittest share.

use crate::{derivation::Derivation, profile::Drafting};

pub const DRAFTING: Drafting =
    Drafting { executables: &[".venv/bin/python", "venv/bin/python", "python3", "python"], ..Drafting::NONE };

/// Returns the path of the launcher. Python starts it as a script, so nothing in the root is importable
/// until the real runner has been imported.
pub fn launcher(derived: &mut Derivation, name: &str, content: &'static str) -> String {
    derived.file("probate_support.py", include_str!("revision_1/probate_support.py"));
    derived.collect("reports", ".jsonl");
    derived.suggest("HYPOTHESIS_STORAGE_DIRECTORY", derived.path("cache/hypothesis"));
    derived.file(name, content)
}
