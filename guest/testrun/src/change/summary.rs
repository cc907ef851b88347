//! A comparison in words: what was lost, what was not observed, and what the change proves.

use std::collections::BTreeMap;

use probate_common::wording::{count, shorten};
use probate_protocol::{
    terminal::escape_controls,
    testrun::comparison::{Comparison, Finding, Kind, Outcome, Role, Suite, Verdict, Weight},
};

use super::seen::word;

const SHOWN: usize = 25;
const WIDTH: usize = 300;

/// Rows of one kind, each a name and what is said of it.
pub struct Section {
    pub title: &'static str,
    pub rows: Vec<Row>,
    /// It leaves the verdict as it is, and a reader in a hurry need not see it.
    pub is_aside: bool,
}

pub struct Row {
    pub label: String,
    pub name: String,
    pub detail: String,
}

pub fn headline(record: &Comparison) -> String {
    let open = || record.suites.iter().flat_map(|it| &it.findings).filter(|it| !it.accepted);
    let with = |weight| open().filter(|it| it.weight == weight).count();
    let accepted = record.suites.iter().flat_map(|it| &it.findings).filter(|it| it.accepted).count();
    let proving: usize = record.suites.iter().map(|it| it.proving.len()).sum();
    let mut parts = Vec::new();
    parts.extend((record.verdict == Verdict::Passed && accepted == 0).then(|| "nothing was lost".into()));
    for (number, words) in
        [(with(Weight::Lost), "lost"), (with(Weight::Unobserved), "not observed"), (accepted, "accepted")]
    {
        parts.extend((number > 0).then(|| format!("{number} {words}")));
    }
    let verb = if proving == 1 { "fails" } else { "fail" };
    parts.extend((proving > 0).then(|| format!("{} {verb} without the change", count(proving, "test"))));
    let hunks = record.suites.iter().flat_map(|it| &it.hunks).filter(|it| it.outcome != Outcome::OtherShard);
    let noticed = hunks.clone().filter(|it| it.outcome == Outcome::Noticed).count();
    parts
        .extend(record.asked.hunks.then(|| format!("{noticed} of {} noticed", count(hunks.count(), "hunk"))));
    parts.join(", ")
}

pub fn context(record: &Comparison) -> String {
    let tally = |it: &Suite| format!("{} {}", it.name, it.tally).trim().to_owned();
    let tallies =
        record.suites.iter().filter(|it| !it.tally.is_empty()).map(tally).collect::<Vec<_>>().join("; ");
    let Some(base) = &record.base else { return tallies };
    let stored = if record.suites.iter().flat_map(|it| &it.runs).any(|it| it.stored) {
        ", from a stored receipt"
    } else {
        ""
    };
    let shard = record
        .asked
        .shard
        .map(|(index, count)| format!("; part {index}/{count} of the hunks"))
        .unwrap_or_default();
    let is_same = |it: &Suite| it.files.is_empty() && it.obstacles.is_empty() && it.only_in.is_none();
    let same = if record.suites.iter().all(is_same) { "; no file differs from it" } else { "" };
    format!(
        "Against {} at {}{stored}: {tallies}{shard}{same}",
        base.revision,
        base.commit.chars().take(12).collect::<String>()
    )
}

