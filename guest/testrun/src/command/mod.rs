//! Understands a command as people type it, so that a run has the same tests as the bare command.
//!
//! | Module | Job |
//! | --- | --- |
//! | `understand` | peels a command until a profile recognises what is left |
//! | `packages`, `shell` | a package's scripts, and the shell that they are written in |
//! | `wrappers` | programs that stay in front of the runner |
//! | `flags` | what a profile knows of its runner's flags |
//! | `surroundings` | what the host can be asked |

mod flags;
mod packages;
#[cfg(test)]
mod script_tests;
mod shell;
mod surroundings;
mod understand;
mod wrappers;

pub use flags::{Argument, Flags};
pub use shell::plain_words;
pub use surroundings::{Start, Surroundings, file_name};
pub use understand::serve;
pub use wrappers::coverage_wrapper;
