//! Shows a plan to the operator who is to approve it.

use probate_protocol::{
    terminal::escape_controls,
    testrun::plan::{Plan, RUN_VARIABLE},
};

use super::receipt::caveats;

pub fn display(plan: &Plan) -> String {
    let Plan { executable, invocation, request, .. } = plan;
    let mut text = String::new();
    let mut row =
        |label: &str, value: String| text.push_str(&format!("{label:<15} {}\n", escape_controls(&value)));
    row("runner", request.runner.clone());
    row("revision", plan.revision.to_string());
    row("root", request.root.clone());
    row("reportDir", request.report_dir.clone());
    row("timeout", format!("{} s", request.timeout_seconds));
    if request.confine {
        row(
            "confined",
            "no network but loopback; read-only but for reportDir and private temporary folders".into(),
        );
    }
    if request.strict {
        row("strict", "a suspect makes the verdict UNKNOWN".into());
    }
    if let Some(shard) = &request.shard {
        row("shard", format!("{}/{}", shard.index, shard.count));
    }
    for (path, sha256) in &request.outside_files {
        row("pinned outside", format!("{path} ({sha256})"));
    }
    row("pinned files", request.input_files.len().to_string());
    row("expected tests", request.expected_tests.len().to_string());
    for (config, sha256) in request.config.iter().zip(request.config_sha256) {
        row("config", format!("{config} ({sha256})"));
    }
    for (reporter, sha256) in request.reporter.iter().zip(request.reporter_sha256) {
        row("reporter", format!("{reporter} ({sha256})"));
    }
    row("executable", format!("{} ({})", executable.executable, executable.sha256));
    for (name, tool) in &request.tools {
        row("tool", format!("{name}: {} ({})", tool.executable, tool.sha256));
    }
    for (name, value) in &invocation.environment {
        row("environment", format!("{name}={}", word(value)));
    }
    row("environment", format!("{RUN_VARIABLE}=(new for each run)"));
    if let Some(inherits) = &invocation.inherits {
        row(
            "environment",
            format!("all of yours at the time of the run, but for {}", inherits.except.join(", ")),
        );
        inherits.path_first.iter().for_each(|folder| row("first on PATH", folder.clone()));
    }
    for step in &invocation.steps {
        let arguments: Vec<_> = step.phase.arguments.iter().map(|it| word(it)).collect();
        row(&format!("step {}", step.phase.name), format!("{} {}", step.tool, arguments.join(" ")));
    }
    for name in &invocation.writes_in_root {
        row("writes in root", name.clone());
    }
    for path in &invocation.writes_outside {
        row("writes outside", path.clone());
    }
    for phase in &invocation.phases {
        let command: Vec<_> =
            [&executable.executable].into_iter().chain(&phase.arguments).map(|w| word(w)).collect();
        row(&format!("phase {}", phase.name), command.join(" "));
    }
    format!("{text}\n{}\n", caveats(plan).join("\n"))
}

/// Quoted where a reader could mistake one argument for two.
fn word(text: &str) -> String {
    let plain =
        !text.is_empty() && !text.contains(|c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '\\'));
    if plain { text.into() } else { format!("{text:?}") }
}
