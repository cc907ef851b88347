//! A `$tree` as a value that can be changed like any other: a dict of paths and contents.
//!
//! A content that is a string is the file's text. Any other is written as JSON, so that a change can reach into it.

use std::collections::{BTreeMap, HashSet};

use probate_protocol::{
    bundle::{Content, Mount, RelativePath},
    subject::Value,
};

use super::input::{integer, integer_of, node_mut, nodes};
use crate::{data::json, suite::literal::Literal};

const MAX_PATH_BYTES: usize = 1000;
/// A call reports no more of a dict's keys.
const REPORTED_KEYS: usize = 48;
const MAX_INNER_KEYS: usize = 24;
/// How many trees [`with_missing`] makes of each name alone.
pub const TRIES_OF_A_FILE: usize = 6;

fn text(text: &str) -> Value {
    Value::Str(text.into())
}

/// Where the argument is mounted, if it is a `$tree`.
pub fn root(argument: &Value, mounts: &[Mount]) -> Option<RelativePath> {
    let Value::Path(path) = argument else { return None };
    let is_it = |it: &&Mount| path[1..] == *it.path.as_str() && matches!(it.content, Content::Folder);
    mounts.iter().find(is_it).map(|it| it.path.clone())
}

pub fn name_within<'a>(root: &str, path: &'a str) -> Option<&'a str> {
    path.strip_prefix(root)?.strip_prefix('/')
}

/// Each name and text, as a suite writes them: a folder's name ends in a slash.
pub fn written(root: &str, mounts: &[Mount]) -> Vec<(String, String)> {
    let file = |mount: &Mount| {
        let name = name_within(root, mount.path.as_str())?;
        Some(match &mount.content {
            Content::Text(text) => (name.to_owned(), text.clone()),
            _ => (format!("{name}/"), String::new()),
        })
    };
    mounts.iter().filter_map(file).collect()
}

pub fn of(root: &RelativePath, mounts: &[Mount]) -> Value {
    let files = written(root.as_str(), mounts).into_iter();
    Value::Dict(files.map(|(name, text)| (Value::Str(name), Value::Str(text))).collect())
}

fn entries(tree: &Value) -> &[(Value, Value)] {
    if let Value::Dict(entries) = tree { entries } else { &[] }
}

fn has_json_lines(name: &str) -> bool {
    name.ends_with(".jsonl") || name.ends_with(".ndjson")
}

/// The same, with the data of each JSON file in the place of its text.
pub fn parsed(tree: &Value) -> Value {
    let data = |text: &str| json::parse(text.as_bytes()).ok();
    let entry = |(name, content): &(Value, Value)| {
        let data = match (name, content) {
            (Value::Str(name), Value::Str(text)) if has_json_lines(name) => {
                text.lines().map(data).collect::<Option<_>>().map(Value::List)
            }
            (_, Value::Str(text)) => data(text).filter(|it| matches!(it, Value::Dict(_) | Value::List(_))),
            _ => None,
        };
        (name.clone(), data.unwrap_or_else(|| content.clone()))
    };
    Value::Dict(entries(tree).iter().map(entry).collect())
}

/// What a suite could not write is left out: a name that is no plain path, or a file in the place of a folder.
pub fn mounts(root: &RelativePath, tree: &Value) -> Vec<Mount> {
    let as_json =
        |it: &Value| serde_json::to_string(&Literal::of(it)).expect("a literal is plain data") + "\n";
    let file = |(name, content): &(Value, Value)| {
        let Value::Str(name) = name else { return None };
        let path = RelativePath::tidy(name).filter(|it| it.as_str() == name.trim_end_matches('/'))?;
        let content = match content {
            _ if name.ends_with('/') => Content::Folder,
            Value::Str(text) => Content::Text(text.clone()),
            Value::List(rows) if has_json_lines(name) => Content::Text(rows.iter().map(as_json).collect()),
            data => Content::Text(as_json(data)),
        };
        (name.len() <= MAX_PATH_BYTES).then(|| (root.join(&path), content))
    };
    let files: BTreeMap<_, _> = entries(tree).iter().filter_map(file).collect();
    let folders: HashSet<_> =
        files.keys().flat_map(|it| std::iter::successors(it.parent(), RelativePath::parent)).collect();
    let files = files.into_iter().filter(|(path, _)| !folders.contains(path));
    let all = [(root.clone(), Content::Folder)].into_iter().chain(files);
    all.map(|(path, content)| Mount { path, content, watched: Vec::new() }).collect()
}

