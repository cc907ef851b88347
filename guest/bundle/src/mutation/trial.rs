//! Runs mutants against the probes of one module.

use std::{
    collections::{HashMap, HashSet},
    io,
};

use probate_protocol::{
    bundle::{Content, Ending, Mount, ProbeSpec, Progress},
    subject::{Patched, Request},
};

use super::{mutant::Mutant, targets::Targets};
use crate::{
    host::{BATCH, Evidence, Host},
    live::{
        Group, Ran,
        coverage::Functions,
        import_request,
        verdict::{Context, Verdict},
    },
    records::result::ProbeStatus,
    suite::Suite,
};

/// A mutant may take this many times the clean run's processor time, and this much more.
const BUDGET_FACTOR: u64 = 10;
const BUDGET_MICROS: u64 = 50_000;

/// Mutants are tried in sets of this size, and each set starts with the probes that killed in the last.
const SET: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Alive,
    Killed,
    /// It does not compile, and so is no mutant.
    Void,
}

pub struct Trial<'a> {
    pub suite: &'a Suite,
    pub ran: &'a Ran,
    pub group: &'a Group,
    pub context: Context<'a>,
    /// For each function, the probes that could notice a change in it.
    pub watchers: HashMap<usize, Vec<usize>>,
}

pub fn watchers(suite: &Suite, ran: &Ran, group: &Group, targets: &Targets) -> HashMap<usize, Vec<usize>> {
    let passed: Vec<usize> =
        group.probes.iter().copied().filter(|&it| ran.probes[it].status == ProbeStatus::Pass).collect();
    let mut watchers = HashMap::<usize, Vec<usize>>::new();
    for &probe in &passed {
        let called = &ran.probes[probe].called;
        let known = [called.as_slice(), &group.import.called].concat();
        let functions: HashSet<usize> = targets
            .of(&suite.probes[probe], &group.layout, &known)
            .into_iter()
            .chain(called.clone())
            .collect();
        functions.into_iter().for_each(|function| watchers.entry(function).or_default().push(probe));
    }
    // What ran during the import may have shaped anything.
    watchers.extend(
        group.import.called.iter().filter(|_| !passed.is_empty()).map(|&function| (function, passed.clone())),
    );
    watchers
}

fn budget(clean: &Verdict) -> Option<u64> {
    clean.witness.as_ref().map(|witness| witness.micros * BUDGET_FACTOR + BUDGET_MICROS)
}

