//! For each survivor, looks for an input that tells it from the original, and offers that as a probe.
//!
//! The expectation is what the original answers, which only the operator can call right. So none of this changes a
//! verdict or a record.

use probate_common::{Stop, json::quoted, wording::some_of};
use probate_protocol::bundle::{Exercise, Extent, Print};

use super::{
    lines::LISTED,
    mutant::Mutant,
    pace::Pace,
    trial::{Fate, Trial},
};
use crate::{
    host::Host,
    live::{self, Ran},
    records::result::{Offer, Offered, ProbeStatus, Survivor},
    search::{Quarry, Rival, Search, finding::Finding, save},
    suite::Suite,
};

/// Calls and steps, for the first look round and then for each survivor. Neither depends on the machine.
const EXPLORING: (u64, u64) = (3000, 300_000_000);
/// Each has a short turn first, since one that equals the original uses up all that it is given.
const TELLING_APART: [(u64, u64); 2] = [(1200, 10_000_000), (6000, 60_000_000)];

const USUAL_SECONDS: f64 = 10.0;
/// A halted search may go on for a second, and the result has still to be written.
const ENDING_MICROS: u64 = 2_000_000;

/// What Python raises when code goes wrong. As an expectation, each would become a way to reject, and `hunt` would
/// never report it again.
const ACCIDENTS: &str = "AssertionError AttributeError IndexError KeyError MemoryError NameError OverflowError \
    RecursionError StopIteration TypeError UnboundLocalError UnicodeDecodeError UnicodeEncodeError ZeroDivisionError";

pub struct Offerer<'a> {
    pub options: &'a Exercise,
    pub quarry: Quarry<'a>,
    pub trials: &'a [Trial<'a>],
    pub mutants: &'a [Mutant<'a>],
    pub ran: &'a Ran,
    /// How long the check took before any mutant, and so at most what an import takes.
    pub clean_micros: u64,
}