pub fn sections(record: &Comparison) -> Vec<Section> {
    let row = |label: &str, name: &str, detail: &str| Row {
        label: label.into(),
        name: name.into(),
        detail: detail.into(),
    };
    let rows = |of: &dyn Fn(&Suite) -> Vec<Row>| {
        let labelled = |suite: &Suite| {
            of(suite)
                .into_iter()
                .map(|it| Row { label: format!("{} {}", suite.name, it.label).trim().into(), ..it })
                .collect::<Vec<_>>()
        };
        record.suites.iter().flat_map(labelled).collect::<Vec<_>>()
    };
    let findings = |is_meant: &dyn Fn(&Finding) -> bool| {
        rows(&|suite| {
            suite
                .findings
                .iter()
                .filter(|it| is_meant(it))
                .map(|it| row(&word(it.kind), &it.name, &it.detail))
                .collect()
        })
    };
    let is_open = |it: &Finding, weight| !it.accepted && it.weight == weight;
    let without = |ran| if ran { "" } else { "does not build or load without it" };
    let needed = |suite: &Suite| {
        let hunks = suite.hunks.iter().filter(|it| it.outcome == Outcome::NeededToBuild);
        hunks.map(|it| row("", &format!("{}:{}", it.file, it.line), "")).collect()
    };
    let tests = |suite: &Suite| {
        suite
            .files
            .iter()
            .filter(|it| it.role != Role::Code)
            .map(|it| row(&word(it.change), &it.path, ""))
            .collect()
    };
    let all = [
        ("Lost", false, findings(&|it| is_open(it, Weight::Lost))),
        (
            "Not observed",
            false,
            findings(&|it| is_open(it, Weight::Unobserved) && it.kind != Kind::UnnoticedHunk),
        ),
        (
            "No test notices",
            false,
            findings(&|it| is_open(it, Weight::Unobserved) && it.kind == Kind::UnnoticedHunk),
        ),
        ("Accepted", false, findings(&|it| it.accepted)),
        (
            "Fail without the change",
            false,
            rows(&|suite| suite.proving.iter().map(|it| row("", &it.test, without(it.ran))).collect()),
        ),
        ("Needed to build", true, rows(&needed)),
        (
            "Left out of the hunks",
            true,
            rows(&|suite| suite.without_hunks.iter().map(|it| row("", it, "")).collect()),
        ),
        ("Also seen", true, findings(&|it| is_open(it, Weight::Noted))),
        ("Added", true, rows(&|suite| suite.added.iter().map(|it| row("", it, "")).collect())),
        (
            "Moved or renamed",
            true,
            rows(&|suite| {
                suite.moved.iter().map(|it| row("", &it.from, &format!("is now {}", it.to))).collect()
            }),
        ),
        ("Changed tests and settings", true, rows(&tests)),
        (
            "Acceptances that were not needed",
            true,
            record.unused_acceptances.iter().map(|it| row("", it, "")).collect(),
        ),
    ];
    all.into_iter()
        .filter(|it| !it.2.is_empty())
        .map(|(title, is_aside, rows)| Section { title, rows, is_aside })
        .collect()
}

/// `texts` say why tests failed, by their names.
pub fn write(record: &Comparison, texts: &BTreeMap<String, String>) -> String {
    let mut lines = vec![format!("{}: {}", record.verdict.word(), headline(record))];
    lines.extend(Some(context(record)).filter(|it| !it.is_empty()).map(|it| format!("  {it}")));
    for Section { title, rows, .. } in sections(record) {
        lines.push(format!("  {title}:"));
        for Row { label, name, detail } in rows.iter().take(SHOWN) {
            let said = format!("{label} {name}{}{detail}", if detail.is_empty() { "" } else { ": " });
            lines.push(format!("    {}", said.trim_start()));
            let text = texts
                .get(name)
                .filter(|_| title == "Lost")
                .and_then(|it| it.lines().find(|line| !line.trim().is_empty()));
            lines.extend(text.map(|line| format!("      | {}", shorten(line, WIDTH))));
        }
        lines.extend(
            (rows.len() > SHOWN).then(|| format!("    and {} more; the record has all", rows.len() - SHOWN)),
        );
    }
    let can_be_accepted = |it: &Finding| {
        !it.accepted && it.weight != Weight::Noted && !matches!(it.kind, Kind::NotCompared | Kind::Failing)
    };
    if record.suites.iter().flat_map(|it| &it.findings).any(can_be_accepted) {
        lines.push("  If that is intended, a reviewer accepts each with --accept NAME, or a whole file with --accept FILE.".into());
    }
    lines.iter().map(|line| escape_controls(line) + "\n").collect()
}
