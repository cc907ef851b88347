//! Deals a run's units into parts. Nothing here is trusted for the whole: `merge` checks that each unit ran once.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, BinaryHeap},
};

use probate_protocol::testrun::{
    Answer,
    request::{Request, Shard},
};
use serde::{Deserialize, Serialize};

use crate::{
    catalogue,
    derivation::Derivation,
    profile::{Profile, Sharding},
    refusal, runners,
};

const MAX_PARTS: u32 = 10_000;

fn sharding(profile: &Profile) -> Answer<&Sharding> {
    profile.command.as_ref().and_then(|command| command.sharding.as_ref()).ok_or_else(|| {
        let can = |it: &&&Profile| it.command.as_ref().is_some_and(|command| command.sharding.is_some());
        let others: Vec<_> = runners::PROFILES.iter().filter(can).map(|it| it.id).collect();
        format!("a {} run cannot be split into shards; these can: {}", profile.id, others.join(", "))
    })
}

pub fn derive(derived: &mut Derivation, profile: &Profile) -> Answer<()> {
    let Some(shard) = &derived.request.shard else { return Ok(()) };
    let is_part = |index: &u32| (1..=shard.count).contains(index);
    if !is_part(&shard.index) || shard.count > MAX_PARTS || !shard.assigned.values().all(is_part) {
        return Err(refusal(
            "shard",
            format_args!("must name parts from 1 to its count, of at most {MAX_PARTS}"),
        ));
    }
    if !sharding(profile)?.is_told_by_name {
        derived.file("shard.json", serde_json::to_string(shard).map_err(|error| error.to_string())?);
    }
    Ok(())
}

/// What a shard's receipt says of the whole.
#[derive(Serialize, Deserialize)]
pub struct Inventory {
    pub index: u32,
    pub count: u32,
    /// The units that ran here, and those that were left to other shards.
    pub here: Vec<String>,
    pub elsewhere: Vec<String>,
}

#[derive(Deserialize)]
struct Receipt {
    runner: String,
    observation: Observation,
}

#[derive(Deserialize)]
struct Observation {
    tests: Vec<Timed>,
    shard: Option<Inventory>,
}

#[derive(Deserialize)]
struct Timed {
    id: String,
    #[serde(default)]
    file: String,
    #[serde(default, rename = "durationMs")]
    milliseconds: f64,
}

/// With `listed`, the last of `receipts` is that of the listing.
pub fn deal(request: &Request, receipts: &[Vec<u8>], listed: bool) -> Answer<Shard> {
    let sharding = sharding(catalogue::find(&request.runner)?)?;
    let shard = request.shard.clone().ok_or("there is no shard to deal")?;
    let read = |bytes: &Vec<u8>| match serde_json::from_slice::<Receipt>(bytes) {
        Ok(receipt) if receipt.runner == request.runner => Ok(receipt.observation),
        Ok(receipt) => {
            Err(format!("--durations is of a {} run, and this is {}", receipt.runner, request.runner))
        }
        Err(error) => Err(format!("--durations is not a receipt: {error}")),
    };
    let mut earlier = receipts.iter().map(read).collect::<Answer<Vec<_>>>()?;
    if sharding.is_told_by_name && !listed {
        return Ok(Shard { listing: true, ..shard });
    }
    let listing = earlier.pop_if(|_| listed).and_then(|listing| listing.shard);
    let mut micros: BTreeMap<&str, u64> = BTreeMap::new();
    for test in earlier.iter().flat_map(|run| &run.tests) {
        // Even a test that took no time took some.
        let sum = micros.entry((sharding.unit_of)(&test.id, &test.file)).or_default();
        *sum = sum.saturating_add(1 + (test.milliseconds.min(1e9) * 1000.0) as u64);
    }
    if let Some(listing) = &listing {
        let usual = micros.values().map(|it| it / micros.len() as u64).sum::<u64>().max(1);
        let units: BTreeSet<&str> =
            listing.here.iter().chain(&listing.elsewhere).map(String::as_str).collect();
        micros = units.into_iter().map(|unit| (unit, micros.get(unit).copied().unwrap_or(usual))).collect();
    }
    Ok(Shard { assigned: balance(micros, shard.count), listing: false, ..shard })
}

/// The longest unit first, each to the part that has least so far.
fn balance(micros: BTreeMap<&str, u64>, count: u32) -> BTreeMap<String, u32> {
    let mut units: Vec<_> = micros.into_iter().collect();
    units.sort_by_key(|(_, micros)| Reverse(*micros));
    let mut parts: BinaryHeap<_> = (1..=count.min(MAX_PARTS)).map(|part| Reverse((0u64, part))).collect();
    let place = |(unit, micros): (&str, u64)| {
        let Reverse((load, part)) = parts.pop()?;
        parts.push(Reverse((load.saturating_add(micros), part)));
        Some((unit.into(), part))
    };
    units.into_iter().filter_map(place).collect()
}

#[cfg(test)]
mod tests {
    use super::balance;

    #[test]
    fn a_long_unit_gets_a_part_to_itself() {
        let parts = balance([("a", 1), ("b", 9), ("c", 4), ("d", 4)].into(), 2);
        assert_eq!(parts.into_values().collect::<Vec<_>>(), [2, 1, 2, 2]);
    }
}
