//! What a command checks beside its tests: the other steps of its script, and a threshold of coverage.

use std::collections::HashSet;

use probate_protocol::testrun::{
    command::SHELL,
    comparison::{Change, File, Kind, Role, Weight},
    request::Request,
};

use super::{
    conventions,
    graft::MANIFESTS,
    host::{beneath, join},
    seen::Seen,
    weighing::Weighing,
};
use crate::{command::file_name, problem::Code};

/// What a step is put between in the copy. Each stays in the plan, where it can be compared with the change's.
const MAY_FAIL: (&str, &str) = ("(", "\n) || true");
const NOT_RUN: (&str, &str) = ("true || (", "\n)");
const OF_AN_EARLIER_RUNNER: (&str, &str) = ("(", "\n) || :");

/// Only tests are compared, and a linter need not like this mix of two versions. `earlier` are the script's
/// earlier runners, whose steps may build what this one tests.
pub fn in_copy(request: &mut Request, earlier: Vec<Request>) {
    request
        .tools
        .extend(earlier.iter().find_map(|it| it.tools.get(SHELL)).map(|it| (SHELL.into(), it.clone())));
    let earlier: Vec<String> =
        earlier.into_iter().flat_map(|it| it.command).flat_map(|it| it.before).collect();
    let Some(command) = &mut request.command else { return };
    let put = |steps: &[String], (start, end): (&str, &str)| {
        steps.iter().map(|it| format!("{start}{it}{end}")).collect::<Vec<_>>()
    };
    let earlier = put(&earlier, OF_AN_EARLIER_RUNNER);
    command.before = [earlier, put(&command.before, MAY_FAIL)].concat();
    command.after = put(&command.after, NOT_RUN);
}

/// As the script has them.
fn of(run: &Seen) -> Vec<&str> {
    let commands = run.request.iter().flat_map(|it| &it.command);
    let own = commands
        .flat_map(|it| it.before.iter().chain(&it.after))
        .filter(|it| !it.ends_with(OF_AN_EARLIER_RUNNER.1));
    own.map(|it| {
        [MAY_FAIL, NOT_RUN]
            .iter()
            .find_map(|(start, end)| it.strip_prefix(start)?.strip_suffix(end))
            .unwrap_or(it)
    })
    .collect()
}

/// Such a check is not made on the new code as the base has it, so a change to one is for a reviewer.
pub fn weigh(into: &mut Weighing, base: &Seen, head: &Seen, old: Option<&Seen>) {
    let (suite, now) = (into.suite, of(head));
    // The runner's own test files are observed, and a linter may well name them.
    let located: HashSet<&str> = base.tests().iter().map(|it| &*it.file).collect();
    let is_run = |path: &str| beneath(&suite.folder, path).is_some_and(|it| located.contains(it));
    let is_edited = |it: &&File| it.role == Role::Tests && it.change != Change::Added && !is_run(&it.path);
    for step in of(base) {
        if !now.contains(&step) {
            let detail = "the base's script has this step, and the change's does not";
            into.find(Kind::NotRun, Weight::Unobserved, step.trim(), detail);
        }
        let names = |file: &&File| {
            step.split([' ', '=', '"', '\''])
                .any(|word| join(&suite.folder, word.trim_start_matches("./")) == file.path)
        };
        for file in suite.files.iter().filter(is_edited).filter(names) {
            let detail =
                format!("the step `{}` names it, and was not observed as the base has it", step.trim());
            into.find(Kind::NotRun, Weight::Unobserved, &file.path, detail).file = Some(file.path.clone());
        }
    }
    // New tests raise the coverage too, so a miss tells something only where the settings changed.
    let may_set_it = |it: &&File| {
        it.role != Role::Code
            && (conventions::is_hook(&it.path)
                || conventions::is_setting(&it.path)
                || MANIFESTS.contains(&file_name(&it.path)))
    };
    for file in suite
        .files
        .iter()
        .filter(may_set_it)
        .filter(|_| old.is_some_and(|it| it.has(&[Code::ThresholdMissed])))
    {
        let detail =
            "the base's tests miss the base's threshold on the new code, and this file may have lowered it";
        into.find(Kind::NotRun, Weight::Unobserved, &file.path, detail).file = Some(file.path.clone());
    }
}
