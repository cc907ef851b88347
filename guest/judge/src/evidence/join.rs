//! Verifies the runs in folders that `probate test` left, and says whether they make a whole: every suite that
//! `probate.toml` names and, in a merge, every test of each exactly once.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use probate_common::{Stop, wording::some_of};
use probate_protocol::{
    Sha256,
    bundle::Report,
    evidence::{Found, Join, Place, Purpose},
    testrun::{
        command::{SUITES_FILE, Suite, kept},
        execution::Launch,
        plan::fits,
    },
};
use probate_testrun::suites;

use super::{
    host::{File, Host, Within},
    joined::{Joined, Part},
    ledger::Ledger,
    receipt::{self, Tested},
    scope::Scope,
};

pub fn run(host: &mut Host, join: &Join) -> Result<(Report, Vec<String>), Stop> {
    let job = host.job;
    let given = job.given;
    if given.plan
        || given.reports
        || given.bundle
        || given.records
        || given.suite
        || given.state
        || given.public_key
    {
        return Err(Stop::Refused(
            "a folder of many suites goes only with --root, --require-pass, --exact-tree and --whole-suite"
                .into(),
        ));
    }
    let (mut ledger, mut parts) = (Ledger::default(), Vec::new());
    let mut lists = BTreeSet::new();
    for (index, name) in job.files.iter().enumerate() {
        // What is recorded holds no host path.
        let name = name.trim_end_matches('/').rsplit('/').next().unwrap_or(name);
        let list = read(host, index, SUITES_FILE)?;
        lists.insert(list.as_deref().map(Sha256::of));
        let suites: Vec<Option<Suite>> = match list.as_deref().map(suites::read) {
            None => vec![None],
            Some(Ok(suites)) => suites.into_iter().map(Some).collect(),
            Some(Err(why)) => {
                ledger.differs(format!("{name}: {why}"));
                Vec::new()
            }
        };
        for suite in suites {
            let label = suite.as_ref().map_or(name.into(), |it| {
                if job.files.len() > 1 { format!("{name}, {}", it.name) } else { it.name.clone() }
            });
            let mut own = Ledger::default();
            let tested = verify(host, index, suite.as_ref(), &mut own)?;
            ledger.absorb_run(&label, own);
            let (suite, folder) = suite.map(|it| (it.name, it.folder)).unwrap_or_default();
            parts.extend(tested.map(|tested| Part { label, suite, folder, tested }));
        }
    }
    if join.purpose == Purpose::Verify {
        return Ok((ledger.report(job), Vec::new()));
    }
    if lists.len() > 1 {
        ledger.differs(format!("the folders are not all of the same {SUITES_FILE}"));
    }
    if join.purpose == Purpose::Merge {
        let mut by_suite: BTreeMap<&str, Vec<&Part>> = BTreeMap::new();
        parts.iter().for_each(|part| by_suite.entry(&part.suite).or_default().push(part));
        for (suite, parts) in by_suite {
            let of = if suite.is_empty() { String::new() } else { format!("{suite}: ") };
            gaps(&parts).into_iter().for_each(|gap| ledger.differs(format!("{of}{gap}")));
        }
    }
    Ok(Joined::new(parts, &ledger, join).conclude(job.json))
}

fn read(host: &mut Host, folder: usize, name: &str) -> Result<Option<Vec<u8>>, Stop> {
    let (found, mut contents) = host.files(Place::Records { beside: folder }, &[name], true)?;
    Ok((found != [Found::Absent]).then(|| contents.pop().unwrap_or_default()))
}

fn verify(
    host: &mut Host,
    folder: usize,
    suite: Option<&Suite>,
    ledger: &mut Ledger,
) -> Result<Option<Tested>, Stop> {
    let evidence = suite.map(|it| format!("{}/{}/", kept::SUITES, it.name)).unwrap_or_default();
    let project =
        suite.filter(|it| !it.folder.is_empty()).map(|it| format!("{}/", it.folder)).unwrap_or_default();
    let [bytes, plan] =
        [kept::RECEIPT, kept::PLAN].map(|name| read(host, folder, &format!("{evidence}{name}")));
    let Some(bytes) = bytes? else {
        ledger.lacks("its receipt: the run did not start");
        return Ok(None);
    };
    host.within = Some(Within { folder, evidence, project });
    let tested = receipt::verify(
        host,
        File { index: folder, name: kept::RECEIPT, bytes: &bytes },
        plan?.as_deref(),
        ledger,
    )?;
    if let (Some(suite), Some(Tested { plan, .. })) = (suite, &tested) {
        let is_its_command = plan.request.command.as_ref().is_some_and(|it| it.typed == suite.command);
        if !is_its_command
            || !std::path::Path::new(&plan.request.root).ends_with(&suite.folder) && !suite.folder.is_empty()
        {
            ledger.differs(format!("the run is not of the folder and the command that {SUITES_FILE} names"));
        }
    }
    Ok(tested)
}

/// Why the shards of one suite do not make a whole.
fn gaps(parts: &[&Part]) -> Vec<String> {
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
    ];
    differences.into_iter().find(|(differs, _)| *differs).map(|(_, what)| what.into())
}
