//! What users stored must open in every later release. `fixtures/runners/formats` has a sample of each format.

use crate::project::{Project, read_json, repository, sha256, stderr, write};

#[test]
fn a_stored_request_is_planned() {
    let test = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n";
    let mut project = Project::new("unittest", [("test_x.py", test)]);
    project.request = read_json(&repository("fixtures/runners/formats/request-1.json"));
    project.request["root"] = project.root.to_str().into();
    project.request["reportDir"] = project.path("out").to_str().into();
    assert_eq!(project.run().verdict(), "PASSED");
}

/// The sample is for another machine, so being read ends at the check of its executable.
#[test]
fn a_stored_plan_is_read_and_one_from_the_future_is_refused_by_name() {
    let mut project = Project::with_test("pass");
    let mut plan = read_json(&repository("fixtures/runners/formats/plan-1.json"));
    for (profile, answer) in [
        ("probate-test-plan/1", "is not the plan's executable"),
        ("probate-test-plan/2", "probate-test-plan/2"),
    ] {
        plan["profile"] = profile.into();
        write(&project.path("plan.json"), &plan.to_string());
        project.approve = sha256(plan.to_string());
        let said = stderr(&project.run_command().output().unwrap());
        assert!(said.contains(answer), "{said}");
    }
}

#[test]
fn a_receipt_still_has_every_field_of_the_stored_one() {
    fn assert_fits(stored: &serde_json::Value, now: &serde_json::Value) {
        assert_eq!(std::mem::discriminant(stored), std::mem::discriminant(now), "{stored} is now {now}");
        stored.as_object().into_iter().flatten().for_each(|(key, value)| assert_fits(value, &now[key]));
        stored.get(0).into_iter().for_each(|first| assert_fits(first, &now[0]));
    }
    assert_fits(
        &read_json(&repository("fixtures/runners/formats/receipt-1.json")),
        &Project::with_test("pass").run().json,
    );
}
