//! PHPUnit 9, with an extension that announces the tests and listens to the run.

use std::collections::HashSet;

use probate_protocol::testrun::{Answer, plan::Output};

use crate::{
    command::{Flags, Start, Surroundings, file_name},
    derivation::{Derivation, args},
    families::{excerpts, paths},
    findings::Findings,
    formats::events,
    problem::Code,
    profile::{CommandLine, Drafting, Field, Profile},
    refusal,
    run::Run,
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "phpunit",
    revisions: &[2],
    versions: Versions {
        of: "PHPUnit",
        passed: &["9.6.7"],
        beside: "PHP 8.2",
        refused: &[("0".."9", NO_EXTENSION), ("10".."1000", NO_EXTENSION)],
    },
    rests_on: "an extension that announces the chosen tests before any runs, and marks the end",
    unobserved: &[],
    fields: &[Field::Config],
    // PHP's own is 255, for a file that cannot be loaded.
    failure_codes: 1..=255,
    drafting: Drafting {
        executables: &["vendor/bin/phpunit", "phpunit"],
        tools: &["php"],
        signs: &[("phpunit.xml", ""), ("phpunit.xml.dist", ""), ("composer.json", "phpunit/phpunit")],
        ..Drafting::NONE
    },
    command: Some(CommandLine {
        example: "vendor/bin/phpunit",
        recognise,
        flags: FLAGS,
        steering: &[],
        outputs: &[
            ".phpunit.result.cache",
            ".phpunit.cache/*",
            "build/logs/*",
            "build/coverage/*",
            "coverage/*",
        ],
        sharding: None,
        echo: None,
    }),
    derive,
    read,
};

const NO_EXTENSION: &str =
    "Probate's extension is for PHPUnit 9; use the junit-xml profile, with --log-junit";
const LISTS: &str = "no test would run";
const FLAGS: Flags = Flags {
    valued: &[
        "-c",
        "-d",
        "--bootstrap",
        "--cache-result-file",
        "--columns",
        "--configuration",
        "--coverage-cache",
        "--coverage-clover",
        "--coverage-cobertura",
        "--coverage-crap4j",
        "--coverage-filter",
        "--coverage-html",
        "--coverage-php",
        "--coverage-xml",
        "--covers",
        "--default-time-limit",
        "--exclude-group",
        "--filter",
        "--group",
        "--include-path",
        "--log-junit",
        "--log-teamcity",
        "--order-by",
        "--printer",
        "--random-order-seed",
        "--repeat",
        "--test-suffix",
        "--testdox-html",
        "--testdox-text",
        "--testdox-xml",
        "--testsuite",
        "--uses",
        "--whitelist",
    ],
    // The extension counts what a filter or a group leaves out.
    selecting: &["--testsuite", "--test-suffix"],
    writing: &[
        "--cache-result-file",
        "--coverage-cache",
        "--coverage-clover",
        "--coverage-cobertura",
        "--coverage-html",
        "--coverage-php",
        "--coverage-xml",
        "--log-junit",
        "--log-teamcity",
    ],
    refused: &[
        ("--prepend", "Probate needs it for its extension; use --bootstrap"),
        ("--list-tests", LISTS),
        ("--list-groups", LISTS),
        ("--list-suites", LISTS),
    ],
    clusters: false,
};

const EXTENSION: [(&str, &str); 5] = [
    ("Audit.php", include_str!("Audit.php")),
    ("Extension.php", include_str!("Extension.php")),
    ("Listener.php", include_str!("Listener.php")),
    ("Marks.php", include_str!("Marks.php")),
    ("Report.php", include_str!("Report.php")),
];

