//! SARIF 2.1.0: a result for each case that is not green, at its file and line.

use std::collections::BTreeSet;

use probate_common::wording::shorten;
use probate_protocol::terminal::escape_controls;
use serde_json::{Value, json};

use super::page::{Case, Outcome, Page};

/// GitHub refuses a run of more than 25,000 results, and keeps only this many.
const MAX_RESULTS: usize = 5000;
/// Of a name and of a message. With [`MAX_RESULTS`], it keeps a file below GitHub's 10 MB after gzip.
const WIDTH: usize = 400;

pub fn render(page: &Page, cases: &[&Case]) -> String {
    let mut faults: Vec<&Case> = cases.iter().copied().filter(|case| case.outcome.is_fault()).collect();
    faults.extend(&page.suspects);
    let total = faults.len();
    let rest =
        format!("{} more results are left out; the record has all", total.saturating_sub(MAX_RESULTS - 1));
    let rest = Case::new("", &rest, Outcome::Failed, "PROBATE_MORE_RESULTS", &rest);
    if total > MAX_RESULTS {
        faults.truncate(MAX_RESULTS - 1);
        faults.push(&rest);
    }
    let codes: BTreeSet<&str> = faults.iter().map(|case| case.code.as_str()).collect();
    let rule = |code: &&str| {
        let words = json!({"text": text(&code.replace('_', " ").to_lowercase())});
        let help = json!({"text": "The result record or the receipt of this run says more."});
        json!({"id": code, "shortDescription": words, "fullDescription": words, "help": help})
    };
    probate_common::json::pretty(&json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "Probate",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": codes.iter().map(rule).collect::<Vec<_>>(),
            }},
            // It is about the tool, which reached a verdict. GitHub fails an upload in which it is false.
            "invocations": [{"executionSuccessful": true}],
            "results": faults.iter().map(|case| result(page, case)).collect::<Vec<_>>(),
            "properties": {"verdict": page.verdict, "tally": page.tally, "caveat": page.caveat},
        }],
    }))
}

fn result(page: &Page, case: &Case) -> Value {
    let path = if case.path.is_empty() { &page.path } else { &case.path };
    let line = case.line.filter(|line| *line > 0 && !case.path.is_empty()).unwrap_or(1);
    let location = json!({"artifactLocation": {"uri": uri(path)}, "region": {"startLine": line}});
    let (name, why) = (shorten(&case.name, WIDTH), shorten(&case.message, WIDTH));
    let message = if name == why { name } else { format!("{name}: {why}") };
    json!({
        "ruleId": case.code,
        "level": if case.outcome.is_fault() { "error" } else { "warning" },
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
