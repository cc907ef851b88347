//! `not`, `matches` and ordering; what a failure shows; and probes of modules that are not the bundle's.

use crate::support::{Scratch, suite};

const SOURCE: &str = "import datetime, decimal\nclass Odd(ValueError): pass\n\
    def fail(): raise Odd('bad digit 7')\ndef make(source, *_): return eval(source)";

/// Each line is a status, a Python expression and expectations of its value, with ` => ` between the last two.
#[track_caller]
fn judges(table: &str) {
    let (statuses, probes): (Vec<_>, Vec<_>) =
        table.trim().lines().map(|it| it.trim().split_once(' ').unwrap()).unzip();
    scratch(&probes).check("").gives(&statuses.join(" "));
}

fn scratch(probes: &[&str]) -> Scratch {
    let probe = |line: &&str| {
        let (source, expect) = line.split_once(" => ").unwrap();
        format!("call = 'make'\nargs = ['{source}']\nexpect = [{expect}]")
    };
    Scratch::with(&[("m.py", SOURCE)], &probes.iter().map(probe).collect::<Vec<_>>())
}

#[test]
fn not_holds_only_where_what_it_denies_was_tested() {
    judges(
        r#"
        pass 1 => { not = { equals = 2 } }
        failed 1 => { not = { equals = 1 } }
        pass {"a": [1]} => { at = '/a', not = { contains = 2 } }
        failed {"a": [1]} => { at = '/a', not = { contains = 1 } }
        pass [] => { not = { contains = 1 } }
        failed {"a": 1} => { not = { at = '/b', equals = 1 } }
        failed None => { not = { contains = 'error' } }
        failed None => { not = { len = 0 } }
        failed None => { not = { matches = 'a' } }
        failed "1" => { not = { at_most = 0 } }
        pass 3 => { not = { any_of = [{ equals = 1 }, { equals = 2 }] } }
        failed 2 => { not = { any_of = [{ equals = 1 }, { equals = 2 }] } }
        failed 3 => { not = { any_of = [{ equals = 1 }, { at = '/a', equals = 2 }] } }
        pass 1 => { not = { not = { equals = 1 } } }
        failed fail() => { not = { equals = 1 } }
        failed fail() => { not = { raises = 'KeyError' } }
        pass fail() => { raises = 'ValueError', not = { raises = 'KeyError' } }
        failed fail() => { raises = 'ValueError', not = { raises = 'Odd' } }
        pass 1 => { not = { raises = 'ValueError' } }
        "#,
    );
}

#[test]
fn matches_searches_text_bytes_and_an_exceptions_message() {
    judges(
        r#"
        pass "line 12" => { matches = '\d+$' }
        failed "line 12\n" => { matches = '\d+$' }
        failed "line 12" => { matches = '^\d+' }
        pass "" => { matches = '^a*$' }
        pass b"\xffab" => { matches = 'ab' }
        failed 12 => { matches = '12' }
        failed ["a"] => { matches = 'a' }
        pass fail() => { raises = 'Odd', matches = 'digit \d' }
        failed fail() => { raises = 'Odd', matches = 'Odd' }
        failed fail() => { matches = 'digit' }
        "#,
    );
}

#[test]
fn ordering_is_exact_and_compares_only_what_python_would() {
    judges(
        r#"
        pass 3 => { at_least = 3, at_most = 3, greater_than = 2.5, less_than = 10 }
        failed 3 => { greater_than = 3 }
        failed 3 => { less_than = 3.0 }
        pass -20 => { less_than = -3, greater_than = -inf }
        pass 2**53 + 1 => { greater_than = 9007199254740992.0 }
        pass 10**400 => { greater_than = 1e308, less_than = inf }
        pass -0.0 => { at_least = 0, less_than = 0.001 }
        pass decimal.Decimal("0.10") => { at_least = 0.1, at_most = 0.1 }
        failed [decimal.Decimal("1E+3")] => { at = '/0', less_than = 999 }
        failed float("nan") => { at_most = inf }
        failed True => { at_least = 0 }
        failed "3" => { at_least = 0 }
        pass "b" => { greater_than = 'ab' }
        pass datetime.date(2024, 2, 1) => { greater_than = 2024-01-31 }
        failed datetime.date(2024, 2, 1) => { greater_than = 2024-01-31T00:00:00 }
        pass datetime.datetime(2024, 1, 1, 1, tzinfo=datetime.UTC) => { greater_than = 2024-01-01T02:00:00+02:00 }
        failed datetime.datetime(2024, 1, 1) => { less_than = 2025-01-01T00:00:00Z }
        "#,
    );
}

