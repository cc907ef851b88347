//! `confine: true`. Every file and server that a test reaches for is one that it made itself.

use std::{
    fs,
    net::TcpListener,
    os::unix::{
        fs::{PermissionsExt, chown, symlink},
        net::UnixListener,
        process::CommandExt,
    },
    path::Path,
    process::{Command, Stdio},
};

use nix::{
    sys::signal::{Signal, kill},
    unistd::{Pid, geteuid},
};
use serde_json::json;

use crate::{
    project::{PROBATE, Project, read_json, sha256, stderr, tree, write},
    supervision::eventually,
};

const ORDINARY: &str = "\
import http.server, multiprocessing, os, pathlib, pty, subprocess, sys, tempfile, threading, unittest, urllib.request
class T(unittest.TestCase):
    def test_temporary_files(self):
        for folder in (None, '/tmp', '/dev/shm'):
            with tempfile.TemporaryDirectory(dir=folder) as name:
                os.mkdir(name + '/a')
                pathlib.Path(name, 'file').write_text('x')
                os.rename(name + '/file', name + '/a/file')
    def test_multiprocessing(self):
        with multiprocessing.Pool(2) as pool: self.assertEqual(pool.map(abs, [-1, -2]), [1, 2])
        with multiprocessing.Manager() as manager: self.assertEqual(list(manager.list([1])), [1])
    def test_pseudo_terminal(self):
        ours, theirs = pty.openpty()
        os.write(theirs, b'x')
        self.assertEqual(os.read(ours, 1), b'x')
    def test_loopback_server(self):
        server = http.server.HTTPServer(('127.0.0.1', 0), http.server.SimpleHTTPRequestHandler)
        threading.Thread(target=server.handle_request).start()
        self.assertEqual(urllib.request.urlopen(f'http://127.0.0.1:{server.server_port}/').status, 200)
    def test_streams(self):
        subprocess.run(['/bin/sh', '-c', 'echo x >/dev/null && echo x >/dev/stderr'], check=True)
";

fn confined(mut project: Project) -> Project {
    project.request["confine"] = true.into();
    project
}

fn drafted(runner: &str, files: &[(&str, &str)]) -> Project {
    let mut project = Project::new(runner, files.iter().copied());
    project.draft();
    confined(project)
}

#[track_caller]
fn assert_passes(mut project: Project) -> serde_json::Value {
    let receipt = project.run();
    assert_eq!(receipt.verdict(), "PASSED", "{}", receipt.summary);
    receipt.json["execution"].clone()
}

/// Each statement succeeds in an ordinary run, and raises `OSError` in a confined one.
#[track_caller]
fn assert_denied(statements: &[&str], prepare: impl Fn(&Project)) {
    for (confine, check) in [(false, "if True"), (true, "with self.assertRaises(OSError)")] {
        let body: String = statements.iter().map(|it| format!("{check}: {it}\n")).collect();
        let mut project = Project::with_test(&format!("import socket\n{body}"));
        project.request["confine"] = confine.into();
        prepare(&project);
        assert_passes(project);
    }
}

#[test]
fn ordinary_suites_pass_and_the_receipt_says_what_held_them() {
    let with_fixture = format!("{ORDINARY}def test_tmp_path(tmp_path): (tmp_path / 'a').write_text('x')\n");
    let project = drafted("pytest", &[("test_x.py", &with_fixture)]);
    let report_dir = project.path("out");
    let confinement = &assert_passes(project)["confinement"];
    assert_eq!(confinement["namespaces"], json!(["user", "mount", "pid", "network", "ipc"]));
    assert_eq!(confinement["writable"], json!([report_dir]));
    assert_passes(drafted("node-test", &[("a.test.js", "require('node:test')('a', () => {});")]));
}

