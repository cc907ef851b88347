//! Broken, hostile and merely untidy bundles.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::support::{MANIFEST, Scratch, returns_true, sha256};

const SOURCE: &str = "def ok():\n    return True\n";
const MODULE: &str = "bundle/source_modules/m.py";

fn sample() -> Scratch {
    Scratch::with(&[("m.py", SOURCE)], &[returns_true("ok")])
}

fn with_row(key: &str, value: Value) -> Scratch {
    let scratch = sample();
    scratch.edit_manifest(|manifest| manifest["modules"][0][key] = value);
    scratch
}

#[track_caller]
fn blocks_with_whole_records(scratch: &Scratch, code: &str) {
    scratch.check("--out out").finds(code);
    assert_eq!(
        (scratch.files("out").len(), &scratch.json("out/s_sign_off.json")["accepted"]),
        (4, &json!(false))
    );
    scratch.probate("inspect bundle --json").finds(code);
}

#[test]
fn each_false_claim_is_a_finding() {
    let claims = [
        ("sha256", json!(sha256("other")), "CROWN_JEWEL_SOURCE_DIGEST_MISMATCH"),
        ("sha256", json!("abc"), "CROWN_JEWEL_SOURCE_DIGEST_MISMATCH"),
        ("sha256", json!(null), "CROWN_JEWEL_SOURCE_DIGEST_MISMATCH"),
        ("target_sha256", json!(sha256("other")), "CROWN_JEWEL_SOURCE_DIGEST_MISMATCH"),
        ("line_count", json!(3), "CROWN_JEWEL_SOURCE_LINE_COUNT_MISMATCH"),
        ("line_count", json!("2"), "PROBATE_MANIFEST_INVALID"),
        ("byte_count", json!(1), "PROBATE_BYTE_COUNT_MISMATCH"),
        ("required_anchors", json!(["def absent("]), "CROWN_JEWEL_SOURCE_ANCHOR_MISSING"),
        ("path", json!("source_modules/M.py"), "CROWN_JEWEL_SOURCE_TARGET_MISSING"),
        ("path", json!("../suite.toml"), "PROBATE_PATH_ESCAPES"),
        ("path", json!("/etc/hostname"), "PROBATE_PATH_ESCAPES"),
    ];
    for (key, value, code) in claims {
        let scratch = with_row(key, value);
        blocks_with_whole_records(&scratch, code);
        assert!(!scratch.read("out/s_result.json").contains("/etc/"));
    }
    let scratch = sample();
    scratch.edit_manifest(|manifest| manifest["module_count"] = json!(2));
    blocks_with_whole_records(&scratch, "PROBATE_MODULE_COUNT_MISMATCH");
}

#[test]
fn the_sources_digest_is_a_claim_only_of_an_exact_copy() {
    let scratch = with_row("source_sha256", json!(sha256("other")));
    scratch.check("").exits(0);
    scratch.edit_manifest(|manifest| manifest["source_to_target_relation"] = json!("exact_copy"));
    assert_eq!(
        scratch.check("").exits(1).json()["source_module_manifest"]["modules"][0]["digest_status"],
        "mismatch"
    );
}

#[test]
fn a_manifest_that_is_not_a_json_object_is_a_finding() {
    let deep = "[".repeat(100_000);
    let manifests: [(&[u8], _); 6] = [
        (b"{\"modules\": [], \"modules\": []}", "CROWN_JEWEL_INPUT_INVALID_JSON"),
        (b"\xff\xfe{\0}\0", "CROWN_JEWEL_INPUT_INVALID_JSON"),
        (deep.as_bytes(), "CROWN_JEWEL_INPUT_INVALID_JSON"),
        (b"[]", "CROWN_JEWEL_INPUT_NOT_OBJECT"),
        (b"{}", "PROBATE_MANIFEST_INVALID"),
        (b"{\"modules\": [7]}", "CROWN_JEWEL_SOURCE_TARGET_MISSING"),
    ];
    for (bytes, code) in manifests {
        let scratch = sample();
        scratch.write(MANIFEST, bytes);
        blocks_with_whole_records(&scratch, code);
    }
}

#[test]
fn a_module_that_is_not_python_is_a_finding() {
    let unbounded = format!("x = {}1", "-".repeat(2_000_000));
    let modules: [(&[u8], _); 5] = [
        (b"def ok(:\n", "PROBATE_PYTHON_SYNTAX"),
        (b"def ok(): return True\ndef never_called(): break\n", "PROBATE_PYTHON_SYNTAX"),
        (unbounded.as_bytes(), "PROBATE_PYTHON_SYNTAX"),
        (b"x = '\xe9'\n", "PROBATE_NOT_TEXT"),
        (b"x = 1\0\n", "PROBATE_NOT_TEXT"),
    ];
    for (bytes, code) in modules {
        let scratch = sample();
        scratch.write(MODULE, bytes);
        scratch.list_files();
        blocks_with_whole_records(&scratch, code);
    }
}

