//! `hunt` and `diff`.

use std::{process::Command, thread, time::Duration};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use serde_json::{Value, json};

use crate::support::*;

const EXAMPLES: &str = r#"call = "ok"
rows = [{ args = ["ab-c"], expect = [{ truthy = true }] }, { args = ["-"], expect = [{ truthy = false }] }]"#;
const SLUG: &str = "import re\ndef slug(s): return re.fullmatch('[a-z]+(-[a-z]+)*', s) is not None\n";
const RULE: &str =
    "[[engine.property]]\nid = \"rule\"\ncall = \"ok\"\naccepts_exactly = '[a-z]+(-[a-z]+)*'\n";

/// `more` is added to the end of the suite.
fn validator(source: &str, more: &str) -> Scratch {
    Scratch::with(&[("m.py", &format!("{SLUG}{source}\n"))], &[format!("{EXAMPLES}\n{more}")])
}

fn hunt(scratch: &Scratch, flags: &str) -> Ran {
    scratch.probate(&format!("hunt bundle --suite suite.toml --seed 1 --calls 4000 {flags}"))
}

/// Each finding's values under these keys.
fn found(ran: &Ran, keys: &[&str]) -> Value {
    let hunted = ran.json();
    let pick = |finding: &Value| keys.iter().map(|key| finding[key].clone()).collect::<Value>();
    hunted["findings"].as_array().unwrap().iter().map(pick).collect()
}

#[test]
fn a_sound_validator_passes_and_the_branches_never_reached_are_named() {
    let scratch =
        validator("import zlib\ndef ok(s): return slug(s) or zlib.crc32(s.encode()) == 1234567", RULE);
    hunt(&scratch, "")
        .exits(0)
        .says("4000 calls")
        .says("m.py:4  `zlib.crc32(s.encode()) == 1234567` is never true");
}

#[test]
fn each_cause_is_shrunk_and_reported_once() {
    let source = "def ok(s):\n    if s.isdigit(): return int(s[0]) < 0\n    return slug(s.removesuffix('\\n')) or s.endswith('x1337')";
    let ran = hunt(&validator(source, RULE), "--json").exits(1);
    let mut all = found(&ran, &["kind", "call", "args"]).as_array().unwrap().clone();
    all.sort_by_key(Value::to_string);
    let expected =
        json!([["crash", "ok", ["²"]], ["property", "ok", ["a\n"]], ["property", "ok", ["x1337"]]]);
    assert_eq!(json!(all), expected);
    assert_eq!(ran.json()["findings"][0]["place"], json!({ "path": "source_modules/m.py", "line": 4 }));
}

#[test]
fn an_exit_and_a_swallowed_write_are_crashes() {
    for (deed, said) in [("os._exit(0)", "exited"), ("open('/log', 'w')", "tried to write")] {
        let source = format!(
            "import os\ndef ok(s):\n    try: s.startswith('go!') and {deed}\n    except OSError: pass\n    return slug(s)"
        );
        let ran = hunt(&validator(&source, RULE), "--json").exits(1).says(said);
        assert_eq!(found(&ran, &["kind", "args"]), json!([["crash", ["go!"]]]));
    }
}

#[test]
fn an_exception_that_a_probe_expects_is_a_rejection() {
    let probe = r#"call = "ok"
rows = [{ args = ["ab"], expect = [{ equals = { "$none" = true } }] }, { args = ["-"], expect = [{ raises = "LookupError" }] }]"#;
    for (class, code) in [("KeyError", 0), ("KeyError if s else ValueError", 1)] {
        let source = format!("{SLUG}def ok(s):\n    if not slug(s): raise {class}\n");
        hunt(&Scratch::with(&[("m.py", &source)], &[format!("{probe}\n{RULE}")]), "").exits(code);
    }
}

