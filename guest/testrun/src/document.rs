//! How a document is stored, and how one of its fields is refused.

use probate_protocol::testrun::Answer;
use serde::Serialize;

pub fn refusal(field: &str, why: impl std::fmt::Display) -> String {
    format!("request field `{field}`: {why}")
}

/// A document as Probate stores it.
pub fn stored(document: &impl Serialize) -> Answer<Vec<u8>> {
    let mut text = serde_json::to_vec_pretty(document).map_err(|error| error.to_string())?;
    text.push(b'\n');
    Ok(text)
}
