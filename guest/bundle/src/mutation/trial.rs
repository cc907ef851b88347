//! Runs mutants against the probes of one module.

use std::{
    collections::{HashMap, HashSet},
    io,
};

use probate_protocol::{
    bundle::{Ending, ProbeSpec},
    subject::{Patched, Request},
};

use super::{mutant::Mutant, pace::Pace, targets::Targets};
use crate::{
    host::{BATCH, Evidence, Host},
    live::{
        Group, Ran,
        coverage::Functions,
        import_request,
        verdict::{Context, Verdict},
    },
    records::result::ProbeStatus,
    search::Quarry,
    suite::Suite,
};

/// A mutant may take this many times the clean run's processor time, and this much more.
const BUDGET_FACTOR: u64 = 10;
const BUDGET_MICROS: u64 = 50_000;

/// Mutants are tried in sets of this size, and each set starts with the probes that killed in the last.
const SET: usize = 16;

/// The time budget is looked at between rounds, so one holds probes that took about this long on the clean code.
const ROUND_MICROS: u64 = 500_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Alive,
    Killed,
    /// It does not compile, and so is no mutant.
    Void,
}

pub struct Trial<'a> {
    suite: &'a Suite,
    ran: &'a Ran,
    pub group: &'a Group,
    context: Context<'a>,
    functions: &'a Functions<'a>,
    pub watchers: Watchers,
    /// The mutants whose patch the subject would not take, by rank.
    unpatchable: HashSet<usize>,
}

/// For each function, the probes that could notice a change in it. Under no function stand those for any constant.
type Watchers = HashMap<Option<usize>, Vec<usize>>;

pub fn watchers(suite: &Suite, ran: &Ran, group: &Group, targets: &Targets) -> Watchers {
    let passed: Vec<usize> =
        group.probes.iter().copied().filter(|&it| ran.probes[it].status == ProbeStatus::Pass).collect();
    let mut watchers = Watchers::new();
    for &probe in &passed {
        let called = &ran.probes[probe].called;
        let known = [called.as_slice(), &group.import.called].concat();
        let functions: HashSet<usize> = targets
            .of(&suite.probes[probe], &group.layout, &known)
            .into_iter()
            .chain(called.clone())
            .collect();
        functions.into_iter().for_each(|function| watchers.entry(Some(function)).or_default().push(probe));
    }
    // What ran during the import may have shaped anything.
    let at_import = group.import.called.iter().copied().map(Some).chain([None]);
    watchers.extend(at_import.filter(|_| !passed.is_empty()).map(|function| (function, passed.clone())));
    watchers
}

fn budget(clean: &Verdict) -> Option<u64> {
    clean.witness.as_ref().map(|witness| witness.micros * BUDGET_FACTOR + BUDGET_MICROS)
}

impl<'a> Trial<'a> {
    pub fn new(host: &Host, quarry: Quarry<'a>, ran: &'a Ran, group: &'a Group, watchers: Watchers) -> Self {
        let Quarry { suite, inputs, functions } = quarry;
        let context = Context::new(host.job.limits, suite, inputs, &group.layout, functions, false);
        Self { suite, ran, group, context, functions, watchers, unpatchable: HashSet::new() }
    }

