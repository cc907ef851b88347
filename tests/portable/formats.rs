//! What users stored must verify in every later release. `fixtures/released` has a sample of each format.

use crate::{
    sign_offs::{rewrite_in, set},
    world::*,
};

const RUN: &str = "receipt.json --plan plan.json --reports reports --root project";
const INPUTS: &str = "--suite suite.toml --with with --state state";

fn released(folder: &str) -> World {
    let world = World::new();
    let folder = repository(&format!("fixtures/released/1/{folder}/."));
    assert!(world.command("cp", "-R").arg(folder).arg(".").status().unwrap().success());
    world
}

#[test]
fn each_kind_of_sign_off_replays() {
    let world = released("bundles");
    for (folder, inputs, verdict) in [
        ("pass", format!("sound {INPUTS}"), "pass"),
        ("survivors", format!("sound {INPUTS}"), "incomplete"),
        ("excluded", "sound --suite suite.toml --with with".into(), "pass"),
        ("failed", format!("gutted {INPUTS}"), "blocked"),
        ("not-run", "sound --suite suite.toml".into(), "incomplete"),
        ("tampered", "tampered --suite suite.toml".into(), "blocked"),
        ("unexpected", format!("sound {INPUTS}"), "blocked"),
        ("drafted", "sound --suite drafted.toml --with with".into(), "pass"),
        ("built-in", "library/bundle --state library/state".into(), "pass"),
        ("run", "library/input --root library --state library/state".into(), "pass"),
        ("source-only", "library/bundle".into(), "source_only"),
    ] {
        let files = std::fs::read_dir(world.path(&format!("records/{folder}"))).unwrap();
        let mut names = files.map(|it| it.unwrap().file_name().into_string().unwrap());
        let sign_off = names.find(|name| name.ends_with("_sign_off.json")).unwrap();
        world
            .probate(&format!("verify records/{folder}/{sign_off} --bundle {inputs}"))
            .is(0, &format!("the verdict of the sign-off is {verdict}"))
            .is(0, "made by other guests");
    }
}

#[test]
fn the_digests_of_the_released_guests_excuse_no_claim() {
    for (at, value) in
        [("/anti_claim", "It is proven.".into()), ("/coverage/functions_called", serde_json::json!(4))]
    {
        let world = released("bundles");
        rewrite_in(&world, "records/pass/ports", |it| set(it, at, value.clone()));
        world.probate(&format!("verify records/pass/ports_sign_off.json --bundle sound {INPUTS}")).is(1, at);
    }
}

/// Fields may be added, and sentences reworded.
#[track_caller]
fn assert_keeps(then: &serde_json::Value, now: &serde_json::Value, at: &str) {
    const WORDED: [&str; 5] = ["holds", "notes", "message", "judge", "subject"];
    match then {
        serde_json::Value::Object(fields) => {
            for (key, value) in fields {
                assert!(now.get(key).is_some(), "{at}/{key} has gone");
                if !WORDED.contains(&key.as_str()) {
                    assert_keeps(value, &now[key], &format!("{at}/{key}"));
                }
            }
        }
        serde_json::Value::Array(items) => {
            assert_eq!(Some(items.len()), now.as_array().map(Vec::len), "{at}");
            items
                .iter()
                .enumerate()
                .for_each(|(index, item)| assert_keeps(item, &now[index], &format!("{at}/{index}")));
        }
        _ => assert_eq!(then, now, "{at}"),
    }
}

#[test]
fn what_a_program_read_from_a_printed_document_is_still_there() {
    let world = released("bundles");
    for (stored, command) in [
        (
            "card.json",
            "run --input library/input --root library --state library/state --out records/run --card".into(),
        ),
        ("inspection.json", "inspect sound --json".into()),
        (
            "verification.json",
            format!("verify records/pass/ports_sign_off.json --bundle sound {INPUTS} --json"),
        ),
        ("merged.json", "merge shard-1.json shard-2.json shard-3.json --json".into()),
        ("merged.json", "check --list list.txt --with with --state state --json".into()),
    ] {
        let printed =
            world.command(PROBATE, &command).env("SOURCE_DATE_EPOCH", "1798000000").output().unwrap();
        assert_keeps(&world.json(stored), &Said::from(printed).json(), stored);
    }
}

#[test]
fn a_released_shard_merges_with_one_of_today() {
    let world = released("bundles");
    world.probate("check --list list.txt --shard 1/3 --with with --state state --out new");
    let merged = world.probate("merge new shard-2.json shard-3.json --json").is(1, "").json();
    assert_eq!(
        (&merged["gaps"], &merged["counts"]),
        (&serde_json::json!([]), &world.json("merged.json")["counts"])
    );
}

#[test]
fn the_same_source_packs_to_the_attested_bundle() {
    let world = released("bundles");
    world.probate("pack source/ports.py --out again").is(0, "");
    for bundle in ["sound", "again"] {
        world.verify("signed.json", &format!("--key public.pem --bundle {bundle}")).is(0, "was attested");
    }
    world.verify("signed.json", "--key public.pem --bundle gutted").is(1, "digest");
}

#[test]
fn stored_evidence_still_verifies() {
    let world = released("linked");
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
    let world = released("linked");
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
