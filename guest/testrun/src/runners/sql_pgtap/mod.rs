//! pgTAP: a start of `psql` for each script, or a typed `pg_prove`. Either way each script's TAP is a report.

use std::path::Path;

use probate_protocol::testrun::{Answer, plan::Output, request::Request};

use crate::{
    command::{Flags, Start, Surroundings, file_name},
    derivation::{Derivation, args},
    families::paths,
    findings::Findings,
    formats::tap,
    problem::{Code, Suspicion},
    profile::{CommandLine, Drafting, Field, Profile},
    refusal,
    request::tidy,
    run::Run,
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "sql-pgtap",
    revisions: &[2],
    versions: Versions {
        of: "pgTAP",
        passed: &["1.2.0"],
        beside: "PostgreSQL 15 and pg_prove 3.36",
        refused: &[],
    },
    rests_on: "the list of scripts, and the plan of each",
    unobserved: &[
        ("assertions-off", "PL/pgSQL's own ASSERT, where plpgsql.check_asserts is off"),
        ("other-source", "whether the database's schema and functions are those of the pinned source"),
    ],
    fields: &[Field::Project, Field::Config],
    // psql exits 0 whatever the assertions say.
    failure_codes: 0..=1,
    drafting: Drafting {
        executables: &["psql"],
        variables: &[("PGHOST", None), ("PGPORT", None), ("PGUSER", None), ("PGDATABASE", None)],
        weak_signs: &[("t*.sql", "finish()"), ("t*.pg", "finish()")],
        ..Drafting::NONE
    },
    command: Some(CommandLine {
        example: "pg_prove --ext .sql test",
        recognise,
        flags: FLAGS,
        steering: &["PERL5LIB"],
        outputs: &[".prove"],
        sharding: None,
        echo: None,
    }),
    derive,
    read,
};

const FLAGS: Flags = Flags {
    valued: &[
        "-b",
        "--psql-bin",
        "-d",
        "--dbname",
        "-U",
        "--username",
        "-h",
        "--host",
        "-p",
        "--port",
        "-P",
        "--pset",
        "-S",
        "--set",
        "-s",
        "--schema",
        "-x",
        "--match",
        "--ext",
        "-j",
        "--jobs",
        "--state",
        "--formatter",
    ],
    selecting: &["-s", "--schema", "-x", "--match", "--state"],
    refused: &[("-D", "no test would run"), ("--dry", "no test would run")],
    clusters: true,
    ..Flags::NONE
};

const VERSION: &str = "SELECT coalesce(installed_version, default_version) FROM pg_available_extensions \
                       WHERE name = 'pgtap';\n";
/// As `pg_prove` starts it, but that it never asks for a password.
const PSQL: [&str; 7] = [
    "--no-psqlrc",
    "--no-align",
    "--quiet",
    "--tuples-only",
    "--no-password",
    "--set=ON_ERROR_STOP=1",
    "--file",
];

fn recognise(words: &[String], surroundings: &mut Surroundings) -> Answer<Option<Start>> {
    let Some((first, rest)) = words.split_first().filter(|(first, _)| file_name(first) == "pg_prove") else {
        return Ok(None);
    };
    let tools = surroundings.find("psql").map(|path| ("psql".into(), path)).into_iter().collect();
    Ok(Some(Start {
        program: surroundings.program(first)?,
        arguments: rest.into(),
        tools,
        ..Start::default()
    }))
}

/// Those that the request names, and the pinned ones in the folders that it names.
fn scripts(request: &Request) -> Vec<String> {
    let is_script = |name: &str| name.ends_with(".sql") || name.ends_with(".pg");
    let beneath = |folder: &str| -> Vec<String> {
        let pinned =
            request.input_files.keys().filter(|name| is_script(name) && Path::new(name).starts_with(folder));
        pinned.cloned().collect()
    };
    let named = if request.selectors.is_empty() { request.project.as_slice() } else { &request.selectors };
    if named.is_empty() {
        return ["test", "tests", "t"].into_iter().flat_map(beneath).collect();
    }
    let chosen = |name: String| Some(beneath(&name)).filter(|it| !it.is_empty()).unwrap_or(vec![name]);
    named.iter().map(|name| tidy(name)).flat_map(chosen).collect()
}

