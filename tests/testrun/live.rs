//! Runs each case against its real runner.
//!
//! | Variable | Does |
//! | --- | --- |
//! | `PROBATE_RUNNERS` | the runners, with spaces between, or `all`; without it, pytest. `ID@VERSION` is one of its `versions.toml` |
//! | `PROBATE_VERSIONS` | `all` adds each of their other versions |
//! | `PROBATE_SHARD` | `I/N`: only the I-th of every N of those tables |
//! | `PROBATE_CASE` | only the cases whose names hold one of these texts, with commas between |
//! | `PROBATE_RECORD` | keeps what each runner reported, for `make quick` |
//! | `PROBATE_KEEP` | copies each case's folder beneath this one |

use std::{
    collections::BTreeMap,
    env, fs,
    path::{Path, PathBuf},
    process::Command,
    sync::Mutex,
    thread,
};

use serde_json::Value;

use crate::{
    case::{self, Case, Receipt, Setup},
    common::random::Random,
    project::{Project, binary, digest_of, install, read_json, stderr, tree, write},
    recorder,
    recording::{self, Recording},
    released, table,
};

#[test]
fn cases_pass_against_the_real_runners() {
    let mut runners = table::chosen("pytest");
    if env::var("PROBATE_VERSIONS").is_ok_and(|it| it == "all") {
        runners = runners.iter().flat_map(|runner| table::with_versions(runner)).collect();
    }
    let runners = table::in_shard(runners);
    runners.iter().for_each(|runner| install(&Setup::default().or_that_of(runner).needs));
    let (waiting, failed) = (Mutex::new(runners.iter()), Mutex::new(Vec::new()));
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().unwrap().get() {
            scope.spawn(|| {
                while let Some(runner) = { waiting.lock().unwrap().next() } {
                    let failures = qualify(runner);
                    failed.lock().unwrap().extend(failures);
                }
            });
        }
    });
    assert_eq!(*failed.lock().unwrap(), [""; 0]);
}

fn qualify(runner: &str) -> Vec<String> {
    let mut made = BTreeMap::new();
    let failed = case::failures(runner, |name, case| run(runner, name, case, &mut made));
    if env::var_os("PROBATE_RECORD").is_some() {
        let (path, cases) = (recording::path_of(runner), case::cases_of(runner));
        let mut recordings = recording::read(&path);
        recordings.extend(made);
        recordings.retain(|name, _| cases.get(name).is_some_and(|case| case.absent.is_none()));
        recording::write(&path, &recordings);
    }
    if env::var_os("PROBATE_CASE").is_none() {
        released::run_stored_plans(runner);
    }
    failed
}

/// Where a run's evidence is.
struct Evidence {
    plan: PathBuf,
    receipt: PathBuf,
    reports: PathBuf,
}

fn run(runner: &str, name: &str, case: &Case, made: &mut BTreeMap<String, Recording>) {
    let files = case.files.iter().map(|(name, text)| (name.as_str(), text.as_str()));
    let mut project = Project::with_setup(runner, files, case.setup.clone());
    case.above.iter().for_each(|(name, text)| write(&project.path(name), text));
    let before = tree(&project.root);
    let ran = if case.command.is_empty() { reviewed(&mut project, case) } else { typed(&project, case) };
    if let Some(keep) = env::var_os("PROBATE_KEEP") {
        let place = Path::new(&keep).join(runner);
        fs::create_dir_all(&place).unwrap();
        Command::new("cp").arg("-aT").arg(project.folder.path()).arg(place.join(name)).status().unwrap();
    }
    let parts = match (ran, &case.refusal) {
        (Ok(parts), None) => parts,
        (Err(said), Some(words)) if said.contains(words) => return,
        (ran, _) => panic!("{runner}, {name}: the refusal is {:?}", ran.err()),
    };
    let record = |(evidence, receipt): &(Evidence, Receipt)| {
        recorder::record(project.folder.path(), &read_json(&evidence.plan), &receipt.json, &evidence.reports)
    };
    let runs = parts.iter().map(record).collect();
    made.insert(name.into(), Recording { case: name.into(), digest: case.digest(), runs });

    let (evidence, receipts): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
    case.check(runner, name, &receipts);
    let (plan, receipt) = (read_json(&evidence[0].plan), &receipts[0]);
    let story = format!("{runner}, {name}: {}", receipt.summary);
    assert_eq!(receipt.json["execution"]["confinement"].is_object(), plan["request"]["confine"] == true);
    let declared = plan["invocation"]["writesInRoot"].as_array().unwrap();
    let is_declared =
        |path: &PathBuf| declared.iter().any(|it| path.starts_with(project.root.join(it.as_str().unwrap())));
    let added: Vec<_> =
        tree(&project.root).into_iter().filter(|path| !before.contains(path) && !is_declared(path)).collect();
    // A typed command keeps its caches where it always did.
    assert!(case.writes || !case.command.is_empty() || added.is_empty(), "the run left {added:?}: {story}");
    only_whole_reports_verify(&evidence[0], &receipt.json);
}

