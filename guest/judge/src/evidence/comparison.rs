//! Judges a comparison again: each of its runs from their reports, and then its findings from its runs.

use std::collections::{BTreeMap, BTreeSet};

use probate_common::{
    Stop,
    compare::{self, Rules},
    json,
    wording::count,
};
use probate_protocol::{
    Sha256,
    bundle::{Files, Output, Report, Tone},
    evidence::Join,
    testrun::{
        command::kept,
        comparison::{Comparison, Finding, Kind, Outcome, Side, Suite, Tree, Weight},
    },
};
use probate_testrun::change::{self, Seen, summary};

use super::{
    host::{File, Host, Within},
    ledger::Ledger,
    receipt::{self, Tested},
    shared::{self, Shared},
    statement::Statement,
};
use crate::{ci::reports, stored};

/// A comparison that follows from its runs.
pub struct Compared {
    pub record: Comparison,
    /// Of the change's own runs.
    pub statement: Option<Statement>,
}

pub fn verify(host: &mut Host, file: File, ledger: &mut Ledger) -> Result<Option<Compared>, Stop> {
    let record = match stored::parse::<Comparison>(file.bytes) {
        Ok(record) if record.base.is_some() => record,
        Ok(_) => {
            return Err(Stop::Refused(format!(
                "{} only compares two receipts; verify each of those",
                file.name
            )));
        }
        Err(why) => {
            ledger.differs(format!("{} is not a whole comparison: {why}", file.name));
            return Ok(None);
        }
    };
    ledger.verdict("comparison", record.verdict.word(), host.job.require_pass);
    let (before, mut seen, mut heads) = (ledger.faults(), Vec::new(), Vec::new());
    for suite in &record.suites {
        let mut runs = Vec::new();
        for run in &suite.runs {
            let (folder, mut own) = (kept::of_run(&suite.name, &run.name), Ledger::default());
            let [bytes, plan] =
                [kept::RECEIPT, kept::PLAN].map(|name| host.kept(file.index, &format!("{folder}/{name}")));
            match (bytes?, plan?) {
                (None, _) => own.lacks("its receipt"),
                (Some(bytes), _) if Sha256::of(&bytes) != run.receipt_sha256 => {
                    own.differs("its receipt is not the one that was compared")
                }
                (Some(bytes), None) if run.stored => {
                    ledger.note(format!("{folder}: a stored receipt stood in, without a plan or reports, and is taken on trust"));
                    runs.push(Seen::of_receipt(&bytes).map_err(Stop::Refused)?);
                }
                (Some(bytes), plan) => {
                    let project = project_of(&record, &suite.folder);
                    let within = Within { folder: file.index, evidence: format!("{folder}/"), project };
                    let tested =
                        verify_run(host, within, run.of == Tree::Head, &bytes, plan.as_deref(), &mut own)?;
                    if let Some(tested) = tested {
                        let is_last = suite.runs.iter().rfind(|it| it.of == Tree::Head) == Some(run);
                        heads.extend(
                            is_last.then(|| (project_of(&record, &suite.folder), Statement::of_run(&tested))),
                        );
                        let Tested { plan, rejudged, .. } = tested;
                        runs.push(Seen::of_run(plan, rejudged).map_err(Stop::Refused)?);
                    }
                }
            }
            ledger.absorb_compared(&folder, own, run.of == Tree::Head);
        }
        seen.push(runs);
        refuse_unnamed_runs(host, file, suite, ledger)?;
    }
    let shared = verify_shared(host, file, &record, ledger)?;
    if ledger.faults() > before {
        return Ok(None);
    }
    change::refuted(&record, &seen).iter().for_each(|it| ledger.differs(format!("{}: {it}", file.name)));
    let fresh = change::again(&record, &mut seen);
    let value = |record| serde_json::to_value(record).unwrap_or_default();
    let rules = Rules { ignored: &["caveats", "detail", "tally"], allows_new_keys: true };
    compare::differences(&value(&record), &value(&fresh), rules)
        .iter()
        .for_each(|it| ledger.differs(format!("{}: {it}", file.name)));
    if ledger.faults() > before {
        return Ok(None);
    }
    let runs = count(seen.iter().map(Vec::len).sum(), "run");
    let but = if seen.iter().flatten().any(|it| it.request.is_none()) { ", but for the base's" } else { "" };
    ledger.holds(format!(
        "the comparison follows from its {runs}, each of which was judged again{but}: {}",
        summary::headline(&fresh)
    ));
    ledger.note(summary::context(&fresh));
    let accepted = fresh.suites.iter().flat_map(|it| &it.findings).filter(|it| it.accepted);
    accepted.for_each(|it| ledger.note(format!("accepted: {} {}", change::word(it.kind), it.name)));
    if let Some((index, count)) = fresh.asked.shard.filter(|it| it.1 > 1) {
        ledger.narrowed.push(format!("shard {index}/{count} of the hunks"));
        if host.job.whole_suite {
            ledger.differs("the whole is required, and this is a shard of the hunks");
        }
    }
    let statement = Statement::of_comparison(&fresh, Sha256::of(file.bytes), heads, shared);
    Ok(Some(Compared { record: fresh, statement }))
}

