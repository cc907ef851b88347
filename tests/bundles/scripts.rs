//! Probes that have `run`.

use crate::support::{Scratch, check};

const TOOL: &str = r#"
import argparse, atexit, signal, sys
def is_long(line): return len(line) > 3
def main(out=sys.stdout):
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    parser = argparse.ArgumentParser(prog="tool")
    parser.add_argument("file", type=argparse.FileType())
    long = [line for line in parser.parse_args().file.read().split() if is_long(line)]
    for line in long: print("long:", line, file=out)
    return 1 if long else 0
if __name__ == "__main__":
    sys.exit(main())
"#;

const OK_OR_RAISES: &str =
    "{ any_of = [{ raises = 'ZeroDivisionError' }, { at = '/stdout', contains = 'ok' }] }";
const OK_OR_2: &str = "{ any_of = [{ at = '/exit_code', equals = 2 }, { at = '/stdout', contains = 'ok' }] }";

fn linting(run: &str) -> [String; 2] {
    [
        format!(
            "run = '{run}'\nargs = ['a.txt']\nfiles = {{ 'a.txt' = 'abc abcd' }}\n\
             expect = [{{ at = '/exit_code', equals = 1 }}, {{ at = '/stdout', equals = \"long: abcd\\n\" }}]"
        ),
        format!("run = '{run}'\nargs = ['-']\nstdin = 'abc'\nexpect = [{{ at = '/stdout', equals = '' }}]"),
    ]
}

#[test]
fn a_module_a_package_and_an_entry_point_get_arguments_input_and_files() {
    let usage = "run = 'm'\nexpect = [{ at = '/exit_code', equals = 2 }, { at = '/stderr', matches = '^usage: tool' }]";
    let probes = [
        &linting("m")[..],
        &linting("m:main"),
        &linting("p"),
        &[usage.into(), "run = 'q'\nexpect = [{ len = 3 }]".into()],
    ]
    .concat();
    let main = "from . import cli\nraise SystemExit(cli.main())";
    let files = [
        ("m.py", TOOL),
        ("p/__init__.py", ""),
        ("p/cli.py", TOOL),
        ("p/__main__.py", main),
        ("q/__init__.py", ""),
    ];
    Scratch::with(&files, &probes).check("--explain").gives("pass pass pass pass pass pass pass failed");
}

#[test]
fn a_script_that_fails_or_crashes_does_not_pass_unnoticed() {
    let table = [
        ("pass", "print('é')", "{ at = '/stdout', equals = \"é\\n\" }"),
        ("failed", "print('ok'); sys.exit(3)", "{ at = '/stdout', contains = 'ok' }"),
        ("failed", "print('ok'); sys.exit(3)", OK_OR_RAISES),
        ("pass", "print('ok')", OK_OR_RAISES),
        ("pass", "1 / 0", OK_OR_RAISES),
        ("failed", "print('ok'); sys.exit(3)", OK_OR_2),
        ("pass", "sys.exit(2)", OK_OR_2),
        ("pass", "sys.exit(3)", "{ contains = { exit_code = 3 } }"),
        ("pass", "sys.exit('why')", "{ equals = { exit_code = 1, stdout = '', stderr = \"why\\n\" } }"),
        ("pass", "sys.exit(-1)", "{ at = '/exit_code', equals = 255 }"),
        ("failed", "1 / 0", "{ at = '/exit_code', equals = 1 }"),
        ("pass", "1 / 0", "{ raises = 'ZeroDivisionError' }"),
        ("failed", "open('out', 'w')", "{ at = '/stdout', equals = '' }"),
        (
            "pass",
            "os.write(1, b'\\\\xff'); sys.stdout.close()",
            "{ at = '/stdout', equals = { '$bytes' = 'ff' } }",
        ),
        ("pass", "atexit.register(print, open(0).read(), end='')", "{ at = '/stdout', equals = 'in' }"),
        ("pass", "print(input(), __name__, end='')", "{ at = '/stdout', equals = 'in __main__' }"),
    ];
    let probes = table.map(|(_, source, expect)| {
        format!("run = 'm'\nargs = [\"{source}\"]\nstdin = 'in'\nexpect = [{expect}]")
    });
    check("import atexit, os, sys\nexec(sys.argv[1])", &probes, "").gives(&table.map(|it| it.0).join(" "));
}

