//! Test programs that were built beforehand, and are typed by their path.

use probate_protocol::testrun::Answer;

use super::excerpts::SHELL;
use crate::command::{Start, Surroundings, file_name};

/// A program is a library's if it holds one of the `signs`. Only one that is named as a test's is read.
pub fn recognise(words: &[String], signs: &[&str], surroundings: &mut Surroundings) -> Answer<Option<Start>> {
    let Some((path, rest)) = words.split_first() else { return Ok(None) };
    let is_named = path.contains('/') && ["test", "check"].iter().any(|it| path.to_lowercase().contains(it));
    let is_linked =
        |text: String| text.starts_with("\x7fELF") && signs.iter().any(|sign| text.contains(sign));
    if !is_named || file_name(path).starts_with("python") || !surroundings.text(path).is_some_and(is_linked) {
        return Ok(None);
    }
    let tools = surroundings.find("sh").map(|path| (SHELL.into(), path)).into_iter().collect();
    Ok(Some(Start {
        program: surroundings.program(path)?,
        arguments: rest.into(),
        tools,
        ..Start::default()
    }))
}
