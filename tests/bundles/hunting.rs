//! `hunt`.

use std::{process::Command, thread, time::Duration};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use serde_json::{Value, json};

use crate::support::*;

const EXAMPLES: &str = r#"call = "ok"
rows = [{ args = ["ab-c"], expect = [{ truthy = true }] }, { args = ["-"], expect = [{ truthy = false }] }]"#;
pub const SLUG: &str = "import re\ndef slug(s): return re.fullmatch('[a-z]+(-[a-z]+)*', s) is not None\n";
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
pub fn found(ran: &Ran, keys: &[&str]) -> Value {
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
fn an_exit_a_trap_and_a_swallowed_write_are_three_crashes_and_each_names_its_cause() {
    let source = "import os\ndef ok(s):\n    if s == 'exit!': os._exit(0)\n    if s == 'trap!': os.abort()\n    \
        try: s == 'write!' and open('/log', 'w')\n    except OSError: pass\n    return slug(s)";
    let all = found(&hunt(&validator(source, RULE), "--json").exits(1), &["kind", "args", "message"]);
    for (input, said) in
        [("exit!", "exited"), ("trap!", "`unreachable`"), ("write!", "1 write: open \"/log\"")]
    {
        let is_it =
            |it: &&Value| it[0] == "crash" && it[1][0] == input && it[2].as_str().unwrap().contains(said);
        assert_eq!(all.as_array().unwrap().iter().filter(is_it).count(), 1, "{input}: {all}");
    }
}

#[test]
fn what_the_code_tried_is_shown_with_an_input_and_can_be_denied() {
    let source = "import os, subprocess, time\nSTART = time.time()\ndef ok(s):\n    try:\n        \
        if s == 'run!': subprocess.run(['true'])\n        if s == 'see!': os.stat('/absent')\n    \
        except OSError: pass\n    return slug(s)";
    let scratch = validator(source, RULE);
    let one = |it: &Value| {
        json!([it["kind"], it["seen_by"], it["in_import"], it["example"]["args"], it["details"]])
    };
    let tried: Value =
        hunt(&scratch, "--json").exits(0).json()["tried"].as_array().unwrap().iter().map(one).collect();
    let expected = json!([
        ["process", "subject", false, ["run!"], ["subprocess.Popen(['true'])"]],
        ["path", "host", false, ["see!"], ["/absent"]],
        ["clock", "host", true, null, []],
    ]);
    assert_eq!(tried, expected);
    hunt(&scratch, "--deny process").exits(1).says("as in ok(\"run!\")").says("1 attempt denied");
    assert_eq!(hunt(&validator("ok = slug", RULE), "--json --deny").exits(0).json()["tried"], json!([]));
}

#[test]
fn a_square_is_slow_whatever_the_text_unless_it_comes_of_indexing() {
    let probe = "call = 'ok'\nargs = ['a%C3%A9']\nexpect = [{ truthy = true }]";
    for (body, is_slow) in [
        ("all([s[i] + s[i] + s[i] + s[i] for i in range(len(s))])", false),
        ("all([a + b for a in s for b in s] if not s.isascii() else s)", true),
    ] {
        let source =
            format!("from urllib.parse import unquote\ndef ok(s):\n    s = unquote(s)\n    return {body}");
        let kinds = found(&hunt(&Scratch::with(&[("m.py", &source)], &[probe]), "--json"), &["kind"]);
        assert_eq!(kinds.to_string().contains("slow"), is_slow, "{body}");
    }
}

#[test]
fn a_variable_is_set_to_the_texts_of_the_bundle() {
    let source = "import os\nLAX = {'canary'}\nSTAGE = os.getenv('STAGE')\ndef ok(s):\n    \
        return s not in ('a!', 'b!', 'c!', 'd!', 'e!', 'f!') and (slug(s) or STAGE in LAX)";
    hunt(&validator(source, RULE), "").exits(1).says("variable set to \"canary\"");
}

#[test]
fn a_hang_after_many_calls_is_found_and_a_pause_is_none() {
    for (deed, code) in
        [("while calls > 200: pass", 1), ("calls == 200 and sum(map(abs, range(3_000_000)))", 0)]
    {
        let source = format!(
            "calls = 0\ndef ok(s):\n    global calls\n    calls += 1\n    {deed}\n    return slug(s)"
        );
        let scratch = validator(&source, RULE);
        let ran = hunt(&scratch, "").exits(code);
        assert_eq!(ran.stdout.contains("after 200 earlier calls it had not ended"), code == 1);
        scratch.check("--seed 1").exits(code);
    }
}

#[test]
fn a_tree_gains_the_files_and_the_keys_that_the_call_looks_for() {
    let source = "import json\ndef ok(root):\n    path = root / 'conf' / ('app' + '.json')\n    \
        if not path.is_file(): return False\n    try: data = json.loads(path.read_text())\n    \
        except ValueError: return False\n    return type(data) is dict and data.get('mode') == 'fast' and 1 / 0";
    let probe = "call = 'ok'\nargs = [{ '$tree' = { 'notes.txt' = 'a' } }]\nexpect = [{ truthy = false }]";
    let scratch = Scratch::with(&[("m.py", source)], &[probe]);
    let ran = hunt(&scratch, "--json --save found.toml").exits(1);
    let tree = json!({ "$tree": { "conf/app.json": "{\"mode\":\"fast\"}\n" } });
    assert_eq!(found(&ran, &["kind", "args"]), json!([["crash", [tree]]]));
    let saved = scratch
        .read("found.toml")
        .replace("todo = \"what should this call give?\"", "raises = 'ZeroDivisionError'");
    scratch.write("suite.toml", scratch.read("suite.toml") + &saved);
    hunt(&scratch, "").exits(0);
}

#[test]
fn a_large_tree_with_many_optional_files_fits_in_the_judges_memory() {
    let source = "def ok(root): return sum((root / f'o{n}').exists() for n in range(100)) < 0";
    let files: String = (0..100).map(|n| format!("f{n} = '{}', ", "a".repeat(10_000))).collect();
    let probe =
        format!("call = 'ok'\nargs = [{{ '$tree' = {{ {files}z = '' }} }}]\nexpect = [{{ truthy = false }}]");
    let scratch = Scratch::with(&[("m.py", source)], &[probe]);
    scratch.probate("hunt bundle --suite suite.toml --seed 1 --calls 4").says("searched");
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
        ("date", "time.gmtime().tm_wday == 4 and time.gmtime().tm_hour == 22"),
        ("seed", "not int.from_bytes(os.urandom(1))"),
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

#[test]
fn code_that_tests_no_type_is_given_only_those_of_its_examples() {
    let source = "def ok(plan): return sum(map(sum, plan.get('rows', []))) < 0";
    let probe = "call = 'ok'\nargs = [{ name = 'a', rows = [[1, 2], [3]] }]\nexpect = [{ truthy = false }]";
    hunt(&Scratch::with(&[("m.py", source)], &[probe]), "").exits(3).omits("TypeError");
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
fn a_case_of_a_match_is_entered() {
    let source = "def ok(s):\n    match s.split('-'):\n        case ['X', 'Y' | 'Z', _, 'W']: return True\n    return slug(s)";
    hunt(&validator(source, RULE), "").exits(1).says("X-Y-");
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
