//! What a command checks beside its tests: the other steps of its script, and a threshold of coverage.

use probate_protocol::testrun::{
    command::SHELL,
    comparison::{EditedCheck, File, Kind, Role, Weight},
    request::Request,
};

use super::{conventions, graft::MANIFESTS, seen::Seen, weighing::Weighing};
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

pub struct Step<'a> {
    /// As the script has it.
    pub text: &'a str,
    pub is_after: bool,
}

pub fn of(run: &Seen) -> Vec<Step<'_>> {
    let commands = run.request.iter().flat_map(|it| &it.command);
    let all = commands
        .flat_map(|it| it.before.iter().map(|it| (it, false)).chain(it.after.iter().map(|it| (it, true))));
    let own = all.filter(|(it, _)| !it.ends_with(OF_AN_EARLIER_RUNNER.1));
    own.map(|(it, is_after)| {
        let inner =
            [MAY_FAIL, NOT_RUN].iter().find_map(|(start, end)| it.strip_prefix(start)?.strip_suffix(end));
        Step { text: inner.unwrap_or(it), is_after }
    })
    .collect()
}

/// Such a check is not made on the new code as the base has it, so a change to one is for a reviewer.
pub fn weigh(into: &mut Weighing, base: &Seen, head: &Seen, old: Option<&Seen>) {
    let (suite, now) = (into.suite, of(head));
    for step in of(base).iter().filter(|step| now.iter().all(|it| it.text != step.text)) {
        let detail = "the base's script has this step, and the change's does not";
        into.find(Kind::NotRun, Weight::Unobserved, step.text.trim(), detail);
    }
    for EditedCheck { step, file } in &suite.edited_checks {
        let detail = format!("the step `{step}` depends on it, and was not observed as the base has it");
        into.find(Kind::NotRun, Weight::Unobserved, file, detail).file = Some(file.clone());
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
