//! Prints. Colour appears only on a terminal, and nobody else's text acts on a terminal or on a CI log.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use probate_library::{error::Error, outcome::Outcome};
use probate_protocol::{
    bundle::{Line, Output, Tone},
    exit::Exit,
    terminal::{LOG_COMMANDS, escape_controls},
};

pub enum Failure {
    Refused(Error),
    /// The command line could not write.
    Own(String),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

impl Failure {
    pub fn report(self) -> Exit {
        let (message, advice, exit) = match self {
            Self::Refused(error) => (error.to_string(), error.advice.clone(), error.exit()),
            Self::Own(message) => (message, None, Exit::Refused),
        };
        tell_line(&format!("probate: {message}"));
        advice.inspect(|advice| tell_line(&format!("  {advice}")));
        exit
    }
}

pub fn print(outcome: &Outcome) -> Result<(), Failure> {
    let printed = match &outcome.output {
        // anstream drops the colours off a terminal, and under NO_COLOR.
        Output::Lines(lines) => flushed(anstream::stdout().write_all(styled(lines).as_bytes())),
        Output::Document(text) => print_document(text),
    };
    let _ = anstream::stderr().write_all(styled(&outcome.remarks).as_bytes());
    printed
}

/// For JSON or TOML, whose own escapes make it harmless, and for text that is ours alone.
pub fn print_document(text: &str) -> Result<(), Failure> {
    flushed(io::stdout().write_all(text.as_bytes()))
}

/// For text whose control characters are escaped already. A closed terminal must not change a result.
pub fn tell(text: &str) {
    let _ = io::stderr().write_all(defuse_log_commands(text).as_bytes());
}

pub fn tell_line(raw: &str) {
    tell(&(escape_controls(raw) + "\n"));
}

/// CI obeys a line that begins with `::`, and some other marks wherever they stand.
pub fn defuse_log_commands(text: &str) -> String {
    let line = |line: &str| {
        let is_command = anstream::adapter::strip_str(line).to_string().trim_start().starts_with("::");
        if is_command { line.replacen(':', "\\u{3a}", 1) } else { line.into() }
    };
    let text = text.split_inclusive('\n').map(line).collect();
    LOG_COMMANDS.iter().fold(text, |text: String, mark| text.replace(mark, &mark.replace('[', "\\u{5b}")))
}

fn flushed(written: io::Result<()>) -> Result<(), Failure> {
    match written.and_then(|()| io::stdout().flush()) {
        // A reader that has seen enough, as `head` has, does not change the verdict.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::Own(format!("standard output: {error}")))
        }
        _ => Ok(()),
    }
}

fn styled(lines: &[Line]) -> String {
    let mut text = String::new();
    for line in lines {
        for (tone, span) in line {
            let style = match tone {
                Tone::Plain => Style::new(),
                Tone::Strong => Style::new().bold(),
                Tone::Faint => Style::new().dimmed(),
                Tone::Good => AnsiColor::Green.on_default(),
                Tone::Bad => AnsiColor::Red.on_default().bold(),
                Tone::Unsure => AnsiColor::Yellow.on_default(),
            };
            text += &format!("{style}{}{style:#}", escape_controls(span));
        }
        text.push('\n');
    }
    defuse_log_commands(&text)
}
