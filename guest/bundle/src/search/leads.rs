//! Follows each kind of attempt from the batch in which it was seen to one input that makes it.

use std::io;

use super::{
    Search,
    inquiry::shrunk,
    lab::Lot,
    save,
    shape::{Side, step_of},
    sightings::{Example, Key, Label, Sighting, Sightings},
    target::Target,
};
use crate::{draw::input::Input, host::Host};

/// Finding one input stops after about this many times the steps that one call may take.
const EFFORT: u64 = 10;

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
