//! One row for each bundle of a list, and their verdict together.

use probate_common::{
    Authority, False, Status,
    wording::{count, labelled, shorten},
};
use probate_protocol::{
    Sha256,
    bundle::{Line, MANIFEST, RelativePath, Tone},
    ci::{Flags, Location, Shard},
    exit::Exit,
};
use serde::{Deserialize, Serialize};

use super::{
    list::Name,
    reports::{self, Case, Outcome, Page},
};
use crate::stored::Record;

pub const FORMAT: &str = "probate_summary_v1";

/// Of one bundle. Its own records hold the rest, so a row stays small however bad the bundle is.
const FAULTS_KEPT: usize = 10;
/// Bundles that did not pass, on the terminal.
const SHOWN: usize = 100;
const REFUSED: &str =
    "the bundle, its suite or a flag was refused, and nothing was checked; standard error says why";
const ANTI_CLAIM: &str =
    "A pass covers each suite's own calls only: a validator written to recognise them would pass too.";

/// In order of rank. A bundle that was never checked outranks every verdict.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Pass,
    Incomplete,
    Blocked,
    Refused,
}

impl Standing {
    pub fn exit(self) -> Exit {
        match self {
            Self::Pass => Exit::Pass,
            Self::Incomplete => Exit::Incomplete,
            Self::Blocked => Exit::Blocked,
            Self::Refused => Exit::Refused,
        }
    }

