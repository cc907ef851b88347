//! `probate verify RECEIPT`.

use std::fs;

use serde_json::json;

use crate::world::*;

#[test]
fn a_receipt_verifies_whatever_its_verdict_and_only_a_pass_meets_require_pass() {
    for (body, verdict, required) in [(PASSES, "PASSED", 0), (FAILS, "FAILED", 1), (EXITS, "UNKNOWN", 1)] {
        let world = World::tested(body);
        fs::remove_dir_all(world.path("project")).unwrap();
        world.verify(RECEIPT, "").is(0, verdict).is(0, "consistency, not origin");
        world.verify(RECEIPT, "--require-pass").is(required, verdict);
    }
}

#[test]
fn each_edit_of_a_receipt_is_named() {
    let world = World::tested(FAILS);
    for (at, value, named) in [
        ("/verdict", json!("PASSED"), "today's judge gives FAILED"),
        ("/observation/tests/0/state", json!("PASSED"), "test_a)/state"),
        ("/observation/tests", json!([]), "/observation/tests/0"),
        ("/authority/release", json!(true), "/authority/release"),
        ("/caveats", json!([]), "/caveats"),
        ("/runner", json!("pytest"), "/runner"),
        ("/planSha256", json!(sha256("")), "planSha256"),
        ("/execution/phases/0/exitCode", json!(0), "today's judge gives UNKNOWN"),
        ("/execution/phases/0/name", json!("other"), "is not the plan's"),
        ("/execution/phases/0/stderr/sha256", json!(sha256("x")), ".stderr"),
        ("/execution/reports/0/name", json!("../plan.json"), "../plan.json"),
        ("/execution/run", json!("another"), "today's judge gives UNKNOWN"),
        ("/execution", json!(null), "not a whole receipt"),
    ] {
        world.with_changed(
            "receipt.json",
            |it| *it.pointer_mut(at).unwrap() = value,
            || drop(world.verify(RECEIPT, "").is(1, named)),
        );
    }
    world.with_changed(
        "receipt.json",
        |it| it["approved"] = true.into(),
        || drop(world.verify(RECEIPT, "").is(1, "/approved")),
    );
    world.with_changed(
        "plan.json",
        |it| it["request"]["timeoutSeconds"] = 1.into(),
        || drop(world.verify(RECEIPT, "").is(1, "planSha256")),
    );
    world.write(
        "reports/reports/main.jsonl",
        world.read("reports/reports/main.jsonl").replace("failed", "passed"),
    );
    world.verify(RECEIPT, "").is(1, "the report reports/main.jsonl is not");
}

#[test]
fn a_receipt_cut_short_differs_and_one_saved_another_way_does_not() {
    let world = World::tested(PASSES);
    let whole = world.read("receipt.json");
    for length in [0, 1, whole.len() / 2, whole.len() - 2] {
        world.write("receipt.json", &whole.as_bytes()[..length]);
        world.verify(RECEIPT, "").is(1, "receipt.json cannot be read");
    }
    world.write("receipt.json", format!("\u{feff}{}", whole.replace('\n', "\r\n")));
    world.verify(RECEIPT, "--require-pass").is(0, "PASSED");
    world.verify("plan.json", "").is(1, "probate-test-plan/1");
    world.verify("nowhere.json", "").is(2, "nowhere.json");
}

#[test]
fn absent_evidence_is_named_and_a_moved_folder_is_found() {
    let world = World::tested(PASSES);
    world.verify("receipt.json", "").is(3, "--plan");
    world.rename("reports", "moved");
    world.verify(RECEIPT, "").is(3, "reports/main.jsonl").is(3, "--reports");
    world.verify(RECEIPT, "--reports moved").is(0, "PASSED");
    world.verify(RECEIPT, "--reports mistyped").is(2, "--reports");
    world.verify(RECEIPT, "--reports moved --suite suite.toml").is(2, "--suite would not be used");
}

#[test]
fn a_root_is_held_to_the_pins() {
    let world = World::tested(PASSES);
    world.rename("project", "copy");
    world.verify(RECEIPT, "--root copy").is(0, "every pinned file (2)");
    world.write("copy/even.py", GUTTED);
    world.rename("copy/test_even.py", "copy/other.py");
    world
        .verify(RECEIPT, "--root copy")
        .is(1, "even.py is not the file")
        .is(1, "test_even.py was pinned, and is not there");
}

#[test]
fn the_receipt_of_a_run_that_was_never_judged_is_absent_evidence() {
    let world = World::tested("import shutil; shutil.copy('../receipt.json', '../reserved.json')");
    world.verify("reserved.json --plan plan.json", "").is(3, "never judged");
}

#[test]
fn a_pin_is_followed_through_a_link_that_leaves_the_root() {
    let world = World::new();
    world.project(PASSES);
    world.write("shared/data.txt", "shared");
    std::os::unix::fs::symlink("../shared", world.path("project/linked")).unwrap();
    world.test("unittest", "").is(0, "");
    world.verify(RECEIPT, "--root project --require-confinement").is(0, "every pinned file (3)");
}
