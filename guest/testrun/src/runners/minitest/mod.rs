//! Minitest, through a launcher that loads the test files and adds a reporter.

use probate_protocol::testrun::{Answer, plan::Output};

use crate::{
    command::{Flags, Start, Surroundings, file_name},
    derivation::{Derivation, revised},
    families::ruby,
    findings::{Findings, State},
    formats::events,
    problem::Code,
    profile::{CommandLine, Drafting, Field, Profile},
    refusal,
    run::Run,
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "minitest",
    revisions: &[1, 2],
    versions: Versions { of: "Minitest", passed: &["5.17.0"], beside: "Ruby 3.1", refused: &[] },
    rests_on: "a launcher that announces the loaded tests before any runs, and marks the end",
    unobserved: &[],
    fields: &[Field::Config],
    // The last two are SimpleCov's.
    failure_codes: 1..=3,
    drafting: Drafting {
        executables: &["ruby"],
        signs: &[
            ("test/*helper.rb", "minitest"),
            ("test/*.rb", "minitest"),
            ("test/*.rb", "Minitest"),
            ("spec/*.rb", "minitest/autorun"),
        ],
        ..ruby::DRAFTING
    },
    command: Some(CommandLine {
        example: "ruby -Itest test/cart_test.rb",
        recognise,
        flags: FLAGS,
        steering: &[],
        outputs: ruby::OUTPUTS,
        sharding: None,
        echo: None,
    }),
    derive,
    read,
};

/// Ruby's and Minitest's. The reporter counts what `--name` and `--exclude` leave out.
const FLAGS: Flags = Flags {
    valued: &["-I", "-r", "-e", "-n", "--name", "--exclude", "-s", "--seed"],
    refused: &[("-C", "the tests would run in another folder; start there")],
    ..Flags::NONE
};

fn recognise(words: &[String], surroundings: &mut Surroundings) -> Answer<Option<Start>> {
    let Some((first, rest)) = words.split_first() else { return Ok(None) };
    if file_name(first) == "rake" {
        return Err(
            "Rake starts the tests in a process that Probate cannot see into, and nothing was run. Try \
                    `probate test -- bundle exec rspec`, or for Minitest \
                    `probate test -- ruby -Ilib:test -e 'Dir[\"./test/**/*_test.rb\"].each { require _1 }'`"
                .into(),
        );
    }
    let is_tool = |word: &String| word == "-S" || ["rspec", "rake"].contains(&file_name(word));
    let names_tests = rest.iter().any(|word| word.contains("test") || word.contains("spec"));
    if file_name(first) != "ruby" || !names_tests || rest.iter().any(is_tool) {
        return Ok(None);
    }
    Ok(Some(Start { program: surroundings.program(first)?, arguments: rest.into(), ..Start::default() }))
}

fn derive(derived: &mut Derivation) -> Answer<()> {
    let request = derived.request;
    let launcher =
        ruby::reporter(derived, "probate_minitest.rb", revised!(derived, "probate_minitest.rb", 1));
    if derived.revision > 1 {
        derived.file("probate_definitions.rb", include_str!("probate_definitions.rb"));
        let names =
            FLAGS.parse(&request.arguments).into_iter().filter_map(|it| match it.flag.as_deref()? {
                "-n" | "--name" => it.value,
                _ => it.words[0].strip_prefix("-n").map(String::from),
            });
        ruby::list(derived, "filters", names);
        let starts = ["def test_", "test \"", "test '", "it \"", "it '", "it(\"", "it('"];
        derived.mark_tests(
            &["test*.rb", "spec*.rb", "*_test.rb"],
            &starts,
            &["; def test_", "{ it(", "{ it "],
        );
    }
    let arguments = if request.command.is_some() {
        [vec![format!("-r{launcher}")], request.arguments.clone()].concat()
    } else if request.arguments.is_empty() {
        let helper = request.config.iter().map(|helper| format!("--require={helper}"));
        [launcher].into_iter().chain(helper).chain(request.selectors.clone()).collect()
    } else {
        return Err(refusal("arguments", "are taken only from a command; draft with `-- ruby ...`"));
    };
    derived.phase("test", Output::Plain, arguments);
    Ok(())
}

fn read(run: &Run, findings: &mut Findings) {
    events::read(run, findings);
    ruby::excuse(run, findings);
    let status = run.execution.phases.last().and_then(|phase| phase.exit_code);
    let has_failed = findings.count(State::Failed) > 0 || findings.has(Code::SuiteFailed);
    if let Some(code @ 2..=3) = status.filter(|_| has_failed && !findings.has(Code::ThresholdMissed)) {
        findings.problem(
            Code::ExitContradictsReport,
            format!("the exit status is {code}, and the report shows a failure"),
        );
    }
}
