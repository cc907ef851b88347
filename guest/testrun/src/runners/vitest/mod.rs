//! Vitest, with a reporter.

mod revision_1;

use probate_protocol::testrun::{Answer, plan::Output};

use crate::{
    command::{Flags, Start, Surroundings},
    derivation::{Derivation, args},
    families::node::{
        self,
        command::{self, RUNS_NOTHING, WAITS, WATCHES},
    },
    profile::{CommandLine, Drafting, Field, Profile},
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "vitest",
    revisions: &[1, 2],
    versions: Versions {
        of: "Vitest",
        passed: &["2.1.9", "3.2.7", "4.1.12", "5.1.2"],
        beside: "Vite 5 to 8, and Node 20.20 or 24.16",
        refused: &[],
    },
    rests_on: "a reporter that accounts for every test file, announces each file's tests as they are \
               collected, and marks the end",
    unobserved: &[],
    fields: &[Field::Config, Field::Project],
    failure_codes: 1..=1,
    drafting: Drafting {
        executables: &["node_modules/vitest/vitest.mjs", "vitest"],
        tools: &["node"],
        signs: &[("vitest.config.*", ""), ("package.json", "\"vitest")],
        ..Drafting::NONE
    },
    command: Some(CommandLine {
        example: "npx vitest run",
        recognise,
        flags: FLAGS,
        steering: command::STEERING,
        outputs: &["coverage/*", "junit.xml", ".vitest-reports/*", ".vitest/*"],
        sharding: Some(node::BY_FILE),
        echo: None,
    }),
    derive,
    read: node::read_with_selectors,
};

/// Unless this is `false`, Vitest 5 keeps transformed modules in `node_modules/.vitest-cache`.
const MODULE_CACHE: &str = "VITEST_FS_MODULE_CACHE";

const FLAGS: Flags = Flags {
    valued: &[
        "--root",
        "-r",
        "--config",
        "-c",
        "--workspace",
        "--dir",
        "--project",
        "-p",
        "--testNamePattern",
        "-t",
        "--reporter",
        "--outputFile",
        "--outputFile.junit",
        "--outputFile.json",
        "--mode",
        "--pool",
        "--environment",
        "--shard",
        "--exclude",
        "--bail",
        "--retry",
        "--repeats",
        "--maxWorkers",
        "--minWorkers",
        "--maxConcurrency",
        "--testTimeout",
        "--test-timeout",
        "--hookTimeout",
        "--teardownTimeout",
        "--tagsFilter",
        "--configLoader",
        "--browser.name",
        "--sequence.seed",
        "--typecheck.tsconfig",
        "--coverage.provider",
        "--coverage.reporter",
        "--coverage.include",
        "--coverage.exclude",
        "--coverage.reportsDirectory",
        "--coverage.thresholds.lines",
        "--coverage.thresholds.branches",
        "--coverage.thresholds.functions",
        "--coverage.thresholds.statements",
    ],
    selecting: &[
        "--testNamePattern",
        "-t",
        "--project",
        "-p",
        "--dir",
        "--shard",
        "--changed",
        "--exclude",
        "--tagsFilter",
        "--typecheck.only",
    ],
    writing: &["--outputFile", "--outputFile.junit", "--outputFile.json", "--coverage.reportsDirectory"],
    refused: &[
        ("--watch", WATCHES),
        ("-w", WATCHES),
        ("--standalone", WATCHES),
        ("--inspectBrk", WAITS),
        ("--inspect-brk", WAITS),
        ("--mergeReports", RUNS_NOTHING),
        ("--merge-reports", RUNS_NOTHING),
        ("--listTags", RUNS_NOTHING),
        ("--clearCache", RUNS_NOTHING),
    ],
    clusters: false,
};

const OWN: [(&str, &str); 3] = [
    ("vitest.mjs", include_str!("vitest.mjs")),
    ("vitest-file.mjs", include_str!("vitest-file.mjs")),
    ("vitest-tasks.cjs", include_str!("vitest-tasks.cjs")),
];

