//! Playwright Test, with a reporter beside the project's own.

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
    request::tidy,
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "playwright",
    revisions: &[2],
    versions: Versions { of: "Playwright", passed: &["1.66.1"], beside: "Node 20.20", refused: &[] },
    rests_on: "a reporter that announces the loaded tests before any runs, and marks the end",
    unobserved: &[],
    fields: &[Field::Config, Field::Project],
    failure_codes: 1..=1,
    drafting: Drafting {
        executables: &[
            "node_modules/@playwright/test/cli.js",
            "node_modules/playwright/cli.js",
            "playwright",
        ],
        tools: &["node"],
        variables: &[("PLAYWRIGHT_BROWSERS_PATH", Some(".cache/ms-playwright"))],
        weak_signs: &[("playwright.config.*", ""), ("package.json", "\"@playwright/test\"")],
        ..Drafting::NONE
    },
    command: Some(CommandLine {
        example: "npx playwright test",
        recognise,
        flags: FLAGS,
        steering: &["NODE_OPTIONS", "NODE_PATH", "PWDEBUG", "PWTEST_WATCH"],
        outputs: &[
            "test-results/*",
            "playwright-report/*",
            "blob-report/*",
            "playwright/.auth/*",
            "playwright/.cache/*",
        ],
        sharding: None,
        echo: None,
    }),
    derive,
    read: node::read_with_selectors,
};

const FLAGS: Flags = Flags {
    valued: &[
        "--add-reporter",
        "--browser",
        "--config",
        "-c",
        "--global-timeout",
        "--grep",
        "-g",
        "--grep-invert",
        "-G",
        "--last-failed-file",
        "--max-failures",
        "--output",
        "--project",
        "--repeat-each",
        "--reporter",
        "--retries",
        "--shard",
        "--test-list",
        "--test-list-invert",
        "--timeout",
        "--trace",
        "--tsconfig",
        "--update-source-method",
        "--workers",
        "-j",
    ],
    selecting: &[
        "--grep",
        "-g",
        "--grep-invert",
        "-G",
        "--last-failed",
        "--no-deps",
        "--only-changed",
        "--project",
        "--shard",
        "--test-list",
        "--test-list-invert",
    ],
    writing: &["--output", "--last-failed-file"],
    refused: &[
        ("--ui", WATCHES),
        ("--ui-host", WATCHES),
        ("--ui-port", WATCHES),
        ("--debug", WAITS),
        ("--list", RUNS_NOTHING),
    ],
    clusters: true,
};

const OWN: [(&str, &str); 3] = [
    ("playwright.cjs", include_str!("playwright.cjs")),
    ("playwright-tests.cjs", include_str!("playwright-tests.cjs")),
    ("playwright-worker.cjs", include_str!("playwright-worker.cjs")),
];

/// Its other commands, such as `install`, can be steps of a script.
fn recognise(words: &[String], surroundings: &mut Surroundings) -> Answer<Option<Start>> {
    let Some(at) = words.windows(2).position(|pair| pair[1] == "test") else { return Ok(None) };
    let is_cli = ["/playwright/cli.js", "/@playwright/test/cli.js"].iter().any(|it| words[at].ends_with(it));
    let names: &[&str] = if is_cli { &["playwright", "cli.js"] } else { &["playwright"] };
    let start = command::packaged(names, &words[..=at], surroundings)?.filter(|it| it.arguments.is_empty());
    Ok(start.map(|start| Start { arguments: words[at + 2..].into(), ..start }))
}

fn derive(derived: &mut Derivation) -> Answer<()> {
    let request = derived.request;
    if let Some(name) = ["PWDEBUG", "PWTEST_WATCH"].into_iter().find(|name| {
        request.environment.get(*name).is_some_and(|it| !["", "0", "false"].contains(&it.as_str()))
    }) {
        return Err(format!("{name} is set, so Playwright would wait for a person; unset it"));
    }
    let mut arguments = node::script(derived)?;
    let reporter = hooked::reporter(derived, &OWN);
    derived.set("PW_TEST_REPORTER", reporter);
    // After a failure, that report would be served until someone stops it.
    if !request.environment.contains_key("PLAYWRIGHT_HTML_OPEN") {
        derived.set("PLAYWRIGHT_HTML_OPEN", "never");
    }
    derived.watch(["tsconfig.json"]);
    derived.watch(command::values_of(request, &FLAGS, &["--test-list", "--test-list-invert", "--tsconfig"]));
    arguments.push("test".into());
    // Playwright takes each for an expression that is looked for in absolute paths.
    let exactly = |selector: &String| {
        let path =
            if selector.starts_with('/') { selector.clone() } else { format!("{}/{selector}", request.root) };
        format!("^{}(/|$)", regex::escape(&tidy(&path)))
    };
    arguments.extend(request.selectors.iter().map(exactly));
    let flag = |names: &[&str], value| hooked::flag(request, &FLAGS, names, value);
    arguments.extend(flag(&["--config", "-c"], request.config.as_deref()));
    arguments.extend(request.project.iter().map(|project| format!("--project={project}")));
    let output = derived.path("output");
    if request.command.is_none() {
        // These keep Playwright from writing in the root.
        arguments.extend(
            [flag(&["--output"], Some(&output)), flag(&["--reporter"], Some("list"))].into_iter().flatten(),
        );
    }
    arguments.extend(request.arguments.iter().cloned());
    derived.phase("test", Output::Plain, arguments);
    Ok(())
}
