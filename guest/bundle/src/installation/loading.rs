//! What CPython would run at its start, or load in place of the source that is checked.

use std::collections::BTreeMap;

use probate_protocol::{Sha256, bundle::RelativePath};

use crate::{
    records::unchecked::{Notice, NoticeKind},
    stdlib,
};

/// `others` would be installed too, and are not in the bundle.
pub fn notices<'a>(packed: &BTreeMap<&'a str, Sha256>, others: impl Iterator<Item = &'a str>) -> Vec<Notice> {
    let mut notices = Vec::new();
    for path in packed.keys().copied().chain(others) {
        let moved = in_site_packages(path);
        let installed = moved.unwrap_or(path);
        if runs_at_startup(installed) {
            notices.push(
                NoticeKind::RunsAtStartup.about(
                    path,
                    "once this is installed, Python reads it at every start, and it can run code",
                ),
            );
        }
        let overwritten = moved.filter(|it| packed.contains_key(it)).map(Into::into);
        if let Some(source) =
            overwritten.or_else(|| replaced_by(installed, packed).find(|it| packed.contains_key(it.as_str())))
        {
            notices.push(NoticeKind::ReplacesSource.about(
                path,
                format!("CPython can load it in place of {source}, which is what gets checked"),
            ));
        }
    }
    for path in packed.keys() {
        let top = path.strip_suffix("/__init__.py").or(path.strip_suffix(".py"));
        notices.extend(top.filter(|it| stdlib::has_top_level(it)).map(|name| {
            NoticeKind::StandardName.about(
                path,
                format!("once this is installed, `import {name}` gives the standard module instead"),
            )
        }));
    }
    notices
}

/// Bytecode as Python and pip write it, which is not loaded once its source has another time.
pub fn is_ordinary_cache(path: &RelativePath, bytes: &[u8]) -> bool {
    let is_tied_to_a_time = bytes.len() >= 16 && bytes[2..8] == *b"\r\n\0\0\0\0";
    is_tied_to_a_time && path.names().nth_back(1) == Some("__pycache__") && path.as_str().ends_with(".pyc")
}

/// A wheel's data is installed beneath the prefix, from where a path can lead back among the modules.
fn in_site_packages(path: &str) -> Option<&str> {
    let (_, beneath) = path.split_once(".data/data/")?;
    ["site-packages/", "dist-packages/"].iter().find_map(|folder| Some(beneath.split_once(folder)?.1))
}

fn runs_at_startup(path: &str) -> bool {
    let (top, beneath) = path.split_once('/').unwrap_or((path, ""));
    let is_customiser = matches!(top.split('.').next(), Some("sitecustomize" | "usercustomize"));
    beneath.is_empty() && top.ends_with(".pth")
        || is_customiser && (beneath.is_empty() || beneath.starts_with("__init__."))
}

/// The module that CPython on Linux would load from `path`, if that is an extension or bytecode with no source.
pub fn compiled_module(path: &str) -> Option<String> {
    let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    let (stem, suffix) = name.split_once('.')?;
    let is_compiled =
        suffix == "pyc" || suffix.split_once('.').map_or(suffix, |(_tag, ending)| ending) == "so";
    is_compiled.then(|| format!("{folder}{stem}").trim_end_matches("/__init__").replace('/', "."))
}

/// The source files that lose to `path`. In one folder a package comes first, then an extension, then source, then bytecode.
fn replaced_by(path: &str, packed: &BTreeMap<&str, Sha256>) -> impl Iterator<Item = String> {
    let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    let (stem, suffix) = name.split_once('.').unwrap_or((name, ""));
    let (tag, ending) = suffix.rsplit_once('.').unwrap_or(("", suffix));
    let is_extension = !tag.contains('.') && (ending == "so" || ending.eq_ignore_ascii_case("pyd"));
    let own = match folder.strip_suffix("__pycache__/") {
        Some(parent) => (ending == "pyc" && !tag.is_empty()).then(|| format!("{parent}{stem}.py")),
        // What has a bare name and is not in the bundle may be a link to a package.
        None => (is_extension || suffix.is_empty() && !packed.contains_key(path))
            .then(|| format!("{folder}{stem}.py")),
    };
    let makes_a_package = stem == "__init__" && (is_extension || suffix == "pyc");
    own.into_iter()
        .chain(folder.strip_suffix('/').filter(|_| makes_a_package).map(|package| format!("{package}.py")))
}