    fn shown(self) -> (&'static str, Tone, Outcome) {
        match self {
            Self::Pass => ("pass", Tone::Good, Outcome::Passed),
            Self::Incomplete => ("incomplete", Tone::Unsure, Outcome::Unobserved),
            Self::Blocked => ("blocked", Tone::Bad, Outcome::Failed),
            Self::Refused => ("refused", Tone::Bad, Outcome::Unobserved),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Summary {
    schema_version: String,
    pub status: Standing,
    /// Of the whole list, of which this may be one shard.
    pub list_sha256: Sha256,
    pub list_length: usize,
    pub shard: Shard,
    /// Absent in the first release.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flags: Option<Flags>,
    counts: Counts,
    /// What keeps merged shards from making a whole.
    pub gaps: Vec<String>,
    pub bundles: Vec<Row>,
    anti_claim: String,
    #[serde(skip_deserializing)]
    body_in_receipt: False,
    #[serde(skip_deserializing)]
    authority_floor: Authority,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Counts {
    bundles: usize,
    pass: usize,
    incomplete: usize,
    blocked: usize,
    refused: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Row {
    #[serde(flatten)]
    pub name: Name,
    status: Standing,
    bundle_digest: Option<Sha256>,
    pub suite_digest: Option<Sha256>,
    /// One for each `--with` that was read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub with_digests: Vec<Sha256>,
    /// The file of the repository that stands for this check. Absent in the first release.
    path: Option<String>,
    /// The folder beneath `--out`.
    records: RelativePath,
    probes: usize,
    probes_passed: usize,
    probes_excluded: usize,
    fault_count: usize,
    faults: Vec<Case>,
}

impl Row {
    /// Without a record, the bundle was refused.
    pub fn new(name: Name, records: RelativePath, location: &Location, record: Option<Record>) -> Self {
        let probes = || record.iter().flat_map(Record::probes);
        let cases = record.iter().flat_map(|record| Page::of_result(&name.bundle, location, record).cases);
        let mut faults: Vec<_> = cases.filter(|case| case.outcome.is_fault()).collect();
        let fault_count = faults.len();
        faults.sort_by_key(|case| case.outcome != Outcome::Failed);
        faults.truncate(FAULTS_KEPT);
        faults.shrink_to_fit();
        faults
            .iter_mut()
            .filter(|case| case.path.is_empty())
            .for_each(|case| case.path = reports::anchor(&name.bundle, location));
        Self {
            status: record.as_ref().map_or(Standing::Refused, |record| match record.header.status {
                Status::Pass => Standing::Pass,
                Status::Incomplete => Standing::Incomplete,
                Status::Blocked => Standing::Blocked,
            }),
            bundle_digest: record.as_ref().and_then(|record| record.digests.bundle),
            suite_digest: record.as_ref().map(|record| record.digests.suite),
            with_digests: record.as_ref().map(|record| record.digests.with.clone()).unwrap_or_default(),
            path: Some(reports::anchor(&name.bundle, location)),
            probes: probes().count(),
            probes_passed: probes().filter(|probe| probe.status == "pass").count(),
            probes_excluded: probes().filter(|probe| probe.status == "excluded").count(),
            name,
            records,
            fault_count,
            faults,
        }
    }

    fn path(&self) -> String {
        self.path.clone().unwrap_or_else(|| format!("{}/{MANIFEST}", self.name.bundle))
    }

    fn tally(&self) -> String {
        if self.status == Standing::Refused {
            return REFUSED.into();
        }
        format!(
            "{} of {} passed, {} excluded",
            self.probes_passed,
            count(self.probes, "probe"),
            self.probes_excluded
        )
    }
}

impl Summary {
    pub fn new(list_sha256: Sha256, list_length: usize, shard: Shard) -> Self {
        Self {
            schema_version: FORMAT.into(),
            status: Standing::Refused,
            list_sha256,
            list_length,
            shard,
            flags: None,
            counts: Counts::default(),
            gaps: Vec::new(),
            bundles: Vec::new(),
            anti_claim: ANTI_CLAIM.into(),
            body_in_receipt: False,
            authority_floor: Authority::default(),
        }
    }

    /// Orders the rows, and draws the counts and the status from them.
    pub fn finish(mut self) -> Self {
        self.bundles.sort_by(|a, b| a.name.cmp(&b.name));
        (self.status, self.counts) = self.totals();
        self
    }

    pub fn adds_up(&self) -> bool {
        let (status, counts) = self.totals();
        let is_whole = |row: &Row| row.status != Standing::Pass || row.fault_count + row.faults.len() == 0;
        status == self.status && counts == self.counts && self.bundles.iter().all(is_whole)
    }

    fn totals(&self) -> (Standing, Counts) {
        let with = |status| self.bundles.iter().filter(|row| row.status == status).count();
        let floor = if self.gaps.is_empty() { Standing::Pass } else { Standing::Blocked };
        let counts = Counts {
            bundles: self.bundles.len(),
            pass: with(Standing::Pass),
            incomplete: with(Standing::Incomplete),
            blocked: with(Standing::Blocked),
            refused: with(Standing::Refused),
        };
        (self.bundles.iter().map(|row| row.status).fold(floor, Standing::max), counts)
    }

    fn tally(&self) -> String {
        let Counts { bundles, pass, incomplete, blocked, refused } = self.counts;
        let Shard { index, count: shards } = self.shard;
        let shard = if shards > 1 {
            format!(" (shard {index}/{shards} of {})", self.list_length)
        } else {
            String::new()
        };
        let excluded: usize = self.bundles.iter().fold(0, |sum, row| row.probes_excluded.saturating_add(sum));
        let excluded =
            if excluded > 0 { format!("; {} excluded", count(excluded, "probe")) } else { String::new() };
        let bundles = count(bundles, "bundle");
        format!(
            "{bundles}{shard}: {pass} passed, {blocked} blocked, {incomplete} incomplete, {refused} refused{excluded}"
        )
    }

    pub fn lines(&self) -> Vec<Line> {
        let mut lines = Vec::new();
        let mut faulty = self.bundles.iter().filter(|row| row.status != Standing::Pass);
        for row in faulty.by_ref().take(SHOWN) {
            let (word, tone, _) = row.status.shown();
            lines.push(labelled(tone, word, format!("{}: {}", row.name, row.tally())));
            let first =
                row.faults.first().map(|case| format!("{}: {}", case.name, shorten(&case.message, 200)));
            lines.extend(first.map(|text| labelled(Tone::Plain, "", text)));
        }
        if let more @ 1.. = faulty.count() {
            lines.push(labelled(
                Tone::Plain,
                "",
                format!("and {more} more that did not pass; --json lists all"),
            ));
        }
        lines.extend(self.gaps.iter().take(SHOWN).map(|gap| labelled(Tone::Bad, "merge", gap)));
        let (word, tone, _) = self.status.shown();
        lines.push(labelled(tone, word, self.tally()));
        lines
    }

    pub fn page(&self) -> Page {
        let mut cases = Vec::new();
        for row in &self.bundles {
            let (word, _, outcome) = row.status.shown();
            let group = row.name.to_string();
            let message = format!("{word}: {}", row.tally());
            cases.push(Case {
                path: row.path(),
                ..Case::new(&group, "verdict", outcome, "PROBATE_BUNDLE_NOT_PASSED", message)
            });
            cases.extend(row.faults.iter().map(|fault| Case { group: group.clone(), ..fault.clone() }));
        }
        cases.extend(
            self.gaps.iter().map(|gap| Case::new("merge", gap, Outcome::Failed, "PROBATE_MERGE_GAP", gap)),
        );
        let (verdict, _, outcome) = self.status.shown();
        let (title, caveat) = ("probate check".into(), self.anti_claim.clone());
        Page {
            notes: Vec::new(),
            suspects: Vec::new(),
            title,
            verdict: verdict.into(),
            outcome,
            tally: self.tally(),
            caveat,
            path: self.bundles.first().map_or_else(|| "summary.json".into(), Row::path),
            cases,
        }
    }
}

pub fn refusal(name: &Name, why: &str) -> Line {
    let is_pair = name.bundle.contains(' ') && name.bundle.ends_with(".toml");
    let hint = if is_pair { "; in a list, a tab parts the bundle from its suite" } else { "" };
    labelled(Tone::Bad, "refused", format!("{name}: {}{hint}", why.replace('\n', " ")))
}
