//! Drift, stale bytecode, and reports that cannot be believed.

use std::{fs, process::Command};

use serde_json::json;

use crate::project::{Project, sha256, write};

#[test]
fn a_receipt_says_what_was_observed_and_claims_no_more() {
    let mut project = Project::with_test(
        "print(*sorted(set(os.environ) - {'LC_CTYPE'}), os.environ['PATH'], repr(sys.stdin.read()))\nself.fail('secret')",
    );
    let receipt = project.run();
    let (json, execution) = (&receipt.json, &receipt.json["execution"]);
    let mut tests = json["observation"]["tests"].clone();
    assert!(tests[0].as_object_mut().unwrap().remove("durationMs").unwrap().is_number());
    let attempts = json!([{"state": "FAILED"}]);
    assert_eq!(
        tests,
        json!([{"id": "test_x.T.test_a", "state": "FAILED", "attempts": attempts, "file": "test_x.py", "line": 5, "failureKind": "ASSERTION"}])
    );
    assert_eq!(
        json["authority"],
        json!({"gate": false, "integration": false, "mutationKill": false, "release": false})
    );
    for value in [
        &json["semanticAdequacy"],
        &json["coverage"],
        &json["criterionAcceptance"],
        &execution["dependencyClosure"],
    ] {
        assert_eq!(value, "NOT_OBSERVED");
    }
    assert_eq!(execution["launch"]["by"], "DESCRIPTOR");
    assert_eq!(
        execution["reports"][0]["sha256"],
        sha256(fs::read(project.path("out/reports/main.jsonl")).unwrap())
    );
    let printed = fs::read_to_string(project.path("out/test.stdout")).unwrap();
    assert_eq!(execution["phases"][0]["stdout"]["sha256"], sha256(&printed));
    let variables = "HOME HYPOTHESIS_STORAGE_DIRECTORY PATH PROBATE_RUN PYTHONPYCACHEPREFIX TMPDIR";
    assert_eq!(printed, format!("{variables} {} ''\n", project.executable.parent().unwrap().display()));
    assert!(receipt.summary.contains("test_x.T.test_a") && receipt.summary.contains("secret"));
    assert!(!json.to_string().contains("secret"));
}

#[test]
fn a_script_runs_by_its_path_and_its_interpreter_is_recorded() {
    let mut project = Project::with_test("pass");
    let script = format!("#!/bin/sh\nexec '{}' \"$@\"\n", project.executable.display());
    project.executable = project.path("wrapper");
    project.executable_sha256 = sha256(&script);
    write(&project.executable, &script);
    Command::new("chmod").arg("+x").arg(&project.executable).status().unwrap();
    let receipt = project.run();
    assert_eq!(receipt.verdict(), "PASSED");
    assert_eq!(receipt.json["execution"]["launch"]["by"], "SCRIPT_PATH");
    assert_eq!(receipt.json["execution"]["launch"]["interpreterPinned"], false);
}

#[test]
fn any_change_to_a_pinned_file_is_drift_even_if_it_is_undone() {
    for body in [
        "open('data/value.txt', 'w').write('2')",
        "os.remove('data/value.txt')",
        "old = os.stat('data/value.txt')\nfor text in '21':\n  with open('data/value.txt', 'w') as f: f.write(text)\n\
         os.utime('data/value.txt', ns=(old.st_atime_ns, old.st_mtime_ns))",
        "os.rename('data', 'away'); os.rename('away', 'data')",
        "os.remove('data/value.txt'); os.mkfifo('data/value.txt')",
        "open(OUT + '/profile/probate_report.py', 'a').write('#')",
    ] {
        Project::with_test(body).run().assert_unknown("DRIFT");
    }
    assert_eq!(Project::with_test("open('data/new.txt', 'w').close()").run().verdict(), "PASSED");
}

