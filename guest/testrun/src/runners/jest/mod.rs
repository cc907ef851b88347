//! Jest, with a reporter for the run and a wrapper around jest-circus for each file.

use probate_protocol::testrun::{Answer, plan::Output};

use crate::{
    derivation::{Derivation, args},
    families::node,
    profile::{Drafting, Field, Profile},
    request::tidy,
};

pub const PROFILE: Profile = Profile {
    id: "jest",
    revisions: &[1],
    qualified: "Jest 30.5.2, Node 20.20; Linux x86-64",
    rests_on: "a reporter that accounts for every test file, and a hook that announces each file's tests before \
               any runs and marks its end",
    unobserved: &[],
    fields: &[Field::Config],
    failure_codes: 1..=1,
    drafting: Drafting {
        executables: &["node_modules/jest/bin/jest.js", "jest"],
        tools: &["node"],
        signs: &[("jest.config.*", ""), ("package.json", "\"jest")],
        ..Drafting::NONE
    },
    command: None,
    derive,
    read: node::read_with_selectors,
};

const CONFIGS: [&str; 8] = [
    "jest.config.js",
    "jest.config.ts",
    "jest.config.mjs",
    "jest.config.mts",
    "jest.config.cjs",
    "jest.config.cts",
    "jest.config.json",
    "package.json",
];

fn derive(derived: &mut Derivation) -> Answer<()> {
    let request = derived.request;
    let mut arguments = node::script(derived)?;
    derived.set("PROBATE_JEST", arguments.first().map_or(derived.executable, String::as_str));
    let reporter = node::reporter(derived, "jest.cjs", include_str!("revision_1/jest.cjs"));
    let wrapper = derived.file("jest-file.cjs", include_str!("revision_1/jest-file.cjs"));
    derived.watch(["js", "cjs", "mjs", "json"].map(|ending| format!("babel.config.{ending}")));
    derived.watch([".babelrc", ".babelrc.js", ".babelrc.cjs", ".babelrc.json", "tsconfig.json"]);
    // With no configuration named, Jest would look above the root for one.
    let config = derived
        .config_among(&CONFIGS)
        .unwrap_or_else(|| serde_json::json!({"rootDir": request.root}).to_string());
    arguments.extend(args([
        &format!("--config={config}"),
        "--reporters=default",
        &format!("--reporters={reporter}"),
        &format!("--testRunner={wrapper}"),
        &format!("--cacheDirectory={}", derived.path("cache")),
        &format!("--coverageDirectory={}", derived.path("coverage")),
        "--no-watchman",
        "--ci",
    ]));
    if !request.selectors.is_empty() && request.selectors.iter().all(|selector| derived.pins(&tidy(selector)))
    {
        arguments.push("--runTestsByPath".into());
    }
    arguments.push("--".into());
    arguments.extend(request.selectors.clone());
    derived.phase("test", Output::Plain, arguments);
    Ok(())
}
