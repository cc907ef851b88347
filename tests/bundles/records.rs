//! What is written, what is kept out of it, and that its shape is the published one.

use std::fs;

use serde_json::json;

use crate::support::{Scratch, repository, returns_true, sha256};

const ID: &str = "batch8_validator_checker_capsule";

#[test]
fn check_writes_nothing_without_out() {
    let scratch = Scratch::library();
    let before = scratch.files("");
    scratch.probate("check bundle --state state").exits(0);
    assert_eq!(scratch.files(""), before);
}

#[test]
fn the_sign_off_names_the_other_three_and_replaces_an_earlier_set() {
    let scratch = Scratch::library();
    scratch.probate("check bundle --state state --out out").exits(0);
    let card = scratch
        .probate("validate-bundle --input bundle --out out --acceptance-out else/where.json --card")
        .exits(0)
        .json();
    let names = [
        format!("{ID}_board.json"),
        format!("{ID}_validation_receipt.json"),
        format!("exported_{ID}_validation_result.json"),
    ];
    assert_eq!(scratch.files("out"), names);
    let sign_off = scratch.json("else/where.json");
    assert_eq!((&sign_off["accepted"], sign_off["records"].as_array().unwrap().len()), (&json!(true), 3));
    for record in sign_off["records"].as_array().unwrap() {
        assert_eq!(
            record["sha256"],
            sha256(scratch.read(&format!("out/{}", record["name"].as_str().unwrap())))
        );
    }
    for record in names.map(|name| scratch.json(&format!("out/{name}"))).iter().chain([&sign_off, &card]) {
        assert_eq!(
            [&record["organ_id"], &record["status"], &record["evidence"]],
            [ID, "pass", "source_only"]
        );
        assert!(
            record["anti_claim"].as_str().unwrap().contains("Nothing was executed")
                && record["body_in_receipt"] == false
        );
    }
    let floor = card["authority_floor"].as_object().unwrap();
    assert!(
        floor.len() == 8
            && floor.values().all(|value| value == false)
            && card["body_floor"]["body_in_receipt"] == false
    );
}

#[test]
fn a_write_that_fails_halfway_leaves_no_sign_off() {
    let scratch = Scratch::library();
    scratch.probate("check bundle --state state --out out").exits(0);
    let board = format!("out/{ID}_board.json");
    fs::remove_file(scratch.path(&board)).unwrap();
    scratch.write(&format!("{board}/in-the-way"), "");
    scratch.probate("check bundle --out out").exits(2);
    assert!(!scratch.path(&format!("out/{ID}_sign_off.json")).exists());
}

#[test]
fn nothing_from_the_subject_reaches_a_record_unless_the_suite_has_it() {
    let source = "class CANARY(KeyError): pass\n\
        def value(): return 'CANARY'\ndef key(): return {'CANARY': 31337}\ndef number(): return 31337\n\
        def error(): raise CANARY('CANARY')\ndef instance(): return CANARY()\n\
        def noise(): print('\\x1b[2JCANARY'); open('/CANARY', 'w')\ndef known(): return 'p0'";
    let names = ["value", "key", "number", "error", "instance", "noise", "known"];
    let scratch = Scratch::with(&[("m.py", source)], &names.map(returns_true));
    let copies: String = (0..7).map(|index| format!("c{index} = {{ '$from' = 'p{index}' }}\n")).collect();
    scratch.write("suite.toml", scratch.read("suite.toml") + "[engine.row]\n" + &copies);
    scratch.check("").exits(1).omits("CANARY");
    scratch
        .probate("check bundle --suite suite.toml --explain --out out")
        .says("returned \"CANARY\"")
        .says("Traceback")
        .omits("\x1b");
    for text in scratch.files("out").iter().map(|name| scratch.read(&format!("out/{name}"))) {
        assert!(
            !["CANARY", "31337", scratch.path("").to_str().unwrap()]
                .iter()
                .any(|secret| text.contains(secret)),
            "{text}"
        );
    }
    let row = &scratch.json("out/s_result.json")["exercise"]["engines"][0];
    assert_eq!([&row["c0"], &row["c6"]], [&json!({"type": "str", "length": 6}), &json!("p0")]);
}

#[test]
fn a_secret_in_a_files_name_is_withheld_and_blocks() {
    let scratch = Scratch::library();
    scratch.write(concat!("bundle/source_modules/AKIA", "ABCDEFGHIJKLMNOP"), "");
    scratch.probate("check bundle --json").finds("CROWN_JEWEL_RECEIPT_BODY_SCAN_BLOCKED").omits("ABCDEFGH");
}

#[test]
fn the_published_schemas_are_current_and_hold_for_new_and_stored_files() {
    let (scratch, schemas) = (Scratch::library(), repository("docs/schemas"));
    for name in [
        "suite",
        "rows",
        "request",
        "result",
        "board",
        "validation-receipt",
        "sign-off",
        "card",
        "inspection",
    ] {
        let published = fs::read_to_string(schemas.join(format!("{name}.schema.json"))).unwrap();
        assert!(
            scratch.probate(&format!("schema {name}")).exits(0).stdout == published,
            "{name}: run `make schemas`"
        );
    }
    scratch.probate("check bundle --state state --mutate --out out").exits(3);
    scratch.write("card.json", scratch.probate("run --input input --out other --card").stdout);
    scratch.write("inspection.json", scratch.probate("inspect bundle --json").stdout);
    scratch.python(&format!(
        r#"
import json, pathlib, tomllib, jsonschema
repository = pathlib.Path({:?})
def holds(name, value):
    return jsonschema.Draft7Validator(json.loads((repository / f"docs/schemas/{{name}}.schema.json").read_text())).validate(value)
for folder in "out", "other", repository / "fixtures/released/1/bundles/records/built-in":
    for name in "result", "board", "validation-receipt", "sign-off":
        holds(name, json.loads(pathlib.Path(folder, "{ID}_" + name.replace("-", "_") + ".json").read_text()))
for name in "card", "inspection":
    holds(name, json.load(open(name + ".json")))
suite = tomllib.loads((repository / "guest/bundle/src/microcosm/{ID}.toml").read_text())
holds("suite", suite)
try: holds("suite", suite | {{"surprise": 1}})
except jsonschema.ValidationError: pass
else: raise SystemExit("the schema lets an unknown key through")
"#,
        repository("")
    ));
}