/// A run that is taken out of the record may have left its folder.
fn refuse_unnamed_runs(host: &mut Host, file: File, suite: &Suite, ledger: &mut Ledger) -> Result<(), Stop> {
    let hunks = (1..=suite.hunks.len() + 1).map(|number| format!("hunk-{number}"));
    let firsts =
        ["head", "base", "old-tests", "old-tests-new-settings", "old-tests-swapped", "new-tests", "control"];
    let named: BTreeSet<&str> = suite.runs.iter().map(|it| &*it.name).collect();
    for first in firsts.map(String::from).into_iter().chain(hunks) {
        let retries = (2..).map(|number| format!("{first}.{number}"));
        let next = [first.clone()].into_iter().chain(retries).find(|it| !named.contains(&**it));
        let folder = kept::of_run(&suite.name, &next.unwrap_or_default());
        // One that could not be read back is an obstacle, and no run.
        if suite.obstacles.is_empty()
            && host.kept(file.index, &format!("{folder}/{}", kept::RECEIPT))?.is_some()
        {
            ledger.differs(format!("{folder} is a run that {} does not name", file.name));
        }
    }
    Ok(())
}

fn verify_shared(
    host: &mut Host,
    file: File,
    record: &Comparison,
    ledger: &mut Ledger,
) -> Result<Shared, Stop> {
    let Some(recorded) = &record.shared else { return Ok(Shared::new()) };
    let (text, mut own) = (host.kept(file.index, kept::SHARED)?, Ledger::default());
    if text.as_ref().is_some_and(|it| Sha256::of(it) != recorded.sha256) {
        own.differs(format!("{} is not the one that was compared", kept::SHARED));
    }
    let run = record.suites.iter().filter(|it| it.only_in != Some(Side::Base));
    let folders: Vec<_> = run.map(|it| project_of(record, &it.folder)).collect();
    let pins = shared::verify(host, text.as_deref(), &folders, &mut own)?;
    ledger.absorb_run("outside the suites", own);
    Ok(pins)
}

/// A suite's folder from that of `probate.toml`, or else from the one that all of them lie in,
/// with a slash at its end unless it is that one.
fn project_of(record: &Comparison, folder: &str) -> String {
    let folders =
        || record.suites.iter().filter(|it| !it.runs.is_empty()).map(|it| std::path::Path::new(&it.folder));
    let own = std::path::Path::new(folder);
    let common = own.ancestors().find(|above| folders().all(|it| it.starts_with(above)));
    let common = record.shared.as_ref().map(|it| it.folder.as_ref()).or(common);
    common
        .and_then(|it| own.strip_prefix(it).ok())
        .unwrap_or(own)
        .iter()
        .map(|part| format!("{}/", part.display()))
        .collect()
}

/// Only the change's own run is held to the operator's flags: the others are of other trees, and some must fail.
fn verify_run(
    host: &mut Host,
    within: Within,
    is_head: bool,
    bytes: &[u8],
    plan: Option<&[u8]>,
    ledger: &mut Ledger,
) -> Result<Option<Tested>, Stop> {
    let mut job = host.job.clone();
    job.require_pass = false;
    if !is_head {
        (job.given.root, job.exact_tree, job.whole_suite) = (false, false, false);
    }
    let file = File { index: within.folder, name: kept::RECEIPT, bytes };
    receipt::verify(&mut Host { channel: host.channel, job: &job, within: Some(within) }, file, plan, ledger)
}

