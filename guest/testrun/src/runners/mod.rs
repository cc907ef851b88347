//! Each folder holds a profile, its reporters, its cases and their recordings. `scripts/list-runners` writes this file.

mod ava;
mod bats;
mod bun_test;
mod cargo_bin;
mod cargo_doctest;
mod cargo_integration;
mod cargo_test;
mod catch2;
mod ctest;
mod cucumber_js;
mod deno_test;
mod go_test;
mod googletest;
mod jasmine;
mod jest;
mod junit_platform;
mod junit_xml;
mod maven_surefire;
mod minitest;
mod mocha;
mod nextest;
mod node_test;
mod playwright;
mod pytest;
mod rspec;
mod tap;
mod trx;
mod unittest;
mod vitest;

pub const PROFILES: &[&crate::profile::Profile] = &[
    &ava::PROFILE,
    &bats::PROFILE,
    &bun_test::PROFILE,
    &cargo_bin::PROFILE,
    &cargo_doctest::PROFILE,
    &cargo_integration::PROFILE,
    &cargo_test::PROFILE,
    &catch2::PROFILE,
    &ctest::PROFILE,
    &cucumber_js::PROFILE,
    &deno_test::PROFILE,
    &go_test::PROFILE,
    &googletest::PROFILE,
    &jasmine::PROFILE,
    &jest::PROFILE,
    &junit_platform::PROFILE,
    &junit_xml::PROFILE,
    &maven_surefire::PROFILE,
    &minitest::PROFILE,
    &mocha::PROFILE,
    &nextest::PROFILE,
    &node_test::PROFILE,
    &playwright::PROFILE,
    &pytest::PROFILE,
    &rspec::PROFILE,
    &tap::PROFILE,
    &trx::PROFILE,
    &unittest::PROFILE,
    &vitest::PROFILE,
];
