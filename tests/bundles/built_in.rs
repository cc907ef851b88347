//! The built-in suite on the sample validator, through each entry point.

use serde_json::{Value, json};

use crate::support::{Scratch, VALIDATOR, strings};

const CASES: [&str; 6] = [
    "missing_validator_source",
    "policy_allows_poisoning",
    "private_boundary_blind",
    "release_gate_missing",
    "specimen_checker_missing",
    "validate_entrypoint_bypassed",
];

fn engine(result: &Value, index: usize) -> &Value {
    &result["exercise"]["engines"][index]
}

#[test]
fn all_six_engines_pass_live() {
    let result = Scratch::library().probate("run --input input --state state --out out").exits(0).json();
    assert_eq!((&result["evidence"], &result["counts"]["probes_passed"]), (&json!("executed"), &json!(37)));
    assert_eq!(strings(&result["observed_negative_cases"]), CASES);
    assert_eq!(strings(&result["error_codes"]).len(), 6);
    assert_eq!(engine(&result, 0)["checker_failure_function_count"], 30);
    assert_eq!(engine(&result, 1)["poisoned_policy_decision"], "block");
    assert_eq!(engine(&result, 2)["observed_patterns"], json!(["private_email", "private_home_path"]));
    assert_eq!(
        engine(&result, 3)["checkers"][0],
        json!({"checker": "_status_collapse_suite_failures", "failure_count": 0})
    );
    assert_eq!(engine(&result, 5)["check_count"], 31);
}

#[test]
fn each_break_moves_its_own_negative_case_and_no_other() {
    let breaks = [
        ("def validate(root: Path", "def validate(root: \"Path\""),
        ("    if policy_wellformedness_failures(policy):", "    if False:"),
        ("for hit in pattern.finditer(text)", "for hit in []"),
        (
            "    return _each(root, RELEASE, \"transfers\"",
            "    return [] and _each(root, RELEASE, \"transfers\"",
        ),
        (
            "    return _each(root, SPECIMENS, \"promotions\"",
            "    return [] and _each(root, SPECIMENS, \"promotions\"",
        ),
        ("    if write_receipt:", "    if True:"),
    ];
    for (case, (old, new)) in CASES.iter().zip(breaks) {
        let scratch = Scratch::library();
        scratch.replace(VALIDATOR, old, new);
        scratch.list_files();
        let result = scratch
            .probate("check bundle --state state --json")
            .finds("CROWN_JEWEL_NEGATIVE_CASE_NOT_REJECTED")
            .json();
        assert_eq!(strings(&result["missing_negative_cases"]), [*case]);
        assert_eq!(strings(&result["observed_negative_cases"]).len(), 5);
    }
}

#[test]
fn a_fault_in_the_state_fails_the_checker_that_guards_it() {
    let scratch = Scratch::library();
    scratch.replace("state/state/release.json", "\"received\": 63", "\"received\": 62");
    let ran = scratch.probate("check bundle --state state --json").exits(1);
    let failed: Vec<_> =
        ran.probes().into_iter().filter(|it| it["status"] == "failed").map(|it| it["id"].clone()).collect();
    assert_eq!(failed, ["source_shuttle_specimen_accepts_state", "validate_accepts_state"]);
    assert_eq!(engine(&ran.json(), 4)["checkers"][2]["failure_count"], 1);
}

#[test]
fn without_state_thirteen_probes_wait_until_the_operator_excuses_them() {
    let scratch = Scratch::library();
    let result = scratch.probate("check bundle --json").exits(3).json();
    assert_eq!((&result["counts"]["probes_not_run"], &result["findings"]), (&json!(13), &json!([])));
    assert_eq!(strings(&result["missing_negative_cases"]), CASES[3..]);
    scratch.probate("check bundle").exits(3).says("--without-state").omits("\x1b");
    let result = scratch.probate("check bundle --without-state --json").exits(0).json();
    assert_eq!(
        (&result["counts"]["probes_excluded"], strings(&result["error_codes"]).len()),
        (&json!(13), 6)
    );
}

#[test]
fn a_case_whose_probes_are_all_skipped_is_excluded_and_emits_no_code() {
    let line = "check bundle --state state --skip private_text_is_found --skip clean_tree_is_clean --json";
    let result = Scratch::library().probate(line).exits(0).json();
    assert_eq!(strings(&result["excluded_negative_cases"]), ["private_boundary_blind"]);
    assert_eq!(
        (strings(&result["error_codes"]).len(), &engine(&result, 2)["status"]),
        (5, &json!("incomplete"))
    );
}

