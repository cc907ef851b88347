//! Cargo hands the harness's arguments to a target with `harness = false` too. Such a program may refuse
//! `--show-output`, or take it for a filter and test nothing, so a runner of ours takes the flag away again.

use probate_protocol::testrun::plan::When;

use super::arguments::{Arguments, FLAGS};
use crate::{
    derivation::Derivation,
    families::excerpts::{self, SHELL},
};

/// The line that `runner.sh` prints before such a program starts.
pub const AS_TYPED: &str = "probate: started without --show-output";
const STEP: &str = "choose-runner";

/// Returns Cargo's arguments. They name a configuration that the step leaves empty unless it is needed.
pub fn add_runner(derived: &mut Derivation, typed: &Arguments) -> Vec<String> {
    let flags = FLAGS.parse(&typed.cargo);
    let names_runner = flags.iter().any(|it| it.is(&["--config"]) && it.words.concat().contains("runner"));
    let Some(shell) = derived.tool(SHELL).ok().filter(|_| !typed.shows_output && !names_runner) else {
        return Vec::new();
    };
    // A JSON array of strings is a TOML one too.
    let runner = serde_json::json!([shell, derived.file("runner.sh", include_str!("runner.sh")), AS_TYPED]);
    derived.file("runner.toml", format!("[target.'cfg(all())']\nrunner = {runner}\n"));
    let chosen = derived.path("reports/runner.toml");
    let mut arguments =
        vec![derived.file("choose_runner.sh", include_str!("choose_runner.sh")), chosen.clone()];
    let has_benches = flags.iter().any(|it| it.is(&["--all-targets", "--bench", "--benches"]));
    arguments.extend(has_benches.then(|| "benches".into()));
    excerpts::add_step(derived, When::Survey, SHELL, STEP, arguments);
    vec![format!("--config={chosen}")]
}
