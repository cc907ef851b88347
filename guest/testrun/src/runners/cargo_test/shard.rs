//! How a run is divided by the names of its tests.

use probate_protocol::testrun::{Answer, request::Shard};

use crate::{derivation::args, refusal};

/// Rustdoc splits a filter at its spaces, so no doctest can be asked for by name, and all are one unit of a shard.
pub const DOCTESTS: &str = "(doctests)";

/// A name applies to every binary, so tests of one name stay together.
pub fn unit_of(id: &str) -> &str {
    if id.contains(" - ") { DOCTESTS } else { id.split_once(".rs::").map_or(id, |(_, name)| name) }
}

pub fn filters(shard: &Shard, is_filtered: bool) -> Answer<Vec<String>> {
    let names = |is_here| {
        let chosen = shard.assigned.iter().filter(move |(_, part)| (**part == shard.index) == is_here);
        chosen.map(|(name, _)| name.clone())
    };
    match shard.assigned.get(DOCTESTS) {
        Some(_) if is_filtered => Err(refusal(
            "shard",
            "cannot divide doctests that a filter chooses; add `--tests`, and run `cargo test --doc` by itself",
        )),
        Some(part) if *part == shard.index => Ok(["--exact".into()]
            .into_iter()
            .chain(names(false).map(|name| format!("--skip={name}")))
            .collect()),
        // With no name at all, every test would run.
        _ => Ok(args(["--exact", "::"]).into_iter().chain(names(true)).collect()),
    }
}
