//! Many runs as one: shards and their merge, and the suites of `probate.toml`.

use std::{fs, process::Command};

use crate::project::{Project, read_json, write};

const FOUR: &str = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n    def test_b(self): pass\n    \
                    def test_c(self): pass\n    def test_d(self): pass\n";

#[test]
fn shards_merge_only_into_a_whole_of_one_tree() {
    let project = Project::new("unittest", [("test_x.py", FOUR)]);
    assert!(
        Command::new("cp").arg("-R").arg(&project.root).arg(project.path("copy")).status().unwrap().success()
    );
    let shard = |out: &str, flags: &str, rest: &str| {
        project.expect(
            &format!("test --out ../{out} {flags} -- python -m unittest{rest}"),
            0,
            "Narrowed: shard",
        );
    };
    shard("1", "--shard 1/2", "");
    shard("2", "--shard 2/2 --root ../copy", "");
    project.expect("verify ../1 --whole-suite", 1, "shard 1/2");
    project.expect("merge ../1 ../2 --junit ../junit.xml", 0, "PASSED: 4 passed");
    let junit = fs::read_to_string(project.path("junit.xml")).unwrap();
    assert!(junit.contains("tests=\"4\"") && !junit.contains("narrowed"), "{junit}");
    project.expect("merge ../1 --junit ../junit.xml", 1, "missing: 2/2");
    project.expect("merge ../1 ../1 ../2", 1, "doubled");

    shard("other", "--shard 2/2", " -k test_a -k test_b");
    project.expect("merge ../1 ../other", 1, "differ in");
    shard("other", "--shard 2/3", "");
    project.expect("merge ../1 ../other", 1, "one of 3 shards");
    write(&project.path("copy/data.txt"), "");
    shard("other", "--shard 2/2 --root ../copy", "");
    project.expect("merge ../1 ../other", 1, "data.txt");

    let mut receipt = read_json(&project.path("2/receipt.json"));
    receipt["observation"]["tests"][0]["id"] = "test_x.T.test_z".into();
    write(&project.path("2/receipt.json"), &receipt.to_string());
    project.expect("merge ../1 ../2", 1, "test_z");
}

#[test]
fn durations_balance_the_shards_and_every_shard_needs_the_same() {
    let slow = FOUR.replace("test_a(self): pass", "test_a(self): __import__('time').sleep(1)");
    let project = Project::new("unittest", [("test_x.py", slow.as_str())]);
    project.expect("test --out ../whole -- python -m unittest", 0, "");
    project.expect(
        "test --out ../1 --shard 1/2 --durations ../whole -- python -m unittest",
        0,
        "PASSED: 1 passed",
    );
    project.expect(
        "test --out ../2 --shard 2/2 --durations ../whole -- python -m unittest",
        0,
        "PASSED: 3 passed",
    );
    project.expect("merge ../1 ../2", 0, "PASSED: 4 passed");
    project.expect("test --out ../2 --shard 2/2 -- python -m unittest", 0, "PASSED: 2 passed");
    project.expect("merge ../1 ../2", 1, "ran in no shard: test_x.T.test_c");
}

#[test]
fn one_verdict_misses_no_suite() {
    let suites = "[[suite]]\nname = 'a'\nfolder = 'a'\ncommand = 'python -m unittest'\n\
                  [[suite]]\nname = 'b'\nfolder = 'b'\ncommand = 'python -m unittest -v'\n";
    let project =
        Project::new("unittest", [("probate.toml", suites), ("a/test_x.py", FOUR), ("b/test_x.py", FOUR)]);
    for part in [1, 2] {
        project.expect(&format!("test --all --shard {part}/2 --out ../{part}"), 0, "\nPASSED: 4 passed");
    }
    project.expect("merge ../1 ../2", 0, "PASSED: 8 passed");
    project.expect("test --all", 0, "\nPASSED: 8 passed");
    project.expect("verify .probate --require-pass --exact-tree --whole-suite", 0, "verified");
    fs::remove_dir_all(project.root.join(".probate/suites/b")).unwrap();
    project.expect("verify .probate", 3, "b: its receipt");

    write(&project.root.join("a/test_x.py"), &FOUR.replacen("pass", "self.fail()", 1));
    project.expect("test --all --junit junit.xml", 1, "\nFAILED: 7 passed, 1 failed");
    assert_eq!(read_json(&project.root.join(".probate/summary.json"))["verdict"], "FAILED");
    write(&project.root.join("probate.toml"), &suites.replace("python -m unittest -v", "make"));
    project.expect("test --all", 2, "suite b");
    assert!(
        !project.root.join(".probate/suites").exists()
            && !project.root.join(".probate/summary.json").exists()
    );
}

