//! Coverage, and `--mutate`.

use serde_json::{Value, json};

use crate::support::{Ran, Scratch, check, returns_true};

const ADULT: &str = "def adult(age):\n    return age >= 18\n\ndef unused():\n    return 1\n";

fn ages(function: &str, rows: &[(u32, bool)]) -> String {
    let rows: Vec<_> = rows
        .iter()
        .map(|(age, is)| format!("{{ args = [{age}], expect = [{{ equals = {is} }}] }}"))
        .collect();
    format!("call = '{function}'\nrows = [{}]", rows.join(", "))
}

fn survivors(ran: &Ran) -> Vec<String> {
    let name = |it: &Value| {
        format!("{} {} {}", it["function"].as_str().unwrap(), it["line"], it["kind"].as_str().unwrap())
    };
    ran.json()["mutation"]["survivors"].as_array().unwrap().iter().map(name).collect()
}

#[test]
fn coverage_names_what_was_never_called_and_a_suite_can_demand_more() {
    let other = "import functools\nclass A:\n    @functools.cache\n    def used(self): pass\n    def idle(self): pass\nA().used()\n";
    let scratch = Scratch::with(
        &[("m.py", &format!("import other\n{ADULT}")), ("other.py", other)],
        &[ages("adult", &[(30, true)])],
    );
    let coverage = &scratch.check("").exits(0).json()["coverage"];
    assert_eq!([&coverage["functions_defined"], &coverage["functions_called"]], [4, 2]);
    assert_eq!(
        [&coverage["never_called"], &coverage["reported_by"]],
        [&json!(["unused", "other:A.idle"]), &json!("subject")]
    );
    scratch.write("suite.toml", scratch.read("suite.toml") + "[coverage]\nmin_percent = 50");
    scratch.check("").exits(0);
    scratch.replace("suite.toml", "= 50", "= 50.1");
    scratch.probate("check bundle --suite suite.toml").exits(3).says("demands 50.1%");
}

#[test]
fn a_weak_suite_leaves_survivors_and_a_strong_one_does_not() {
    let weak = check(ADULT, &[ages("adult", &[(30, true)])], "--mutate").exits(3).omits(">= 18");
    assert_eq!(survivors(&weak), ["adult 2 return_true", "adult 2 shift_comparison"]);
    let strong = check(ADULT, &[ages("adult", &[(18, true), (17, false)])], "--mutate").exits(0);
    assert_eq!([&strong.json()["mutation"]["mutants"], &strong.json()["mutation"]["killed"]], [3, 3]);
}

#[test]
fn the_operator_can_excuse_a_survivor_with_a_reason() {
    let scratch = Scratch::with(&[("m.py", ADULT)], &[ages("adult", &[(30, true), (3, false)])]);
    let excuse = "[[mutation.excuse]]\nfunction = 'adult'\nline = 2\nkind = 'shift_comparison'\nreason = 'the day does not matter'";
    scratch.write("suite.toml", scratch.read("suite.toml") + excuse);
    assert_eq!(
        scratch.check("--mutate").exits(0).json()["mutation"]["excused"][0]["reason"],
        "the day does not matter"
    );
    scratch.replace("suite.toml", "line = 2", "line = 3");
    scratch.check("--mutate").exits(3);
    scratch.replace("suite.toml", "the day does not matter", " ");
    scratch.check("--mutate").exits(2).says("needs a reason");
}

#[test]
fn methods_closures_and_what_ran_at_import_are_all_really_mutated() {
    let source = "# coding: latin-1\nfrom __future__ import annotations\nimport functools\n\
        class Base:\n\tdef check(self, age): return age >= 18\n\
        if True:\n\tclass Rule(Base):\n\t\t@functools.cache\n\t\tdef check(self, age: Unknown):\n\t\t\tself.__age = age\n\t\t\treturn super().check(self.__age)\n\
        def make(limit):\n\tdef inner(age):\n\t\treturn age >= limit\n\treturn inner\n\
        closure = make(18)\ndef method(age): return Rule().check(age)\ndef late(age):\n\timport lazy\n\treturn lazy.adult(age)\n";
    let both = [(18, true), (17, false)];
    let files = [("m.py", source), ("lazy.py", ADULT)];
    let strong =
        Scratch::with(&files, &["method", "closure", "late"].map(|name| ages(name, &both))).check("--mutate");
    assert_eq!((survivors(&strong), &strong.json()["mutation"]["functions"]), (vec![], &json!(7)));
    // An edit that changes nothing for these rows must survive, so none was killed merely by being applied.
    let weak = Scratch::with(
        &files,
        &["method", "closure", "late"].map(|name| ages(name, &[(30, true), (3, false)])),
    )
    .check("--mutate");
    assert_eq!(
        survivors(&weak),
        ["lazy:adult 2 shift_comparison", "Base.check 5 shift_comparison", "make.inner 14 shift_comparison"]
    );
}

#[test]
fn an_endless_mutant_is_stopped_by_its_budget_and_not_by_the_timeout() {
    let source = "def ok():\n    n = 3\n    while n:\n        n -= 1\n    return n == 0\n";
    assert_eq!(
        survivors(&check(source, &[returns_true("ok")], "--mutate --timeout 100000")),
        ["ok 5 return_true"]
    );
}

#[test]
fn a_target_is_mutated_whatever_the_subject_reports() {
    let source = format!("{ADULT}adult = lambda age: age >= 18\n");
    assert_eq!(
        survivors(&check(&source, &[ages("adult", &[(18, true), (17, false)])], "--mutate").exits(3)).len(),
        3
    );
}

#[test]
fn no_mutant_is_incomplete_and_a_failing_suite_is_not_mutated() {
    check("ok = lambda: True", &[returns_true("ok")], "--mutate").exits(3).says("there is no mutant");
    check(ADULT, &[ages("adult", &[(3, true)])], "--mutate").exits(1).says("not run");
}