#[test]
fn cost_is_counted_in_patterns_in_native_loops_and_in_python() {
    for body in [
        "re.fullmatch('([a-z]+-?)*[a-z]', s)",
        "sum(map(list(s).count, s)) >= 0 and slug(s)",
        "slug(s) or s == 'spin' + '!' and next(n for n in iter(int, 1) if n)",
    ] {
        let ran = hunt(&validator(&format!("def ok(s): return {body}"), ""), "--json").exits(1);
        let slow = &ran.json()["findings"][0];
        assert!(slow["kind"] == "slow" && slow["growth"][0]["steps"].as_u64().unwrap() > 0, "{slow}");
    }
}

#[test]
fn what_an_answer_depends_on_is_named_and_can_be_allowed() {
    for (cause, test) in [
        ("platform", "sys.platform != 'wasi' and s.startswith('x!')"),
        ("date", "time.time() > 4e9"),
        ("environment", "os.getenv('A' + 'B') == '1'"),
        ("seed", "s != '-' and random.random() < 0.5"),
        ("history", "next(CALLS) > 200"),
    ] {
        let start = "import itertools, os, random, sys, time\nCALLS = itertools.count()\n";
        let source = format!("{start}def ok(s): return slug(s) or bool({test})");
        let causes =
            |more: &str| found(&hunt(&validator(&source, more), "--json"), &["depends_on"]).to_string();
        assert!(causes("").contains(cause), "{cause}: {}", causes(""));
        assert_eq!(
            causes(&format!("[hunt]\nallow = [\"{cause}\"]")).replace("[null]", "").replace(',', ""),
            "[]"
        );
    }
}

#[test]
fn surprises_that_are_adopted_end_in_a_pass() {
    let scratch = validator("def ok(s): return slug(s.removesuffix('\\n')) or s == 'a b'", "");
    let ran = hunt(&scratch, "--json --save found.toml").exits(3);
    assert_eq!(found(&ran, &["kind"]), json!([["surprise"], ["surprise"]]));
    let (suite, saved) = (scratch.read("suite.toml"), scratch.read("found.toml"));
    scratch.write("suite.toml", format!("{suite}{saved}"));
    scratch.check("").exits(2).says("still to be filled in");
    scratch.write(
        "suite.toml",
        suite + &saved.replace("todo = \"what should this call give?\"", "truthy = true"),
    );
    hunt(&scratch, "--save found.toml").exits(0);
    hunt(&scratch, "--save suite.toml").exits(2);
}

#[test]
fn a_saved_breach_fails_the_flawed_validator_and_passes_the_mended_one() {
    let flawed = validator("def ok(s): return slug(s.lower())", RULE);
    hunt(&flawed, "--save found.toml").exits(1);
    let saved = flawed.read("found.toml");
    validator("def ok(s): return slug(s.lower())", &saved).check("").exits(1);
    validator("ok = slug", &saved).check("").exits(0);
}

#[test]
fn a_seed_and_a_number_of_calls_decide_everything_whatever_the_jobs() {
    let scratch = validator("def ok(s): return len(s) < 30 and slug(s.strip().lower())", "");
    let run = |flags| {
        let mut hunted = hunt(&scratch, flags).exits(3).json();
        hunted["seconds"].take();
        hunted
    };
    assert_eq!(run("--json --jobs 1"), run("--json --jobs 3"));
}

#[test]
fn a_bundle_that_never_ends_cannot_overrun_the_budget() {
    // With the timeout of a probe, and no budget, this test would not end.
    let scratch = validator("ok = slug\nwhile True: pass", "");
    scratch
        .probate("hunt bundle --suite suite.toml --seconds 0.3 --timeout 100000")
        .exits(3)
        .says("the search ended");
}