#[test]
fn links_special_files_and_unlisted_files_are_findings() {
    let scratch = sample();
    std::fs::rename(scratch.path(MODULE), scratch.path("m.py")).unwrap();
    symlink(scratch.path("m.py"), scratch.path(MODULE)).unwrap();
    blocks_with_whole_records(&scratch, "PROBATE_SYMLINK");
    assert_eq!(
        scratch.json("out/s_result.json")["source_module_manifest"]["modules"][0]["digest_status"],
        "missing"
    );

    let scratch = sample();
    nix::unistd::mkfifo(&scratch.path("bundle/source_modules/pipe"), nix::sys::stat::Mode::S_IRWXU).unwrap();
    blocks_with_whole_records(&scratch, "PROBATE_SPECIAL_FILE");

    let scratch = sample();
    scratch.write("bundle/source_modules/\x1b[2J.py", "");
    blocks_with_whole_records(&scratch, "PROBATE_UNLISTED_FILE");
    scratch.probate("check bundle --suite suite.toml").omits("\x1b");
}

#[test]
fn a_bundle_as_people_save_it_passes() {
    let scratch = sample();
    let source = b"# -*- coding: latin-1 -*-\r\ndef ok():\r\n    return '''\xe9\r\n''' == '\\xe9\\n'";
    scratch.write(MODULE, source);
    scratch.write("bundle/source_modules/data.bin", [0, 255]);
    scratch.write("bundle/source_modules/.DS_Store", "");
    scratch.write("bundle/source_modules/__pycache__/m.cpython-311.pyc", "");
    let rows = json!([
        {"path": ".\\source_modules\\m.py", "target_sha256": format!("sha256:{}", sha256(source).to_uppercase()),
         "line_count": 4.0, "required_anchors": ["def ok():\n"], "note": 1},
        {"path": "source_modules/data.bin", "sha256": sha256([0, 255])},
    ]);
    scratch.write(MANIFEST, format!("\u{feff}{:#}", json!({ "modules": rows })).replace('\n', "\r\n"));
    scratch.write(
        "suite.toml",
        format!("\u{feff}{}", scratch.read("suite.toml").trim_end().replace('\n', "\r\n")),
    );
    scratch.check("").exits(0);
    scratch.write(MODULE, format!("\u{feff}{SOURCE}"));
    scratch.list_files();
    scratch.check("").exits(0);
}

#[test]
fn a_mismatch_that_line_ends_explain_says_so() {
    let scratch = sample();
    scratch.write(MODULE, SOURCE.replace('\n', "\r\n"));
    scratch.check("").finds("CROWN_JEWEL_SOURCE_DIGEST_MISMATCH").says("only the line ends differ");
}

#[test]
fn size_limits_name_their_flag_and_the_flag_raises_them() {
    let scratch = sample();
    scratch.write("bundle/large", vec![0; (2 << 20) + 1]);
    for (flag, below, above) in [("--max-file-mib", 2, 3), ("--max-bundle-mib", 2, 3), ("--max-files", 2, 3)]
    {
        scratch.check(&format!("{flag} {below}")).finds("PROBATE_LIMIT_EXCEEDED").says(flag);
        scratch.check(&format!("{flag} {above}")).exits(0);
    }
}

#[test]
fn an_unexpected_bundle_is_not_run() {
    let scratch = sample();
    let digest = scratch.probate("inspect bundle --json").exits(0).json()["bundle_digest"]
        .as_str()
        .unwrap()
        .to_uppercase();
    let flag = format!("--expect-digest {digest}");
    scratch.write("bundle/.DS_Store", "");
    scratch.check(&flag).exits(0);
    scratch.write(MODULE, format!("{SOURCE}# changed\n"));
    scratch.list_files();
    scratch.check(&flag).finds("PROBATE_BUNDLE_DIGEST_UNEXPECTED").gives("not_run");
    scratch.probate(&format!("inspect bundle {flag}")).exits(1);
    scratch.check("--expect-digest abc").exits(2);
}

#[test]
fn inspect_follows_a_target_ref_only_beneath_the_root() {
    let scratch = Scratch::new();
    scratch.write("root/lib/m.py", format!("import json, ssl, elsewhere\n{SOURCE}"));
    let row = json!({"target_ref": "microcosm-substrate/lib/m.py", "sha256": sha256(scratch.read("root/lib/m.py"))});
    scratch.write(MANIFEST, json!({ "modules": [row] }).to_string());
    scratch.probate("inspect bundle").exits(1).says("--root");
    scratch
        .probate("inspect bundle --root root")
        .exits(0)
        .says("ok")
        .says("elsewhere")
        .says("ssl")
        .says("digest");
    scratch.write("second/empty", "");
    symlink("../root/lib", scratch.path("second/lib")).unwrap();
    scratch.probate("inspect bundle --root second --json").finds("CROWN_JEWEL_SOURCE_TARGET_MISSING");
}
