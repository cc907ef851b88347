//! What the first revision derived.

use probate_protocol::testrun::{Answer, plan::Output};

use crate::{derivation::Derivation, families::node};

pub fn derive(derived: &mut Derivation, configs: &[&str]) -> Answer<()> {
    let mut arguments = node::script(derived)?;
    let reporter = node::revision_1::reporter(derived, "mocha.cjs", include_str!("mocha.cjs"));
    // Mocha looks above the root for either file, unless it is named or turned off.
    arguments.push(
        derived.config_among(configs).map_or("--no-config".into(), |config| format!("--config={config}")),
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
