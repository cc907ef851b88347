//! `apply`. The readers of each format have their own unit tests.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    process::{Child, Command, Stdio},
};

use serde_json::{Value, json};

use crate::support::{Ran, Scratch, suite};

pub const MODULE: &str = r#"
import dataclasses, datetime, decimal, os, sys, time

calls, hoard = 0, []

class Bad(ValueError): pass

class Failure:
    def __bool__(self): return False
    def __str__(self): return "too short"

@dataclasses.dataclass
class Point:
    x: int

def echo(*args, **named): return (args, named) if named or len(args) != 1 else args[0]

def count(_):
    global calls
    calls += 1
    return calls

def keep(_):
    hoard.append(bytearray(20 << 20))
    return True

def read(path): return [path.name, path.read_bytes(), len(list(path.parent.parent.iterdir()))]

def make(text): return eval(text)

def act(word):
    if word == "hang":
        while True: pass
    if word == "trap": os.abort()
    if word == "grow": bytearray(300 << 20)
    if word == "exit": sys.exit(0)
    if word == "raise": raise Bad("not \x1b[2Jthis")
    if word == "lack": import absent
    if word == "loop": return (lambda it: it.append(it) or it)([])
    if word == "print": print('{"row":1,"value":true}')
    try:
        if word == "write": open("/tmp/x", "w")
        if word == "gap": import sqlite3
    except Exception: pass
    return word != "no"
"#;

pub fn bundle() -> Scratch {
    let probe = "call = 'act'\nargs = ['ok']\nexpect = [{ equals = true }]";
    Scratch::with(&[("m.py", MODULE), ("broken.py", "raise KeyError('why')")], &[probe])
}

fn apply(scratch: &Scratch, call: &str, name: &str, input: impl AsRef<[u8]>, flags: &str) -> Ran {
    scratch.write(name, input);
    scratch.probate(&format!("apply bundle {call} --input {name} {flags}"))
}

/// Each line's `value` or `error`. The rows must be in order.
fn answers(ran: &Ran) -> Value {
    let answer = |(index, line): (usize, &str)| {
        let line: Value = serde_json::from_str(line).unwrap();
        assert_eq!(line["row"], index + 1);
        line.get("value").xor(line.get("error")).unwrap().clone()
    };
    ran.stdout.lines().enumerate().map(answer).collect()
}

fn piped(scratch: &Scratch, arguments: &str) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_probate"));
    command.current_dir(scratch.path("")).args(["apply", "bundle"]).args(arguments.split(' '));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

