//! Validators from PyPI, at the versions in `requirements.txt`.

use std::{env, fs, path::Path, process::Command};

use crate::support::{Scratch, checkers, repository, suite};

fn packed(packages: &str) -> Scratch {
    let (scratch, site) = (Scratch::new(), checkers().join("lib/python3.11/site-packages"));
    let sources = packages.split(' ').map(|name| site.join(name));
    scratch
        .run(Command::new(env!("CARGO_BIN_EXE_probate")).arg("pack").args(sources).args(["--out", "bundle"]))
        .exits(0);
    scratch
}

#[test]
fn a_thousand_calls_give_what_they_give_on_cpython() {
    let scratch = packed("idna packaging semver stdnum validators email_validator dns isodate");
    scratch.write("suite.toml", scratch.python(include_str!("differential.py")).stdout);
    let probes = scratch.check("").exits(0).probes();
    let count = |outcome: &str| probes.iter().filter(|probe| probe["reported"]["outcome"] == outcome).count();
    assert!(probes.len() >= 1000 && count("returned") >= 300 && count("raised") >= 300);
}

#[test]
fn validators_that_are_objects_or_generate_code_can_be_probed() {
    let probes = [
        "module = 'fastjsonschema'\ngiven = [{ name = 'v', call = 'compile', args = [{ type = 'integer', minimum = 2 }] }]\n\
         call = '$v'\nargs = [1]\nexpect = [{ raises = 'JsonSchemaValueException', at = '/rule', equals = 'minimum' }]",
        "module = 'cerberus'\ngiven = [{ name = 'v', call = 'Validator', args = [{ a = { type = 'integer' } }] }, { call = '$v.validate', args = [{ a = '' }] }]\n\
         get = '$v.errors'\nexpect = [{ equals = { a = ['must be of integer type'] } }]",
        "module = 'voluptuous'\ngiven = [{ name = 'k', call = 'Required', args = ['a'] }, { name = 's', call = 'Schema', args = [{ '$dict' = [[{ '$ref' = 'k' }, 1]] }] }]\n\
         call = '$s'\nargs = [{ a = 2 }]\nexpect = [{ raises = 'MultipleInvalid', at = '/path', equals = ['a'] }]",
    ];
    let scratch = packed("fastjsonschema cerberus voluptuous");
    scratch.write("suite.toml", suite(&probes));
    scratch.check("--explain").gives("pass pass pass");
}

#[test]
fn the_examples_in_packagings_docstrings_pass() {
    let scratch = packed("packaging");
    let draft = scratch.probate("init bundle").exits(0).stdout;
    scratch.write("suite.toml", draft.split("# The public functions").next().unwrap());
    assert!(scratch.check("").exits(0).probes().len() > 150);
}

#[test]
fn the_manual_runs_as_written() {
    [
        "tutorial",
        "apply",
        "attempts",
        "bundles",
        "mutation",
        "drafts",
        "corpora",
        "scripts",
        "existing-tests",
        "suites",
    ]
    .into_iter()
    .for_each(runs_as_written);
}

fn runs_as_written(name: &str) {
    let page = fs::read_to_string(repository(&format!("docs/{name}.md"))).unwrap();
    let script: String =
        page.split("```sh\n").skip(1).map(|block| block.split("```").next().unwrap()).collect();
    let folders = [Path::new(env!("CARGO_BIN_EXE_probate")).parent().unwrap().into(), checkers().join("bin")];
    let path =
        env::join_paths(folders.into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap();
    let mut shell = Command::new("bash");
    shell
        .args(["-euc", &script])
        .env("PATH", path)
        .env("PIP_NO_INDEX", "1")
        .env("PIP_FIND_LINKS", checkers().join("wheels"));
    let ran = Scratch::new().run(&mut shell).exits(0);
    for line in page.split("```text\n").skip(1).flat_map(|block| block.split("```").next().unwrap().lines()) {
        assert!(
            ran.stdout.contains(line) || ran.stderr.contains(line),
            "{line:?} is not in {}{}",
            ran.stdout,
            ran.stderr
        );
    }
}

#[test]
fn packages_that_fall_back_when_an_import_fails_take_the_same_branch() {
    let probes = [
        "module = 'yaml'\ncall = 'safe_load'\nargs = ['a: [1, no]']\nexpect = [{ equals = { a = [1, false] } }]",
        "module = 'yaml'\ncall = 'safe_load'\nargs = ['a: [']\nexpect = [{ raises = 'ParserError' }]",
        "module = 'dateutil.parser'\ncall = 'parse'\nargs = ['3 May 2021 10:00 +02']\nexpect = [{ at = '/month', equals = 5 }]",
        "module = 'dateutil.tz.tz'\nget = 'tzwin'\nexpect = [{ type = 'NoneType' }]",
    ];
    let scratch = packed("yaml dateutil");
    scratch.write("suite.toml", suite(&probes));
    scratch.check("--explain").gives("pass pass pass pass");
}

#[test]
fn defusedxml_refuses_what_it_should_through_each_parser() {
    let rows = "call = 'CALL'\nrows = [\
        { args = ['<a>b</a>'], expect = [] },\
        { args = ['<!DOCTYPE a [<!ENTITY e \"v\">]><a>&e;</a>'], expect = [{ raises = 'EntitiesForbidden' }] },\
        { args = ['<!DOCTYPE a><a/>'], kwargs = { forbid_dtd = true }, expect = [{ raises = 'DTDForbidden' }] },\
        { args = ['<a><b></a>'], expect = [{ raises = 'ERROR' }] }]";
    let probe = |module, call, error, class| {
        let rows = rows.replace("CALL", call).replace("ERROR", error);
        format!(
            "module = 'defusedxml.{module}'\n{}",
            rows.replace("[]", &format!("[{{ type = '{class}' }}]"))
        )
    };
    let scratch = packed("defusedxml");
    let probes = [
        probe("ElementTree", "fromstring", "ParseError", "Element"),
        probe("minidom", "parseString", "ExpatError", "Document"),
    ];
    scratch.write("suite.toml", suite(&probes));
    assert_eq!(scratch.check("--explain").exits(0).probes().len(), 8);
}

#[test]
fn pycodestyle_counts_the_errors_that_it_does_on_cpython() {
    let probe = |lines: &str, code: &str| {
        format!(
            "module = 'pycodestyle'\ngiven = [{{ name = 'c', call = 'Checker', kwargs = {{ lines = {lines} }} }}, \
             {{ call = '$c.check_all' }}]\ncall = '$c.report.get_count'\nargs = ['{code}']\nexpect = [{{ equals = 1 }}]"
        )
    };
    let scratch = packed("pycodestyle.py");
    let probes = [probe(r#"["x = '''a\n"]"#, "E9"), probe(r#"["x = 1\n", "y=2\n"]"#, "E")];
    scratch.write("suite.toml", suite(&probes));
    scratch.check("--explain").gives("pass pass");
}