#[test]
fn cargo_can_write_the_lock_file_that_its_profile_declares() {
    let manifest = "[package]\nname = 'a'\nversion = '0.1.0'\nedition = '2021'\n";
    let mut project = drafted("cargo-test", &[("Cargo.toml", manifest), ("src/lib.rs", "#[test] fn a() {}")]);
    let receipt = project.run();
    assert_eq!(receipt.verdict(), "PASSED", "{}", receipt.summary);
    assert!(fs::read_to_string(project.root.join("Cargo.lock")).unwrap().contains("name = \"a\""));
}

#[test]
fn a_declared_place_that_is_a_link_opens_nothing_up() {
    let manifest = "[package]\nname = 'a'\nversion = '0.1.0'\nedition = '2021'\n";
    let mut project = drafted("cargo-test", &[("Cargo.toml", manifest), ("src/lib.rs", "#[test] fn a() {}")]);
    write(&project.path("other"), "");
    symlink("../other", project.root.join("Cargo.lock")).unwrap();
    assert_eq!(project.run().verdict(), "UNKNOWN");
    assert_eq!(fs::read(project.path("other")).unwrap(), b"");
}

#[test]
fn the_operator_can_open_named_places_and_no_others() {
    let tests = "import pytest\ndef test_a():\n    for name in ('a.txt', 'out/a', 'deep/er/a.xml', '../kept/a'): open(name, 'w').write('x')\n    \
                 for name in ('other', 'deep/other', '../other'): pytest.raises(OSError, open, name, 'w')\n";
    let project = Project::new("pytest", [("test_x.py", tests)]);
    let (kept, run) = (project.path("kept"), "-- python -B -m pytest -pno:cacheprovider");
    project.expect(&format!("test --confine {run}"), 1, "Read-only");
    let mut command = project.typed();
    command
        .args(
            "--confine --writes a.txt --writes out --writes unused/ --writes deep/er/a.xml --writes"
                .split(' '),
        )
        .arg(&kept);
    let output = command.args(run.split(' ')).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    for path in [project.root.join("out/a"), project.root.join("deep/er/a.xml"), kept.join("a")] {
        assert_eq!(fs::read(path).unwrap(), b"x");
    }
    assert!(!project.root.join("unused").exists());
    for (place, why) in [(".", "must not change"), ("/", "must not change"), ("../x", "without `*` or `..`")]
    {
        project.expect(&format!("test --confine --writes {place} {run}"), 2, why);
    }
}

#[test]
fn a_project_cannot_open_a_place_and_a_link_does_not_open_a_pinned_file() {
    let project = Project::new("pytest", [("test_x.py", "def test_a(): open('../kept/a', 'w')\n")]);
    write(&project.path("kept/a"), "x");
    let suite = format!(
        "[[suite]]\nname = 'a'\ncommand = 'pytest'\nwrites = ['{}']\n",
        project.path("kept").display()
    );
    write(&project.root.join("probate.toml"), &suite);
    project.expect("test --all --confine", 1, "Read-only");

    symlink("../kept/a", project.root.join("data")).unwrap();
    let mut command = project.typed();
    command.args(["--confine", "--writes"]).arg(project.path("kept")).args(["--", "pytest"]);
    assert_eq!(command.output().unwrap().status.code(), Some(1));
    assert_eq!(fs::read(project.path("kept/a")).unwrap(), b"x");
}

#[test]
fn a_typed_command_gets_a_temporary_folder_that_it_can_write() {
    let tests = "import os, unittest\nclass T(unittest.TestCase):\n    \
                 def test_a(self): open(os.environ['TMPDIR'] + '/scratch', 'w').close()\n";
    let project = Project::new("unittest", [("test_x.py", tests)]);
    project.expect("test --confine -- python3 -B -m unittest", 0, "PASSED");
    assert!(!project.path("scratch").exists());
    // Without confinement it is the operator's own.
    project.expect("test -- python3 -B -m unittest", 0, "PASSED");
    assert!(project.path("scratch").exists());
}

