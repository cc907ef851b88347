//! Jasmine on Node, with a reporter that a helper cannot clear.

use probate_protocol::testrun::{Answer, plan::Output};

use crate::{
    command::{Flags, Start, Surroundings},
    derivation::Derivation,
    families::node::{self, command, hooked},
    profile::{CommandLine, Drafting, Field, Profile},
    refusal,
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "jasmine",
    revisions: &[2],
    versions: Versions { of: "Jasmine", passed: &["7.0.0"], beside: "Node 20.20", refused: &[] },
    rests_on: "a reporter that accounts for every spec that was declared, and marks the end",
    unobserved: &[],
    fields: &[Field::Config],
    // 3 for a spec or a suite, and 1 for a file that cannot be loaded.
    failure_codes: 1..=3,
    drafting: Drafting {
        executables: &["node_modules/jasmine/bin/jasmine.js", "jasmine"],
        tools: &["node"],
        signs: &[("spec/support/jasmine.*", ""), ("package.json", "\"jasmine\":")],
        ..Drafting::NONE
    },
    command: Some(CommandLine {
        example: "npx jasmine",
        recognise,
        flags: FLAGS,
        steering: &["NODE_OPTIONS", "NODE_PATH", "JASMINE_CONFIG_PATH"],
        outputs: &["coverage/*", "junitresults*.xml"],
        sharding: None,
        echo: None,
    }),
    derive,
    read: node::read_with_selectors,
};

/// A value always follows an `=`.
const FLAGS: Flags = Flags { selecting: &["--filter", "--filter-path"], ..Flags::NONE };
/// Jasmine looks for these among all its arguments.
const COMMANDS: [&str; 7] = ["init", "examples", "help", "version", "enumerate", "-h", "-v"];

const OWN: [(&str, &str); 2] =
    [("jasmine.cjs", include_str!("jasmine.cjs")), ("jasmine-specs.cjs", include_str!("jasmine-specs.cjs"))];

fn recognise(words: &[String], surroundings: &mut Surroundings) -> Answer<Option<Start>> {
    command::packaged(&["jasmine", "jasmine.js"], words, surroundings)
}

fn derive(derived: &mut Derivation) -> Answer<()> {
    let request = derived.request;
    if let Some(word) = request.arguments.iter().find(|word| COMMANDS.contains(&word.as_str())) {
        return Err(format!("`jasmine {word}` cannot be used here: {}", command::RUNS_NOTHING));
    }
    if let Some(selector) = request.selectors.iter().find(|selector| selector.contains('=')) {
        return Err(refusal(
            "selectors",
            format_args!("Jasmine takes {selector:?} for a variable; write `?` for its `=`"),
        ));
    }
    let mut arguments = node::script(derived)?;
    hooked::preload(derived, &OWN);
    arguments.extend(hooked::flag(request, &FLAGS, &["--config"], request.config.as_deref()));
    let path = |it: &String| if COMMANDS.contains(&it.as_str()) { format!("./{it}") } else { it.clone() };
    arguments.extend(request.selectors.iter().map(path).chain(request.arguments.iter().cloned()));
    derived.phase("test", Output::Plain, arguments);
    Ok(())
}
