//! Searches for inputs on which a call goes wrong, or on which two bundles differ.
//!
//! The judge chooses every input. What the subject says of branches and operands only guides it, and a finding rests
//! on calls that are made as any probe's is. No choice here depends on the time of day, so a seed and a number of
//! calls decide the whole search.
//!
//! | Module | Job |
//! | --- | --- |
//! | `shape`, `lab`, `fresh`, `answer`, `stoppage` | making calls: in batches, or one alone |
//! | `stage`, `atlas` | importing a bundle, plain and traced; its branches |
//! | `grouping`, `opening`, `target` | the calls that a suite makes, and what is known of each |
//! | `claim` | holds an answer to a property |
//! | `corpus`, `explore` | new inputs, by chance and from comparisons |
//! | `suspicion`, `inquiry` | from a suspect input to a shrunk and confirmed finding, once for each cause |
//! | `growth`, `patience` | cost against size; the answers of costly calls |
//! | `worlds`, `history`, `contrast` | other dates, platforms, variables and seeds; earlier calls |
//! | `sightings`, `leads` | what the code tried, and with what input |
//! | `rival` | tells a mutant from its original |
//! | `finding`, `spelling`, `save` | what was found: as a value, for people, and as probes |

pub mod answer;
pub mod atlas;
pub mod claim;
mod contrast;
mod corpus;
mod effects;
mod explore;
pub mod finding;
pub mod fresh;
mod grouping;
mod growth;
mod history;
pub mod inquiry;
pub mod lab;
mod leads;
mod likeness;
mod opening;
mod patience;
mod rival;
pub mod save;
pub mod shape;
pub mod sightings;
pub mod spelling;
mod stage;
mod stoppage;
mod suspicion;
mod target;
mod worlds;

use std::{collections::BTreeSet, io};

use atlas::Atlas;
use finding::Finding;
use lab::Lab;
pub use opening::Setback;
use probate_protocol::bundle::Progress;
pub use rival::Rival;
pub use stage::Quarry;
use stage::Stage;
pub use suspicion::Change;
use target::Target;

use crate::{draw::random::Random, host::Host, suite::search_format::Circumstance};

pub struct Search<'a> {
    pub lab: Lab,
    pub atlas: Atlas<'a>,
    pub findings: Vec<Finding>,
    /// The probes that failed or could not run, and so are not searched from.
    pub setbacks: Vec<Setback>,
    /// Those that the search chose. Shrinking and confirming are not counted.
    pub calls: u64,
    /// Those of them that gave no answer that could be judged.
    pub unobserved: u64,
    /// Whether two calls both returned, and it cannot be said whether they returned the same.
    pub has_incomparable_answers: bool,
    /// Whether it was halted while it looked into something that may be a finding.
    is_undecided: bool,
    most_calls: u64,
    /// For mutants, each of which has only so many steps.
    most_effort: u64,
    random: Random,
    stages: Vec<Stage<'a>>,
    targets: Vec<Target<'a>>,
    /// What the suite allows, and what has been reported.
    settled: BTreeSet<Circumstance>,
    worlds_seen: usize,
    /// How many of the bundle's texts its environment variables have been set to.
    values_set: usize,
    /// The state in which cost is being measured.
    loaded: probate_protocol::bundle::Slot,
    /// For mutants: each stage, and its import that can be patched.
    patchable: Vec<(usize, probate_protocol::bundle::Slot)>,
}

/// One way of searching, with the index of its target.
#[derive(Clone, Copy)]
enum Work {
    Solve(usize),
    Vary(usize),
    Grow(usize),
    Repeat(usize),
    Travel,
    SetVariables,
}

impl Work {
    /// Its share of the effort, and the effort that it may spend before that counts, so that a short search has some of each.
    fn share(self, targets: usize) -> (i64, i64) {
        match self {
            Self::Solve(_) => (30, 0),
            Self::Vary(_) => (40, 0),
            Self::Grow(_) => (14, 4_000_000),
            Self::Repeat(_) => (8, 1_000_000),
            Self::Travel => (8 * targets as i64, 4_000_000),
            Self::SetVariables => (4 * targets as i64, 48_000_000),
        }
    }

    /// How many times over a turn counts. What these find, they nearly always find early.
    fn weariness(self, turns: usize) -> i64 {
        match self {
            Self::Grow(_) => (1 + turns as i64 / 8).min(4),
            Self::Travel => 1 + turns as i64 / 4,
            _ => 1,
        }
    }
}

