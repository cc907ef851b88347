//! Nobody else's text starts a command in a CI log.

use crate::world::*;

const NAME: &str = "x\n::error::forged\r::stop-commands::y ##[error]z ##vso[task.complete]";

#[track_caller]
fn assert_harmless(world: &World, arguments: &[&str]) {
    let said = Said::from(world.command(PROBATE, "").args(arguments).output().unwrap());
    assert!(said.code != 0 && said.text.contains("forged"), "{arguments:?}: {}", said.text);
    for line in said.text.split(['\n', '\r']) {
        let is_command =
            line.trim_start().starts_with("::") || line.contains("##[") || line.contains("##vso[");
        assert!(!is_command && !line.trim_start().starts_with("\\u{3a}"), "{arguments:?}: {}", said.text);
    }
}

#[test]
fn in_a_path_or_a_flag() {
    let world = World::checked(EVEN, "");
    let flag = format!("--{NAME}");
    for arguments in [
        &["check", NAME][..],
        &["check", NAME, "bundle"],
        &["check", "bundle", "--suite", NAME],
        &["check", "bundle", "--suite", "suite.toml", "--skip", NAME],
        &["check", "bundle", "--timeout", NAME],
        &["check", "bundle", &flag],
        &["pack", NAME, "--out", "new"],
        &["verify", NAME],
        &["verify", "records/even_sign_off.json", "--key", NAME],
        &["merge", NAME],
        &["test", "request", "--root", NAME, "--report-dir", "r"],
        &[NAME],
    ] {
        assert_harmless(&world, arguments);
    }
}

#[test]
fn in_a_key_or_a_file_of_the_bundle() {
    let world = World::checked(EVEN, "");
    world.write("odd.toml", format!("{} = 1\n{SUITE}", serde_json::Value::from(NAME)));
    assert_harmless(&world, &["check", "bundle", "--suite", "odd.toml"]);
    world.write(&format!("bundle/source_modules/{NAME}"), "");
    assert_harmless(&world, &["check", "bundle", "--suite", "suite.toml"]);
    assert_harmless(&world, &["check", "bundle", "--suite", "suite.toml", "--json"]);
    let result = world.probate("check bundle --suite suite.toml --json").json();
    assert_eq!(result["findings"][0]["subject_id"], format!("source_modules/{NAME}"));
}
