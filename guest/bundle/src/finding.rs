//! Something that was observed to be wrong. Any finding blocks.

use probate_common::wording::{labelled, shorten};
use probate_protocol::bundle::{Line, Tone};
use probate_python::{Unparsed, VERSION};
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Finding {
    pub error_code: &'static str,
    /// Quotes nothing from the bundle but the names of its files.
    pub message: String,
    /// The file, manifest row, engine, probe or negative case that it is about.
    pub subject_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// For the terminal alone, since it may quote the bundle.
    #[serde(skip)]
    pub quote: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Code(pub &'static str);

impl Code {
    pub fn about(self, subject: impl ToString, message: impl Into<String>) -> Finding {
        Finding {
            error_code: self.0,
            message: message.into(),
            subject_id: subject.to_string(),
            line: None,
            quote: None,
        }
    }
}

pub const BUNDLE_DIGEST_UNEXPECTED: Code = Code("PROBATE_BUNDLE_DIGEST_UNEXPECTED");
pub const BYTE_COUNT_MISMATCH: Code = Code("PROBATE_BYTE_COUNT_MISMATCH");
pub const FILE_UNREADABLE: Code = Code("PROBATE_FILE_UNREADABLE");
pub const IMPORT_ROOT_AMBIGUOUS: Code = Code("PROBATE_IMPORT_ROOT_AMBIGUOUS");
pub const LIMIT_EXCEEDED: Code = Code("PROBATE_LIMIT_EXCEEDED");
pub const MANIFEST_INVALID: Code = Code("PROBATE_MANIFEST_INVALID");
pub const MODULE_COUNT_MISMATCH: Code = Code("PROBATE_MODULE_COUNT_MISMATCH");
pub const MODULE_NOT_LISTED: Code = Code("PROBATE_MODULE_NOT_LISTED");
pub const NO_PYTHON: Code = Code("PROBATE_NO_PYTHON");
pub const PATH_CONFLICT: Code = Code("PROBATE_PATH_CONFLICT");
pub const WHEEL_REFUSED: Code = Code("PROBATE_WHEEL_REFUSED");
pub const NOT_TEXT: Code = Code("PROBATE_NOT_TEXT");
pub const PATH_ESCAPES: Code = Code("PROBATE_PATH_ESCAPES");
pub const PROBE_FAILED: Code = Code("PROBATE_PROBE_FAILED");
pub const PYTHON_SYNTAX: Code = Code("PROBATE_PYTHON_SYNTAX");
pub const SPECIAL_FILE: Code = Code("PROBATE_SPECIAL_FILE");
pub const SYMLINK: Code = Code("PROBATE_SYMLINK");
pub const UNLISTED_FILE: Code = Code("PROBATE_UNLISTED_FILE");

/// Nothing for a file that was not tried.
pub fn unparsed(why: Unparsed, path: impl ToString) -> Option<Finding> {
    Some(match why {
        Unparsed::NotText(why) => NOT_TEXT.about(path, why),
        Unparsed::Syntax { line, message } => Finding {
            line: Some(line),
            quote: Some(message),
            ..PYTHON_SYNTAX.about(path, format!("does not parse as Python {VERSION}"))
        },
        Unparsed::TooComplex => PYTHON_SYNTAX.about(path, "is nested too deeply, or is too large, to parse"),
        Unparsed::NotTried => return None,
    })
}

/// More findings than this bury the first, which usually explains the rest.
const SHOWN_FINDINGS: usize = 25;

pub fn lines<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Vec<Line> {
    let mut findings = findings.into_iter();
    let mut lines: Vec<_> = findings.by_ref().take(SHOWN_FINDINGS).map(line).collect();
    if let more @ 1.. = findings.count() {
        lines.push(labelled(Tone::Bad, "finding", format!("and {more} more")));
    }
    lines
}

fn line(finding: &Finding) -> Line {
    let place = finding.line.map(|line| format!(":{line}")).unwrap_or_default();
    let quote = finding.quote.as_ref().map(|quote| format!(": {}", shorten(quote, 160))).unwrap_or_default();
    let mut line =
        labelled(Tone::Bad, "finding", format!("{}{place}: {}{quote}", finding.subject_id, finding.message));
    line.push((Tone::Faint, format!(" [{}]", finding.error_code)));
    line
}
