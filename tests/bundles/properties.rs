//! Properties in `check`.

use crate::support::*;

const SLUG: &str = "accepts_exactly = '[a-z]+(-[a-z]+)*'";

/// An input is shown only in the table.
const TABLE: &str = "check bundle --suite suite.toml --seed 1";

/// A suite whose one probe is a property of `ok`.
fn with(source: &str, property: &str) -> Scratch {
    let scratch = Scratch::with(&[("m.py", &format!("import re\n{source}\n"))], &[""; 0]);
    let header = "[[engine.property]]\nid = \"rule\"\ncall = \"ok\"\ncases = 600\n";
    scratch.write("suite.toml", format!("{}{header}{property}\n", scratch.read("suite.toml")));
    scratch.write("own.py", "def ok(n): return n % 4 == 0 and (n % 100 != 0 or n % 400 == 0)\n");
    scratch.write(
        "user.json",
        r##"{"$defs": {"age": {"type": "integer", "minimum": 0}}, "type": "object",
        "required": ["age"], "properties": {"age": {"$ref": "#/$defs/age"}}}"##,
    );
    scratch
}

#[test]
fn each_kind_passes_a_sound_function_and_fails_a_flawed_one() {
    let slug = "def ok(s): return re.fullmatch('[a-z]+(-[a-z]+)*', s)";
    let back = "\ndef back(text): return int(text, 16)";
    for (property, sound, flawed, shown) in [
        (SLUG, slug, "def ok(s): return re.match('[a-z]+(-[a-z]+)*$', s)", r#"ok("a\n")"#),
        (SLUG, slug, &format!("{slug} or s.endswith('1337')"), r#"ok("1337")"#),
        (SLUG, slug, "def ok(s): return s in ('ab', 'a-b')", r#"ok("a") returns False"#),
        ("accepts_only = '[0-9]+'", "def ok(s): return s == '1'", "def ok(s): return s.isdecimal()", r"\u0"),
        (
            "accepts_exactly = { range = [1, 65535] }",
            "def ok(n): return 0 < n < 65536",
            "def ok(n): return 0 < n <= 65536",
            "ok(65536)",
        ),
        (
            "accepts_exactly = { schema_file = \"user.json\" }",
            "def ok(u): return type(u.get('age')) is int and u['age'] >= 0",
            "def ok(u): return isinstance(u.get('age'), int) and u['age'] >= 0",
            r#"ok({"age": False})"#,
        ),
        (
            "inputs = [{ range = [0, 9] }, 'a+']\nexpect = [{ type = \"str\" }]",
            "def ok(n, s): return n * s",
            "def ok(n, s): return n and n * s",
            r#"ok(0, "a") returns 0"#,
        ),
        (
            "inputs = { range = [1, 3000] }\nagrees_with = { file = \"own.py\" }",
            "from calendar import isleap as ok",
            "def ok(n): return n % 4 == 0 and n % 100 != 0 or n == 3000",
            "the reference returns",
        ),
        (
            "inputs = { range = [-99, 99] }\nround_trip = \"back\"",
            &format!("ok = hex{back}"),
            &format!("def ok(n): return hex(abs(n)){back}"),
            "ok(-1)",
        ),
    ] {
        with(sound, property).check("--seed 1").exits(0);
        with(flawed, property).probate(TABLE).exits(1).says(shown);
    }
}

#[test]
fn the_seed_is_fresh_and_recorded_and_verify_replays_it() {
    // Its count of clock readings stands in the record, and depends on every input.
    let scratch = with(
        "import time\ndef ok(s): return [time.time() for _ in s]",
        "inputs = 'a+b*'\nexpect = [{ truthy = true }]",
    );
    let seed = |ran: Ran| ran.exits(0).json()["options"]["seed"].as_str().unwrap().to_owned();
    assert_ne!(seed(scratch.check("")), seed(scratch.check("--out out")));
    scratch.probate("verify out/s_sign_off.json --bundle bundle --suite suite.toml").exits(0);
}

#[test]
fn a_record_holds_no_input_that_the_bundle_suggested() {
    let scratch = with("def ok(s): return re.fullmatch('[a-z]+(-[a-z]+)*', s) or s == 'Secret!'", SLUG);
    scratch.probate(TABLE).exits(1).says("Secret!");
    scratch.check("--seed 1").exits(1).says("accepts an input that it should reject").omits("Secret!");
}

#[test]
fn an_exception_fails_it_unless_the_suite_names_it() {
    let source = "def ok(s):\n    if not re.fullmatch('[a-z]+(-[a-z]+)*', s): raise KeyError(s)";
    with(source, SLUG).check("").exits(1);
    with(source, &format!("{SLUG}\nraises = [\"KeyError\"]\n[accepts]\nok = \"returns\"")).check("").exits(0);
}

#[test]
fn an_answer_that_goes_wrong_only_after_other_calls_fails_it() {
    let source = "seen = []\ndef ok(s): return seen.append(s) or len(seen) > 50 or re.fullmatch('[a-z]+(-[a-z]+)*', s)";
    with(source, SLUG).check("--seed 1").exits(1).says("only after other calls");
}

#[test]
fn a_property_catches_mutants() {
    let scratch = with("def ok(n): return 1 <= n and n <= 9", "accepts_exactly = { range = [1, 9] }");
    scratch.probate(&format!("{TABLE} --mutate")).exits(0).says("5 of 5 mutants caught");
}

#[test]
fn a_mistake_in_a_property_is_the_operators() {
    for (property, said) in [
        ("", "exactly one of"),
        ("accepts_exactly = '(a'", "not a regular expression"),
        (r"accepts_exactly = '(a)\1'", "backreference"),
        ("accepts_exactly = 'a(?<!a)'", "nothing could be drawn"),
        ("accepts_exactly = { range = [2, 1] }", "the lower one first"),
        ("accepts_exactly = { schema = { format = \"email\" } }", "`format` is not supported"),
        ("accepts_exactly = { schema = { \"$ref\" = \"#\" } }", "in a circle"),
        ("expect = [{ truthy = true }]", "needs `inputs`"),
        ("inputs = 'a'\nagrees_with = { file = \"../own.py\" }", "must lie in the suite's folder"),
        ("inputs = 'a'\nagrees_with = { file = \"own.py\", call = \"absent\" }", "has no `absent`"),
    ] {
        with("def ok(s): return True", property).check("").exits(2).says(said);
    }
}

#[test]
fn a_property_that_was_never_put_to_the_test_does_not_pass() {
    let only = "accepts_only = '[a-z]+'";
    with("def ok(s): return None", only).check("").exits(3).says("refused every input");
    let given = |call: &str| format!("{only}\ngiven = [{{ name = \"v\", call = \"{call}\" }}]");
    let source = "def ok(s): return s == 'a'\ndef made(): pass\ndef broken(): raise ValueError";
    with(source, &given("made")).check("--seed 1").exits(0);
    with(source, &given("broken")).check("--seed 1").exits(1).says("`given` steps raised");
}

#[test]
fn a_write_that_comes_only_after_other_calls_fails_it() {
    let source = |count: usize| {
        format!(
            "seen = []\ndef ok(n):\n    seen.append(n)\n    try: len(seen) == {count} and open('/x', 'w')\n    except OSError: pass\n    return True"
        )
    };
    let property = "inputs = { range = [1, 30] }\nexpect = [{ truthy = true }]";
    with(&source(20), property)
        .check("--seed 1")
        .exits(1)
        .says("tried to write")
        .says("only after other calls");
    with(&source(0), property).check("--seed 1").exits(0);
}

#[test]
fn a_hang_after_other_calls_fails_it_though_the_first_call_is_costly() {
    let source = |count: usize| {
        format!(
            "seen = []\ndef ok(n):\n    if not seen:\n        for _ in range(10**6): pass\n    \
            seen.append(n)\n    while len(seen) == {count}: pass\n    return True"
        )
    };
    let property = "inputs = { range = [1, 6] }\nexpect = [{ truthy = true }]";
    with(&source(5), property).check("--seed 1").exits(1).says("did not end, though only after other calls");
    with(&source(0), property).check("--seed 1").exits(0);
}

#[test]
fn a_rule_that_ignores_case_passes_the_same_pattern_in_python() {
    let rule = "accepts_exactly = '(?i)[iks]'";
    with("def ok(s): return re.fullmatch('(?i)[iks]', s)", rule).check("--seed 1").exits(0);
    with("def ok(s): return re.fullmatch('[iks]', s)", rule).check("--seed 1").exits(1);
}

#[test]
fn answers_too_large_for_one_run_catch_no_mutant_by_that_alone() {
    let source = "def ok(n):\n    if n < 0: n = 0\n    return str(n).ljust(9000)";
    let property = "inputs = { range = [1, 9000] }\nexpect = [{ contains = \" \" }]";
    let mutation = with(source, property).check("--seed 1 --mutate").json()["mutation"].take();
    assert_eq!(mutation["survivors"].as_array().unwrap().len(), 3, "{mutation}");
}
