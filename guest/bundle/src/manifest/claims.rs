//! Checks what one row claims against its file's bytes.

use probate_protocol::{Sha256, bundle::RelativePath};
use probate_python::{Module, text::unix_lines};

use super::rows::Row;
use crate::{
    finding::{self, Finding},
    microcosm::codes,
};

pub fn check(row: &Row, path: &RelativePath, bytes: &[u8], module: Option<&Module>) -> Vec<Finding> {
    let mut findings = Vec::from_iter(digests(row, bytes).map(|why| codes::DIGEST_MISMATCH.about(path, why)));
    if let Some(claimed) = row.byte_count.filter(|claimed| *claimed != bytes.len() as u64) {
        let message = format!("`byte_count` is {claimed}, and the file has {}", bytes.len());
        findings.push(finding::BYTE_COUNT_MISMATCH.about(path, message));
    }
    if let Some(claimed) = row.line_count
        && let counted = line_count(bytes)
        && claimed != counted
        // Tools that read text as Python does also end a line at a lone carriage return.
        && claimed != line_count(unix_lines(&String::from_utf8_lossy(bytes)).as_bytes())
    {
        let message = format!("`line_count` is {claimed}, and the file has {counted}");
        findings.push(codes::LINE_COUNT_MISMATCH.about(path, message));
    }

    // Python that does not parse has a finding already, and no anchor can be shown in it.
    if !row.anchors.is_empty() && (module.is_some() || row.is_data || !path.as_str().ends_with(".py")) {
        let text = if module.is_some() { String::new() } else { unix_lines(&String::from_utf8_lossy(bytes)) };
        for (index, written) in row.anchors.iter().enumerate() {
            let anchor = unix_lines(written);
            if !module.map_or_else(|| text.contains(&anchor), |module| module.has_anchor(&anchor)) {
                let message = format!("lacks the manifest's `required_anchors[{index}]`");
                findings.push(Finding { quote: Some(anchor), ..codes::ANCHOR_MISSING.about(path, message) });
            }
        }
    }
    findings
}

/// An unterminated last line counts.
pub fn line_count(bytes: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', bytes).count() as u64
        + u64::from(bytes.last().is_some_and(|&last| last != b'\n'))
}

fn digests(row: &Row, bytes: &[u8]) -> Option<String> {
    if row.digests.is_empty() {
        return Some("has no `sha256` in the manifest".into());
    }
    let actual = row.file?.sha256;
    let (key, claimed) = row.digests.iter().find(|(_, claimed)| *claimed != Some(actual))?;
    Some(match claimed {
        None => format!("`{key}` is not a SHA-256 digest of 64 hex digits"),
        Some(claimed) => format!(
            "`{key}` is {claimed}, and the file's is {actual}{}",
            explanation(bytes, *claimed).unwrap_or("")
        ),
    })
}

/// What a checkout or an editor may have done to the file. It is still a mismatch.
fn explanation(bytes: &[u8], claimed: Sha256) -> Option<&'static str> {
    let lines = || bytes.split_inclusive(|&byte| byte == b'\n');
    let with_ends = |end: &'static [u8]| {
        let line = |line| match <[u8]>::strip_suffix(line, b"\n") {
            Some(text) => [text.strip_suffix(b"\r").unwrap_or(text), end].concat(),
            None => line.to_vec(),
        };
        lines().flat_map(line).collect::<Vec<_>>()
    };
    let matches = |other: &[u8]| Sha256::of(other) == claimed;
    if matches(&with_ends(b"\n")) {
        Some("; only the line ends differ: the file has CRLF, and the digest is of LF")
    } else if matches(&with_ends(b"\r\n")) {
        Some("; only the line ends differ: the file has LF, and the digest is of CRLF")
    } else if bytes.strip_prefix(b"\xef\xbb\xbf").is_some_and(matches) {
        Some("; they differ only by the file's byte order mark")
    } else if bytes.strip_suffix(b"\n").is_some_and(matches) || matches(&[bytes, b"\n"].concat()) {
        Some("; only the final line end differs")
    } else {
        None
    }
}
