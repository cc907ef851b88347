//! What users stored with a release must run and verify in every later one. `fixtures/released/N/runs` has a
//! request, a plan and a receipt for each profile, as the binary of release N wrote them.

use std::{
    env,
    fs::{self, File},
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::Value;

use crate::{
    case::Setup,
    project::{Project, binary, digest_of, installed, read_json, repository, sha256, stderr, write},
};

/// Where the samples have the installed runners, and the home folder.
const TOOLS: &str = "/opt/tools/runners";
const HOME: &str = "/opt/home";

fn samples(runner: &str) -> Vec<PathBuf> {
    let releases = fs::read_dir(repository("fixtures/released")).unwrap().map(|entry| entry.unwrap().path());
    releases.map(|release| release.join("runs").join(runner)).filter(|sample| sample.is_dir()).collect()
}

fn verify(sample: &Path, receipt: &Path) -> (Option<i32>, String) {
    let mut command = Command::new(binary());
    command.arg("verify").arg(receipt).args(["--plan=plan.json", "--reports=reports", "--require-pass"]);
    let output = command.current_dir(sample).output().unwrap();
    (output.status.code(), format!("{}{}", String::from_utf8_lossy(&output.stdout), stderr(&output)))
}

/// Lays the sample's project out where its plan has it, and runs that plan. Only what differs from machine to
/// machine is changed: where the programs are, and their digests.
pub fn run_stored_plans(runner: &str) {
    for sample in samples(runner) {
        let here = |name: &str| {
            let text = fs::read_to_string(sample.join(name)).unwrap();
            let text = text.replace(TOOLS, installed(".").components().as_path().to_str().unwrap());
            serde_json::from_str::<Value>(&text.replace(HOME, env::home_dir().unwrap().to_str().unwrap()))
                .unwrap()
        };
        let mut plan = here("plan.json");
        let root = PathBuf::from(plan["request"]["root"].as_str().unwrap());
        // Another checkout's tests would want the same folder.
        let lock = File::create(env::temp_dir().join(format!("probate-sample-{runner}.lock"))).unwrap();
        lock.lock().unwrap();
        let files: Vec<(String, String)> =
            serde_json::from_value(read_json(&sample.join("project.json"))).unwrap();
        let files = files.iter().map(|(name, text)| (name.as_str(), text.as_str()));
        let mut project = Project::in_folder(root.parent().unwrap(), runner, files, Setup::default());

        let pin = |tool: &mut Value| {
            tool["sha256"] = digest_of(tool["executable"].as_str().unwrap().as_ref()).into()
        };
        pin(&mut plan["executable"]);
        let request = &mut plan["request"];
        request
            .get_mut("tools")
            .and_then(Value::as_object_mut)
            .into_iter()
            .flatten()
            .for_each(|(_, it)| pin(it));
        for (name, digest) in request["inputFiles"].as_object_mut().unwrap() {
            *digest = sha256(fs::read(root.join(name)).unwrap()).into();
        }
        project.request = here("request.json");
        for field in ["tools", "inputFiles"].into_iter().filter(|field| request.get(field).is_some()) {
            project.request[field] = request[field].clone();
        }
        project.executable = plan["executable"]["executable"].as_str().unwrap().into();
        project.executable_sha256 = digest_of(&project.executable);
        project.plan();
        let is_outdated =
            read_json(&project.path("plan.json"))["revision"] != *plan.get("revision").unwrap_or(&1.into());

        write(&project.path("plan.json"), &plan.to_string());
        project.approve = sha256(plan.to_string());
        let receipt = project.receipt(&project.run_command().output().unwrap());
        assert_eq!(receipt.verdict(), "PASSED", "{runner}: {}", receipt.summary);
        assert_eq!(receipt.summary.contains("newer revision"), is_outdated, "{}", receipt.summary);
        assert_fits(&read_json(&sample.join("receipt.json")), &receipt.json);
    }
}

/// A program that read the stored receipt finds each of its fields in today's.
fn assert_fits(stored: &Value, now: &Value) {
    assert!(
        stored.is_null() || std::mem::discriminant(stored) == std::mem::discriminant(now),
        "{stored} is now {now}"
    );
    // The keys of `unobserved` are no fields: a row leaves it once a release can see that row.
    let fields = stored.as_object().into_iter().flatten().filter(|(key, _)| *key != "unobserved");
    fields.for_each(|(key, value)| assert_fits(value, &now[key]));
    stored.get(0).into_iter().for_each(|first| assert_fits(first, &now[0]));
}

#[test]
fn the_stored_receipt_of_every_profile_verifies() {
    let all: Vec<_> = crate::table::runners().iter().flat_map(|runner| samples(runner)).collect();
    assert!(all.len() >= 21);
    for sample in all {
        let (code, said) = verify(&sample, "receipt.json".as_ref());
        assert!(code == Some(0) && !said.contains("another invocation"), "{}: {said}", sample.display());
    }
}

#[test]
fn a_receipt_of_another_release_is_compared_by_meaning() {
    let (sample, folder) = (&samples("pytest")[0], tempfile::tempdir().unwrap());
    for (pointer, value, code) in [
        ("/caveats/0", Value::from("Other words."), 0),
        ("/observation/restsOn", "other words".into(), 0),
        ("/observation/tests/0/id", "test_x.py::test_z".into(), 1),
        ("/observation/tests/0/state", "SKIPPED".into(), 1),
        ("/observation/tests", Value::Array(Vec::new()), 1),
        ("/observation/problems", serde_json::json!([{"code": "DRIFT", "detail": ""}]), 1),
        ("/observation/deselected", 1.into(), 1),
        ("/execution/reports/0/sha256", sha256("").into(), 1),
        ("/authority/release", true.into(), 1),
    ] {
        let mut receipt = read_json(&sample.join("receipt.json"));
        *receipt.pointer_mut(pointer).unwrap() = value;
        write(&folder.path().join("receipt.json"), &receipt.to_string());
        let (found, said) = verify(sample, &folder.path().join("receipt.json"));
        assert_eq!(found, Some(code), "{pointer}: {said}");
    }
}

#[test]
fn a_receipt_of_this_release_is_compared_word_for_word() {
    let mut project = Project::with_test("pass");
    let mut receipt = project.run().json;
    fs::rename(project.path("out"), project.path("reports")).unwrap();
    receipt["caveats"][0] = "Other words.".into();
    write(&project.path("receipt.json"), &receipt.to_string());
    assert_eq!(verify(project.folder.path(), "receipt.json".as_ref()).0, Some(1));
}

#[test]
fn a_plan_from_the_future_is_refused_by_name() {
    let mut project = Project::with_test("pass");
    project.plan();
    let made = read_json(&project.path("plan.json"));
    for (field, value, answer) in [
        ("profile", Value::from("probate-test-plan/2"), "probate-test-plan/2"),
        ("revision", 99.into(), "revision 99"),
    ] {
        let mut plan = made.clone();
        plan[field] = value;
        write(&project.path("plan.json"), &plan.to_string());
        project.approve = sha256(plan.to_string());
        let output = project.run_command().output().unwrap();
        assert!(output.status.code() == Some(2) && stderr(&output).contains(answer), "{}", stderr(&output));
    }
}
