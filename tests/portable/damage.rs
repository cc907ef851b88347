//! Seeded damage to stored evidence never turns it into a pass.

use std::fs;

use crate::{common::random::Random, world::*};

const ROUNDS: u64 = 25;

/// Each of `files` in turn is damaged, has its words for failure replaced by those for success, and is removed.
fn never_passes(world: &World, evidence: &str, files: &[&str]) {
    let swaps = [("FAILED", "PASSED"), ("UNKNOWN", "PASSED"), ("failed", "passed"), ("blocked", "pass")];
    for name in files {
        let whole = world.read(name);
        let flattered = swaps.iter().fold(whole.clone(), |text, (from, to)| text.replace(from, to));
        let damaged = (0..ROUNDS).map(|seed| Random(seed).damage(whole.as_bytes()));
        for (round, bytes) in damaged.chain([flattered.into()]).enumerate() {
            world.write(name, bytes);
            let said = world.verify(evidence, "--require-pass");
            assert!((1..=3).contains(&said.code), "{name}, round {round}: {}", said.text);
        }
        fs::remove_file(world.path(name)).unwrap();
        assert_ne!(world.verify(evidence, "--require-pass").code, 0, "without {name}");
        world.write(name, whole);
        world.verify(evidence, "").is(0, "not origin");
    }
}

#[test]
fn no_damage_to_a_receipt_its_plan_or_its_report_gives_a_pass() {
    for body in [FAILS, EXITS] {
        never_passes(
            &World::tested(body),
            RECEIPT,
            &["receipt.json", "plan.json", "reports/reports/main.jsonl"],
        );
    }
}

#[test]
fn no_damage_to_a_record_or_the_suite_gives_a_pass() {
    let files =
        ["records/even_sign_off.json", "records/even_result.json", "records/even_board.json", "suite.toml"];
    never_passes(&World::checked(GUTTED, ""), SIGN_OFF, &files);
}
