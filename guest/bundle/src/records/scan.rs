//! The last look at a result before it is written.
//!
//! The only text of the sender's in it is names: of files, modules and functions. One of those can
//! still be a secret, so any string that matches a forbidden pattern is withheld, and blocks.

use probate_common::{False, Status};
use regex::bytes::Regex;
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Default, Serialize, JsonSchema)]
pub struct BodyScan {
    pub status: Status,
    pub strings_withheld: usize,
    pub body_in_receipt: False,
}

/// These hold the sender's names. The other strings are the judge's or the operator's, and a
/// pattern such as `[0-9a-f]{32}` should not mistake a digest for a secret.
const SENDERS_KEYS: [&str; 8] =
    ["path", "subject_id", "message", "reason", "function", "never_called", "gaps", "placeholders"];

/// The record as text, and how many strings were withheld from it.
pub fn render(record: &impl Serialize, forbidden: &[Regex]) -> (String, usize) {
    let text = probate_common::json::pretty(record);
    if !forbidden.iter().any(|pattern| pattern.is_match(text.as_bytes())) {
        return (text, 0);
    }
    let mut value = serde_json::to_value(record).expect("a record is plain data");
    match withhold(&mut value, false, forbidden) {
        0 => (text, 0),
        withheld => (probate_common::json::pretty(&value), withheld),
    }
}

fn withhold(value: &mut serde_json::Value, is_senders: bool, forbidden: &[Regex]) -> usize {
    use serde_json::Value::{Array, Object, String};
    match value {
        String(text) if is_senders && forbidden.iter().any(|pattern| pattern.is_match(text.as_bytes())) => {
            *text = "[withheld]".into();
            1
        }
        Array(items) => items.iter_mut().map(|item| withhold(item, is_senders, forbidden)).sum(),
        Object(entries) => entries
            .iter_mut()
            .map(|(key, item)| withhold(item, SENDERS_KEYS.contains(&key.as_str()), forbidden))
            .sum(),
        _ => 0,
    }
}
