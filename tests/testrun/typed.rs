//! `probate test -- COMMAND`: its folder, its environment, its output, its reports, and what `verify` makes of it.

use std::{fs, process::Stdio};

use crate::project::{Project, read_json, stderr, write};

const TWO: &str = "def test_a(): pass\ndef test_b(): pass\n";

fn project(tests: &str) -> Project {
    Project::new("pytest", [("test_x.py", tests)])
}

#[test]
fn a_rerun_replaces_its_folder_and_never_another() {
    let project = project(TWO);
    let receipt = project.root.join(".probate/receipt.json");
    project.expect("test -- pytest -q", 0, "PASSED: 2 passed");
    assert_eq!(read_json(&receipt)["planReviewed"], false);
    write(&project.root.join(".probate/notes"), "mine");
    project.expect("test -- pytest -q -k test_a", 0, "PASSED: 1 passed");
    project.expect("verify .probate --require-pass", 0, "narrowed");
    assert!(project.root.join(".probate/notes").exists());

    for refused in ["test -- pytets", "test --no-such-flag -- pytest"] {
        project.expect("test -- pytest", 0, "PASSED");
        project.expect(refused, 2, "");
        assert!(!receipt.exists(), "{refused}");
    }
    write(&project.root.join("docs/receipt.json"), "mine");
    project.expect("test --out docs -- pytest", 2, "did not write");
    project.expect("test --out . -- pytest", 2, "did not write");
    project.expect("test --markdown test_x.py -- pytest", 2, "a file of the project");
    assert_eq!(fs::read_to_string(project.root.join("test_x.py")).unwrap(), TWO);
    assert_eq!(fs::read_to_string(project.root.join("docs/receipt.json")).unwrap(), "mine");
}

#[test]
fn a_command_that_is_not_understood_runs_nothing_and_names_one_that_would_work() {
    let project = Project::new(
        "pytest",
        [("test_x.py", TWO), ("pytest.ini", ""), ("Makefile", "test:\n\ttouch ran\n")],
    );
    project.expect("test -- make test", 2, "probate test -- pytest");
    project.expect("test -- pytets -q", 2, "probate test -- pytest");
    assert!(!project.root.join("ran").exists());
}

#[test]
fn the_environment_is_inherited_and_no_value_of_it_is_written_down() {
    let project = project("import os\ndef test_a(): assert len(os.environ['TOKEN']) == 11\n");
    let run = |flags: &[&str]| {
        let mut command = project.typed();
        command.args(flags).args(["--", "pytest"]).env("TOKEN", "hush-hush-1").env("PYTEST_ADDOPTS", "-ra");
        let code = command.output().unwrap().status.code().unwrap();
        let read = |name| fs::read_to_string(project.root.join(".probate").join(name)).unwrap();
        (code, ["request.json", "plan.json", "receipt.json"].map(read).concat())
    };
    let (code, written) = run(&[]);
    assert!(
        code == 0 && !written.contains("hush") && written.contains("-ra") && written.contains("INHERITED")
    );
    let (code, written) = run(&["--hermetic"]);
    assert!(code == 1 && !written.contains("\"-ra") && written.contains("HERMETIC"));
}

#[test]
fn all_output_streams_before_the_verdict() {
    let project = project(
        "import os\ndef test_a():\n    for _ in range(20): os.write(1, b'#' * 2**20)\n    assert [1] == [2]\n",
    );
    let (code, said) = project.says("test -- pytest -s");
    assert_eq!(code, 1);
    assert!(said.matches('#').count() >= 20 << 20);
    assert!(said.find("At index 0 diff").unwrap() < said.find("\nFAILED: 0 passed, 1 failed").unwrap());
}

#[test]
fn a_reader_that_stalls_does_not_stall_the_timeout() {
    let project = project("import os\ndef test_a():\n    while True: os.write(1, b'#' * 2**16)\n");
    let mut command = project.typed();
    command.args(["--timeout=3", "--", "pytest", "-s"]).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let unread = (child.stdout.take(), child.stderr.take());
    assert_eq!(child.wait().unwrap().code(), Some(3));
    drop(unread);
    assert_eq!(
        read_json(&project.root.join(".probate/receipt.json"))["observation"]["problems"][0]["code"],
        "TIMED_OUT"
    );
}