/// A script shows itself by the call that begins its tests, in either case, and perhaps with a schema.
fn mark_tests(derived: &mut Derivation) {
    let spellings = |word: &str| [word.to_owned(), word.to_uppercase()];
    let mut marks = Vec::new();
    for call in ["plan(", "no_plan(", "runtests(", "do_tap("] {
        // A table may be called `plan`.
        let schema = if call == "plan(" { "tap." } else { "." };
        let leads = spellings("select ").into_iter().chain(spellings("from ")).chain([schema.into()]);
        marks.extend(leads.flat_map(|lead| spellings(call).map(|call| format!("{lead}{call}"))));
    }
    derived.mark_tests(&["*.sql", "*.pg"], &[], &marks.iter().map(String::as_str).collect::<Vec<_>>());
}

fn derive(derived: &mut Derivation) -> Answer<()> {
    let request = derived.request;
    if request.config.is_some() {
        let advice =
            "is not read; name the database by PGHOST, PGPORT, PGUSER and PGDATABASE in `environment`";
        return Err(refusal("config", advice));
    }
    let version = derived.file("version.sql", VERSION);
    mark_tests(derived);
    derived.suggest("PGCLIENTENCODING", "UTF8");
    if request.command.is_some() {
        derived.file("ProbateTap.pm", include_str!("ProbateTap.pm"));
        let own = request.environment.get("PERL5LIB").map(|folders| format!(":{folders}"));
        derived.set("PERL5LIB", derived.path("profile") + &own.unwrap_or_default());
        derived.extended.push("PERL5LIB");
        derived.watch([".proverc"]);
        derived.collect("reports", ".txt");
        let arguments = [args(["-M", "ProbateTap"]), request.arguments.clone(), request.selectors.clone()];
        derived.phase("test", Output::Plain, arguments.concat());
        return Ok(());
    }
    if !request.arguments.is_empty() {
        return Err(refusal("arguments", "are taken only from a command; draft with `-- pg_prove ...`"));
    }
    derived.phase("version", Output::Report, [args(PSQL), vec![version]].concat());
    for (number, script) in (1..).zip(scripts(request)) {
        derived.phase(&format!("test-{number}"), Output::Report, [args(PSQL), vec![script]].concat());
    }
    Ok(())
}

fn read(run: &Run, findings: &mut Findings) {
    let request = &run.plan.request;
    let is_typed = request.command.is_some();
    let (version, scripts) = if is_typed {
        let listed = String::from_utf8_lossy(run.report("reports/files.txt", findings).unwrap_or_default());
        (run.reports.get("reports/version.txt").copied(), listed.split_terminator('\0').map(tidy).collect())
    } else {
        (run.stream("version"), scripts(request))
    };
    let version = version.map(|it| String::from_utf8_lossy(it).trim().to_owned());
    findings.runner_version = version.filter(|it| it.starts_with(|c: char| c.is_ascii_digit()));
    for (number, script) in (1..).zip(scripts) {
        let report = if is_typed { format!("reports/{number}.txt") } else { format!("test-{number}.stdout") };
        match run.reports.get(&*report) {
            // pg_prove's name for a call of `runtests()`, which has no file.
            Some(tap) if script.starts_with("pgsql:") => drop(tap::read("runtests()", tap, "", 2, findings)),
            Some(tap) => read_script(&run.name_of(&script), tap, findings),
            None => findings.problem(Code::Unfinished, format!("{script} was not run")),
        }
    }
    // Without `-r`, pg_prove passes over the folders in a folder, as it does over any other extension.
    let typed = FLAGS.parse(&request.arguments).into_iter().filter(|it| it.flag.is_none());
    let folders: Vec<String> = typed.filter_map(|it| it.value).collect();
    for (name, line) in paths::passed_over(run, &folders, findings) {
        findings.suspect(Suspicion::FileWithoutTests, name, Some(line), "");
    }
}

fn read_script(name: &str, report: &[u8], findings: &mut Findings) {
    let (first, prefix) = (findings.tests.len(), format!("{name}::"));
    tap::read(name, report, &prefix, 2, findings);
    findings.loaded.insert(name.into());
    // A number tells the assertions of a script apart too, for as long as none is added.
    for (number, test) in (1..).zip(&mut findings.tests[first..]) {
        let description = &test.id[prefix.len()..];
        test.native_id =
            (description != number.to_string()).then(|| format!("{prefix}{number}::{description}"));
        test.file = Some(name.into());
    }
}