#[test]
fn an_interrupted_search_keeps_what_it_found() {
    let scratch = validator("def ok(s): return slug(s) or s[0] == '!' and False", RULE);
    let mut command = Command::new(env!("CARGO_BIN_EXE_probate"));
    command
        .current_dir(scratch.path(""))
        .args("hunt bundle --suite suite.toml --seconds 100000 --json -j1".split(' '));
    let child = command.stdout(std::process::Stdio::piped()).spawn().unwrap();
    // By processor time, so that a busy machine does not stop it before it has begun.
    let ticks = || {
        std::fs::read_to_string(format!("/proc/{}/stat", child.id()))
            .unwrap()
            .split(' ')
            .nth(13)
            .unwrap()
            .parse::<u64>()
    };
    while ticks().unwrap() < 80 {
        thread::sleep(Duration::from_millis(50));
    }
    kill(Pid::from_raw(child.id() as i32), Signal::SIGINT).unwrap();
    let output = child.wait_with_output().unwrap();
    let hunted: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(
        (output.status.code(), &hunted["interrupted"], &hunted["findings"][0]["args"]),
        (Some(1), &json!(true), &json!([""]))
    );
}

#[test]
fn nested_data_and_bytes_are_searched_and_a_setting_is_left_alone() {
    let source = "def ok(user, mode):\n    assert mode == 'strict'\n    return user.get('role') == 'root' and 1 / user['ids'][0] > 0\n\
                  def frame(data): return data[:2] == b'PK' and data[2] < 9\n";
    let probes = [
        r#"call = "ok"
expect = [{ truthy = false }]
rows = [{ args = [{ role = "a", ids = [1] }, "strict"] }, { args = [{ ids = [] }, "strict"] }]"#,
        "call = \"frame\"\nargs = [{ \"$bytes\" = \"504b01\" }]\nexpect = [{ truthy = true }]",
    ];
    let ran = hunt(&Scratch::with(&[("m.py", source)], &probes), "--json").exits(1).omits("AssertionError");
    let all = found(&ran, &["args"]);
    for args in [json!([{ "role": "root", "ids": [0] }, "strict"]), json!([{ "$bytes": "504b" }])] {
        assert!(all.as_array().unwrap().contains(&json!([args])), "{all}");
    }
}

fn diff(old: &str, new: (&str, &str), more: &str) -> Ran {
    let scratch = Scratch::new();
    scratch.write("m.py", format!("{SLUG}{old}"));
    scratch.write(&format!("next/{}.py", new.0), format!("{SLUG}{}", new.1));
    scratch.probate("pack m.py --out old").exits(0);
    scratch.probate(&format!("pack next/{}.py --out new", new.0)).exits(0);
    scratch.write("suite.toml", suite(&[format!("call = \"ok\"\nargs = [\"ab-c\"]\n{more}")]));
    scratch.probate("diff old new --suite suite.toml --seed 1 --calls 3000 --json")
}

#[test]
fn differences_are_grouped_with_the_newly_accepted_first() {
    let ran =
        diff("ok = slug", ("m", "def ok(s): return slug(s) and len(s) < 9 or s == 'let me in'"), "").exits(1);
    let expected = json!([
        ["difference", "newly_accepted", ["let me in"]],
        ["difference", "newly_rejected", ["aaaaaaaaa"]]
    ]);
    assert_eq!(found(&ran, &["kind", "change", "args"]), expected);
    let first = &ran.json()["findings"][0];
    assert_eq!((&first["old"]["value"], &first["new"]["value"]), (&json!(false), &json!(true)));
}

#[test]
fn another_library_may_accept_and_reject_in_its_own_way() {
    let other = "def check(s):\n    if not slug(s): raise ValueError\n    return s";
    diff("ok = slug", ("n", other), "[diff]\nmodule = \"n\"\ncalls = { ok = \"check\" }").exits(0);
    diff("ok = slug", ("m", other), "").exits(1).says("in the new bundle");
}

#[test]
fn a_change_of_truth_alone_is_a_difference() {
    let class = "def ok(s): return slug(s) or No('why')\nclass No(str):\n    pass\n";
    let falsy = format!("{class}    def __bool__(self): return False\n");
    diff(&falsy, ("m", class), "").exits(1).says("newly_accepted");
    diff(&falsy, ("m", &falsy), "").exits(0);
}

