//! `gradle` and its wrapper as people type them.

use probate_protocol::testrun::{Answer, request::Request};

use crate::{
    command::{Argument, Flags, Start, Surroundings, file_name},
    families::jvm,
    findings::Findings,
    profile::CommandLine,
};

pub const COMMAND: CommandLine = CommandLine {
    example: "./gradlew test",
    recognise,
    flags: FLAGS,
    steering: &[],
    // A package may be called `build` too.
    outputs: &[
        "build/*",
        ".gradle/*",
        ".kotlin/*",
        "*/.gradle/*",
        "*/build/classes/*",
        "*/build/generated/*",
        "*/build/jacoco/*",
        "*/build/kotlin/*",
        "*/build/libs/*",
        "*/build/reports/*",
        "*/build/resources/*",
        "*/build/test-results/*",
        "*/build/tmp/*",
    ],
    sharding: None,
    echo: None,
};

const EXCLUDING: [&str; 2] = ["-x", "--exclude-task"];
const ELSEWHERE: [&str; 2] = ["-p", "--project-dir"];
/// They change only how fast a build is, and would take it out of sight.
const DROPPED: [&str; 3] = ["--daemon", "--no-daemon", "--configuration-cache"];
/// The tasks that stand for a whole suite, and those that may go with them.
const WHOLE: [&str; 3] = ["test", "check", "build"];
const NO_TESTS: [&str; 8] =
    ["clean", "assemble", "classes", "testClasses", "jar", "compileJava", "tasks", "help"];

const NOTHING_RUNS: &str = "no test would run";
const NEVER_ENDS: &str = "Gradle would wait for ever";
const FLAGS: Flags = Flags {
    valued: &[
        "--tests",
        "-x",
        "--exclude-task",
        "-p",
        "--project-dir",
        "-g",
        "--gradle-user-home",
        "-I",
        "--init-script",
        "-D",
        "--system-prop",
        "-P",
        "--project-prop",
        "--console",
        "--warning-mode",
        "--max-workers",
        "--priority",
        "--project-cache-dir",
        "--include-build",
        "--dependency-verification",
        "-F",
        "-b",
        "--build-file",
        "-c",
        "--settings-file",
    ],
    selecting: &["--tests", "-x", "--exclude-task"],
    refused: &[
        ("-m", NOTHING_RUNS),
        ("--dry-run", NOTHING_RUNS),
        ("--test-dry-run", NOTHING_RUNS),
        ("-t", NEVER_ENDS),
        ("--continuous", NEVER_ENDS),
        ("--debug-jvm", NEVER_ENDS),
        ("--foreground", NEVER_ENDS),
        ("-a", "the tests would use classes of an earlier build"),
        ("--no-rebuild", "the tests would use classes of an earlier build"),
    ],
    ..Flags::NONE
};

fn recognise(words: &[String], surroundings: &mut Surroundings) -> Answer<Option<Start>> {
    let Some((first, rest)) =
        words.split_first().filter(|(first, _)| matches!(file_name(first), "gradle" | "gradlew"))
    else {
        return Ok(None);
    };
    let is_for_tests = |task: &str| {
        let name = task.rsplit(':').next().unwrap_or(task);
        WHOLE.contains(&name) || name.ends_with("Test")
    };
    // Any other is a step of the script.
    if surroundings.is_in_script() && !Typed(FLAGS.parse(rest)).tasks().any(is_for_tests) {
        return Ok(None);
    }
    let program = surroundings.program(first)?;
    let tools = jvm::launcher_tools(surroundings, &[("xargs", "xargs")])?;
    Ok(Some(Start { program, arguments: rest.into(), tools, ..Start::default() }))
}

/// The operator's own arguments.
pub struct Typed(Vec<Argument>);

impl Typed {
    pub fn of(request: &Request) -> Self {
        Self(FLAGS.parse(&request.arguments))
    }

    fn tasks(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|it| it.flag.is_none()).map(|it| it.words[0].as_str())
    }

    pub fn excluded(&self) -> impl Iterator<Item = &String> {
        self.0.iter().filter(|it| it.is(&EXCLUDING)).filter_map(|it| it.value.as_ref())
    }

    pub fn selects(&self) -> bool {
        self.0.iter().any(|it| it.is(&["--tests"]))
    }

    pub fn check(&self) -> Answer<()> {
        if self.tasks().next().is_some() && self.tasks().all(|task| NO_TESTS.contains(&task)) {
            return Err("these tasks run no test. Try `probate test -- ./gradlew test`".into());
        }
        Ok(())
    }

    pub fn handed_on(&self) -> impl Iterator<Item = String> {
        self.0.iter().filter(|it| !it.is(&DROPPED)).flat_map(|it| it.words.clone())
    }

    pub fn note(&self, findings: &mut Findings) {
        let is_whole = self.tasks().any(|task| WHOLE.contains(&task));
        findings.chose_files = !is_whole || self.0.iter().any(|it| it.is(&ELSEWHERE));
    }
}
