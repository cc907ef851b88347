//! Lines of the pinned source, for runners whose reports say nothing of it. A script of the profile's picks them
//! with `grep`, and decides nothing.

use std::collections::HashMap;

use probate_protocol::testrun::plan::{Output, Phase, Step, When};

use crate::{derivation::Derivation, findings::Findings, problem::Code, run::Run};

/// The tool that runs such a script as a step.
pub const SHELL: &str = "sh";

/// Folders whose source is the data of a test, or someone else's.
const FOREIGN_FOLDERS: &str = "testdata test_data test-data fixture fixtures vendor third_party third-party thirdparty \
                               3rdparty external extern _deps node_modules template templates";

pub fn is_foreign(name: &str) -> bool {
    name.rsplit('/').skip(1).any(|folder| FOREIGN_FOLDERS.split(' ').any(|it| it == folder))
}

/// Writes the chosen pinned names into a file of the profile's, for `xargs -0`. Returns how many there are.
pub fn list_pinned(derived: &mut Derivation, file: &str, is_chosen: impl Fn(&str) -> bool) -> usize {
    let names: Vec<_> = derived.request.input_files.keys().filter(|name| is_chosen(name)).collect();
    derived.file(file, names.iter().map(|name| format!("{name}\0")).collect::<String>());
    names.len()
}

/// Adds a step whose output is a report. Call it once the profile has set its variables.
pub fn add_step(derived: &mut Derivation, when: When, tool: &str, name: &str, arguments: Vec<String>) {
    let mut environment = derived.invocation.environment.clone();
    environment.extend(derived.request.environment.clone());
    let phase = Phase { name: name.into(), arguments, output: Output::Report };
    let steps = &mut derived.invocation.steps;
    let place =
        steps.iter().take_while(|step| step.when == When::Survey || step.when != when && when == When::After);
    steps.insert(place.count(), Step { when, tool: tool.into(), environment, phase });
}

/// What that step printed, if it was started.
pub fn printed(run: &Run, step: &str, findings: &mut Findings) -> Option<String> {
    run.execution.steps.iter().find(|ran| ran.name == step)?;
    let report = run.surveys.get(step);
    if report.is_none() {
        findings.problem(Code::ReportMissing, format!("{step}.stdout was not kept"));
    }
    report.map(|bytes| String::from_utf8_lossy(bytes).into())
}

/// The file, the number and the text of each line that `grep --null -Hn` printed.
pub fn lines(report: &str) -> impl Iterator<Item = (&str, u32, &str)> {
    report.lines().filter_map(|line| {
        let (file, rest) = line.split_once('\0')?;
        let (number, text) = rest.split_once(':')?;
        Some((file, number.parse().ok()?, text.trim_start_matches('\u{feff}')))
    })
}

pub fn folder_of(name: &str) -> &str {
    name.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// `name` in `folder`, of which the root's is empty.
pub fn within(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.into() } else { format!("{folder}/{name}") }
}

/// What `sha256sum` printed of files outside the root.
pub struct Digests<'a>(HashMap<&'a str, &'a str>);

impl<'a> Digests<'a> {
    pub fn of(report: &'a str) -> Self {
        Self(
            report
                .lines()
                .filter_map(|line| line.split_once("  "))
                .map(|(digest, path)| (path, digest))
                .collect(),
        )
    }

    /// Whether the folder `copy` has each source that is pinned in `own`, with the same bytes. `is_source` is given
    /// a name within the folder.
    pub fn is_same(&self, run: &Run, own: &str, copy: &str, is_source: impl Fn(&str) -> bool) -> bool {
        let (pins, start) = (&run.plan.request.input_files, within(own, ""));
        let beneath =
            pins.range(start.clone()..).map_while(|(name, pin)| Some((name.strip_prefix(&start)?, pin)));
        beneath.filter(|(name, _)| is_source(name)).all(|(name, pin)| {
            let path = within(copy, name);
            pins.get(&run.name_of(&path)) == Some(pin) || self.0.get(&*path) == Some(&&*pin.to_string())
        })
    }
}
