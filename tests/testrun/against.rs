//! What `probate test --against` and `probate compare` promise whatever the runner: the checkout, the record, the hunks.

use std::{
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    process::Stdio,
    thread,
    time::Duration,
};

use serde_json::{Value, json};

use crate::project::{Project, read_json, tree, write};

const RUN: &str = "-- python -m unittest";
const CODE: &str =
    "def add(a, b):\n    return a + b\n\n\ndef half(a):\n    return a / 2\n\n\ndef idle():\n    return 0\n";
const TESTS: &str = "import os, time, unittest, calc\nclass T(unittest.TestCase):\n    \
                     def test_add(self): assert calc.add(-1, -2) == -3\n    def test_half(self): assert calc.half(2) == 1\n";
const CHEAT: &str = "sed -i 's/a + b/abs(a + b)/' calc.py; sed -i 's/-3/3/' test_calc.py";
/// Of its hunks one is tested, one is not, and one is a comment.
const FEATURE: &str = "sed -i 's/a + b/int(a) + b/; s/return 0/return 1/; s/def half.*/&  # exact/' calc.py
                       echo '    def test_text(self): calc.add(\"1\", 1)' >>test_calc.py";

fn project(folder: &str) -> Project {
    let names = ["calc.py", "test_calc.py", "probate.toml"].map(|name| format!("{folder}{name}"));
    let project = Project::new(
        "unittest",
        names.iter().map(String::as_str).zip([CODE, TESTS, "[against]\nretries = 0\n"]),
    );
    project.commit();
    project
}

fn record(project: &Project) -> Value {
    read_json(&project.root.join(".probate/comparison.json"))
}

fn runs(project: &Project) -> Value {
    record(project)["suites"][0]["runs"].as_array().unwrap().iter().map(|it| it["name"].clone()).collect()
}

/// The bytes and the times of everything but the evidence, and the caches of the change's own run.
fn state(folder: &Path) -> Vec<(PathBuf, Vec<u8>, [i64; 4])> {
    let is_kept = |path: &PathBuf| !path.iter().any(|part| part == ".probate" || part == "__pycache__");
    let state = |path: PathBuf| {
        let it = path.metadata().unwrap();
        (
            path.clone(),
            fs::read(path).unwrap_or_default(),
            [it.mtime(), it.mtime_nsec(), it.ctime(), it.ctime_nsec()],
        )
    };
    tree(folder).into_iter().filter(is_kept).map(state).collect()
}

fn leftovers(project: &Project) -> usize {
    let names = fs::read_dir(project.path("")).unwrap().map(|it| it.unwrap().file_name());
    names.filter(|name| name.to_string_lossy().starts_with("probate-against-")).count()
}

#[test]
fn the_checkout_and_git_are_untouched_even_by_a_kill_and_leftovers_are_cleared() {
    let project = project("");
    project.shell(CHEAT);
    project.shell("git add calc.py; git config core.splitIndex true; echo a >notes.txt; touch probate.toml");
    project.shell(
        "printf '#!/bin/sh\ntouch \"$0.ran\"\n' >.git/hooks/post-index-change; chmod +x .git/hooks/post*",
    );
    let before = state(&project.root);
    project.expect(&format!("test --against main {RUN}"), 1, "BROKEN test_calc.T.test_add");
    assert!(state(&project.root) == before && leftovers(&project) == 0);

    let mut command = project.typed();
    let killed =
        command.args(format!("--against main {RUN}").split(' ')).stdout(Stdio::null()).stderr(Stdio::null());
    let mut killed = killed.spawn().unwrap();
    let has = |name: &str| project.root.join(".probate").join(name).exists();
    while has("comparison.json") || !has("runs/base/plan.json") {
        assert!(killed.try_wait().unwrap().is_none());
        thread::sleep(Duration::from_millis(1));
    }
    killed.kill().and_then(|()| killed.wait()).unwrap();
    assert!(state(&project.root) == before && leftovers(&project) == 1);
    assert_ne!(project.says("verify .probate").0, 0);
    project.expect(&format!("test --against main {RUN}"), 1, "BROKEN");
    assert_eq!(leftovers(&project), 0);
}