#[test]
fn a_costly_call_is_still_compared() {
    let new = |rest: &str| {
        format!(
            "def ok(s):\n    if s != 'go!': return slug(s)\n    for _ in range(150_000): pass\n    {rest}"
        )
    };
    diff("ok = slug", ("m", &new("return True")), "").exits(1).says("newly_accepted");
    diff("ok = slug", ("m", &new("return False")), "").exits(0);
    diff("ok = slug", ("m", &new("while True: pass")), "").exits(1).says("had not ended");
}

#[test]
fn an_exit_after_many_calls_is_found() {
    let source = "import os\nseen = []\ndef ok(s):\n    seen.append(s)\n    if seen[-200:].count(s) > 2 and len(seen) > 300: os._exit(0)\n    return slug(s)";
    hunt(&validator(source, RULE), "").exits(1).says("earlier calls");
}

#[test]
fn a_world_that_does_not_import_hides_no_other() {
    let picky = "import os, sys, time\nassert os.getenv('LEVEL', 'INFO').startswith('IN')\nok = slug\n";
    for (more, causes) in [
        ("", json!([])),
        ("if sys.platform != 'wasi': ok = len", json!([["platform"]])),
        ("assert time.time() < 4e9", json!([["date"]])),
    ] {
        let source = format!("{picky}{more}");
        assert_eq!(found(&hunt(&validator(&source, RULE), "--json"), &["depends_on"]), causes, "{more}");
    }
}

#[test]
fn what_was_never_searched_is_no_pass() {
    let misspelt = RULE.replace("\"ok\"", "\"ko\"");
    hunt(&validator("ok = slug", &misspelt), "").exits(3).says("no input gave an answer");
    validator("ok = slug", RULE)
        .probate("hunt bundle --suite suite.toml --calls 1")
        .exits(3)
        .says("budget was spent");
}

#[test]
fn a_function_that_remembers_its_answers_is_searched_like_any_other() {
    let source =
        "import functools\n@functools.lru_cache(None)\ndef ok(s): return slug(s) or s == str(191 * 7) + 'X!'";
    hunt(&validator(source, RULE), "").exits(1).says("1337X!");
}

#[test]
fn a_very_long_example_is_varied() {
    let probe =
        format!("call = \"ok\"\nargs = [\"{}1\"]\nexpect = [{{ truthy = false }}]", "0".repeat(66_000));
    let scratch = Scratch::with(&[("m.py", "def ok(s): return False")], &[probe]);
    scratch.probate("hunt bundle --suite suite.toml --seed 1 --calls 8").says("searched");
}

#[test]
fn probes_that_are_saved_for_a_method_can_be_adopted() {
    let source = format!("{SLUG}class Checker:\n    def ok(self, s): return slug(s) or s == 'a b'\n");
    let method = EXAMPLES.replace("\"ok\"", "\"$v.ok\"");
    for probe in [
        format!("given = [{{ name = \"v\", call = \"Checker\" }}]\n{method}"),
        format!("{method}\n[[setup]]\nname = \"v\"\ncall = \"Checker\""),
    ] {
        let scratch = Scratch::with(&[("m.py", &source)], &[probe]);
        hunt(&scratch, "--save found.toml").exits(3);
        let saved =
            scratch.read("found.toml").replace("todo = \"what should this call give?\"", "truthy = true");
        scratch.write("suite.toml", scratch.read("suite.toml") + &saved);
        hunt(&scratch, "").exits(0);
    }
}

#[test]
fn a_given_step_that_is_varied_can_crash() {
    let probe =
        "given = [{ name = \"v\", call = \"V\", args = [\"1\"] }]\nget = \"$v.n\"\nexpect = [{ equals = 0 }]";
    for (class, code) in [("ValueError", 0), ("IndexError", 1)] {
        let source =
            format!("class V:\n    n = 0\n    def __init__(self, s):\n        if not s: raise {class}\n");
        let scratch = Scratch::with(&[("m.py", &source)], &[probe]);
        hunt(&scratch, "--save found.toml").exits(code);
        assert_eq!(scratch.read("found.toml").contains("\ncall = \"V\"\n"), code == 1);
    }
}