#[test]
fn what_cannot_be_tested_is_a_mistake_in_the_suite() {
    let mistakes = [
        ("{ not = {} }", "needs one of"),
        ("{ not = { todo = '' } }", "to be filled in"),
        ("{ matches = '(' }", "unclosed group"),
        ("{ matches = '' }", "cannot fail"),
        ("{ matches = 'error|' }", "cannot fail"),
        ("{ matches = '^a*' }", "cannot fail"),
        ("{ at_least = '' }", "cannot fail"),
        ("{ at_most = [1] }", "`at_most` takes"),
        ("{ at_most = nan }", "`at_most` takes"),
    ];
    for (expect, cause) in mistakes {
        scratch(&[&format!("1 => {expect}")]).check("").exits(2).says("suite.toml:9: ").says(cause);
    }
}

#[test]
fn a_failure_shows_where_the_values_differ_on_the_terminal_alone() {
    let long = "a".repeat(50);
    let scratch = scratch(&[
        "31336 + 1 => { equals = 1 }",
        r#"{"a": [1, {"b/c": "CAN" + "ARY"}]} => { equals = { a = [1, { "b/c" = "x" }] } }"#,
        r#"{"a": 1, "\x1b" + "z": 2} => { equals = { a = 1, b = 2 } }"#,
        "[1, 2, 6 * 7] => { equals = [1, 2] }",
        &format!(r#""first\n" + "a" * 50 + "y" => {{ equals = "first\n{long}x" }}"#),
        "fail() => { equals = 1 }",
    ]);
    let flags = "--out out --junit out/junit.xml --markdown out/page.md";
    scratch
        .probate(&format!("check bundle --suite suite.toml {flags}"))
        .exits(1)
        .says("| expected 1, got 31337")
        .says(r#"| at /a/1/b~1c: expected "x", got "CANARY""#)
        .says(r#"| the key "b" is missing, and the key "\u001bz" is not expected"#)
        .says("| expected 2 items, got 3; the first extra one is 42")
        .says(r#"| from line 2, column 51, expected ..."aaaaaaaaaaaaaaaaaaaax", got ..."aaaaaaaaaaaaaaaaaaaay""#)
        .says("| raised m.Odd")
        .omits("\x1b");
    let written: String =
        scratch.files("out").iter().map(|name| scratch.read(&format!("out/{name}"))).collect();
    assert!(!written.contains("CANARY") && !written.contains("got 31337"));
    scratch.check("").exits(1).omits("CANARY");
}

#[test]
fn a_value_from_the_state_is_shown_only_by_explain() {
    let probe = "call = 'f'\nargs = [{ '$state' = true }]\nexpect = [{ equals = 'x' }]";
    let scratch = Scratch::with(&[("m.py", "def f(state): return (state / 'key').read_text()")], &[probe]);
    scratch.write("state/key", "CANARY");
    let line = "check bundle --suite suite.toml --state state";
    scratch.probate(line).exits(1).omits("CANARY");
    scratch.probate(&format!("{line} --explain")).says(r#"expected "x", got "CANARY""#);
}

#[test]
fn a_probe_may_name_a_module_of_with_or_a_standard_one_but_the_suites_must_be_the_bundles() {
    let probes = [
        "module = 'json'\ncall = 'loads'\nargs = ['[1]']\nexpect = [{ equals = [1] }]",
        "module = 'aid.twice'\ncall = 'twice'\nexpect = [{ equals = 4 }]",
        "module = 'os.path'\ncall = 'basename'\nargs = ['a/b']\nexpect = [{ equals = 'a' }]",
    ];
    let scratch = Scratch::with(&[("m.py", "def two(): return 2")], &probes);
    scratch.write("deps/aid/twice.py", "import m\ndef twice(): return 2 * m.two()");
    let result = scratch.check("--with deps").gives("pass pass failed").json();
    let providers = result["exercise"]["imports"].as_array().unwrap().iter().map(|it| &it["provided_by"]);
    assert_eq!(Vec::from_iter(providers), ["with", "standard", "standard"]);
    assert_eq!(result["coverage"]["functions_called"], 1);
    scratch.probate("check bundle --suite suite.toml --with deps").says("aid.twice comes from --with");
    scratch.check("").finds("PROBATE_MODULE_NOT_LISTED");

    // A bundle that has lost its module must not pass on another's copy.
    scratch.write("suite.toml", suite(&probes[..1]).replace("module = \"m\"", "module = \"json\""));
    scratch.check("").finds("PROBATE_MODULE_NOT_LISTED");
    scratch.write("deps/m/part.py", "def ok(): return True");
    scratch.write("suite.toml", suite(&["module = 'm.part'\ncall = 'ok'\nexpect = [{ equals = true }]"]));
    scratch.check("--with deps").finds("PROBATE_MODULE_NOT_LISTED");
}

#[test]
fn a_file_within_a_package_is_not_taken_for_the_standard_module_of_its_name() {
    let probes = ["module = 'json'\ncall = 'loads'\nargs = ['[1]']\nexpect = [{ equals = [1] }]"];
    let own = "def loads(text): pass";
    for (file, status) in [("p/json.py", "pass"), ("p/data/json/a.py", "pass"), ("json.py", "failed")] {
        Scratch::with(&[("m.py", ""), ("p/__init__.py", ""), (file, own)], &probes).check("").gives(status);
    }
}