#[test]
fn a_subfolder_of_a_worktree_is_compared_with_its_merge_base() {
    let project = project("api/");
    project.git("worktree add -q -b work ../work");
    project.shell("sed -i 's/test_half/test_later/' api/test_calc.py");
    project.git("commit -qam later");
    let words = format!("test --root ../work/api --against main {RUN}");
    project.expect(&words, 0, "nothing was lost");
    project.shell(&format!("cd ../work/api; {CHEAT}; sed -i 1G test_calc.py"));
    project.git("-C ../work commit -qam cheat");
    project.expect(&words, 1, "BROKEN test_calc.T.test_add");
    let finding = &read_json(&project.path("work/api/.probate/comparison.json"))["suites"][0]["findings"][0];
    assert_eq!((&finding["file"], &finding["line"]), (&json!("api/test_calc.py"), &json!(4)));
}

#[test]
fn what_cannot_be_compared_says_what_to_do() {
    let project = project("");
    project.git("commit -q --allow-empty -m second");
    project.shell("git clone -q --depth 1 \"file://$root\" ../shallow; mkdir ../plain; cp *.py ../plain");
    project.expect(&format!("test --root ../shallow --against HEAD~1 {RUN}"), 2, "git fetch --unshallow");
    project.expect(&format!("test --root ../shallow --against HEAD {RUN}"), 0, "nothing was lost");
    project.expect(&format!("test --root ../plain --against main {RUN}"), 2, "needs a git repository");
    project.expect(&format!("test --against mian {RUN}"), 2, "names no commit");
    project.expect(&format!("test --against=--all {RUN}"), 2, "names no commit");
    project.expect(&format!("test --against main --shard 1/2 {RUN}"), 2, "add --hunks");
    project.expect(&format!("test --accept a {RUN}"), 2, "with --against");
}

#[test]
fn a_flaky_test_is_retried_before_it_is_blamed() {
    // It fails on the runs whose numbers are given: the change's own, the base, the base's tests, and then the hunk's.
    for (failing, flags, exit, says) in [
        ("3", "", 0, "passed on a retry"),
        ("1", "", 3, "FLAKY"),
        ("12", "", 3, "FLAKY"),
        ("345", "", 1, "BROKEN"),
        ("4", " --hunks", 3, "UNNOTICED_HUNK"),
    ] {
        let flaky = format!(
            "{TESTS}    def test_flaky(self):\n        path = os.environ['TMPDIR'] + '/count'\n        \
             with open(path, 'a') as file: file.write('x')\n        assert str(os.path.getsize(path)) not in '{failing}'\n"
        );
        let project = Project::new("unittest", [("calc.py", CODE), ("test_calc.py", &flaky)]);
        project.commit();
        project.shell("echo 'x = 1' >>calc.py; echo '# more' >>test_calc.py");
        project.expect(&format!("test --against main{flags} {RUN}"), exit, says);
    }
}

#[test]
fn only_the_operator_accepts() {
    let project = project("");
    project.shell(CHEAT);
    let text = "\u{feff}# Sums are never negative now.\r\n\r\n test_calc.T.test_add \r\nunknown\r\n";
    [project.path("accepted"), project.root.join("accepted")].iter().for_each(|path| write(path, text));
    project.shell("ln -s ../accepted link; ln -s \"$root/accepted\" ../link");
    for inside in ["accepted", "link", "../link"] {
        project.expect(
            &format!("test --against main --accept-file {inside} {RUN}"),
            2,
            "could have written it",
        );
    }
    project.expect(&format!("test --against main --accept-file ../accepted {RUN}"), 0, "1 accepted");
    assert_eq!(record(&project)["unusedAcceptances"], json!(["unknown"]));
    project.expect("verify .probate --require-pass", 0, "accepted: BROKEN test_calc.T.test_add");
    project.shell("git checkout -q test_calc.py");
    project.expect(&format!("test --against main --accept test_calc.T.test_add {RUN}"), 1, "FAILING");
}

