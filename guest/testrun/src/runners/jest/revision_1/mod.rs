//! What the first revision derived.

use probate_protocol::testrun::{Answer, plan::Output};

use crate::{
    derivation::{Derivation, args},
    families::node,
    request::tidy,
};

pub fn derive(derived: &mut Derivation, configs: &[&str]) -> Answer<()> {
    let request = derived.request;
    let mut arguments = node::script(derived)?;
    derived.set("PROBATE_JEST", arguments.first().map_or(derived.executable, String::as_str));
    let reporter = node::revision_1::reporter(derived, "jest.cjs", include_str!("jest.cjs"));
    let wrapper = derived.file("jest-file.cjs", include_str!("jest-file.cjs"));
    derived.watch(["js", "cjs", "mjs", "json"].map(|ending| format!("babel.config.{ending}")));
    derived.watch([".babelrc", ".babelrc.js", ".babelrc.cjs", ".babelrc.json", "tsconfig.json"]);
    // With no configuration named, Jest would look above the root for one.
    let config = derived
        .config_among(configs)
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
