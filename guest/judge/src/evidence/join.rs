//! Verifies the runs in folders that `probate test` left, and says whether they make a whole: every suite that
//! `probate.toml` names and, in a merge, every test of each exactly once.

use std::collections::{BTreeMap, BTreeSet};

use probate_common::{Stop, wording::some_of};
use probate_protocol::{
    Sha256,
    bundle::Report,
    evidence::{Join, Purpose},
    testrun::command::{MAX_RUNNERS, SUITES_FILE, Suite, kept},
};
use probate_testrun::suites;

use super::{
    comparison,
    host::{File, Host, Within},
    joined::{Joined, Part},
    ledger::Ledger,
    receipt::{self, Tested},
    shards, shared,
};

pub fn run(host: &mut Host, join: &Join) -> Result<(Report, Vec<String>), Stop> {
    let job = host.job;
    let given = job.given;
    if given.plan
        || given.reports
        || given.bundle
        || given.records
        || given.suite
        || given.tests
        || given.state
        || given.public_key
    {
        return Err(Stop::Refused(
            "a folder of many suites goes only with --root, --require-pass, --exact-tree and --whole-suite"
                .into(),
        ));
    }
    for index in 0..job.files.len() {
        if join.purpose == Purpose::Merge && host.kept(index, kept::COMPARISON)?.is_some() {
            return comparison::merge(host, join);
        }
    }
    let (mut ledger, mut parts) = (Ledger::default(), Vec::new());
    let (mut lists, mut shared) = (BTreeSet::new(), Vec::new());
    for (index, name) in job.files.iter().enumerate() {
        // What is recorded holds no host path.
        let name = name.trim_end_matches('/').rsplit('/').next().unwrap_or(name);
        let list = host.kept(index, SUITES_FILE)?;
        lists.insert(list.as_deref().map(Sha256::of));
        let suites: Vec<Option<Suite>> = match list.as_deref().map(suites::read) {
            None => vec![None],
            Some(Ok(suites)) => {
                let (text, mut own) = (host.kept(index, kept::SHARED)?, Ledger::default());
                let folders: Vec<_> = suites.iter().map(|it| it.folder.clone()).collect();
                shared.push(shared::verify(host, text.as_deref(), &folders, &mut own)?);
                ledger.absorb_run(&format!("{name}, outside the suites"), own);
                suites.into_iter().map(Some).collect()
            }
            Some(Err(why)) => {
                ledger.differs(format!("{name}: {why}"));
                Vec::new()
            }
        };
        for suite in suites {
            parts.extend(verify_runners(host, index, name, suite, &mut ledger)?);
        }
    }
    if join.purpose == Purpose::Verify {
        return Ok((ledger.report(job), Vec::new()));
    }
    if lists.len() > 1 {
        ledger.differs(format!("the folders are not all of the same {SUITES_FILE}"));
    }
    let is_unlike = |name: &&String| shared.iter().any(|it| it.get(*name) != shared[0].get(*name));
    let unlike: BTreeSet<_> = shared.iter().flat_map(|it| it.keys()).filter(is_unlike).collect();
    if !unlike.is_empty() {
        ledger.differs(format!(
            "the folders differ outside their suites: {}",
            some_of(&Vec::from_iter(unlike), 10)
        ));
    }
    if join.purpose == Purpose::Merge {
        let mut by_suite: BTreeMap<&str, Vec<&Part>> = BTreeMap::new();
        parts.iter().for_each(|part| by_suite.entry(&part.suite).or_default().push(part));
        for (suite, parts) in by_suite {
            let of = if suite.is_empty() { String::new() } else { format!("{suite}: ") };
            shards::gaps(&parts).into_iter().for_each(|gap| ledger.differs(format!("{of}{gap}")));
        }
    }
    Ok(Joined::new(parts, &ledger, join).conclude(job.json))
}

/// Each runner of one suite's command, in the job's folder at `index`, whose name is `name`.
fn verify_runners(
    host: &mut Host,
    index: usize,
    name: &str,
    suite: Option<Suite>,
    ledger: &mut Ledger,
) -> Result<Vec<Part>, Stop> {
    // The first says how many there are.
    let (mut runners, mut parts) = (1, Vec::new());
    for at in 1..=MAX_RUNNERS as u32 {
        let suite = suite.as_ref().map(|it| Suite { name: it.name_of_part(at), ..it.clone() });
        let label = suite.as_ref().map_or(name.into(), |it| {
            if host.job.files.len() > 1 { format!("{name}, {}", it.name) } else { it.name.clone() }
        });
        let mut own = Ledger::default();
        let tested = verify(host, index, suite.as_ref(), &mut own)?;
        if let (Some(_), Some(Tested { plan, .. })) = (&suite, &tested) {
            let (index, count) = plan.request.part().map_or((1, 1), |it| (it.index, it.count));
            runners = if at == 1 { count } else { runners };
            if (index, count) != (at, runners) || count as usize > MAX_RUNNERS {
                own.differs(format!("the run is not of runner {at} of the {runners} in its script"));
            }
        }
        ledger.absorb_run(&label, own);
        let (suite, folder) = suite.map(|it| (it.name, it.folder)).unwrap_or_default();
        parts.extend(tested.map(|tested| Part { label, suite, folder, tested }));
        if at >= runners {
            break;
        }
    }
    let of_many = parts.iter().filter(|it| suite.is_some() && it.tested.plan.request.part().is_some());
    let missing = of_many
        .map(|it| BTreeSet::from_iter(&it.tested.receipt.expected.missing))
        .reduce(|all, it| &all & &it);
    for id in missing.into_iter().flatten() {
        ledger.lacks(format!("the expected test {id}, in any runner of the script"));
    }
    Ok(parts)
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
        [kept::RECEIPT, kept::PLAN].map(|name| host.kept(folder, &format!("{evidence}{name}")));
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
