//! Makes inputs. Nothing here runs one, and the same seed always gives the same.
//!
//! | Module | Job |
//! | --- | --- |
//! | `random` | the draws |
//! | `input` | the arguments that vary, and the texts and numbers within them |
//! | `characters` | awkward characters, and the kinds of character |
//! | `dialect`, `pattern`, `matching` | Python's regular expressions: read, drawn from, and matched |
//! | `schema`, `instance`, `domain` | what a property's inputs are drawn from |
//! | `stock`, `types` | the words, numbers, patterns and types that a bundle and its examples have shown |
//! | `text`, `data` | random changes to an input |
//! | `neighbours` | the small changes that most often matter, all of them |
//! | `solve` | the changes that would turn a comparison the other way |
//! | `tree` | a folder as an input, and the files and keys that a call missed in it |
//! | `pump` | one input at any size |
//! | `shrink` | simpler inputs |

pub mod characters;
pub mod data;
mod dialect;
pub mod domain;
pub mod input;
mod instance;
mod matching;
pub mod neighbours;
pub mod pattern;
pub mod pump;
pub mod random;
mod schema;
pub mod shrink;
pub mod solve;
pub mod stock;
mod text;
pub mod tree;
mod types;

#[cfg(test)]
mod tests;
