//! Tests that start Python, under `check --tests`.

use std::{fs, process::Command};

use crate::support::{Ran, Scratch, cpython, repository};

const TOOL: &str = "import optional, subprocess, sys
seen = []
def is_even(n): return n % 2 == 0
def ask(): return subprocess.call([sys.executable, '-c', ''])
if __name__ == '__main__':
    answers = [is_even(int(it)) for it in sys.argv[1:] + sys.stdin.read().split()]
    for it in answers: print('even' if it else 'odd')
    sys.exit(not all(answers))
";

fn scratch(tests: &str) -> Scratch {
    let scratch = Scratch::with(
        &[("tool.py", TOOL), ("optional.py", "try: import sqlite3\nexcept ImportError: pass")],
        &[""],
    );
    scratch.write("tests/test_a.py", tests);
    scratch
}

fn check(bodies: &[&str], flags: &str) -> Ran {
    let mut tests = "import sys, tool, unittest\nfrom subprocess import *\nP = sys.executable\nclass T(unittest.TestCase):\n".to_owned();
    tests.extend(('a'..).zip(bodies).map(|(name, body)| format!("    def test_{name}(self): {body}\n")));
    scratch(&tests).probate(&format!("check bundle --tests tests --json {flags}"))
}

#[test]
fn a_child_behaves_as_on_cpython() {
    let scratch = scratch(&fs::read_to_string(repository("tests/bundles/children.py")).unwrap());
    let mut python = Command::new(cpython());
    python.args(["-B", "-m", "unittest", "discover", "tests"]).env("PYTHONPATH", "bundle/source_modules");
    scratch.run(&mut python).exits(0);
    scratch
        .probate("check bundle --tests tests --scratch --explain --deny process")
        .exits(0)
        .says("10 passed");
}

#[test]
fn what_takes_a_true_process_is_never_a_pass() {
    let ran = check(
        &[
            "check_call([P, '-m', 'tool', '2'])",
            "check_call([P, '-m', 'tool', '3'])",
            "call([P, '-O', '-c', ''])",
            "call([P, '-c', ''], env={'PYTHONHASHSEED': '1'})",
            "call([P, '-c', 'import time; time.sleep(9)'], timeout=1)",
            "Popen([P, '-c', 'print(input())'], stdin=PIPE, stdout=PIPE).stdout.readline()",
            "Popen([P, '-c', '']).terminate()",
            "assert call([P, '-c', 'import sqlite3']) == 1",
            "call([P, '-c', ''], preexec_fn=print)",
            "tool.ask()",
            "call([P, '-c', 'open(\"/a\", \"w\")'])",
        ],
        "",
    );
    let ran = ran.gives("pass failed not_run not_run not_run not_run not_run not_run not_run not_run failed");
    assert_eq!(ran.json()["tried"][0]["kind"], "process");
}

#[test]
fn a_child_counts_for_coverage_and_runs_the_mutant() {
    let body = "assert [call([P, '-m', 'tool', it]) for it in '2345'] == [0, 1, 0, 1]";
    let result = check(&[body], "--mutate").exits(0).json();
    assert_eq!(result["coverage"]["never_called"], serde_json::json!(["ask"]));
    let mutation = &result["mutation"];
    assert!(mutation["killed"].as_u64() > Some(0) && mutation["killed"] == mutation["mutants"], "{mutation}");
}