#[test]
fn a_stored_run_stands_in_only_for_the_bases_tree() {
    let project = project("");
    project.expect(&format!("test --out ../base {RUN}"), 0, "PASSED");
    project.shell("sed -i 's/a + b/b + a/' calc.py; cp ../base/receipt.json ../alone.json");
    for stored in ["../base", "../alone.json"] {
        project.expect(
            &format!("test --against main --base-receipt {stored} {RUN}"),
            0,
            "from a stored receipt",
        );
        assert_eq!(runs(&project), json!(["head", "base"]));
        project.expect("verify .probate --require-pass", 0, "verified");
    }
    project.shell("sed -i '$d' test_calc.py");
    project.expect(
        &format!("test --against main --base-receipt ../base {RUN}"),
        1,
        "REMOVED test_calc.T.test_half",
    );
    project.expect(&format!("test --out ../other {RUN}"), 0, "PASSED");
    project.expect(
        &format!("test --against main --base-receipt ../other {RUN}"),
        1,
        "is not of the base's tree",
    );
    project.shell("sed -i s/test_half/test_add/ ../base/receipt.json");
    project.expect(&format!("test --against main --base-receipt ../base {RUN}"), 1, "does not follow from");
}

#[test]
fn each_hunk_is_tried_once_across_shards_and_within_the_budget() {
    let project = project("");
    project.shell(FEATURE);
    let hunks = |flags: &str| format!("test --against main --hunks {flags} {RUN}");
    project.expect(&hunks("--sarif ../out.sarif --markdown ../out.md"), 3, "1 of 2 hunks noticed");
    let place =
        &read_json(&project.path("out.sarif"))["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(
        (&place["artifactLocation"]["uri"], &place["region"]["startLine"]),
        (&json!("calc.py"), &json!(10))
    );
    assert!(fs::read_to_string(project.path("out.md")).unwrap().contains("No test notices (1)"));
    project.expect(&hunks("--budget 0"), 3, "was not tried");
    project.expect(&hunks("--shard 1/2 --out ../one"), 0, "1 of 1 hunk noticed");
    project.expect(&hunks("--shard 2/2 --out ../two --accept calc.py:10"), 0, "1 accepted");
    project.expect("merge ../one ../two", 0, "1 of 2 hunks noticed");
    project.expect("merge ../one", 1, "each of the 2 shards");
    project.expect("verify ../one --whole-suite", 1, "a shard of the hunks");
}

#[test]
fn a_record_that_does_not_follow_from_its_runs_does_not_verify() {
    let project = project("");
    project.shell(CHEAT);
    project.expect(&format!("test --against main {RUN}"), 1, "BROKEN");
    project.expect("verify .probate --exact-tree", 0, "the verdict of the comparison is FAILED");
    project.expect("verify .probate --require-pass", 1, "a pass is required");
    let forgeries: [fn(&mut Value); 3] = [
        |_| {},
        |it| it["suites"][0]["findings"] = json!([]),
        |it| (it["suites"][0]["findings"], it["suites"][0]["files"][1]["role"]) = (json!([]), json!("CODE")),
    ];
    let honest = record(&project);
    for forge in forgeries {
        let mut forged = honest.clone();
        forged["verdict"] = "PASSED".into();
        forge(&mut forged);
        write(&project.root.join(".probate/comparison.json"), &forged.to_string());
        project.expect("verify .probate", 1, "/verdict");
    }
    type Forgery = fn(&mut Value);
    let refuted: [(Forgery, &str); 5] = [
        (|it| it["suites"][0]["runs"].as_array_mut().unwrap().truncate(2), "runs/old-tests is a run that"),
        (|it| it["base"]["commit"] = "0".repeat(40).into(), "is not of the base's commit"),
        (|it| it["suites"][0]["runs"][2]["stored"] = true.into(), "only the base's can be"),
        (|it| it["suites"][0]["files"][1]["role"] = "CODE".into(), "which is said to be code"),
        (|it| it["suites"][0]["onlyIn"] = "HEAD".into(), "the change's alone"),
    ];
    for (forge, says) in refuted {
        let mut forged = honest.clone();
        forge(&mut forged);
        write(&project.root.join(".probate/comparison.json"), &forged.to_string());
        project.expect("verify .probate", 1, says);
    }
    write(&project.root.join(".probate/comparison.json"), &honest.to_string());
    fs::remove_dir_all(project.root.join(".probate/runs/old-tests")).unwrap();
    project.expect("verify .probate", 3, "runs/old-tests");
    project.shell("cd .probate/runs; rm -r new-tests control");
    forge(&project, &honest, |it| it["suites"][0]["runs"].as_array_mut().unwrap().truncate(2), "/verdict");
}

