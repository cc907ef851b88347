//! RSpec beneath Rake, which starts it in a Ruby of its own.

use probate_protocol::testrun::request::Request;

use crate::{
    derivation::Derivation,
    families::ruby::{command::is_rake, launch::PROCESS},
    findings::Findings,
};

pub fn is_typed(request: &Request) -> bool {
    request.command.as_ref().is_some_and(|command| is_rake(&command.program))
}

/// Returns the file for Rake to require.
pub fn attach(derived: &mut Derivation) -> String {
    derived.file(PROCESS.0, PROCESS.1);
    derived.file("probate_attach.rb", include_str!("probate_attach.rb"));
    derived.file("probate_rake.rb", include_str!("probate_rake.rb"))
}

/// The pattern of any task but the usual one is the operator's choice, and not the project's.
pub fn note(request: &Request, findings: &mut Findings) {
    let tasks = request.arguments.iter().filter(|word| word.starts_with("spec:"));
    findings.narrowed.extend(tasks.map(|task| format!("the task {task}")));
}
