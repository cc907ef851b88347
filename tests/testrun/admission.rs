//! What is refused before anything starts: exit 2, the cause named, and nothing left behind.

use std::{
    fs,
    io::{Read, Write},
    os::{
        fd::OwnedFd,
        unix::{
            fs::{PermissionsExt, symlink},
            net::UnixStream,
        },
    },
    process::Command,
};

use serde_json::{Value, json};

use crate::project::{PROBATE, Project, read_json, sha256, stderr, tree, write};

fn planned() -> Project {
    let mut project = Project::with_test("open('ran', 'w').close()");
    project.request["tools"] =
        json!({"data": {"executable": project.path("tool"), "sha256": sha256("tool")}});
    write(&project.path("tool"), "tool");
    project.plan();
    project
}

#[track_caller]
fn assert_refused(project: &Project, command: &mut Command, cause: &str) {
    let before = tree(project.folder.path());
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(2), "{}", stderr(&output));
    assert!(stderr(&output).contains(cause), "no {cause:?} in {}", stderr(&output));
    assert_eq!(tree(project.folder.path()), before);
}

#[test]
fn each_change_after_planning_is_refused() {
    type Change = fn(&mut Project);
    let changes: [(&str, Change); 10] = [
        ("--approve", |project| project.approve = sha256("other")),
        ("--executable-sha256", |project| project.executable_sha256 = sha256("other")),
        ("--executable is not", |project| project.executable.set_file_name("python3")),
        ("--tools", |project| write(&project.path("tools.json"), "{}")),
        ("--tools is required", |project| fs::remove_file(project.path("tools.json")).unwrap()),
        ("tool does not match its pin", |project| write(&project.path("tool"), "other")),
        ("value.txt does not match its pin", |project| write(&project.root.join("data/value.txt"), "2")),
        ("value.txt: No such file", |project| fs::remove_file(project.root.join("data/value.txt")).unwrap()),
        ("receipt.json already exists", |project| symlink("absent", project.path("receipt.json")).unwrap()),
        ("out already exists", |project| fs::create_dir(project.path("out")).unwrap()),
    ];
    for (cause, change) in changes {
        let mut project = planned();
        change(&mut project);
        assert_refused(&project, &mut project.run_command(), cause);
    }
}

#[test]
fn both_admission_flags_are_needed() {
    let project = planned();
    for (given, missing) in [("--experimental", "--trusted-local"), ("--trusted-local", "--experimental")] {
        assert_refused(&project, project.bare_run_command().args([given, "--out", "receipt.json"]), missing);
    }
}

#[test]
fn nothing_is_written_inside_the_root_even_through_a_link() {
    let mut project = planned();
    symlink(&project.root, project.path("link")).unwrap();
    let flags = ["--experimental", "--trusted-local", "--out", "link/receipt.json"];
    assert_refused(&project, project.bare_run_command().args(flags), "inside the root");
    project.request["reportDir"] = json!(project.path("link/new/out"));
    assert_refused(&project, &mut project.plan_command(), "inside the root");
}

#[test]
fn the_digest_is_of_the_canonical_plan_and_an_edited_invocation_is_refused() {
    let mut project = planned();
    let mut plan = read_json(&project.path("plan.json"));
    assert_eq!(sha256(plan.to_string()), project.approve);
    plan["invocation"]["phases"][0]["arguments"] = json!(["-c", "pass"]);
    write(&project.path("plan.json"), &plan.to_string());
    project.approve = sha256(plan.to_string());
    assert_refused(&project, &mut project.run_command(), "not the one that its request gives");
}

#[test]
fn the_sidecar_checks_the_approval_itself() {
    let project = planned();
    let plan = read_json(&project.path("plan.json"));
    for (approve, tools, cause) in [
        (sha256("other"), &plan["request"]["tools"], "--approve"),
        (project.approve.clone(), &json!({}), "tools"),
    ] {
        let order =
            json!({"approve": approve, "executable": plan["executable"], "tools": tools, "echo": false});
        let mut message = 2u32.to_le_bytes().to_vec();
        for part in [order.to_string(), plan.to_string()] {
            message.extend((part.len() as u32).to_le_bytes().into_iter().chain(part.bytes()));
        }
        let (mut ours, theirs) = UnixStream::pair().unwrap();
        ours.write_all(&message).unwrap();
        let mut sidecar = Command::new(env!("CARGO_BIN_EXE_probate-sidecar"));
        sidecar.arg("--serve").stdin(OwnedFd::from(theirs)).status().unwrap();
        drop(sidecar);
        let mut answer = Vec::new();
        ours.read_to_end(&mut answer).unwrap();
        let answer = String::from_utf8_lossy(&answer);
        assert!(answer.contains("Refused") && answer.contains(cause), "{answer}");
    }
}

