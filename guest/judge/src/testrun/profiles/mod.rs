//! The table of runners. A profile derives an invocation and reads its reports; it decides nothing.

use std::ops::RangeInclusive;

use probate_protocol::testrun::{Answer, Recipe};

use super::{findings::Findings, plan::Derivation, run::Run};

mod cargo_test;
mod go_test;
mod jest;
mod mocha;
mod nextest;
mod node_test;
mod pytest;
mod unittest;
mod vitest;

const PROFILES: &[&Profile] = &[
    &pytest::PROFILE,
    &unittest::PROFILE,
    &node_test::PROFILE,
    &cargo_test::PROFILE,
    &nextest::PROFILE,
    &go_test::PROFILE,
    &jest::PROFILE,
    &vitest::PROFILE,
    &mocha::PROFILE,
];

pub struct Profile {
    pub id: &'static str,
    /// The versions and systems on which the conformance table was really run.
    pub qualified: &'static str,
    /// What a receipt's `complete` rests on.
    pub rests_on: &'static str,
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
}

/// See [`Recipe`].
pub struct Drafting {
    pub executables: &'static [&'static str],
    pub tools: &'static [&'static str],
    pub variables: &'static [(&'static str, Option<&'static str>)],
    pub configuration: &'static [&'static str],
}

impl Profile {
    pub fn recipe(&self) -> Recipe {
        let owned = |names: &[&str]| names.iter().map(|name| name.to_string()).collect();
        let Drafting { executables, tools, variables, configuration } = self.drafting;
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
    PROFILES.iter().map(|profile| format!("{:<11} {}\n", profile.id, profile.qualified)).collect()
}
