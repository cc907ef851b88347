//! What the fates of the mutants come to.

use std::collections::BTreeSet;

use probate_common::Status;
use probate_protocol::bundle::Mutation;

use super::{choice::Choice, trial::Fate};
use crate::{
    records::result::{MutationRecord, Survivor},
    suite::{Suite, format::Excuse},
};

pub fn none(reason: &str) -> MutationRecord {
    MutationRecord {
        status: Status::Incomplete,
        reason: Some(reason.into()),
        functions: 0,
        mutants: 0,
        killed: 0,
        score: None,
        min_score: None,
        untried: 0,
        unsampled: 0,
        survivors: Vec::new(),
        excused: Vec::new(),
        unused_excuses: 0,
        stopped_after: None,
        offered: None,
    }
}

pub fn of(
    asked: &Mutation,
    suite: &Suite,
    choice: &Choice,
    fates: &[Fate],
    untried: usize,
) -> MutationRecord {
    let with = |fate| choice.mutants.iter().zip(fates).enumerate().filter(move |(_, (_, it))| **it == fate);
    let mut alive: Vec<_> = with(Fate::Alive).map(|(index, (mutant, _))| (mutant, index)).collect();
    alive.sort_by_key(|(mutant, _)| mutant.rank);
    let (killed, stopped_after) = (with(Fate::Killed).count(), (untried > 0).then_some(fates.len() as u64));
    let mutants = killed + alive.len();
    if mutants == 0 {
        let reason = match untried {
            0 => {
                "there is no mutant: no probe that passed calls a function of the bundle that has anything to edit"
            }
            _ => "time ran out before the first mutant had been tried",
        };
        return MutationRecord { untried, stopped_after, ..none(reason) };
    }

    let (mut survivors, mut excused, mut used) = (Vec::new(), Vec::new(), BTreeSet::new());
    for survivor in alive.into_iter().map(|(mutant, index)| mutant.survivor(index)) {
        match suite.excuses.iter().position(|excuse| excuses(excuse, &survivor)) {
            Some(index) => {
                used.insert(index);
                let reason = Some(suite.excuses[index].reason.get_ref().clone());
                excused.push(Survivor { reason, ..survivor });
            }
            None => survivors.push(survivor),
        }
    }
    let counted = killed + survivors.len();
    let min_score = asked.min_score.into_iter().chain(suite.min_score).reduce(f64::max);
    // A mutant that was not tried is not caught.
    let is_short = (killed * 100) as f64 + 1e-9 < min_score.unwrap_or(100.0) * (counted + untried) as f64;
    let is_whole = untried + choice.unsampled == 0 && asked.only.is_empty();
    MutationRecord {
        status: Status::of(false, is_short),
        reason: None,
        functions: choice.functions,
        mutants,
        killed,
        score: Some((killed * 1000).checked_div(counted).unwrap_or(1000) as f64 / 10.0),
        min_score,
        untried,
        unsampled: choice.unsampled,
        survivors,
        excused,
        unused_excuses: if is_whole { suite.excuses.len() - used.len() } else { 0 },
        stopped_after,
        offered: None,
    }
}

fn excuses(excuse: &Excuse, survivor: &Survivor) -> bool {
    (&excuse.function, excuse.line, excuse.kind) == (&survivor.function, survivor.line, survivor.kind)
        && excuse.column.is_none_or(|column| column == survivor.column)
}
