//! Each case's real reports are judged again. Removing one never gives a pass, damage never stops the judge,
//! and a damaged report never verifies.

#[path = "../boundary/embedded.rs"]
mod embedded;

use std::{env, fs, path::Path, process::Command};

use probate_protocol::exit::Exit;
use serde_json::Value;

use crate::{
    common::random::Random,
    project::{PROBATE, Project, Receipt, sha256, stderr},
};
use embedded::{Judge, harness};

const ROUNDS: u64 = 20;
/// A few cases have huge reports on purpose.
const MAX_BYTES: usize = 1 << 18;

pub fn try_on(project: &Project, receipt: &Receipt) {
    let (plan, execution) = (fs::read(project.path("plan.json")).unwrap(), &receipt.json["execution"]);
    let rows = execution["reports"].as_array().unwrap();
    let content = |row: &Value| {
        row.get("sha256").map(|_| fs::read(project.path("out").join(row["name"].as_str().unwrap())).unwrap())
    };
    let whole: Vec<Option<Vec<u8>>> = rows.iter().map(content).collect();
    let input = |execution: &Value, reports: &[Option<Vec<u8>>]| {
        let parts =
            [plan.clone(), execution.to_string().into()].into_iter().chain(reports.iter().flatten().cloned());
        parts.collect::<Vec<_>>().join(harness::SEPARATOR)
    };
    let original = input(execution, &whole);
    if original.len() > MAX_BYTES {
        return;
    }
    if let Some(folder) = env::var_os("PROBATE_FUZZ_SEEDS") {
        fs::write(Path::new(&folder).join(sha256(&original)), &original).unwrap();
    }
    let mut judge = Judge::start().unwrap();
    let mut passes = |input: &[u8]| harness::run(&mut judge, "reports", input) == Exit::Pass;
    let did_pass = receipt.verdict() == "PASSED";
    assert_eq!(passes(&original), did_pass);

    let mut without_any = execution.clone();
    without_any["reports"] = Value::Array(Vec::new());
    assert!(!passes(&input(&without_any, &[])), "passed with no report");
    for (index, bytes) in whole.iter().enumerate().filter_map(|(index, it)| Some((index, it.as_ref()?))) {
        let name = rows[index]["name"].as_str().unwrap();
        let (mut reports, mut without) = (whole.clone(), execution.clone());
        reports[index] = None;
        without["reports"].as_array_mut().unwrap().remove(index);
        assert!(did_pass || !passes(&input(&without, &reports)), "passed without {name}");
        // The judge is told that these are the bytes that were hashed, so here any verdict will do.
        for seed in 0..ROUNDS {
            reports[index] = Some(Random(seed).damage(bytes));
            passes(&input(execution, &reports));
        }
    }
    only_whole_reports_verify(project, rows);
}

fn only_whole_reports_verify(project: &Project, rows: &[Value]) {
    let verify = || {
        let arguments = ["verify", "receipt.json", "--plan", "plan.json"];
        Command::new(PROBATE).current_dir(project.folder.path()).args(arguments).output().unwrap()
    };
    let output = verify();
    assert!(output.status.success(), "{}{}", String::from_utf8_lossy(&output.stdout), stderr(&output));
    for (seed, row) in (0..).zip(rows.iter().filter(|row| row.get("sha256").is_some())) {
        let path = project.path("out").join(row["name"].as_str().unwrap());
        let bytes = fs::read(&path).unwrap();
        let damaged = (seed..).map(|seed| Random(seed).damage(&bytes)).find(|it| *it != bytes).unwrap();
        fs::write(&path, damaged).unwrap();
        assert_eq!(verify().status.code(), Some(1), "{} was damaged", row["name"]);
        fs::write(&path, bytes).unwrap();
    }
}
