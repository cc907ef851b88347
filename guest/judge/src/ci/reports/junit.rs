//! JUnit XML: a suite for each group.

use std::collections::BTreeMap;

use probate_protocol::terminal::escape_controls;

use super::page::{Case, Outcome, Page};

pub fn render(page: &Page, cases: &[&Case]) -> String {
    let mut groups: BTreeMap<&str, Vec<&Case>> = BTreeMap::new();
    cases.iter().for_each(|case| groups.entry(&case.group).or_default().push(case));
    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    xml += &format!("<testsuites name=\"{}\" {}>\n", text(&page.title), counters(cases));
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
        "tests=\"{}\" failures=\"{}\" errors=\"{}\"",
        cases.len(),
        with(Outcome::Failed),
        with(Outcome::Unobserved)
    )
}

fn case(case: &Case) -> String {
    let start = format!("    <testcase classname=\"{}\" name=\"{}\"", text(&case.group), text(&case.name));
    let (code, message) = (text(&case.code), text(&case.message));
    // Some readers show the attribute, and others the body.
    let fault = |tag| format!("<{tag} type=\"{code}\" message=\"{message}\">{message}</{tag}>");
    let inner = match case.outcome {
        Outcome::Passed => return start + "/>\n",
        Outcome::Failed => fault("failure"),
        Outcome::Unobserved => fault("error"),
        Outcome::Skipped => format!("<skipped message=\"{message}\"/>"),
    };
    format!("{start}>{inner}</testcase>\n")
}

/// XML 1.0 cannot hold control characters, U+FFFE or U+FFFF, even as references.
fn text(raw: &str) -> String {
    quick_xml::escape::escape(
        escape_controls(raw).replace('\u{fffe}', "\\u{fffe}").replace('\u{ffff}', "\\u{ffff}"),
    )
    .into()
}
