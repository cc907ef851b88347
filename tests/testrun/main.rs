//! `probate test`, end to end: through both binaries, with real runners.
//!
//! `make test-testrun` runs all but `more_runners`, which `make test-runners` installs and runs.

#[path = "../common/mod.rs"]
mod common;

mod admission;
mod cases;
mod confinement;
mod damage;
mod drafting;
mod evidence;
mod formats;
mod limits;
mod project;
mod qualification;
mod recognition;
mod supervision;

macro_rules! live {
    ($($name:ident: $runner:literal),* $(,)?) => {$(
        #[test]
        fn $name() {
            crate::cases::qualify($runner);
        }
    )*};
}

mod runners {
    live!(pytest: "pytest", unittest: "unittest", node_test: "node-test", cargo_test: "cargo-test");
}

mod more_runners {
    live! {
        nextest: "nextest",
        go_test: "go-test",
        jest: "jest",
        vitest: "vitest",
        mocha: "mocha",
        deno_test: "deno-test",
        bun_test: "bun-test",
        ctest: "ctest",
        googletest: "googletest",
        catch2: "catch2",
        bats: "bats",
        rspec: "rspec",
        minitest: "minitest",
        junit_platform: "junit-platform",
        maven_surefire: "maven-surefire",
        junit_xml: "junit-xml",
        tap: "tap",
    }
}