/// Trees with the files that a call looked for in vain: all of them, and each alone.
pub fn with_missing(tree: &Value, names: &[&str]) -> impl Iterator<Item = Value> {
    let with = move |more: Vec<(Value, Value)>| Value::Dict([entries(tree), &more].concat());
    let record = || Value::Dict(Vec::new());
    let likely = move |name: &str| match name {
        _ if has_json_lines(name) => (text(name), Value::List(vec![record()])),
        _ if name.ends_with(".json") => (text(name), record()),
        _ => (text(name), text("a")),
    };
    let each = names.iter().flat_map(move |name| {
        let within = |file: &str| likely(&format!("{name}/{file}"));
        let others = [record(), Value::List(vec![record()])].map(|it| (text(name), it));
        [likely(name), within(""), within("a.json"), within("a.txt")].into_iter().chain(others)
    });
    let all = (names.len() > 1).then(|| with(names.iter().map(|it| likely(it)).collect()));
    all.into_iter().chain(each.map(move |it| with(vec![it])))
}

/// Trees whose data has a key that a call asked for in vain. `compared` is in the order of the call.
pub fn with_asked_keys(tree: &Value, compared: &[(Value, Value)]) -> impl Iterator<Item = Value> {
    let ask = |(at, pair): (usize, &(Value, Value))| match pair {
        (Value::List(keys), key @ Value::Str(_)) | (key @ Value::Str(_), Value::List(keys))
            if !keys.contains(key) =>
        {
            // What it gets, it often compares at once.
            let wanted = match compared.get(at + 1) {
                Some((Value::None | Value::Int(_), Value::List(members))) => members.first().cloned(),
                Some((Value::None | Value::Int(_), wanted)) => Some(wanted.clone()),
                _ => None,
            };
            Some((keys.clone(), key.clone(), wanted.unwrap_or(Value::Bool(true))))
        }
        _ => None,
    };
    let asked: Vec<_> = compared.iter().enumerate().filter_map(ask).collect();
    // After `get(key, {})`, these were asked of the default.
    let mut inner = Vec::<(Value, Value)>::new();
    for (_, key, wanted) in asked.iter().filter(|(keys, ..)| keys.is_empty()).take(MAX_INNER_KEYS) {
        inner.extend(inner.iter().all(|(known, _)| known != key).then(|| (key.clone(), wanted.clone())));
    }
    asked.into_iter().flat_map(move |(keys, key, wanted)| {
        let other = integer_of(&wanted).map_or(text("a"), |it| integer(it.saturating_add(1)));
        let lists = [Value::Dict(Vec::new()), text("a")].map(|it| Value::List(vec![it]));
        let items = [wanted, other, Value::Dict(inner.clone())].into_iter().chain(lists);
        items.filter_map(move |item| with_key(tree, &keys, (&key, &item)))
    })
}

/// Each dict that has just these keys gains the entry, since the call does not say which it was.
fn with_key(tree: &Value, keys: &[Value], (key, item): (&Value, &Value)) -> Option<Value> {
    let is_it = |it: &Value| {
        matches!(it, Value::Dict(own) if own.iter().map(|(key, _)| key).take(REPORTED_KEYS).eq(keys)
            && own.iter().all(|(known, _)| known != key))
    };
    let all = nodes(std::slice::from_ref(tree));
    let places: Vec<usize> = (1..all.len()).filter(|&at| is_it(all[at])).collect();
    let mut changed = [places.first().map(|_| tree.clone())?];
    for &at in places.iter().rev() {
        if let Some((Value::Dict(entries), _)) = node_mut(&mut changed, at) {
            entries.push((key.clone(), item.clone()));
        }
    }
    changed.into_iter().next()
}
