//! RSpec beneath Rake, which starts it in a Ruby of its own.

use probate_protocol::testrun::{Answer, request::Request};

use crate::{
    derivation::Derivation,
    families::ruby::{
        command::is_rake,
        launch::{CHILDREN, PROCESS, RAKE},
    },
    findings::Findings,
    refusal,
};

pub fn is_typed(request: &Request) -> bool {
    request.command.as_ref().is_some_and(|command| is_rake(&command.program))
}

/// Returns the file for Rake to require.
pub fn attach(derived: &mut Derivation) -> Answer<String> {
    if !derived.request.selectors.is_empty() {
        return Err(refusal("selectors", "cannot be given to Rake; add SPEC=FILE to the command"));
    }
    derived.file(PROCESS.0, PROCESS.1);
    derived.file(CHILDREN.0, CHILDREN.1);
    derived.file("probate_attach.rb", include_str!("probate_attach.rb"));
    Ok(derived.file(RAKE.0, RAKE.1))
}

/// The pattern of a task such as `spec:models` is the operator's choice, and not the project's.
pub fn note(request: &Request, findings: &mut Findings) {
    let chooses = |word: &&String| word.starts_with("spec:") || word.starts_with("SPEC_OPTS=");
    findings.narrowed.extend(request.arguments.iter().filter(chooses).map(|word| format!("rake {word}")));
}
