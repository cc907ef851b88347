//! Begins a search: imports the bundle, runs the suite's own probes, and learns from them what is usual.

use std::{collections::HashSet, io};

use probate_common::Stop;
use probate_protocol::{
    bundle::{Begin, Run, Seed},
    subject::{Origin, Request, Step},
};
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Search,
    answer::Stance,
    atlas::Atlas,
    claim::Bound,
    corpus::Corpus,
    grouping::{Family, families, is_a_call},
    lab::{Lab, Lot},
    shape::{Shape, Side},
    sightings::Occasion,
    stage::{Quarry, Stage, halted},
    target::{Seat, Target},
};
use crate::{
    draw::{
        characters::kinds,
        input::{self, Input},
        random::Random,
        tree,
    },
    host::{BATCH, Evidence, Host},
    live::verdict::Verdict,
    records::result::ProbeStatus,
    suite::{Claim, Probe, Suite},
};

/// A call may take this many times an example's steps, and never has fewer than this.
const LIMIT_FACTOR: u64 = 50;
const LEAST_LIMIT: u64 = 2_000_000;
/// For a call that may have to load all that the bundle needs.
pub const FIRST_CALL_LIMIT: u64 = 5_000_000_000;
const MAX_TARGETS: usize = 256;

/// A probe of the suite that failed, or that could not run.
#[derive(Serialize, JsonSchema)]
pub struct Setback {
    pub id: String,
    pub status: ProbeStatus,
    pub reason: String,
}

impl<'a> Search<'a> {
    /// `probes` are those to start from. With `newer`, it looks for differences from that bundle, and holds neither
    /// to any expectation.
    pub fn open(
        host: &mut Host,
        quarry: Quarry<'a>,
        newer: Option<Quarry<'a>>,
        probes: impl IntoIterator<Item = &'a Probe>,
        seed: &Seed,
    ) -> Result<Self, Stop> {
        let mut search = Self {
            lab: Lab::default(),
            atlas: Atlas::new(),
            findings: Vec::new(),
            setbacks: Vec::new(),
            calls: 0,
            unobserved: 0,
            has_incomparable_answers: false,
            is_undecided: false,
            most_calls: 0,
            most_effort: u64::MAX,
            random: Random::new(seed, "search"),
            stages: Vec::new(),
            targets: Vec::new(),
            settled: quarry.suite.allowed.clone(),
            worlds_seen: 0,
            values_set: 0,
            patchable: Vec::new(),
            loaded: host.new_slot(),
        };
        let mut probes: Vec<&Probe> = probes.into_iter().filter(|it| is_a_call(it)).collect();
        probes.sort_by_key(|it| &it.module);
        for group in probes.chunk_by(|a, b| a.module == b.module) {
            search.open_module(host, quarry, newer, group)?;
        }
        Ok(search)
    }

    fn set_back(&mut self, probes: &[&Probe], verdict: &Verdict, prefix: &str) {
        let reason = format!("{prefix}{}", verdict.reason.as_deref().unwrap_or_default());
        self.setbacks.extend(probes.iter().map(|it| Setback {
            id: it.id.clone(),
            status: verdict.status,
            reason: reason.clone(),
        }));
    }

