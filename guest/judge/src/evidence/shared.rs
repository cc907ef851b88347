//! The files of a run of many suites that lie in no suite's folder.

use std::{collections::BTreeMap, io, path::Path};

use probate_protocol::{
    Sha256,
    testrun::{
        command::{LOGS, kept},
        plan::fits,
    },
};

use super::{host::Host, ledger::Ledger};

pub type Shared = BTreeMap<String, Sha256>;

/// Reads their digests, and holds `--root` to them. `folders` are the suites'.
pub fn verify(
    host: &mut Host,
    text: Option<&[u8]>,
    folders: &[String],
    ledger: &mut Ledger,
) -> io::Result<Shared> {
    let mut pins = Shared::new();
    match text.map(serde_json::from_slice) {
        Some(Ok(read)) => pins = read,
        Some(Err(error)) => ledger.differs(format!("{} is damaged: {error}", kept::SHARED)),
        None => ledger.lacks(kept::SHARED),
    }
    host.within = None;
    if host.job.given.root && !pins.is_empty() {
        host.check_root(
            &pins.iter().map(|(name, sha256)| (name.as_str(), *sha256)).collect::<Vec<_>>(),
            ledger,
        )?;
    }
    if host.job.exact_tree {
        let is_known = |name: &str| {
            pins.contains_key(name)
                || fits(LOGS, name)
                || folders.iter().any(|folder| Path::new(name).starts_with(folder))
        };
        host.tree()?.iter().filter(|name| !is_known(name)).for_each(|name| ledger.was_added(name));
    }
    Ok(pins)
}
