//! `mvn` as people type it.

use probate_protocol::testrun::{Answer, command::SHELL, request::Request};

use crate::{
    command::{Argument, Flags, Start, Surroundings, file_name},
    families::jvm,
    findings::Findings,
    profile::CommandLine,
};

pub const COMMAND: CommandLine = CommandLine {
    example: "mvn test",
    recognise,
    flags: FLAGS,
    steering: &[MORE_ARGUMENTS],
    // A package may be called `target` too.
    outputs: &[
        "target/*",
        "*/target/classes/*",
        "*/target/test-classes/*",
        "*/target/generated-*",
        "*/target/maven-*",
        "*/target/surefire*",
        "*/target/failsafe*",
        "*/target/site/*",
        "*/target/*.jar",
        "*/target/*.exec",
        "*/target/*.xml",
        "*/target/CACHEDIR.TAG",
        "*dependency-reduced-pom.xml",
        "*.flattened-pom.xml",
    ],
    sharding: None,
    echo: None,
};

const MORE_ARGUMENTS: &str = "MAVEN_ARGS";
const NEVER_FAILS: &str = "Maven would exit 0 after a failure; --fail-at-end also runs the other modules";
const FLAGS: Flags = Flags {
    valued: &[
        "-D",
        "--define",
        "-P",
        "--activate-profiles",
        "-pl",
        "--projects",
        "-rf",
        "--resume-from",
        "-f",
        "--file",
        "-s",
        "--settings",
        "-gs",
        "--global-settings",
        "-t",
        "--toolchains",
        "-gt",
        "--global-toolchains",
        "-T",
        "--threads",
        "-b",
        "--builder",
        "-l",
        "--log-file",
        "--color",
    ],
    writing: &["-l", "--log-file"],
    refused: &[("-fn", NEVER_FAILS), ("--fail-never", NEVER_FAILS)],
    ..Flags::NONE
};
const MODULE_FLAGS: [&str; 6] = ["-pl", "--projects", "-rf", "--resume-from", "-N", "--non-recursive"];
/// The phases of a build that come before `test`.
const EARLY_PHASES: [&str; 16] = [
    "pre-clean",
    "clean",
    "post-clean",
    "validate",
    "initialize",
    "generate-sources",
    "process-sources",
    "generate-resources",
    "process-resources",
    "compile",
    "process-classes",
    "generate-test-sources",
    "process-test-sources",
    "process-test-resources",
    "test-compile",
    "process-test-classes",
];

fn recognise(words: &[String], surroundings: &mut Surroundings) -> Answer<Option<Start>> {
    let Some((first, rest)) =
        words.split_first().filter(|(first, _)| matches!(file_name(first), "mvn" | "mvnw"))
    else {
        return Ok(None);
    };
    let program = surroundings.program(first)?;
    let tools = jvm::launcher_tools(surroundings, &[(SHELL, "sh"), ("dirname", "dirname")])?;
    Ok(Some(Start { program, arguments: rest.into(), tools, ..Start::default() }))
}

/// The operator's own arguments. Maven reads those of the variable first.
pub struct Typed(Vec<Argument>);

impl Typed {
    pub fn of(request: &Request) -> Self {
        let variable = request.environment.get(MORE_ARGUMENTS).filter(|_| request.command.is_some());
        let words = variable.into_iter().flat_map(|it| it.split_whitespace()).map(String::from);
        Self(FLAGS.parse(&words.chain(request.arguments.clone()).collect::<Vec<_>>()))
    }

    /// Empty if it is not defined.
    pub fn property(&self, name: &str) -> &str {
        let value = |argument: &'_ Argument| -> Option<(usize, usize)> {
            let last = argument.words.len() - 1;
            let word = &argument.words[last];
            let is_attached = last == 0 && argument.flag.is_some();
            let definition = if is_attached {
                word.strip_prefix("-D").or(word.strip_prefix("--define="))?
            } else {
                argument.is(&["-D", "--define"]).then_some(word.as_str())?
            };
            let rest =
                definition.strip_prefix(name).filter(|rest| rest.is_empty() || rest.starts_with('='))?;
            Some((last, word.len() - rest.len()))
        };
        let found =
            self.0.iter().rev().find_map(|it| value(it).map(|(word, start)| &it.words[word][start..]));
        found.map_or("", |rest| rest.strip_prefix('=').unwrap_or("true"))
    }

    pub fn module_flags(&self) -> impl Iterator<Item = &Argument> {
        self.0.iter().filter(|it| it.is(&MODULE_FLAGS))
    }

    pub fn check(&self) -> Answer<()> {
        let mut goals =
            self.0.iter().filter(|it| it.flag.is_none()).map(|it| it.words[0].as_str()).peekable();
        if goals.peek().is_some() && goals.all(|goal| EARLY_PHASES.contains(&goal)) {
            return Err("these goals end before Maven runs a test. Try `probate test -- mvn test`".into());
        }
        if let Some(name) = ["skipTests", "maven.test.skip"].iter().find(|name| self.property(name) == "true")
        {
            return Err(format!("`-D{name}` cannot be used here: no test would run"));
        }
        match self.property("maven.ext.class.path") {
            "" => Ok(()),
            _ => Err(
                "`-Dmaven.ext.class.path` cannot be used here: Probate's extension needs it; name yours in \
                      .mvn/extensions.xml"
                    .into(),
            ),
        }
    }

    pub fn note(&self, findings: &mut Findings) {
        // Goals are no files, but another POM leaves this one's tests out.
        findings.chose_files = self.0.iter().any(|it| it.is(&["-f", "--file"]));
        findings.narrowed.extend(self.module_flags().map(|it| it.words.join(" ")));
        let chosen = ["test", "it.test"].map(|name| (name, self.property(name)));
        findings
            .narrowed
            .extend(chosen.iter().filter(|it| !it.1.is_empty()).map(|(name, it)| format!("-D{name}={it}")));
    }
}

#[cfg(test)]
mod tests {
    use super::{FLAGS, Typed};

    #[test]
    fn a_property_is_found_however_it_is_defined() {
        for (line, value) in [
            ("-Dtest=A#b=c", "A#b=c"),
            ("-D test=A", "A"),
            ("--define test=A", "A"),
            ("--define=test=A", "A"),
            ("-Dtest=A -Dtest=B", "B"),
            ("-Dtest", "true"),
            ("-Dtests=A -P test test", ""),
        ] {
            let words: Vec<String> = line.split(' ').map(String::from).collect();
            assert_eq!(Typed(FLAGS.parse(&words)).property("test"), value, "{line}");
        }
    }
}
