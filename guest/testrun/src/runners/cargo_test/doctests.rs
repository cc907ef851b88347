//! What is particular to doctests.

use probate_common::wording::count;

use super::runner::{EXITS, STEP};
use crate::{
    families::cargo::audit::Audit,
    findings::{Findings, TestRef},
    problem::Code,
    run::Run,
};

/// Of `src/lib.rs - f (line 3)`: the file, the item and the line.
pub fn place(name: &str) -> (&str, &str, Option<u32>) {
    let (start, line) = name.rsplit_once("(line ").unwrap_or((name, ""));
    let (file, item) = start.split_once(" - ").unwrap_or((start, ""));
    (file, item.trim_end(), line.trim_end_matches(')').parse().ok())
}

/// Rustdoc splits a filter at its spaces, so a whole name cannot be one. This takes in others that hold the item's name.
pub fn filter(selector: &str) -> String {
    let (file, item, _) = place(selector);
    let name = if matches!(item, "" | "(crate)") { file } else { item };
    name.split_whitespace().max_by_key(|word| word.len()).unwrap_or(selector).into()
}

/// The identity has no line. The harness's name stays as the native one, so that `expectedTests` takes either.
pub fn announce(name: &str, audit: &Audit, findings: &mut Findings) -> TestRef {
    let (file, item, line) = place(name);
    let test = findings.announce(name);
    findings.rename(test, format!("{file} - {}", if item.is_empty() { "(crate)" } else { item }));
    let path = audit.name_in_root(file);
    findings.locate(test, &path, line);
    // A build script may write documented source, and a dependency's macro may hold some. rustc names those from `/`.
    findings.loaded.extend((!file.starts_with('/') && !path.starts_with('/')).then_some(path));
    test
}

pub fn check_exits(run: &Run, findings: &mut Findings) {
    if !run.execution.steps.iter().any(|step| step.name == STEP) {
        return;
    }
    let exits = memchr::memchr_iter(b'\n', run.report(EXITS, findings).unwrap_or_default()).count();
    if exits > 0 {
        let detail = format!("{} called `exit(0)`, which rustdoc takes for a pass", count(exits, "doctest"));
        findings.problem(Code::Unfinished, detail);
    }
}
