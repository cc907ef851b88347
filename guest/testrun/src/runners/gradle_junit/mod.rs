//! Gradle, with an observer that an init script compiles and gives each test task.

mod command;
mod invocation;

use crate::{
    families::jvm,
    findings::Findings,
    formats::events,
    problem::Code,
    profile::{Drafting, Field, Profile},
    run::Run,
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "gradle-junit",
    revisions: &[2],
    versions: Versions {
        of: "Gradle",
        passed: &["9.3.1"],
        beside: "JUnit 4, 5 and 6, TestNG 7, OpenJDK 17",
        refused: &[],
    },
    rests_on: "an observer that requires a result of each compiled test class and marks the end, and an agent that \
               sees each worker finish",
    unobserved: &[],
    fields: &[Field::Project, Field::Target, Field::Config],
    failure_codes: 1..=1,
    drafting: Drafting {
        executables: &["gradle"],
        // `gradle` is a shell script, which needs the folder of the basic commands on PATH.
        tools: &["java", "xargs"],
        variables: &[(invocation::USER_HOME, Some(".gradle"))],
        signs: &[
            ("build.gradle", ""),
            ("build.gradle.kts", ""),
            ("settings.gradle", ""),
            ("settings.gradle.kts", ""),
        ],
        instead_of: &["junit-platform", "testng"],
        ..Drafting::NONE
    },
    command: Some(command::COMMAND),
    derive: invocation::derive,
    read,
};

fn read(run: &Run, findings: &mut Findings) {
    if run.plan.request.command.is_some() {
        command::Typed::of(&run.plan.request).note(findings);
    }
    events::read(run, findings);
    if !findings.has(Code::BuildFailed) && !findings.has(Code::DependencyMissing) {
        jvm::check_selectors(run, findings);
    }
    // The tests of a build's own plugins are not part of its suite.
    let is_other = |name: &&String| {
        jvm::is_sample(name) || name.split('/').any(|part| matches!(part, "buildSrc" | "build-logic"))
    };
    findings.excused.extend(run.execution.marked.keys().filter(is_other).cloned());
}
