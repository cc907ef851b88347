//! A sign-off and a receipt together.

use crate::world::*;

fn link(runner: &str, prepare: impl FnOnce(&World)) -> Said {
    let world = World::checked(EVEN, "");
    prepare(&world);
    world.test(runner, "");
    world.verify("receipt.json", &format!("{SIGN_OFF} --plan plan.json --json"))
}

#[test]
fn the_checked_bytes_were_pinned_unchanged_and_imported() {
    for runner in ["unittest", "pytest"] {
        let said = link(runner, |world| world.project(PASSES)).is(0, "no other copy").json();
        assert_eq!(said["link"]["files"][0]["pinned_as"][0], "even.py");
        assert_eq!(said["link"]["files"][0]["imported"], "pinned_file");
        assert_eq!(
            said["authority_floor"].as_object().unwrap().values().filter(|it| **it == false).count(),
            8
        );
    }
}

#[test]
fn other_bytes_under_the_same_name_differ() {
    link("unittest", |world| {
        world.project(PASSES);
        world.write("project/even.py", GUTTED);
    })
    .is(1, "pinned other bytes as even.py");
}

#[test]
fn a_change_during_the_run_differs() {
    let body = format!("{PASSES}; text = open('even.py').read(); open('even.py', 'w').write(text)");
    link("unittest", |world| world.project(&body)).is(1, "changed during the test run");
}

#[test]
fn an_installed_or_vendored_copy_differs_whether_or_not_the_run_passed() {
    for (runner, folder, verdict) in [
        ("unittest", "../site-packages", "UNKNOWN"),
        ("pytest", "../site-packages", "UNKNOWN"),
        ("pytest", "vendor", "PASSED"),
    ] {
        let said = link(runner, |world| {
            world.project(&format!("sys.path.insert(0, os.path.abspath('{folder}')); {PASSES}"));
            world.write(&format!("project/{folder}/even.py"), GUTTED);
        });
        let said = said.is(1, "imported another copy of `even`").json();
        assert_eq!(said["recorded"][1]["verdict"], verdict);
    }
}

#[test]
fn tests_that_never_import_it_leave_the_claim_incomplete() {
    link("unittest", |world| world.project("pass"))
        .is(3, "a sign that the tests imported source_modules/even.py");
}

#[test]
fn a_runner_that_lists_no_modules_says_so() {
    let said = link("node-test", |world| {
        world.write("project/even.py", EVEN);
        world.write("project/a.test.js", "require('node:test')('a', () => {});\n");
    });
    assert_eq!(said.is(0, "was not observed").json()["link"]["imports_observed"], false);
}
