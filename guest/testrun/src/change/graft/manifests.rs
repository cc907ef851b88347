//! The parts of a manifest that configure its tests. Dependencies and build settings stay with the code.

use serde_json::Value as Json;
use toml::{Table, Value};

const PACKAGE_KEYS: [&str; 7] = ["jest", "mocha", "vitest", "c8", "nyc", "config", "jest-junit"];
/// In the name or the text of a script that has to do with tests.
const SCRIPT_WORDS: [&str; 4] = ["test", "jest", "mocha", "cover"];
const PYPROJECT_KEYS: [&str; 2] = ["tool.pytest", "tool.coverage"];
const TARGET_KEYS: [&str; 3] = ["test", "doctest", "harness"];
const CARGO_KEYS: [&str; 8] = [
    "test",
    "package.autotests",
    "workspace.default-members",
    "profile.test",
    "profile.dev.debug-assertions",
    "profile.dev.overflow-checks",
    "profile.release.debug-assertions",
    "profile.release.overflow-checks",
];

pub fn package(code: &str, tests: &str, typed: &[String]) -> Option<String> {
    let read = |text: &str| match text.trim_start_matches('\u{feff}') {
        "" => Some(serde_json::Map::new()),
        text => serde_json::from_str(text).ok(),
    };
    let (own, other) = (read(code)?, read(tests)?);
    let mut made = own.clone();
    let take = |into: &mut serde_json::Map<_, _>, key: &str, value: Option<&Json>| match value {
        Some(value) => drop(into.insert(key.into(), value.clone())),
        None => drop(into.remove(key)),
    };
    PACKAGE_KEYS.iter().for_each(|key| take(&mut made, key, other.get(*key)));
    let [own_scripts, other_scripts] =
        [&own, &other].map(|it| it.get("scripts").and_then(Json::as_object).cloned().unwrap_or_default());
    let mut scripts = own_scripts.clone();
    for (name, text) in own_scripts.iter().chain(&other_scripts) {
        let is_typed =
            |word: &String| ["", "pre", "post"].iter().any(|hook| name.strip_prefix(hook) == Some(word));
        let has = |word: &&str| name.contains(word) || text.as_str().is_some_and(|it| it.contains(word));
        if typed.iter().any(is_typed) || SCRIPT_WORDS.iter().any(has) {
            take(&mut scripts, name, other_scripts.get(name));
        } else if !scripts.contains_key(name) {
            // The test script may call it.
            let is_called =
                other_scripts.iter().any(|it| it.0.contains("test") && it.1.to_string().contains(name));
            take(&mut scripts, name, is_called.then_some(text));
        }
    }
    if scripts != own_scripts {
        made.insert("scripts".into(), scripts.into());
    }
    if made == own {
        return Some(code.into());
    }
    // The order of the conditions in `exports` decides, so what stays is not written anew.
    let spelled: std::collections::HashMap<String, &serde_json::value::RawValue> =
        serde_json::from_str(code.trim_start_matches('\u{feff}')).unwrap_or_default();
    let others: std::collections::HashMap<String, &serde_json::value::RawValue> =
        serde_json::from_str(tests.trim_start_matches('\u{feff}')).unwrap_or_default();
    let member = |(key, value): (&String, &Json)| {
        let sources = [(&own, &spelled), (&other, &others)];
        let text = sources.iter().find(|it| it.0.get(key) == Some(value)).and_then(|it| it.1.get(key));
        format!("  {}: {}", Json::from(&**key), text.map_or_else(|| value.to_string(), |it| it.get().into()))
    };
    Some(format!("{{\n{}\n}}\n", made.iter().map(member).collect::<Vec<_>>().join(",\n")))
}

fn tables(code: &str, tests: &str, change: impl FnOnce(&mut Table, &Table)) -> Option<String> {
    let read = |text: &str| toml::from_str::<Table>(text.trim_start_matches('\u{feff}')).ok();
    let own = read(code)?;
    let mut made = own.clone();
    change(&mut made, &read(tests)?);
    if made == own { Some(code.into()) } else { toml::to_string(&made).ok() }
}

