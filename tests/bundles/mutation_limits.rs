//! The mutants of values, and what bounds a run of `--mutate`.

use serde_json::{Value, json};

use crate::support::{Ran, Scratch, check};

pub const ZIP: &str = "import re\nZIP = re.compile(r'^\\d{5}(-\\d{4})?$')\nUNUSED = 5\n\
    def ok(text):\n    return bool(ZIP.match(text))\n";
const VERIFY: &str = "verify records/s_sign_off.json --bundle bundle --suite suite.toml";

/// `accepted` and `rejected` are TOML strings, with spaces between.
pub fn texts(accepted: &str, rejected: &str) -> String {
    let rows = [(accepted, true), (rejected, false)].into_iter().flat_map(|(texts, answer)| {
        texts
            .split(' ')
            .map(move |text| format!("{{ args = [\"{text}\"], expect = [{{ equals = {answer} }}] }}"))
    });
    format!("call = 'ok'\nrows = [{}]", rows.collect::<Vec<_>>().join(", "))
}

fn survivors(ran: &Ran) -> Vec<String> {
    let name = |it: &Value| format!("{} {}", it["function"].as_str().unwrap(), it["kind"].as_str().unwrap());
    ran.json()["mutation"]["survivors"].as_array().unwrap().iter().map(name).collect()
}

/// Ten functions. Of the three mutants of each, one survives.
fn many(body: &str) -> Scratch {
    let source = String::from_iter((0..10).map(|n| format!("def f{n}(age):\n    {body}return age >= 18\n")));
    let rows = "rows = [{ args = [30], expect = [{ equals = true }] }, { args = [3], expect = [{ equals = false }] }]";
    Scratch::with(&[("m.py", &source)], &Vec::from_iter((0..10).map(|n| format!("call = 'f{n}'\n{rows}"))))
}

#[test]
fn a_pattern_is_mutated_only_if_that_is_asked_for_and_then_needs_a_strong_suite() {
    let scratch = Scratch::with(&[("m.py", ZIP)], &[texts("12345", "abc")]);
    assert_eq!(scratch.check("--mutate").exits(0).json()["mutation"]["mutants"], 2);
    let weak = scratch.check("--mutate-also all").exits(3).omits("{4,5}");
    assert_eq!(survivors(&weak), ["ZIP change_pattern"; 11]);
    scratch.write("suite.toml", scratch.read("suite.toml") + "[mutation]\nalso = ['patterns']");
    assert_eq!(survivors(&scratch.check("--mutate").exits(3)).len(), 11);
    scratch.check("").exits(0);

    let rejected = "1234 123456 abcde 12345-123 12345-12345 12345-abcd 12345x1234 12345-1234-1234";
    let strong = check(ZIP, &[texts("00000 12345-0000", rejected)], "--mutate-also all").exits(0).json();
    assert_eq!([&strong["mutation"]["killed"], &strong["mutation"]["score"]], [&json!(14), &json!(100.0)]);
}

#[test]
fn a_new_draft_asks_for_every_kind() {
    let scratch =
        Scratch::with(&[("m.py", "def ok(n):\n '''\n >>> ok(1)\n 1\n '''\n return n % 5\n")], &[""]);
    scratch.write("suite.toml", scratch.probate("init bundle").exits(0).stdout);
    assert_eq!(survivors(&scratch.check("--mutate").exits(3)), ["ok change_number"; 2]);
}

#[test]
fn constants_are_followed_through_imports_classes_and_defaults() {
    let main = "from p import rules\nfrom p.rules import LOW as FLOOR\n\
        def ok(text, most=30):\n return FLOOR < len(text) < most and len(text) < rules.Rule.HIGH and rules.TOP\n";
    let rules = "BASE = 2\nLOW = BASE\nTOP = True\nIDLE = 7\nclass Rule:\n HIGH = 20\n SPARE = 9\n";
    let files = [("m.py", main), ("p/__init__.py", ""), ("p/rules.py", rules)];
    let scratch = Scratch::with(&files, &[texts("abcdef", "a")]);
    let numbers = |flags: &str| {
        let mut names = survivors(&scratch.check(&format!("--mutate-also numbers {flags}")));
        names.retain(|it| it.ends_with("change_number") || it.ends_with("flip_boolean"));
        names.dedup();
        names.join(", ").replace(" change_number", "")
    };
    assert_eq!(numbers(""), "ok, p.rules:BASE, p.rules:Rule.HIGH");
    assert_eq!(numbers("--mutate-only ok"), numbers(""));
    assert_eq!(numbers("--mutate-only Rule"), "p.rules:Rule.HIGH");
}