#[test]
fn coverage_and_mutation_reach_a_script_even_if_it_is_also_imported() {
    let source = "import sys\ndef verdict(text):\n    return 0 if text.isdigit() else 1\n\
        def main(): return verdict(sys.argv[1])\nif __name__ == '__main__': sys.exit(main())";
    for run in ["p.cli", "p.cli:main"] {
        let row = |text: &str, code: u8| {
            format!("run = '{run}'\nargs = ['{text}']\nexpect = [{{ at = '/exit_code', equals = {code} }}]")
        };
        let files = [("p/__init__.py", "from . import cli"), ("p/cli.py", source)];
        let result = Scratch::with(&files, &[row("1", 0), row("x", 1)]).check("--mutate").exits(0).json();
        assert_eq!(result["coverage"]["functions_called"], 2);
        assert!(result["mutation"]["killed"].as_u64().unwrap() >= 5);
        Scratch::with(&files, &[row("1", 0)]).check("--mutate").exits(3).says("return_none");
    }
}

#[test]
fn a_mistake_in_a_script_is_named() {
    let mistakes = [
        ("run = 'm.py'", "a file's name"),
        ("run = 'm'\ncall = 'main'", "takes the place of"),
        ("run = 'm'\nargs = [true]", "strings, integers or paths"),
        ("run = 'm'\nstdin = 1", "`stdin` is"),
        ("run = 'm'\nrows = [{ expect = [{ not = { contains = 'Traceback' } }] }]", "add `at ="),
        ("call = 'main'\nstdin = ''", "go only with `run`"),
        ("run = 'm'\nrows = [{ expect = [{ not = { at = '/out', len = 1 } }] }]", "and no /out"),
    ];
    for (probe, cause) in mistakes {
        check(TOOL, &[format!("{probe}\nexpect = [{{ len = 3 }}]")], "").exits(2).says(cause);
    }
}

#[test]
fn a_corpus_can_feed_a_script() {
    let probe = "run = 'm'\nargs = ['a.txt']\nfiles = { 'a.txt' = { '$field' = 'text' } }\ncorpus = { files = 'cases' }\n\
        expect = [{ when = { folder = 'good' }, at = '/stdout', len = 0 }, { when = { folder = 'bad' }, at = '/exit_code', equals = 1 }]";
    let scratch = Scratch::with(&[("m.py", TOOL)], &[probe]);
    [("bad/a", "long"), ("bad/b", "ab"), ("good/c", "ab")]
        .iter()
        .for_each(|(name, text)| scratch.write(&format!("cases/{name}"), text));
    scratch.check("").gives("pass failed pass");
}

#[test]
fn a_modules_first_imports_are_made_once_unless_they_need_the_arguments() {
    let files = [
        ("m.py", "import quick\nimport eager\nprint(quick.ssl)"),
        ("quick.py", "print('quick')\ntry: import ssl\nexcept ImportError: ssl = None"),
        ("eager.py", "import sys\nprint('eager')\nprint(sys.argv[1:])"),
    ];
    let probe = "run = 'm'\nargs = ['a']\nexpect = [{ at = '/stdout', equals = \"quick\\neager\\n['a']\\nNone\\n\" }]";
    let result = Scratch::with(&files, &[probe]).check("").exits(0).json();
    assert_eq!(result["exercise"]["imports"][0]["gaps"][0], "ssl");
}

#[test]
fn an_import_that_looks_at_the_input_or_the_folder_is_made_in_each_probe() {
    let looks = ["'bad' in open(0).read()", "b'bad' in os.read(0, 9)", "os.path.exists('bad')"];
    let probe = |text| {
        format!(
            "run = 'p'\nstdin = '{text}'\nfiles = {{ {text} = '' }}\nexpect = [{{ at = '/exit_code', equals = 0 }}]"
        )
    };
    for look in looks {
        let cli = format!("import os, sys\nif {look}: sys.exit(1)");
        let files = [("p/__init__.py", ""), ("p/__main__.py", "from . import cli"), ("p/cli.py", &cli)];
        Scratch::with(&files, &["good", "bad"].map(probe)).check("").gives("pass failed");
    }
}
