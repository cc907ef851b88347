//! What the code tried during a search, in any import or call, and the simplest input that makes it try.

use std::{collections::BTreeMap, io};

use probate_protocol::bundle::Attempt;
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Search,
    inquiry::shrunk,
    lab::Lot,
    save,
    shape::{Side, step_of},
    target::Target,
};
use crate::{
    draw::input::{Input, size},
    host::Host,
    records::result::{SeenBy, Tried},
    suite::literal::{Literal, Table},
};

const MAX_DETAILS: usize = 12;
/// An attempt that needs other circumstances has no input that shows it alone.
const MAX_LEADS: usize = 3;
/// Finding one input stops after about this many times the steps that one call may take.
const EFFORT: u64 = 10;

/// In a comparison, `old` or `new`.
pub type Label = Option<&'static str>;

/// The attempts of one kind, by one bundle.
#[derive(Serialize, JsonSchema)]
pub struct Sighting {
    pub kind: Attempt,
    /// In a comparison, `old` or `new`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bundle: Label,
    /// There were at least this many.
    pub count: u64,
    pub seen_by: SeenBy,
    pub in_import: bool,
    /// The first few paths, commands or names.
    pub details: Vec<String>,
    /// A call that tries it from a fresh state, if one was found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub example: Option<Example>,
    /// Whether `--deny` forbids it.
    pub denied: bool,
    /// A target, and the inputs of a batch in which it was tried.
    #[serde(skip)]
    lead: Option<(usize, Vec<Input>)>,
    #[serde(skip)]
    leads: usize,
}

#[derive(Serialize, JsonSchema)]
pub struct Example {
    pub call: String,
    pub args: Vec<Literal>,
    pub kwargs: Table,
    /// The call as Python would write it, cut short.
    #[serde(skip)]
    pub shown: String,
}

/// When an attempt was made.
#[derive(Clone, Copy)]
pub enum Occasion<'a> {
    Import,
    /// One of the suite's own probes.
    Example,
    /// With the target and its inputs.
    Calls(usize, &'a [Input]),
}

type Key = (Attempt, Label);

#[derive(Default)]
pub struct Sightings {
    known: BTreeMap<Key, Sighting>,
    /// In runs that passed the step limit. How far one gets before that is noticed is a matter of chance, so these are
    /// reported, and steer nothing.
    cut_off: BTreeMap<Key, Sighting>,
}

impl Sighting {
    fn new((kind, bundle): Key, seen_by: SeenBy) -> Self {
        Self {
            kind,
            bundle,
            count: 0,
            seen_by,
            in_import: false,
            details: Vec::new(),
            example: None,
            denied: false,
            lead: None,
            leads: 0,
        }
    }

    fn add_details(&mut self, details: &[String]) {
        for detail in details {
            if self.details.len() < MAX_DETAILS && !self.details.contains(detail) {
                self.details.push(detail.clone());
            }
        }
    }
}

impl Sightings {
    pub fn note(&mut self, bundle: Label, tried: &[Tried], occasion: Occasion) {
        for Tried { kind, count, seen_by, details } in tried {
            let key = (*kind, bundle);
            let it = self.known.entry(key).or_insert_with(|| Sighting::new(key, *seen_by));
            it.count = it.count.saturating_add(*count);
            it.in_import |= matches!(occasion, Occasion::Import);
            it.add_details(details);
            if let Occasion::Calls(target, inputs) = occasion
                && it.lead.is_none()
                && it.example.is_none()
                && it.leads < MAX_LEADS
            {
                it.lead = Some((target, inputs.to_vec()));
            }
        }
    }

