//! The one verdict of many runs: for people, for machines and for CI.

use std::collections::BTreeSet;

use probate_common::{Authority, json, wording::labelled};
use probate_protocol::{
    Sha256,
    bundle::{Files, Line, Output, Report, Tone},
    evidence::{Join, Purpose},
    exit::Exit,
    testrun::command::Suite,
};
use serde::Serialize;

use super::{ledger::Ledger, receipt::Tested};
use crate::{
    ci::reports::{Case, Outcome, Page, Texts, tally},
    stored::{Commit, Suspect},
};

/// Lines of one kind on the terminal.
const SHOWN: usize = 25;

/// One verified run.
pub struct Part {
    pub label: String,
    /// Both are empty without a `probate.toml`.
    pub suite: String,
    pub folder: String,
    pub tested: Tested,
}

#[derive(Serialize)]
struct Summary {
    schema_version: &'static str,
    verdict: &'static str,
    tally: String,
    commit: Option<Commit>,
    runs: Vec<Row>,
    /// Why the runs do not make a whole.
    gaps: Vec<String>,
    narrowed: BTreeSet<String>,
    suspects: BTreeSet<Suspect>,
    authority_floor: Authority,
}

#[derive(Serialize)]
struct Row {
    name: String,
    runner: String,
    verdict: String,
    tally: String,
    receipt_sha256: Sha256,
}

pub struct Joined<'a> {
    summary: Summary,
    parts: Vec<Part>,
    join: &'a Join,
}

impl Part {
    fn states(&self) -> impl Iterator<Item = &str> {
        self.tested.receipt.observation.tests.iter().map(|test| test.state.as_str())
    }

    fn of_suite(&self, text: &str) -> String {
        if self.suite.is_empty() { text.into() } else { format!("{}: {text}", self.suite) }
    }
}

impl<'a> Joined<'a> {
    pub fn new(parts: Vec<Part>, ledger: &Ledger, join: &'a Join) -> Self {
        let gaps: Vec<_> = ledger.faults_in_words().collect();
        let has = |verdict| parts.iter().any(|part| part.tested.receipt.verdict == verdict);
        let is_merge = join.purpose == Purpose::Merge;
        let verdict = if has("FAILED") || is_merge && !gaps.is_empty() || ledger.exit() == Exit::Blocked {
            "FAILED"
        } else if has("FLAKY") {
            "FLAKY"
        } else if has("UNKNOWN") || !gaps.is_empty() || parts.is_empty() {
            "UNKNOWN"
        } else {
            "PASSED"
        };
        let (mut narrowed, mut suspects) = (BTreeSet::new(), BTreeSet::new());
        for part in &parts {
            let observation = &part.tested.receipt.observation;
            let runner = part.tested.plan.request.part().map(|it| it.narrowing());
            let stays = |how: &&String| {
                !(is_merge && how.starts_with("shard ")
                    || !part.suite.is_empty() && runner.as_ref() == Some(how))
            };
            narrowed.extend(observation.narrowed.iter().filter(stays).map(|how| part.of_suite(how)));
            let folder = std::path::Path::new(&part.folder);
            suspects.extend(
                observation
                    .suspects
                    .iter()
                    .map(|it| Suspect { file: folder.join(&it.file).display().to_string(), ..it.clone() }),
            );
        }
        let mut commits = parts.iter().map(|part| part.tested.receipt.commit.clone());
        let commit = commits.next().flatten().and_then(|first| {
            commits.try_fold(first, |all, next| {
                next.filter(|it| it.id == all.id)
                    .map(|it| Commit { tree_differs: all.tree_differs || it.tree_differs, ..all })
            })
        });
        let row = |part: &Part| Row {
            name: part.label.clone(),
            runner: part.tested.receipt.runner.clone(),
            verdict: part.tested.receipt.verdict.clone(),
            tally: tally(part.states()),
            receipt_sha256: part.tested.receipt_sha256,
        };
        let summary = Summary {
            schema_version: "probate_summary_tests_v1",
            verdict,
            tally: tally(parts.iter().flat_map(Part::states)),
            commit,
            runs: parts.iter().map(row).collect(),
            gaps,
            narrowed,
            suspects,
            authority_floor: Authority::default(),
        };
        Self { summary, parts, join }
    }

