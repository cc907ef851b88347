//! JUnit XML: a suite for each group.

use std::collections::BTreeMap;

use probate_protocol::terminal::escape_controls;

use super::page::{Case, Outcome, Page};

pub fn render(page: &Page, cases: &[&Case]) -> String {
    let mut groups: BTreeMap<&str, Vec<&Case>> = BTreeMap::new();
    cases.iter().for_each(|case| groups.entry(&case.group).or_default().push(case));
    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    xml += &format!("<testsuites name=\"{}\" {}>\n", text(&page.title), counters(cases));
    let suspects = page.suspects.iter().map(|case| ("suspect", &case.name));
    let notes: Vec<_> = page
        .notes
        .iter()
        .map(|(label, text)| (*label, text))
        .filter(|it| it.0 != "commit")
        .chain(suspects)
        .collect();
    if !notes.is_empty() {
        // A suite of their own, so that the counts stay the runner's.
        let said: Vec<_> = notes.iter().map(|(label, note)| format!("{label}: {}", text(note))).collect();
        xml += &format!("  <testsuite name=\"probate\" {} skipped=\"0\">\n", counters(&[]));
        xml += &format!("    {}\n", properties(notes.iter().map(|(label, note)| (*label, note.as_str()))));
        xml += &format!("    <system-out>{}</system-out>\n  </testsuite>\n", said.join("\n"));
    }
    for (group, cases) in groups {
        let skipped = cases.iter().filter(|case| case.outcome == Outcome::Skipped).count();
        xml +=
            &format!("  <testsuite name=\"{}\" {} skipped=\"{skipped}\">\n", text(group), counters(&cases));
        xml.extend(cases.into_iter().map(case));
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}

fn counters(cases: &[&Case]) -> String {
    let with = |outcome| cases.iter().filter(|case| case.outcome == outcome).count();
    format!(
        "tests=\"{}\" failures=\"{}\" errors=\"{}\"{}",
        cases.len(),
        with(Outcome::Failed),
        with(Outcome::Unobserved),
        time(cases.iter().filter_map(|case| case.details.seconds).reduce(|sum, seconds| sum + seconds))
    )
}

fn time(seconds: Option<f64>) -> String {
    seconds.map(|seconds| format!(" time=\"{seconds:.3}\"")).unwrap_or_default()
}

fn properties<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let each: String =
        pairs.map(|(name, value)| format!("<property name=\"{name}\" value=\"{}\"/>", text(value))).collect();
    if each.is_empty() { each } else { format!("<properties>{each}</properties>") }
}

fn case(case: &Case) -> String {
    let details = &case.details;
    let mut start =
        format!("    <testcase classname=\"{}\" name=\"{}\"", text(&case.group), text(&case.name));
    if details.is_located {
        start += &format!(" file=\"{}\"", text(&case.path));
        start.extend(case.line.map(|line| format!(" line=\"{line}\"")));
    }
    start += &time(details.seconds);
    let (code, message) = (text(&case.code), text(&case.message));
    let body =
        details.text.lines().map(|line| text(&line.replace('\t', "    "))).collect::<Vec<_>>().join("\n");
    // Some readers show the attribute, and others the body.
    let body = if body.is_empty() { &message } else { &body };
    let fault = |tag| format!("<{tag} type=\"{code}\" message=\"{message}\">{body}</{tag}>");
    let kind = details.failure_kind.as_deref().map(|kind| ("failureKind", kind));
    let inner =
        properties(kind.into_iter().chain(details.failed_as_expected.then_some(("expectedFailure", "true"))))
            + &match case.outcome {
                Outcome::Passed => String::new(),
                Outcome::Failed => fault("failure"),
                Outcome::Unobserved => fault("error"),
                Outcome::Skipped => format!("<skipped message=\"{message}\"/>"),
            };
    if inner.is_empty() { start + "/>\n" } else { format!("{start}>{inner}</testcase>\n") }
}

/// XML 1.0 cannot hold control characters, U+FFFE or U+FFFF, even as references.
fn text(raw: &str) -> String {
    quick_xml::escape::escape(
        escape_controls(raw).replace('\u{fffe}', "\\u{fffe}").replace('\u{ffff}', "\\u{ffff}"),
    )
    .into()
}
