//! A probe's `corpus`.

use crate::support::{Ran, Scratch, suite};

const SOURCE: &str = "
import tomllib
def is_code(text): return len(text) == 2
def show(*values): return repr(values)
def has_type(schema, data): return type(data).__name__ == schema['type']
def parse(data): return tomllib.loads(data.decode())
def peek(path): return [it.name for it in path.parent.iterdir()], path.read_bytes()
";

const CODES: &str = "call = 'is_code'\nargs = [{ '$field' = 'code' }]\ncorpus = { csv = 'codes.csv' }\n\
    expect = [{ when = { valid = true }, equals = true }, { when = { valid = false }, equals = false }]";

fn scratch(probe: &str, files: &[(&str, &[u8])]) -> Scratch {
    let scratch = Scratch::with(&[("m.py", SOURCE)], &[probe]);
    files.iter().for_each(|(name, bytes)| scratch.write(name, bytes));
    scratch
}

fn ids(ran: &Ran) -> String {
    Vec::from_iter(ran.probes().iter().map(|probe| probe["id"].as_str().unwrap())).join(" ")
}

#[test]
fn csv_gives_the_same_rows_however_it_was_saved() {
    let saved = [
        "code,valid\nde,true\n\"a,b\",false\n007,true\n",
        "\u{feff}Code;Valid\r\n\r\nde;TRUE\r\n;\r\na,b;FALSE\r\n007;TRUE",
        "valid\tcode\nyes\tde\nno\ta,b\n1\t007\n",
    ];
    for text in saved {
        let scratch = scratch(CODES, &[("codes.csv", text.as_bytes())]);
        assert_eq!(ids(&scratch.check("").gives("pass pass failed").omits("\"007\"")), "p0[1] p0[2] p0[3]");
        scratch.probate("check bundle --suite suite.toml").says("| called with \"007\"");
    }
}

#[test]
fn a_corpus_that_would_leave_a_case_untested_is_refused() {
    let files = [
        ("code,valid\n", "codes.csv has no rows"),
        (
            "code,valid\nde,true\nx,false\nfr,maybe\n",
            "the row `3` of codes.csv meets no `when`: `valid` is \"maybe\"",
        ),
        ("code,valid\nde,true\n", "no row of the corpus meets this `when`"),
        ("code,valid\nde,true\nx,false,extra\n", "line 3 has 3 cells"),
        ("Report,\n,\ncode,valid\nde,true\n", "a title above the header"),
        ("# Exported\ncode,valid\nde,true\n", "a title above the header"),
        ("iso,valid\nde,true\nx,false\n", "no field `code`, only iso, valid"),
    ];
    for (text, cause) in files {
        scratch(CODES, &[("codes.csv", text.as_bytes())]).check("").exits(2).says("suite.toml:").says(cause);
    }
    let corpora = [
        ("csv = 'absent.csv'", "absent.csv"),
        ("csv = '../codes.csv'", "must lie in the suite's folder"),
        ("files = 'bundle/*.txt'", "names no file"),
        ("csv = 'a', json = 'a'", "takes one of"),
        ("json = 'suite.toml'", "suite.toml: line 1 is not JSON"),
        ("jsonl = 'a.json'", "one JSON document, name it with `json`"),
        ("json = 'a.json', rows = '/*/tests/*'", "item 2 has no `tests`"),
    ];
    for (corpus, cause) in corpora {
        let json = b"[\n{\"tests\": [{}]}, {\"test\": [{}]}]";
        scratch(&CODES.replace("csv = 'codes.csv'", corpus), &[("a.json", json)])
            .check("")
            .exits(2)
            .says(cause);
    }
    scratch(&CODES.replace("corpus = ", "# ").replace("{ '$field' = 'code' }", "1"), &[])
        .check("")
        .exits(2)
        .says("`when` is for");
}

#[test]
fn data_is_literal_and_a_field_can_be_converted() {
    let probe = "call = 'show'\nargs = [{ '$field' = '/in/0' }, { '$field' = 'n', as = 'int' }]\n\
        corpus = { jsonl = 'a.jsonl', id = 'name' }\nexpect = [{ equals = { '$field' = 'out' } }]";
    let lines = r#"{"name": "a b", "in": [{"$state": true}], "n": "-07", "out": "({'$state': True}, -7)"}

        {"name": "a b", "in": [{"z": 18446744073709551617, "a": null}], "n": 1, "out": "({'z': 18446744073709551617, 'a': None}, 1)"}"#;
    let scratch = scratch(probe, &[("a.jsonl", lines.as_bytes())]);
    assert_eq!(ids(&scratch.check("").exits(0)), "p0[a_b] p0[a_b-2]");
    scratch.replace("a.jsonl", "-07", "seven");
    scratch.check("").exits(2).says("is \"seven\", which cannot be read as int");
    // With no corpus it is a dict, as it always was.
    scratch.write(
        "suite.toml",
        suite(&["call = 'show'\nargs = [{ '$field' = 1, as = 2 }]\nexpect = [{ contains = '$field' }]"]),
    );
    scratch.check("").exits(0);
}

