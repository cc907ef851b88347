//! `check --tests`, and `--scratch`.

use std::{fs, process::Command};

use crate::support::{Ran, Scratch, checkers, cpython, returns_true};

const SOURCE: &str = "def is_even(n):\n    return n % 2 == 0\ndef unused(): pass";

const SOUND: &str = "
import pathlib, unittest, m
class Even(unittest.TestCase):
    @classmethod
    def setUpClass(cls): cls.seen = [int(pathlib.Path('tests/two').read_text())]
    def test_two(self): self.assertIs(m.is_even(self.seen.pop()), True)
    def test_three(self): self.assertIs(m.is_even(self.seen.pop() + 1), False)
";

const FAULTY: &str = "
import unittest
class T(unittest.TestCase):
    def test_a(self): self.assertEqual('CAN' + 'ARY', 1)
    def test_b(self):
        for n in 1, 0:
            with self.subTest(n): 1 / n
    @unittest.skip('later')
    def test_c(self): pass
    @unittest.expectedFailure
    def test_d(self): self.fail()
    @unittest.expectedFailure
    def test_e(self): pass
    def test_f(self): import ssl
    def test_f2(self): __import__('subprocess').run(['true'])
    def test_g(self): self.addCleanup(self.fail)
setattr(T, 'test_h_CAN' + 'ARY', lambda self: None)
";

fn scratch(tests: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::with(&[("m.py", SOURCE)], &[returns_true("is_even") + "\nargs = [0]"]);
    tests
        .iter()
        .chain(&[("two", "2")])
        .for_each(|(name, text)| scratch.write(&format!("tests/{name}"), text));
    scratch
}

fn check(scratch: &Scratch, flags: &str) -> Ran {
    scratch.probate(&format!("check bundle --tests tests --json {flags}"))
}

/// Packs pytest, and gives the flags that use it.
fn with_pytest(scratch: &Scratch) -> String {
    let mut pack = Command::new(env!("CARGO_BIN_EXE_probate"));
    scratch.run(pack.args(["pack", "pytest", "--out", "pytest", "--from"]).arg(checkers())).exits(0);
    "--with pytest/source_modules --scratch --timeout 300".into()
}

#[test]
fn each_test_is_a_probe_with_coverage_and_mutation_and_the_records_verify() {
    let scratch = scratch(&[("test_m.py", SOUND)]);
    let ran = check(&scratch, "--mutate --out out")
        .exits(0)
        .says("test_m.py::Even::test_three")
        .says("could forge");
    let result = ran.json();
    assert_eq!(
        [&result["tests"]["reported_by"], &result["tests"]["origin"], &result["tests"]["framework"]],
        ["subject", "operator", "unittest"]
    );
    assert_eq!(
        (&result["coverage"]["never_called"][0], &result["mutation"]["functions"]),
        (&"unused".into(), &1.into())
    );
    check(&scratch, "--suite suite.toml").gives("pass pass pass");

    let verify =
        |flags: &str| scratch.probate(&format!("verify out/tests_sign_off.json --bundle bundle {flags}"));
    verify("--tests tests").exits(0);
    verify("").exits(3).says("name them with --tests");
    scratch.write("tests/two", "4");
    verify("--tests tests").exits(1).says("the folder of tests has the digest");
}

#[test]
fn only_a_test_that_ran_and_passed_counts_as_passed() {
    let hidden =
        "import unittest\nif False:\n    class T(unittest.TestCase):\n        def test_a(self): pass";
    let scratch = scratch(&[
        ("test_1.py", FAULTY),
        ("test_2.py", "def ("),
        ("test_3.py", "import sqlite3\nsqlite3.connect(0)"),
        ("test_4.py", hidden),
    ]);
    let statuses = "failed failed not_run not_run failed not_run not_run failed pass failed not_run not_run";
    check(&scratch, "").gives(statuses).exits(1).says("test_1.py::T::generated").omits("CANARY");
    scratch
        .probate("check bundle --tests tests")
        .says("| AssertionError: 'CANARY' != 1")
        .says("was skipped")
        .says("no test was collected");
    check(&scratch, "--skip test_1.py::T --skip test_2.py --skip test_3.py --skip test_4.py").exits(3);
    scratch.write("tests/test_m.py", SOUND);
    check(&scratch, "--skip test_1.py --skip test_2.py --skip test_3.py --skip test_4.py").exits(0);
    check(&scratch, "--skip test_1").exits(2);
}

