//! What the first revision of each profile on Node derived.

use crate::derivation::Derivation;

/// Returns the path of the reporter.
pub fn reporter(derived: &mut Derivation, name: &str, content: &'static str) -> String {
    derived.file("report.cjs", include_str!("report.cjs"));
    derived.collect("reports", ".jsonl");
    derived.watch(["package.json"]);
    derived.file(name, content)
}
