//! `record`.

use crate::support::{Scratch, suite};

const SOURCE: &str = r#"
import dataclasses, datetime, decimal, random, sys
class Bad(ValueError): pass
class Opaque: pass
class Invalid:
    def __bool__(self): return False
@dataclasses.dataclass
class Point:
    x: int
def make(source): return eval(source)
def half(text):
    if not text.isdigit(): raise Bad(text)
    return int(text) // 2
"#;

const TODO: &str = "expect = [{ todo = '' }]";

fn scratch(probes: &[impl AsRef<str>]) -> Scratch {
    let scratch = Scratch::with(&[("m.py", SOURCE)], &[""]);
    std::fs::remove_file(scratch.path("suite.toml")).unwrap();
    scratch.write("draft.toml", suite(probes));
    scratch
}

fn making(source: &str) -> String {
    format!("call = 'make'\nargs = ['{source}']\n{TODO}")
}

const RECORD: &str = "record bundle --suite draft.toml --out suite.toml";

#[test]
fn each_kind_of_answer_becomes_an_expectation_that_holds() {
    let answers = [
        (r#"[None, (1, 2.5), {3}, b"\0", 2**70, {1: "\x1b"}]"#, r#"{ "$int" = "1180591620717411303424" }"#),
        (r#"{"$state": True}"#, r#"equals = { "$dict" = [["$state", true]] }"#),
        ("Point(1)", "equals = { x = 1 }"),
        ("datetime.date(2020, 1, 2)", "equals = 2020-01-02"),
        (r#"decimal.Decimal("1.10")"#, r#"{ type = "Decimal", repr = "Decimal('1.10')" }"#),
        ("Opaque()", r#"[{ type = "Opaque", truthy = true }]"#),
        ("Invalid()", r#"[{ type = "Invalid", truthy = false }]"#),
        ("list(range(5000))", r#"{ type = "list", truthy = true, len = 5000 }"#),
        ("(n for n in [7, 8])", "equals = [7, 8]"),
        (r#"float("nan")"#, "equals = nan"),
        (r#"half("x")"#, r#"{ raises = "Bad" }"#),
        ("sys.exit(4)", r#"{ raises = "SystemExit", at = "/code", equals = 4 }"#),
    ];
    let scratch = scratch(&answers.map(|(source, _)| making(source)));
    scratch.probate(RECORD).exits(0).says("12 probes of the sender's own behaviour");
    let recorded = scratch.read("suite.toml");
    answers.iter().for_each(|(_, expected)| assert!(recorded.contains(expected), "{expected} in {recorded}"));
    assert!(!recorded.contains('\x1b'));
    assert_eq!(scratch.check("").exits(0).json()["claims"], "sender");
    scratch.probate(RECORD).exits(2).says("already exists");
}

#[test]
fn rows_are_filled_one_by_one_and_all_else_stays_as_it_was_written() {
    let complete = "call   = 'half' # mine\nargs = ['4']\nexpect = [{ equals = 2 }]\n\n# Between.";
    let rows = "# Within.\ncall = 'half'\nrows = [{ args = ['8'] }, { id = 'x', args = ['x'] }]\n[[engine.probe.expect]]\ntodo = ''";
    let narrowed = "call = 'make'\nargs = ['[5, 6]']\nexpect = [{ len = 2 }, { at = '/1', todo = '' }]";
    let scratch = scratch(&[complete, rows, narrowed]);
    scratch.write("draft.toml", scratch.read("draft.toml").replace('\n', "\r\n"));
    scratch.probate(RECORD).exits(0);
    let recorded = scratch.read("suite.toml").replace("\r\n", "\n");
    for part in [
        complete,
        "# Within.",
        r#"{ args = ["8"], expect = [{ equals = 4 }] }"#,
        r#"[{ len = 2 }, { at = "/1", equals = 6 }]"#,
    ] {
        assert!(recorded.contains(part), "{part} in {recorded}");
    }
    scratch.check("").gives("pass pass pass pass");
    scratch.replace("bundle/source_modules/m.py", "// 2", "// 4");
    scratch.probate("record bundle --suite draft.toml").exits(1).says("nothing was recorded");
    scratch.list_files();
    scratch.check("").gives("failed failed pass pass");
    scratch.probate("record bundle --suite suite.toml").exits(2).says("nothing to record");
}

#[test]
fn what_has_no_steady_answer_keeps_its_todo() {
    let sources =
        ["1", "datetime.date.today()", "random.random()", r#"open("/x", "w")"#, r#"__import__("ssl")"#];
    let scratch = scratch(&sources.map(making));
    scratch
        .probate(RECORD)
        .exits(3)
        .says("p1, p2: its answer changes")
        .says("p3: tried to write")
        .says("p4: needs `ssl`");
    assert_eq!(scratch.read("suite.toml").matches(TODO).count(), 4);
    scratch.check("").exits(2).says("to be filled in");

    scratch.write("draft.toml", suite(&[making("random.random()")]));
    scratch.probate("record bundle --suite draft.toml --out none.toml").exits(3).says("nothing was written");
    assert!(!scratch.path("none.toml").exists());
    scratch.write("draft.toml", suite(&[format!("call = 'make'\nargs = [{{ '$sett' = 1 }}]\n{TODO}")]));
    scratch.probate("record bundle --suite draft.toml").exits(2).says("draft.toml: probe `p0");
}

#[test]
fn the_blanks_of_a_draft_get_stock_arguments_or_are_left_out() {
    let source = "def half(text): return int(text) // 2\ndef twice(n: int): return 2 * n\ndef read(file): return file.read()";
    let scratch = Scratch::with(&[("m.py", source)], &[""]);
    scratch.probate("init bundle --out draft.toml").exits(0);
    for flags in ["--suite draft.toml", ""] {
        let recorded = scratch
            .probate(&format!("record bundle {flags}"))
            .exits(0)
            .says("read: it takes other arguments");
        let recorded = recorded
            .says("args = [\"1\"]\nexpect = [{ equals = 0 }]")
            .says("args = [1]\nexpect = [{ equals = 2 }]");
        scratch.write("suite.toml", recorded.says("# call = \"read\"").stdout);
        scratch.check("").gives("pass pass");
    }
}

#[test]
fn an_engine_of_which_nothing_is_recorded_goes_with_its_probes() {
    let source = "def same(x):\n    '''\n    >>> same(1)\n    2\n    '''\n    return x\ndef read(file): return file.read()";
    let scratch = Scratch::with(&[("m.py", source)], &[""]);
    let recorded = scratch.probate("record bundle").exits(0).says("equals = 1").says("# id = \"unfilled\"");
    scratch.write("suite.toml", recorded.stdout);
    scratch.check("").gives("pass");
}

#[test]
fn a_script_is_recorded_with_its_exit_code() {
    let probe = |code: u8, at: &str| format!("run = 'm'\nargs = [{code}]\nexpect = [{{ {at}todo = '' }}]");
    let scratch = Scratch::with(&[("m.py", "import sys\nprint('a')\nsys.exit(int(sys.argv[1]))")], &[""]);
    scratch.write(
        "draft.toml",
        suite(&[probe(1, ""), probe(0, "at = '/stdout', "), probe(4, "at = '/stdout', ")]),
    );
    let recorded = scratch
        .probate("record bundle --suite draft.toml")
        .exits(0)
        .says(r#"{ at = "/exit_code", equals = 4 }"#);
    scratch.write("suite.toml", recorded.stdout);
    scratch.check("").gives("pass pass pass");
}

#[test]
fn stock_arguments_are_tried_until_one_gives_an_answer_that_lasts() {
    let source = "import random\ndef third(text):\n    if text == 'a': raise ValueError\n    return random.random() if text else 3\n\
        def never(text): raise KeyError(text)";
    let scratch = Scratch::with(&[("m.py", source)], &[""]);
    let recorded = scratch.probate("record bundle").exits(0);
    recorded
        .says("args = [\"\"]\nexpect = [{ equals = 3 }]")
        .says("args = [\"a\"]\nexpect = [{ raises = \"KeyError\" }]");
}
