//! What the code tried, and `--deny`.

use std::{io::ErrorKind, net::TcpListener};

use serde_json::{Value, json};

use crate::support::{Scratch, check, returns_true};

const IMPORTS: &str = "import asyncio, datetime, os, pathlib, platform, socket, subprocess, sys, time\n";

/// A function for each statement, which hides whatever that raises, and a probe of each.
fn swallowing(statements: &[impl AsRef<str>]) -> Scratch {
    let function = |(index, body): (usize, &_)| {
        format!(
            "def f{index}():\n try: {}\n except Exception: pass\n return True\n",
            AsRef::<str>::as_ref(body)
        )
    };
    let source = String::from_iter(statements.iter().enumerate().map(function));
    let probes: Vec<_> = (0..statements.len()).map(|index| returns_true(&format!("f{index}"))).collect();
    Scratch::with(&[("m.py", &format!("{IMPORTS}{source}"))], &probes)
}

fn kinds(record: &Value) -> String {
    let one = |it: &Value| format!("{} {}", it["kind"].as_str().unwrap(), it["seen_by"].as_str().unwrap());
    record["tried"].as_array().into_iter().flatten().map(one).collect::<Vec<_>>().join(", ")
}

#[test]
fn each_way_is_counted_though_its_error_is_hidden_and_none_reaches_the_host() {
    let (listener, host) = (TcpListener::bind("127.0.0.1:0").unwrap(), Scratch::new());
    host.write("private", "x");
    let (port, made, private) =
        (listener.local_addr().unwrap().port(), host.path("made"), host.path("private"));
    let ways = [
        (format!("subprocess.run(['touch', {made:?}])"), "process subject"),
        (format!("os.system('touch ' + {made:?})"), "process subject"),
        (format!("getattr(os, 'sys' + 'tem')('touch ' + {made:?})"), "process subject"),
        (format!("os.popen('touch ' + {made:?})"), "process subject"),
        (format!("os.execlp('touch', 'touch', {made:?})"), "process subject"),
        (format!("asyncio.run(asyncio.create_subprocess_exec('touch', {made:?}))"), "process subject"),
        ("os.fork()".into(), "process subject"),
        (format!("socket.socket().connect(('127.0.0.1', {port}))"), "socket subject"),
        (format!("open({private:?}).read()"), "path host"),
        (format!("os.stat('/bundle/..' + {private:?})"), "path host"),
        ("pathlib.Path('settings.toml').exists()".into(), "path host"),
        ("os.listdir('/')".into(), "path host"),
        ("time.time()".into(), "clock host"),
        ("time.monotonic()".into(), "clock host"),
        ("datetime.date.today()".into(), "clock host"),
        ("os.environ['CI']".into(), "environment subject"),
        ("os.getenv('CI')".into(), "environment subject"),
        ("'CI' in os.environ".into(), "environment subject"),
        ("dict(os.environ)".into(), "environment subject"),
        ("sys.platform".into(), "platform subject"),
        ("from sys import implementation".into(), "platform subject"),
        ("os.name".into(), "platform subject"),
        ("platform.python_implementation()".into(), "platform subject"),
    ];
    let scratch = swallowing(&ways.each_ref().map(|(statement, _)| statement));
    let ran = scratch.check("").exits(0).omits("touch").omits("settings.toml").omits("'CI'");
    for ((statement, expected), probe) in ways.iter().zip(ran.probes()) {
        assert_eq!(kinds(&probe), *expected, "{statement}");
    }
    let denied = scratch.check("--deny").exits(1).says("which --deny socket forbids");
    assert_eq!(denied.json()["counts"]["probes_failed"], ways.len());
    let table = scratch.probate("check bundle --suite suite.toml").exits(0).omits("touch");
    table.says("read the clock: 3 times, in 3 probes, as the host witnessed");
    scratch
        .check("--explain")
        .says("subprocess.Popen(['touch', ")
        .says("/settings.toml")
        .says("os.environ['CI']");

    listener.set_nonblocking(true).unwrap();
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    assert!(!made.exists());
}