#[test]
fn a_nested_row_has_the_fields_of_what_encloses_it() {
    let probe = "call = 'has_type'\nargs = [{ '$field' = 'schema' }, { '$field' = 'data' }]\n\
        corpus = { json = 'cases/*.json', rows = '/*/tests/*', exclude = ['cases/x*'] }\nexpect = [{ equals = { '$field' = 'valid' } }]";
    let groups = br#"[{"schema": {"type": "int"}, "tests": [{"data": 1, "valid": true}, {"data": 1.0, "valid": false}]},
        {"schema": {"type": "str"}, "tests": [{"data": 1, "valid": true}, {"schema": {"type": "int"}, "data": 1, "valid": true}]}]"#;
    let scratch =
        scratch(probe, &[("cases/type.json", groups), ("cases/x.json", b"["), ("cases/more/a.json", b"[")]);
    let ran = scratch.check("").gives("pass pass failed pass");
    assert_eq!(ids(&ran), "p0[type.1.1] p0[type.1.2] p0[type.2.1] p0[type.2.2]");
    scratch.check("--skip p0[type.2.1]").exits(0);
}

#[test]
fn folders_of_files_are_judged_by_their_folder_and_verified_by_their_bytes() {
    let probe = "call = 'parse'\nargs = [{ '$field' = 'bytes' }]\ncorpus = { files = 'cases', answers = '.json' }\nexpect = [\
        { when = { folder = 'valid' }, equals = { '$field' = 'answer', as = 'toml-test' } }, { when = { folder = 'invalid' }, raises = 'ValueError' }]";
    let answer = br#"{"n": [{"type": "integer", "value": "1"}], "t": {"type": "datetime", "value": "2020-01-01T00:00:00Z"}}"#;
    let files: [(_, &[u8]); 4] = [
        ("cases/valid/deep/a.toml", b"n = [1]\nt = 2020-01-01 00:00:00Z"),
        ("cases/valid/deep/a.json", answer),
        ("cases/invalid/b.toml", b"\xff"),
        ("cases/invalid/.gitkeep", b""),
    ];
    let scratch = scratch(probe, &files);
    assert_eq!(ids(&scratch.check("--out out").exits(0)), "p0[invalid.b] p0[valid.deep.a]");
    let verify = || scratch.probate("verify out/s_sign_off.json --bundle bundle --suite suite.toml");
    verify().exits(0);
    for (name, bytes) in &files[..3] {
        scratch.write(name, [bytes, &b" "[..]].concat());
        verify().exits(1).says("the suite has the digest");
        scratch.write(name, bytes);
    }
    scratch.replace(files[1].0, "\"1\"", "\"2\"");
    scratch.check("").gives("pass failed");
    std::os::unix::fs::symlink("valid", scratch.path("cases/more")).unwrap();
    scratch.check("").exits(2).says("cases/more is a symlink");
}

#[test]
fn a_file_is_given_under_a_name_that_does_not_tell_the_answer() {
    let probe = "call = 'peek'\nargs = [{ '$field' = 'path' }]\ncorpus = { files = 'cases/**/n_*', list = 'cases/list' }\n\
        expect = [{ equals = [['input.txt'], { '$field' = 'bytes' }] }]";
    let scratch = scratch(
        probe,
        &[("cases/n_a.txt", b"a"), ("cases/n_b.md", b"b"), ("cases/list", b"n_a.txt\r\ny_c.txt\r\n")],
    );
    scratch.check("").gives("pass");
    scratch.replace("cases/list", "y_c", "n_c");
    scratch.check("").exits(2).says("cases/n_c.txt is not there");
}

#[test]
fn no_case_is_passed_over_as_an_answer_or_as_a_blank_row() {
    let probe = "call = 'show'\nargs = [{ '$field' = 'text' }]\nexpect = [{ type = 'str' }]\ncorpus = ";
    let files = scratch(
        &format!("{probe}{{ files = 'c', answers = '.json' }}"),
        &[("c/a.yaml", b""), ("c/a.json", b"")],
    );
    files.check("").gives("pass");
    files.write("c/b.json", "");
    files.check("").exits(2).says("c/b.json is named as an answer");

    let column = scratch(&format!("{probe}{{ csv = 'c.csv' }}"), &[("c.csv", b"text\na\n\" \"\nb\n\n")]);
    column.check("").gives("pass pass pass");
    column.replace("c.csv", "\" \"", " ");
    column.check("").exits(2).says("a blank row among its cases");
}
