//! Shows the events of `go test -json` as the bare command would have printed them.

use std::collections::{HashMap, VecDeque};

use probate_protocol::testrun::request::Request;

use super::{arguments::Arguments, events::Event};
use crate::{findings::State, profile::Echo};

/// What is held back for one package. Beyond it, text is shown early, and may be that of a test that passes.
const MAX_HELD: usize = 1 << 20;

pub fn start(request: &Request) -> Echo {
    let arguments = Arguments::of(request);
    let is_json = arguments.is_on("-json");
    let is_verbose = arguments.is_on("-v");
    let shows_passes = is_verbose || arguments.packages.is_empty() || arguments.value("-bench").is_some();
    let mut view = View { is_verbose, shows_passes, packages: VecDeque::new() };
    Box::new(move |phase, line, shown| match serde_json::from_slice::<Event>(line) {
        Ok(event) if event.action == "build-output" && !is_json => shown.extend(event.output.bytes()),
        _ if phase != "test" => {}
        Ok(event) if !is_json => view.take(&event, shown),
        _ => shown.extend(line),
    })
}

struct View {
    is_verbose: bool,
    /// Otherwise a package that passes shows its `ok` line alone.
    shows_passes: bool,
    /// Each is shown whole, in the order in which they started.
    packages: VecDeque<Package>,
}

#[derive(Default)]
struct Package {
    name: String,
    text: String,
    /// Where its last line starts, which is the one that `go` itself adds.
    last_line: usize,
    /// For each running test: its result line, and what stands beneath that.
    tests: HashMap<String, (String, String)>,
    held: usize,
    is_over: bool,
}

impl View {
    fn take(&mut self, event: &Event, shown: &mut Vec<u8>) {
        if event.package.is_empty() {
            return;
        }
        let at =
            self.packages.iter().position(|package| package.name == event.package).unwrap_or_else(|| {
                self.packages.push_back(Package { name: event.package.to_string(), ..Package::default() });
                self.packages.len() - 1
            });
        let package = &mut self.packages[at];
        package.take(event, self.is_verbose);
        if let Some(state) = event.result().filter(|_| event.test.is_empty()) {
            package.is_over = true;
            if state != State::Failed && !self.shows_passes {
                package.text.drain(..package.last_line);
            }
        }
        if package.text.len() > MAX_HELD || at == 0 && self.shows_passes {
            shown.extend(std::mem::take(&mut package.text).bytes());
            package.last_line = 0;
        }
        while let Some(package) = self.packages.pop_front_if(|package| package.is_over) {
            shown.extend(package.text.bytes());
        }
    }
}

impl Package {
    fn take(&mut self, event: &Event, is_verbose: bool) {
        let (name, output) = (&*event.test, &*event.output);
        let is_result_line =
            ["PASS", "FAIL", "SKIP"].iter().any(|it| output.starts_with(&format!("--- {it}: {name} ")));
        if event.action == "run" && !name.starts_with("Benchmark") {
            self.tests.entry(name.into()).or_default();
        } else if let Some(state) = event.result() {
            self.end(name, is_verbose || state == State::Failed);
        } else if output.starts_with("=== ") && !name.is_empty() && !is_verbose {
        } else if let Some((result, beneath)) = self.tests.get_mut(name) {
            // Without `-v`, what a test logs stands beneath its result, and so does a panic.
            let is_logged = output.starts_with("    ") || !beneath.is_empty() && !beneath.ends_with('\n');
            if is_result_line {
                *result = output.into();
            } else if self.held < MAX_HELD && (is_logged && !is_verbose || !result.is_empty()) {
                self.held += output.len();
                beneath.push_str(output);
            } else {
                self.text.push_str(output);
            }
        } else if !output.is_empty() {
            if self.text.ends_with('\n') {
                self.last_line = self.text.len();
            }
            self.text.push_str(output);
        }
    }

    fn end(&mut self, name: &str, is_shown: bool) {
        let Some((result, beneath)) = self.tests.remove(name) else { return };
        self.held = self.held.saturating_sub(beneath.len());
        let text = if is_shown { result + &beneath } else { return };
        let parent =
            name.rmatch_indices('/').map(|(end, _)| &name[..end]).find(|it| self.tests.contains_key(*it));
        match parent.filter(|_| self.held < MAX_HELD).and_then(|parent| self.tests.get_mut(parent)) {
            Some((_, beneath)) => {
                let indented: String = text.split_inclusive('\n').flat_map(|line| ["    ", line]).collect();
                self.held += indented.len();
                beneath.push_str(&indented);
            }
            None => self.text.push_str(&text),
        }
    }
}