fn reviewed(project: &mut Project, case: &Case) -> Result<Vec<(Evidence, Receipt)>, String> {
    project.draft();
    adjust(&mut project.request, case);
    if let Some(reporter) = project.request["reporter"].as_str().map(|path| project.fill(path)) {
        project.request["reporterSha256"] = digest_of(reporter.as_ref()).into();
        project.request["reporter"] = reporter.into();
    }
    if case.refusal.is_some() {
        let output = project.plan_command().output().unwrap();
        return if output.status.code() == Some(2) { Err(stderr(&output)) } else { Ok(Vec::new()) };
    }
    let [plan, receipt, reports] = ["plan.json", "receipt.json", "out"].map(|name| project.path(name));
    Ok(vec![(Evidence { plan, receipt, reports }, project.run())])
}

fn typed(project: &Project, case: &Case) -> Result<Vec<(Evidence, Receipt)>, String> {
    let (mut parts, mut printed, mut folders) = (Vec::new(), String::new(), Vec::new());
    for index in 1..=case.shards.max(1) {
        let out = project.path(&format!("evidence-{index}"));
        let mut command = project.typed();
        command
            .arg("--out")
            .arg(&out)
            .args((case.shards > 0).then(|| format!("--shard={index}/{}", case.shards)));
        command.args(case.command.iter().map(|word| project.fill(word)));
        let output =
            command.envs(case.env.iter().map(|(name, it)| (name, project.fill(it)))).output().unwrap();
        if output.status.code() == Some(2) {
            return Err(stderr(&output));
        }
        let [plan, receipt, reports] = ["plan.json", "receipt.json", "reports"].map(|name| out.join(name));
        let mut judged = Project::receipt_at(&receipt, &output);
        let start = judged.summary.rfind(&format!("{}: ", judged.verdict())).unwrap();
        let start = judged.summary.find(&format!("\n{}: ", judged.verdict())).map_or(start, |at| at + 1);
        printed += &(judged.summary.drain(..start).collect::<String>() + &stderr(&output));
        parts.push((Evidence { plan, receipt, reports }, judged));
        folders.push(out);
    }
    assert!(case.prints.iter().all(|words| printed.contains(words)), "{printed}");
    if case.shards > 0 {
        let merged = Command::new(binary()).arg("merge").args(&folders).output().unwrap();
        let said = stderr(&merged) + &String::from_utf8_lossy(&merged.stdout);
        assert_eq!(merged.status.success(), case.verdict == ["PASSED"], "{said}");
    }
    Ok(parts)
}

fn adjust(request: &mut Value, case: &Case) {
    for name in &case.unpinned {
        if request["inputFiles"].as_object_mut().unwrap().remove(name).is_none() {
            assert!(
                request["config"].take().is_string() && request["configSha256"].take().is_string(),
                "{name} was not drafted"
            );
        }
    }
    for (field, value) in &case.request {
        match value.as_object().filter(|_| field == "environment") {
            Some(variables) => {
                variables.iter().for_each(|(name, value)| request[field][name] = value.clone())
            }
            None => request[field] = value.clone(),
        }
    }
}

fn only_whole_reports_verify(evidence: &Evidence, receipt: &Value) {
    let verify = || {
        let mut command = Command::new(binary());
        command.arg("verify").arg(&evidence.receipt).arg("--plan").arg(&evidence.plan);
        command.arg("--reports").arg(&evidence.reports).output().unwrap()
    };
    let output = verify();
    assert!(output.status.success(), "{}{}", String::from_utf8_lossy(&output.stdout), stderr(&output));
    let rows = receipt["execution"]["reports"].as_array().unwrap();
    for (seed, row) in (0..).zip(rows.iter().filter(|row| row.get("sha256").is_some())) {
        let path = evidence.reports.join(row["name"].as_str().unwrap());
        let bytes = fs::read(&path).unwrap();
        let damaged = (seed..).map(|seed| Random(seed).damage(&bytes)).find(|it| *it != bytes).unwrap();
        fs::write(&path, damaged).unwrap();
        assert_eq!(verify().status.code(), Some(1), "{} was damaged", row["name"]);
        fs::write(&path, bytes).unwrap();
    }
}
