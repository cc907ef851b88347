//! Holds a run to the tests that the source registers. cmocka itself says nothing of those that it leaves out.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::{
    families::excerpts,
    findings::Findings,
    problem::{Code, Suspicion},
};

#[derive(Default)]
struct File<'a> {
    registered: Vec<(&'a str, u32)>,
    /// A line that sets a filter which is written out, and so does not come from the program's arguments.
    filter: Option<u32>,
}

/// `ran` has the name of each test in `findings`. With `is_whole`, nothing that the operator did leaves tests out.
pub fn check(outline: &str, ran: &[String], is_whole: bool, findings: &mut Findings) {
    let files = files_in(outline);
    let names: HashSet<&str> = ran.iter().map(String::as_str).collect();
    // A project has several programs, whose tests may share a name. Each name is of the file that has most of them.
    let mut homes: HashMap<&str, (usize, &str, u32)> = HashMap::new();
    for (path, file) in &files {
        let here = file.registered.iter().filter(|(name, _)| names.contains(name));
        let share = here.clone().count() * 2 + usize::from(here.clone().count() == file.registered.len());
        for &(name, line) in here {
            homes
                .entry(name)
                .and_modify(|home| *home = (*home).max((share, path, line)))
                .or_insert((share, path, line));
        }
    }
    for (test, name) in findings.tests.iter_mut().zip(ran) {
        if let Some((_, path, line)) = homes.get(name.as_str()) {
            (test.file, test.line) = (Some(path.to_string()), Some(*line));
        }
    }
    let used: HashSet<&str> = homes.values().map(|(_, path, _)| *path).collect();
    for (path, file) in files.iter().filter(|(path, _)| used.contains(*path)) {
        findings.loaded.insert(path.to_string());
        for (name, line) in file.registered.iter().filter(|(name, _)| is_whole && !names.contains(name)) {
            match file.filter {
                Some(at) => {
                    findings.problem(Code::Focused, format!("the filter at {path}:{at} hides {name}"))
                }
                None => findings.suspect(Suspicion::NotCollected, path, Some(*line), name),
            }
        }
    }
}

fn files_in(outline: &str) -> BTreeMap<&str, File<'_>> {
    let mut files: BTreeMap<&str, File> = BTreeMap::new();
    for (path, line, text) in excerpts::lines(outline).filter(|(path, ..)| !excerpts::is_foreign(path)) {
        let code = text.split("//").next().unwrap_or_default().trim_start();
        if code.starts_with(['#', '*']) || code.starts_with("/*") {
            continue;
        }
        let file = files.entry(path.trim_start_matches("./")).or_default();
        for (call, rest) in code.split("cmocka_").skip(1).filter_map(|call| call.split_once('(')) {
            if call.starts_with("unit_test") {
                file.registered.extend(rest.split([',', ')']).next().map(|name| (name.trim(), line)));
            } else if call.trim_end() == "set_test_filter" && rest.trim_start().starts_with('"') {
                file.filter = Some(line);
            }
        }
    }
    files
}
