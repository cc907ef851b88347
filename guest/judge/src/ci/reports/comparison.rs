//! The reports of a comparison. Its Markdown is a comment for a reviewer, and its cases are its findings.

use probate_protocol::{
    ci::Format,
    testrun::comparison::{Comparison, Finding, Verdict, Weight},
};
use probate_testrun::change::{
    summary::{self, Row},
    word,
};

use super::{
    markdown::{block, code},
    page::{Case, Details, Outcome, Page},
    test_run::Texts,
};

/// Of each section, so that the comment is read at a glance.
const ROWS: usize = 20;

pub fn render(record: &Comparison, texts: &Texts, format: Format) -> String {
    if format == Format::Markdown { markdown(record, texts) } else { page(record, texts).render(format) }
}

fn markdown(record: &Comparison, texts: &Texts) -> String {
    let mark = match record.verdict {
        Verdict::Passed => "✅",
        Verdict::Failed => "❌",
        Verdict::Unknown => "⚠️",
    };
    let (verdict, headline) = (record.verdict.word(), summary::headline(record));
    let mut text =
        format!("## {mark} Probate: {verdict}\n\n**{headline}**\n\n{}\n", code(&summary::context(record)));
    for section in summary::sections(record) {
        let mut list = String::new();
        for Row { label, name, detail } in section.rows.iter().take(ROWS) {
            let spans = [label, name, detail].into_iter().filter(|it| !it.is_empty()).map(|it| code(it));
            list += &format!("- {}\n", spans.collect::<Vec<_>>().join(" "));
            list.extend(texts.get(name).filter(|_| section.title == "Lost").map(|it| block(it)));
        }
        list.extend(
            (section.rows.len() > ROWS).then(|| format!("- and {} more\n", section.rows.len() - ROWS)),
        );
        let title = format!("{} ({})", section.title, section.rows.len());
        text += &match section.is_aside {
            true => format!("\n<details><summary>{title}</summary>\n\n{list}\n</details>\n"),
            false => format!("\n### {title}\n\n{list}"),
        };
    }
    text + &format!("\nWhat a pass does not mean: {}\n", record.caveats.join(" "))
}

fn page(record: &Comparison, texts: &Texts) -> Page {
    let (mut cases, mut suspects) = (Vec::new(), Vec::new());
    for suite in &record.suites {
        let group = if suite.name.is_empty() { "change" } else { &suite.name };
        for Finding { kind, name, weight, accepted, detail, file, line } in &suite.findings {
            let outcome = match weight {
                Weight::Lost if !accepted => Outcome::Failed,
                Weight::Unobserved if !accepted => Outcome::Unobserved,
                _ => Outcome::Skipped,
            };
            let message = if *accepted { format!("accepted: {detail}") } else { detail.clone() };
            let text = texts.get(name).cloned().unwrap_or_default();
            let details = Details { is_located: file.is_some(), text, ..Details::default() };
            let case = Case {
                path: file.clone().unwrap_or_default(),
                line: *line,
                details,
                ..Case::new(group, name, outcome, &word(kind), message)
            };
            suspects.extend(accepted.then(|| case.clone()));
            cases.push(case);
        }
        cases.extend(suite.proving.iter().map(|it| Case::new(group, &it.test, Outcome::Passed, "", "")));
    }
    let files = || {
        record.suites.iter().flat_map(|it| &it.files).filter(|it| it.head.is_some()).map(|it| it.path.clone())
    };
    Page {
        title: format!("probate {}", if record.base.is_some() { "test --against" } else { "compare" }),
        verdict: record.verdict.word().into(),
        outcome: Outcome::of_verdict(record.verdict.word()),
        tally: summary::headline(record),
        caveat: record.caveats.join(" "),
        path: files().next().unwrap_or("comparison.json".into()),
        cases,
        notes: Vec::new(),
        suspects,
    }
}