    fn open_module(
        &mut self,
        host: &mut Host,
        quarry: Quarry<'a>,
        newer: Option<Quarry<'a>>,
        probes: &[&'a Probe],
    ) -> Result<(), Stop> {
        let (suite, module, first) = (quarry.suite, &probes[0].module, self.stages.len());
        let mut failed = HashSet::new();
        let bundles = match newer {
            Some(newer) => {
                vec![(quarry, module, Some("old")), (newer, suite.newer_module(module), Some("new"))]
            }
            None => vec![(quarry, module, None)],
        };
        for (quarry, module, label) in bundles {
            let mut stage = match Stage::open(host, &mut self.lab, quarry, module, label)? {
                Ok(stage) => stage,
                Err(verdict) => {
                    self.set_back(
                        probes,
                        &verdict,
                        &label.map(|it| format!("in the {it} bundle, ")).unwrap_or_default(),
                    );
                    return Ok(());
                }
            };
            for (probe, verdict) in self.run_examples(host, &mut stage, probes, label)? {
                let is_missing = verdict.seen.is_none()
                    && verdict.witness.as_ref().is_none_or(|it| it.refused_writes == 0);
                if label.is_none() || is_missing {
                    self.set_back(
                        &[probe],
                        &verdict,
                        &label.map(|it| format!("in the {it} bundle, ")).unwrap_or_default(),
                    );
                    failed.insert(&probe.id);
                }
            }
            let has_trees = probes.iter().any(|it| !it.mounts.is_empty());
            stage.trace(host, &mut self.lab, &mut self.atlas, has_trees)?;
            self.stages.push(stage);
        }
        for family in families(suite, probes.iter().copied()) {
            if self.targets.len() == MAX_TARGETS {
                let why = format!(
                    "a search takes at most {MAX_TARGETS} calls that differ in more than their arguments"
                );
                self.set_back(&family.probes, &Verdict::unrun(ProbeStatus::NotRun, &why), "");
            } else if family.probes.iter().any(|it| !failed.contains(&it.id)) {
                self.open_target(host, family, first, newer.is_some(), &failed)?;
            }
        }
        Ok(())
    }

    /// As `check` runs them. Gives those that did not pass.
    fn run_examples(
        &mut self,
        host: &mut Host,
        stage: &mut Stage,
        probes: &[&'a Probe],
        label: Option<&str>,
    ) -> io::Result<Vec<(&'a Probe, Verdict)>> {
        let (examples, mut others): (Vec<&Probe>, _) =
            (probes.iter().copied().filter(|it| it.property.is_none()).collect(), Vec::new());
        for batch in examples.chunks(BATCH) {
            let (mut runs, mut blobs): (Vec<Run>, _) = (Vec::new(), Vec::new());
            for probe in batch {
                let shape = Shape { call: probe.call.clone(), ..Shape::blank(probe, 0, Vec::new()) };
                let shape =
                    if label == Some("new") { renamed(stage.quarry.suite, probe, &shape) } else { shape };
                let (run, own) = Side::new(stage.plain, shape.clone()).run(&Request::Call(shape.call));
                runs.push(run);
                blobs.extend(own);
            }
            host.start_runs(runs, &blobs)?;
            for (probe, ran) in batch.iter().zip(self.lab.receive(host, batch.len())?) {
                let verdict = match ran {
                    Some((metered, answer)) => stage.context(host).probe(
                        host,
                        probe,
                        &Evidence { witness: metered.witness, answer },
                    )?,
                    None => halted(),
                };
                self.lab.sightings.note(stage.label, &verdict.tried, Occasion::Example);
                stage.called.extend(&verdict.called);
                others.extend((verdict.status != ProbeStatus::Pass).then_some((*probe, verdict)));
            }
        }
        Ok(others)
    }

    fn open_target(
        &mut self,
        host: &mut Host,
        family: Family<'a>,
        stage: usize,
        is_diff: bool,
        failed: &HashSet<&String>,
    ) -> Result<(), Stop> {
        let (Family { probes, mut shape }, suite) = (family, self.stages[stage].quarry.suite);
        if is_diff {
            shape = shape.compared();
        }
        let bound = |probe: &&'a Probe| Some(Bound::new(probe, probe.property.as_ref()?, &mut shape));
        let mut properties: Vec<Bound> = probes.iter().filter_map(bound).collect();
        for bound in properties.iter_mut().filter(|_| !is_diff) {
            bound.load_reference(host, &mut self.lab, &shape)?;
        }
        let seat = |stage: usize, shape: Shape| {
            let owner = Some((self.targets.len(), self.stages[stage].label));
            let plain = Side { owner, ..Side::new(self.stages[stage].plain, shape) };
            Seat { stage, traced: plain.at(self.stages[stage].traced), plain, warmed: None }
        };
        let examples = probes.iter().filter(|it| it.property.is_none() && !failed.contains(&it.id));
        let examples: Vec<Input> = examples.map(|it| shape.input_of(it)).collect();
        let mut seeds = examples.clone();
        let parsed = examples.iter().filter(|_| !shape.trees.is_empty());
        let parsed = parsed.map(|it| shape.with_trees(it, |_, files| tree::parsed(files)));
        seeds.extend(parsed.filter(|it| !examples.contains(it)));
        let corpus = match shape.trees.is_empty() {
            true => Corpus::default(),
            false => Corpus::of_trees(examples.iter().map(|it| input::size(it)).max().unwrap_or(0)),
        };
        for bound in &properties {
            seeds.extend(bound.examples(suite).into_iter().take(16));
            seeds.extend((0..8).filter_map(|_| bound.draw(&mut self.random, false)));
        }
        let probe = probes[0];
        let mut target = Target {
            probe,
            manner: suite.manner(probe),
            rival: is_diff.then(|| seat(stage + 1, renamed(suite, probe, &shape))),
            is_rival_foreign: *suite.newer_module(&probe.module) != probe.module
                || suite.diff.calls.contains_key(&probe.target),
            own: seat(stage, shape),
            has_only_properties: properties.iter().any(|it| matches!(it.property.claim, Claim::RoundTrip)),
            properties,
            corpus,
            stock: Default::default(),
            known_patterns: HashSet::new(),
            warmed_at: 0,
            docket: Default::default(),
            familiar: Default::default(),
            taken: Default::default(),
            step_limit: LEAST_LIMIT,
            usual_cost: 0,
            cold_cost: 0,
            mean_cost: 0,
            is_slow: false,
            indexes_slowly: false,
            decodes: false,
            findings: 0,
            calls: 0,
            has_branches: false,
        };
        seeds.iter().take(500).for_each(|it| target.stock.add_example(it));

        // Twice over, since the first time pays for whatever is loaded or compiled on first use.
        let twice = [examples.clone(), examples.iter().take(BATCH).cloned().collect()].concat();
        let tried = self.lab.try_one(host, Lot::new(&target.own.traced, twice, FIRST_CALL_LIMIT))?;
        target.usual_cost = tried[examples.len()..].iter().map(|it| it.cost).max().unwrap_or(0);
        (target.mean_cost, target.step_limit) =
            (target.usual_cost, LEAST_LIMIT.max(LIMIT_FACTOR * target.usual_cost));
        let accepted = examples
            .iter()
            .zip(&tried)
            .filter(|(_, it)| is_diff || it.answer.stance(&target.manner) == Stance::Accepted);
        for (input, tried) in accepted {
            tried.path.iter().for_each(|way| _ = target.familiar.0.add(*way));
            target.familiar.1 |= kinds(input);
        }
        target.cold_cost = tried.iter().map(|it| it.cost).max().unwrap_or(0);
        let first_limit = if examples.is_empty() { 100 * LEAST_LIMIT } else { target.cold_limit() };
        let ran = self.lab.try_all(host, target.lots(seeds, first_limit))?;
        self.targets.push(target);
        self.absorb(self.targets.len() - 1, &ran, true);
        if self.targets.last().is_some_and(|it| !it.own.plain.shape.places.is_empty() && !it.can_vary()) {
            let why = "no input gave an answer to search from; see what `check` says of it";
            let others: Vec<&Probe> = probes.into_iter().filter(|it| !failed.contains(&it.id)).collect();
            self.set_back(&others, &Verdict::unrun(ProbeStatus::NotRun, why), "");
        }
        Ok(())
    }
}

/// The shape, with the names that the second bundle of a comparison has.
fn renamed(suite: &Suite, probe: &Probe, shape: &Shape) -> Shape {
    let mut shape = shape.clone();
    let rename = |step: &mut Step| {
        if let Origin::Module(module) = &mut step.target.origin {
            let name = suite.diff.calls.get(&step.target.path.join(".")).filter(|_| *module == probe.module);
            name.into_iter().for_each(|name| step.target.path = name.split('.').map(Into::into).collect());
            *module = suite.newer_module(module).clone();
        }
    };
    shape.call.given.iter_mut().chain([&mut shape.call.step]).for_each(rename);
    shape
}

impl Seat {
    /// Where its traced side begins until it is warmed.
    pub fn cold(&self, stages: &[Stage]) -> Begin {
        stages[self.stage].traced
    }
}
