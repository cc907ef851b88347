//! What crosses between host and guest, and what each binary links.

use std::{collections::BTreeSet, fs, process::Command};

use serde_json::Value;

use crate::support::{Desk, PROBATE, repository, result, said};

fn boundary() -> Value {
    result(&Command::new(PROBATE).args(["boundary", "--json"]).output().unwrap())
}

/// If this fails, review the change as a change to the threat model, and then edit the file to match.
#[test]
fn the_surface_is_the_one_that_was_reviewed() {
    let (boundary, mut lines) = (boundary(), Vec::new());
    let row = |kind: &str, it: &Value, keys: &[&str]| {
        let fields = keys.iter().map(|key| it[key].as_str().map_or_else(|| it[key].to_string(), Into::into));
        format!("{kind} {}\n", fields.collect::<Vec<_>>().join(" "))
    };
    for guest in boundary["guests"].as_array().unwrap() {
        let name = guest["name"].as_str().unwrap();
        let each = |list: &str| guest[list].as_array().unwrap().iter();
        lines.extend(
            each("imports").map(|it| row(&format!("{name} imports"), it, &["module", "name", "handling"])),
        );
        lines.extend(each("exports").map(|it| row(&format!("{name} exports"), it, &["name", "type"])));
    }
    lines
        .extend(boundary["limits"].as_array().unwrap().iter().map(|it| row("limit", it, &["name", "value"])));
    let surface = lines.concat();
    assert!(!surface.contains("unreviewed"), "{surface}");
    let reviewed = fs::read_to_string(repository("fixtures/boundary/surface.txt")).unwrap();
    assert!(surface == reviewed, "the surface is now:\n{surface}");
}

#[test]
fn the_digests_are_those_that_a_result_names() {
    let digests = &result(&Desk::healthy().check(&["--json"]).output().unwrap())["digests"];
    let tables = said(&Command::new(PROBATE).arg("boundary").output().unwrap());
    for guest in boundary()["guests"].as_array().unwrap() {
        assert_eq!(guest["sha256"], digests[guest["name"].as_str().unwrap()]);
        assert!(tables.contains(guest["sha256"].as_str().unwrap()));
    }
}

/// The packages that are linked into `package`, by Cargo's account.
fn linked_into(package: &str) -> BTreeSet<String> {
    let mut tree = Command::new(env!("CARGO"));
    tree.args([
        "tree",
        "--locked",
        "--offline",
        "--edges",
        "normal,no-proc-macro",
        "--prefix",
        "none",
        "-p",
        package,
    ]);
    let output = tree.current_dir(repository("")).output().unwrap();
    assert!(output.status.success(), "{}", said(&output));
    String::from_utf8(output.stdout)
        .unwrap()
        .lines()
        .map(|line| line.split(' ').next().unwrap().into())
        .collect()
}

const GUESTS_ALONE: [&str; 10] = [
    "probate-judge",
    "probate-subject",
    "rustpython",
    "ruff",
    "pyo3",
    "quick-xml",
    "toml",
    "zip",
    "cranelift-codegen",
    "cranelift-frontend",
];

#[track_caller]
fn assert_lacks(packages: &BTreeSet<String>, names: &[&str]) {
    let found: Vec<_> = packages.iter().filter(|it| names.iter().any(|name| it.starts_with(name))).collect();
    assert!(found.is_empty(), "{found:?}");
}

#[test]
fn the_evaluator_links_no_python_no_report_parser_and_no_compiler() {
    let packages = linked_into("probate-cli");
    assert!(packages.contains("wasmtime"));
    assert_lacks(&packages, &GUESTS_ALONE);
}

#[test]
fn the_sidecar_links_no_wasmtime() {
    let packages = linked_into("probate-sidecar");
    assert!(packages.contains("tokio"));
    assert_lacks(&packages, &GUESTS_ALONE);
    assert_lacks(&packages, &["wasm", "wiggle", "probate-guests", "probate-sandbox"]);
    // One package builds both binaries, so look at the file too.
    let mentions_it = |path| fs::read(path).unwrap().windows(8).any(|bytes| bytes == b"wasmtime");
    assert!(mentions_it(PROBATE) && !mentions_it(env!("CARGO_BIN_EXE_probate-sidecar")));
}