fn recognise(words: &[String], surroundings: &mut Surroundings) -> Answer<Option<Start>> {
    let Some(start) = command::packaged(&["vitest", "vitest.mjs"], words, surroundings)? else {
        return Ok(None);
    };
    let mut arguments = FLAGS.parse(&start.arguments);
    if let Some(first) = arguments.iter().position(|argument| argument.flag.is_none()) {
        match arguments[first].value.as_deref() {
            Some("run") => drop(arguments.remove(first)),
            Some(other @ ("watch" | "dev" | "related" | "bench" | "list" | "init")) => {
                return Err(format!(
                    "`vitest {other}` is not one run of the tests; type `vitest run`, with any files"
                ));
            }
            _ => {}
        }
    }
    // `derive` always says `run`.
    let arguments = arguments.into_iter().filter(|it| !it.is(&["--run"])).flat_map(|it| it.words).collect();
    Ok(Some(Start { arguments, ..start }))
}

fn derive(derived: &mut Derivation) -> Answer<()> {
    if derived.revision == 1 {
        return revision_1::derive(derived);
    }
    let request = derived.request;
    let mut arguments = node::script(derived)?;
    arguments.extend(args(["run", &format!("--reporter={}", node::reporter(derived, &OWN))]));
    derived.watch(["tsconfig.json"]);
    node::watch_variables(derived, args([".env", ".env.local", ".env.test", ".env.test.local"]));
    derived.watch(command::values_of(request, &FLAGS, &["--config", "-c", "--workspace"]));
    let names = |stems: [&str; 2], endings: &[&str]| -> Vec<String> {
        stems.iter().flat_map(|stem| endings.iter().map(move |ending| format!("{stem}.{ending}"))).collect()
    };
    let endings = ["ts", "mts", "cts", "js", "mjs", "cjs", "json"];
    let configs = names(["vitest.config", "vite.config"], &endings[..6]);
    let workspaces = names(["vitest.workspace", "vitest.projects"], &endings);
    let has_workspace = workspaces.iter().any(|name| derived.pins(name));
    derived.watch(workspaces);

    let names: Vec<&str> = configs.iter().map(String::as_str).collect();
    let is_chosen = command::has_flag(request, &FLAGS, &["--config", "-c", "--root", "-r"]);
    let config = if is_chosen || request.command.is_some() {
        request.config.clone()
    } else {
        derived.config_among(&names)
    };
    if request.confine {
        let preload = derived.file("node_modules/vitest-confined.cjs", include_str!("vitest-confined.cjs"));
        node::require_first(derived, &preload);
    } else if config.is_some() || is_chosen || has_workspace || request.command.is_some() {
        // Vite bundles the configuration there, and removes the file again.
        derived.build_folder("node_modules/.vite-temp");
    }
    match config {
        Some(config) => arguments.push(format!("--config={config}")),
        // Vitest looks for its workspace file beside the configuration.
        None if is_chosen || has_workspace || request.command.is_some() => {
            derived.invocation.watched_upwards.extend(configs)
        }
        // With no configuration named, Vitest would look above the root for one.
        None => {
            arguments.push(format!("--config={}", derived.file("empty.config.cjs", "module.exports = {};\n")))
        }
    }
    if request.command.is_none() {
        // These keep Vitest from writing in the root. Each gives way to the request's own.
        let coverage = format!("--coverage.reportsDirectory={}", derived.path("coverage"));
        let flags: [(&[&str], &str); 3] = [
            (&["--reporter"], "--reporter=default"),
            (&["--coverage.reportsDirectory"], &coverage),
            (&["--cache", "--no-cache"], "--no-cache"),
        ];
        let open = flags.into_iter().filter(|(names, _)| !command::has_flag(request, &FLAGS, names));
        arguments.extend(open.map(|(_, flag)| flag.into()));
    } else if request.confine && !command::has_flag(request, &FLAGS, &["--cache", "--no-cache"]) {
        arguments.push("--no-cache".into());
    }
    let is_open = |name: &str| !request.environment.contains_key(name);
    if (request.command.is_none() || request.confine) && is_open(MODULE_CACHE) {
        derived.set(MODULE_CACHE, "false");
    }
    if request.confine && is_open("TMPDIR") {
        // Workers get their modules through it, and a confined run's /tmp is in memory.
        derived.set("TMPDIR", derived.path("tmp"));
    }
    arguments.extend(request.project.iter().map(|project| format!("--project={project}")));
    arguments.extend(request.selectors.iter().chain(&request.arguments).cloned());
    derived.phase("test", Output::Plain, arguments);
    Ok(())
}
