//! A command line that cannot be parsed. It is a refusal like any other, so no earlier report outlives it.

use std::{
    env,
    ffi::{OsStr, OsString},
    io::Write,
    os::unix::ffi::OsStrExt,
    path::Path,
};

use clap::error::ContextValue;
use probate_library::{OutputKind, options::Test, withdraw, withdraw_run};
use probate_protocol::{ci::Format, exit::Exit, terminal::escape_controls};

use crate::terminal::defuse_log_commands;

pub fn report(mut error: clap::Error) -> Exit {
    if !error.use_stderr() {
        // It is the help, or the version.
        let _ = error.print();
        return Exit::Pass;
    }
    withdraw_outputs(&env::args_os().skip(1).collect::<Vec<_>>());

    // Clap quotes what it could not parse: in its context, and again in its tips.
    let quotes = |(_, value): (_, &ContextValue)| {
        if let ContextValue::String(text) = value { Some(text.clone()) } else { None }
    };
    let quoted: Vec<_> = error.context().filter_map(quotes).collect();
    if quoted.iter().any(|text| escape_controls(text) != *text) {
        error.remove(clap::error::ContextKind::Suggested);
    }
    let text = quoted
        .iter()
        .fold(error.render().ansi().to_string(), |text, raw| text.replace(raw, &escape_controls(raw)));
    let _ = anstream::stderr().write_all(defuse_log_commands(&text).as_bytes());
    Exit::Refused
}

/// Clap stops at the first mistake, so the flags that name outputs are picked out here.
fn withdraw_outputs(arguments: &[OsString]) {
    let command = arguments.first().and_then(|it| it.to_str());
    // What follows `--` in `probate test` is the runner's.
    let own = arguments.iter().position(|it| it == "--").filter(|_| command == Some("test"));
    let (arguments, mut run_folder) =
        (&arguments[..own.unwrap_or(arguments.len())], own.map(|_| Path::new(Test::DEFAULT_OUT)));
    let (mut outputs, mut others) = (Vec::new(), Vec::new());
    let mut words = arguments.iter().flat_map(|word| {
        let parts = if word.as_bytes().starts_with(b"--") { 2 } else { 1 };
        word.as_bytes().splitn(parts, |&byte| byte == b'=').map(OsStr::from_bytes)
    });
    while let Some(word) = words.next() {
        let (kind, name) = match (word.to_str(), command) {
            (Some("--junit"), _) => (OutputKind::Report(Format::Junit), None),
            (Some("--sarif"), _) => (OutputKind::Report(Format::Sarif), None),
            (Some("--markdown"), _) => (OutputKind::Report(Format::Markdown), None),
            (Some("--html"), _) => (OutputKind::Page, None),
            (Some("--out"), Some("check")) => (OutputKind::Summary, Some("summary.json")),
            (Some("--out"), Some("merge")) => (OutputKind::Summary, None),
            (Some("--out"), Some("attest")) => (OutputKind::Attestation, None),
            (Some("--out"), Some("test")) => {
                run_folder = words.next().map(Path::new);
                continue;
            }
            _ => {
                others.push(Path::new(word));
                continue;
            }
        };
        let path = |word| name.map_or(Path::new(word).into(), |name| Path::new(word).join(name));
        outputs.extend(words.next().map(|word| (kind, path(word))));
    }
    let _ = run_folder.map(withdraw_run);
    // Any other word may be an input. The command's name is none, and a folder that holds this one is too wide.
    let here = env::current_dir().unwrap_or_default();
    let inputs: Vec<_> = others
        .into_iter()
        .skip(1)
        .filter(|it| it.canonicalize().is_ok_and(|it| !here.starts_with(it)))
        .collect();
    outputs.iter().for_each(|(kind, path)| withdraw(*kind, path, &inputs));
}