#[test]
fn nothing_else_can_be_written() {
    let writes = [
        "open('new', 'w')",
        "open('../new', 'w')",
        "open('../other', 'a')",
        "os.truncate('../other', 0)",
        "os.chmod('../other', 0o600)",
        "os.utime('../other')",
        "os.link('../other', OUT + '/second-name')",
        "os.remove('../other')",
    ];
    assert_denied(&writes, |project| write(&project.path("other"), "kept"));
}

#[test]
fn the_runner_has_no_capability_and_no_writable_way_back() {
    assert_passes(confined(Project::with_test(
        "status = open('/proc/self/status').read()
for line in ('CapEff:\\t' + '0' * 16, 'CapBnd:\\t' + '0' * 16, 'NoNewPrivs:\\t1'): self.assertIn(line, status)
for path in ('/', '/proc/self/exe', '/proc/sys', '/dev/null'): self.assertTrue(os.statvfs(path).f_flag & os.ST_RDONLY, path)
self.assertEqual((os.getppid(), os.getsid(0)), (1, 1))
with self.assertRaises(PermissionError): os.readlink('/proc/1/exe')",
    )));
}

#[test]
fn a_descriptor_that_the_operator_left_open_is_not_inherited() {
    let mut project = confined(Project::with_test("with self.assertRaises(OSError): os.write(77, b'x')"));
    project.plan();
    let mut shell = Command::new("bash");
    shell.args(["-c", r#"exec "$@" 77>left-open"#, "bash", PROBATE]).args(project.run_command().get_args());
    let receipt = project.receipt(&shell.current_dir(project.folder.path()).output().unwrap());
    assert_eq!(receipt.verdict(), "PASSED", "{}", receipt.summary);
}

#[test]
fn a_server_on_the_hosts_loopback_is_out_of_reach() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    assert_denied(&[&format!("socket.create_connection(('127.0.0.1', {port}))")], |_| {});
    let only_loopback = "import socket\nself.assertEqual(open('/proc/net/route').readlines()[1:], [])";
    assert_passes(confined(Project::with_test(only_loopback)));
}

#[test]
fn a_named_socket_of_the_host_is_denied_exactly_if_the_receipt_says_so() {
    let mut project =
        confined(Project::with_test("import socket\nsocket.socket(socket.AF_UNIX).connect('../socket')"));
    let server = UnixListener::bind(project.path("socket")).unwrap();
    server.set_nonblocking(true).unwrap();
    let receipt = project.run();
    assert_eq!(receipt.json["execution"]["confinement"]["hostSocketsDenied"], server.accept().is_err());
}

/// The runner and its child ignore TERM.
const STUBBORN: &str = "signal.signal(signal.SIGTERM, signal.SIG_IGN)
subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(120)'], start_new_session=True)
open(OUT + '/started', 'w')\n";

fn descendants(pid: u32) -> Vec<u32> {
    let tasks = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let lists: String =
        tasks.filter_map(|task| fs::read_to_string(task.path().join("children")).ok()).collect();
    let children = lists.split_whitespace().map(|child| child.parse().unwrap());
    children.flat_map(|child| [child].into_iter().chain(descendants(child))).collect()
}

#[test]
fn nothing_survives_a_sigkill_of_the_sidecar() {
    let mut project = confined(Project::with_test(&format!("{STUBBORN}time.sleep(120)")));
    project.plan();
    let mut probate = project.run_command().stdout(Stdio::null()).spawn().unwrap();
    eventually(|| project.path("out/started").exists());
    let family = descendants(probate.id());
    assert_eq!(
        family.len(),
        5,
        "the sidecar, the namespace_parent, the namespace_init, the runner and its child"
    );
    // Stopped, `probate` cannot be what ends them.
    kill(Pid::from_raw(probate.id() as i32), Signal::SIGSTOP).unwrap();
    kill(Pid::from_raw(family[0] as i32), Signal::SIGKILL).unwrap();
    let is_gone =
        |pid| fs::read_to_string(format!("/proc/{pid}/stat")).map_or(true, |it| it.contains(") Z "));
    eventually(|| family.iter().all(is_gone));
    kill(Pid::from_raw(probate.id() as i32), Signal::SIGCONT).unwrap();
    assert_eq!(probate.wait().unwrap().code(), Some(3));
}

#[test]
fn exit_statuses_signals_timeouts_and_leftovers_are_seen_through_the_cell() {
    assert_eq!(assert_passes(confined(Project::with_test(STUBBORN)))["retiredProcesses"], 1);
    assert_eq!(confined(Project::with_test("self.fail()")).run().verdict(), "FAILED");
    confined(Project::with_test("os.kill(os.getpid(), 9)")).run().assert_unknown("SIGNALLED");
    let mut project = confined(Project::with_test(&format!("{STUBBORN}time.sleep(120)")));
    project.request["timeoutSeconds"] = 4.into();
    let receipt = project.run();
    receipt.assert_unknown("TIMED_OUT");
    assert_eq!(receipt.json["execution"]["retiredProcesses"], 1);
}

#[test]
fn confinement_is_part_of_the_plan_only_where_it_is_asked_for() {
    let mut project = Project::with_test("pass");
    let digests = [json!(null), json!(false), json!(true)].map(|confine| {
        project.request["confine"] = confine;
        project.plan();
        (project.approve.clone(), read_json(&project.path("plan.json"))["request"].get("confine").is_some())
    });
    assert_eq!(digests[0], digests[1]);
    assert!(!digests[0].1 && digests[2].1 && digests[0].0 != digests[2].0);
}

/// The limit is set in a user namespace of the test's own, and holds only there.
#[test]
fn a_system_without_user_namespaces_refuses_and_leaves_nothing() {
    let mut project = confined(Project::with_test("open('../ran', 'w')"));
    project.plan();
    let before = tree(project.folder.path());
    let script = r#"echo 0 >/proc/sys/user/max_user_namespaces && exec "$@""#;
    let mut limited = Command::new("unshare");
    limited
        .args(["--map-root-user", "sh", "-c", script, "sh", PROBATE])
        .args(project.run_command().get_args());
    let output = limited.current_dir(project.folder.path()).output().unwrap();
    assert_eq!(output.status.code(), Some(2), "{}", stderr(&output));
    assert!(stderr(&output).contains("cannot confine the run: making namespaces"), "{}", stderr(&output));
    assert_eq!(tree(project.folder.path()), before);
}

/// As root this drops to `nobody`, with the system's Python and copies of the binaries that it can read.
#[test]
fn an_unprivileged_user_is_confined_too() {
    let test = format!("{ORDINARY}    def test_root(self): self.assertRaises(OSError, open, 'new', 'w')\n");
    let mut project = Project::new("unittest", [("test_x.py", test.as_str())]);
    project.executable = "/usr/bin/python3".into();
    project.executable_sha256 = sha256(fs::read(&project.executable).unwrap());
    project.draft();
    let mut project = confined(project);
    project.plan();
    let mut command = Command::new(project.path("probate"));
    command.args(project.run_command().get_args()).current_dir(project.folder.path());
    if geteuid().is_root() {
        for path in tree(project.folder.path()).iter().map(AsRef::as_ref).chain([project.folder.path()]) {
            chown::<&Path>(path, Some(65534), Some(65534)).unwrap();
        }
        command.uid(65534).gid(65534);
    }
    // Copied by another process: a descriptor open for writing here could leak to a child, and block the start.
    let sidecar = env!("CARGO_BIN_EXE_probate-sidecar");
    assert!(
        Command::new("cp").args([PROBATE, sidecar]).arg(project.folder.path()).status().unwrap().success()
    );
    fs::set_permissions(project.folder.path(), fs::Permissions::from_mode(0o755)).unwrap();
    let receipt = project.receipt(&command.output().unwrap());
    assert_eq!(receipt.verdict(), "PASSED", "{}", receipt.summary);
}
