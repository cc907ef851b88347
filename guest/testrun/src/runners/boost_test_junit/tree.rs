//! The tree of tests that `--list_content=DOT` prints. Only that form has their places.

use crate::formats::lines;

pub struct Listed {
    /// The module's name, `::`, and the names of its suites and its own with `/` between.
    pub id: String,
    /// The `classname` and the `name` that the JUnit report gives it.
    pub key: (String, String),
    pub is_enabled: bool,
    pub file: String,
    pub line: Option<u32>,
    pub expected_failures: usize,
}

/// No module nests suites this deep.
const DEPTH: usize = 64;
/// Nor gives them names this long, which the identity of each test repeats.
const PATH_BYTES: usize = 2048;

/// `None` if there is no whole tree.
pub fn read(printed: &[u8]) -> Option<Vec<Listed>> {
    let mut lines = lines(printed).map(String::from_utf8_lossy);
    lines.find(|line| line.contains("digraph G {"))?;
    let (mut tests, mut suites) = (Vec::new(), Vec::<String>::new());
    // A unit is a suite if a brace follows it.
    let mut last: Option<(String, bool)> = None;
    for line in lines {
        let unit = line.split_once(",label=\"").filter(|(start, _)| start.starts_with("tu"));
        if line == "{" {
            suites.push(name_and_rest(&last.take()?.0).0.into());
            (suites.len() < DEPTH && suites.iter().map(String::len).sum::<usize>() < PATH_BYTES)
                .then_some(())?;
        } else if line == "}" || unit.is_some() {
            tests.extend(last.take().and_then(|(label, is_enabled)| test(&label, is_enabled, &suites)));
            last =
                unit.map(|(start, label)| (label.trim_end_matches("\"];").into(), start.ends_with("green")));
            if unit.is_none() && suites.pop().is_none() {
                return Some(tests);
            }
        }
    }
    None
}

/// A label is the name, the place and remarks, with `|` between. A name may hold that too.
fn name_and_rest(label: &str) -> (&str, &str, &str) {
    let ends = ["|expected failures=", "|timeout=", "|labels:"].into_iter().filter_map(|it| label.find(it));
    let (start, remarks) = label.split_at(ends.min().unwrap_or(label.len()));
    let (name, place) = start.rsplit_once('|').unwrap_or((start, ""));
    (name, place, remarks)
}

fn test(label: &str, is_enabled: bool, suites: &[String]) -> Option<Listed> {
    let ((name, place, remarks), (module, suites)) = (name_and_rest(label), suites.split_first()?);
    let (file, line) = place.trim_end_matches(')').rsplit_once('(').unwrap_or_default();
    let expected = remarks.split('|').find_map(|it| it.strip_prefix("expected failures=")?.parse().ok());
    let path: String = suites.iter().map(|suite| format!("{suite}/")).collect();
    Some(Listed {
        id: format!("{module}::{path}{name}"),
        key: (plain(&suites.join(".")), plain(name)),
        is_enabled,
        file: file.into(),
        line: line.parse().ok(),
        expected_failures: expected.unwrap_or(0),
    })
}

/// As the JUnit report spells a name.
fn plain(name: &str) -> String {
    name.replace(' ', "_").replace('/', ".")
}
