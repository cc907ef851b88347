//! For the runners whose reporter is built on `hooks.cjs`.

use probate_protocol::testrun::request::Request;

use super::command;
use crate::{command::Flags, derivation::Derivation};

/// Adds a profile's own files, and returns the path of the first.
pub fn reporter(derived: &mut Derivation, own: &[(&str, &str)]) -> String {
    super::reporter(derived, &[own, &[("hooks.cjs", include_str!("hooks.cjs"))]].concat())
}

/// The same, and has Node load that file before the runner's script.
pub fn preload(derived: &mut Derivation, own: &[(&str, &str)]) {
    let path = reporter(derived, own);
    super::require_first(derived, &path);
}

/// The flag that gives `value`, unless there is none, or the request's arguments have one of these spellings of it.
pub fn flag(request: &Request, flags: &Flags, names: &[&str], value: Option<&str>) -> Option<String> {
    let value = value.filter(|_| !command::has_flag(request, flags, names))?;
    Some(format!("{}={value}", names.first()?))
}