#[test]
fn a_script_with_two_runners_has_one_verdict_that_misses_neither() {
    let package = r#"{"scripts": {"test": "python -m unittest test_x && mkdir -p between && python -m unittest test_y"}}"#;
    let project =
        Project::new("unittest", [("package.json", package), ("test_x.py", FOUR), ("test_y.py", FOUR)]);
    let expect = "test --expect test_x.T.test_a --expect";
    project.expect(&format!("{expect} test_z.T.test_a -- npm test"), 3, "test_z.T.test_a, in any runner");
    project.expect(
        &format!("{expect} test_y.T.test_a --junit ../out.xml -- npm test"),
        0,
        "\nPASSED: 8 passed",
    );
    assert!(fs::read_to_string(project.path("out.xml")).unwrap().contains("\"probate test\""));
    project.expect("verify .probate/suites/test", 3, "the expected test test_y.T.test_a");
    project.expect("test -- npm test", 0, "\nPASSED: 8 passed");
    assert!(project.root.join("between").exists());
    project.expect("verify .probate --require-pass --exact-tree", 0, "verified");
    project.expect("verify .probate/suites/test --whole-suite", 1, "runner 1 of 2");
    project.expect("merge .probate/suites/test", 0, "runner 1 of 2");
    let second = project.root.join(".probate/suites/test+2");
    fs::remove_dir_all(&second).unwrap();
    project.expect("verify .probate", 3, "test+2: its receipt");
    assert!(
        Command::new("cp")
            .arg("-R")
            .arg(second.with_file_name("test"))
            .arg(&second)
            .status()
            .unwrap()
            .success()
    );
    project.expect("verify .probate", 1, "not of runner 2");

    project.expect("test request --report-dir ../reports -- npm test", 2, "starts 2 runners");
    write(&project.root.join("test_y.py"), &FOUR.replacen("pass", "__import__('os')._exit(0)", 1));
    project.expect("test -- npm test", 3, "\nUNKNOWN");
    write(&project.root.join("package.json"), &package.replace(" test_x", "").replace(" test_y", " -v"));
    write(&project.root.join("test_y.py"), FOUR);
    project.expect("test -- npm test", 0, "\nPASSED: 16 passed");
    project.expect("verify .probate --whole-suite", 0, "verified");
}

#[test]
fn shards_must_be_of_one_command_but_for_their_numbers_and_outputs() {
    let project = Project::new("pytest", [("test_x.py", FOUR)]);
    project.expect("test --shard 1/2 --out ../1 -- env DB=pg14.1 PART=1 pytest --junitxml=a.xml", 0, "");
    for (command, code, words) in [
        ("DB=pg14.1 PART=2 pytest --junitxml=b.xml", 0, "PASSED: 4 passed"),
        ("DB=pg14.2 PART=2 pytest --junitxml=b.xml", 1, "their commands"),
        ("DB=pg24.1 PART=2 pytest --junitxml=b.xml", 1, "their commands"),
        ("DB=pg14.1 PART=2 pytest --junitxml=b.xml -Werror", 1, "their commands"),
    ] {
        project.expect(&format!("test --shard 2/2 --out ../2 -- env {command}"), 0, "");
        project.expect("merge ../1 ../2", code, words);
    }
}

#[test]
fn shards_of_a_part_of_a_repository_must_be_of_one_commit() {
    let project = Project::new("unittest", [("a/test_x.py", FOUR), ("shared", "")]);
    ["init -q", "add .", "commit -qm first"].into_iter().for_each(|words| drop(project.git(words)));
    let shard = |part| {
        project.expect(
            &format!("test --root a --shard {part}/2 --out ../{part} -- python -m unittest"),
            0,
            "",
        )
    };
    [1, 2].into_iter().for_each(shard);
    project.expect("merge ../1 ../2", 0, "PASSED: 4 passed");
    write(&project.root.join("shared"), "changed");
    project.git("commit -qam second");
    shard(2);
    project.expect("merge ../1 ../2", 1, "their commits");
}

#[test]
fn files_outside_the_suites_are_held_to_as_well() {
    let suites = "[[suite]]\nname = 'a'\nfolder = 'a'\ncommand = 'python -m unittest'\n";
    let project = Project::new("unittest", [("probate.toml", suites), ("a/test_x.py", FOUR), ("shared", "")]);
    let shard = |part| project.expect(&format!("test --all --shard {part}/2 --out ../{part}"), 0, "");
    shard(1);
    project.expect("verify ../1 --exact-tree", 0, "verified");
    write(&project.root.join("b/test_x.py"), FOUR);
    project.expect("verify ../1 --root .", 0, "verified");
    project.expect("verify ../1 --exact-tree", 1, "b/test_x.py");
    write(&project.root.join("shared"), "changed");
    project.expect("verify ../1 --root .", 1, "shared is not the file");
    shard(2);
    project.expect("merge ../1 ../2", 1, "outside their suites: b/test_x.py, shared");
}