#[test]
fn a_folder_that_gives_no_test_is_no_pass() {
    check(&scratch(&[]), "").exits(2).says("no file called test*.py");
    check(&scratch(&[("test_m.py", "import m")]), "--suite suite.toml").gives("pass not_run").exits(3);
    check(&scratch(&[("test_m.py", SOUND), ("test_n.py", "def test_a(): assert False")]), "")
        .exits(2)
        .says("test_n.py is written for pytest");
    scratch(&[]).probate("check bundle bundle --tests tests").exits(2).says("one bundle at a time");
}

#[test]
fn it_is_the_bundle_that_is_tested_and_not_a_copy_beside_the_tests() {
    let tests = format!("import os, sys\nsys.path.insert(0, os.path.dirname(__file__))\n{SOUND}");
    let scratch = scratch(&[("test_m.py", &tests), ("m.py", SOURCE)]);
    check(&scratch, "").exits(0);
    scratch.replace("bundle/source_modules/m.py", "== 0", "== 1");
    scratch.list_files();
    check(&scratch, "").gives("failed failed");
    scratch.write("tests/other.py", SOURCE);
    scratch.replace("tests/test_m.py", "unittest, m", "unittest, other as m");
    check(&scratch, "").gives("pass pass").exits(3);
}

#[test]
fn the_bundles_own_tests_run_in_place_and_are_marked_as_the_senders() {
    let tests = "import unittest\nfrom .. import is_even\nclass T(unittest.TestCase):\n    def test_a(self): assert (is_even(2), is_even(3)) == (True, False)";
    let scratch = Scratch::with(
        &[("p/__init__.py", SOURCE), ("p/tests/__init__.py", ""), ("p/tests/test_p.py", tests)],
        &[""],
    );
    let result =
        scratch.probate("check bundle --tests bundle/source_modules/p/tests --json --mutate").exits(0).json();
    assert_eq!([&result["tests"]["origin"], &result["claims"]], ["bundle", "sender"]);
    assert_eq!(result["coverage"]["functions_defined"], 2);
}

#[test]
fn pytest_runs_with_its_fixtures_and_parameters() {
    let tests = "
import pytest, m
@pytest.mark.parametrize('n', [2, 'CAN' + 'ARY' and 3], ids=['a', 'CAN' + 'ARY'])
def test_even(n, zero): assert m.is_even(n + zero)
class TestMore:
    def test_raises(self, capsys):
        with pytest.raises(TypeError): m.is_even(print('a'))
        assert capsys.readouterr().out == 'a\\n'
    def test_file(self, tmp_path, cache):
        cache.set('a', 1)
        assert cache.get('a', 0) == 1
        (tmp_path / 'a').write_text('2')
        assert m.is_even(int((tmp_path / 'a').read_text()))
    def test_skip(self): pytest.skip()
    @pytest.mark.xfail
    def test_xfail(self): assert False
    def test_teardown(self, breaks): pass
    def test_dropped(self): pass
    def test_unraisable(self): type('A', (), {'__del__': lambda self: 1 / 0})()
";
    let conftest = "import pytest\n@pytest.fixture(scope='session')\ndef zero(): return 0\n@pytest.fixture\ndef breaks():\n    yield\n    1 / 0\n\
        def pytest_collection_modifyitems(items): items[:] = [it for it in items if it.name != 'test_dropped']";
    let scratch = scratch(&[
        ("test_a.py", tests),
        ("conftest.py", conftest),
        ("test_b.py", "def test_a(): pass\n1 / 0"),
    ]);
    let ran = check(&scratch, &with_pytest(&scratch));
    ran.gives("pass failed pass pass not_run not_run failed pass not_run failed")
        .says("test_a.py::test_even[2]")
        .omits("CANARY");
}