/// Joins the shards of one change's hunks.
pub fn merge(host: &mut Host, join: &Join) -> Result<(Report, Vec<String>), Stop> {
    let (mut ledger, mut parts) = (Ledger::default(), Vec::new());
    for (index, name) in host.job.files.iter().enumerate() {
        let mut own = Ledger::default();
        match host.kept(index, kept::COMPARISON)? {
            Some(bytes) => {
                parts.extend(verify(host, File { index, name: kept::COMPARISON, bytes: &bytes }, &mut own)?)
            }
            None => own.lacks(kept::COMPARISON),
        }
        ledger.absorb_run(name.trim_end_matches('/').rsplit('/').next().unwrap_or(name), own);
    }
    let mut gaps: Vec<String> = ledger.faults_in_words().collect();
    let subject = |it: &Compared| {
        let suites = it.record.suites.iter().map(|it| {
            (it.files.clone(), it.hunks.iter().map(|it| (it.file.clone(), it.line)).collect::<Vec<_>>())
        });
        let files =
            it.statement.iter().flat_map(Statement::files).map(|(name, digest)| (name.to_owned(), digest));
        (
            it.record.base.as_ref().map(|it| it.commit.clone()),
            it.record.asked.hunks,
            suites.collect::<Vec<_>>(),
            files.collect::<Vec<_>>(),
        )
    };
    if parts.iter().any(|it| subject(it) != subject(&parts[0])) {
        gaps.push("the folders are not all of one change and one base".into());
    }
    let mut shards: Vec<_> = parts.iter().map(|it| it.record.asked.shard.unwrap_or((1, 1))).collect();
    shards.sort();
    let whole = shards.first().map_or(1, |it| it.1);
    if !shards.iter().copied().eq((1..=whole).map(|index| (index, whole))) {
        let given: Vec<_> = shards.iter().map(|(index, count)| format!("{index}/{count}")).collect();
        gaps.push(format!(
            "each of the {whole} shards must be there once, and these are: {}",
            given.join(", ")
        ));
    }
    let mut records = parts.into_iter().map(|it| it.record);
    let mut merged = records
        .next()
        .ok_or_else(|| Stop::Refused(format!("no comparison verifies: {}", gaps.join("; "))))?;
    for other in records {
        merged.unused_acceptances.retain(|it| other.unused_acceptances.contains(it));
        for (suite, other) in merged.suites.iter_mut().zip(other.suites) {
            suite
                .hunks
                .iter_mut()
                .zip(other.hunks)
                .filter(|it| it.0.outcome == Outcome::OtherShard)
                .for_each(|(own, it)| *own = it);
            let known: BTreeSet<_> =
                suite.findings.iter().map(|it| (it.kind, it.name.clone(), it.accepted)).collect();
            suite.findings.extend(
                other
                    .findings
                    .into_iter()
                    .filter(|it| !known.contains(&(it.kind, it.name.clone(), it.accepted))),
            );
        }
    }
    let (kind, weight) = (Kind::NotCompared, Weight::Lost);
    let gap = |detail| Finding {
        kind,
        name: "the shards".into(),
        weight,
        accepted: false,
        detail,
        file: None,
        line: None,
    };
    merged.suites.iter_mut().take(1).for_each(|suite| suite.findings.extend(gaps.drain(..).map(gap)));
    (merged.verdict, merged.asked.shard) = (change::verdict(&merged.suites), None);

    #[derive(serde::Serialize)]
    struct Summary<'a> {
        schema_version: &'static str,
        verdict: &'static str,
        comparison: &'a Comparison,
    }
    let document = json::pretty(&Summary {
        schema_version: "probate_summary_comparison_v1",
        verdict: merged.verdict.word(),
        comparison: &merged,
    });
    let none = BTreeMap::new();
    let lines =
        || summary::write(&merged, &none).lines().map(|line| vec![(Tone::Plain, line.into())]).collect();
    let stdout = if host.job.json { Output::Document(document.clone()) } else { Output::Lines(lines()) };
    let formats = join.formats.iter().map(|format| reports::comparison::render(&merged, &none, *format));
    let report = Report { exit: merged.verdict.exit(), stdout, stderr: Vec::new(), files: Files::None };
    Ok((report, [document].into_iter().chain(formats).collect()))
}
