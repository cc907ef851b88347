//! Pieces of the text that people read.

use probate_protocol::bundle::{Line, Tone};

use super::finding::Finding;

/// More findings than this bury the first, which usually explains the rest.
const SHOWN_FINDINGS: usize = 25;

pub fn plain(text: impl Into<String>) -> Line {
    vec![(Tone::Plain, text.into())]
}

/// `label` in a column of its own, then `text`.
pub fn labelled(tone: Tone, label: &str, text: impl Into<String>) -> Line {
    vec![(tone, format!("{label:<11} ")), (Tone::Plain, text.into())]
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first `most` names, and how many follow.
pub fn some_of<T: AsRef<str>>(names: &[T], most: usize) -> String {
    let shown: Vec<_> = names.iter().take(most).map(AsRef::as_ref).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{}, and {more} more", shown.join(", ")),
    }
}

pub fn shorten(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or_else(|| text.to_owned(), |(end, _)| format!("{}...", &text[..end]))
}

pub fn findings<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Vec<Line> {
    let mut findings = findings.into_iter();
    let mut lines: Vec<_> = findings.by_ref().take(SHOWN_FINDINGS).map(finding).collect();
    if let more @ 1.. = findings.count() {
        lines.push(labelled(Tone::Bad, "finding", format!("and {more} more")));
    }
    lines
}

fn finding(finding: &Finding) -> Line {
    let place = finding.line.map(|line| format!(":{line}")).unwrap_or_default();
    let quote = finding.quote.as_ref().map(|quote| format!(": {}", shorten(quote, 160))).unwrap_or_default();
    let mut line =
        labelled(Tone::Bad, "finding", format!("{}{place}: {}{quote}", finding.subject_id, finding.message));
    line.push((Tone::Faint, format!(" [{}]", finding.error_code)));
    line
}
