//! AVA, whose main process hears of every test from the workers.

use probate_protocol::testrun::{Answer, plan::Output};

use crate::{
    command::{Flags, Start, Surroundings},
    derivation::Derivation,
    families::node::{
        self,
        command::{self, RUNS_NOTHING, WAITS, WATCHES},
        hooked,
    },
    profile::{CommandLine, Drafting, Field, Profile},
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "ava",
    revisions: &[2],
    versions: Versions { of: "AVA", passed: &["7.0.0"], beside: "Node 20.20", refused: &[] },
    rests_on: "a reporter that accounts for every test file, announces each file's tests before they run, and \
               marks the end",
    unobserved: &[],
    fields: &[Field::Config],
    failure_codes: 1..=1,
    drafting: Drafting {
        executables: &["node_modules/ava/entrypoints/cli.mjs", "ava"],
        tools: &["node"],
        signs: &[("ava.config.*", ""), ("package.json", "\"ava\":")],
        ..Drafting::NONE
    },
    command: Some(CommandLine {
        example: "npx ava",
        recognise,
        flags: FLAGS,
        steering: command::STEERING,
        outputs: &["coverage/*"],
        sharding: None,
        echo: None,
    }),
    derive,
    read: node::read_with_selectors,
};

const FLAGS: Flags = Flags {
    valued: &["--concurrency", "-c", "--config", "--match", "-m", "--node-arguments", "--timeout", "-T"],
    selecting: &["--match", "-m"],
    writing: &[],
    refused: &[("--watch", WATCHES), ("-w", WATCHES)],
    clusters: true,
};
const COMMANDS: [(&str, &str); 2] = [("debug", WAITS), ("reset-cache", RUNS_NOTHING)];
const CONFIGS: [&str; 3] = ["ava.config.js", "ava.config.cjs", "ava.config.mjs"];

const OWN: [(&str, &str); 3] = [
    ("ava.cjs", include_str!("ava.cjs")),
    ("ava-late.cjs", include_str!("ava-late.cjs")),
    ("ava-file.cjs", include_str!("ava-file.cjs")),
];

fn recognise(words: &[String], surroundings: &mut Surroundings) -> Answer<Option<Start>> {
    command::packaged(&["ava"], words, surroundings)
}

fn derive(derived: &mut Derivation) -> Answer<()> {
    let request = derived.request;
    let command_named = |word: &String| COMMANDS.into_iter().find(|(name, _)| name == word);
    let first = FLAGS.parse(&request.arguments).into_iter().find(|argument| argument.flag.is_none());
    if let Some((name, why)) = first.and_then(|it| command_named(&it.value?)) {
        return Err(format!("`ava {name}` cannot be used here: {why}"));
    }
    let mut arguments = node::script(derived)?;
    hooked::preload(derived, &OWN);
    derived.watch(command::values_of(request, &FLAGS, &["--config"]));
    if request.config.is_none() {
        // AVA looks for these in every folder up to the repository's top, and cannot be told not to.
        derived.invocation.watched_upwards.extend(CONFIGS.map(String::from));
    }
    arguments.extend(hooked::flag(request, &FLAGS, &["--config"], request.config.as_deref()));
    let path = |it: &String| if command_named(it).is_some() { format!("./{it}") } else { it.clone() };
    arguments.extend(request.selectors.iter().map(path).chain(request.arguments.iter().cloned()));
    derived.phase("test", Output::Plain, arguments);
    Ok(())
}
