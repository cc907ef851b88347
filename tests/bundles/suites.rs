//! A mistake in a suite is exit 2, with its file and line.

use crate::support::{Scratch, returns_true, suite};

fn refusal(text: &str, line: u32, cause: &str) {
    let scratch = Scratch::with(&[("m.py", "def ok(): return True")], &[returns_true("ok")]);
    scratch.write("suite.toml", text);
    scratch.check("--out out").exits(2).says(&format!("suite.toml:{line}: ")).says(cause);
    assert!(!scratch.path("out").exists());
}

#[test]
fn a_mistake_in_a_probe_names_its_line() {
    let deep = format!("args = {}{}", "[".repeat(200), "]".repeat(200));
    let mistakes = [
        ("", 6, "no expectation"),
        ("expect = []", 6, "no expectation"),
        ("expect = [{ at = '/a' }]", 8, "needs one of"),
        ("expect = [{ equal = 1 }]", 8, "unknown field `equal`"),
        ("expects = 1", 8, "unknown field `expects`"),
        ("expect = [{ any_of = [] }]", 8, "`any_of` is empty"),
        ("expect = [{ contains = '' }]", 8, "cannot fail"),
        ("expect = [{ at = 'a', len = 1 }]", 8, "begins with a slash"),
        ("expect = [{ arg = 0, len = 1 }]", 8, "0 positional"),
        ("expect = [{ todo = 'x', len = 1 }]", 8, "to be filled in"),
        ("args = [{ '$sett' = [] }]", 8, "`$sett`"),
        ("args = [{ '$bytes' = 'xyz' }]", 8, "hex"),
        ("args = [{ '$tree' = { '../a' = '' } }]", 8, "not a path inside"),
        ("args = [{ '$ref' = 'a' }]", 8, "no earlier"),
        ("rows_file = 'absent.json'", 8, "absent.json"),
        ("args = [", 8, "unclosed"),
        (&deep, 8, "128 levels"),
    ];
    for (rest, line, cause) in mistakes {
        refusal(&suite(&[format!("call = 'ok'\n{rest}")]), line, cause);
    }
}

#[test]
fn a_mistake_in_the_suites_shape_names_its_line() {
    let sound = suite(&[returns_true("ok")]);
    refusal("id = 's'\nmodule = 'm'\n", 1, "no probe");
    refusal(&sound.replace("id = \"s\"", "id = \"../s\""), 1, "an id is");
    refusal(&suite(&[returns_true("ok"), returns_true("ok")]).replace("p1", "p0"), 10, "already taken");
    refusal(
        &format!("{sound}[[negative_case]]\nid = 'c'\ncode = 'C'\nprobes = ['other']"),
        12,
        "no probe `other`",
    );
    refusal(&format!("{sound}[requires]\nforbidden = ['(']"), 10, "unclosed group");
    refusal(&format!("{sound}[engine.row]\nstatus = 'pass'"), 9, "Probate's own key");
}

#[test]
fn state_that_no_probe_asks_for_is_refused() {
    let scratch = Scratch::with(&[("m.py", "def ok(): return True")], &[returns_true("ok")]);
    scratch.check("--state bundle").exits(2).says("would not be used");
}

#[test]
fn a_ref_that_was_meant_as_data_is_refused_with_the_way_to_write_it() {
    let run = |argument: &str| {
        let probe = format!("call = 'f'\nargs = [{argument}]\nexpect = [{{ len = 1 }}]");
        crate::support::check("def f(x): return x", &[probe], "")
    };
    run("{ '$ref' = '#/a' }").exits(2).says("$dict");
    run("{ '$dict' = [['$ref', '#/a']] }").exits(0);
}
