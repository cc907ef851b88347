//! What bundle code tried that makes its answer depend on more than its input, whether or not it hid the error.

use std::collections::{BTreeMap, BTreeSet};

use probate_common::wording::{count, shorten};
use probate_protocol::{
    bundle::{Attempt, Witness},
    subject::Observation,
};

use crate::records::result::{ImportRecord, SeenBy, Tried, TriedInAll};

/// A count from the subject could otherwise carry eight bytes of its choice into a record.
const MAX_REPORTED: u64 = 100;
const MAX_DETAILS: usize = 12;

fn seen_by(kind: Attempt) -> SeenBy {
    match kind {
        Attempt::Path | Attempt::Clock => SeenBy::Host,
        Attempt::Process | Attempt::Socket | Attempt::Environment | Attempt::Platform => SeenBy::Subject,
    }
}

/// To follow "it".
pub fn deed(kind: Attempt) -> &'static str {
    match kind {
        Attempt::Process => "tried to start or signal a process",
        Attempt::Socket => "tried to use the network",
        Attempt::Path => "looked for a path outside the bundle",
        Attempt::Clock => "read the clock",
        Attempt::Environment => "read the environment",
        Attempt::Platform => "asked what platform it runs on",
    }
}

pub fn source(kind: Attempt) -> &'static str {
    match seen_by(kind) {
        SeenBy::Host => "as the host witnessed",
        SeenBy::Subject => "as the subject reports",
    }
}

/// The subject is not heard on what the host counts itself.
pub fn of(witness: &Witness, observation: Option<&Observation>) -> Vec<Tried> {
    let mut found = BTreeMap::<Attempt, (u64, Vec<String>)>::new();
    for note in observation.iter().flat_map(|it| &it.tried) {
        let mut words = note.splitn(3, ' ');
        let kind = words.next().and_then(|it| it.parse().ok()).filter(|it| seen_by(*it) == SeenBy::Subject);
        let (Some(kind), Some(Ok(times))) = (kind, words.next().map(str::parse::<u64>)) else { continue };
        let (count, details) = found.entry(kind).or_default();
        *count = count.saturating_add(times).min(MAX_REPORTED);
        details.extend(words.next().filter(|_| details.len() < MAX_DETAILS).map(|it| shorten(it, 200)));
    }
    if witness.outside.count > 0 {
        found.insert(Attempt::Path, (witness.outside.count, witness.outside.first.clone()));
    }
    if witness.clock_reads > 0 {
        found.insert(Attempt::Clock, (witness.clock_reads, Vec::new()));
    }
    let tried = |(kind, (count, details))| Tried { kind, count, seen_by: seen_by(kind), details };
    found.into_iter().map(tried).filter(|it| it.count > 0).collect()
}

pub fn add(all: &mut Vec<Tried>, more: Vec<Tried>) {
    for tried in more {
        match all.iter_mut().find(|it| it.kind == tried.kind) {
            Some(known) => {
                let most = if known.seen_by == SeenBy::Subject { MAX_REPORTED } else { u64::MAX };
                known.count = known.count.saturating_add(tried.count).min(most);
            }
            None => all.push(tried),
        }
    }
    all.sort_by_key(|it| it.kind);
}

fn times(made: u64, seen_by: SeenBy) -> String {
    let more = if seen_by == SeenBy::Subject && made >= MAX_REPORTED { " or more" } else { "" };
    count(made as usize, "time") + more
}

/// Why `--deny` fails whatever made these attempts.
pub fn denial(tried: &[Tried], denied: &BTreeSet<Attempt>) -> Option<String> {
    let one = |it: &Tried| {
        let (kind, times) = (it.kind, times(it.count, it.seen_by));
        format!("{} ({times}, {}), which --deny {kind} forbids", deed(kind), source(kind))
    };
    let reasons: Vec<_> = tried.iter().filter(|it| denied.contains(&it.kind)).map(one).collect();
    (!reasons.is_empty()).then(|| reasons.join("; "))
}

/// For `--explain`.
pub fn explain(tried: &[Tried]) -> impl Iterator<Item = String> {
    tried.iter().map(|it| match it.details.join(", ") {
        details if details.is_empty() => deed(it.kind).into(),
        details => format!("{}: {details}", deed(it.kind)),
    })
}

pub fn in_all<'a>(imports: &[ImportRecord], probes: impl Iterator<Item = &'a [Tried]>) -> Vec<TriedInAll> {
    let at_import = imports.iter().flat_map(|it| &it.import.tried).map(|it| (it, true));
    let mut sums = BTreeMap::new();
    for (tried, is_import) in at_import.chain(probes.flatten().map(|it| (it, false))) {
        let Tried { kind, count, seen_by, .. } = *tried;
        let sum = sums.entry(kind).or_insert(TriedInAll { kind, count: 0, seen_by, imports: 0, probes: 0 });
        sum.count = sum.count.saturating_add(count);
        *(if is_import { &mut sum.imports } else { &mut sum.probes }) += 1;
    }
    sums.into_values().collect()
}

impl TriedInAll {
    /// As in "3 times, in the import and 2 probes".
    pub fn how_often(&self) -> String {
        let imports = if self.imports == 1 { "the import".into() } else { count(self.imports, "import") };
        let places = [(self.imports, imports), (self.probes, count(self.probes, "probe"))];
        let places: Vec<_> = places.into_iter().filter(|it| it.0 > 0).map(|it| it.1).collect();
        format!("{}, in {}", times(self.count, self.seen_by), places.join(" and "))
    }
}
