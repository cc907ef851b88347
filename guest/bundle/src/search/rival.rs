//! Looks for an input that tells a mutant from its original.

use std::{io, rc::Rc};

use probate_protocol::{
    bundle::{Begin, Mount, Run},
    subject::{Patch, Request},
};

use super::{Search, Work, finding::Finding, shape::Side, target::Seat};
use crate::{host::Host, records::result::ProbeStatus};

pub enum Rival {
    /// One function, swapped in place.
    Patch(Patch),
    /// The whole tree, to be imported anew.
    Mounts(Vec<Mount>),
}

impl Search<'_> {
    /// Makes at most this many calls, and about this many steps, into `module`, starting with the corpus. In the finding, `old` is the original's
    /// answer. Of a patch, only the calls that have entered its function are tried, if any has.
    pub fn tell_apart(
        &mut self,
        host: &mut Host,
        module: &str,
        rival: Rival,
        (calls, steps): (u64, u64),
    ) -> io::Result<Option<Finding>> {
        let Some(stage) = self.stages.iter().position(|it| it.module == module) else { return Ok(None) };
        let known = self.patchable.iter().find(|(own, _)| *own == stage).map(|(_, slot)| *slot);
        let (patch, mounts) = match rival {
            Rival::Patch(patch) => (Some(patch), None),
            Rival::Mounts(mounts) => (None, Some(mounts)),
        };
        let slot = known.filter(|_| patch.is_some()).unwrap_or_else(|| host.new_slot());
        if known != Some(slot) {
            let run = self.stages[stage].run_into(slot, false);
            let run = Run { mounts: mounts.unwrap_or(run.mounts), ..run };
            if self.stages[stage].import(host, &mut self.lab, run, Vec::new(), patch.is_some())?.status
                != ProbeStatus::Pass
            {
                return Ok(None);
            }
            self.patchable.extend(patch.is_some().then_some((stage, slot)));
        }
        let has_reached = |at: &usize| {
            patch
                .as_ref()
                .is_some_and(|it| self.atlas.has_entered(&self.targets[*at].taken, &it.path, it.line))
        };
        // A call that cannot vary may tell them apart as it is, once the whole of its answer is looked at.
        let mut chosen: Vec<usize> =
            (0..self.targets.len()).filter(|&at| self.targets[at].own.stage == stage).collect();
        if chosen.iter().any(has_reached) {
            chosen.retain(has_reached);
        }
        let (patch, found) = (patch.map(|it| Rc::new(Request::Patch(it))), self.findings.len());
        for &at in &chosen {
            self.warm(host, at)?;
            let target = &mut self.targets[at];
            (target.own.plain, target.own.traced) =
                (target.own.plain.compared(), target.own.traced.compared());
            let side = Side { patch: patch.clone(), ..target.own.plain.at(Begin::Kept(slot)) };
            target.rival = Some(Seat { stage, plain: side.clone(), traced: side, warmed: None });
            // One finding is enough, and the warm state stays the original's.
            (target.docket, target.findings, target.warmed_at) =
                (Default::default(), super::target::MAX_FINDINGS - 1, usize::MAX);
        }
        (self.most_calls, self.most_effort) = (self.calls + calls, self.lab.effort + steps);
        for &at in &chosen {
            if self.findings.len() == found {
                let corpus =
                    self.targets[at].corpus.all().take(calls as usize / 2 / chosen.len()).cloned().collect();
                self.attempt(host, at, corpus, self.targets[at].step_limit)?;
                self.inquire(host)?;
            }
        }
        if self.findings.len() == found {
            for &at in &chosen {
                self.targets[at].corpus.begin_again();
            }
            let works: Vec<Work> = chosen.iter().flat_map(|&at| [Work::Solve(at), Work::Vary(at)]).collect();
            self.work(host, &works, self.room() as u64, true)?;
        }
        for &at in &chosen {
            (self.targets[at].rival, self.targets[at].findings) = (None, usize::MAX);
        }
        if patch.is_none() {
            host.forget(slot)?;
        }
        Ok(self.findings.drain(found..).next())
    }
}
