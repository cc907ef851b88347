//! The tests in a Rust file: its test items, and the examples in its documentation.

use std::collections::{HashMap, HashSet};

use super::{
    edits::edited,
    rust_items::{File, Item},
};
use crate::change::source::{Language, meaning, spans};

pub fn graft(code: &str, tests: &str, with_examples: bool) -> Option<String> {
    let (into, from) = (File::read(code)?, File::read(tests)?);
    let mut edits = Vec::new();
    if test_items(code) != test_items(tests) {
        edits.extend(into.items.iter().filter(|it| it.is_test).map(|it| (it.whole.clone(), String::new())));
        let places: HashMap<_, _> = by_key(&into).collect();
        let ends: HashMap<_, _> = into.scopes.iter().map(|it| (&it.path, it.end)).collect();
        // A macro is known only below its definition, so a test item goes before whatever it stood before.
        let (mut following, mut added) = (HashMap::new(), Vec::new());
        for (key, item) in by_key(&from).rev() {
            let own = places.get(&key).map(|it| it.whole.start);
            let place = own
                .or(following.get(&item.scope).copied())
                .or(ends.get(&from.scopes[item.scope].path).copied());
            following.extend(own.map(|place| (item.scope, place)));
            added.extend(
                place.filter(|_| item.is_test).map(|it| (it..it, tests[item.whole.clone()].to_owned())),
            );
        }
        edits.extend(added.into_iter().rev());
        // Otherwise the tests would lack what a stand-in for tests replaced.
        let replaced: HashSet<_> =
            by_key(&from).filter(|it| it.1.not_in_tests.is_some()).map(|it| it.0).collect();
        let newly = by_key(&into).filter(|(key, _)| !replaced.contains(key));
        edits.extend(newly.filter_map(|(_, item)| Some((item.not_in_tests.clone()?, String::new()))));
    }
    if with_examples {
        if examples(&code[..into.preamble]) != examples(&tests[..from.preamble]) {
            let is_documentation = |line: &&str| line.trim_start().starts_with("//!");
            let own = code[..into.preamble].split_inclusive('\n').filter(|line| !is_documentation(line));
            let other = tests[..from.preamble].split_inclusive('\n').filter(is_documentation);
            edits.insert(0, (0..into.preamble, own.chain(other).collect()));
        }
        for (own, other) in twins(&into, &from) {
            let (range, documentation) = (own.whole.start..own.start, &tests[other.whole.start..other.start]);
            if examples(&code[range.clone()]) != examples(documentation) {
                edits.push((range, documentation.into()));
            }
        }
    }
    Some(edited(code, edits))
}

/// Where an item is, what it is called, and whether it is for tests.
type Key<'a> = (&'a str, &'a str, bool);

fn by_key<'a>(file: &'a File) -> impl DoubleEndedIterator<Item = (Key<'a>, &'a Item)> {
    file.items.iter().map(|it| ((file.scopes[it.scope].path.as_str(), it.name.as_str(), it.is_test), it))
}

/// The items of code that both have: in the same scope, or else in any.
fn twins<'a>(one: &'a File, other: &'a File) -> Vec<(&'a Item, &'a Item)> {
    let mut waiting: HashMap<Key, Vec<&Item>> = HashMap::new();
    let own: HashSet<_> = by_key(one).map(|it| it.0).collect();
    for (key, item) in by_key(other).rev().filter(|it| !it.1.is_test) {
        waiting.entry(if own.contains(&key) { key } else { ("?", key.1, false) }).or_default().push(item);
    }
    let twin = |(key, item): (Key<'a>, &'a Item)| {
        let found = waiting.get_mut(&key).and_then(Vec::pop);
        Some((item, found.or_else(|| waiting.get_mut(&("?", key.1, false))?.pop())?))
    };
    by_key(one).filter(|it| !it.1.is_test).filter_map(twin).collect()
}

/// The lines of documentation that are fenced or indented as code.
fn examples(text: &str) -> Vec<&str> {
    let mut is_fenced = false;
    let lines =
        text.lines().map(str::trim).filter_map(|line| line.strip_prefix("///").or(line.strip_prefix("//!")));
    let is_example = |line: &&str| {
        let is_fence = line.trim_start().starts_with("```") || line.trim_start().starts_with("~~~");
        is_fenced ^= is_fence;
        is_fence || is_fenced || line.starts_with("     ")
    };
    lines.filter(is_example).collect()
}

/// What each test item means.
pub fn test_items(text: &str) -> Vec<Vec<u8>> {
    let items = File::read(text).map(|file| file.items).unwrap_or_default();
    items.into_iter().filter(|it| it.is_test).map(|it| meaning(&text[it.whole], Language::Rust)).collect()
}

/// Whether the file has `#[cfg(test)] mod NAME;`.
pub fn declares_for_tests(text: &str, module: &str) -> bool {
    File::read(text)
        .is_some_and(|file| file.items.iter().any(|it| it.is_test && it.name == format!("mod {module}")))
}

/// Whether the change has to do with tests where no graft reaches: within a function, a type or a macro.
pub fn tests_in_code(base: &str, head: &str, with_examples: bool) -> bool {
    let (Some(old), Some(new)) = (File::read(base), File::read(head)) else { return false };
    let is_opaque = |item: &&Item| !item.is_test && !item.has_scope;
    let inside = |file: &File, item: &Item| {
        item.not_in_tests.as_ref().map_or(item.start, |it| it.end)..item.whole.end.min(file.code.len())
    };
    let switches = |file: &File| {
        let code =
            file.items.iter().filter(is_opaque).flat_map(|it| file.code[inside(file, it)].split_whitespace());
        let code: String = code.collect();
        ["cfg(test)", "cfg!(test)", "(not(test))"].iter().map(|it| code.matches(it).count()).sum::<usize>()
    };
    let differ = |(was, is): (&Item, &Item)| {
        let (before, after) = (inside(&old, was), inside(&new, is));
        let has_tests = old.code[before.clone()].contains("#[test]");
        let (before, after) = (&base[before], &head[after]);
        let kept: HashSet<_> = examples(after).into_iter().collect();
        is_opaque(&was)
            && (with_examples && examples(before).iter().any(|line| !kept.contains(line))
                || has_tests && meaning(before, Language::Rust) != meaning(after, Language::Rust))
    };
    with_examples && !other_examples(base).is_subset(&other_examples(head)) && !head.is_empty()
        || !base.is_empty() && switches(&new) > switches(&old)
        || twins(&old, &new).into_iter().any(differ)
}

/// The block comments and the `doc` attributes that hold an example.
fn other_examples(text: &str) -> HashSet<&str> {
    let is_documentation = |at: usize| {
        let attribute = text[..at].trim_end().strip_suffix('=');
        text[at..].starts_with("/**")
            || text[at..].starts_with("/*!")
            || attribute.is_some_and(|it| it.trim_end().ends_with("[doc"))
    };
    let all =
        spans(text, Language::Rust).into_iter().filter_map(|(_, it)| Some((text.get(it.clone())?, it.start)));
    let own: Vec<&str> = all.filter(|it| is_documentation(it.1)).map(|it| it.0).collect();
    // Each line of one example may be an attribute of its own.
    let has_example = own.iter().any(|it| it.contains("```") || it.contains("~~~"));
    own.into_iter().filter(|_| has_example).collect()
}