#[test]
fn a_filter_keeps_to_its_functions_and_a_name_that_tests_nothing_is_no_pass() {
    let scratch = many("");
    let ran = scratch.check("--mutate-only f1 --mutate-only *7").exits(3);
    assert_eq!(survivors(&ran), ["f1 shift_comparison", "f7 shift_comparison"]);
    scratch.check("--mutate-only f1 --mutate-only g").exits(2).says("--mutate-only g: no function");
    scratch.check("--mutate-only f1 --mutate-only f2 --skip p2 --min-score 0").exits(3).says("f2: no probe");
}

#[test]
fn a_minimum_score_passes_with_survivors_and_the_stricter_one_holds() {
    let scratch = many("");
    let result = scratch.check("--min-score 66.6 --junit junit.xml --out records").exits(0).json();
    assert_eq!([&result["mutation"]["score"], &result["mutation"]["min_score"]], [66.6, 66.6]);
    assert!(!scratch.read("junit.xml").contains("<error"));
    scratch.probate(&format!("{VERIFY} --require-pass")).exits(0);
    scratch.check("--min-score 66.7 --junit junit.xml").exits(3);
    assert_eq!(scratch.read("junit.xml").matches("<error").count(), 10);
    scratch.check("--min-score 101").exits(2);
    scratch.write("suite.toml", scratch.read("suite.toml") + "[mutation]\nmin_score = 70");
    scratch.check("--min-score 10").exits(3);
    scratch.replace("suite.toml", "= 70", "= 170");
    scratch.check("").exits(2).says("`min_score` goes from 0 to 100");
}

#[test]
fn a_sample_is_the_same_each_time_and_says_that_it_is_one() {
    let scratch = many("");
    let sample = scratch.check("--mutate-sample 12 --out records");
    assert_eq!([&sample.json()["mutation"]["mutants"], &sample.json()["mutation"]["unsampled"]], [12, 18]);
    assert_eq!(scratch.check("--mutate-sample 12 --jobs 1").stdout, sample.stdout);
    assert!((1..10).contains(&survivors(&sample).len()));
    scratch.probate(VERIFY).exits(0).says("same records");
    scratch.probate("check bundle --suite suite.toml --mutate-sample 12").says("a sample of 12 from 30");
}

#[test]
fn a_run_that_time_cuts_short_is_no_pass_and_is_replayed_as_far_as_it_went() {
    // Each mutant that negates the loop's condition spins until its own limit, so all of them need seconds.
    let scratch = many(&"while age < 0: pass\n    ".repeat(20));
    for (seconds, is_partial) in [(0.000001, false), (0.4, true)] {
        let result = scratch
            .check(&format!("--mutate-seconds {seconds} --out records --junit junit.xml"))
            .exits(3)
            .json();
        let count = |key: &str| result["mutation"][key].as_u64().unwrap();
        assert_eq!(count("mutants") + count("untried"), 430);
        assert!(count("untried") > 0 && (is_partial || count("mutants") == 0));
        assert_eq!(result["options"]["stopped_after"], count("mutants"));
        assert!(scratch.read("junit.xml").contains("time ran out"));
        scratch.probate(VERIFY).exits(0).says("same records");
    }
    // What was not tried counts against the minimum.
    scratch.check("--mutate-seconds 0.2 --min-score 45").exits(3);
    many("").check("--mutate-seconds 1000 --min-score 45").exits(0).omits("untried");
}

#[test]
fn adopting_the_offered_probes_catches_every_mutant_of_a_pattern_and_no_record_tells_of_them() {
    let scratch = Scratch::with(&[("m.py", ZIP)], &[texts("12345 12345-6789", "abc")]);
    let plain = scratch.check("--mutate-also all").exits(3).stdout;
    assert_eq!(
        scratch.check("--mutate-also all --save new.toml --offer-seconds 1000").exits(3).stdout,
        plain
    );
    scratch.write("suite.toml", scratch.read("suite.toml") + &scratch.read("new.toml"));
    assert_eq!(scratch.check("--mutate-also all").exits(0).json()["mutation"]["killed"], 14);
}

