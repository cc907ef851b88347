//! A runner of ours, through which Cargo starts each test program where one of two things calls for it.
//!
//! - Cargo hands the harness's arguments to a target with `harness = false` too. Such a program may refuse
//!   `--show-output`, or take it for a filter and test nothing, so the runner takes the flag away again.
//! - Rustdoc takes a doctest that exits with status 0 for one that passed, so the runner has such an exit noted.

use probate_protocol::testrun::plan::When;

use super::arguments::{Arguments, FLAGS};
use crate::{
    derivation::Derivation,
    families::excerpts::{self, SHELL},
};

/// The line that `runner.sh` prints before such a program starts.
pub const AS_TYPED: &str = "probate: started without --show-output";
pub const STEP: &str = "choose-runner";
/// It has a line for each doctest that called `exit(0)`.
pub const EXITS: &str = "reports/doctests.exits";

/// Returns Cargo's arguments. They name a configuration that the step leaves empty unless it is needed.
pub fn add(derived: &mut Derivation, typed: &Arguments) -> Vec<String> {
    let flags = FLAGS.parse(&typed.cargo);
    let names_runner = flags.iter().any(|it| it.is(&["--config"]) && it.words.concat().contains("runner"));
    let Some(shell) = derived.tool(SHELL).ok().filter(|_| !names_runner) else {
        return Vec::new();
    };
    derived.file("note_exit.c", include_str!("note_exit.c"));
    derived.collect("reports", ".exits");
    // `include_str!` makes doctests of the examples in a page.
    excerpts::list_pinned(derived, "pages", |name| name.ends_with(".md") && !name.starts_with("vendor/"));
    let note = if typed.shows_output { "" } else { AS_TYPED };
    // A JSON array of strings is a TOML one too.
    let runner = serde_json::json!([shell, derived.file("runner.sh", include_str!("runner.sh")), note]);
    derived.file("runner.toml", format!("[target.'cfg(all())']\nrunner = {runner}\n"));
    let chosen = derived.path("reports/runner.toml");
    let mut arguments =
        vec![derived.file("choose_runner.sh", include_str!("choose_runner.sh")), chosen.clone()];
    let has_benches = flags.iter().any(|it| it.is(&["--all-targets", "--bench", "--benches"]));
    arguments.extend(has_benches.then(|| "benches".into()));
    excerpts::add_step(derived, When::Survey, SHELL, STEP, arguments);
    vec![format!("--config={chosen}")]
}