impl Trial<'_> {
    pub fn run(
        &mut self,
        host: &mut Host,
        functions: &Functions,
        mutants: &[Mutant],
        fates: &mut [Fate],
    ) -> io::Result<()> {
        let alive = (0..mutants.len())
            .filter(|&it| fates[it] == Fate::Alive && self.watchers.contains_key(&mutants[it].index));
        let ran_at_import = |mutant: &Mutant| {
            let outermost = functions.index_of(mutant.function.path, mutant.outermost());
            self.group.import.called.iter().any(|&called| called == mutant.index || Some(called) == outermost)
        };
        let (mut to_import, to_patch): (Vec<usize>, Vec<usize>) =
            alive.partition(|&it| ran_at_import(&mutants[it]));
        let total = (to_import.len() + to_patch.len()) as u64;

        let mut done = 0;
        if !to_patch.is_empty() && self.import(host, None)?.status != ProbeStatus::Pass {
            // It imported a moment ago. If it does not now, nothing is shown about these mutants.
            return Ok(());
        }
        for set in to_patch.chunks(SET) {
            host.progress(Progress::Mutants { done, total })?;
            let unpatched = self.try_set(host, mutants, set, fates, true)?;
            done += (set.len() - unpatched.len()) as u64;
            to_import.extend(unpatched);
        }
        for (index, done) in to_import.into_iter().zip(done..) {
            host.progress(Progress::Mutants { done, total })?;
            if probate_python::syntax(&mutants[index].whole_module()).is_err() {
                fates[index] = Fate::Void;
                continue;
            }
            match self.import(host, Some(&mutants[index]))?.status {
                ProbeStatus::Failed => fates[index] = Fate::Killed,
                ProbeStatus::Pass => drop(self.try_set(host, mutants, &[index], fates, false)?),
                ProbeStatus::NotRun | ProbeStatus::Excluded => {}
            }
        }
        Ok(())
    }

    fn import(&mut self, host: &mut Host, mutant: Option<&Mutant>) -> io::Result<Verdict> {
        let Group { layout, module, import, .. } = self.group;
        let mounts = layout.mounts.iter().map(|(path, mount)| {
            match mutant.filter(|it| it.function.path.as_str() == path) {
                Some(mutant) => Mount { content: Content::Text(mutant.whole_module()), ..mount.clone() },
                None => mount.clone(),
            }
        });
        let request = import_request(layout, module, std::iter::empty(), mutant.is_none(), false);
        let evidence = host.import(mounts.collect(), &request, mutant.and(budget(import)))?;
        self.context.import(host, &evidence)
    }

    /// Tries each mutant's probes until one fails. Returns the mutants that could not be patched in.
    fn try_set(
        &mut self,
        host: &mut Host,
        mutants: &[Mutant],
        set: &[usize],
        fates: &mut [Fate],
        patch: bool,
    ) -> io::Result<Vec<usize>> {
        let (mut alive, mut unpatched, mut killers) = (set.to_vec(), Vec::new(), Vec::new());
        let mut tried = 0;
        while !alive.is_empty() {
            // Most mutants die at once. The longer one lives, the more probes it is sent at a time.
            let width = tried.clamp(1, BATCH / alive.len());
            let next = |&mutant: &usize| {
                self.watchers[&mutants[mutant].index]
                    .iter()
                    .skip(tried)
                    .take(width)
                    .map(move |&probe| (mutant, probe))
            };
            let round: Vec<(usize, usize)> = alive.iter().flat_map(next).collect();
            for (&(mutant, probe), evidence) in round.iter().zip(self.send(host, mutants, &round, patch)?) {
                if evidence.witness.ending == Ending::Unpatched {
                    match serde_json::from_slice(&evidence.answer) {
                        Ok(Patched::DoesNotCompile) => fates[mutant] = Fate::Void,
                        _ if unpatched.contains(&mutant) => {}
                        _ => unpatched.push(mutant),
                    }
                } else if self.context.probe(host, &self.suite.probes[probe], &evidence)?.status
                    == ProbeStatus::Failed
                {
                    fates[mutant] = Fate::Killed;
                    killers.push((mutants[mutant].index, probe));
                }
            }
            tried += width;
            alive.retain(|&it| {
                fates[it] == Fate::Alive
                    && !unpatched.contains(&it)
                    && tried < self.watchers[&mutants[it].index].len()
            });
        }
        for (function, probe) in killers {
            self.watchers.entry(function).and_modify(|probes| probes.sort_by_key(|other| *other != probe));
        }
        Ok(unpatched)
    }

    fn send(
        &self,
        host: &mut Host,
        mutants: &[Mutant],
        round: &[(usize, usize)],
        patched: bool,
    ) -> io::Result<Vec<Evidence>> {
        let (mut orders, mut requests) = (Vec::new(), Vec::new());
        for &(mutant, index) in round {
            let (mutant, probe) = (&mutants[mutant], &self.suite.probes[index]);
            if patched {
                let mount = self.group.layout.mounts.get(mutant.function.path.as_str());
                let watched = mount.map_or(&[][..], |it| &it.watched);
                requests.push(Request::Patch(mutant.patch(watched)));
            }
            requests.push(Request::Call(probe.call.clone()));
            orders.push(ProbeSpec {
                patched,
                budget_micros: budget(&self.ran.probes[index]),
                ..probe.order()
            });
        }
        host.probes(orders, &requests)
    }
}
