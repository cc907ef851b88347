//! `node --test`, with a reporter in the runner and an end mark in each test file's process.

mod revision_1;

use probate_protocol::testrun::{Answer, plan::Output, request::Request};

use crate::{
    command::{Argument, Start, Surroundings, file_name},
    derivation::{Derivation, args},
    families::node::{
        self,
        command::{self, FLAGS},
    },
    findings::Findings,
    formats::events,
    profile::{CommandLine, Drafting, Profile},
    run::Run,
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "node-test",
    revisions: &[1, 2],
    versions: Versions {
        of: "Node",
        passed: &["20.20.2", "22.22.3", "24.16.0", "26.10.0"],
        beside: "",
        refused: &[],
    },
    rests_on: "a reporter that matches each queued test with a result, and a mark that each test file's \
               process ran until it had nothing left to do",
    unobserved: &[],
    fields: &[],
    failure_codes: 1..=1,
    drafting: Drafting {
        executables: &["node"],
        signs: &[("package.json", "node --test"), ("*test*.*js", "node:test")],
        ..Drafting::NONE
    },
    command: Some(CommandLine {
        example: "node --test",
        recognise,
        flags: FLAGS,
        steering: command::STEERING,
        outputs: &["coverage/*", "lcov.info"],
        sharding: Some(node::BY_FILE),
        echo: None,
    }),
    derive,
    read,
};

const OWN: [(&str, &str); 3] = [
    ("node-test.cjs", include_str!("node-test.cjs")),
    ("node-test-run.cjs", include_str!("node-test-run.cjs")),
    ("node-test-file.cjs", include_str!("node-test-file.cjs")),
];

fn recognise(words: &[String], surroundings: &mut Surroundings) -> Answer<Option<Start>> {
    let started = command::after_node(words, &["node", "nodejs", "tsx"]);
    let Some((flags, files)) = started else { return Ok(None) };
    // `node a.test.js` runs the same tests without the flag.
    let is_test_file = |file: &String| surroundings.text(file).is_some_and(|text| declares_tests(&text));
    if !flags.iter().any(|flag| flag == "--test") && (files.len() != 1 || !files.iter().any(is_test_file)) {
        return Ok(None);
    }
    let arguments = flags.iter().filter(|flag| *flag != "--test").chain(files).cloned().collect();
    let node = surroundings.find("node").filter(|_| file_name(&words[0]) == "tsx");
    let tools = node.map(|node| ("node".into(), node)).into_iter().collect();
    Ok(Some(Start { program: surroundings.program(&words[0])?, leading: Vec::new(), arguments, tools }))
}

/// A file that imports `run` starts other files, which Node does not let a test do.
fn declares_tests(text: &str) -> bool {
    let mut imports =
        text.lines().filter(|line| line.contains("'node:test'") || line.contains("\"node:test\"")).peekable();
    imports.peek().is_some()
        && imports.all(|line| !line.split(|c: char| !c.is_alphanumeric()).any(|word| word == "run"))
}

fn derive(derived: &mut Derivation) -> Answer<()> {
    if derived.revision == 1 {
        return revision_1::derive(derived);
    }
    let request = derived.request;
    let flags = [options_of(request), request.arguments.clone()].concat();
    FLAGS.check(&flags)?;
    let shares_process = |it: &Argument| {
        it.is(&["--test-isolation", "--experimental-test-isolation"]) && it.value.as_deref() == Some("none")
    };
    if request.shard.is_some() && FLAGS.parse(&flags).iter().any(shares_process) {
        return Err(
            "without isolation Node loads every test file at once, so that run cannot be split into shards"
                .into(),
        );
    }
    let mut arguments = args([&format!("--require={}", node::reporter(derived, &OWN)), "--test"]);
    let loads = ["--require", "-r", "--import", "--test-global-setup", "--experimental-config-file"];
    derived.watch(command::values_of(request, &FLAGS, &loads));
    if FLAGS.parse(&flags).iter().any(|it| it.is(&["--experimental-default-config-file"])) {
        derived.watch(["node.config.json"]);
    }
    node::watch_variables(
        derived,
        command::values_of(request, &FLAGS, &["--env-file", "--env-file-if-exists"]),
    );
    if request.command.is_none() && !FLAGS.parse(&flags).iter().any(|it| it.is(&["--test-reporter"])) {
        arguments.push("--test-reporter=spec".into());
    }
    arguments.extend(request.arguments.iter().chain(&request.selectors).cloned());
    derived.phase("test", Output::Plain, arguments);
    Ok(())
}

/// The flags in `NODE_OPTIONS`.
fn options_of(request: &Request) -> Vec<String> {
    let options = request.environment.get("NODE_OPTIONS").map_or("", String::as_str);
    options.split(' ').filter(|word| word.starts_with('-')).map(String::from).collect()
}

fn read(run: &Run, findings: &mut Findings) {
    if run.plan.revision == 1 {
        return events::read(run, findings);
    }
    node::read_with_selectors(run, findings);
    let options = FLAGS.parse(&options_of(&run.plan.request));
    findings.narrowed.extend(options.iter().filter(|it| it.is(FLAGS.selecting)).map(|it| it.words.join(" ")));
}
