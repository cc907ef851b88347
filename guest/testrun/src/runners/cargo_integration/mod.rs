//! `cargo test --test NAME`: the integration tests alone.

use super::cargo_test::{self, ONE_KIND, named_target, one_kind_command};
use crate::profile::Profile;

pub const PROFILE: Profile = Profile {
    id: "cargo-integration",
    command: one_kind_command("cargo test --test api"),
    derive: |derived| cargo_test::derive(derived, named_target(derived.request, "test", "--test=*")),
    read: |run, findings| {
        findings.narrowed.insert("only integration tests".into());
        cargo_test::read(run, findings)
    },
    ..ONE_KIND
};
