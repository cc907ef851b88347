//! What the runners share whose selectors are files and folders.

use std::{collections::HashSet, path::Path};

use crate::{findings::Findings, problem::Code, run::Run};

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