#[test]
fn a_report_that_cannot_be_believed_is_unknown() {
    for (code, damage) in [
        ("REPORT_MISSING", "os.remove(REPORT)"),
        ("REPORT_MALFORMED", "os.truncate(REPORT, os.path.getsize(REPORT) - 5)"),
        ("REPORT_MALFORMED", "open(REPORT, 'wb').write(b'\\xff[' * 100000)"),
        ("UNFINISHED", "os.truncate(REPORT, 0)"),
        ("REPORT_TOO_LARGE", "os.truncate(REPORT, 2**28 + 1)"),
        ("REPORT_STALE", "os.utime(REPORT, (1, 1))"),
        ("REPORT_LINKED", "os.link(REPORT, OUT + '/twin')"),
        ("REPORT_LINKED", "(os.rename(REPORT, OUT + '/twin'), os.symlink('../twin', REPORT))"),
        (
            "REPORT_LINKED",
            "(os.rename(OUT + '/reports', OUT + '/twin'), os.symlink('twin', OUT + '/reports'))",
        ),
        ("REPORT_UNREADABLE", "(os.remove(REPORT), os.mkfifo(REPORT))"),
        ("REPORT_CONTRADICTORY", "open(REPORT, 'a').write(open(REPORT).read())"),
    ] {
        Project::with_test(&format!("atexit.register(lambda: {damage})")).run().assert_unknown(code);
    }
}

#[test]
fn the_report_of_an_earlier_run_of_the_same_plan_is_stale() {
    let mut project = Project::with_test(
        "if os.path.exists('../old'): shutil.copy('../old/reports/main.jsonl', REPORT); os._exit(0)",
    );
    assert_eq!(project.run().verdict(), "PASSED");
    fs::rename(project.path("out"), project.path("old")).unwrap();
    fs::remove_file(project.path("receipt.json")).unwrap();
    project.run().assert_unknown("REPORT_STALE");
}

#[test]
fn stale_bytecode_is_never_run() {
    let test = "import subprocess, sys, unittest, lib\nclass T(unittest.TestCase):\n  def test_a(self):\n    \
                assert lib.VALUE == 2\n    subprocess.check_call([sys.executable, '-c', 'import lib; assert lib.VALUE == 2'])";
    for runner in ["pytest", "unittest"] {
        let mut project = Project::new(runner, [("test_x.py", test), ("lib.py", "VALUE = 1")]);
        let compile = ["-m", "compileall", "-q", "--invalidation-mode=unchecked-hash", "."];
        assert!(
            Command::new(&project.executable)
                .args(compile)
                .current_dir(&project.root)
                .status()
                .unwrap()
                .success()
        );
        write(&project.root.join("lib.py"), "VALUE = 2");
        project.draft();
        assert_eq!(project.run().verdict(), "PASSED");
    }
}

#[test]
fn source_without_a_pin_is_named_and_the_verdict_stands() {
    let mut project = Project::with_test("import generated");
    write(&project.root.join("generated.py"), "");
    let receipt = project.run();
    assert_eq!(receipt.verdict(), "PASSED");
    assert_eq!(receipt.json["observation"]["unpinnedSources"], json!(["generated.py"]));
}

#[test]
fn configuration_is_found_above_where_a_linked_root_really_is() {
    let manifest = "[package]\nname = 'p'\nversion = '0.1.0'\nedition = '2024'";
    let mut project = Project::new(
        "cargo-test",
        [("deep/Cargo.toml", manifest), ("deep/src/lib.rs", "#[test]\nfn a() {}")],
    );
    let above = project.root.clone();
    project.root.push("deep");
    project.draft();
    write(&above.join(".cargo/config.toml"), "[env]");
    std::os::unix::fs::symlink(&project.root, project.path("link")).unwrap();
    project.request["root"] = json!(project.path("link"));
    let receipt = project.run();
    receipt.assert_unknown("UNPINNED_FILE");
    assert_eq!(receipt.column("problems", "detail"), [above.join(".cargo/config.toml").to_str().unwrap()]);
}

#[test]
fn output_past_the_limit_is_counted_and_the_verdict_stands() {
    let mut project = Project::with_test("sys.stdout.write('x' * (17 << 20))");
    let receipt = project.run();
    let phase = &receipt.json["execution"]["phases"][0];
    assert_eq!(
        (receipt.verdict(), &phase["overflow"], &phase["stdout"]["bytes"]),
        ("PASSED", &json!(true), &json!(17 << 20))
    );
    assert_eq!(fs::metadata(project.path("out/test.stdout")).unwrap().len(), 16 << 20);
}
