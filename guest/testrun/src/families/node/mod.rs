//! What the runners on Node share.

use probate_protocol::testrun::Answer;

use crate::{
    derivation::Derivation, findings::Findings, formats::events, problem::Code, refusal, request::tidy,
    run::Run,
};

/// Returns the path of the reporter.
pub fn reporter(derived: &mut Derivation, name: &str, content: &'static str) -> String {
    derived.file("report.cjs", include_str!("revision_1/report.cjs"));
    derived.collect("reports", ".jsonl");
    derived.watch(["package.json"]);
    derived.file(name, content)
}

/// The arguments that come before a packaged runner's own. The executable is the runner's script, or
/// else Node, with the script as the tool that bears the runner's name.
pub fn script(derived: &mut Derivation) -> Answer<Vec<String>> {
    let runner = &derived.request.runner;
    derived.suggest("CI", "true");
    derived.suggest("NO_COLOR", "1");
    if !matches!(derived.executable.rsplit('/').next(), Some("node" | "nodejs")) {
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

/// These runners pass over a selector that matches nothing, so long as another one matches.
pub fn read_with_selectors(run: &Run, findings: &mut Findings) {
    events::read(run, findings);
    let files: Vec<String> = findings.loaded.iter().map(|path| run.name_of(path).to_lowercase()).collect();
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