#[test]
fn the_scratch_folder_answers_as_a_real_one_does_and_only_if_it_is_asked_for() {
    let source = fs::read_to_string(crate::support::repository("tests/bundles/scratch_folder.py")).unwrap();
    let probes = |expected: &str| {
        let fresh = "module = 'os'\ncall = 'listdir'\nargs = ['/tmp']\nexpect = [{ equals = [] }]";
        [
            format!("call = 'observe'\nexpect = [{{ equals = {expected} }}]"),
            fresh.into(),
            "call = 'escape'\nexpect = [{ truthy = true }]".into(),
        ]
    };
    let scratch = Scratch::with(&[("m.py", &source)], &probes("[]"));
    let mut python = Command::new(cpython());
    python
        .args(["-B", "-c", "import json, m; print(json.dumps(m.observe()))"])
        .env("PYTHONPATH", "bundle/source_modules");
    scratch
        .write("suite.toml", crate::support::suite(&probes(scratch.run(&mut python).exits(0).stdout.trim())));
    let ran = scratch.check("--scratch --explain --out out").gives("pass pass failed");
    assert_eq!(Vec::from_iter(ran.probes().iter().map(|it| it["refused_writes"].clone())), [0, 0, 1]);
    scratch.probate("verify out/s_sign_off.json --bundle bundle --suite suite.toml").exits(0);
    scratch.check("").gives("failed failed failed");
}

const FAILING: &str = "import unittest\nclass T(unittest.TestCase):\n    def test_x(self): self.fail()";

#[test]
fn a_test_is_found_or_missed_wherever_it_stands() {
    let plain = "import unittest\nclass Base: pass\nclass TestB(Base):\n    def test_two(self): assert False\n\
        class A(unittest.TestCase):\n    def test_a(self): pass";
    let package = format!("from .test_m import Even\n{FAILING}");
    let files =
        [("test_m.py", SOUND), ("test_n.py", plain), ("__init__.py", &package), ("a_tests.py", FAILING)];
    check(&scratch(&files), "")
        .gives("pass pass pass failed failed not_run")
        .says("test_n.py::TestB::test_two");
}

#[test]
fn a_test_that_only_cpython_would_define_or_whose_body_never_runs_is_no_pass() {
    let tests = "import sys, unittest, m
if sys.platform == 'linux':
    class A(unittest.TestCase):
        def test_a(self): self.fail()
if sys.version_info > (3,):
    class B(unittest.TestCase):
        def test_a(self): m.is_even(0)
        async def test_b(self): self.fail()
        def test_c(self): yield self.fail()
class C(unittest.IsolatedAsyncioTestCase):
    async def test_a(self): pass";
    let scratch = scratch(&[("test_m.py", tests)]);
    check(&scratch, "").gives("pass not_run not_run pass not_run").says("test_m.py::A::test_a");
    scratch.write("tests/conftest.py", "");
    let probes = check(&scratch, &with_pytest(&scratch)).probes();
    assert_eq!(probes.iter().filter(|it| it["status"] == "pass").count(), 2);
}

#[test]
fn mixins_helpers_and_made_tests_are_healthy() {
    let tests = "import unittest, m, lent\nfrom data import TWO\n\
        class TestMixin:\n    def test_a(self): assert m.is_even(TWO)\n\
        class T(TestMixin, lent.Base):\n    def test_c(self): pass\n\
        T.test_c_0 = T.test_c\ndel T.test_c";
    let lent = "import unittest\nclass Base(unittest.TestCase):\n    def test_b(self): self.test_a()";
    let package = "def load_tests(loader, tests, pattern): return loader.discover(__path__[0], pattern)";
    let files = [
        ("test_m.py", tests),
        ("lent.py", lent),
        ("data.py", "TWO = 2"),
        ("more/__init__.py", package),
        ("more/test_n.py", SOUND),
    ];
    let scratch = scratch(&files);
    scratch.write("bundle/source_modules/data/a.txt", "");
    scratch.list_files();
    check(&scratch, "").gives("pass pass pass pass pass").exits(0);
}

#[test]
fn a_suites_probe_does_not_hide_that_the_tests_called_nothing() {
    let scratch = scratch(&[("test_m.py", &FAILING.replace("self.fail()", "pass"))]);
    scratch.probate("check bundle --tests tests --suite suite.toml").exits(3).says("called no function");
}

