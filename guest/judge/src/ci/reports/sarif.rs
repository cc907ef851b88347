//! SARIF 2.1.0: a result for each case that is not green, at its file and line.

use std::collections::BTreeSet;

use probate_protocol::terminal::escape_controls;
use serde_json::{Value, json};

use super::{Case, Outcome, Page};

pub fn render(page: &Page, cases: &[&Case]) -> String {
    let faults = || cases.iter().filter(|case| case.outcome.is_fault());
    let codes: BTreeSet<&str> = faults().map(|case| case.code.as_str()).collect();
    let rule = |code: &&str| json!({"id": code, "shortDescription": {"text": code.replace('_', " ").to_lowercase()}});
    probate_common::json::pretty(&json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "Probate",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": codes.iter().map(rule).collect::<Vec<_>>(),
            }},
            "invocations": [{"executionSuccessful": page.outcome != Outcome::Unobserved}],
            "results": faults().map(|case| result(page, case)).collect::<Vec<_>>(),
            "properties": {"verdict": page.verdict, "tally": page.tally, "caveat": page.caveat},
        }],
    }))
}

fn result(page: &Page, case: &Case) -> Value {
    let path = if case.path.is_empty() { &page.path } else { &case.path };
    let mut location = json!({"artifactLocation": {"uri": uri(path)}});
    if let Some(line) = case.line.filter(|line| *line > 0) {
        location["region"] = json!({"startLine": line});
    }
    let message = if case.name == case.message {
        case.name.clone()
    } else {
        format!("{}: {}", case.name, case.message)
    };
    json!({
        "ruleId": case.code,
        "level": "error",
        "message": {"text": text(&message)},
        "locations": [{"physicalLocation": location}],
    })
}

/// In a message, brackets make a link and braces a placeholder.
fn text(raw: &str) -> String {
    escape_controls(raw)
        .replace('\\', "\\\\")
        .replace('[', "\\[")
        .replace(']', "\\]")
        .replace('{', "{{")
        .replace('}', "}}")
}

fn uri(path: &str) -> String {
    let encode = |byte: u8| match byte {
        b'/' | b'-' | b'.' | b'_' | b'~' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    path.trim_start_matches('/').bytes().map(encode).collect()
}
