//! Whether the shards of one suite make a whole: they are of one run, and each test ran exactly once.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use probate_common::wording::some_of;
use probate_protocol::testrun::{execution::Launch, plan::fits, request::Request};

use super::{joined::Part, receipt::Tested, scope::Scope};

/// Why the shards of one suite do not make a whole.
pub fn gaps(parts: &[&Part]) -> Vec<String> {
    let mut gaps = Vec::new();
    let shard =
        |part: &Part| part.tested.plan.request.shard.as_ref().map_or((1, 1), |it| (it.index, it.count));
    let (first, mut seen) = (parts[0], BTreeMap::new());
    let count = shard(first).1;
    for part in parts {
        gaps.extend(
            difference(first, part)
                .map(|what| format!("{} and {} differ in {what}", first.label, part.label)),
        );
        match shard(part) {
            (_, other) if other != count => {
                gaps.push(format!("{} is one of {other} shards, and {} of {count}", part.label, first.label))
            }
            (index, _) => gaps.extend(seen.insert(index, &part.label).map(|other| {
                format!("shard {index}/{count} is doubled: it is both {other} and {}", part.label)
            })),
        }
    }
    let missing: Vec<_> =
        (1..=count).filter(|it| !seen.contains_key(it)).map(|it| format!("{it}/{count}")).collect();
    if !missing.is_empty() {
        gaps.push(format!("shards that are missing: {}", some_of(&missing, 50)));
    }

    let (mut units, mut tests): (BTreeMap<&str, usize>, HashMap<&str, usize>) = Default::default();
    for observation in parts.iter().map(|part| &part.tested.receipt.observation) {
        for inventory in observation.shard.iter() {
            inventory.elsewhere.iter().for_each(|unit| *units.entry(unit).or_default() += 0);
            inventory.here.iter().for_each(|unit| *units.entry(unit).or_default() += 1);
        }
        observation.tests.iter().for_each(|test| *tests.entry(&test.id).or_default() += 1);
    }
    let never: Vec<_> = units.iter().filter(|(_, runs)| **runs == 0).map(|(unit, _)| *unit).collect();
    let twice: BTreeSet<_> =
        units.iter().chain(&tests).filter(|(_, runs)| **runs > 1).map(|(name, _)| *name).collect();
    for (names, how) in
        [(never, "ran in no shard"), (twice.into_iter().collect(), "ran in more than one shard")]
    {
        gaps.extend((!names.is_empty()).then(|| format!("{how}: {}", some_of(&names, 10))));
    }
    let states =
        || parts.iter().flat_map(|part| &part.tested.receipt.observation.tests).map(|test| &test.state);
    if gaps.is_empty()
        && parts.iter().all(|it| it.tested.receipt.verdict == "PASSED")
        && !states().any(|it| it == "PASSED")
    {
        gaps.push("no test passed in any shard".into());
    }
    gaps
}

