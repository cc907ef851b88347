//! The bundle's functions, and which of them ran. Their names come from the judge's parse. That one
//! ran is the subject's word, so this measures a suite and is no defence against a sender.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use probate_common::Status;
use probate_protocol::bundle::RelativePath;
use probate_python::{Definition, Module};

use crate::{
    inputs::location::{Location, seen_at},
    manifest::Bundle,
    records::result::CoverageRecord,
};

pub struct Function<'a> {
    pub path: &'a RelativePath,
    pub module: &'a Module,
    pub definition: &'a Definition,
    /// `name` in the suite's own module, and `module:name` in any other.
    pub name: String,
}

pub struct Functions<'a> {
    pub all: Vec<Function<'a>>,
    /// By path in the subject, then by first line.
    places: HashMap<String, HashMap<u32, usize>>,
}

/// What goes before the names in a file: nothing in the suite's own module, and `module:` in any other.
pub fn prefix(path: &RelativePath, own: Option<&Location>) -> String {
    match own.and_then(|own| path.as_str().strip_prefix(&own.root)) {
        _ if own.is_some_and(|own| own.file == *path) => String::new(),
        Some(beneath) => {
            beneath.trim_end_matches(".py").trim_end_matches("/__init__").replace('/', ".") + ":"
        }
        None => format!("{path}:"),
    }
}

impl<'a> Functions<'a> {
    pub fn of(bundle: &'a Bundle, own: Option<&Location>) -> Self {
        let (mut all, mut places) = (Vec::new(), HashMap::new());
        for (path, module) in &bundle.modules {
            let prefix = prefix(path, own);
            let mut lines = HashMap::new();
            for (_, definition) in module.functions() {
                lines.insert(definition.first_line, all.len());
                all.push(Function {
                    path,
                    module,
                    definition,
                    name: format!("{prefix}{}", definition.dotted),
                });
            }
            places.insert(seen_at(path.as_str()), lines);
        }
        Self { all, places }
    }

    /// Whatever the subject names that the judge did not parse is dropped.
    pub fn reported(&self, called: &BTreeMap<String, BTreeSet<u32>>) -> Vec<usize> {
        let known = called.iter().filter_map(|(path, lines)| Some((self.places.get(path)?, lines)));
        known
            .flat_map(|(functions, lines)| lines.iter().filter_map(|line| functions.get(line).copied()))
            .collect()
    }

    pub fn index_of(&self, path: &RelativePath, definition: &Definition) -> Option<usize> {
        self.places.get(&seen_at(path.as_str()))?.get(&definition.first_line).copied()
    }

    pub fn record(&self, called: &HashSet<usize>, min_percent: Option<f64>) -> CoverageRecord {
        let is_short = min_percent
            .is_some_and(|least| (called.len() * 100) as f64 + 1e-9 < least * self.all.len() as f64);
        CoverageRecord {
            status: Status::of(false, is_short),
            reported_by: "subject",
            functions_defined: self.all.len(),
            functions_called: called.len(),
            min_percent,
            never_called: self
                .all
                .iter()
                .enumerate()
                .filter(|(index, _)| !called.contains(index))
                .map(|(_, it)| it.name.clone())
                .collect(),
        }
    }
}