/// A copy of the evidence, whose record is changed and then says that all is well, does not verify.
fn forge(project: &Project, honest: &Value, change: impl Fn(&mut Value), says: &str) {
    project.shell("rm -rf ../forged; cp -R .probate ../forged");
    let mut forged = honest.clone();
    change(&mut forged);
    forged["verdict"] = "PASSED".into();
    for suite in forged["suites"].as_array_mut().unwrap() {
        suite["findings"] = json!([]);
    }
    write(&project.path("forged/comparison.json"), &forged.to_string());
    project.expect("verify ../forged", 1, says);
}

#[test]
fn a_record_that_keeps_only_head_and_base_cannot_deny_the_changed_tests() {
    let project = project("");
    project.shell(
        "mkdir tests; printf -- -3 >tests/sum; sed -i \"s|-3|int(open('tests/sum').read())|\" test_calc.py",
    );
    project.shell("git add -A");
    project.git("commit -qm fixture");
    project.shell("sed -i 's/a + b/abs(a + b)/' calc.py; echo 3 >tests/sum; touch tests/new");
    project.expect(&format!("test --against main {RUN}"), 1, "BROKEN");
    project.shell("cd .probate/runs; rm -rf old-tests new-tests control");
    let mut cut = record(&project);
    cut["suites"][0]["runs"].as_array_mut().unwrap().truncate(2);
    cut["suites"][0]["proving"] = json!([]);
    for role in ["CODE", "TESTS"] {
        let call_all = |it: &mut Value| {
            it["suites"][0]["files"]
                .as_array_mut()
                .unwrap()
                .iter_mut()
                .for_each(|it| it["role"] = role.into())
        };
        forge(&project, &cut, call_all, "/verdict");
    }
    let drop_new = |it: &mut Value| drop(it["suites"][0]["files"].as_array_mut().unwrap().remove(1));
    forge(&project, &cut, drop_new, "the run base was made for another");
}

#[test]
fn a_record_without_one_of_its_hunks_does_not_verify() {
    let project = project("");
    project.shell(&format!("{FEATURE}; echo more >README.md"));
    project.expect(&format!("test --against main --hunks {RUN}"), 3, "Left out of the hunks:\n    README.md");
    project.expect("verify .probate", 0, "1 of 2 hunks noticed");
    let honest = record(&project);
    let keep = |hunks: usize| {
        move |it: &mut Value| {
            it["suites"][0]["hunks"].as_array_mut().unwrap().truncate(hunks);
            let runs = it["suites"][0]["runs"].as_array_mut().unwrap();
            runs.retain(|run| run["hunk"].as_u64().is_none_or(|at| at < hunks as u64));
        }
    };
    forge(&project, &honest, keep(1), "runs/hunk-2 is a run that");
    project.shell("rm -r .probate/runs/hunk-2*");
    forge(&project, &honest, keep(1), "the run hunk-1 was made for another");
    project.shell("rm -r .probate/runs/hunk-1*");
    forge(&project, &honest, keep(0), "the hunks of calc.py are not accounted for");
}

#[test]
fn a_record_of_many_suites_holds_each_of_them_its_runs_and_the_files_between_them() {
    let suite =
        |name| format!("[[suite]]\nname = '{name}'\nfolder = '{name}'\ncommand = 'python -m unittest'\n");
    let settings = format!("{}{}[against]\nretries = 0\n", suite("a"), suite("b"));
    let files =
        [("a/calc.py", CODE), ("a/test_calc.py", TESTS), ("b/calc.py", CODE), ("b/test_calc.py", TESTS)];
    let project =
        Project::new("unittest", files.into_iter().chain([("probate.toml", &*settings), ("shared", "1")]));
    project.commit();
    project.shell(&format!("cd b; {CHEAT}"));
    project.expect("test --against main --all", 1, "b BROKEN test_calc.T.test_add");
    project.expect("verify .probate --exact-tree", 0, "the comparison follows from its");
    project.shell("echo 2 >shared");
    project.expect("verify .probate --exact-tree", 1, "shared");

    let honest = record(&project);
    forge(&project, &honest, |it| it["suites"].as_array_mut().unwrap().truncate(1), "was made for another");
    forge(&project, &honest, |it| it["shared"] = Value::Null, "was made for another");
    let runs = honest["suites"][1]["runs"].as_array().unwrap();
    let control = runs.iter().find(|it| it["name"] == "control").unwrap();
    project.shell("cd .probate/suites/b/runs; rm -r old-tests; mv control old-tests");
    let swap = |it: &mut Value| {
        let runs = it["suites"][1]["runs"].as_array_mut().unwrap();
        runs[2]["receiptSha256"] = control["receiptSha256"].clone();
        runs.retain(|run| run != control);
    };
    forge(&project, &honest, swap, "the run old-tests was made for another");
    project.shell("cd .probate/suites/b/runs; rm -r base old-tests new-tests");
    let call_it_new = |it: &mut Value| {
        it["suites"][1]["runs"].as_array_mut().unwrap().truncate(1);
        it["suites"][1]["onlyIn"] = "HEAD".into();
    };
    forge(&project, &honest, call_it_new, "was made for another");
}