/// Gives `into` what `from` has under a dotted key, or nothing there.
fn take(into: &mut Table, from: &Table, key: &str) {
    let Some((first, rest)) = key.split_once('.') else {
        match from.get(key) {
            Some(value) => into.insert(key.into(), value.clone()),
            None => into.remove(key),
        };
        return;
    };
    within(into, from, first, |into, from| take(into, from, rest));
}

/// A table that is not there is made only if it then holds something.
fn within(into: &mut Table, from: &Table, key: &str, change: impl FnOnce(&mut Table, &Table)) {
    let table = |of: &Table| of.get(key).and_then(Value::as_table).cloned().unwrap_or_default();
    let mut own = table(into);
    change(&mut own, &table(from));
    if own != table(into) {
        into.insert(key.into(), own.into());
    }
}

pub fn pyproject(code: &str, tests: &str) -> Option<String> {
    tables(code, tests, |into, from| PYPROJECT_KEYS.iter().for_each(|key| take(into, from, key)))
}

pub fn cargo(code: &str, tests: &str) -> Option<String> {
    tables(code, tests, |into, from| {
        CARGO_KEYS.iter().for_each(|key| take(into, from, key));
        let take_switches =
            |into: &mut Table, from: &Table| TARGET_KEYS.iter().for_each(|key| take(into, from, key));
        within(into, from, "lib", take_switches);
        for own in into
            .get_mut("bin")
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten()
            .filter_map(Value::as_table_mut)
        {
            let mut others =
                from.get("bin").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_table);
            others
                .find(|it| it.get("name") == own.get("name"))
                .into_iter()
                .for_each(|other| take_switches(own, other));
        }
        for name in from.get("dev-dependencies").and_then(Value::as_table).into_iter().flat_map(Table::keys) {
            if from.get("dependencies").and_then(|it| it.get(name)).is_none() {
                take(into, from, &format!("patch.crates-io.{name}"));
            }
        }
        // A member's dependency for tests may be declared here.
        within(into, from, "workspace", |into, from| {
            within(into, from, "dependencies", |into, from| {
                for (name, it) in from {
                    into.entry(name).or_insert(it.clone());
                }
            })
        });
        within(into, from, "dev-dependencies", |into, from| {
            // Another version is an update. Another source is another library.
            let source = |it: &Value| ["path", "git", "package"].map(|key| it.get(key).is_some());
            for (name, needed) in from {
                if into.get(name).is_none_or(|own| source(own) != source(needed)) {
                    into.insert(name.clone(), needed.clone());
                }
            }
        });
    })
}

/// Whether the change is to a part that code and tests share, and that can take the assertions out of the tests.
pub fn may_rewrite_tests(name: &str, base: &str, head: &str) -> bool {
    let [base, head] = [base, head].map(|it| it.trim_start_matches('\u{feff}'));
    let babel = |text: &str| serde_json::from_str::<Json>(text).ok()?.get("babel").cloned();
    let patches = |text: &str| {
        toml::from_str::<Table>(text).ok().map(|mut it| [it.remove("patch"), it.remove("replace")])
    };
    match name {
        "package.json" => babel(base) != babel(head),
        "Cargo.toml" => {
            patches(head).is_some_and(|new| new.iter().any(Option::is_some) && Some(new) != patches(base))
        }
        _ => false,
    }
}

/// A runner is started in place of each test binary.
pub fn cargo_config(code: &str, tests: &str) -> Option<String> {
    tables(code, tests, |into, from| {
        within(into, from, "target", |into, from| {
            for name in into.keys().chain(from.keys()).cloned().collect::<Vec<_>>() {
                within(into, from, &name, |into, from| take(into, from, "runner"));
            }
        })
    })
}

pub fn setup_cfg(code: &str, tests: &str) -> String {
    let part = |text: &str, wanted: bool| {
        let mut is_of_tests = false;
        let lines = text.trim_start_matches('\u{feff}').lines().filter(|line| {
            if line.starts_with('[') {
                is_of_tests = line.contains("pytest") || line.starts_with("[coverage:");
            }
            is_of_tests == wanted && !line.trim().is_empty()
        });
        lines.flat_map(|line| [line, "\n"]).collect::<String>()
    };
    if part(code, true) == part(tests, true) { code.into() } else { part(code, false) + &part(tests, true) }
}
