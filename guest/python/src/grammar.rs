//! Python's grammar, in the version that the subject runs.

use ruff_python_ast::{ModModule, PythonVersion};
use ruff_python_parser::{Mode, ParseOptions};
use ruff_text_size::{Ranged, TextSize};

use crate::indentation;

pub const VERSION: PythonVersion = PythonVersion::PY314;

/// The tree, or the first error and where it is.
pub fn syntax(text: &str) -> Result<ModModule, (TextSize, String)> {
    let options = ParseOptions::from(Mode::Module).with_target_version(VERSION);
    let parsed =
        ruff_python_parser::parse(text, options).map_err(|it| (it.location.start(), it.error.to_string()))?;
    if let Some(error) = parsed.unsupported_syntax_errors().first() {
        return Err((error.range().start(), error.to_string()));
    }
    if let Some(at) = indentation::first_ambiguous(parsed.tokens(), text) {
        return Err((at, "inconsistent use of tabs and spaces in indentation".into()));
    }
    Ok(parsed.into_syntax().expect_module())
}

pub fn is_identifier(name: &str) -> bool {
    name.chars().next().is_some_and(|first| !first.is_numeric())
        && name.chars().all(|c| {
            c == '_' || c.is_alphanumeric() || !c.is_ascii() && !c.is_whitespace() && !c.is_control()
        })
}