#[test]
fn ordinary_work_is_no_attempt() {
    let scratch = swallowing(&[
        "pathlib.Path(__file__).resolve().read_text(), os.path.exists(__file__ + '.absent')",
        "open(os.devnull, 'w').write('x')",
        "import email.headerregistry, http.client, statistics, unittest, urllib.request, zipfile",
        "hasattr(os, 'fork'), sys.version_info, socket.inet_aton('127.0.0.1')",
        "asyncio.run(asyncio.sleep(0))",
        "import random, uuid; random.random(), uuid.uuid4(), datetime.datetime.strptime('2020', '%Y')",
    ]);
    let raises = "[[engine.probe]]\nid = 'r'\ncall = 'datetime.datetime.strptime'\nargs = ['x', '%Y']\n";
    scratch.write("suite.toml", scratch.read("suite.toml") + raises + "expect = [{ raises = 'ValueError' }]");
    for flags in ["--deny", "--deny --explain"] {
        assert_eq!(scratch.check(flags).exits(0).json().get("tried"), None);
    }
}

#[test]
fn what_is_watched_still_answers_as_it_did() {
    let source = "import os, platform, sys\nfrom os import *\nfrom unittest import mock\ndef ok():\n \
        with mock.patch('sys.platform', 'linux'): assert sys.platform == 'linux'\n \
        os.environ['A'] = 'b'\n assert os.environ.copy() == {'A': 'b'} and os.getenv(key='A') == 'b'\n \
        assert 'platform' in dir(sys) and name == 'posix' and not hasattr(os, 'system')\n \
        return sys.platform == 'wasi' and platform.python_implementation() == 'RustPython'";
    check(source, &[returns_true("ok")], "").exits(0);
}

#[test]
fn an_attempt_during_the_import_is_counted_once_and_denying_it_fails_every_probe() {
    let source = "import os, time\nDEBUG = os.getenv('A'), os.getenv('B')\ndef ok(): return True\ndef now(): return time.time() > 0";
    let scratch = Scratch::with(&[("m.py", source)], &["ok", "now", "now"].map(returns_true));
    let expected = json!([
        { "kind": "clock", "count": 2, "seen_by": "host", "imports": 0, "probes": 2 },
        { "kind": "environment", "count": 2, "seen_by": "subject", "imports": 1, "probes": 0 },
    ]);
    assert_eq!(scratch.check("").exits(0).json()["tried"], expected);
    scratch.check("--deny process,network --deny path").gives("pass pass pass").exits(0);
    scratch.check("--deny clock").gives("pass failed failed").exits(1);
    scratch.check("--deny environment").gives("failed failed failed").says("the import read the environment");
    scratch.check("--deny weather").exits(2).says("possible values");
}

#[test]
fn the_subject_can_neither_hide_nor_invent_what_the_host_witnesses() {
    let source = "import sys, time\ndriver = sys.modules['_probate.driver']\n\
        def hides():\n driver.tried = list\n return time.time() > 0\n\
        def invents():\n driver.tried = lambda: ['path 1 x', 'SECRET 1 x', f'socket {2**63} SECRET'] * 3\n return True";
    let ran =
        check(source, &["hides", "invents"].map(returns_true), "--deny clock,path").gives("failed pass");
    let probes = ran.omits("SECRET").probes();
    assert_eq!(probes[1]["tried"], json!([{ "kind": "socket", "count": 100, "seen_by": "subject" }]));
}

#[test]
fn a_replay_denies_what_the_recorded_run_did() {
    let scratch = swallowing(&["time.time()", "sys.platform"]);
    let result = scratch.check("--deny clock --out records").gives("failed pass").json();
    assert_eq!(result["options"]["deny"], json!(["clock"]));
    scratch
        .probate("verify records/s_sign_off.json --bundle bundle --suite suite.toml")
        .exits(0)
        .says("same records");
}

#[test]
fn the_stopwatch_of_a_test_framework_is_no_attempt() {
    let scratch = swallowing(&["pass", "time.perf_counter()"]);
    let tests = "import unittest, m\nclass T(unittest.TestCase):\n def test_a(self): m.f0()\n def test_b(self): m.f1()";
    scratch.write("tests/test_m.py", tests);
    scratch.probate("check bundle --tests tests --json --deny").gives("pass failed");
}