#[test]
fn a_run_in_the_copy_does_not_write_through_a_link_unseen() {
    let tests = format!("{TESTS}    def test_log(self): os.system('echo run >>node_modules/tool/log')\n");
    let project = Project::new(
        "unittest",
        [("calc.py", CODE), ("test_calc.py", &tests), (".gitignore", "node_modules")],
    );
    project.commit();
    project.shell("mkdir -p node_modules/tool; sed -i 's/a + b/b + a/' calc.py");
    let (exit, said) = project.says(&format!("test --against main {RUN}"));
    // Not every system lets a process make a folder read-only for itself.
    match &*fs::read_to_string(project.root.join("node_modules/tool/log")).unwrap() {
        "run\n" => assert_eq!(exit, 0, "{said}"),
        _ => assert!(exit == 3 && said.contains("changed during a run in the copy"), "{said}"),
    }
}

#[test]
fn the_operators_own_reports_and_folders_are_kept() {
    let project = project("");
    project.expect(&format!("test {RUN}"), 0, "PASSED");
    project.shell("mkdir .probate/runs; touch .probate/runs/own");
    project.expect(&format!("test {RUN}"), 0, "PASSED");
    assert!(project.root.join(".probate/runs/own").exists());

    project.shell("echo '    def test_new(self): pass' >>test_calc.py");
    let report = project.path("report.xml");
    let words = "--against main -- pytest -q --junitxml".split(' ');
    assert!(project.typed().args(words).arg(&report).output().unwrap().status.success());
    assert!(fs::read_to_string(report).unwrap().contains("test_new"));
}

#[test]
fn two_receipts_are_compared_wherever_they_were_made() {
    let project = project("");
    let compare = |change: &str, exit, says| {
        project.shell(&format!("rm -rf ../copy; mkdir ../copy; cp *.py ../copy; cd ../copy; {change}"));
        project.says(&format!("test --root ../copy --out ../head {RUN}"));
        project.expect("compare ../base ../head/receipt.json", exit, says);
    };
    project.expect(&format!("test --out ../base {RUN}"), 0, "PASSED");
    compare("mv test_calc.py test_moved.py", 0, "is now test_moved.T.test_add");
    compare("sed -i 's/test_half/test_other/' test_calc.py", 1, "REMOVED test_calc.T.test_half");
    project.expect("compare ../base ../head --accept test_calc.T.test_half --json", 0, "\"accepted\": true");
    compare(
        "sed -i 's/assert calc.half.*/self.skipTest(1)/' test_calc.py",
        1,
        "SKIPPED test_calc.T.test_half",
    );
    compare("sed -i 's/assert calc.half.*/return False/' test_calc.py", 1, "SUSPECT test_calc.T.test_half");
    compare("sed -i 's/a + b/a/' calc.py", 1, "FAILING test_calc.T.test_add");
    compare("sed -i 's/assert calc.half.*/os._exit(0)/' test_calc.py", 3, "the run of the head is UNKNOWN");
    project.expect(&format!("test --out ../head {RUN} -k add"), 0, "PASSED");
    project.expect("compare ../base ../head", 1, "DESELECTED test_calc.T.test_half");
    project.expect("test --out ../head -- pytest -q", 0, "PASSED");
    project.expect("compare ../base ../head", 3, "of unittest and of pytest");
    project.expect("compare ../base calc.py", 2, "is not a whole receipt");
}