    /// Whether it got through them in time. `imported` is the group whose module the host holds, ready to be patched.
    pub fn run(
        &mut self,
        host: &mut Host,
        mutants: &[Mutant],
        fates: &mut [Fate],
        imported: &mut Option<&'a Group>,
        pace: &Pace,
    ) -> io::Result<bool> {
        let mut alive: Vec<usize> = (0..mutants.len())
            .filter(|&it| fates[it] == Fate::Alive && self.watchers.contains_key(&mutants[it].index))
            .collect();
        alive.sort_by_key(|&it| mutants[it].rank);
        let (mut to_import, to_patch): (Vec<usize>, Vec<usize>) =
            alive.iter().partition(|&&it| self.needs_an_import(&mutants[it]));

        let mut done = mutants.len() - alive.len();
        if !to_patch.is_empty() && !imported.is_some_and(|it| std::ptr::eq(it, self.group)) {
            *imported = None;
            if pace.is_over(host)? {
                return Ok(false);
            } else if self.import(host, None)?.status != ProbeStatus::Pass {
                // It imported a moment ago. If it does not now, nothing is shown about these mutants.
                return Ok(true);
            }
            *imported = Some(self.group);
        }
        for set in to_patch.chunks(SET) {
            pace.show(host, done)?;
            let Some(unpatched) = self.try_set(host, mutants, set, fates, true, pace)? else {
                return Ok(false);
            };
            done += set.len() - unpatched.len();
            self.unpatchable.extend(unpatched.iter().map(|&it| mutants[it].rank));
            to_import.extend(unpatched);
        }
        for (index, done) in to_import.into_iter().zip(done..) {
            pace.show(host, done)?;
            if pace.is_over(host)? {
                return Ok(false);
            } else if probate_python::syntax(&mutants[index].whole_module()).is_err() {
                fates[index] = Fate::Void;
                continue;
            }
            *imported = None;
            match self.import(host, Some(&mutants[index]))?.status {
                ProbeStatus::Failed => fates[index] = Fate::Killed,
                ProbeStatus::Pass if self.try_set(host, mutants, &[index], fates, false, pace)?.is_none() => {
                    return Ok(false);
                }
                _ => {}
            }
        }
        Ok(true)
    }

    pub fn needs_an_import(&self, mutant: &Mutant) -> bool {
        let outermost = mutant.outermost().and_then(|it| self.functions.index_of(mutant.path, it));
        mutant.is_computed_at_import
            || self.unpatchable.contains(&mutant.rank)
            || self.group.import.called.iter().any(|&it| [mutant.index, outermost].contains(&Some(it)))
    }

    fn import(&mut self, host: &mut Host, mutant: Option<&Mutant>) -> io::Result<Verdict> {
        let Group { layout, module, import, .. } = self.group;
        let mounts = mutant.map_or_else(|| layout.mounts.values().cloned().collect(), |it| it.mounts(layout));
        let request = import_request(layout, module, std::iter::empty(), mutant.is_none(), false);
        let evidence = host.import(mounts, &request, mutant.and(budget(import)))?;
        self.context.import(host, &evidence)
    }

    /// Tries each mutant's probes until one fails. Returns the mutants that could not be patched in, or nothing if
    /// time ran out.
    fn try_set(
        &mut self,
        host: &mut Host,
        mutants: &[Mutant],
        set: &[usize],
        fates: &mut [Fate],
        patch: bool,
        pace: &Pace,
    ) -> io::Result<Option<Vec<usize>>> {
        let (mut alive, mut unpatched, mut killers) = (set.to_vec(), Vec::new(), Vec::new());
        let clean = self.group.probes.iter().filter_map(|&it| self.ran.probes[it].witness.as_ref());
        let usual_micros = clean.map(|it| it.micros).sum::<u64>() / self.group.probes.len() as u64;
        let in_a_round = (ROUND_MICROS / usual_micros.max(1)).min(BATCH as u64) as usize;
        let mut tried = 0;
        while !alive.is_empty() {
            if pace.is_over(host)? {
                return Ok(None);
            }
            // Most mutants die at once. The longer one lives, the more probes it is sent at a time.
            let width = tried.min(in_a_round / alive.len()).max(1);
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
                } else if self.is_caught(host, probe, &evidence)? {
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
        Ok(Some(unpatched))
    }

    fn is_caught(&mut self, host: &mut Host, probe: usize, evidence: &Evidence) -> io::Result<bool> {
        let probe = &self.suite.probes[probe];
        match crate::live::property::catches(self.suite, probe, evidence) {
            Some(is_caught) => Ok(is_caught),
            None => Ok(self.context.probe(host, probe, evidence)?.status == ProbeStatus::Failed),
        }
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
            let patch = patched.then(|| mutant.patch(&self.group.layout)).flatten();
            let patched = patch.is_some();
            requests.extend(patch.map(Request::Patch));
            requests.push(probe.request());
            orders.push(ProbeSpec {
                patched,
                budget_micros: budget(&self.ran.probes[index]),
                ..probe.order()
            });
        }
        host.probes(orders, &requests)
    }
}
