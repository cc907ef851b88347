//! A *table* is a runner's cases on one of its versions: `mocha` as they are written, or `mocha@8.4.0` as the
//! runner's `versions.toml` adapts them.
#![allow(dead_code, reason = "the live tests use other parts than the replay")]

use std::{collections::BTreeMap, env, fs, path::PathBuf};

use serde::Deserialize;
use toml::{Table, Value};

use crate::common::repository;

/// An entry of `versions.toml`. Its name is the version, and then perhaps `+` and what else sets it apart.
#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
struct Version {
    /// In place of the set-up's recipes.
    needs: Vec<String>,
    /// Pairs of texts. Wherever the set-up or a case has the first, this version gets the second.
    swap: Vec<(String, String)>,
    /// Keys that replace a case's own, such as `absent`. The set-up is changed under the name `setup`.
    cases: BTreeMap<String, Table>,
}

/// `setup.rows`, of a runner that takes the cases of the conformance table from another. Its own keys replace theirs.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rows {
    from: String,
    #[serde(default)]
    swap: Vec<(String, String)>,
}

pub fn runner_of(table: &str) -> &str {
    table.split('@').next().unwrap()
}

pub fn folder_of(table: &str) -> PathBuf {
    repository("guest/testrun/src/runners").join(runner_of(table).replace('-', "_"))
}

/// Each runner that has a folder.
pub fn runners() -> Vec<String> {
    let entries = fs::read_dir(folder_of("")).unwrap().map(|entry| entry.unwrap().path());
    let folders = entries.filter(|path| path.is_dir());
    let mut ids: Vec<_> =
        folders.map(|path| path.file_name().unwrap().to_str().unwrap().replace('_', "-")).collect();
    ids.sort();
    ids
}

/// What `PROBATE_RUNNERS` names, or else `usual`. Either may be `all`.
pub fn chosen(usual: &str) -> Vec<String> {
    let named = env::var("PROBATE_RUNNERS").unwrap_or(usual.into());
    if named == "all" { runners() } else { named.split_whitespace().map(Into::into).collect() }
}

/// Those that `PROBATE_SHARD`, which is `I/N`, gives to this run.
pub fn in_shard<T>(all: Vec<T>) -> Vec<T> {
    let shard = env::var("PROBATE_SHARD").unwrap_or("1/1".into());
    let parts = shard.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
    let (index, count): (usize, usize) =
        parts.filter(|(index, count)| (1..=*count).contains(index)).expect("a shard is I/N, such as 1/4");
    all.into_iter().skip(index - 1).step_by(count).collect()
}

fn versions_of(runner: &str) -> BTreeMap<String, Version> {
    let text = fs::read_to_string(folder_of(runner).join("versions.toml")).unwrap_or_default();
    toml::from_str(&text).unwrap_or_else(|error| panic!("{runner}: {error}"))
}

/// Each table of a runner. Given one version's table, that alone.
pub fn with_versions(name: &str) -> Vec<String> {
    let others = versions_of(name).into_keys().filter(|_| !name.contains('@'));
    [name.into()].into_iter().chain(others.map(|version| format!("{name}@{version}"))).collect()
}

pub fn conformance() -> String {
    fs::read_to_string(folder_of("").join("conformance.toml")).unwrap()
}

/// The set-up and the cases.
pub fn read(table: &str) -> Table {
    let text = fs::read_to_string(folder_of(table).join("cases.toml")).unwrap();
    let mut cases: Table = text.parse().unwrap_or_else(|error| panic!("{table}: {error}"));
    if let Some(rows) = cases["setup"].as_table_mut().unwrap().remove("rows") {
        let (Rows { from, swap }, names): (_, Table) =
            (rows.try_into().unwrap(), conformance().parse().unwrap());
        for (name, mut row) in read(&from).into_iter().filter(|(name, _)| names.contains_key(name)) {
            swap_in(&mut row, &swap);
            row.as_table_mut()
                .unwrap()
                .extend(cases.remove(&name).map_or(Table::new(), |own| own.try_into().unwrap()));
            cases.insert(name, row);
        }
    }
    let Some((runner, version)) = table.split_once('@') else { return cases };
    let Version { needs, swap, cases: changes } = versions_of(runner).remove(version).expect(table);
    cases.iter_mut().for_each(|(_, case)| swap_in(case, &swap));
    cases["setup"]["needs"] = needs.into();
    for (name, keys) in changes {
        let case = cases.get_mut(&name).unwrap_or_else(|| panic!("{table} has no case {name}"));
        case.as_table_mut().unwrap().extend(keys);
    }
    cases
}

fn swap_in(value: &mut Value, swap: &[(String, String)]) {
    let swapped = |text: String| swap.iter().fold(text, |text, (old, new)| text.replace(old, new));
    match value {
        Value::String(text) => *text = swapped(text.clone()),
        Value::Array(values) => values.iter_mut().for_each(|it| swap_in(it, swap)),
        Value::Table(values) => {
            for (key, mut it) in std::mem::take(values) {
                swap_in(&mut it, swap);
                // Of the keys, only a file's name that starts with the text.
                let is_file = swap.iter().any(|(old, _)| old.contains('/') && key.starts_with(old));
                values.insert(if is_file { swapped(key) } else { key }, it);
            }
        }
        _ => {}
    }
}