    /// For a run that passed the step limit. `culprit` is the target and the input, if no other call had begun.
    pub fn note_cut_off(&mut self, bundle: Label, tried: &[Tried], culprit: Option<(usize, &Input)>) {
        for Tried { kind, seen_by, details, .. } in tried {
            let key = (*kind, bundle);
            let it = self
                .cut_off
                .entry(key)
                .or_insert_with(|| Sighting { count: 1, ..Sighting::new(key, *seen_by) });
            it.add_details(details);
            if let Some((target, input)) = culprit
                && it.lead.as_ref().is_none_or(|(_, known)| size(input) < size(&known[0]))
            {
                it.lead = Some((target, vec![input.clone()]));
            }
        }
    }

    pub fn has(&self, kind: Attempt) -> bool {
        self.known.keys().any(|(own, _)| *own == kind)
    }
}

impl Search<'_> {
    /// By kind, and the old bundle's first.
    pub fn take_sightings(&mut self) -> Vec<Sighting> {
        let Sightings { mut known, cut_off } = std::mem::take(&mut self.lab.sightings);
        for (key, late) in cut_off {
            let it = known
                .entry(key)
                .or_insert_with(|| Sighting { count: late.count, ..Sighting::new(key, late.seen_by) });
            it.add_details(&late.details);
            if let (None, Some((target, inputs))) = (&it.example, late.lead) {
                it.example = self.targets.get(target).map(|target| target.example(key.1, &inputs[0]));
            }
        }
        let mut all: Vec<Sighting> = known.into_values().collect();
        all.sort_by_key(|it| (it.kind, it.bundle == Some("new")));
        all
    }

    pub(super) fn follow_leads(&mut self, host: &mut Host) -> io::Result<()> {
        let leads = self.lab.sightings.known.iter().filter_map(|(key, it)| Some((*key, it.lead.clone()?)));
        for (key, (target, inputs)) in leads.collect::<Vec<_>>() {
            let example = self.example_of(host, key, target, &inputs)?;
            self.lab.sightings.known.entry(key).and_modify(|it| {
                (it.example, it.lead) = (example, None);
                it.leads += 1;
            });
        }
        Ok(())
    }

    fn example_of(
        &mut self,
        host: &mut Host,
        key: Key,
        index: usize,
        inputs: &[Input],
    ) -> io::Result<Option<Example>> {
        let (Some(target), lab) = (self.targets.get(index), &mut self.lab) else { return Ok(None) };
        let side = target.side_in(key.1);
        let ends = lab.effort + EFFORT * target.cold_limit();
        // A batch says only what all its calls tried together.
        let mut first_that_tries = |inputs: &[Input]| -> io::Result<Option<usize>> {
            let mut tries = |part: &[Input]| -> io::Result<bool> {
                let before = lab.sightings.known[&key].count;
                if lab.effort < ends {
                    lab.try_one(host, Lot::new(side, part.to_vec(), target.cold_limit()))?;
                }
                Ok(lab.sightings.known[&key].count > before)
            };
            let (mut start, mut end) = (0, if tries(inputs)? { inputs.len() } else { return Ok(None) });
            while end - start > 1 {
                let middle = start.midpoint(end);
                *(if tries(&inputs[start..middle])? { &mut end } else { &mut start }) = middle;
            }
            Ok(tries(&inputs[start..end])?.then_some(start))
        };
        let Some(at) = first_that_tries(inputs)? else { return Ok(None) };
        let input = shrunk(inputs[at].clone(), |offers| first_that_tries(offers).map(Ok))?;
        Ok(Some(target.example(key.1, &input)))
    }
}

impl Target<'_> {
    fn side_in(&self, bundle: Label) -> &Side {
        &self.rival.as_ref().filter(|_| bundle == Some("new")).unwrap_or(&self.own).plain
    }

    fn example(&self, bundle: Label, input: &Input) -> Example {
        let shape = &self.side_in(bundle).shape;
        let (call, mounts) = (shape.call_with(input), shape.mounts_with(input));
        let (args, kwargs) = save::arguments(self.probe, step_of(&call, shape.step), &mounts);
        Example { call: self.probe.target.clone(), args, kwargs, shown: shape.shown(input) }
    }
}
