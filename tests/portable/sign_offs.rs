//! `probate verify SIGN_OFF`.

use serde_json::Value;

use crate::world::*;

const RECORDS: [&str; 3] = ["even_result.json", "even_board.json", "even_validation_receipt.json"];

/// Changes all four records alike, and mends the digests, as a forger or an earlier release would.
pub fn rewrite_in(world: &World, stem: &str, change: impl Fn(&mut Value)) {
    let names = ["result", "board", "validation_receipt"].map(|kind| format!("{stem}_{kind}.json"));
    names.iter().for_each(|name| world.edit(name, &change));
    world.edit(&format!("{stem}_sign_off.json"), |sign_off| {
        change(sign_off);
        sign_off["accepted"] = (sign_off["status"] == "pass").into();
        for (index, name) in names.iter().enumerate() {
            sign_off["records"][index]["sha256"] = sha256(world.read(name)).into();
        }
    });
}

fn rewrite(world: &World, change: impl Fn(&mut Value)) {
    rewrite_in(world, "records/even", change);
}

pub fn set(document: &mut Value, at: &str, value: impl Into<Value>) {
    if let Some(place) = document.pointer_mut(at) {
        *place = value.into();
    }
}

#[test]
fn a_sign_off_verifies_whatever_its_verdict_and_its_flags() {
    let expecting = format!("--expect-digest {}", sha256(""));
    for (source, flags, verdict, required) in [
        (EVEN, "", "pass", 0),
        (EVEN, "--mutate", "pass", 0),
        (GUTTED, "--skip three", "pass", 0),
        (GUTTED, "", "blocked", 1),
        (EVEN, &expecting, "blocked", 1),
        ("def (", "", "blocked", 1),
        (NEEDS_HELPER, "", "incomplete", 1),
    ] {
        let world = World::checked(source, flags);
        world.verify(SIGN_OFF, "").is(0, &format!("sign-off is {verdict}")).is(0, "not origin");
        world.verify(SIGN_OFF, "--require-pass").is(required, verdict);
    }
}

#[test]
fn the_replay_has_the_clock_of_the_recorded_run() {
    let world = World::new();
    world.bundle("bundle", "import time\ndef is_even(n):\n    return n == 2 and time.time() < 2000\n");
    let mut check = world.command(PROBATE, "check bundle --suite suite.toml --out records");
    Said::from(check.env("SOURCE_DATE_EPOCH", "1000").output().unwrap()).is(0, "pass");
    world.verify(SIGN_OFF, "--require-pass").is(0, "pass");
}

#[test]
fn each_input_is_needed_and_held_to_its_digest() {
    let world = World::new();
    let stateful =
        r#"{ id = "state", call = "read", args = [{ "$state" = true }], expect = [{ truthy = true }] },"#;
    world.write("suite.toml", SUITE.replace("probe = [", &format!("probe = [{stateful}")));
    let source = format!("{NEEDS_HELPER}def read(root):\n    return (root / 'value').read_text()\n");
    world.bundle("bundle", &source);
    world.write("lib/helper.py", "def rest(n): return n % 2\n");
    world.write("state/value", "1");
    world.probate("check bundle --suite suite.toml --with lib --state state --out records").is(0, "pass");

    let flags = ["--bundle bundle", "--suite suite.toml", "--with lib", "--state state"];
    let verify = |flags: &str| world.verify("records/even_sign_off.json", flags);
    verify(&flags.join(" ")).is(0, "replay of 3 probes");
    for flag in flags {
        verify(&flags.join(" ").replace(flag, "")).is(3, flag.split(' ').next().unwrap());
    }
    for (file, named) in [
        ("bundle/source_modules/even.py", "source_modules/even.py is not"),
        ("suite.toml", "the suite has the digest"),
        ("lib/helper.py", "--with folder 1 has"),
        ("state/value", "the state that was read has"),
    ] {
        let before = world.read(file);
        world.write(file, format!("{before}\n"));
        verify(&flags.join(" ")).is(1, named);
        world.write(file, before);
    }

    world.probate("check bundle --suite suite.toml --with lib --without-state --out records").is(0, "pass");
    world.verify(SIGN_OFF, "--with lib").is(0, "(1 excluded)");
}

