//! Shows the library's events on standard error. Progress is drawn only on a terminal.

use std::{collections::HashSet, sync::Mutex, time::Duration};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use probate_library::{
    command::Command,
    error::Error,
    event::{Event, Work},
};
use probate_protocol::terminal::escape_controls;

use crate::terminal::tell_line;

const BAR: &str = "{msg} [{bar:30}] {pos}/{len} {elapsed}";
const SPINNER: &str = "{spinner} {elapsed_precise} {msg}";

/// Runs the command in this process. The line of progress has gone when it returns.
pub fn watch<C: Command>(command: C) -> Result<C::Output, Error> {
    let display = Mutex::new(Display::default());
    command.run_here(&|event| display.lock().expect("no thread panics").show(event))
}

#[derive(Default)]
struct Display {
    bar: Option<ProgressBar>,
    /// Each bundle of a list may have the same to say.
    warned: HashSet<String>,
}

impl Display {
    fn show(&mut self, event: Event) {
        match event {
            Event::Progress { of, done, total } => {
                let bar = self.bar(BAR);
                bar.set_length(total);
                bar.set_position(done);
                bar.set_message(match of {
                    Work::Mutants => "mutants",
                    Work::Bundles => "bundles",
                    _ => "probes",
                });
            }
            Event::Phase { name } => {
                self.bar(SPINNER).set_message(format!("phase {}", escape_controls(&name)))
            }
            Event::Searching { calls, findings } => self
                .bar(SPINNER)
                .set_message(format!("{calls} calls, {findings} found; Ctrl-C stops and reports")),
            Event::Judging => self.bar(SPINNER).set_message("judging"),
            Event::RunnerRecognised { runner, sign } => {
                self.say(&format!("Runner: {runner}, from {sign}. --runner chooses another."));
            }
            Event::Warning { message, .. } if self.warned.insert(message.clone()) => {
                self.say(&format!("warning: {message}"));
            }
            _ => {}
        }
    }

    fn say(&self, line: &str) {
        self.bar.as_ref().map_or_else(|| tell_line(line), |bar| bar.suspend(|| tell_line(line)));
    }

    /// It is made at the first event, so that its thread starts after the process has confined itself.
    fn bar(&mut self, template: &str) -> &ProgressBar {
        self.bar.get_or_insert_with(|| {
            let style =
                ProgressStyle::with_template(template).expect("a valid template").progress_chars("=> ");
            let bar = ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear);
            if !bar.is_hidden() {
                bar.enable_steady_tick(Duration::from_millis(120));
            }
            bar
        })
    }
}
