//! What the runners on Node share.
//!
//! | File | Job |
//! | --- | --- |
//! | `command` | how people start Node, and the runners that it runs |
//! | `unreached` | which pinned files might hold tests, and which of those are no suspects |
//! | `notes` | reads what a preloaded file adds to the report of Deno or Bun |
//! | `hooked`, `hooks.cjs` | for reporters that wrap a runner's own classes |
//! | `report.cjs` | writes the events |
//! | `bodies.cjs`, `strays.cjs` | what a test returned; errors and work that outlive it |
//! | `outline.cjs`, `review.cjs` | what only a test file's text shows |
//! | `project.cjs`, `copies.cjs` | shards, other runners' files, and installed copies of the project |

pub mod command;
pub mod hooked;
pub mod notes;
pub mod revision_1;
pub mod unreached;

use probate_protocol::testrun::Answer;

use crate::{
    command::file_name, derivation::Derivation, findings::Findings, formats::events, problem::Code,
    profile::Sharding, refusal, request::tidy, run::Run,
};

pub const BY_FILE: Sharding = Sharding { is_told_by_name: false, unit_of: |_, file| file };

const SHARED: [(&str, &str); 7] = [
    ("report.cjs", include_str!("report.cjs")),
    ("bodies.cjs", include_str!("bodies.cjs")),
    ("strays.cjs", include_str!("strays.cjs")),
    ("outline.cjs", include_str!("outline.cjs")),
    ("review.cjs", include_str!("review.cjs")),
    ("project.cjs", include_str!("project.cjs")),
    ("copies.cjs", include_str!("copies.cjs")),
];

/// Adds a profile's own files beside the shared ones, and returns the path of the first.
pub fn preload(derived: &mut Derivation, own: &[(&str, &str)]) -> String {
    // Transpilers and coverage tools leave alone what lies in a folder of this name.
    let mut paths =
        own.iter().chain(&SHARED).map(|(name, text)| derived.file(&format!("node_modules/{name}"), *text));
    let first = paths.next().unwrap_or_default();
    paths.for_each(drop);
    unreached::derive(derived);
    first
}

/// The same for a runner that is judged by events alone.
pub fn reporter(derived: &mut Derivation, own: &[(&str, &str)]) -> String {
    derived.collect("reports", ".jsonl");
    watch_configuration(derived, &["package.json"]);
    preload(derived, own)
}

/// Has every Node of the run load this file before any other.
pub fn require_first(derived: &mut Derivation, path: &str) {
    let escaped = path.replace('\\', r"\\").replace('"', "\\\"");
    derived.put_before("NODE_OPTIONS", &format!("--require \"{escaped}\""));
}

/// A typed command looks for these as it always does, above the root too.
pub fn watch_configuration(derived: &mut Derivation, names: &[&str]) {
    let invocation = &mut derived.invocation;
    let list = if derived.request.command.is_some() {
        &mut invocation.watched_upwards
    } else {
        &mut invocation.watched
    };
    list.extend(names.iter().map(|name| name.to_string()));
}

/// Files of variables, which git usually ignores. A run that inherits the environment takes them as part of it.
pub fn watch_variables(derived: &mut Derivation, files: Vec<String>) {
    if !derived.request.inherit {
        derived.watch(files);
    }
}

/// The arguments that come before a packaged runner's own. The executable is the runner's script, or
/// else Node, with the script as the tool that bears the runner's name.
pub fn script(derived: &mut Derivation) -> Answer<Vec<String>> {
    let runner = &derived.request.runner;
    if derived.request.command.is_some() {
        return Ok(Vec::new());
    }
    derived.suggest("CI", "true");
    derived.suggest("NO_COLOR", "1");
    if !matches!(file_name(derived.executable), "node" | "nodejs") {
        return Ok(Vec::new());
    }
    let script = derived.request.tools.get(runner).map(|tool| vec![tool.executable.clone()]);
    script.ok_or_else(|| {
        refusal(
            "tools",
            format_args!("must name {runner:?}, the runner's script, when the executable is Node"),
        )
    })
}

pub fn read(run: &Run, findings: &mut Findings) {
    events::read(run, findings);
    unreached::excuse(run, findings);
    // A file may be a helper, or have only tests that a filter hides.
    findings.units_may_be_empty = true;
}

/// These runners pass over a selector that matches nothing, so long as another one matches.
pub fn read_with_selectors(run: &Run, findings: &mut Findings) {
    read(run, findings);
    let reached = findings.loaded.iter().chain(findings.units.keys());
    let files: Vec<String> = reached.map(|path| run.name_of(path).to_lowercase()).collect();
    let is_pattern =
        |selector: &&String| selector.contains(['*', '?', '[', '{', '(', '|', '^', '$', '\\', '+', ':']);
    for selector in run.plan.request.selectors.iter().filter(|selector| !is_pattern(selector)) {
        let part =
            if selector.starts_with('/') { run.name_of(selector) } else { tidy(selector) }.to_lowercase();
        if !files.iter().any(|file| file.contains(&part)) {
            findings.problem(Code::SelectorUnmatched, selector);
        }
    }
}
