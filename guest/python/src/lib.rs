//! Python source as the judge reads it. Nothing here runs any of it.
//!
//! | Module | Job |
//! | --- | --- |
//! | [`text`] | a file's bytes as text, and its lines |
//! | `grammar`, `indentation`, `rules` | the syntax tree, and the errors that only a compiler finds |
//! | `outline` | the definitions, imports and globals in a tree |
//! | `module` | a parsed file, and what can be asked of it |
//! | [`parts`] | parses a large file in parts, on several instances of the judge |
//! | [`colours`] | what an editor would colour |
//! | [`edits`] | the small breaking edits that make mutants |
//! | [`values`] | more of those, in numbers, strings, operators and regular expressions |
//! | [`tracing`], [`constants`] | for a search: source that reports its branches, and the values that stand in it |
#![forbid(unsafe_code)]

pub mod colours;
pub mod constants;
pub mod edits;
mod grammar;
mod indentation;
mod module;
mod outline;
pub mod parts;
mod rules;
pub mod text;
pub mod tracing;
pub mod values;

pub use grammar::{VERSION, is_identifier, syntax};
pub use module::{Module, Unparsed};
pub use outline::{Definition, Import};
