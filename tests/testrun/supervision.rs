//! Once a run has started there is always a receipt, and no process is left.

use std::{
    fs,
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};

use crate::project::{PROBATE, Project, read_json};

/// Both the runner and its child ignore TERM, and the child has a session of its own.
const STUBBORN: &str = "signal.signal(signal.SIGTERM, signal.SIG_IGN)
child = subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(120)'], start_new_session=True)
with open('../next', 'w') as f: print(os.getppid(), os.getpid(), child.pid, file=f)
os.rename('../next', '../pids')
time.sleep(120)";

pub fn eventually(holds: impl Fn() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(60), "it never came about");
        thread::sleep(Duration::from_millis(20));
    }
}

/// Returns `probate`, and the sidecar, the runner and the runner's child.
fn start(project: &mut Project) -> (Child, [Pid; 3]) {
    project.plan();
    let probate = project.run_command().stdout(Stdio::piped()).spawn().unwrap();
    eventually(|| project.path("pids").exists());
    let pids = fs::read_to_string(project.path("pids")).unwrap();
    let pids: Vec<Pid> = pids.split_whitespace().map(|pid| Pid::from_raw(pid.parse().unwrap())).collect();
    (probate, pids.try_into().unwrap())
}

fn is_gone(pid: Pid) -> bool {
    fs::read_to_string(format!("/proc/{pid}/stat")).map_or(true, |stat| stat.contains(") Z "))
}

#[test]
fn a_timeout_leaves_no_descendant() {
    let mut project = Project::with_test(STUBBORN);
    project.request["timeoutSeconds"] = 4.into();
    let (probate, pids) = start(&mut project);
    let receipt = project.receipt(&probate.wait_with_output().unwrap());
    receipt.assert_unknown("TIMED_OUT");
    assert_eq!(receipt.column("tests", "state"), ["TIMED_OUT"]);
    assert_eq!(receipt.json["execution"]["retiredProcesses"], 1);
    assert!(pids.into_iter().all(is_gone));
}

#[test]
fn an_interruption_leaves_no_descendant() {
    for signal in [Signal::SIGINT, Signal::SIGTERM] {
        let mut project = Project::with_test(STUBBORN);
        let (probate, pids) = start(&mut project);
        kill(Pid::from_raw(probate.id() as i32), signal).unwrap();
        let receipt = project.receipt(&probate.wait_with_output().unwrap());
        receipt.assert_unknown("INTERRUPTED");
        assert_eq!(receipt.column("tests", "state"), ["INTERRUPTED"]);
        assert!(pids.into_iter().all(is_gone));
    }
}

#[test]
fn when_probate_is_killed_the_reservation_stands_and_the_sidecar_retires_the_rest() {
    let mut project = Project::with_test(STUBBORN);
    let (mut probate, pids) = start(&mut project);
    probate.kill().unwrap();
    probate.wait().unwrap();
    eventually(|| pids.into_iter().all(is_gone));
    let receipt = read_json(&project.path("receipt.json"));
    assert_eq!(receipt["verdict"], "UNKNOWN");
    assert_eq!(receipt["observation"]["problems"][0]["code"], "NOT_JUDGED");
}

#[test]
fn a_crash_of_the_sidecar_is_unknown() {
    let mut project = Project::with_test(STUBBORN);
    let (probate, [sidecar, runner, child]) = start(&mut project);
    kill(sidecar, Signal::SIGKILL).unwrap();
    project.receipt(&probate.wait_with_output().unwrap()).assert_unknown("SUPERVISION_FAILED");
    eventually(|| is_gone(runner));
    let _ = kill(child, Signal::SIGKILL);
}

#[test]
fn an_orphan_that_exits_is_reaped_while_the_tests_run() {
    let body = "pid = int(subprocess.check_output(['/bin/sh', '-c', '/bin/sleep 0.1 >&- & echo $!']))\n\
                while os.path.exists(f'/proc/{pid}'): time.sleep(0.01)";
    let mut project = Project::with_test(body);
    project.request["timeoutSeconds"] = 30.into();
    assert_eq!(project.run().verdict(), "PASSED");
}

/// A limit on file size fails a write as a full disk does, and needs no root.
#[test]
fn a_write_that_fails_is_never_a_pass() {
    let mut noisy = Project::with_test("print('x' * 200000)");
    let mut many = Project::with_test("pass");
    let tests = "import unittest\nclass T(unittest.TestCase): pass\nfor n in range(600): setattr(T, f'test_{n}', lambda self: None)";
    crate::project::write(&many.root.join("test_x.py"), tests);
    many.draft();
    for (project, code) in [(&mut noisy, "SUPERVISION_FAILED"), (&mut many, "NOT_JUDGED")] {
        project.plan();
        let mut limited = Command::new("bash");
        limited
            .args(["-c", r#"ulimit -f 64; exec "$@""#, "bash", PROBATE])
            .args(project.run_command().get_args());
        project.receipt(&limited.current_dir(project.folder.path()).output().unwrap()).assert_unknown(code);
    }
}
