//! Joins the summaries of shards. Every shard and every bundle of the list must be there, once,
//! and all must have been checked alike.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use probate_common::wording::some_of;
use probate_protocol::{
    Sha256,
    ci::{Flags, Shard},
    wire::Blobs,
};

use super::{
    list,
    summary::{FORMAT, Row, Summary},
};
use crate::stored;

/// The error is a format that this release cannot read.
pub fn merge(names: &[String], documents: &Blobs) -> Result<Summary, String> {
    let (mut gaps, mut parts) = (Vec::new(), Vec::new());
    for (index, (name, bytes)) in names.iter().zip(documents).enumerate() {
        let format = stored::format_of(bytes);
        stored::refuse_other_version(name, format.as_deref().unwrap_or_default(), FORMAT)?;
        // Gaps are recorded, so they hold no host path.
        let name = format!("file {} ({})", index + 1, name.rsplit('/').next().unwrap_or(name));
        let is_summary =
            |format| if format == FORMAT { Ok(()) } else { Err(format!("its format is not {FORMAT}")) };
        match format.and_then(is_summary).and_then(|()| stored::parse::<Summary>(bytes)) {
            Ok(part) if part.shard.is_valid() => parts.push((name, part)),
            Ok(_) => gaps.push(format!("{name} names a shard that cannot exist")),
            Err(why) => gaps.push(format!("{name} is not a whole summary: {why}")),
        }
    }
    let whole = |part: &Summary| (part.list_sha256, part.list_length, part.shard.count);
    let (digest, length, count) = parts.first().map_or((Sha256::of(b""), 0, 0), |(_, part)| whole(part));
    let mut merged = Summary::new(digest, length, Shard::WHOLE);
    merged.flags = common_flags(&parts, &mut gaps);
    let (mut shards, mut seen) = (HashMap::new(), HashSet::new());
    for (name, part) in parts {
        if whole(&part) != (digest, length, count) {
            gaps.push(format!("{name} is from another list, or another number of shards, than the first"));
            continue;
        }
        let index = part.shard.index;
        if let Some(other) = shards.insert(index, name.clone()) {
            gaps.push(format!("shard {index}/{count} is doubled: it is both {other} and {name}"));
            continue;
        }
        if !part.adds_up() {
            gaps.push(format!("{name} was edited: its status or counts do not follow from its bundles"));
        }
        gaps.extend(part.gaps);
        for row in part.bundles {
            if !seen.insert(row.name.clone()) {
                gaps.push(format!("the bundle {} is doubled", row.name));
                continue;
            }
            if row.name.shard(count) != index {
                gaps.push(format!("the bundle {} does not belong in shard {index}/{count}", row.name));
            }
            merged.bundles.push(row);
        }
    }
    let missing: Vec<_> =
        (1..=count).filter(|it| !shards.contains_key(it)).map(|it| format!("{it}/{count}")).collect();
    if !missing.is_empty() {
        gaps.push(format!("shards that are missing: {}", some_of(&missing, 50)));
    }
    if seen.len() < length {
        gaps.push(format!("bundles that are missing: {} of the list's {length}", length - seen.len()));
    } else if count > 0 && (seen.is_empty() || list::digest(seen.iter()) != digest) {
        gaps.push("the bundles are not those of the list".into());
    }
    gaps.extend(unlike_inputs(&merged.bundles));
    merged.gaps = gaps;
    Ok(merged.finish())
}

/// The first release recorded none, so a whole with one of its shards has none either.
fn common_flags(parts: &[(String, Summary)], gaps: &mut Vec<String>) -> Option<Flags> {
    let mut recorded = parts.iter().filter_map(|(name, part)| Some((name, part.flags.as_ref()?)));
    let (first_name, first) = recorded.next()?;
    for (name, flags) in recorded {
        let Flags { without_state, state, with, skip, deny, mutate, mutation, limits } = flags;
        let alike = [
            ("--without-state", *without_state == first.without_state),
            ("--state", *state == first.state),
            ("--with", *with == first.with),
            ("--skip", *skip == first.skip),
            ("--deny", *deny == first.deny),
            ("--mutate", *mutate == first.mutate && *mutation == first.mutation),
            ("limits", *limits == first.limits),
        ];
        let unlike: Vec<_> = alike.iter().filter(|(_, is_alike)| !is_alike).map(|(flag, _)| *flag).collect();
        if !unlike.is_empty() {
            gaps.push(format!(
                "{name} was checked with other flags than {first_name}: {}",
                unlike.join(", ")
            ));
        }
    }
    parts.iter().all(|(_, part)| part.flags.is_some()).then(|| first.clone())
}

/// A name is not enough: two machines can have different files under it.
fn unlike_inputs(rows: &[Row]) -> Vec<String> {
    let mut suites: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    rows.iter().for_each(|row| suites.entry(row.name.suite.as_deref()).or_default().extend(row.suite_digest));
    let unlike = suites.into_iter().filter(|(_, digests)| digests.len() > 1);
    let suite =
        |name: Option<&str>| name.map_or("the built-in suite".into(), |name| format!("the suite {name}"));
    let mut gaps: Vec<_> =
        unlike.map(|(name, _)| format!("{} was not the same in every shard", suite(name))).collect();
    let with: HashSet<_> = rows.iter().map(|row| &row.with_digests).filter(|it| !it.is_empty()).collect();
    gaps.extend((with.len() > 1).then(|| "the --with folders were not the same in every shard".into()));
    gaps
}