#[test]
fn tests_that_came_with_the_bundle_are_the_senders_though_it_does_not_list_them() {
    let scratch = scratch(&[("test_m.py", SOUND)]);
    scratch.write("bundle/tests/test_m.py", SOUND);
    let result = check(&scratch, "").json();
    assert_eq!([&result["tests"]["origin"], &result["claims"]], ["bundle", "sender"]);
}

#[test]
fn a_gap_that_stops_a_files_import_is_ours() {
    let gap = "from os import O_NONBLOCK";
    check(&scratch(&[("test_1.py", gap), ("test_2.py", gap), ("test_3.py", "1 / 0")]), "")
        .gives("not_run not_run failed");
}

#[test]
fn a_test_with_a_long_or_made_name_runs_and_the_terminal_names_it() {
    let made = format!(
        "{SOUND}    def id(self): return self._testMethodName + 'x' * 2_000_000\nEven.test_made = lambda self: 1 / 0"
    );
    scratch(&[("test_m.py", &made)])
        .probate("check bundle --tests tests")
        .says("2 passed, 1 failed")
        .says("test_m.py test_made");
}

#[test]
fn tokenize_reads_from_the_scratch_folder() {
    let source = "import pathlib, tokenize\ndef f():\n    pathlib.Path('/tmp/a').write_text('a')\n    return tokenize.open('/tmp/a').read() == 'a'";
    crate::support::check(source, &[returns_true("f")], "--scratch").gives("pass");
}

#[test]
fn a_failure_that_may_be_of_a_syntax_errors_wording_is_a_gap_and_never_a_pass() {
    let tests = "import ast, unittest, m
def message(source):
    try: ast.parse(source)
    except SyntaxError as error: return error.msg
message('(')
class T(unittest.TestCase):
    def test_a(self): self.assertEqual(message('a b'), 'invalid syntax'); m.is_even(0)
    def test_b(self): self.assertEqual(message('a b'), 'other words')
    def test_c(self): ast.parse('a b')
    def test_d(self): self.assertIsNotNone(message('a'))
    def test_e(self): message('a b') / 2";
    let scratch = scratch(&[("test_m.py", tests)]);
    check(&scratch, "").gives("pass not_run failed failed failed").says("wording and place of a SyntaxError");
}

#[test]
fn a_standard_module_that_the_subject_lacks_stops_only_the_tests_that_use_it() {
    let tests = format!(
        "import pty\nfrom grp import getgrall\n{SOUND}    def test_x(self): pty.openpty()\n    def test_y(self): assert getgrall"
    );
    let scratch =
        scratch(&[("test_m.py", &tests), ("test_n.py", &format!("import pty\npty.fork()\n{SOUND}"))]);
    check(&scratch, "").gives("pass pass not_run not_run not_run").exits(3).says("the interpreter's gap");
    scratch.write("tests/grp.py", "getgrall = 1");
    check(&scratch, "").gives("pass pass not_run pass not_run");
}

#[test]
fn a_helper_with_a_tests_name_does_not_call_for_pytest() {
    let with = |body: &str| {
        let tests = format!("def test_data():\n    {body}\n{SOUND}    def test_x(self): assert test_data()");
        check(&scratch(&[("test_m.py", &tests)]), "")
    };
    with("return [2]").gives("pass pass pass").exits(0);
    with("assert m.is_even(1)\n    return [2]").exits(2).says("written for pytest");
    with("m.is_even(1)").exits(2).says("written for pytest");
    let namesake = format!("def test_data(): return 1 / 0\n{SOUND}    def test_data(self): pass");
    check(&scratch(&[("test_m.py", &namesake)]), "").exits(2).says("written for pytest");
}

#[test]
fn a_test_that_unsets_home_still_has_one() {
    let test = "    def test_x(self):\n        del os.environ['HOME']\n        assert os.path.expanduser('~/a') == '/home/nobody/a'";
    check(&scratch(&[("test_m.py", &format!("import os\n{SOUND}{test}"))]), "").exits(0);
}

