//! What runs beside the runner for a typed command: the other commands of a package's script, and git, which
//! says what commit the tree is of.

use std::{collections::HashSet, path::Path};

use probate_protocol::testrun::{
    Answer,
    command::{GIT, SHELL},
    plan::{Output, Phase, Step, When},
};
use serde::Serialize;

use crate::{
    derivation::{Derivation, args},
    findings::Findings,
    problem::Code,
    run::Run,
};

const STATUS: &str = "git-status";
const TRACKED: &str = "git-files";

/// Call it before the profile sets variables of its own, which are not for the steps.
pub fn derive(derived: &mut Derivation) -> Answer<()> {
    let request = derived.request;
    let Some(command) = &request.command else { return Ok(()) };
    let mut environment = derived.invocation.environment.clone();
    environment.extend(command.script_variables.clone());
    let mut steps = Vec::new();
    let mut add = |when, tool: &str, name: String, output, arguments| {
        let phase = Phase { name, arguments, output };
        steps.push(Step { when, tool: tool.into(), environment: environment.clone(), phase });
    };
    if request.tools.contains_key(GIT) {
        for (name, rest) in [
            (
                STATUS,
                args([
                    "status",
                    "--porcelain=v2",
                    "--branch",
                    "--no-ahead-behind",
                    "--untracked-files=no",
                    "-z",
                ]),
            ),
            (TRACKED, args(["ls-files", "-v", "--recurse-submodules", "-z"])),
        ] {
            let arguments = [args(["--no-optional-locks", "-c", "core.fsmonitor=false"]), rest].concat();
            add(When::Survey, GIT, name.into(), Output::Report, arguments);
        }
    }
    for (when, word, scripts) in
        [(When::Before, "before", &command.before), (When::After, "after", &command.after)]
    {
        for (number, script) in (1..).zip(scripts) {
            derived.tool(SHELL)?;
            add(when, SHELL, format!("{word}-{number}"), Output::Plain, args(["-c", script]));
        }
    }
    derived.invocation.steps = steps;
    let unset = command.script_variables.iter().filter(|(name, _)| !request.environment.contains_key(*name));
    unset.for_each(|(name, value)| derived.set(name, value));
    Ok(())
}

/// Returns when the step that failed was to run, if one did.
pub fn check(run: &Run, findings: &mut Findings) -> Option<When> {
    let mut started = run.plan.invocation.steps.iter().zip(&run.execution.steps);
    let (step, ran) =
        started.find(|(step, ran)| ran.timed_out || step.when != When::Survey && ran.exit_code != Some(0))?;
    let script = step.phase.arguments.last().map_or("", String::as_str);
    match ran.exit_code.filter(|_| !ran.timed_out && !ran.interrupted) {
        Some(code) => findings.problem(Code::StepFailed, format!("`{script}` exited with status {code}")),
        None if ran.timed_out => {
            findings.problem(Code::TimedOut, format!("step {} was still running", ran.name))
        }
        None => findings.problem(Code::Signalled, format!("step {} has no exit status", ran.name)),
    }
    Some(step.when)
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Commit {
    pub id: String,
    /// Whether a tracked file was changed, or a pinned file is not in the commit.
    pub tree_differs: bool,
}

pub fn commit(run: &Run) -> Option<Commit> {
    let printed = |name: &str| {
        run.execution.steps.iter().find(|step| step.name == name && step.exit_code == Some(0))?;
        run.surveys.get(name).map(|bytes| String::from_utf8_lossy(bytes))
    };
    let (status, tracked) = (printed(STATUS)?, printed(TRACKED)?);
    let id = status.split('\0').find_map(|line| line.strip_prefix("# branch.oid "))?;
    // Any other letter marks a file whose changes git has been told to overlook.
    let compared: HashSet<&str> = tracked.split('\0').filter_map(|line| line.strip_prefix("H ")).collect();
    let is_compared = |name: &String| {
        compared.contains(name.as_str())
            || Path::new(name).ancestors().any(|link| link.to_str().is_some_and(|it| compared.contains(it)))
    };
    let tree_differs = status.split('\0').any(|line| !line.is_empty() && !line.starts_with("# "))
        || !run.plan.request.input_files.keys().all(is_compared);
    id.bytes().all(|it| it.is_ascii_hexdigit()).then(|| Commit { id: id.into(), tree_differs })
}
