//! `diff`.

use serde_json::json;

use crate::{
    hunting::{SLUG, found},
    support::*,
};

fn diff(old: &str, new: (&str, &str), more: &str) -> Ran {
    diff_with(old, new, more, "")
}

fn diff_with(old: &str, new: (&str, &str), more: &str, flags: &str) -> Ran {
    let scratch = Scratch::new();
    scratch.write("m.py", format!("{SLUG}{old}"));
    scratch.write(&format!("next/{}.py", new.0), format!("{SLUG}{}", new.1));
    scratch.probate("pack m.py --out old").exits(0);
    scratch.probate(&format!("pack next/{}.py --out new", new.0)).exits(0);
    scratch.write("suite.toml", suite(&[format!("call = \"ok\"\nargs = [\"ab-c\"]\n{more}")]));
    scratch.probate(&format!("diff old new --suite suite.toml --seed 1 --calls 3000 --json {flags}"))
}

#[test]
fn only_the_attempts_of_the_new_bundle_are_denied() {
    let looks = "import os\ndef ok(s): return slug(s) or s == 'see!' and os.path.exists('/absent')";
    let tried = &diff_with("ok = slug", ("m", looks), "", "--deny").exits(1).json()["tried"][0];
    assert_eq!((&tried["bundle"], &tried["example"]["args"]), (&json!("new"), &json!(["see!"])));
    diff_with(looks, ("m", "ok = slug"), "", "--deny").exits(0).says("/absent");
}

#[test]
fn an_attempt_is_denied_though_its_call_is_cut_off() {
    let spins = |deed: &str| {
        format!(
            "import os\ndef ok(s):\n    if s == 'x!':\n        {deed}\n        while True: pass\n    return slug(s)"
        )
    };
    let ran = diff_with(&spins("pass"), ("m", &spins("os.path.exists('/absent')")), "", "--deny").exits(1);
    let tried = &ran.json()["tried"][0];
    assert_eq!((&tried["bundle"], &tried["details"]), (&json!("new"), &json!(["/absent"])));
    diff_with(&spins("pass"), ("m", &spins("pass")), "", "--deny").exits(0);
}

#[test]
fn an_attempt_is_denied_though_only_an_ordinary_probe_makes_it() {
    // The batches of a comparison run the traced source, which has more names.
    let source = |input: &str| {
        format!(
            "import os\ndef same(a, b): return a == b\ndef ok(s):\n    \
            if s == '{input}' and not same.__code__.co_names: os.path.exists('/absent')\n    return slug(s) or s == 'a b'"
        )
    };
    for (input, is_tried) in [("ab-c", true), ("a b", true), ("-", false)] {
        let hunted = diff_with("ok = slug", ("m", &source(input)), "", "--deny").json();
        assert_eq!(hunted["tried"][0]["denied"] == true, is_tried, "{input}");
    }
}

#[test]
fn a_write_an_exit_and_a_trap_differ() {
    let does = |deed: &str| format!("import os\ndef ok(s): return {deed} if s == 'x!' else slug(s)");
    let (write, exit, trap) = (does("open('/log', 'w')"), does("os._exit(0)"), does("os.abort()"));
    for (old, new, code) in [(&exit, &write, 1), (&exit, &trap, 1), (&exit, &exit, 0)] {
        diff(old, ("m", new), "").exits(code);
    }
    diff("ok = slug", ("n", &write), "[diff]\nmodule = \"n\"").exits(1).says("tried to write");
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