fn recognise(words: &[String], surroundings: &mut Surroundings) -> Answer<Option<Start>> {
    let Some(first) = words.first() else { return Ok(None) };
    let version = file_name(first).strip_prefix("php");
    let is_php = version.is_some_and(|it| it.chars().all(|c| c.is_ascii_digit() || c == '.'));
    let is_runner = |word: &String| ["phpunit", "phpunit.phar"].contains(&file_name(word));
    let Some(at) = words.iter().position(is_runner).filter(|at| *at == 0 || is_php) else { return Ok(None) };
    Ok(Some(Start {
        program: surroundings.program(first)?,
        leading: words[1..=at].into(),
        arguments: words[at + 1..].into(),
        tools: surroundings.find("php").map(|path| ("php".into(), path)).into_iter().collect(),
    }))
}

fn derive(derived: &mut Derivation) -> Answer<()> {
    let request = derived.request;
    for (name, text) in EXTENSION {
        derived.file(name, text);
    }
    let is_source = |name: &str| name.split('/').any(|part| ["src", "lib", "app"].contains(&part));
    excerpts::list_pinned(derived, "sources", |name| {
        name.ends_with(".php") && is_source(name) && !name.starts_with("test") && !excerpts::is_foreign(name)
    });
    derived.collect("reports", ".jsonl");
    derived.mark_tests(
        &["test*.php", "Test*.php", "*Test.php"],
        &["public function test", "function test", "#[Test]", "/** @test", "* @test"],
        &[],
    );

    let prepend = derived.file("prepend.php", include_str!("prepend.php"));
    let mut arguments = args([&format!("--prepend={prepend}"), r"--extensions=Probate\Extension"]);
    arguments.extend((!request.inherit).then(|| "--do-not-cache-result".into()));
    arguments.extend(request.config.iter().map(|config| format!("--configuration={config}")));
    let (identities, places): (Vec<_>, Vec<_>) = request.selectors.iter().partition(|it| it.contains("::"));
    if places.len() > 1 {
        return Err(refusal("selectors", "PHPUnit 9 takes one file or folder, and would ignore the others"));
    }
    if !identities.is_empty() {
        let each: Vec<_> = identities.iter().map(|id| regex::escape(id).replace('/', r"\/")).collect();
        arguments.push(format!("--filter=/^({})( with data set .*)?$/", each.join("|")));
    }
    arguments.extend(request.arguments.iter().chain(places).cloned());
    derived.phase("version", Output::Report, args(["--version"]));
    derived.phase("test", Output::Plain, arguments);
    Ok(())
}

fn read(run: &Run, findings: &mut Findings) {
    let request = &run.plan.request;
    let reports = run.reports.clone().into_iter().filter(|(name, _)| name.ends_with(".jsonl")).collect();
    events::read(&Run { reports, surveys: run.surveys.clone(), ..*run }, findings);
    let banner = String::from_utf8_lossy(run.stream("version").unwrap_or_default());
    let version = banner.lines().find_map(|line| line.strip_prefix("PHPUnit ")?.split(' ').next());
    findings.runner_version = version.map(String::from);

    let (identities, places): (Vec<_>, Vec<_>) = request.selectors.iter().partition(|it| it.contains("::"));
    let methods =
        findings.tests.iter().flat_map(|test| test.id.split(" with data set ").take(1).chain([&*test.id]));
    let found: HashSet<&str> = methods.collect();
    let unmatched: Vec<_> = identities.into_iter().filter(|id| !found.contains(id.as_str())).collect();
    unmatched.into_iter().for_each(|id| findings.problem(Code::SelectorUnmatched, id));
    let typed = FLAGS.parse(&request.arguments).into_iter().filter(|it| it.flag.is_none());
    let typed: Vec<String> = typed.flat_map(|it| it.words).collect();
    for ignored in typed.iter().skip(1) {
        findings.problem(Code::SelectorUnmatched, format!("{ignored}: PHPUnit 9 takes only the first path"));
    }
    let foreign = run.execution.marked.keys().filter(|name| excerpts::is_foreign(&name.to_lowercase()));
    findings.excused.extend(foreign.chain(&findings.sources).cloned());
    let folders: Vec<String> = typed.into_iter().chain(places.into_iter().cloned()).collect();
    paths::suspect_misnamed(run, &folders, "Test.php", findings);
}
