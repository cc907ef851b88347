//! `jsonschema`, on our stand-in for the native `rpds`.

use std::process::Command;

use serde_json::Value;

use crate::support::{Scratch, checkers, suite};

fn packed(sources: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("m.py", include_str!("rpds_operations.py"));
    let mut pack = Command::new(env!("CARGO_BIN_EXE_probate"));
    let ran = scratch.run(pack.arg("pack").args(sources).args(["--out", "bundle", "--from"]).arg(checkers()));
    ran.exits(0).says("rpds/rpds.py: Probate's stand-in").omits("cannot run").omits("rpds.rpds");
    scratch
}

#[test]
fn seeded_operations_give_what_they_give_on_the_native_module() {
    let scratch = packed(&["rpds-py", "./m.py"]);
    let native = scratch.python("import json, m\nprint(json.dumps(m.run(1) + m.run(2)))").json();
    scratch.write("seeds.jsonl", "1\n2\n");
    let ours = scratch.probate("apply bundle m:run --input seeds.jsonl").exits(0).stdout;
    let rows = ours.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let ours: Vec<_> = rows.flat_map(|row| row["value"].as_array().unwrap().clone()).collect();
    assert_eq!(ours.len(), 900);
    ours.iter().zip(native.as_array().unwrap()).for_each(|(ours, native)| assert_eq!(ours, native));
}

#[test]
fn jsonschema_validates_and_the_record_names_the_stand_in() {
    let scratch = packed(&["jsonschema"]);
    let schema =
        "{ '$defs' = { n = { '$anchor' = 'n', minimum = 2 } }, items = { '$dict' = [['$ref', '#n']] } }";
    let probe = |data: &str, expect: &str| {
        format!(
            "module = 'jsonschema'\ncall = 'validate'\nargs = [{data}, {schema}]\nexpect = [{{ {expect} }}]"
        )
    };
    let probes = [probe("[2]", "type = 'NoneType'"), probe("[1]", "raises = 'ValidationError'")];
    scratch.write("suite.toml", suite(&probes));
    let notices = scratch.check("--explain").gives("pass pass").json()["notices"].clone();
    assert!(notices.as_array().unwrap().iter().any(|it| it["kind"] == "stand_in"), "{notices}");
}

#[test]
fn a_file_of_the_senders_is_neither_replaced_nor_called_ours() {
    let scratch = Scratch::new();
    ["__init__.py", "rpds.py", "rpds.abi3.so"]
        .iter()
        .for_each(|it| scratch.write(&format!("rpds/{it}"), "x = 1"));
    scratch.probate("pack rpds --out bundle").exits(0).omits("stand-in").says("in place of rpds/rpds.py");
    assert_eq!(scratch.read("bundle/source_modules/rpds/rpds.py"), "x = 1");
}
