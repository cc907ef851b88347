//! What users stored must verify in every later release. `fixtures/evidence` has a sample of each format.

use crate::world::*;

const RUN: &str = "receipt.json --plan plan.json --reports reports --root project";

fn stored() -> World {
    let world = World::new();
    assert!(
        world
            .command("cp", "-R")
            .arg(repository("fixtures/evidence/1/."))
            .arg(".")
            .status()
            .unwrap()
            .success()
    );
    world
}

#[test]
fn stored_evidence_still_verifies() {
    let world = stored();
    world
        .verify(
            "records/even_sign_off.json",
            &format!("{RUN} --bundle bundle --suite suite.toml --require-pass"),
        )
        .is(0, "no other copy");
    world.verify("signed.json", "--key public.pem --root project").is(0, "PASSED");
    world.probate("merge summary.json").is(0, "1 passed");
}

#[test]
fn a_format_from_the_future_is_refused_by_name() {
    let world = stored();
    for (file, key, format, command) in [
        ("receipt.json", "profile", "probate-test-receipt/2", format!("verify {RUN}")),
        ("plan.json", "profile", "probate-test-plan/2", format!("verify {RUN}")),
        ("records/even_sign_off.json", "schema_version", "probate_sign_off_v2", format!("verify {SIGN_OFF}")),
        (
            "signed.json",
            "mediaType",
            "application/vnd.dev.sigstore.bundle.v0.4+json",
            "verify signed.json --key public.pem".into(),
        ),
        ("summary.json", "schema_version", "probate_summary_v2", "merge summary.json".into()),
    ] {
        world.with_changed(
            file,
            |it| it[key] = format.into(),
            || drop(world.probate(&command).is(2, format)),
        );
    }
}
