//! Names the probes. The subject says which tests there are, and a record may hold none of its text, so a name is
//! made only of what the judge has parsed: files, classes and functions. A parameter is given by its number.

use std::collections::{HashMap, HashSet};

use probate_protocol::subject::Value;

use super::folder::Tests;
use crate::manifest::Bundle;

/// In the place of a name that no `def` or `class` has.
const UNKNOWN: &str = "generated";
/// Of classes within classes.
const MAX_NAMES: usize = 8;

pub struct Named {
    pub id: String,
    /// The id, less any number.
    pub family: String,
    /// What the subject calls the test. It knows none by the empty key.
    pub key: String,
}

/// Each of `collected` is a key, a file, and the names that lead to the test.
pub fn of(collected: &[Value], tests: &Tests, bundle: &Bundle) -> Vec<Named> {
    let inherited: HashSet<_> =
        bundle.modules.values().flat_map(|it| &it.definitions).map(|it| it.name.as_str()).collect();
    let files: HashMap<_, _> =
        tests.test_files.iter().map(|(path, _)| (format!("{}/{path}", tests.place), path.as_str())).collect();
    let (mut found, mut has_tests) = (Vec::new(), HashSet::new());
    for entry in collected {
        let texts = if let Value::List(items) = entry {
            items.iter().map_while(Value::as_step).collect()
        } else {
            Vec::new()
        };
        let (key, file, names) =
            if let [key, file, names @ ..] = &texts[..] { (*key, *file, names) } else { ("", "", &[][..]) };
        let file = files.get(file).copied().unwrap_or(UNKNOWN);
        let known =
            |name| if tests.words.contains(name) || inherited.contains(name) { name } else { UNKNOWN };
        let names = names.iter().copied().take(MAX_NAMES).map(known);
        found.push((Vec::from_iter([file].into_iter().chain(names)).join("::"), key));
        has_tests.insert(file);
    }
    // What did not run never counts as passed, and there is always something that did not.
    let is_lost = |path: &str, defines_tests: bool| {
        (defines_tests || collected.is_empty()) && !has_tests.contains(path)
    };
    let lost = tests.test_files.iter().filter(|(path, defines_tests)| is_lost(path.as_str(), *defines_tests));
    found.extend(lost.map(|(path, _)| (path.to_string(), "")));

    let mut counts = HashMap::<String, (usize, usize)>::new();
    found.iter().for_each(|(family, _)| counts.entry(family.clone()).or_default().0 += 1);
    let named = |(family, key): (String, &str)| {
        let (total, so_far) = counts.entry(family.clone()).or_default();
        *so_far += 1;
        Named {
            id: if *total == 1 { family.clone() } else { format!("{family}[{so_far}]") },
            family,
            key: key.into(),
        }
    };
    found.into_iter().map(named).collect()
}
