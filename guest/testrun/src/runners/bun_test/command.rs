//! A typed `bun test`.

use crate::{
    command::Flags,
    families::node::command::{WAITS, WATCHES, built_in},
    profile::CommandLine,
};

pub const LINE: CommandLine = CommandLine {
    example: "bun test",
    recognise: |words, surroundings| built_in("bun", words, surroundings),
    flags: FLAGS,
    steering: &["BUN_OPTIONS"],
    outputs: &["coverage/*"],
    sharding: None,
    echo: None,
};

const OWN_REPORT: &str = "Probate needs Bun's report; use `probate test --junit FILE`";
const REWRITES: &str = "snapshots would be written to fit, and not compared";
pub const FLAGS: Flags = Flags {
    valued: &[
        "-t",
        "--test-name-pattern",
        "--grep",
        "--path-ignore-patterns",
        "--timeout",
        "--retry",
        "--seed",
        "--max-concurrency",
        "--coverage-dir",
        "--coverage-reporter",
        "-r",
        "--preload",
        "--require",
        "--import",
        "--env-file",
        "--conditions",
        "--tsconfig-override",
        "-d",
        "--define",
    ],
    selecting: &["-t", "--test-name-pattern", "--grep", "--path-ignore-patterns", "--only"],
    writing: &["--coverage-dir"],
    refused: &[
        ("--watch", WATCHES),
        ("--hot", WATCHES),
        ("--inspect-brk", WAITS),
        ("--inspect-wait", WAITS),
        ("--reporter", OWN_REPORT),
        ("--reporter-outfile", OWN_REPORT),
        ("-u", REWRITES),
        ("--update-snapshots", REWRITES),
        ("--cwd", "start Probate in that folder, or give it `--root`"),
    ],
    clusters: true,
};
