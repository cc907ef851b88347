//! Prints what the judge concluded. Colour and progress appear only on a terminal.

use std::{
    io::{self, Write},
    time::Duration,
};

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use probate_protocol::{
    bundle::{Line, Output, Progress, Report, Tone},
    terminal::escape_controls,
};

use crate::Error;

pub fn print(report: &Report) -> Result<(), Error> {
    // anstream drops the colours off a terminal, and under NO_COLOR.
    let printed = match &report.stdout {
        Output::Lines(lines) => anstream::stdout().write_all(styled(lines).as_bytes()),
        Output::Document(text) => io::stdout().write_all(text.as_bytes()),
    };
    let _ = anstream::stderr().write_all(styled(&report.stderr).as_bytes());
    match printed.and_then(|()| io::stdout().flush()) {
        // A reader that has seen enough, as `head` has, does not change the verdict.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::Operator(format!("standard output: {error}")))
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
    text
}

/// A line of progress on standard error, which indicatif draws only on a terminal.
#[derive(Default)]
pub struct Meter {
    bar: Option<ProgressBar>,
    counts_probes: bool,
}

impl Meter {
    pub fn show(&mut self, progress: &Progress) {
        let (label, done, total) = match *progress {
            Progress::Probes { total } => ("probes", 0, total),
            Progress::Mutants { done, total } => ("mutants", done, total),
        };
        self.counts_probes = matches!(progress, Progress::Probes { .. });
        let bar = self.bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{prefix} [{bar:30}] {pos}/{len} {elapsed}")
                .expect("a valid template");
            let bar = ProgressBar::new(total)
                .with_style(style.progress_chars("=> "))
                .with_finish(ProgressFinish::AndClear);
            if !bar.is_hidden() {
                bar.enable_steady_tick(Duration::from_millis(250));
            }
            bar
        });
        bar.set_prefix(label);
        bar.set_length(total);
        bar.set_position(done);
    }

    pub fn count_probe(&self) {
        if let Some(bar) = self.bar.as_ref().filter(|_| self.counts_probes) {
            bar.inc(1);
        }
    }
}
