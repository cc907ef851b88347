//! Names the probes. The subject says which tests there are, and a record may hold none of its text, so a name is
//! made only of what the judge has parsed: files, classes and functions. A parameter is given by its number.

use std::collections::{HashMap, HashSet};

use probate_protocol::subject::Value;

use super::{defined::Defined, folder::Tests};
use crate::manifest::Bundle;

/// In the place of a name that no `def` or `class` has.
const UNKNOWN: &str = "generated";
/// Of classes within classes.
const MAX_NAMES: usize = 8;
/// Of words in a name.
const MAX_STEMS: usize = 32;

pub struct Named {
    pub id: String,
    /// The id, less any number.
    pub family: String,
    /// What the subject calls the test. It knows none by the empty key.
    pub key: String,
}

/// The names that `name` may stand for: a decorator makes `test_a_0` and `test_a_1` of `test_a`.
fn stems<'a>(name: &'a str, tests: &Tests) -> Vec<&'a str> {
    let is_generated = !tests.words.contains(name);
    let starts = name.match_indices('_').take(MAX_STEMS).map(|(end, _)| &name[..end]);
    starts.filter(|it| is_generated && tests.words.contains(*it)).chain([name]).collect()
}

/// Each of `collected` is a key, a file, and the names that lead to the test.
pub fn of(collected: &[Value], tests: &Tests, bundle: &Bundle) -> Vec<Named> {
    let inherited: HashSet<_> =
        bundle.modules.values().flat_map(|it| &it.definitions).map(|it| it.name.as_str()).collect();
    let files: HashMap<_, _> = tests
        .test_files
        .iter()
        .map(|it| (format!("{}/{}", tests.place, it.path), it.path.as_str()))
        .collect();
    let (mut found, mut has_tests) = (Vec::new(), HashSet::new());
    let (mut settled, mut methods, mut functions) = (HashSet::new(), HashSet::new(), HashSet::new());
    for entry in collected {
        let texts = if let Value::List(items) = entry {
            items.iter().map_while(Value::as_step).collect()
        } else {
            Vec::new()
        };
        let (key, file, names) =
            if let [key, file, names @ ..] = &texts[..] { (*key, *file, names) } else { ("", "", &[][..]) };
        let file = files.get(file).copied().unwrap_or(UNKNOWN);
        if let Some((function, classes)) = names.split_last() {
            for function in stems(function, tests) {
                functions.insert(function);
                let classes = stems(classes.last().copied().unwrap_or_default(), tests);
                methods.extend(classes.into_iter().map(|class| (class, function)));
            }
        } else {
            settled.insert(file);
        }
        let known =
            |name| if tests.words.contains(name) || inherited.contains(name) { name } else { UNKNOWN };
        let names = names.iter().copied().take(MAX_NAMES).map(known);
        found.push((Vec::from_iter([file].into_iter().chain(names)).join("::"), key));
        has_tests.insert(file);
    }
    // What did not run never counts as passed, and there is always something that did not.
    let is_collected = |it: &&Defined| {
        methods.contains(&(it.class.as_str(), it.name.as_str()))
            || tests.bases.contains(&it.class) && functions.contains(it.name.as_str())
    };
    for file in tests.test_files.iter().filter(|it| !settled.contains(it.path.as_str())) {
        let path = file.path.as_str();
        if (file.must_give_tests || collected.is_empty()) && !has_tests.contains(path) {
            found.push((path.into(), ""));
            continue;
        }
        for Defined { class, name, .. } in file.defined.iter().filter(|it| !is_collected(it)) {
            found.push((
                if class.is_empty() { format!("{path}::{name}") } else { format!("{path}::{class}::{name}") },
                "",
            ));
        }
    }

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
