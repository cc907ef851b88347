//! Divides what one `cargo test` printed: the build, and then a section for each binary that it ran.

use std::collections::HashSet;

use crate::{
    command::file_name,
    families::cargo::workspace::{Message, Used},
    findings::Findings,
    problem::Code,
    run::Run,
};

pub const FINISHED: &str = "{\"reason\":\"build-finished\"";

pub struct Printed<'a> {
    /// Up to the end of the build.
    pub build: &'a str,
    pub messages: Vec<Message>,
    pub sections: Vec<Section<'a>>,
}

pub struct Section<'a> {
    /// Its place among the messages. For doctests, that of their library.
    pub message: usize,
    pub is_doc: bool,
    pub text: &'a str,
}

impl<'a> Printed<'a> {
    pub fn of(text: &'a str) -> Self {
        let (build, ran) = text.split_once(FINISHED).unwrap_or((text, ""));
        let messages: Vec<Message> =
            build.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        let sections = sections(ran, &messages);
        Self { build, messages, sections }
    }

    pub fn binaries(&self) -> impl Iterator<Item = (usize, &Message)> {
        self.messages
            .iter()
            .enumerate()
            .filter(|(_, message)| message.profile.test && message.executable.is_some())
    }

    pub fn used(&self) -> Vec<Used> {
        let mut seen = HashSet::new();
        let first = self.messages.iter().filter(|message| seen.insert(&message.package_id));
        first.map(|it| Used { id: it.package_id.clone(), manifest_path: it.manifest_path.clone() }).collect()
    }

    pub fn note_build(&self, run: &Run, findings: &mut Findings) {
        let errors =
            || self.build.lines().skip_while(|it| !it.starts_with("error")).filter(|it| !it.starts_with('{'));
        for rest in
            self.build.lines().filter_map(|line| line.strip_prefix("error: could not compile ")).take(10)
        {
            let place = rest.split(" due to ").next().unwrap_or(rest);
            findings.failure(Code::BuildFailed, place, &errors().take(200).collect::<Vec<_>>().join("\n"));
        }
        // A build script or a library with doctests decides as much as a test binary does.
        for message in self.messages.iter().filter(|message| message.package_id.starts_with("path+")) {
            if !run.name_of(&message.manifest_path).starts_with('/') {
                findings.loaded.extend([message.manifest_path.clone(), message.target.src_path.clone()]);
            }
        }
    }
}

/// Only a header that names something of this build counts, and only once, so a test that runs Cargo itself does not
/// split its binary's output.
fn sections<'a>(text: &'a str, messages: &[Message]) -> Vec<Section<'a>> {
    let mut due = std::collections::HashMap::new();
    for (index, message) in messages.iter().enumerate() {
        if let Some(binary) = message.executable.as_deref().filter(|_| message.profile.test) {
            due.insert((false, file_name(binary).to_owned()), index);
        }
        // Cargo has written this name with `-` and with `_`.
        if message.target.doctest && message.package_id.starts_with("path+") {
            due.insert((true, message.target.name.replace('-', "_")), index);
        }
    }
    let (mut sections, mut next): (Vec<(usize, Section)>, _) = (Vec::new(), 0);
    for line in text.split_inclusive('\n') {
        let start = next;
        next += line.len();
        let header = if let Some((_, name)) = line.split_once("   Doc-tests ") {
            due.remove(&(true, name.trim().replace('-', "_"))).map(|message| (true, message))
        } else if let Some((_, rest)) = line.split_once("     Running ") {
            let mut words = rest.split(['/', ' ', '(', ')', '`', '\'', '\n']);
            words.find_map(|word| due.remove(&(false, word.into()))).map(|message| (false, message))
        } else {
            None
        };
        if let Some((is_doc, message)) = header {
            sections.last_mut().into_iter().for_each(|(from, last)| last.text = &text[*from..start]);
            sections.push((next, Section { message, is_doc, text: &text[next..] }));
        }
    }
    sections.into_iter().map(|(_, section)| section).collect()
}
