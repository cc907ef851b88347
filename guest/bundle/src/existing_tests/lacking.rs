//! The standard modules that the tests import, and the subject lacks. Each gets a placeholder, as in a bundle, so
//! that the gap falls on the tests that use it and not on their whole file.

use std::collections::HashSet;

use probate_protocol::{bundle::RelativePath, subject::PlaceholderSite};
use probate_python::Module;

use crate::{inputs::Inputs, stdlib};

pub struct Lacking {
    /// From the folder.
    path: String,
    line: u32,
    module: &'static str,
    /// The globals that will hold the placeholder.
    bound: Vec<String>,
}

pub fn in_file(path: &RelativePath, module: &Module) -> Vec<Lacking> {
    let imports = module.imports.iter().filter(|it| it.is_unguarded && it.level == 0);
    let lacking = imports.filter_map(|it| {
        let bound = it.names.iter().map(|(_, bound)| bound).chain(&it.binds).cloned().collect();
        Some(Lacking { path: path.to_string(), line: it.line, module: stdlib::lacking(&it.module)?, bound })
    });
    lacking.collect()
}

/// Each with its globals. A module is left alone if any file has its name, since that may be the one that is meant.
pub fn sites<'a>(
    lacking: Vec<Lacking>,
    place: &str,
    own: impl Iterator<Item = &'a RelativePath>,
    inputs: &'a Inputs,
) -> Vec<(PlaceholderSite, Vec<String>)> {
    let with = inputs.with.iter().flat_map(|folder| folder.entries.keys());
    let paths = own.chain(with).chain(inputs.bundle.listed.keys());
    let sources = paths.filter_map(|path| path.as_str().strip_suffix(".py"));
    let taken: HashSet<_> = sources.flat_map(|stem| stem.split('/')).collect();
    let site = |Lacking { path, line, module, bound }| {
        (PlaceholderSite { path: format!("{place}/{path}"), line, modules: vec![module.into()] }, bound)
    };
    lacking.into_iter().filter(|it| !taken.contains(it.module)).map(site).collect()
}