impl Offerer<'_> {
    /// Gives each survivor its offer, if one is found in time. It looks only for those that would be shown.
    pub fn offer(&self, host: &mut Host, survivors: &mut [Survivor]) -> Result<Option<Offered>, Stop> {
        let Exercise { mutation, offer_seconds, saves_offers, page, print, extent, .. } = self.options;
        let usual = mutation.seconds.map_or(USUAL_SECONDS, |budget| USUAL_SECONDS.min(budget / 4.0));
        let shown = match (extent, print) {
            (Extent::AsRecorded(_), _) => 0,
            _ if *saves_offers || *page => survivors.len(),
            (_, Print::Table) => LISTED.min(survivors.len()),
            _ => 0,
        };
        let seconds = offer_seconds.unwrap_or(usual);
        if shown == 0 || seconds == 0.0 {
            return Ok(None);
        }
        // Confirming begins with imports that nothing cuts short, so the search leaves time for those.
        let left = host.time()?.left_micros;
        let spared = (left / 4).max(3 * self.clean_micros + ENDING_MICROS);
        let allowed = left.saturating_sub(spared).min((seconds * 1e6) as u64);
        let mut pace = Pace::within(host, allowed as f64 / 1e6, self.ran)?;
        pace.expect(shown);
        host.spares_micros = Some(left - allowed);
        let found = self.search(host, &survivors[..shown], &pace)?;
        host.spares_micros = None;

        // Several survivors may fall to one input.
        let mut probes = Vec::<Finding>::new();
        let number = |finding: &Option<Finding>| {
            let finding = finding.as_ref()?;
            Some(probes.iter().position(|it| it.written == finding.written).unwrap_or_else(|| {
                probes.push(finding.clone());
                probes.len() - 1
            }))
        };
        let mut chosen: Vec<Option<usize>> = found.iter().map(number).collect();
        if !probes.is_empty() {
            let pace = Pace::within(host, seconds + 2.0 * self.clean_micros as f64 / 1e6, self.ran)?;
            self.confirm(host, &mut probes, survivors, &mut chosen, &pace)?;
        }
        probes.iter_mut().for_each(|it| self.question_an_exception(it));

        let mut caught = vec![Vec::new(); probes.len()];
        for ((survivor, finding), probe) in survivors.iter_mut().zip(&found).zip(&chosen) {
            let (Some(Finding { shown, old: Some(old), new: Some(new), .. }), Some(probe)) = (finding, probe)
            else {
                continue;
            };
            caught[*probe]
                .push(format!("{} at line {} of {}", survivor.kind, survivor.line, survivor.function));
            survivor.change.offer =
                Some(Offer { call: shown.clone(), original: old.text.clone(), mutant: new.text.clone() });
        }
        let titled = |(probe, mut caught): (Finding, Vec<String>)| {
            caught.dedup();
            let message = format!("Catches {}.{}", some_of(&caught, 3), probe.message);
            (!caught.is_empty()).then_some(Finding { message, ..probe })
        };
        let probes: Vec<Finding> = probes.into_iter().zip(caught).filter_map(titled).collect();
        let saved = save::offers(self.quarry.suite, &probes);
        Ok(Some(Offered { searched: found.len(), probes: probes.len(), saved, is_saved: *saves_offers }))
    }

    /// Where the original raises what no probe of that call expects, only the operator can say that it should.
    fn question_an_exception(&self, offer: &mut Finding) {
        let suite = self.quarry.suite;
        let Some(class) = offer.old.as_ref().and_then(|it| it.error.as_deref()) else { return };
        let probe = suite.probes.iter().find(|it| it.target == offer.call && it.module == offer.module);
        let is_that_class = |name: &&str| name.rsplit('.').next() == Some(class);
        if probe.is_some_and(|it| suite.manner(it).raises.iter().any(is_that_class)) {
            return;
        }
        if ACCIDENTS.split(' ').any(|it| it == class) {
            offer.expect = None;
            offer.message += &format!(" The bundle crashes here, with {class}.");
        } else {
            offer.message += &format!(" With this probe, `hunt` takes any {class} for a way to reject.");
        }
    }

    /// For as many of the survivors as time allows.
    fn search(
        &self,
        host: &mut Host,
        survivors: &[Survivor],
        pace: &Pace,
    ) -> Result<Vec<Option<Finding>>, Stop> {
        let (suite, mut found) = (self.quarry.suite, Vec::new());
        if self.trials.is_empty() || pace.is_over(host)? {
            return Ok(found);
        }
        // What a probe reads from the state is private, and would be shown.
        let probes = suite.probes.iter().zip(&self.ran.probes);
        let probes = probes.filter(|(probe, it)| it.status == ProbeStatus::Pass && !probe.needs_state);
        let seed = "0".parse().expect("it is hex");
        let mut search = Search::open(host, self.quarry, None, probes.map(|(probe, _)| probe), &seed)?;
        search.explore(host, EXPLORING)?;
        for allowance in TELLING_APART {
            for (at, survivor) in survivors.iter().enumerate() {
                if pace.is_over(host)? {
                    return Ok(found);
                }
                pace.show(host, at)?;
                found.resize(found.len().max(at + 1), None);
                if found[at].is_none() {
                    found[at] = self.tell_apart(host, &mut search, survivor, allowance)?;
                }
            }
        }
        Ok(found)
    }

    fn tell_apart(
        &self,
        host: &mut Host,
        search: &mut Search,
        survivor: &Survivor,
        allowance: (u64, u64),
    ) -> Result<Option<Finding>, Stop> {
        let mutant = &self.mutants[survivor.change.mutant];
        for trial in self.trials.iter().filter(|it| it.watchers.contains_key(&mutant.index)) {
            let (layout, module) = (&trial.group.layout, &trial.group.module);
            let patch = mutant.patch(layout).filter(|_| !trial.needs_an_import(mutant));
            let rival = patch.map_or_else(|| Rival::Mounts(mutant.mounts(layout)), Rival::Patch);
            let Some(finding) = search.tell_apart(host, module, rival, allowance)? else { continue };
            if let expect @ Some(_) = finding.old.as_ref().and_then(|it| it.expect.clone()) {
                return Ok(Some(Finding { expect, message: String::new(), ..finding }));
            }
        }
        Ok(None)
    }

    /// Reads the probes back as a suite, and keeps a survivor's only if it passes as it is written, and fails the mutant.
    fn confirm(
        &self,
        host: &mut Host,
        probes: &mut [Finding],
        survivors: &[Survivor],
        chosen: &mut [Option<usize>],
        pace: &Pace,
    ) -> Result<(), Stop> {
        let Quarry { suite, inputs, functions } = self.quarry;
        // The set-up that runs is the suite's own, which `inputs` holds. These steps only lend their names.
        let set_up =
            suite.set_up.names().map(|it| format!("[[setup]]\nname = {}\nget = \"x\"\n", quoted(it)));
        let (module, set_up) = (quoted(&suite.module), String::from_iter(set_up));
        let text = format!("id = \"offers\"\nmodule = {module}\n{set_up}{}", save::offers(suite, probes));
        let Ok(suite) = &Suite::read("the offers", text.as_bytes(), false, host) else {
            chosen.fill(None);
            return Ok(());
        };
        let ran =
            &live::run(host, &Exercise { explain: false, ..self.options.clone() }, suite, inputs, functions)?;
        for (probe, _) in probes.iter_mut().zip(&ran.probes).filter(|(_, it)| !it.tried.is_empty()) {
            probe.message = " The call looks beyond its input, so its answer may not last.".into();
        }
        let mut is_confirmed = vec![false; chosen.len()];
        for group in &ran.groups {
            let mut trial = Trial::new(host, Quarry { suite, ..self.quarry }, ran, group, Default::default());
            let mut imported = None;
            for (at, (survivor, probe)) in survivors.iter().zip(&*chosen).enumerate() {
                let is_here =
                    |it: &usize| group.probes.contains(it) && ran.probes[*it].status == ProbeStatus::Pass;
                let Some(probe) = probe.filter(is_here) else { continue };
                let (mutant, mut fate) = (&self.mutants[survivor.change.mutant..][..1], [Fate::Alive]);
                trial.watchers = [(mutant[0].index, vec![probe])].into();
                trial.run(host, mutant, &mut fate, &mut imported, pace)?;
                is_confirmed[at] = fate[0] == Fate::Killed;
            }
        }
        chosen
            .iter_mut()
            .zip(is_confirmed)
            .for_each(|(probe, is_confirmed)| *probe = probe.filter(|_| is_confirmed));
        Ok(())
    }
}
