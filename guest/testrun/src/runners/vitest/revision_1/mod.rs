//! What the first revision derived.

use probate_protocol::testrun::{Answer, plan::Output};

use crate::{
    derivation::{Derivation, args},
    families::node,
};

pub fn derive(derived: &mut Derivation) -> Answer<()> {
    let request = derived.request;
    let mut arguments = node::script(derived)?;
    let reporter = node::revision_1::reporter(derived, "vitest.mjs", include_str!("vitest.mjs"));
    derived.watch(["tsconfig.json", ".env", ".env.local", ".env.test", ".env.test.local"]);
    let names = ["vitest", "vite"]
        .map(|tool| ["ts", "mts", "cts", "js", "mjs", "cjs"].map(|end| format!("{tool}.config.{end}")));
    let names: Vec<&str> = names.as_flattened().iter().map(String::as_str).collect();
    let config = match derived.config_among(&names) {
        Some(config) => {
            // Vite bundles the configuration there, and removes the file again.
            derived.build_folder("node_modules/.vite-temp");
            config
        }
        // With no configuration named, Vitest would look above the root for one.
        None => derived.file("empty.config.mjs", "export default {};\n"),
    };
    arguments.extend(args([
        "run",
        "--root=.",
        &format!("--config={config}"),
        "--reporter=default",
        &format!("--reporter={reporter}"),
        &format!("--coverage.reportsDirectory={}", derived.path("coverage")),
        "--allowOnly=false",
        "--no-cache",
    ]));
    arguments.extend(request.project.iter().map(|project| format!("--project={project}")));
    arguments.extend(request.selectors.clone());
    derived.phase("test", Output::Plain, arguments);
    Ok(())
}
