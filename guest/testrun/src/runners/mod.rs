//! The table of runners. A profile derives an invocation and reads its reports; it decides nothing.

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

use std::ops::RangeInclusive;

use probate_protocol::testrun::{Answer, Recipe};

use super::{derivation::Derivation, findings::Findings, run::Run};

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

pub struct Profile {
    pub id: &'static str,
    /// The releases in which what `derive` gives has changed, in order. A plan names one, and is derived as it
    /// was then: see [`revised`](crate::derivation::revised).
    pub revisions: &'static [u32],
    /// The versions and systems on which the conformance table was really run. The runner's own come first,
    /// before any comma, bracket or semicolon.
    pub qualified: &'static str,
    /// What a receipt's `complete` rests on.
    pub rests_on: &'static str,
    /// Rows of the conformance table that can happen without the runner showing it, each with what goes unseen.
    pub unobserved: &'static [(&'static str, &'static str)],
    pub fields: &'static [Field],
    /// The exit statuses by which the runner says that a test failed.
    pub failure_codes: RangeInclusive<i32>,
    pub drafting: Drafting,
    pub derive: fn(&mut Derivation) -> Answer<()>,
    pub read: fn(&Run, &mut Findings),
}

/// The fields of a request that only some profiles use.
#[derive(PartialEq)]
pub enum Field {
    Project,
    Target,
    Config,
    Arguments,
    ReportFiles,
}

/// See [`Recipe`].
pub struct Drafting {
    pub executables: &'static [&'static str],
    pub tools: &'static [&'static str],
    pub variables: &'static [(&'static str, Option<&'static str>)],
    pub configuration: &'static [&'static str],
    /// What shows that a project uses this runner: a file's name beneath the root, in which `*` stands for
    /// any text, slashes too; and a text that the file holds, or `""`. One sign is enough.
    pub signs: &'static [(&'static str, &'static str)],
    /// Profiles whose signs such a project shows too.
    pub instead_of: &'static [&'static str],
}

impl Drafting {
    pub const NONE: Self = Self {
        executables: &[],
        tools: &[],
        variables: &[],
        configuration: &[],
        signs: &[],
        instead_of: &[],
    };
}

impl Profile {
    /// That of a new plan.
    pub fn revision(&self) -> u32 {
        self.revisions.last().copied().unwrap_or(1)
    }

    /// Whether the conformance table was run on this version, or on one that differs only in its third number.
    pub fn is_qualified_on(&self, version: &str) -> bool {
        let series = |version: &str| version.split('.').take(2).map(String::from).collect::<Vec<_>>();
        let own = self.qualified.split([',', '(', ';']).next().unwrap_or_default();
        own.split(' ').any(|word| series(word) == series(version))
    }

    pub fn recipe(&self) -> Recipe {
        let owned = |names: &[&str]| names.iter().map(|name| name.to_string()).collect();
        let Drafting { executables, tools, variables, configuration, .. } = self.drafting;
        Recipe {
            executables: owned(executables),
            tools: owned(tools),
            variables: variables
                .iter()
                .map(|(name, folder)| (name.to_string(), folder.map(String::from)))
                .collect(),
            configuration: owned(configuration),
        }
    }
}

pub fn find(id: &str) -> Answer<&'static Profile> {
    PROFILES.iter().copied().find(|profile| profile.id == id).ok_or_else(|| {
        let ids: Vec<&str> = PROFILES.iter().map(|profile| profile.id).collect();
        format!("there is no runner {id:?}; the runners are {}", ids.join(", "))
    })
}

pub fn table() -> String {
    PROFILES.iter().map(|profile| format!("{:<15} {}\n", profile.id, profile.qualified)).collect()
}
