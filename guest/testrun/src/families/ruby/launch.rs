//! What Minitest, Rails and test-unit share: a launcher, or a reporter that follows a typed command.

use probate_protocol::testrun::{Answer, plan::Output};

use super::command::is_rake;
use crate::{
    command::{Argument, Flags, file_name},
    derivation::Derivation,
    findings::{Findings, State},
    formats::events,
    problem::Code,
    refusal,
    run::Run,
};

pub const MINITEST: (&str, &str) = ("probate_minitest.rb", include_str!("probate_minitest.rb"));
pub const PROCESS: (&str, &str) = ("probate_process.rb", include_str!("probate_process.rb"));
pub const CHILDREN: (&str, &str) = ("probate_children.rb", include_str!("probate_children.rb"));
/// It needs a `probate_attach.rb` beside it.
pub const RAKE: (&str, &str) = ("probate_rake.rb", include_str!("probate_rake.rb"));

/// Ruby's, Rake's and the runners'. The reporter counts what a filter leaves out.
pub const FLAGS: Flags = Flags {
    valued: &[
        "-I",
        "-r",
        "-e",
        "-n",
        "--name",
        "-t",
        "--testcase",
        "--location",
        "--attribute",
        "--exclude",
        "-s",
        "--seed",
    ],
    refused: &[("-C", "the tests would run in another folder; start there")],
    ..Flags::NONE
};

/// `own` are further arguments of the launcher.
pub fn derive(derived: &mut Derivation, (name, text): (&str, &'static str), own: &[&str]) -> Answer<()> {
    let request = derived.request;
    let reporter = super::reporter(derived, name, text);
    if derived.revision > 1 {
        derived.file("probate_definitions.rb", include_str!("probate_definitions.rb"));
        derived.file("probate_launch.rb", include_str!("probate_launch.rb"));
        derived.file(PROCESS.0, PROCESS.1);
        // The name of a file is no filter, unless a line follows it.
        let is_option = |it: &Argument| match &it.flag {
            Some(_) => !it.is(&["-e", "-r", "-I"]),
            None => it.words[0].contains(".rb:"),
        };
        let options = FLAGS.parse(&request.arguments).into_iter().filter(is_option);
        super::list(derived, "options", options.flat_map(|it| it.words));
        let starts = ["def test_", "test \"", "test '", "it \"", "it '", "it(\"", "it('"];
        let holds = ["; def test_", "{ it(", "{ it "];
        derived.mark_tests(&["test*.rb", "spec*.rb", "*_test.rb"], &starts, &holds);
    }
    let arguments = if request.command.is_some() {
        [attach(derived, &reporter), request.arguments.clone()].concat()
    } else if request.arguments.is_empty() {
        let helper = request.config.iter().map(|helper| format!("--require={helper}"));
        let own = own.iter().map(|word| word.to_string());
        [reporter].into_iter().chain(helper).chain(own).chain(request.selectors.clone()).collect()
    } else {
        return Err(refusal("arguments", "are taken only from a command; draft with `-- ruby ...`"));
    };
    derived.phase("test", Output::Plain, arguments);
    Ok(())
}

/// Returns the arguments that get the reporter into each process that runs tests.
fn attach(derived: &mut Derivation, reporter: &str) -> Vec<String> {
    let program = derived.executable;
    if !is_rake(program) && file_name(program) != "rails" {
        return vec![format!("-r{reporter}")];
    }
    derived.file(CHILDREN.0, CHILDREN.1);
    derived.file("reporter", file_name(reporter));
    derived.file("probate_attach.rb", include_str!("probate_attach.rb"));
    if is_rake(program) {
        return vec![format!("--require={}", derived.file(RAKE.0, RAKE.1))];
    }
    // Rails has no flag for it, and replaces its own process on the way.
    derived.put_before("RUBYOPT", "-rprobate_attach");
    let own = derived.request.environment.get("RUBYLIB").map(|folders| format!(":{folders}"));
    derived.set("RUBYLIB", derived.path("profile") + &own.unwrap_or_default());
    derived.extended.push("RUBYLIB");
    Vec::new()
}

pub fn read(run: &Run, findings: &mut Findings) {
    events::read(run, findings);
    super::excuse(run, findings);
    let status = run.execution.phases.last().and_then(|phase| phase.exit_code);
    let has_failed = findings.count(State::Failed) > 0 || findings.has(Code::SuiteFailed);
    if let Some(code @ 2..=3) = status.filter(|_| has_failed && !findings.has(Code::ThresholdMissed)) {
        findings.problem(
            Code::ExitContradictsReport,
            format!("the exit status is {code}, and the report shows a failure"),
        );
    }
}