#[test]
fn a_malformed_request_names_its_field() {
    let mut project = planned();
    let healthy = project.request.clone();
    let digest = sha256("");
    for (field, value) in [
        ("runner", json!("nose")),
        ("root", json!("relative")),
        ("root", Value::Null),
        ("reportDir", json!(project.root.join("out"))),
        ("timeoutSeconds", json!(0)),
        ("timeoutSeconds", json!("60")),
        ("timeoutSeconds", json!(u64::MAX)),
        ("inputFiles", json!(["test_x.py"])),
        ("inputFiles", json!({"../above": digest})),
        ("inputFiles", json!({"/absolute": digest})),
        ("inputFiles", json!({"test_x.py": "short"})),
        ("selectors", json!(["--help"])),
        ("selectors", json!("test_x")),
        ("expectedTests", json!([1])),
        (
            "expectedSelection",
            json!({"version": "corvint-test-selection/1", "matcher": "other", "tests": ["a::b::c::d"]}),
        ),
        ("project", json!("unused")),
        ("target", json!("unused")),
        ("config", json!("unused")),
        ("configSha256", json!(digest)),
        ("reporter", json!("unused")),
        ("reporterSha256", json!(digest)),
        ("reportFiles", json!(["unused"])),
        ("executable", json!("/other")),
        ("environment", json!({"PATH": "/bin"})),
        ("environment", json!({"A=B": "1"})),
        ("selector", json!([])),
    ] {
        project.request = healthy.clone();
        project.request[field] = value;
        assert_refused(&project, &mut project.plan_command(), &format!("`{field}`"));
    }
}

#[test]
fn a_reporter_is_pinned_like_any_input() {
    let mut project = planned();
    let jar = project.path("console.jar");
    write(&jar, "one");
    project.request["runner"] = json!("junit-platform");
    for (reporter, digest, field) in [
        (json!(jar), Value::Null, "`reporterSha256`"),
        (json!("console.jar"), json!(sha256("one")), "`reporter`"),
    ] {
        (project.request["reporter"], project.request["reporterSha256"]) = (reporter, digest);
        assert_refused(&project, &mut project.plan_command(), field);
    }
    project.request["reporter"] = json!(jar);
    project.plan();
    write(&jar, "two");
    assert_refused(&project, &mut project.run_command(), "console.jar");
    write(&jar, "one");
    // The executable is no Java, but it is started.
    project.receipt(&project.run_command().output().unwrap()).assert_unknown("PHASE_FAILED");
}

#[test]
fn other_spellings_of_a_request_give_the_same_plan() {
    let mut project = planned();
    let approve = project.approve.clone();
    project.request["root"] = json!(format!("{}/", project.root.display()));
    let pin = project.request["inputFiles"].as_object_mut().unwrap().remove("test_x.py").unwrap();
    project.request["inputFiles"]["./test_x.py"] = json!(pin.as_str().unwrap().to_uppercase());
    for (field, empty) in [("config", json!("")), ("selectors", Value::Null), ("reportFiles", json!([]))] {
        project.request[field] = empty;
    }
    let mut command = project.plan_command();
    write(&project.path("request.json"), &format!("\u{feff}{:#}\n\n", project.request).replace('\n', "\r\n"));
    assert!(stderr(&command.output().unwrap()).ends_with(&format!("planSha256: {approve}\n")));
}

#[test]
fn a_plan_never_replaces_another_kind_of_file() {
    let project = planned();
    write(&project.path("plan.json"), "precious");
    assert_refused(&project, &mut project.plan_command(), "already holds something else");
}

#[test]
fn the_sidecar_must_stand_beside_probate_and_have_its_version() {
    let project = planned();
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    fs::hard_link(PROBATE, folder.path().join("probate")).unwrap();
    let mut moved = Command::new(folder.path().join("probate"));
    moved.args(project.run_command().get_args()).current_dir(project.folder.path());
    moved.env("PATH", std::path::Path::new(PROBATE).parent().unwrap());
    assert_refused(&project, &mut moved, "probate-sidecar: No such file");
    let other = folder.path().join("probate-sidecar");
    write(&other, "#!/bin/sh\necho probate-sidecar 0.0.0\n");
    fs::set_permissions(other, fs::Permissions::from_mode(0o755)).unwrap();
    assert_refused(&project, &mut moved, "0.0.0");
}
