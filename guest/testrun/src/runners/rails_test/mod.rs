//! The tests of a Rails application: Minitest's reporter, and what Rails adds.

use probate_protocol::testrun::Answer;

use crate::{
    command::{Flags, Start, Surroundings, file_name},
    derivation::{Derivation, args},
    families::{
        paths,
        ruby::{
            self,
            command::{self, Runner},
            launch,
        },
    },
    findings::Findings,
    profile::{CommandLine, Drafting, Field, Profile},
    run::Run,
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "rails-test",
    revisions: &[2],
    versions: Versions {
        of: "Rails",
        passed: &["6.1.7.10"],
        beside: "Minitest 5.17 and Ruby 3.1",
        refused: &[],
    },
    rests_on: "a reporter that announces the loaded tests before any runs, and marks the end",
    unobserved: &[],
    fields: &[Field::Config],
    // The last two are SimpleCov's.
    failure_codes: 1..=3,
    drafting: Drafting {
        executables: &["ruby"],
        signs: &[("test/test_helper.rb", "rails/test_help")],
        instead_of: &["minitest"],
        ..ruby::DRAFTING
    },
    command: Some(CommandLine {
        example: "bin/rails test",
        recognise,
        flags: Flags {
            valued: &["-I", "-r", "-e", "--environment", "-n", "--name", "--exclude", "-s", "--seed"],
            ..launch::FLAGS
        },
        steering: &["RUBYOPT", "RUBYLIB", "DISABLE_SPRING", "DEFAULT_TEST", "DEFAULT_TEST_EXCLUDE"],
        outputs: &["coverage/*", "log/*.log", "tmp/*", "test/reports/*", "db/*.sqlite3*", "storage/*"],
        sharding: None,
        echo: None,
    }),
    derive,
    read,
};

fn recognise(words: &[String], surroundings: &mut Surroundings) -> Answer<Option<Start>> {
    match words {
        [program, tasks @ ..] if file_name(program) == "rails" => {
            let is_for_tests = |task: &String| task == "test" || task == "t" || task.starts_with("test:");
            // Tasks such as `db:test:prepare` may come first.
            let prepares = |task: &&String| task.contains(':') && !is_for_tests(task);
            let (before, rest) = tasks.split_at(tasks.iter().take_while(prepares).count());
            if !rest.first().is_some_and(is_for_tests) {
                return Ok(None);
            }
            let start = command::script(program, rest, surroundings)?;
            Ok(Some(Start { leading: [before, &start.leading].concat(), ..start }))
        }
        _ => command::recognise(Runner::Rails, words, surroundings),
    }
}

fn derive(derived: &mut Derivation) -> Answer<()> {
    // Spring would run the tests in a server, which may have loaded older code.
    derived.set("DISABLE_SPRING", "1");
    derived.extended.push("DISABLE_SPRING");
    derived.suggest("RAILS_ENV", "test");
    derived.watch(["config/application.rb", "config/environments/test.rb", "config/database.yml"]);
    ["log", "tmp"].into_iter().for_each(|folder| derived.build_folder(folder));
    derived.file(launch::MINITEST.0, launch::MINITEST.1);
    let left_out = ["--without=test/system/", "--without=test/dummy/"];
    launch::derive(derived, ("probate_rails.rb", include_str!("probate_rails.rb")), &left_out)
}

fn read(run: &Run, findings: &mut Findings) {
    launch::read(run, findings);
    if !findings.chose_files && run.plan.request.selectors.is_empty() {
        paths::suspect_misnamed(run, &args(["test"]), "_test.rb", findings);
    }
    // Rails leaves out the system tests unless they are asked for.
    findings.chose_files = true;
}