#[test]
fn each_record_gets_a_line_and_the_worst_gives_the_exit_code() {
    let scratch = bundle();
    let run = |input, flags| apply(&scratch, "m:act", "in.txt", input, flags);
    assert_eq!(
        run("ok\nprint", "").exits(0).stdout,
        "{\"row\":1,\"value\":true}\n{\"row\":2,\"value\":true}\n"
    );
    assert_eq!(
        run("no\nraise\n", "").exits(1).stdout,
        "{\"row\":1,\"value\":false}\n{\"row\":2,\"error\":\"Bad\"}\n"
    );
    run("raise\n", "--explain --accept any").exits(1).says(r#""message":"not \u001b[2Jthis""#);
    run("no\n", "--accept any").exits(0);
    run("no\n", "--accept falsy").exits(0);
    run("ok\n", "--accept falsy").exits(1);
    run("no\nexit\n", "").exits(3).says("1 rejected, 1 not run");
    run("\n", "").exits(3).says("the input holds no record");
}

#[test]
fn a_record_that_cannot_be_run_fails_alone() {
    let fates = [
        ("hang", "Timeout"),
        ("trap", "Crashed"),
        ("grow", "MemoryLimit"),
        ("exit", "Exited"),
        ("write", "TriedToWrite"),
        ("gap", "Unavailable"),
        ("lack", "Unavailable"),
        ("loop", "Unreadable"),
        ("\"", "Malformed"),
    ];
    let input: String = fates.iter().map(|(word, _)| format!("\"{word}\"\n\"ok\"\n")).collect();
    let expected: Value =
        fates.iter().flat_map(|(_, it)| [json!(format!("probate.{it}")), json!(true)]).collect();
    let scratch = bundle();
    for jobs in [1, 3] {
        let flags = format!("--jobs {jobs} --timeout 2 --max-memory-mib 256 --accepted good --rejected bad");
        let skipped = if jobs == 1 { 0 } else { 2 };
        let lines: Vec<_> = input.split_inclusive('\n').skip(skipped).collect();
        let ran = apply(&scratch, "m:act", "in.jsonl", lines.concat(), &flags).exits(3);
        assert_eq!(answers(&ran).as_array().unwrap()[..], expected.as_array().unwrap()[skipped..]);
        assert_eq!(scratch.read("bad"), lines.iter().step_by(2).copied().collect::<String>());
        assert_eq!(scratch.read("good"), "\"ok\"\n".repeat(lines.len() / 2));
    }
}

#[test]
fn state_carries_unless_it_is_reset_and_is_never_held_against_a_record() {
    let scratch = bundle();
    let counts = |flags| answers(&apply(&scratch, "m:count", "in.txt", "a\nb\nc\n", flags).exits(0));
    assert_eq!([counts("--jobs 1"), counts("--jobs 1 --fresh")], [json!([1, 2, 3]), json!([1, 1, 1])]);
    apply(&scratch, "m:keep", "in.txt", "a\n".repeat(8), "--jobs 1 --max-memory-mib 160").exits(0);

    // Once the gap has been met, code that remembers it would answer with nothing to show for it.
    let source = "known = []\ndef f(_):\n    if not known:\n        try: import sqlite3\n        except ImportError: known.append(1)\n    return True";
    let scratch = Scratch::with(&[("m.py", source)], &[""]);
    apply(&scratch, "m:f", "in.txt", "a\nb\n", "--jobs 1").exits(3).says("2 not run");
}

#[test]
fn what_a_call_that_was_cut_short_left_half_done_is_reset() {
    let source = "import sys\nrules = None\ndef f(step):\n    global rules\n    if rules is None:\n        \
        rules = []\n        exec(step)\n        rules = [1]\n    return rules";
    let scratch = Scratch::with(&[("m.py", source)], &[""]);
    let input = "import absent\nsys.exit(0)\nraise MemoryError\npass";
    let ran = apply(&scratch, "m:f", "in.txt", input, "--jobs 1");
    let fates = json!(["probate.Unavailable", "probate.Exited", "probate.MemoryLimit", [1]]);
    assert_eq!(answers(&ran.exits(3)), fates);
    // An exception is the function's own answer, and the state stays.
    assert_eq!(answers(&apply(&scratch, "m:f", "in.txt", "1 / 0\npass", "--jobs 1"))[1], json!([]));
}

#[test]
fn a_file_of_with_that_overflows_the_parser_does_not_end_the_stream() {
    let scratch = bundle();
    scratch.write("extra/deep.py", format!("x = {}{}\n", "(".repeat(200_000), ")".repeat(200_000)));
    let ran = apply(&scratch, "m:make", "in.txt", "1\n__import__('nowhere')\n2", "--with extra");
    assert_eq!(answers(&ran.exits(3).says("needs `nowhere`")), json!([1, "probate.Unavailable", 2]));
}

#[test]
fn a_false_object_keeps_its_value_where_truth_is_not_the_verdict() {
    let scratch = bundle();
    let value = |flags| answers(&apply(&scratch, "m:make", "in.txt", "decimal.Decimal('0.00')", flags));
    assert_eq!([value("--accept any"), value("")], [json!(["0.00"]), json!([false])]);
}

#[test]
fn a_mistake_leaves_the_outputs_as_they_were() {
    let scratch = bundle();
    let run = |call, input, flags: &str| {
        apply(&scratch, call, "in.csv", input, &format!("--out answers --accepted good {flags}"))
    };
    let outputs = || ["answers", "good"].map(|name| scratch.read(name));
    run("m:act", "a\nok\nok\n", "--field a").exits(0);
    let before = outputs();
    run("m:act", "a\nok\n", "--field b").exits(2);
    run("m:acts", "a\nok\n", "--field a").exits(2);
    run("m:act", "a\nok\n", "--rejected -").exits(2).says("needs a file");
    apply(&scratch, "m:act", "in.txt", "ok", "--out good").exits(2).says("already holds something else");
    assert_eq!(outputs(), before);
    run("m:act", "a\nno\n", "--field a").exits(1);
    assert_eq!(outputs(), ["{\"row\":1,\"value\":false}\n", "a\n"]);
    run("m:act", "", "").exits(3);
    assert_eq!(outputs(), ["", ""]);
}

#[test]
fn sorted_records_that_nobody_reads_are_an_error() {
    let scratch = bundle();
    let mut child = piped(&scratch, "m:act --out answers --accepted /dev/stdout");
    let (mut input, mut output) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
    input.write_all(b"ok\n").unwrap();
    assert_eq!(output.read_line(&mut String::new()).unwrap(), 3);
    drop(output);
    input.write_all(b"ok\n").unwrap();
    drop(input);
    let ended = child.wait_with_output().unwrap();
    assert!(String::from_utf8_lossy(&ended.stderr).contains("cannot write"), "{ended:?}");
    assert_eq!(ended.status.code(), Some(2));
}

#[test]
fn a_sign_off_of_tests_admits_the_bundle_and_its_records_are_kept() {
    let scratch = Scratch::with(&[("m.py", "def f(_): return True")], &[""]);
    let test = "import m, unittest\nclass T(unittest.TestCase):\n    def test_f(self): assert m.f(1)";
    scratch.write("tests/test_m.py", test);
    scratch.probate("check bundle --tests tests --out r").exits(0);
    let run =
        |flags| apply(&scratch, "m:f", "in.txt", "a", &format!("--sign-off r/tests_sign_off.json {flags}"));
    run("--accepted r/tests_result.json").exits(2).says("would change");
    run("").exits(3).says("--tests");
    run("--tests tests --accepted r/good").exits(0);
}

#[test]
fn no_file_that_the_suite_names_is_overwritten() {
    let probe = |source: &str| format!("call = 'act'\nexpect = [{{ equals = true }}]\n{source}");
    let corpus =
        |corpus, field| probe(&format!("corpus = {{ {corpus} }}\nargs = [{{ '$field' = '{field}' }}]"));
    let probes = [
        corpus("csv = 'words.csv'", "word"),
        corpus("files = '*.word'", "text"),
        corpus("files = 'cases'", "text"),
        probe("rows_file = 'rows.json'"),
    ];
    let scratch = Scratch::with(&[("m.py", MODULE)], &probes.each_ref().map(String::as_str));
    let files = [
        ("words.csv", "word\nok\n"),
        ("a.word", "ok"),
        ("cases/a", "ok"),
        ("rows.json", r#"[{"args":["ok"]}]"#),
    ];
    files.iter().for_each(|(name, text)| scratch.write(name, text));
    scratch.check("--out r").exits(0);
    let run = |flags: &str| {
        apply(
            &scratch,
            "m:act",
            "in.txt",
            "no\n",
            &format!("--sign-off r/s_sign_off.json --suite suite.toml {flags}"),
        )
    };
    for (name, text) in files {
        run(&format!("--accepted {name}")).exits(2).says("would change");
        assert_eq!(scratch.read(name), text);
    }
    run("--rejected cases/new").exits(2).says("would change");
    scratch.write("bad.csv", "an earlier run's");
    run("--rejected bad.csv").exits(1).says("1 rejected");
    assert_eq!(scratch.read("bad.csv"), "no\n");
}

#[test]
fn a_scratch_folder_lasts_as_long_as_the_state() {
    let source = "import os, tempfile\ndef f(_):\n    tempfile.mkdtemp()\n    return len(os.listdir('/tmp'))";
    let scratch = Scratch::with(&[("m.py", source)], &[""]);
    let run = |flags| answers(&apply(&scratch, "m:f", "in.txt", "a\nb\n", &format!("--jobs 1 {flags}")));
    assert_eq!(run(""), json!(["probate.TriedToWrite", "probate.TriedToWrite"]));
    assert_eq!([run("--scratch"), run("--scratch --fresh")], [json!([1, 2]), json!([1, 1])]);
}

#[test]
fn a_sheet_is_not_split_by_guess_and_loses_no_row() {
    let scratch = bundle();
    let run = |name, input, flags| apply(&scratch, "m:echo", name, input, &format!("--accept any {flags}"));
    let (first, comma) = ("--no-header --field 1", "--no-header --field 1 --delimiter ,");
    for (name, input, flags, expected) in [
        ("a.csv", "1;\"2,5\"\n", first, json!(["1"])),
        ("a.tsv", "1,5\t2,5\n", first, json!(["1,5"])),
        ("a.csv", "\"\"\nok\n", first, json!(["", "ok"])),
        ("a.csv", ";\nok\n", first, json!([";", "ok"])),
        ("a.csv", ",\n|,|\n", comma, json!(["|"])),
        ("a.csv", "id,code,\n1,A,see this\n2,B,\n", "--field code", json!(["A", "B"])),
    ] {
        assert_eq!(answers(&run(name, input, flags).exits(0)), expected, "{input}");
    }
    run("a.csv", "1,5;2,5\n", first).exits(2).says("--delimiter");
    run("a.csv", "\"the\nid\",code\r1,a\r", "").exits(2).says("carriage return");
    run("a.csv", "id,\n1,see this\n", "").exits(3).says("a column that has no name");
    run("a.csv", "sep=;\n;\na;b\n1;2\n", "--accepted good").exits(0).says("1 blank line");
    assert_eq!(scratch.read("good"), "sep=;\na;b\n1;2\n");
}

#[test]
fn a_stray_quote_holds_back_only_so_many_lines() {
    let scratch = bundle();
    let run = |lines| {
        let input = format!("a,b\n1,\"x{}\"\n", "\n".repeat(lines));
        apply(&scratch, "m:act", "in.csv", input, "--field b")
    };
    run(32_768).exits(0);
    run(32_769).exits(3).says("line 2 has a quote that is not closed");
}

#[test]
fn data_is_literal_and_values_come_back_as_json() {
    let scratch = bundle();
    let record = format!(r#"{{"$state":true,"$int":"1","n":[{},1.0,-0.5]}}"#, "7".repeat(5000));
    let ran = apply(&scratch, "m:echo", "in.jsonl", &record, "").exits(0);
    assert_eq!(ran.stdout, format!("{{\"row\":1,\"value\":{record}}}\n"));
    let ran = apply(&scratch, "m:echo", "in.csv", "a;b\n1;2\n", "--field b --field a --kwarg k=[1]").exits(0);
    assert_eq!(answers(&ran), json!([[["2", "1"], { "k": [1] }]]));

    let values = [
        ("{1: (decimal.Decimal('1.10'), datetime.date(2020, 1, 2))}", json!({ "1": ["1.10", "2020-01-02"] })),
        (
            "[Point(1), b'a', {2}, float('nan')]",
            json!([{ "x": 1 }, { "$bytes": "61" }, [2], { "$float": "nan" }]),
        ),
        ("{1: 1, '1': 2}", json!({ "$dict": [[1, 1], ["1", 2]] })),
        ("(it for it in 'ab')", json!(["a", "b"])),
        ("(int(it) for it in 'ab')", json!("ValueError")),
        ("(it for it in '')", json!([])),
        ("Failure()", json!(false)),
    ];
    let input: Vec<_> = values.iter().map(|(text, _)| *text).collect();
    let ran =
        apply(&scratch, "m:make", "in.txt", input.join("\n"), "--explain").says(r#""message":"too short""#);
    assert_eq!(
        answers(&ran.says("4 accepted, 3 rejected")),
        values.into_iter().map(|(_, it)| it).collect::<Value>()
    );
}

#[test]
fn many_records_on_several_jobs_keep_their_order() {
    let numbers: Vec<_> = (1..=6000).map(|number| json!(number)).collect();
    let input: String = numbers.iter().map(|number| format!("{number}\n")).collect();
    assert_eq!(answers(&apply(&bundle(), "m:echo", "in.jsonl", input, "--jobs 3").exits(0)), json!(numbers));
}

#[test]
fn sorted_records_keep_their_format_and_stay_text() {
    let scratch = bundle();
    let input = "\u{feff}word;note\r\nok;=1+1\r\n;\r\nno;\"a;b\"\r\nok\r\n";
    apply(&scratch, "m:act", "in.csv", input, "--field word --accepted good.csv --rejected bad.csv").exits(3);
    assert_eq!(scratch.read("good.csv"), "\u{feff}word;note\r\nok;'=1+1\r\n");
    assert_eq!(scratch.read("bad.csv"), "\u{feff}word;note\r\nno;\"a;b\"\r\nok\r\n");
    apply(&scratch, "m:act", "in.txt", "=a\n", "--accepted good.csv --rejected bad.csv").exits(0);
    assert_eq!([scratch.read("good.csv"), scratch.read("bad.csv")], ["'=a\n", ""]);

    for outputs in
        ["--accepted in.txt", "--rejected bundle/bad", "--accepted a --rejected a", "--out ./in.txt"]
    {
        apply(&scratch, "m:act", "in.txt", "ok\n", outputs).exits(2).says("would change");
        assert_eq!(scratch.read("in.txt"), "ok\n");
    }
}

#[test]
fn whole_files_are_records_too() {
    let scratch = bundle();
    scratch.write("a/x", "é\n");
    scratch.write("b/x", b"\xff");
    let run = |line| scratch.probate(&format!("apply bundle {line} --jobs 1 --files a/x b/x"));
    let ran = run("m:echo --rejected bad").exits(3).says(r#"{"row":1,"file":"a/x","#);
    assert_eq!((answers(&ran), scratch.read("bad")), (json!(["é\n", "probate.Malformed"]), "b/x\n".into()));
    assert_eq!(
        answers(&run("m:echo --as bytes").exits(0)),
        json!([{ "$bytes": "c3a90a" }, { "$bytes": "ff" }])
    );
    let seen = json!([["x", { "$bytes": "c3a90a" }, 1], ["x", { "$bytes": "ff" }, 1]]);
    assert_eq!(answers(&run("m:read --as path").exits(0)), seen);
    let ran = scratch.probate("apply bundle m:echo --files absent a a/x").exits(3);
    assert_eq!(answers(&ran), json!(["probate.Malformed", "probate.Malformed", "é\n"]));
}

#[test]
fn mistakes_are_named_before_any_record_is_run() {
    let scratch = bundle();
    for (call, flags, code, cause) in [
        ("m", "", 2, "is not MODULE:CALL"),
        ("other:f", "", 2, "no module `other`"),
        ("m:acts", "", 2, "the module defines echo"),
        ("m:calls", "", 2, "is not there to be called"),
        ("m:act", "--field b", 2, "has no column `b`, only `a`"),
        ("m:act", "--kwarg a=b", 2, "needs its quotes"),
        ("m:act", "--suite suite.toml", 2, "--sign-off"),
        ("broken:f", "--explain", 3, "KeyError: 'why'"),
    ] {
        assert_eq!(apply(&scratch, call, "in.csv", "a\nok\n", flags).exits(code).says(cause).stdout, "");
    }
}

#[test]
fn further_judges_parse_a_large_file_and_one_that_overflows_is_a_finding() {
    let run = |line: String| {
        let source = format!("def f(_): return True\n{line}");
        apply(&Scratch::with(&[("m.py", &source)], &[""]), "m:f", "in.txt", "a", "--jobs 2").omits("panic")
    };
    run(format!("x = '{}'\n", "a".repeat(1000)).repeat(300)).exits(0);
    run(format!("x = {}{}\n", "(".repeat(200_000), ")".repeat(200_000))).exits(1).says("nested too deeply");
}

#[test]
fn only_what_was_vetted_runs() {
    let scratch = bundle();
    scratch.write("extra/other.py", "");
    let run = |flags: &str| apply(&scratch, "m:act", "in.txt", "ok\n", &format!("--accepted good {flags}"));
    let result = scratch.check("--with extra --out records").exits(0).json();
    let digest = format!("--expect-digest {}", result["digests"]["bundle"].as_str().unwrap());
    let signed = "--sign-off records/s_sign_off.json --suite suite.toml --with extra";
    let is_stopped = |flags: &str, code, cause| {
        assert_eq!((run(flags).exits(code).says(cause).stdout, scratch.read("good")), Default::default());
    };
    run(&format!("{digest} {signed}")).exits(0).says("\"value\":true");
    is_stopped("--sign-off records/s_sign_off.json --with extra", 3, "--suite");
    scratch.write("extra/other.py", "changed = True");
    is_stopped(signed, 1, "--with folder 1");
    scratch.write("extra/other.py", "");

    scratch.replace("bundle/source_modules/m.py", "word != \"no\"", "word == \"no\"");
    is_stopped("", 1, "finding");
    scratch.list_files();
    is_stopped(&digest, 1, "--expect-digest");
    is_stopped(signed, 1, "the recorded one is");
    scratch.check("--with extra --out records").exits(1);
    is_stopped(signed, 1, "a pass is required");
}

#[test]
fn a_validator_sees_what_it_saw_when_it_was_checked() {
    let source = "import gc, os, random, sys, time, traceback\n\
        def spy(word):\n    return repr([traceback.format_stack(), sorted(sys.modules), sys.argv, sys.path, dict(os.environ),\n\
        os.listdir('/'), time.time(), time.monotonic(), random.random(), os.urandom(4), sys.getrefcount(word), type(word),\n\
        sys.gettrace(), sys.getprofile(), sys.getrecursionlimit(), gc.get_count(), os.open(__file__, os.O_RDONLY)])";
    let scratch = Scratch::with(&[("m.py", source)], &[""]);
    let seen = |flags| answers(&apply(&scratch, "m:spy", "in.txt", "a\na\n", flags).exits(0));
    let (fresh, carried) = (seen("--fresh"), seen("--jobs 1"));
    assert!(fresh[0] == fresh[1] && fresh[0] == carried[0] && carried[0] != carried[1]);
    scratch.write(
        "suite.toml",
        suite(&[format!("call = 'spy'\nargs = ['a']\nexpect = [{{ equals = {} }}]", fresh[0])]),
    );
    scratch.check("--explain").gives("pass");
}

#[test]
fn answers_flow_while_the_input_stays_open_and_every_thread_is_confined() {
    let scratch = bundle();
    let mut child = piped(&scratch, "m:act --field word --timeout 600");
    let (mut input, mut output) =
        (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    // The last answer must not wait for the record after it.
    for (text, answer) in [
        ("word\r\nok\r\n", "1,\"value\":true"),
        ("no\r\nha", "2,\"value\":false"),
        ("t\r\nok\r\nhang\r\n", "3,"),
    ] {
        input.write_all(text.as_bytes()).unwrap();
        assert!(output.next().unwrap().unwrap().contains(answer));
    }
    assert_eq!(output.next().unwrap().unwrap(), r#"{"row":4,"value":true}"#);
    let threads = fs::read_dir(format!("/proc/{}/task", child.id())).unwrap().flatten();
    let statuses: Vec<_> =
        threads.filter_map(|it| fs::read_to_string(it.path().join("status")).ok()).collect();
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(statuses.len() > 3 && statuses.iter().all(|it| it.contains("Seccomp:\t2")), "{statuses:?}");
}

#[test]
fn a_closed_output_ends_the_run_unless_records_are_being_sorted() {
    let scratch = bundle();
    for (flags, code, said) in
        [("", 3, "then the output was closed"), (" --accepted good", 0, "3000 accepted")]
    {
        let mut child = piped(&scratch, &format!("m:act{flags}"));
        drop(child.stdout.take());
        let mut input = child.stdin.take().unwrap();
        input.write_all("ok\n".repeat(3000).as_bytes()).unwrap();
        // Without the files, it has to end though more may come.
        let _open = flags.is_empty().then_some(input);
        let ended = child.wait_with_output().unwrap();
        assert!(String::from_utf8_lossy(&ended.stderr).contains(said), "{ended:?}");
        assert_eq!(ended.status.code(), Some(code));
    }
    assert_eq!(scratch.read("good"), "ok\n".repeat(3000));
}

#[test]
fn the_time_for_the_whole_run_also_ends_a_wait_for_input() {
    let scratch = bundle();
    let mut child = piped(&scratch, "m:act --total-timeout 1");
    let _open = child.stdin.take();
    assert_eq!(child.wait().unwrap().code(), Some(3));
}
