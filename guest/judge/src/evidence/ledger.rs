//! What a verification found, and how it is printed.

use probate_common::{Authority, json, wording::labelled};
use probate_protocol::{
    Sha256,
    bundle::{Files, Line, Output, Report, Tone},
    evidence::Job,
    exit::Exit,
};
use serde::Serialize;

use super::linked::Link;

/// Lines of one kind on the terminal. `--json` has them all.
const SHOWN: usize = 25;

const UNSIGNED: &str =
    "Unsigned evidence shows consistency, not origin: anyone can write a set that agrees with itself.";
const SIGNED: &str =
    "A signature shows who vouches for the result. It grants nothing, and the run is not repeated.";

#[derive(Default, Serialize)]
pub struct Ledger {
    /// What each file says of itself, whether or not that holds.
    recorded: Vec<Recorded>,
    holds: Vec<String>,
    differences: Vec<String>,
    absent: Vec<String>,
    notes: Vec<String>,
    /// How a test run was kept to a part of its suite.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub narrowed: Vec<String>,
    /// What a sign-off says that it is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digests: Option<Digests>,
    /// Null unless a sign-off and a receipt were both given.
    pub link: Option<Link>,
    /// Whether a signature was checked, and fits the key.
    pub signed: bool,
}

#[derive(Serialize)]
pub struct Digests {
    pub bundle: Option<Sha256>,
    pub with: Vec<Sha256>,
}

#[derive(Serialize)]
struct Recorded {
    kind: &'static str,
    verdict: String,
}

#[derive(Serialize)]
struct Verification<'a> {
    schema_version: &'static str,
    status: &'static str,
    #[serde(flatten)]
    ledger: &'a Ledger,
    anti_claim: &'static str,
    authority_floor: Authority,
}

impl Ledger {
    /// Notes a file's own verdict, which is a difference only if a pass is demanded.
    pub fn verdict(&mut self, kind: &'static str, verdict: &str, must_pass: bool) {
        if must_pass && !matches!(verdict, "PASSED" | "pass") {
            self.differs(format!("a pass is required, and the verdict of the {kind} is {verdict}"));
        }
        self.recorded.push(Recorded { kind, verdict: verdict.into() });
    }

    pub fn holds(&mut self, text: impl Into<String>) {
        self.holds.push(text.into());
    }

    pub fn differs(&mut self, text: impl Into<String>) {
        self.differences.push(text.into());
    }

    pub fn was_added(&mut self, name: &str) {
        self.differs(format!("--root: {name} was not there, or not pinned, when the tests ran"));
    }

    pub fn lacks(&mut self, text: impl Into<String>) {
        self.absent.push(text.into());
    }

    pub fn note(&mut self, text: impl Into<String>) {
        self.notes.push(text.into());
    }

    /// Takes over the sentences of a step that kept its own.
    pub fn absorb(&mut self, other: Self) {
        self.holds.extend(other.holds);
        self.differences.extend(other.differences);
        self.absent.extend(other.absent);
        self.notes.extend(other.notes);
    }

    /// Takes over what was found of one run among many.
    pub fn absorb_run(&mut self, name: &str, other: Self) {
        let named = |texts: Vec<String>| texts.into_iter().map(|text| format!("{name}: {text}"));
        self.recorded.extend(other.recorded);
        self.holds.extend(named(other.holds));
        self.differences.extend(named(other.differences));
        self.absent.extend(named(other.absent));
        self.notes.extend(named(other.notes));
        self.narrowed.extend(named(other.narrowed));
    }

    /// The same for a run of a comparison. Its verdict is not the comparison's, and of most only faults are news.
    pub fn absorb_compared(&mut self, name: &str, other: Self, is_head: bool) {
        let Self { differences, absent, .. } = &other;
        let faults = Self { differences: differences.clone(), absent: absent.clone(), ..Self::default() };
        self.absorb_run(name, if is_head { Self { recorded: Vec::new(), ..other } } else { faults });
    }

    pub fn faults_in_words(&self) -> impl Iterator<Item = String> {
        self.differences.iter().cloned().chain(self.absent.iter().map(|what| format!("absent: {what}")))
    }

    /// A step compares this before and after, to learn whether it found anything.
    pub fn faults(&self) -> usize {
        self.differences.len() + self.absent.len()
    }

    /// Nothing is verified by default: something must have been seen to hold.
    pub fn exit(&self) -> Exit {
        if !self.differences.is_empty() {
            Exit::Blocked
        } else if !self.absent.is_empty() || self.holds.is_empty() {
            Exit::Incomplete
        } else {
            Exit::Pass
        }
    }

    pub fn report(&self, job: &Job) -> Report {
        let exit = self.exit();
        let (tone, status) = match exit {
            Exit::Pass => (Tone::Good, "verified"),
            Exit::Incomplete => (Tone::Unsure, "incomplete"),
            _ => (Tone::Bad, "blocked"),
        };
        let anti_claim = if self.signed { SIGNED } else { UNSIGNED };
        let stdout = if job.json {
            let (schema_version, authority_floor) = ("probate_verification_v1", Authority::default());
            let document = Verification { schema_version, status, ledger: self, anti_claim, authority_floor };
            Output::Document(json::pretty(&document))
        } else {
            let mut lines = section(Tone::Good, "holds", &self.holds);
            lines.extend(section(Tone::Bad, "differs", &self.differences));
            lines.extend(section(Tone::Unsure, "absent", &self.absent));
            lines.extend(section(Tone::Faint, "note", &self.notes));
            lines
                .extend((!job.sign && exit == Exit::Pass).then(|| labelled(Tone::Faint, "note", anti_claim)));
            lines.push(labelled(tone, status, self.last_words(job.sign)));
            Output::Lines(lines)
        };
        Report { exit, stdout, stderr: Vec::new(), files: Files::None }
    }

    fn last_words(&self, was_to_sign: bool) -> String {
        let unsigned = if was_to_sign { ", and nothing was signed" } else { "" };
        match self.exit() {
            Exit::Pass => {
                let verdict = |it: &Recorded| format!("the verdict of the {} is {}", it.kind, it.verdict);
                self.recorded.iter().map(verdict).collect::<Vec<_>>().join("; ")
                    + if self.narrowed.is_empty() { "" } else { ", for a narrowed run" }
            }
            Exit::Incomplete => format!("some of the evidence is absent{unsigned}"),
            _ => format!("this does not verify{unsigned}"),
        }
    }
}

fn section(tone: Tone, label: &str, texts: &[String]) -> Vec<Line> {
    let mut lines: Vec<_> = texts.iter().take(SHOWN).map(|text| labelled(tone, label, text)).collect();
    if texts.len() > SHOWN {
        lines.push(labelled(tone, label, format!("and {} more; --json lists all", texts.len() - SHOWN)));
    }
    lines
}
