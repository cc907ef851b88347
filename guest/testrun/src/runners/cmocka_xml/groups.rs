//! Reads cmocka's TAP: a plan, results and a closing line for each group, among whatever the tests print.

use probate_common::wording::shorten;

use crate::{
    findings::{Findings, State},
    formats::lines,
    problem::Code,
};

struct Outcome {
    name: String,
    state: State,
    text: String,
}

struct Group {
    planned: usize,
    results: Vec<Outcome>,
    /// Its set-up failed, so no test of it ran.
    is_abandoned: bool,
}

/// Returns the name of each test, without its group's, in the order of `findings.tests`.
pub fn read(output: &[u8], findings: &mut Findings) -> Vec<String> {
    let (mut open, mut names) = (None::<Group>, Vec::new());
    for line in lines(output).map(String::from_utf8_lossy) {
        let planned = line.strip_prefix("1..").and_then(|count| count.parse().ok());
        let closed = ["# ok - ", "# not ok - "].iter().find_map(|mark| Some(line.split_once(mark)?.1));
        match (&mut open, closed) {
            (None, Some(name)) => findings.problem(Code::ReportContradictory, format!("{name} has no plan")),
            (None, None) => {
                open = planned.map(|planned| Group { planned, results: Vec::new(), is_abandoned: false })
            }
            (Some(_), Some(name)) => {
                names.extend(open.take().into_iter().flat_map(|it| it.close(name, findings)))
            }
            (Some(group), None) => group.line(&line, findings),
        }
    }
    if let Some(group) = open {
        findings.problem(Code::Unfinished, "the program ended inside a group");
        names.extend(group.close("", findings));
    }
    names
}

impl Group {
    /// A test's own output may lack its last newline, so a result need not start its line.
    fn line(&mut self, line: &str, findings: &mut Findings) {
        let found = line.split_once(&format!("ok {} ", self.results.len() + 1));
        if let Some((_, fixture)) = line.split_once("not ok 0 - ") {
            self.is_abandoned |= fixture.ends_with("SETUP");
            findings.problem(Code::SuiteFailed, fixture.replace("[  FAILED  ] ", ""));
        } else if let Some((before, rest)) = found.filter(|_| self.results.len() < self.planned) {
            let (state, rest) = match (rest.strip_prefix("# SKIP "), rest.strip_prefix("- ")) {
                (Some(rest), _) => (State::Skipped, rest),
                (_, Some(rest)) if before.ends_with("not ") => (State::Failed, rest),
                (_, Some(rest)) => (State::Passed, rest),
                _ => return,
            };
            let (name, text) = rest.split_once(" Could not run test: ").unwrap_or((rest, ""));
            self.results.push(Outcome { name: name.into(), state, text: text.into() });
        } else if let Some(last) = self.results.last_mut().filter(|it| it.state == State::Failed) {
            last.text.extend(line.strip_prefix("# ").into_iter().flat_map(|text| [text, "\n"]));
        }
    }

    fn close(self, name: &str, findings: &mut Findings) -> Vec<String> {
        if self.results.len() < self.planned && !self.is_abandoned && !name.is_empty() {
            let detail = format!("{name} has {} of {} planned results", self.results.len(), self.planned);
            findings.problem(Code::Unfinished, detail);
        }
        // Each identity repeats it.
        let name = shorten(name, 1000);
        for result in &self.results {
            let test = findings.announce(format!("{name}::{}", result.name));
            findings.attempt(test, result.state);
            findings.explain(test, &result.text);
        }
        self.results.into_iter().map(|result| result.name).collect()
    }
}
