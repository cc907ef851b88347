//! The table of runners. Each folder holds a profile, its reporters, its cases and their recordings.

mod bats;
mod bun_test;
mod cargo_test;
mod catch2;
mod ctest;
mod deno_test;
mod go_test;
mod googletest;
mod jest;
mod junit_platform;
mod junit_xml;
mod maven_surefire;
mod minitest;
mod mocha;
mod nextest;
mod node_test;
mod pytest;
mod rspec;
mod tap;
mod unittest;
mod vitest;

use probate_protocol::testrun::Answer;

use crate::profile::Profile;

pub const PROFILES: &[&Profile] = &[
    &pytest::PROFILE,
    &unittest::PROFILE,
    &node_test::PROFILE,
    &cargo_test::PROFILE,
    &nextest::PROFILE,
    &go_test::PROFILE,
    &jest::PROFILE,
    &vitest::PROFILE,
    &mocha::PROFILE,
    &deno_test::PROFILE,
    &bun_test::PROFILE,
    &ctest::PROFILE,
    &googletest::PROFILE,
    &catch2::PROFILE,
    &bats::PROFILE,
    &rspec::PROFILE,
    &minitest::PROFILE,
    &junit_platform::PROFILE,
    &maven_surefire::PROFILE,
    &junit_xml::PROFILE,
    &tap::PROFILE,
];

pub fn find(id: &str) -> Answer<&'static Profile> {
    PROFILES.iter().copied().find(|profile| profile.id == id).ok_or_else(|| {
        let ids: Vec<&str> = PROFILES.iter().map(|profile| profile.id).collect();
        format!("there is no runner {id:?}; the runners are {}", ids.join(", "))
    })
}

pub fn table() -> String {
    PROFILES.iter().map(|profile| format!("{:<15} {}\n", profile.id, profile.qualified)).collect()
}
