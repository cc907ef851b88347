//! Each folder holds a profile, its reporters, its cases and their recordings. `scripts/list-runners` writes this file.

mod ava;
mod bats;
mod boost_test_junit;
mod bun_test;
mod cargo_bin;
mod cargo_doctest;
mod cargo_integration;
mod cargo_test;
mod catch2;
mod cmocka_xml;
mod ctest;
mod cucumber_js;
mod deno_test;
mod exunit;
mod ginkgo_v2;
mod go_test;
mod googletest;
mod gradle_junit;
mod jasmine;
mod jest;
mod junit4;
mod junit_platform;
mod junit_xml;
mod kotest;
mod kotlin_test;
mod maven_surefire;
mod minitest;
mod mocha;
mod nextest;
mod nightwatch;
mod node_test;
mod phpunit;
mod playwright;
mod pytest;
mod rails_test;
mod robotframework;
mod rspec;
mod sql_pgtap;
mod storybook_vitest;
mod tap;
mod test_unit;
mod testcafe;
mod testng;
mod testthat;
mod trx;
mod unittest;
mod vitest;
mod webdriverio;

pub const PROFILES: &[&crate::profile::Profile] = &[
    &ava::PROFILE,
    &bats::PROFILE,
    &boost_test_junit::PROFILE,
    &bun_test::PROFILE,
    &cargo_bin::PROFILE,
    &cargo_doctest::PROFILE,
    &cargo_integration::PROFILE,
    &cargo_test::PROFILE,
    &catch2::PROFILE,
    &cmocka_xml::PROFILE,
    &ctest::PROFILE,
    &cucumber_js::PROFILE,
    &deno_test::PROFILE,
    &exunit::PROFILE,
    &ginkgo_v2::PROFILE,
    &go_test::PROFILE,
    &googletest::PROFILE,
    &gradle_junit::PROFILE,
    &jasmine::PROFILE,
    &jest::PROFILE,
    &junit4::PROFILE,
    &junit_platform::PROFILE,
    &junit_xml::PROFILE,
    &kotest::PROFILE,
    &kotlin_test::PROFILE,
    &maven_surefire::PROFILE,
    &minitest::PROFILE,
    &mocha::PROFILE,
    &nextest::PROFILE,
    &nightwatch::PROFILE,
    &node_test::PROFILE,
    &phpunit::PROFILE,
    &playwright::PROFILE,
    &pytest::PROFILE,
    &rails_test::PROFILE,
    &robotframework::PROFILE,
    &rspec::PROFILE,
    &sql_pgtap::PROFILE,
    &storybook_vitest::PROFILE,
    &tap::PROFILE,
    &test_unit::PROFILE,
    &testcafe::PROFILE,
    &testng::PROFILE,
    &testthat::PROFILE,
    &trx::PROFILE,
    &unittest::PROFILE,
    &vitest::PROFILE,
    &webdriverio::PROFILE,
];