/// The first thing in which two shards are not of one run. Where their checkouts lay does not count.
fn difference(a: &Part, b: &Part) -> Option<String> {
    let ([a, b], [of_a, of_b]) = ([a, b].map(|it| &it.tested), [a, b].map(|it| &it.tested.plan.request));
    let outputs = [a, b].map(|it| Scope::of(&it.receipt, &it.plan).outputs).concat();
    let is_different = |name: &&String| match (of_a.input_files.get(*name), of_b.input_files.get(*name)) {
        (Some(a), Some(b)) => a != b,
        // One shard may have run in the other's checkout, after it.
        _ => !outputs.iter().any(|pattern| fits(pattern, name)),
    };
    let files: BTreeSet<_> =
        of_a.input_files.keys().chain(of_b.input_files.keys()).filter(is_different).collect();
    if !files.is_empty() {
        return Some(format!("their pinned files: {}", some_of(&Vec::from_iter(files), 10)));
    }
    // The pins say nothing of the rest of the repository.
    let is_partial = [of_a, of_b].iter().any(|it| it.command.as_ref().is_some_and(|it| it.in_subfolder));
    if let (true, Some(a), Some(b)) = (is_partial, &a.receipt.commit, &b.receipt.commit)
        && a.id != b.id
    {
        return Some(format!("their commits, {} and {}", a.id, b.id));
    }
    let [a, b] = [a, b].map(|Tested { receipt, plan, .. }| {
        let observation = &receipt.observation;
        // A script that starts a runner often names the folder that it was installed in.
        let is_script = matches!(receipt.execution.launch, Some(Launch::ScriptPath { .. }));
        let program = (
            &receipt.runner,
            plan.revision,
            (!is_script).then_some(plan.executable.sha256),
            &observation.runner_version,
        );
        let outside: BTreeSet<_> =
            plan.request.outside_files.values().chain(&plan.request.config_sha256).collect();
        let units: BTreeSet<_> =
            observation.shard.iter().flat_map(|it| it.here.iter().chain(&it.elsewhere)).collect();
        // A count of deselected tests may be each shard's own.
        let is_shared = |how: &&String| !how.starts_with("shard ") && !how.ends_with(" deselected");
        (program, outside, units, observation.narrowed.iter().filter(is_shared).collect::<Vec<_>>())
    });
    let differences = [
        (a.0 != b.0, "their runner, or its version"),
        (a.1 != b.1, "the configuration outside their roots"),
        (a.2 != b.2, "the tests that they found"),
        (a.3 != b.3, "their filters"),
        (!are_alike(of_a, of_b), "their commands"),
    ];
    differences.into_iter().find(|(differs, _)| *differs).map(|(_, what)| what.into())
}

/// Whether two commands differ only in their shards' numbers, the places of things, and the files that they write.
fn are_alike(a: &Request, b: &Request) -> bool {
    let [words_a, words_b] = [a, b].map(|request| {
        let (typed, outputs) =
            request.command.as_ref().map(|it| (&it.typed[..], &it.outputs[..])).unwrap_or_default();
        let portable = |word: &String| {
            let word = word.replace(&format!("{}/", request.root), "");
            let (flag, value) = word.rsplit_once(['=', ':']).unwrap_or(("", &word));
            match value.trim_start_matches("./") {
                value if outputs.iter().any(|it| it == value) => flag.into(),
                value if value.starts_with('/') => {
                    format!("{flag}{}", value.rsplit('/').next().unwrap_or(value))
                }
                _ => word.clone(),
            }
        };
        typed.iter().chain(&request.arguments).map(portable).collect::<Vec<String>>()
    });
    let [own_a, own_b] = [a, b].map(|it| it.shard.as_ref().map_or(1, |shard| shard.index).to_string());
    // Only a whole number can be a shard's: `py311` is not `py312`, nor is `3.1` `3.2`.
    let is_alike = |(a, b): (&String, &String)| {
        let [a, b] = [a, b].map(|word| numbers_apart(word));
        a.len() == b.len() && a.iter().zip(b).all(|(a, b)| *a == b || (*a, b) == (&*own_a, &*own_b))
    };
    words_a.len() == words_b.len() && words_a.iter().zip(&words_b).all(is_alike)
}

/// `word` in pieces, of which each number or version is one.
fn numbers_apart(word: &str) -> Vec<&str> {
    let bytes = word.as_bytes();
    let is_digit = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_digit);
    let is_within =
        |at: usize| is_digit(at) || bytes[at] == b'.' && at > 0 && is_digit(at - 1) && is_digit(at + 1);
    let inner = (1..bytes.len()).filter(|at| is_within(at - 1) != is_within(*at));
    let cuts: Vec<_> = [0].into_iter().chain(inner).chain([bytes.len()]).collect();
    cuts.windows(2).map(|cut| &word[cut[0]..cut[1]]).collect()
}
