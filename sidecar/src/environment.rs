//! The variables of a phase or a step.

use std::{collections::BTreeMap, env, ffi::OsString, path::PathBuf};

use probate_protocol::testrun::plan::{Invocation, Step};

pub type Environment = BTreeMap<OsString, OsString>;

/// Of `step`, or else of the phases. The sidecar's own environment is the operator's.
pub fn of(invocation: &Invocation, step: Option<&Step>) -> Environment {
    let mut environment = Environment::new();
    if let Some(inherits) = &invocation.inherits {
        let is_withheld = |name: &OsString| step.is_none() && inherits.except.iter().any(|it| name == &**it);
        environment.extend(env::vars_os().filter(|(name, _)| !is_withheld(name)));
        let rest = env::var_os("PATH").map(|path| env::split_paths(&path).collect::<Vec<_>>());
        let folders = inherits.path_first.iter().map(PathBuf::from).chain(rest.into_iter().flatten());
        environment.extend(env::join_paths(folders).ok().map(|path| ("PATH".into(), path)));
    }
    let planned = step.map_or(&invocation.environment, |step| &step.environment);
    environment.extend(planned.iter().map(|(name, value)| (name.into(), value.into())));
    environment
}

pub fn search_path(invocation: &Invocation) -> Vec<PathBuf> {
    env::split_paths(&of(invocation, None).remove(&OsString::from("PATH")).unwrap_or_default()).collect()
}