impl Search<'_> {
    /// Looks for every kind of finding, or in a comparison for differences, until it has made this many more calls
    /// or is halted.
    pub fn hunt(&mut self, host: &mut Host, calls: u64) -> io::Result<()> {
        let all = 0..self.targets.len();
        let mut works: Vec<Work> = all.clone().flat_map(|it| [Work::Solve(it), Work::Vary(it)]).collect();
        if self.targets.iter().all(|it| it.rival.is_none()) {
            works.extend(
                all.flat_map(|it| [Work::Grow(it), Work::Repeat(it)])
                    .chain([Work::Travel, Work::SetVariables]),
            );
        }
        self.work(host, &works, calls, false)
    }

    /// Only builds up the corpus, from which [`Search::tell_apart`] starts.
    pub fn explore(&mut self, host: &mut Host, (calls, steps): (u64, u64)) -> io::Result<()> {
        self.most_effort = self.lab.effort + steps;
        let works: Vec<Work> =
            (0..self.targets.len()).flat_map(|it| [Work::Solve(it), Work::Vary(it)]).collect();
        // Every call counts as decided, so nothing is looked into.
        self.targets.iter_mut().for_each(|it| it.findings = usize::MAX);
        self.work(host, &works, calls, false)
    }

    pub fn has_inputs_to_vary(&self) -> bool {
        self.targets.iter().any(Target::can_vary)
    }

    /// What a hunt that has ended did not get to, or could not see.
    pub fn omission(&self) -> Option<&'static str> {
        if self.is_undecided {
            Some("its time was up while it looked into a suspect input; give it more")
        } else if self.targets.iter().any(|it| it.can_vary() && it.calls == 0) {
            Some("its budget was spent before it had searched every call")
        } else if self.worlds_seen == 0 && self.targets.iter().all(|it| it.rival.is_none()) {
            Some("its budget was spent before it had tried another date or platform")
        } else {
            let is_blind = self.stages.iter().any(|it| it.traced == it.plain);
            is_blind.then_some("a module does not import once it is traced, so no branch guided the search")
        }
    }

    /// Always does the work that is furthest behind its share.
    fn work(
        &mut self,
        host: &mut Host,
        works: &[Work],
        calls: u64,
        stops_at_a_finding: bool,
    ) -> io::Result<()> {
        self.most_calls = self.calls.saturating_add(calls);
        let varied = self.targets.iter().filter(|it| it.can_vary()).count().max(1);
        let mut spent: Vec<i64> = works.iter().map(|it| -it.share(varied).1).collect();
        let (mut turns, known) = (vec![0; works.len()], self.findings.len());
        let is_for_mutants = self.most_effort != u64::MAX;
        self.inquire(host)?;
        while self.room() > 0 && !(stops_at_a_finding && self.findings.len() > known) {
            let open = (0..works.len()).filter(|&at| self.is_worth_doing(works[at], turns[at]));
            // The examples' neighbours come first: the other kinds of work start from what they teach.
            let rank = |at: usize| {
                (turns[at] > 0 || !matches!(works[at], Work::Solve(_)), spent[at] / works[at].share(varied).0)
            };
            let Some(at) = open.min_by_key(|&at| rank(at)) else { break };
            let (before, most_calls) = (self.lab.effort, self.most_calls);
            // A first turn leaves calls for the others. A search for mutants is bounded by effort, and needs no such care.
            if turns[at] == 0 && !is_for_mutants {
                self.most_calls = most_calls.min(self.calls + calls.div_ceil(2 * varied as u64));
            }
            match works[at] {
                Work::Solve(target) => self.solve(host, target)?,
                Work::Vary(target) => self.vary(host, target, turns[at])?,
                Work::Grow(target) => self.grow(host, target)?,
                Work::Repeat(target) => self.repeat(host, target, turns[at])?,
                Work::Travel => self.travel(host)?,
                Work::SetVariables => self.set_variables(host)?,
            }
            self.most_calls = most_calls;
            // Work that found nothing to run has had its turn all the same.
            spent[at] += (self.lab.effort - before).max(100_000) as i64 * works[at].weariness(turns[at]);
            turns[at] += 1;
            self.inquire(host)?;
            if !is_for_mutants {
                self.follow_leads(host)?;
            }
            if !stops_at_a_finding {
                host.progress(Progress::Search { calls: self.calls, findings: self.findings.len() as u64 })?;
            }
        }
        Ok(())
    }

    fn is_worth_doing(&self, work: Work, turns: usize) -> bool {
        match work {
            Work::Solve(at) => self.targets[at].can_vary() && !self.targets[at].corpus.unsolved.is_empty(),
            Work::Vary(at) => self.targets[at].can_vary(),
            Work::Grow(at) => self.targets[at].can_vary() && !self.targets[at].is_slow,
            Work::Repeat(at) => {
                let target = &self.targets[at];
                !self.settled.contains(&Circumstance::History)
                    && !target.has_only_properties
                    && (target.can_vary() && turns < 64 || turns < 2)
            }
            Work::Travel => turns < if self.has_inputs_to_vary() { 200 } else { 8 },
            Work::SetVariables => self.has_values_to_set(),
        }
    }

    /// How many more calls it may make.
    fn room(&self) -> usize {
        let is_over = self.lab.halt.is_some() || self.lab.effort > self.most_effort;
        let left = if is_over { 0 } else { self.most_calls.saturating_sub(self.calls) };
        left.min(1 << 30) as usize
    }
}
