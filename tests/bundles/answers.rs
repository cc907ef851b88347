//! What counts as the answer of a call, where a search or a property compares two.

use crate::support::*;

const RESULT: &str = "import itertools, os, re, time\nSERIAL = itertools.count()\nclass Result:\n    \
    def __init__(self, ok): self.ok, self.owner, self.id, self._serial = ok, self, id(self), next(SERIAL)\n\
    class Slotted:\n    __slots__ = ('_ok',)\n    def __init__(self, ok): self._ok = ok\n    \
    ok = property(lambda self: self._ok)\n\
    class Closed:\n    def __init__(self, ok): self._ok = ok\n";
const BY_ATTRIBUTE: &str = r#"call = "f"
rows = [{ args = ["12"], expect = [{ at = "/ok", equals = true }] }, { args = ["x"], expect = [{ at = "/ok", equals = false }] }]
"#;
const BY_ARGUMENT: &str = r#"call = "f"
rows = [{ args = ["12", []], expect = [{ arg = 1, len = 0 }] }, { args = ["x", []], expect = [{ arg = 1, equals = ["bad"] }] }]
"#;
const SEARCH: &str = "--suite suite.toml --seed 1 --jobs 1 --calls 300";

fn module(body: &str) -> String {
    format!("{RESULT}def f(t, errors=None):\n    {body}\n")
}

fn bundle(body: &str, probe: &str) -> Scratch {
    Scratch::with(&[("m.py", &module(body))], &[probe])
}

fn diff(old: &str, new: &str, args: &str) -> Ran {
    let scratch =
        bundle(old, &format!("call = 'f'\nrows = [{{ args = ['12'{args}] }}, {{ args = ['x'{args}] }}]"));
    scratch.write("next/m.py", module(new));
    scratch.probate("pack next/m.py --out new").exits(0);
    scratch.probate(&format!("diff bundle new {SEARCH}"))
}

#[test]
fn two_releases_differ_by_what_an_object_holds() {
    for answer in ["Result(OK)", "{'all': [Result(Slotted(OK))]}"] {
        let [old, new] = ["t.isdigit()", "True"].map(|it| format!("return {}", answer.replace("OK", it)));
        diff(&old, &new, "").exits(1).says("\"ok\": False");
    }
    diff("return re.match('(.)(.*)', t)", "return re.match('(.*)(.)', t)", "").exits(1).says("groups()");
    diff("return Result(t.isdigit())", "Result(0); return Result(t.isdigit())", "").exits(0);
}

#[test]
fn objects_that_cannot_be_compared_are_no_pass() {
    diff("return Closed(t == '12')", "return Closed(False)", "").exits(3).says("too little in public");
    diff("return Result([0] * 2000)", "return Result([1] * 2000)", "").exits(3).says("too large to compare");
}

#[test]
fn two_releases_differ_by_what_they_leave_in_an_argument() {
    let old = "if not t.isdigit(): errors.append('bad')";
    diff(old, "pass", ", []").exits(1).says("leaves [\"bad\"] in argument 1");
    diff(old, "errors += [] if t.isdigit() else ['bad']", ", []").exits(0);
}

#[test]
fn a_reference_is_compared_by_the_attributes_that_both_have() {
    let rule = "[[engine.property]]\nid = 'rule'\ncall = 'f'\nagrees_with = { file = 'own.py' }\ncases = 60";
    for (body, code) in [("return Result(t != 'x')", 1), ("return Result(t.isdigit())", 0)] {
        let scratch = bundle(body, &format!("{BY_ATTRIBUTE}{rule}"));
        scratch.write("own.py", module("return Slotted(t.isdigit())"));
        scratch.probate("check bundle --suite suite.toml --seed 1").exits(code);
    }
}

#[test]
fn circumstances_count_for_the_attributes_and_arguments_that_probes_test() {
    let accepts = format!("{BY_ARGUMENT}[accepts]\nf = [{{ arg = 1, len = 0 }}]");
    let (timed, adds) =
        ("it = Result(OK); it.at = time.time(); return it", "if not (OK): errors.append('bad')");
    for (body, probe) in [(timed, BY_ATTRIBUTE), (adds, BY_ARGUMENT), (adds, &accepts)] {
        for (rule, is_flawed) in [("max(t == '12', 'CI' in os.environ)", true), ("t == '12'", false)] {
            let ran =
                bundle(&body.replace("OK", rule), probe).probate(&format!("hunt bundle {SEARCH} --json"));
            let findings = ran.json()["findings"].to_string();
            assert_eq!(findings.contains("\"environment\""), is_flawed, "{body} {rule}: {findings}");
        }
    }
}

#[test]
fn an_offer_expects_what_an_object_or_an_argument_holds() {
    for (body, probe, expected) in [
        ("return Result(t.isdigit() and len(t) < 4)", BY_ATTRIBUTE, "at = \"/ok\", equals"),
        ("if not t.isdigit() or len(t) > 3: errors.append('bad')", BY_ARGUMENT, "arg = 1, equals"),
    ] {
        let source = format!(
            "class Result:\n    def __init__(self, ok): self.ok = ok\ndef f(t, errors=None):\n    {body}\n"
        );
        let scratch = Scratch::with(&[("m.py", &source)], &[probe]);
        scratch.probate("check bundle --suite suite.toml --mutate --mutate-also all --offer-seconds 60 --save offers.toml");
        assert!(scratch.read("offers.toml").contains(expected), "{}", scratch.read("offers.toml"));
    }
}
