//! Seeded properties of the judge's parsers. `fixtures/parsers` holds a folder of inputs for each fuzz target.
//! The reports of test runners get the same treatment in `tests/testrun`, where real ones are at hand.

use std::{fs, panic};

use probate_protocol::exit::Exit;

use crate::{
    common::random::Random,
    embedded::{Judge, harness},
    support::{Desk, repository, said},
};

const ROUNDS: u64 = 1000;

fn survives_damage(target: &str) {
    let mut judge = Judge::start().unwrap();
    let mut exits = Vec::new();
    for entry in fs::read_dir(repository("fixtures/parsers").join(target)).unwrap() {
        let path = entry.unwrap().path();
        let whole = fs::read(&path).unwrap();
        exits.push(harness::run(&mut judge, target, &whole));
        for seed in 0..ROUNDS {
            let input = Random(seed).damage(&whole);
            let run = panic::AssertUnwindSafe(|| harness::run(&mut judge, target, &input));
            exits
                .push(panic::catch_unwind(run).unwrap_or_else(|_| panic!("{}, seed {seed}", path.display())));
        }
    }
    let is_turned_down = |exit: &Exit| matches!(exit, Exit::Blocked | Exit::Refused);
    assert!(
        exits.iter().any(is_turned_down) && !exits.iter().all(is_turned_down),
        "the inputs miss the parser"
    );
}

macro_rules! parsers {
    ($($target:ident),*) => {
        mod no_damage_stops_the_judge {$(
            #[test]
            fn $target() {
                super::survives_damage(stringify!($target));
            }
        )*}
    };
}

parsers!(answer, manifest, python, request, suite, wheel);

#[test]
fn an_answer_that_is_cut_short_never_passes() {
    let mut judge = Judge::start().unwrap();
    let whole = fs::read(repository("fixtures/parsers/answer/returned.json")).unwrap();
    assert_eq!(harness::run(&mut judge, "answer", &whole), Exit::Pass);
    for len in 0..whole.trim_ascii_end().len() {
        assert_eq!(harness::run(&mut judge, "answer", &whole[..len]), Exit::Blocked, "{len} bytes");
    }
}

/// One probe of the bundle fails. Each of its files in turn is removed, or damaged.
#[test]
fn removing_or_damaging_a_file_of_a_bundle_never_makes_it_pass() {
    let desk = Desk::healthy();
    let module =
        b"import rules\ndef probe():\n    if rules.BROKEN:\n        return 'oops'\n    return 'fine'\n";
    desk.bundle(&[("m.py", module), ("rules.py", b"BROKEN = 0\nBROKEN = 1\n")]);
    for name in ["source_module_manifest.json", "source_modules/m.py", "source_modules/rules.py"] {
        let path = desk.path("bundle").join(name);
        let whole = fs::read(&path).unwrap();
        fs::remove_file(&path).unwrap();
        for seed in 0..60 {
            let output = desk.check(&[]).output().unwrap();
            assert!(
                matches!(output.status.code(), Some(1 | 3)),
                "{name} before seed {seed}: {}",
                said(&output)
            );
            fs::write(&path, Random(seed).damage(&whole)).unwrap();
        }
        fs::write(&path, whole).unwrap();
    }
}
