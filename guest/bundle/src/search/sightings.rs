//! What the code tried during a search, in any import or call, and the simplest input that makes it try.

use std::{collections::BTreeMap, io};

use probate_protocol::bundle::Attempt;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Search, inquiry::shrunk, lab::Lot, save, shape::step_of};
use crate::{
    draw::input::Input,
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

#[derive(Default)]
pub struct Sightings(BTreeMap<(Attempt, Label), Sighting>);

impl Sightings {
    /// `batch` is a target and its inputs. An import has none.
    pub fn note(&mut self, bundle: Label, tried: &[Tried], batch: Option<(usize, &[Input])>) {
        for Tried { kind, count, seen_by, details } in tried {
            let it = self.0.entry((*kind, bundle)).or_insert_with(|| Sighting {
                kind: *kind,
                bundle,
                count: 0,
                seen_by: *seen_by,
                in_import: false,
                details: Vec::new(),
                example: None,
                denied: false,
                lead: None,
                leads: 0,
            });
            it.count = it.count.saturating_add(*count);
            it.in_import |= batch.is_none();
            for detail in details {
                if it.details.len() < MAX_DETAILS && !it.details.contains(detail) {
                    it.details.push(detail.clone());
                }
            }
            if it.lead.is_none() && it.example.is_none() && it.leads < MAX_LEADS {
                it.lead = batch.map(|(target, inputs)| (target, inputs.to_vec()));
            }
        }
    }

    pub fn has(&self, kind: Attempt) -> bool {
        self.0.keys().any(|(own, _)| *own == kind)
    }

    /// By kind, and the old bundle's first.
    pub fn all(self) -> Vec<Sighting> {
        let mut all: Vec<Sighting> = self.0.into_values().collect();
        all.sort_by_key(|it| (it.kind, it.bundle == Some("new")));
        all
    }
}

impl Search<'_> {
    pub(super) fn follow_leads(&mut self, host: &mut Host) -> io::Result<()> {
        let leads = self.lab.sightings.0.iter().filter_map(|(key, it)| Some((*key, it.lead.clone()?)));
        for (key, (target, inputs)) in leads.collect::<Vec<_>>() {
            let example = self.example_of(host, key, target, &inputs)?;
            self.lab.sightings.0.entry(key).and_modify(|it| {
                (it.example, it.lead) = (example, None);
                it.leads += 1;
            });
        }
        Ok(())
    }

    fn example_of(
        &mut self,
        host: &mut Host,
        key: (Attempt, Label),
        index: usize,
        inputs: &[Input],
    ) -> io::Result<Option<Example>> {
        let (Some(target), lab) = (self.targets.get(index), &mut self.lab) else { return Ok(None) };
        let side = &target.rival.as_ref().filter(|_| key.1 == Some("new")).unwrap_or(&target.own).plain;
        let ends = lab.effort + EFFORT * target.cold_limit();
        // A batch says only what all its calls tried together.
        let mut first_that_tries = |inputs: &[Input]| -> io::Result<Option<usize>> {
            let mut tries = |part: &[Input]| -> io::Result<bool> {
                let before = lab.sightings.0[&key].count;
                if lab.effort < ends {
                    lab.try_one(host, Lot::new(side, part.to_vec(), target.cold_limit()))?;
                }
                Ok(lab.sightings.0[&key].count > before)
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
        let (call, mounts) = (side.shape.call_with(&input), side.shape.mounts_with(&input));
        let (args, kwargs) = save::arguments(target.probe, step_of(&call, side.shape.step), &mounts);
        Ok(Some(Example { call: target.probe.target.clone(), args, kwargs, shown: side.shape.shown(&input) }))
    }
}