#[test]
fn an_edited_or_missing_record_is_named() {
    let world = World::checked(GUTTED, "");
    for name in RECORDS {
        let path = format!("records/{name}");
        world.with_changed(
            &path,
            |it| it["status"] = "pass".into(),
            || drop(world.verify(SIGN_OFF, "").is(1, name)),
        );
        world.rename(&path, "aside");
        world.verify(SIGN_OFF, "").is(3, name);
        world.rename("aside", &path);
    }
    for (key, value) in
        [("accepted", Value::from(true)), ("status", "incomplete".into()), ("approved", true.into())]
    {
        world.with_changed(
            "records/even_sign_off.json",
            |it| it[key] = value,
            || drop(world.verify(SIGN_OFF, "").is(1, key)),
        );
    }
}

#[test]
fn a_forged_set_that_agrees_with_itself_fails_the_replay_whatever_guest_it_claims() {
    let world = World::checked(GUTTED, "");
    rewrite(&world, |it| it["status"] = "pass".into());
    world.verify(SIGN_OFF, "").is(1, "is pass, and today's judge gives blocked");
    rewrite(&world, |it| set(it, "/digests/judge", sha256("an earlier judge")));
    world.verify(SIGN_OFF, "").is(1, "the judge has been corrected");
}

#[test]
fn an_older_guest_and_its_wording_are_only_noted() {
    let world = World::checked(GUTTED, "");
    rewrite(&world, |it| set(it, "/exercise/engines/0/probes/1/reason", "in older words"));
    world.verify(SIGN_OFF, "").is(1, "(three)/reason");
    rewrite(&world, |it| set(it, "/digests/subject", sha256("an earlier subject")));
    world
        .verify(SIGN_OFF, "")
        .is(0, "made by other guests")
        .is(0, "not confirmed: /exercise/engines/0(parity)");
    rewrite(&world, |it| set(it, "/authority_ceiling/release_authorized", true));
    world.verify(SIGN_OFF, "").is(1, "release_authorized");
}

#[test]
fn the_records_of_each_entry_point_verify_and_source_only_is_no_pass() {
    let world = World::new();
    std::os::unix::fs::symlink(repository("fixtures/library"), world.path("library")).unwrap();
    let write = "--out records --acceptance-out sign_off.json";
    for (command, inputs, verdict, required) in [
        ("validate-bundle --input library/bundle", "--bundle library/bundle", "source_only", 1),
        ("run --input library/bundle", "--bundle library/bundle", "source_only", 1),
        (
            "run --input library/input --root library --state library/state",
            "--bundle library/input --root library --state library/state",
            "pass",
            0,
        ),
    ] {
        world.probate(&format!("{command} {write}")).is(0, "");
        world.verify("sign_off.json", inputs).is(3, "--records");
        world.verify("sign_off.json --records records", inputs).is(0, verdict);
        world.verify("sign_off.json --records records --require-pass", inputs).is(required, verdict);
    }
}

#[test]
fn other_guests_excuse_no_claim_no_count_and_no_missing_field() {
    let (source, probe) = (format!("{EVEN}def unused():\n    pass\n"), "/exercise/engines/0/probes/0");
    for (at, value) in [
        ("/anti_claim", Some("A pass proves the validator correct.".into())),
        ("/exercise/engines/0/claim_ceiling", Some("Everything.".into())),
        ("/coverage/functions_called", Some(Value::from(2))),
        ("/coverage/functions_defined", Some(1.into())),
        ("/coverage/never_called", Some(Value::Array(Vec::new()))),
        (&format!("{probe}/reason"), Some("reviewed by hand".into())),
        (&format!("{probe}/reported/type"), Some("str".into())),
        (&format!("{probe}/witnessed/ending"), Some("exited".into())),
        ("/coverage/never_called", None),
        ("/exercise/engines/0/claim_ceiling", None),
        ("/authority_ceiling", None),
    ] {
        let world = World::checked(&source, "");
        let (parent, key) = at.rsplit_once('/').unwrap();
        rewrite(&world, |it| set(it, "/digests/judge", sha256("another judge")));
        world.verify(SIGN_OFF, "").is(0, "made by other guests");
        rewrite(&world, |it| match &value {
            Some(value) => set(it, at, value.clone()),
            None => drop(it.pointer_mut(parent).and_then(|it| it.as_object_mut()?.remove(key))),
        });
        world.verify(SIGN_OFF, "").is(1, &format!("/{key}"));
    }
}

