//! `bats` as people type it.

use probate_protocol::testrun::{Answer, request::Request};

use crate::{
    command::{Flags, Start, Surroundings, file_name},
    profile::{CommandLine, Echo},
};

pub const COMMAND: CommandLine = CommandLine {
    example: "bats test",
    recognise,
    flags: FLAGS,
    steering: &["BATS_FILE_EXTENSION"],
    outputs: &["report.xml", "report.tap", "*.bats/run-logs/*"],
    sharding: None,
    echo: Some(echo),
};

const FLAGS: Flags = Flags {
    valued: &[
        "-f",
        "--filter",
        "--negative-filter",
        "--filter-status",
        "--filter-tags",
        "-F",
        "--formatter",
        "--report-formatter",
        "-o",
        "--output",
        "-j",
        "--jobs",
        "--parallel-binary-name",
        "--tempdir",
        "--gather-test-outputs-in",
        "--setup-suite-file",
        "--code-quote-style",
        "--line-reference-format",
    ],
    selecting: &["-f", "--filter", "--negative-filter", "--filter-status", "--filter-tags"],
    writing: &["--gather-test-outputs-in"],
    refused: &[("-c", "no test would run"), ("--count", "no test would run")],
    clusters: true,
};

fn recognise(words: &[String], surroundings: &mut Surroundings) -> Answer<Option<Start>> {
    let Some((first, rest)) = words.split_first().filter(|(first, _)| file_name(first) == "bats") else {
        return Ok(None);
    };
    let tools = surroundings.find("bash").map(|path| ("bash".into(), path)).into_iter().collect();
    Ok(Some(Start {
        program: surroundings.program(first)?,
        arguments: rest.into(),
        tools,
        ..Start::default()
    }))
}

/// The flags, and the files and folders.
pub fn split(arguments: &[String]) -> Answer<(Vec<String>, Vec<String>)> {
    let (flags, places): (Vec<_>, Vec<_>) =
        FLAGS.parse(arguments).into_iter().partition(|it| it.flag.is_some());
    let mut formatters =
        flags.iter().filter(|it| it.is(&["-F", "--formatter"])).filter_map(|it| it.value.as_deref());
    if let Some(name) = formatters.find(|name| !["tap", "pretty"].contains(name)) {
        return Err(format!(
            "`--formatter {name}` cannot be used here: standard output is Probate's report; use --report-formatter"
        ));
    }
    Ok([flags, places].map(|arguments| arguments.into_iter().flat_map(|it| it.words).collect()).into())
}

/// Plain TAP, which is what Bats prints without a terminal.
fn echo(request: &Request) -> Echo {
    let wants_times = FLAGS.parse(&request.arguments).iter().any(|it| it.is(&["-T", "--timing"]));
    Box::new(move |phase, line, shown| {
        let text = String::from_utf8_lossy(line);
        if phase != "test"
            || text.starts_with("suite /")
            || text.starts_with("begin ") && super::begin(&text).is_some()
        {
            return;
        }
        let is_timed = !wants_times && (text.starts_with("ok ") || text.starts_with("not ok "));
        let mut times = text.rmatch_indices(" in ").filter(|_| is_timed).filter_map(|(at, _)| {
            let rest =
                text[at + 4..].trim_start_matches(|it: char| it.is_ascii_digit()).strip_prefix("ms")?;
            Some((&text[..at], rest))
        });
        match times.next() {
            Some((before, after)) => shown.extend(before.bytes().chain(after.bytes())),
            None => shown.extend(line),
        }
    })
}