#[test]
fn the_receipt_names_the_commit_and_verify_holds_the_tree_to_it() {
    let project = Project::new("pytest", [("test_x.py", TWO), (".gitignore", "__pycache__\nconftest.py\n")]);
    ["init -q", "add .", "commit -qm first"].into_iter().for_each(|words| drop(project.git(words)));
    let differs = || {
        project.expect("test --junit junit.xml -- pytest", 0, "Commit: ");
        let commit = read_json(&project.root.join(".probate/receipt.json"))["commit"].clone();
        assert_eq!(commit["id"], project.git("rev-parse HEAD"));
        commit["treeDiffers"].as_bool().unwrap()
    };
    assert!(!differs() && !differs());
    assert_eq!(project.git("status --porcelain"), "?? junit.xml");
    project.expect("verify .probate --exact-tree --whole-suite", 0, "no other file");
    write(&project.root.join("test_new.py"), TWO);
    project.expect("verify .probate --root .", 0, "");
    project.expect("verify .probate --exact-tree", 1, "test_new.py");
    assert!(differs());

    // Git would call each of these clean.
    fs::rename(project.root.join("test_new.py"), project.root.join("conftest.py")).unwrap();
    assert!(differs());
    fs::remove_file(project.root.join("conftest.py")).unwrap();
    project.git("update-index --assume-unchanged test_x.py");
    write(&project.root.join("test_x.py"), "def test_a(): pass\n");
    assert!(differs());
}

#[test]
fn a_narrowed_run_and_its_suspects_are_named_everywhere() {
    let project = project(&format!("{TWO}def test_b(): pass\n"));
    let files = ["../junit.xml", "../summary.md", "../found.sarif"];
    let run = |filter: &str| {
        project.expect(
            &format!(
                "test --junit ../junit.xml --markdown ../summary.md --sarif ../found.sarif -- pytest{filter}"
            ),
            0,
            "Suspect: test_x.py:2",
        );
        files.map(|name| fs::read_to_string(project.root.join(name)).unwrap().to_lowercase())
    };
    assert!(run("").iter().all(|text| text.contains("shadowed_name") && !text.contains("narrowed")));
    project.expect("verify .probate --whole-suite", 0, "1 suspect");
    assert!(
        run(" -k test_a")[..2].iter().all(|text| text.contains("narrowed") && text.contains("-k test_a"))
    );
    project.expect("verify .probate --whole-suite", 1, "-k test_a");
    project.expect("test --strict -- pytest", 3, "SUSPECT");
}

#[test]
fn reports_have_times_and_places_and_hold_failure_text_only_when_asked() {
    let project = project(
        "import pytest\ndef test_a(): assert 0, 'first <hush>\\n```\\n# second'\n\
         @pytest.mark.skip(reason='hush too')\ndef test_b(): pass\n@pytest.mark.xfail\ndef test_c(): assert 0\n",
    );
    let run = |flag: &str| {
        project.expect(
            &format!("test --junit ../junit.xml --markdown ../summary.md{flag} -- pytest"),
            1,
            "1 failed as expected",
        );
        ["../junit.xml", "../summary.md", ".probate/receipt.json"]
            .map(|name| fs::read_to_string(project.root.join(name)).unwrap())
    };
    assert!(run("").iter().all(|text| !text.contains("hush")));
    let [junit, markdown, receipt] = run(" --failure-text");
    for text in [
        "file=\"test_x.py\" line=\"2\" time=\"",
        "first &lt;hush&gt;",
        "hush too",
        "ASSERTION",
        "expectedFailure",
    ] {
        assert!(junit.contains(text), "{text}: {junit}");
    }
    assert_eq!(junit.matches("<skipped").count(), 1);
    assert!(
        markdown.contains("hush too") && !markdown.contains("\n#") && !markdown.contains("\n```"),
        "{markdown}"
    );
    assert!(!receipt.contains("hush"));
}

#[test]
fn a_request_can_be_drafted_from_a_command_and_reviewed() {
    let mut project = project(TWO);
    let mut draft = project.typed();
    let output = draft
        .args(["request", "--report-dir", "../out", "--", "python", "-m", "pytest", "-k", "test_b"])
        .output()
        .unwrap();
    project.request =
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", stderr(&output)));
    let receipt = project.run();
    assert_eq!((receipt.verdict(), receipt.column("tests", "id")), ("PASSED", vec!["test_x.py::test_b"]));
    assert_eq!(receipt.json["planReviewed"], true);
}

#[test]
fn a_tracked_file_is_pinned_though_gitignore_names_it() {
    let files = [("test_x.py", TWO), (".gitignore", "lib/\n"), ("lib/tracked", ""), ("lib/built", "")];
    let project = Project::new("pytest", files);
    ["init -q", "add .", "add -f lib/tracked"].into_iter().for_each(|words| drop(project.git(words)));
    project.expect("test -- pytest", 0, "PASSED");
    write(&project.root.join("lib/built"), "anew");
    project.expect("verify .probate --exact-tree", 0, "verified");
    write(&project.root.join("lib/tracked"), "changed");
    project.expect("verify .probate --exact-tree", 1, "lib/tracked");
}

#[test]
fn evidence_that_an_upload_stripped_of_its_mark_is_no_added_file() {
    let project = project(TWO);
    project.expect("test --out evidence -- pytest", 0, "PASSED");
    fs::remove_file(project.root.join("evidence/.gitignore")).unwrap();
    project.expect("verify evidence --exact-tree", 0, "verified");
    write(&project.root.join("evidence/test_y.py"), TWO);
    project.expect("verify evidence --exact-tree", 1, "evidence/test_y.py");
}