#[test]
fn the_file_of_a_standard_module_is_a_gap_unless_cpython_has_none_either() {
    let tests = "    def test_x(self): unittest.__file__\n    def test_y(self): __import__('sys').__file__";
    check(&scratch(&[("test_m.py", &format!("{SOUND}{tests}"))]), "").gives("pass pass not_run failed");
}

#[test]
fn tests_at_the_top_of_a_project_run_there() {
    let scratch = scratch(&[("test_m.py", &SOUND.replace("tests/two", "two")), ("setup.py", "")]);
    check(&scratch, "").gives("pass pass");
}

#[test]
fn a_test_that_relies_on_an_earlier_one_passes_and_a_second_try_hides_no_fault() {
    let source = "seen = []\ndef first():\n    seen.append(1)\n    return len(seen) > 1\ndef two(): return 2";
    let tests = "import unittest, m
class A(unittest.TestCase):
    @classmethod
    def setUpClass(cls): cls.made = []
    def test_1(self): self.made.append(m.two())
    def test_2(self): self.made.append(self.made[0] * 2)
    def test_3(self): self.assertEqual(self.made, [2, 4])
class B(unittest.TestCase):
    def test_1(self): pass
    def test_2(self): assert m.first()
class C(unittest.TestCase):
    def test_1(self): self.skipTest('')
    def test_2(self): assert m.seen";
    let scratch = Scratch::with(&[("m.py", source)], &[""]);
    scratch.write("tests/test_m.py", tests);
    for flags in [String::new(), with_pytest(&scratch)] {
        if !flags.is_empty() {
            scratch.write("tests/conftest.py", "");
        }
        let ran = check(&scratch, &flags).gives("pass pass pass pass failed not_run failed");
        assert_eq!(ran.json()["tests"]["passed_in_order"], 2);
    }
    fs::remove_file(scratch.path("tests/conftest.py")).unwrap();
    let result = check(&scratch, "--skip test_m.py::B --skip test_m.py::C --mutate").exits(0).json();
    assert_eq!(result["mutation"]["killed"], result["mutation"]["mutants"]);
}

#[test]
fn a_second_try_hides_no_attempt_and_skips_no_earlier_class() {
    let source = "import time\nseen = []\ndef get(): return (seen or time.time() and seen)[0]";
    let tests = "import unittest, m
class A(unittest.TestCase):
    def test_1(self): m.seen.append(1)
    def test_2(self): m.get()
class B(unittest.TestCase):
    def test_1(self): m.seen.append(2)
    def test_2(self): assert m.seen == [2]";
    let scratch = Scratch::with(&[("m.py", source)], &[""]);
    scratch.write("tests/test_m.py", tests);
    assert_eq!(check(&scratch, "").gives("pass pass pass failed").json()["tried"][0]["kind"], "clock");
    check(&scratch, "--deny clock").gives("pass failed pass failed");
}

#[test]
fn capfd_sees_what_reaches_a_descriptor() {
    let tests = "import m, os, subprocess, sys
first = sys.__stderr__
def test_a(capfd):
    print(m.is_even(2)); os.write(sys.stdout.fileno(), b'a'); first.write('b')
    with open(2, 'w', closefd=False) as file: file.write('c')
    with capfd.disabled(): os.write(1, b'd')
    subprocess.run([sys.executable, '-c', 'print(3)'])
    assert capfd.readouterr() == ('True\\na3\\n', 'bc')
def test_b(capfdbinary):
    os.write(2, b'a')
    assert not capfdbinary.readouterr().err";
    let scratch = scratch(&[("test_a.py", tests)]);
    check(&scratch, &with_pytest(&scratch)).gives("pass failed");
}

#[test]
fn what_pytest_itself_reads_is_no_attempt() {
    let tests = "import m, os\ndef test_a(): assert m.is_even(2)\ndef test_b(): assert not os.getenv('A')";
    let scratch = scratch(&[("test_a.py", tests)]);
    check(&scratch, &(with_pytest(&scratch) + " --deny")).gives("pass failed");
    check(&scratch, "--with pytest/source_modules --timeout 300 --deny")
        .gives("pass failed")
        .omits("readline");
}
