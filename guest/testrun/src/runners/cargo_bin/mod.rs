//! `cargo test --bin NAME`: the tests inside binaries alone.

use super::cargo_test::{self, ONE_KIND, named_target, one_kind_command};
use crate::profile::Profile;

pub const PROFILE: Profile = Profile {
    id: "cargo-bin",
    command: one_kind_command("cargo test --bins"),
    derive: |derived| cargo_test::derive(derived, named_target(derived.request, "bin", "--bins")),
    read: |run, findings| {
        findings.narrowed.insert("only tests inside binaries".into());
        cargo_test::read(run, findings)
    },
    ..ONE_KIND
};
