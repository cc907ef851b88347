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

/// A file with tests in a folder that was named is left out for its name alone. That is a suspect, and no choice.
pub fn suspect_misnamed(run: &Run, folders: &[String], suffix: &str, findings: &mut Findings) {
    if findings.codes().any(Code::leaves_gaps) {
        return;
    }
    let folders: HashSet<String> = folders.iter().map(|path| run.name_of(path)).collect();
    let known: HashSet<String> =
        findings.loaded.iter().chain(&findings.excused).map(|it| run.name_of(it)).collect();
    for (name, line) in &run.execution.marked {
        let mut above = Path::new(name).ancestors().skip(1).filter_map(Path::to_str);
        if !name.ends_with(suffix) && !known.contains(name) && above.any(|it| folders.contains(it)) {
            findings.suspect(Suspicion::FileWithoutTests, name, Some(*line), "");
            findings.excused.insert(name.clone());
        }
    }
}
