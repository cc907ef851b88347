//! Python of our own that `pack` puts in the place of a native module. It becomes a file of the bundle, so the
//! digest covers it, and a later Probate checks the very same code.

use std::collections::BTreeMap;

use probate_protocol::Sha256;

use crate::records::unchecked::{LeftOut, LeftOutKind, Notice, NoticeKind};

pub struct StandIn {
    /// From the import root.
    pub path: &'static str,
    pub source: &'static str,
    what: &'static str,
}

const ALL: [StandIn; 1] = [StandIn {
    path: "rpds/rpds.py",
    source: include_str!("rpds.py"),
    what: "the native HashTrieMap, HashTrieSet and List of rpds-py",
}];

/// The one for a file that was left out, whichever platform that was built for.
pub fn for_file(file: &LeftOut) -> Option<&'static StandIn> {
    let replaces = |it: &&StandIn| file.path.starts_with(it.path.trim_end_matches("py"));
    ALL.iter().find(replaces).filter(|_| file.kind == LeftOutKind::Native)
}

/// Only our very bytes are called ours.
pub fn notices(packed: &BTreeMap<&str, Sha256>) -> impl Iterator<Item = Notice> {
    let is_packed =
        |it: &&StandIn| packed.get(it.path).is_some_and(|got| *got == Sha256::of(it.source.as_bytes()));
    ALL.iter().filter(is_packed).map(|it| {
        let message = format!("Probate's stand-in for {}; an installation runs the original", it.what);
        NoticeKind::StandIn.about(it.path, message)
    })
}
