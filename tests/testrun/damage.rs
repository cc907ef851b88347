//! Each case's real reports are judged again. Removing one never gives a pass, and damage never stops the judge.

#[path = "../boundary/embedded.rs"]
mod embedded;
#[path = "../boundary/random.rs"]
#[allow(dead_code)]
mod random;

use std::{env, fs, path::Path};

use probate_protocol::exit::Exit;
use serde_json::Value;

use crate::project::{Project, Receipt, sha256};
use embedded::{Judge, harness};
use random::Random;

const ROUNDS: u64 = 20;
/// A few cases have huge reports on purpose.
const MOST_BYTES: usize = 1 << 18;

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
    if original.len() > MOST_BYTES {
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
        // An edit can make one well-formed report into another, so here any verdict will do.
        for seed in 0..ROUNDS {
            reports[index] = Some(Random(seed).damage(bytes));
            passes(&input(execution, &reports));
        }
    }
}
