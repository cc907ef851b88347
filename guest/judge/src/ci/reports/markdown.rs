//! A job summary in GitHub's and GitLab's Markdown.

use probate_common::wording::shorten;
use probate_protocol::terminal::escape_controls;

use super::page::{Outcome, Page};

/// With [`WIDTH`], this keeps a summary below GitHub's limit of 1 MiB.
const ROWS: usize = 100;
const WIDTH: usize = 300;

pub fn render(page: &Page) -> String {
    let mark = match page.outcome {
        Outcome::Passed => "✅",
        Outcome::Failed => "❌",
        Outcome::Unobserved | Outcome::Skipped => "⚠️",
    };
    let mut text =
        format!("## {mark} Probate: {}\n\n{}\n\n{}\n", page.verdict, code(&page.title), page.tally);
    let kinds = [
        (Outcome::Failed, "❌ failed"),
        (Outcome::Unobserved, "⚠️ not observed"),
        (Outcome::Skipped, "left out"),
    ];
    let mut rows = kinds.iter().flat_map(|(outcome, word)| {
        page.cases.iter().filter(move |case| case.outcome == *outcome).map(move |case| (word, case))
    });
    for (index, (word, case)) in rows.by_ref().take(ROWS).enumerate() {
        let line = case.line.map(|line| format!(", line {line}")).unwrap_or_default();
        let why =
            if case.message == case.name { String::new() } else { format!(": {}", code(&case.message)) };
        let gap = if index == 0 { "\n" } else { "" };
        text += &format!("{gap}- **{word}** {} {}{line}{why}\n", code(&case.group), code(&case.name));
    }
    if let more @ 1.. = rows.count() {
        text += &format!("- and {more} more\n");
    }
    text + &format!("\nWhat a pass does not mean: {}\n", span(&escape_controls(&page.caveat)))
}

fn code(raw: &str) -> String {
    span(&escape_controls(&shorten(raw, WIDTH)))
}

/// Nothing in a code span is markup: not a link, a mention, an emoji or HTML.
fn span(text: &str) -> String {
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1);
    format!("{fence} {text} {fence}")
}
