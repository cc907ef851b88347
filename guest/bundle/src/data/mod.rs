//! The operator's data, read a piece at a time and taken literally: nothing in it is notation.
//!
//! | Module | Job |
//! | --- | --- |
//! | `lines` | cuts a stream into lines |
//! | `json` | one JSON text as a Python value |
//! | `cells` | CSV's quoting, both ways |
//! | `csv` | finds the header and the separator, and puts rows together |
//! | `records` | chooses the format, and gives each record's arguments |
//! | `sorted` | writes records out again |
//! | `shown` | a Python value as plain JSON |

mod cells;
pub mod csv;
pub mod json;
mod lines;
pub mod records;
pub mod shown;
pub mod sorted;
#[cfg(test)]
mod tests;

pub const NOT_TEXT: &str = "is not UTF-8; save the file as UTF-8";

/// Whether `name` ends in one of these, in any case.
fn has_extension(name: &str, extensions: &[&str]) -> bool {
    name.rsplit_once('.').is_some_and(|(_, own)| extensions.iter().any(|it| own.eq_ignore_ascii_case(it)))
}
