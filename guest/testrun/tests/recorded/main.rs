//! Judges what the real runners reported for every case: natively, with no Wasm and no runner.
//! `make test-runners` makes the recordings.

mod case;
#[path = "../../../../tests/common/mod.rs"]
mod common;
mod recording;
mod table;

use std::{collections::BTreeSet, env, fs, path::Path};

use case::Receipt;
use common::{random::Random, repository, sha256};
use probate_protocol::{
    Sha256,
    testrun::{execution::Execution, plan::Plan},
};
use probate_testrun::{catalogue, rejudge};
use recording::Run;
use serde_json::Value;

/// How often each report is damaged.
const ROUNDS: u64 = 2;
/// A few cases have huge reports on purpose, and are not damaged.
const MAX_BYTES: usize = 1 << 17;
/// Between the parts of an input of the fuzz target `reports`.
const SEPARATOR: &[u8] = b"\n--- next part ---\n";

struct Replay {
    plan: Plan,
    execution: Value,
    reports: Vec<Vec<u8>>,
}

impl Replay {
    fn of(run: &Run) -> Self {
        Self {
            plan: serde_json::from_value(run.plan.clone()).unwrap(),
            execution: run.receipt["execution"].clone(),
            reports: run.reports.iter().map(recording::Bytes::to_vec).collect(),
        }
    }

    fn judge(&self, last_output: &str) -> Receipt {
        let execution: Execution = serde_json::from_value(self.execution.clone()).unwrap();
        let stamp = rejudge::Stamp { plan: Sha256::of(b""), judge: Sha256::of(b"") };
        let judged = rejudge::run(&self.plan, stamp, &execution, &self.reports, last_output).unwrap();
        Receipt { json: serde_json::from_slice(&judged.receipt).unwrap(), summary: judged.summary }
    }

    fn passes(&self) -> bool {
        self.judge("").verdict() == "PASSED"
    }
}

fn for_each_runner(check: impl Fn(&str) -> Vec<String>) {
    let failed: Vec<String> = table::chosen("all").iter().flat_map(|it| check(it)).collect();
    assert_eq!(failed, [""; 0]);
}

fn for_each_table(check: impl Fn(&str) -> Vec<String>) {
    for_each_runner(|runner| table::with_versions(runner).iter().flat_map(|it| check(it)).collect());
}

#[test]
fn every_case_gets_its_verdict() {
    for_each_table(|runner| {
        let recordings = recording::read(&recording::path_of(runner));
        case::failures(runner, |name, case| {
            if case.refusal.is_some() {
                return;
            }
            let again = format!("{runner}, {name}: record it with `make test-runners RUNNERS={runner}`");
            let recording = recordings.get(name).filter(|it| it.digest == case.digest()).expect(&again);
            let judge = |run: &Run| {
                let replay = Replay::of(run);
                assert!(rejudge::is_current(&replay.plan), "the invocation has changed. {again}");
                replay.judge(&run.last_output)
            };
            case.check(runner, name, &recording.runs.iter().map(judge).collect::<Vec<_>>());
        })
    });
}

#[test]
fn a_profile_lists_the_versions_that_its_tables_ran_on_and_every_pass_names_one() {
    let listed: Value = serde_json::from_str(&catalogue::document()).unwrap();
    for_each_runner(|name| {
        let (runner, mut faults, mut ran) = (table::runner_of(name), Vec::new(), BTreeSet::new());
        let profile = listed["runners"].as_array().unwrap().iter().find(|it| it["id"] == runner);
        let versions = profile.expect("run scripts/list-runners")["versions"].clone();
        let versions: BTreeSet<String> = serde_json::from_value(versions).unwrap();
        // A test program cannot tell its library's version, and then each receipt says so.
        let usual = recording::read(&recording::path_of(runner));
        let receipt = Replay::of(&usual["all-pass"].runs[0]).judge("").json;
        if versions.is_empty() || receipt["observation"]["unobserved"]["version"].is_string() {
            return faults;
        }
        for table in &table::with_versions(runner) {
            let recordings = recording::read(&recording::path_of(table));
            let mut own = BTreeSet::new();
            for (case, recording) in &recordings {
                let passes = recording.runs.iter().filter(|run| run.receipt["verdict"] == "PASSED");
                for run in passes {
                    match run.receipt["observation"]["runnerVersion"].as_str() {
                        None => faults.push(format!("{table}: {case} names no version")),
                        Some(found) if case == "all-pass" => {
                            own.extend(found.split('-').next().map(String::from))
                        }
                        Some(_) => {}
                    }
                }
            }
            let named = table.split(['@', '+']).nth(1);
            if own.len() != 1 || named.is_some_and(|named| !own.contains(named)) {
                faults.push(format!("{table} ran on {own:?}"));
            }
            ran.extend(own);
        }
        faults.extend((ran != versions).then(|| format!("{runner} lists {versions:?}, and ran on {ran:?}")));
        faults
    });
}

