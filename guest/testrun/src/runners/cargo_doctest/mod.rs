//! `cargo test --doc`: the doctests alone.

use super::cargo_test::{self, ONE_KIND, one_kind_command};
use crate::{
    derivation::args,
    profile::{Field, Profile},
};

pub const PROFILE: Profile = Profile {
    id: "cargo-doctest",
    unobserved: &[
        ("late-test", "a `#[test]` function inside a doctest, which rustdoc never calls"),
        ("lost-assertion", "a failure in a doctest's thread, since rustdoc hides what a pass prints"),
    ],
    fields: &[Field::Project, Field::Config],
    command: one_kind_command("cargo test --doc"),
    derive: |derived| cargo_test::derive(derived, args(["--doc"])),
    read: |run, findings| {
        findings.narrowed.insert("only doctests".into());
        cargo_test::read(run, findings)
    },
    ..ONE_KIND
};
