//! `check --mutate` tests the suite: each small breaking edit in the code that it runs must fail a probe.
//!
//! | Module | Job |
//! | --- | --- |
//! | `targets`, `constants` | the functions that a probe calls itself, and the constants that what ran reads |
//! | `choice` | which mutants there are, and in what order they are tried |
//! | `mutant` | the source of one |
//! | `trial` | runs mutants against the probes of one module |
//! | `pace` | the time budget, and progress |
//! | `score` | what it all comes to |
//! | `offers` | for each survivor, a probe that would catch it |
//! | `lines` | what `check` prints of it |

mod choice;
mod constants;
mod lines;
mod mutant;
mod offers;
mod pace;
mod score;
mod targets;
mod trial;

use std::{collections::BTreeSet, io};

pub use lines::{lines, standing, tally};
use mutant::Mutant;
use pace::Pace;
use probate_common::Stop;
use probate_protocol::bundle::Exercise;
use trial::{Fate, Trial};

use crate::{host::Host, live::Ran, records::result::MutationRecord, search::Quarry};

pub fn not_run() -> MutationRecord {
    score::none("not run: the bundle is blocked as it is, so a mutant would show nothing")
}

pub fn run(host: &mut Host, options: &Exercise, quarry: Quarry, ran: &Ran) -> Result<MutationRecord, Stop> {
    let (Quarry { suite, inputs, functions }, mut pace) = (quarry, Pace::start(host, options, ran)?);
    let clean_micros = host.time()?.spent_micros;
    let targets = targets::Targets::new(functions);
    let trial = |group| Trial::new(host, quarry, ran, group, trial::watchers(suite, ran, group, &targets));
    let mut trials: Vec<Trial> = ran.groups.iter().map(trial).collect();
    let watched: BTreeSet<usize> =
        trials.iter().flat_map(|it| it.watchers.keys().flatten().copied()).collect();

    let chooser = choice::Chooser { asked: &options.mutation, suite, inputs, functions, ran };
    let mut choice = match chooser.choose(&watched)? {
        Ok(choice) => choice,
        Err(why) => return Ok(score::none(&why)),
    };
    let fates = try_in_waves(host, &mut trials, &choice.mutants, &mut pace)?;
    let untried = choice.mutants.split_off(fates.len()).len();
    let mut record = score::of(&options.mutation, suite, &choice, &fates, untried);
    let offerer =
        offers::Offerer { options, quarry, trials: &trials, mutants: &choice.mutants, ran, clean_micros };
    record.offered = offerer.offer(host, &mut record.survivors)?;
    Ok(record)
}

/// The fates of the first so many mutants. A wave that time cuts short counts for nothing, so that the rest is a fair
/// sample, and a replay needs to know only how many there were.
fn try_in_waves(
    host: &mut Host,
    trials: &mut [Trial],
    mutants: &[Mutant],
    pace: &mut Pace,
) -> io::Result<Vec<Fate>> {
    let mutants = &mutants[..pace.expect(mutants.len())];
    let (mut fates, mut imported) = (Vec::new(), None);
    while fates.len() < mutants.len() {
        let rest = &mutants[fates.len()..];
        let wave = &rest[..pace.next_wave(host, fates.len())?.min(rest.len())];
        let mut ends = vec![Fate::Alive; wave.len()];
        for trial in trials.iter_mut() {
            if !trial.run(host, wave, &mut ends, &mut imported, pace)? {
                return Ok(fates);
            }
        }
        fates.append(&mut ends);
    }
    Ok(fates)
}
