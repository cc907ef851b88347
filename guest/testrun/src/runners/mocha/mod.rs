//! Mocha, with a reporter that sees the tree of tests before `.only` prunes it.

use probate_protocol::testrun::{Answer, plan::Output};

use crate::{
    derivation::Derivation,
    families::node,
    profile::{Drafting, Field, Profile},
};

pub const PROFILE: Profile = Profile {
    id: "mocha",
    revisions: &[1],
    qualified: "Mocha 12.0.3, Node 20.20; Linux x86-64",
    rests_on: "a reporter that announces the loaded tests before any runs, and marks the end",
    unobserved: &[],
    fields: &[Field::Config],
    // The status is the number of failures.
    failure_codes: 1..=255,
    drafting: Drafting {
        executables: &["node_modules/mocha/bin/mocha.js", "mocha"],
        tools: &["node"],
        signs: &[(".mocharc.*", ""), ("package.json", "\"mocha")],
        ..Drafting::NONE
    },
    command: None,
    derive,
    read: node::read_with_selectors,
};

const CONFIGS: [&str; 7] = [
    ".mocharc.cjs",
    ".mocharc.js",
    ".mocharc.mjs",
    ".mocharc.yaml",
    ".mocharc.yml",
    ".mocharc.jsonc",
    ".mocharc.json",
];

fn derive(derived: &mut Derivation) -> Answer<()> {
    let mut arguments = node::script(derived)?;
    let reporter = node::reporter(derived, "mocha.cjs", include_str!("revision_1/mocha.cjs"));
    // Mocha looks above the root for either file, unless it is named or turned off.
    arguments.push(
        derived.config_among(&CONFIGS).map_or("--no-config".into(), |config| format!("--config={config}")),
    );
    arguments
        .push(if derived.pins("package.json") { "--package=package.json" } else { "--no-package" }.into());
    // In parallel mode the reporter hears of no test until it has run.
    arguments.extend([format!("--reporter={reporter}"), "--no-parallel".into()]);
    // Mocha takes these two words for commands.
    let path = |selector: &String| {
        if selector == "init" || selector == "inspect" { format!("./{selector}") } else { selector.clone() }
    };
    arguments.extend(derived.request.selectors.iter().map(path));
    derived.phase("test", Output::Plain, arguments);
    Ok(())
}