#[test]
fn source_only_runs_nothing_and_says_so() {
    let scratch = Scratch::library();
    scratch.write(VALIDATOR, scratch.read(VALIDATOR) + "raise SystemExit(1)\n");
    scratch.list_files();
    for line in
        ["validate-bundle --input bundle --out a", "run --input bundle --out b", "run --input input --out c"]
    {
        let result = scratch.probate(line).exits(0).says("nothing was executed").says("probate check").json();
        assert_eq!((&result["evidence"], strings(&result["error_codes"]).len()), (&json!("source_only"), 6));
        for witness in (1..6).map(|index| engine(&result, index)) {
            assert_eq!(
                [&witness["public_runtime_source_only"], &witness["macro_state_available"]],
                [true, false]
            );
        }
        assert_eq!(result["negative_case_semantics"][1]["rests_on"], "source_only_witness");
    }
    assert_eq!(scratch.probate("check bundle --json").exits(1).json()["counts"]["probes_failed"], 37);
}

#[test]
fn a_witness_needs_its_functions_to_be_defined() {
    let scratch = Scratch::library();
    scratch.replace(VALIDATOR, "def _validate_transition(", "# def _validate_transition(\ndef other(");
    scratch.list_files();
    let result = scratch
        .probate("validate-bundle --input bundle --out out")
        .finds("BATCH8_VALIDATOR_CHECKER_ENGINE_BLOCKED")
        .json();
    assert_eq!(strings(&result["missing_negative_cases"]), ["policy_allows_poisoning"]);
}

#[test]
fn what_the_suite_requires_of_the_input_is_checked() {
    let cases = [
        ("bundle/policy_allows_poisoning.json", None, "CROWN_JEWEL_NEGATIVE_CASE_MISSING"),
        ("bundle/policy_allows_poisoning.json", Some("[]"), "CROWN_JEWEL_INPUT_NOT_OBJECT"),
        ("bundle/batch8_validator_checker_exercise_manifest.json", None, "CROWN_JEWEL_INPUT_MISSING"),
        (
            "bundle/README",
            Some(concat!("AKIA", "ABCDEFGHIJKLMNOP")),
            "CROWN_JEWEL_FIXTURE_SECRET_SCAN_BLOCKED",
        ),
        (
            "bundle/source_modules/x",
            Some(concat!("SYNTHETIC_", "A_SENTINEL")),
            "CROWN_JEWEL_SOURCE_SECRET_SCAN_BLOCKED",
        ),
        ("bundle/source_modules/other.py", Some(""), "BATCH8_VALIDATOR_CHECKER_SOURCE_MODULE_COUNT_INVALID"),
    ];
    for (name, content, code) in cases {
        let scratch = Scratch::library();
        content.map_or_else(
            || std::fs::remove_file(scratch.path(name)).unwrap(),
            |text| scratch.write(name, text),
        );
        scratch.list_files();
        scratch.probate("validate-bundle --input bundle --out out").finds(code).omits("ABCDEFGH");
    }
    let scratch = Scratch::library();
    scratch.edit_manifest(|manifest| manifest["source_import_class"] = json!("other"));
    scratch.probate("check bundle --json").finds("CROWN_JEWEL_SOURCE_IMPORT_CLASS_INVALID");
}

#[test]
fn a_fixture_input_names_its_bundle_beneath_the_root() {
    let scratch = Scratch::library();
    let name = "input/batch8_validator_checker_exercise_manifest.json";
    scratch.replace(name, "bundle/", "microcosm-substrate/bundle/");
    scratch.probate("run --input input --out out").exits(0);
    scratch
        .probate("run --input input --out out --root state")
        .finds("CROWN_JEWEL_SOURCE_MANIFEST_MISSING")
        .says("--root");
    scratch.replace(name, "microcosm-substrate/", "../");
    scratch.probate("run --input input --out out --root state").finds("PROBATE_PATH_ESCAPES");
}

#[test]
fn the_operators_own_mistakes_are_exit_2_and_write_nothing() {
    let scratch = Scratch::library();
    let mistakes = [
        ("check absent --out out", "absent"),
        ("check bundle --state input --out out", "state/idea_graph.json"),
        ("check bundle --state absent --out out", "--state"),
        ("check bundle --state state --without-state", "cannot be used"),
        ("check bundle --with absent --out out", "--with"),
        ("check bundle --skip nothing --out out", "--skip nothing"),
        ("check bundle --timeout 0", "--timeout"),
        ("check bundle --timeout nan", "--timeout"),
        ("check bundle --out bundle/out", "inside the input"),
        ("run --input bundle --state state --out out", "would not be used"),
        ("validate-bundle --input bundle --state state --out out", "--state"),
    ];
    for (line, cause) in mistakes {
        scratch.probate(line).exits(2).says(cause);
        assert!(!scratch.path("out").exists());
    }
}
