//! RSpec, with a reporter that sees the examples before a focus prunes them.

use probate_protocol::testrun::{Answer, plan::Output};

use crate::{
    derivation::Derivation,
    families::ruby,
    formats::events,
    profile::{Drafting, Field, Profile},
};

pub const PROFILE: Profile = Profile {
    id: "rspec",
    revisions: &[1],
    qualified: "RSpec 3.12.0, Ruby 3.1; Linux x86-64",
    rests_on: "a reporter that announces the loaded examples before any runs, and marks the end",
    unobserved: &[],
    fields: &[Field::Config],
    // A project may choose its `failure_exit_code`.
    failure_codes: 1..=255,
    drafting: Drafting {
        executables: &["bin/rspec", "rspec"],
        tools: &["ruby"],
        signs: &[(".rspec", ""), ("spec/*.rb", "RSpec")],
        ..ruby::DRAFTING
    },
    command: None,
    derive,
    read: events::read,
};

/// RSpec reads the options in `HOME` first, so the reporter sees the project's helpers load, or fail to.
const EARLY: &str =
    "--require <%= File.expand_path('../profile/probate_rspec.rb', Dir.home).shellescape %>\n";

fn derive(derived: &mut Derivation) -> Answer<()> {
    let reporter = ruby::reporter(derived, "probate_rspec.rb", include_str!("revision_1/probate_rspec.rb"));
    let mut arguments = vec![format!("--require={reporter}")];
    if let Some(config) = &derived.request.config {
        arguments.push(format!("--options={config}"));
    } else {
        derived.file_in("home", ".rspec", EARLY);
        derived.watch([".rspec", ".rspec-local"]);
    }
    arguments.extend(derived.request.selectors.clone());
    derived.phase("test", Output::Plain, arguments);
    Ok(())
}
