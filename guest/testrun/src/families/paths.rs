//! What the runners share whose selectors are files and folders.

use std::{collections::HashSet, path::Path};

use crate::{
    findings::Findings,
    problem::{Code, Suspicion},
    run::Run,
};

/// The selector as a path, which no runner takes for a filter, a URL or a command.
pub fn argument(selector: &str) -> String {
    if selector.starts_with('/') || selector.starts_with("./") {
        selector.into()
    } else {
        format!("./{selector}")
    }
}

/// These runners pass over a selector that holds no test file, so long as another holds one.
pub fn check_selectors<'a>(
    run: &Run,
    selectors: impl IntoIterator<Item = &'a String>,
    findings: &mut Findings,
) {
    let files: Vec<String> = findings.loaded.iter().map(|path| run.name_of(path)).collect();
    let reached: HashSet<&Path> = files.iter().flat_map(|name| Path::new(name).ancestors()).collect();
    for selector in selectors {
        if !reached.contains(Path::new(&run.name_of(selector))) {
            findings.problem(Code::SelectorUnmatched, selector);
        }
    }
}

/// The files with tests that lie in these folders and were not reached, each with the line that shows it.
pub fn passed_over<'a>(run: &'a Run, folders: &[String], findings: &Findings) -> Vec<(&'a String, u32)> {
    if findings.codes().any(Code::leaves_gaps) {
        return Vec::new();
    }
    let folders: HashSet<String> = folders.iter().map(|path| run.name_of(path)).collect();
    let known: HashSet<String> =
        findings.loaded.iter().chain(&findings.excused).map(|it| run.name_of(it)).collect();
    let is_inside = |name: &str| {
        Path::new(name).ancestors().skip(1).filter_map(Path::to_str).any(|it| folders.contains(it))
    };
    let marked = run.execution.marked.iter().map(|(name, line)| (name, *line));
    marked.filter(|(name, _)| !known.contains(*name) && is_inside(name)).collect()
}

/// A file with tests in a folder that was named is left out for its name alone. That is a suspect, and no choice.
pub fn suspect_misnamed(run: &Run, folders: &[String], suffix: &str, findings: &mut Findings) {
    for (name, line) in passed_over(run, folders, findings) {
        if !name.ends_with(suffix) {
            findings.suspect(Suspicion::FileWithoutTests, name, Some(line), "");
            findings.excused.insert(name.clone());
        }
    }
}