#[test]
fn the_recorded_limits_need_not_be_repeated() {
    let world = World::checked("def is_even(n):\n    while True: pass\n", "--timeout 0.5");
    assert_eq!(world.json("records/even_result.json")["options"]["limits"]["probe_seconds"], 0.5);
    world.verify(SIGN_OFF, "").is(0, "sign-off is blocked");

    let world = World::checked(EVEN, "--max-files 1");
    world.verify(SIGN_OFF, "").is(0, "sign-off is blocked");
    world.verify(SIGN_OFF, "--max-files 5").is(1, "which had --max-files 1");

    let world = World::checked(EVEN, "--timeout 100000 --max-memory-mib 4096");
    world.verify(SIGN_OFF, "").is(0, "which had --timeout 100000 --max-memory-mib 4096");
    world.verify(SIGN_OFF, "--max-files 1").is(3, "--max-files 20000");
}

#[test]
fn a_strangers_limits_are_bounded() {
    let world = World::new();
    world.bundle("bundle", EVEN);
    std::fs::File::create(world.path("bundle/large")).unwrap().set_len(300 << 20).unwrap();
    world.probate("check bundle --suite suite.toml --out records").is(1, "limit of 32 MiB");
    for limit in ["file_bytes", "folder_bytes", "probe_memory_bytes"] {
        rewrite(&world, |it| set(it, &format!("/options/limits/{limit}"), u64::MAX));
    }
    let verification = world.verify(SIGN_OFF, "--json").is(3, "it had lower ones").json();
    assert_eq!(verification["differences"], Value::Array(Vec::new()));

    let world = World::checked("def is_even(n):\n    while True: pass\n", "--timeout 0.1");
    for seconds in [-1.0, 0.0] {
        rewrite(&world, |it| set(it, "/options/limits/probe_seconds", seconds));
        world.verify(SIGN_OFF, "").is(1, "does not verify");
    }
    rewrite(&world, |it| set(it, "/options/limits/probe_seconds", 1e300));
    world.verify(SIGN_OFF, "--total-timeout 1").is(3, "--total-timeout");
}

#[test]
fn other_guests_do_not_excuse_hiding_whose_code_or_tests_ran() {
    let suite = "id = 'even'\nmodule = 'even'\n[[engine]]\nid = 'e'\n[[engine.probe]]\nid = 'p'\nmodule = 'os'\n\
        get = 'sep'\nexpect = [{ equals = '/' }]";
    for at in ["/tests", "/tests/origin", "/exercise/imports/1/provided_by"] {
        let world = World::new();
        world.bundle("bundle", EVEN);
        world.write("suite.toml", suite);
        world.write("tests/test_a.py", "import even");
        world.probate("check bundle --suite suite.toml --tests tests --out records");
        rewrite(&world, |it| set(it, "/digests/judge", sha256("another judge")));
        world.verify(SIGN_OFF, "--tests tests").is(0, "made by other guests");
        let (parent, key) = at.rsplit_once('/').unwrap();
        rewrite(&world, |it| drop(it.pointer_mut(parent).and_then(|it| it.as_object_mut()?.remove(key))));
        world.verify(SIGN_OFF, "--tests tests").is(1, &format!("/{key} is not there"));
    }
}

#[test]
fn other_guests_do_not_excuse_hiding_an_attempt_or_a_sample() {
    let source = format!("import time\ntime.time()\n{EVEN}");
    for (at, value) in [("/tried/0/count", Some(0)), ("/tried", None), ("/mutation/unsampled", None)] {
        let world = World::checked(&source, "--mutate-sample 1");
        rewrite(&world, |it| set(it, "/digests/judge", sha256("another judge")));
        rewrite(&world, |it| set(it, "/tried/0/count", 7));
        world.verify(SIGN_OFF, "").is(0, "made by other guests");
        let (parent, key) = at.rsplit_once('/').unwrap();
        rewrite(&world, |it| match value {
            Some(value) => set(it, at, value),
            None => drop(it.pointer_mut(parent).and_then(|it| it.as_object_mut()?.remove(key))),
        });
        world.verify(SIGN_OFF, "").is(1, at);
    }
}