#[test]
fn damage_never_stops_the_judge_and_a_lost_report_never_gives_a_pass() {
    for_each_runner(|runner| {
        let recordings = recording::read(&recording::path_of(runner));
        let runs = recordings.values().flat_map(|it| it.runs.iter().map(|run| (&it.case, run)));
        runs.filter(|(_, run)| !survives_damage(run)).map(|(name, _)| format!("{runner}: {name}")).collect()
    });
}

fn survives_damage(run: &Run) -> bool {
    let mut replay = Replay::of(run);
    let whole = replay.reports.clone();
    if whole.iter().map(Vec::len).sum::<usize>() > MAX_BYTES {
        return true;
    }
    if let Some(folder) = env::var_os("PROBATE_FUZZ_SEEDS") {
        let seed = [&[run.plan.to_string().into(), replay.execution.to_string().into()], &whole[..]].concat();
        fs::write(Path::new(&folder).join(sha256(seed.concat())), seed.join(SEPARATOR)).unwrap();
    }
    // The judge is told that these are the bytes that were hashed, so here any verdict will do.
    for seed in 0..ROUNDS {
        let index = seed as usize % whole.len().max(1);
        let Some(report) = replay.reports.get_mut(whole.len().saturating_sub(index + 1)) else { break };
        *report = Random(seed + report.len() as u64).damage(report);
        replay.judge("");
    }
    let rows = replay.execution["reports"].as_array().unwrap().clone();
    let read: Vec<_> = (0..rows.len()).filter(|row| rows[*row].get("sha256").is_some()).collect();
    let mut passes_without = |lost: &dyn Fn(usize) -> bool| {
        let kept = |row: &usize| !lost(*row);
        replay.execution["reports"] = (0..rows.len()).filter(kept).map(|row| rows[row].clone()).collect();
        replay.reports =
            read.iter().zip(&whole).filter(|(row, _)| kept(row)).map(|(_, it)| it.clone()).collect();
        replay.passes()
    };
    !passes_without(&|_| true)
        && (run.receipt["verdict"] == "PASSED"
            || read.iter().all(|lost| !passes_without(&|row| row == *lost)))
}

/// Each release leaves its recordings in `fixtures/released`. `corrected.txt` there names the cases that it got wrong.
#[test]
fn what_a_release_stored_is_still_admitted_and_means_the_same() {
    for release in fs::read_dir(repository("fixtures/released")).unwrap().map(|entry| entry.unwrap().path()) {
        let corrected = fs::read_to_string(release.join("recordings/corrected.txt")).unwrap();
        for_each_runner(|runner| {
            let mut faults = Vec::new();
            for (name, recording) in recording::read(&release.join(format!("recordings/{runner}.jsonl.gz"))) {
                let label = format!("{runner}: {name}");
                for run in &recording.runs {
                    let replay = Replay::of(run);
                    if rejudge::is_derived(&replay.plan) != Ok(true) {
                        faults.push(format!(
                            "{label}: its plan would be refused; leave a released revision as it is"
                        ));
                    }
                    let mut fresh = replay.judge("").json;
                    fresh["planSha256"] = run.receipt["planSha256"].clone();
                    let differences = rejudge::differences_in_meaning(run.receipt.clone(), fresh);
                    if differences.is_empty() == corrected.lines().any(|line| line == label) {
                        faults.push(format!("{label}: {differences:?}"));
                    }
                }
            }
            faults
        });
    }
}

#[test]
fn recordings_hold_no_path_of_this_machine() {
    let own = [env::temp_dir(), env::home_dir().unwrap(), repository("")]
        .map(|it| it.join("").display().to_string());
    for_each_table(|runner| {
        let text = serde_json::to_string(&recording::read(&recording::path_of(runner))).unwrap();
        let starts = own.iter().flat_map(|path| ['"', ' ', ':', '='].map(|before| format!("{before}{path}")));
        // A confined run has a /tmp of its own, which its receipt names without a slash after it.
        starts.filter(|start| text.contains(start)).map(|start| format!("{runner}: {start}")).collect()
    });
}