#[test]
fn an_offer_is_made_for_a_boundary_and_for_a_loose_expectation_and_none_for_an_equal_mutant() {
    let source = "def adult(age):\n unused = 0\n return age >= 18\ndef names(folder):\n return [it.name for it in folder.iterdir()]";
    let probes = [
        "call = 'adult'\nrows = [{ args = [30], expect = [{ equals = true }] }, { args = [3], expect = [{ equals = false }] }]",
        "call = 'names'\nargs = [{ '$tree' = { a = '' } }]\nexpect = [{ truthy = true }]",
    ];
    let scratch = Scratch::with(&[("m.py", source)], &probes);
    let table = |flags: &str| scratch.probate(&format!("check bundle --suite suite.toml {flags}")).exits(3);
    table("--offer-seconds 1000 --save new.toml")
        .says("adult(18) returns True, and the mutant returns False")
        .says("2 probes would catch 2 of 3 survivors");
    table("--offer-seconds 0").omits("adult(18)");
    scratch.check("--save suite.toml").exits(2);
    scratch.write("suite.toml", scratch.read("suite.toml") + &scratch.read("new.toml"));
    assert_eq!(survivors(&scratch.check("--mutate")), ["adult drop_statement"]);
}

#[test]
fn offers_fill_an_empty_tree_until_every_mutant_is_caught() {
    let source = "import json\ndef faults(root):\n if not (root / 'a.json').exists(): return ['missing']\n \
        data = json.loads((root / 'a.json').read_text())\n \
        return [it['id'] for it in data.get('rows', []) if it.get('size', 0) > 9]";
    let probe = "call = 'faults'\nargs = [{ '$tree' = {} }]\nexpect = [{ equals = ['missing'] }]";
    let scratch = Scratch::with(&[("m.py", source)], &[probe]);
    scratch.check("--offer-seconds 1000 --save new.toml").exits(3);
    scratch.write("suite.toml", scratch.read("suite.toml") + &scratch.read("new.toml"));
    scratch.check("--mutate").exits(0);
}

#[test]
fn rules_are_found_however_they_are_assigned_or_wrapped() {
    let source = "import math\nfrom typing import cast\nLOW, HIGH = 2, 20\nA = B = 30\nMOST = {}\nMOST['n'] = 40\n\
        TOP = LOW\nTOP += 50\nCAST, IDLE = 60, 70\nBASE = 5\ndef ok(text):\n n = len(text)\n \
        return LOW < n < min(HIGH, B, MOST['n'], TOP, cast('int', CAST)) and math.log(n, BASE) < n\n";
    let mut names = survivors(&check(source, &[texts("abcdefgh", "a")], "--mutate-also numbers").exits(3));
    names.retain(|it| it.ends_with("change_number"));
    names.dedup();
    assert_eq!(names.join(" ").replace(" change_number", ""), "LOW HIGH A MOST TOP CAST BASE");
}

#[test]
fn a_pattern_with_fields_has_the_mutants_of_its_own_text() {
    let tally = |pattern: &str| {
        let source = format!("import re\nN = 2\ndef ok(text):\n return bool(re.fullmatch({pattern}, text))");
        let ran = check(&source, &[texts("22-12345", "abc")], "--mutate-also patterns").exits(3).json();
        ["mutants", "killed"].map(|key| ran["mutation"][key].as_u64().unwrap())
    };
    let pieces = tally(r"str(N * 11) + r'-\d{5}'");
    for pattern in
        [r"rf'{N}{{{N}}}-\d{{5}}'", r"r'%d{%s}-\d{5}' % (N, N)", r"r'{0}{{{0:d}}}-\d{{5}}'.format(N)"]
    {
        assert_eq!(tally(pattern), pieces, "{pattern}");
    }
}

#[test]
fn a_crash_is_never_offered_as_the_right_answer() {
    for (deed, saved) in [("return text[0]", "todo"), ("raise ValueError", "raises = \"ValueError\"")] {
        let source = format!("def ok(text):\n if not text: {deed}\n return text == 'a'");
        let scratch = Scratch::with(&[("m.py", &source)], &[texts("a", "b")]);
        scratch.check("--offer-seconds 1000 --save new.toml").exits(3);
        let offered = scratch.read("new.toml");
        assert!(offered.contains(saved) && !offered.contains("raises = \"IndexError\""), "{offered}");
    }
}

#[test]
fn a_search_for_offers_that_would_never_end_costs_no_result() {
    // Nearly every input that the search makes up runs to its limit, and nothing tells the survivor apart.
    let source = "def ok(text):\n unused = 0\n while text not in ('a', 'b'): pass\n return text == 'a'";
    let scratch = Scratch::with(&[("m.py", source)], &[texts("a", "b")]);
    let plain = scratch.check("--mutate").exits(3).stdout;
    assert_eq!(
        scratch.check("--offer-seconds 0.5 --total-timeout 30 --save new.toml").exits(3).stdout,
        plain
    );
}
