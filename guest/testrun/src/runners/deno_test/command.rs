//! A typed `deno test`, which has the permissions, the configuration and the dependencies of the bare command.

use probate_protocol::testrun::request::Request;

use super::CONFIGS;
use crate::{
    command::Flags,
    derivation::{Derivation, args},
    families::node::{
        self,
        command::{RUNS_NOTHING, WAITS, WATCHES, built_in, has_flag, values_of},
    },
    profile::CommandLine,
};

pub const LINE: CommandLine = CommandLine {
    example: "deno test",
    recognise: |words, surroundings| built_in("deno", words, surroundings),
    flags: FLAGS,
    steering: &[],
    outputs: &["coverage/*"],
    sharding: None,
    echo: None,
};

const READS_CONSOLE: &str = "Probate reads Deno's usual output, which this changes; leave it out";
const FLAGS: Flags = Flags {
    valued: &[
        "-c",
        "--config",
        "--cert",
        "--conditions",
        "--ext",
        "--filter",
        "--import-map",
        "--junit-path",
        "--location",
        "--lock",
        "--minimum-dependency-age",
        "--preload",
        "--reporter",
        "--require",
        "--seed",
    ],
    selecting: &["--filter", "--ignore"],
    writing: &["--coverage"],
    refused: &[
        ("--watch", WATCHES),
        ("--no-run", RUNS_NOTHING),
        ("--inspect-brk", WAITS),
        ("--inspect-wait", WAITS),
        ("--parallel", READS_CONSOLE),
        ("--reporter", READS_CONSOLE),
        ("--junit-path", "Probate needs that report; use `probate test --junit FILE`"),
        ("--doc", "tests in documentation are not followed; leave it out"),
    ],
    clusters: true,
};

/// The flags that Probate adds, each unless the command has settled the matter.
pub fn arguments(derived: &mut Derivation, lock: &str) -> Vec<String> {
    let request = derived.request;
    let named = values_of(request, &FLAGS, &["-c", "--config"]);
    if named.is_empty() && !has_flag(request, &FLAGS, &["--no-config"]) {
        node::watch_configuration(derived, &CONFIGS);
    }
    derived.watch(named);
    derived.watch(values_of(request, &FLAGS, &["--import-map", "--preload", "--require"]));
    derived.watch(["package.json", "deno.lock"]);
    super::watch_members(derived);
    let mut arguments = args(["test"]);
    arguments.extend((!has_flag(request, &FLAGS, &["--lock", "--no-lock", "--frozen"])).then(|| lock.into()));
    arguments
}

pub fn grants_all(request: &Request) -> bool {
    let flags = FLAGS.parse(&request.arguments).into_iter().filter_map(|it| it.flag);
    let withholds = |flag: &String| flag.starts_with("--deny-") || flag.starts_with("--ignore-");
    let own: Vec<_> = flags.take_while(|flag| flag != "--").collect();
    own.iter().any(|flag| flag == "-A" || flag == "--allow-all") && !own.iter().any(withholds)
}

pub fn has_paths(request: &Request) -> bool {
    request.command.is_some() && FLAGS.parse(&request.arguments).iter().any(|it| it.flag.is_none())
}

pub fn has_filter(request: &Request) -> bool {
    has_flag(request, &FLAGS, &["--filter"])
}
