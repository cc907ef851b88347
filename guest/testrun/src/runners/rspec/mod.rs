//! RSpec, with a reporter that sees the examples before a focus prunes them.

mod rake;

use probate_protocol::testrun::{Answer, plan::Output, request::Request};

use crate::{
    command::{Flags, Start, Surroundings, file_name},
    derivation::{Derivation, revised},
    families::{paths, ruby},
    findings::Findings,
    formats::events,
    profile::{CommandLine, Drafting, Field, Profile, Sharding},
    request::tidy,
    run::Run,
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "rspec",
    revisions: &[1, 2],
    versions: Versions { of: "RSpec", passed: &["3.12.0"], beside: "Ruby 3.1", refused: &[] },
    rests_on: "a reporter that announces the loaded examples before any runs, and marks the end",
    unobserved: &[],
    fields: &[Field::Config],
    // A project may choose its `failure_exit_code`.
    failure_codes: 1..=255,
    drafting: Drafting {
        executables: &["bin/rspec", "rspec"],
        tools: &["ruby"],
        signs: &[(".rspec", ""), ("spec/*.rb", "RSpec")],
        ..ruby::DRAFTING
    },
    command: Some(CommandLine {
        example: "bundle exec rspec",
        recognise,
        flags: FLAGS,
        steering: &["SPEC_OPTS"],
        outputs: ruby::OUTPUTS,
        sharding: Some(Sharding {
            is_told_by_name: false,
            unit_of: |id, _| id.rsplit_once('[').map_or(id, |it| it.0),
        }),
        echo: None,
    }),
    derive,
    read,
};

/// RSpec reads the options in `HOME` first, so the reporter sees the project's helpers load, or fail to.
const EARLY: &str =
    "--require <%= File.expand_path('../profile/probate_rspec.rb', Dir.home).shellescape %>\n";

const ELSEWHERE: &str = "the examples would run in another process";
const FLAGS: Flags = Flags {
    valued: &[
        "-I",
        "-r",
        "--require",
        "-O",
        "--options",
        "--order",
        "--seed",
        "--failure-exit-code",
        "--error-exit-code",
        "--drb-port",
        "-f",
        "--format",
        "-o",
        "--out",
        "--deprecation-out",
        "-P",
        "--pattern",
        "--exclude-pattern",
        "-e",
        "--example",
        "-E",
        "--example-matches",
        "-t",
        "--tag",
        "--default-path",
    ],
    selecting: &[
        "-P",
        "--pattern",
        "--exclude-pattern",
        "-e",
        "--example",
        "-E",
        "--example-matches",
        "-t",
        "--tag",
        "--default-path",
        "--only-failures",
        "-n",
        "--next-failure",
    ],
    writing: &["-o", "--out", "--deprecation-out"],
    refused: &[
        ("--dry-run", "no example would run"),
        ("--init", "no example would run"),
        ("--bisect", ELSEWHERE),
        ("--drb", ELSEWHERE),
        ("-X", ELSEWHERE),
    ],
    clusters: true,
};

fn recognise(words: &[String], surroundings: &mut Surroundings) -> Answer<Option<Start>> {
    if let [first, rest @ ..] = words
        && ruby::command::is_rake(first)
        && ruby::command::is_for_rspec(rest, surroundings)
    {
        return ruby::command::script(first, rest, surroundings).map(Some);
    }
    let Some((first, rest)) = words.split_first().filter(|(first, _)| file_name(first) == "rspec") else {
        return Ok(None);
    };
    let tools = surroundings.find("ruby").map(|path| ("ruby".into(), path)).into_iter().collect();
    Ok(Some(Start {
        program: surroundings.program(first)?,
        arguments: rest.into(),
        tools,
        ..Start::default()
    }))
}

/// The flags of `SPEC_OPTS`, as far as they can be told apart without a shell.
fn from_variable(request: &Request) -> Vec<String> {
    let words = request.environment.get("SPEC_OPTS").into_iter().flat_map(|it| it.split_whitespace());
    words.map(String::from).collect()
}

fn derive(derived: &mut Derivation) -> Answer<()> {
    let request = derived.request;
    let reporter = ruby::reporter(derived, "probate_rspec.rb", revised!(derived, "probate_rspec.rb", 1));
    let first = if rake::is_typed(request) { rake::attach(derived)? } else { reporter };
    let mut arguments = vec![format!("--require={first}")];
    let typed = FLAGS.parse(&request.arguments);
    if let Some(config) = &request.config {
        arguments.push(format!("--options={config}"));
    } else if let Some(options) = typed.iter().rfind(|it| it.is(&["-O", "--options"])) {
        derived.watch(options.value.as_deref().map(tidy));
    } else {
        if !request.inherit {
            derived.file_in("home", ".rspec", EARLY);
        }
        derived.watch([".rspec", ".rspec-local"]);
    }
    if derived.revision > 1 {
        FLAGS.check(&from_variable(request))?;
        derived.file("probate_spec_files.rb", include_str!("probate_spec_files.rb"));
        ruby::list(derived, "selectors", &request.selectors);
        let tags = typed
            .iter()
            .filter(|it| it.is(&["-t", "--tag"]))
            .filter_map(|it| it.value.as_deref()?.split(':').next());
        ruby::list(derived, "tags", tags);
        // The json gem would be loaded before the project's Gemfile can choose its version.
        if let Some(shard) = &request.shard {
            let assigned = shard.assigned.iter().map(|(unit, part)| format!("{part} {unit}"));
            ruby::list(
                derived,
                "shard",
                [format!("{} {}", shard.index, shard.count)].into_iter().chain(assigned),
            );
        }
        let groups = ["RSpec.describe", "RSpec.context", "RSpec.feature", "describe ", "describe("];
        derived.mark_tests(&["*.rb", "*_spec"], &groups, &[]);
    }
    arguments.extend(request.arguments.iter().chain(&request.selectors).cloned());
    derived.phase("test", Output::Plain, arguments);
    Ok(())
}

fn read(run: &Run, findings: &mut Findings) {
    let chosen =
        FLAGS.parse(&from_variable(&run.plan.request)).into_iter().filter(|it| it.is(FLAGS.selecting));
    findings.narrowed.extend(chosen.map(|it| format!("SPEC_OPTS: {}", it.words.join(" "))));
    events::read(run, findings);
    if rake::is_typed(&run.plan.request) {
        rake::note(&run.plan.request, findings);
    }
    ruby::excuse(run, findings);
    // Outside the folders of tests, `describe` is any library's word.
    let is_other = |name: &&String| !name.contains("spec") && !name.contains("test");
    findings.excused.extend(run.execution.marked.keys().filter(is_other).cloned());
    let typed = FLAGS.parse(&run.plan.request.arguments);
    if !typed.iter().any(|it| it.is(&["-P", "--pattern", "--exclude-pattern"])) {
        let places: Vec<String> =
            typed.into_iter().filter(|it| it.flag.is_none()).flat_map(|it| it.words).collect();
        paths::suspect_misnamed(run, &places, "_spec.rb", findings);
    }
}
