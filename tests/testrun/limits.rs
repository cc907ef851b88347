//! Each limit of a test run, at its value and just above it. The kernel caps every process at 3 GiB of data and
//! two minutes of processor time.

use std::{
    fs,
    process::{Command, Output},
};

use serde_json::json;

use crate::project::{Project, Receipt, Setup, stderr};

const MIB: usize = 1 << 20;

fn capped(command: &Command) -> Output {
    Command::new("sh")
        .args(["-c", r#"ulimit -d 3145728 && ulimit -t 120 && exec "$@""#, "sh"])
        .arg(command.get_program())
        .args(command.get_args())
        .current_dir(command.get_current_dir().unwrap())
        .output()
        .unwrap()
}

/// A Python program that speaks TAP.
fn speaking(program: &str) -> Project {
    let setup = Setup {
        executable: Some("{tools}/python/bin/python".into()),
        flags: Some(vec!["--arg=t.py".into()]),
        ..Setup::default()
    };
    let mut project = Project::with_setup("tap", [("t.py", program)], setup);
    project.draft();
    project
}

fn run(mut project: Project) -> Receipt {
    project.plan();
    project.receipt(&capped(&project.run_command()))
}

#[track_caller]
fn assert_limit(project: impl Fn(usize) -> Project, limit: usize, code: &str, naming: &str) {
    let receipt = run(project(limit));
    assert_eq!(receipt.verdict(), "PASSED", "{}", receipt.summary);
    let receipt = run(project(limit + 1));
    receipt.assert_unknown(code);
    assert!(receipt.summary.contains(naming), "{}", receipt.summary);
}

#[test]
fn the_size_of_a_request() {
    let project = speaking("");
    let (plan, text) = (project.plan_command(), project.request.to_string());
    for (len, code) in [(16 * MIB + 1, 2), (16 * MIB, 0)] {
        fs::write(project.path("request.json"), text.clone() + &" ".repeat(len - text.len())).unwrap();
        let output = capped(&plan);
        assert_eq!(output.status.code(), Some(code), "{}", stderr(&output));
        assert_eq!(stderr(&output).contains("16 MiB"), code == 2);
    }
}

#[test]
fn the_timeout() {
    let mut project = speaking("");
    for (seconds, code) in [(0, 2), (604_801, 2), (604_800, 0)] {
        project.request["timeoutSeconds"] = json!(seconds);
        let output = capped(&project.plan_command());
        assert_eq!(output.status.code(), Some(code), "{}", stderr(&output));
        assert_eq!(stderr(&output).contains("timeoutSeconds"), code == 2);
    }
}

#[test]
fn the_size_of_the_reports() {
    let project = |len| speaking(&format!("print('1..1\\nok\\n'.ljust({len} - 1, '#'))"));
    assert_limit(project, 256 * MIB, "REPORT_TOO_LARGE", "256 MiB");
}

#[test]
fn the_number_of_reports() {
    let project = |count| {
        let mut project = speaking(&format!(
            "import os\nos.chdir(os.environ['PROBATE_REPORT_DIR'] + '/reports')\n\
             for n in range({count}):\n    with open(f'{{n}}.tap', 'w') as f: f.write('1..1\\nok\\n')"
        ));
        project.request["expectedTests"] = (0..count).map(|n| format!("reports/{n}.tap::1")).collect();
        project
    };
    assert_limit(project, 100_000, "REPORT_TOO_LARGE", "100000 files");
}

#[test]
fn the_number_of_tests() {
    let project = |count| {
        speaking(&format!("print('1..{count}', *(f'ok - t{{n}}' for n in range({count})), sep='\\n')"))
    };
    assert_limit(project, 500_000, "TOO_MANY_TESTS", "500000 tests");
}