    /// The report, the summary's JSON, and then each format.
    pub fn conclude(&self, as_json: bool) -> (Report, Vec<String>) {
        let document = json::pretty(&self.summary);
        let stdout = if as_json { Output::Document(document.clone()) } else { Output::Lines(self.lines()) };
        let exit = match Outcome::of_verdict(self.summary.verdict) {
            Outcome::Passed => Exit::Pass,
            Outcome::Failed => Exit::Blocked,
            _ => Exit::Incomplete,
        };
        let page = (!self.join.formats.is_empty()).then(|| self.page());
        let formats =
            page.iter().flat_map(|page| self.join.formats.iter().map(|format| page.render(*format)));
        (
            Report { exit, stdout, stderr: Vec::new(), files: Files::None },
            [document].into_iter().chain(formats).collect(),
        )
    }

    fn lines(&self) -> Vec<Line> {
        let Summary { verdict, tally, commit, runs, gaps, narrowed, suspects, .. } = &self.summary;
        let tone = |verdict: &str| match Outcome::of_verdict(verdict) {
            Outcome::Passed => Tone::Good,
            Outcome::Failed => Tone::Bad,
            _ => Tone::Unsure,
        };
        let mut lines: Vec<_> = runs
            .iter()
            .map(|it| labelled(tone(&it.verdict), &it.verdict, format!("{}: {}", it.name, it.tally)))
            .collect();
        let failed = self.parts.iter().flat_map(|part| {
            part.tested
                .receipt
                .observation
                .tests
                .iter()
                .filter(|it| it.failure_kind.is_some())
                .map(|it| part.of_suite(&it.id))
        });
        lines.extend(failed.take(SHOWN).map(|id| labelled(Tone::Bad, "failed", id)));
        lines.extend(gaps.iter().take(SHOWN).map(|gap| labelled(Tone::Bad, "gap", gap)));
        lines.extend(suspects.iter().take(SHOWN).map(|it| labelled(Tone::Unsure, "suspect", it.to_string())));
        lines.extend(narrowed.iter().take(SHOWN).map(|how| labelled(Tone::Unsure, "narrowed", how)));
        lines.extend(commit.iter().map(|it| labelled(Tone::Faint, "commit", it.to_string())));
        lines.push(vec![(tone(verdict), format!("{verdict}:")), (Tone::Plain, format!(" {tally}"))]);
        lines
    }

    fn page(&self) -> Page {
        let summary = &self.summary;
        let gap = |gap: &String| Case::new("merge", gap, Outcome::Failed, "PROBATE_MERGE_GAP", gap);
        let narrowed = summary.narrowed.iter().map(|how| ("narrowed", how.clone()));
        let is_typed = |it: &Part| {
            it.suite.split('+').next() == Some(Suite::TYPED) && it.tested.plan.request.part().is_some()
        };
        let command = match self.join.purpose {
            Purpose::Merge => "merge",
            _ if self.parts.iter().all(is_typed) => "test",
            _ => "test --all",
        };
        let mut whole = Page {
            title: format!("probate {command}"),
            verdict: summary.verdict.into(),
            outcome: Outcome::of_verdict(summary.verdict),
            tally: summary.tally.clone(),
            caveat: String::new(),
            path: String::new(),
            cases: summary.gaps.iter().map(gap).collect(),
            notes: narrowed.chain(summary.commit.iter().map(|it| ("commit", it.to_string()))).collect(),
            suspects: Vec::new(),
        };
        let mut suspected = BTreeSet::new();
        for part in &self.parts {
            let (Tested { receipt, plan, rejudged, .. }, none) = (&part.tested, Texts::new());
            let mut page =
                Page::of_receipt("", receipt, if self.join.failure_text { &rejudged.texts } else { &none });
            page.locate_in_project(&plan.request, &part.folder);
            whole.cases.extend(
                page.cases.into_iter().map(|case| Case { group: part.of_suite(&case.group), ..case }),
            );
            whole
                .suspects
                .extend(page.suspects.into_iter().filter(|it| suspected.insert(part.of_suite(&it.name))));
            (whole.caveat, whole.path) = (page.caveat, page.path);
        }
        whole
    }
}
