//! A job summary in GitHub's and GitLab's Markdown.

use probate_common::wording::shorten;
use probate_protocol::terminal::escape_controls;

use super::page::{Outcome, Page};

/// With [`WIDTH`], this keeps a summary below GitHub's limit of 1 MiB.
const ROWS: usize = 100;
const WIDTH: usize = 300;
/// Of the failures whose text is shown, and of the lines of each.
const TEXTS: usize = 20;

pub fn render(page: &Page) -> String {
    let mark = match page.outcome {
        Outcome::Passed => "✅",
        Outcome::Failed => "❌",
        Outcome::Unobserved | Outcome::Skipped => "⚠️",
    };
    let mut text =
        format!("## {mark} Probate: {}\n\n{}\n\n{}\n", page.verdict, code(&page.title), page.tally);
    for (label, note) in page.notes.iter().take(ROWS) {
        let words =
            if *label == "narrowed" { "**Narrowed: only a part of the suite ran.**" } else { "Commit" };
        text += &format!("\n{words} {}\n", code(note));
    }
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
        if index < TEXTS && case.details.text.trim().contains('\n') {
            text += &block(&case.details.text);
        }
    }
    if let more @ 1.. = rows.count() {
        text += &format!("- and {more} more\n");
    }
    if !page.suspects.is_empty() {
        text += &format!(
            "\n**Suspects: {}.** The runner never counted these as a test or a failure.\n\n",
            page.suspects.len()
        );
        text.extend(page.suspects.iter().take(ROWS).map(|case| format!("- {}\n", code(&case.name))));
    }
    text + &format!("\nWhat a pass does not mean: {}\n", span(&escape_controls(&page.caveat)))
}

/// Indented within its row, where no text can end it.
pub fn block(raw: &str) -> String {
    let line =
        |line: &str| format!("      {}\n", escape_controls(&shorten(&line.replace('\t', "    "), WIDTH / 2)));
    format!("\n{}\n", raw.lines().take(TEXTS).map(line).collect::<String>())
}

pub fn code(raw: &str) -> String {
    span(&escape_controls(&shorten(raw, WIDTH)))
}

/// Nothing in a code span is markup: not a link, a mention, an emoji or HTML.
fn span(text: &str) -> String {
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1);
    format!("{fence} {text} {fence}")
}
