//! `check --mutate` tests the suite: each small breaking edit in a function that it calls must fail a probe.

mod mutant;
mod targets;
mod trial;

use std::{collections::BTreeSet, io};

use mutant::Mutant;
use probate_common::Status;
use probate_python::edits;
use trial::{Fate, Trial};

use crate::{
    host::Host,
    inputs::Inputs,
    live::{Ran, coverage::Functions, verdict::Context},
    records::result::{MutationRecord, Survivor},
    suite::{Suite, format::Excuse},
};

pub fn not_run() -> MutationRecord {
    without_score("not run: the bundle is blocked as it is, so a mutant would show nothing")
}

fn without_score(reason: &str) -> MutationRecord {
    MutationRecord {
        status: Status::Incomplete,
        reason: Some(reason.into()),
        functions: 0,
        mutants: 0,
        killed: 0,
        survivors: Vec::new(),
        excused: Vec::new(),
        unused_excuses: 0,
    }
}

pub fn run(
    host: &mut Host,
    suite: &Suite,
    inputs: &Inputs,
    functions: &Functions,
    ran: &Ran,
) -> io::Result<MutationRecord> {
    let targets = targets::Targets::new(functions);
    let limits = host.job.limits;
    let trial = |group| Trial {
        suite,
        ran,
        group,
        watchers: trial::watchers(suite, ran, group, &targets),
        context: Context::new(limits, suite, inputs, &group.layout, functions, false),
    };
    let mut trials: Vec<Trial> = ran.groups.iter().map(trial).collect();
    let chosen: Vec<usize> = trials
        .iter()
        .flat_map(|it| it.watchers.keys().copied())
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect();

    let mut mutants = Vec::new();
    for in_one_file in chosen.chunk_by(|&a, &b| functions.all[a].path == functions.all[b].path) {
        let mut edits = edits::of(functions.all[in_one_file[0]].module);
        for &index in in_one_file {
            let function = &functions.all[index];
            mutants.extend(
                edits.remove(&function.definition.start).into_iter().flatten().map(|edit| Mutant {
                    index,
                    function,
                    edit,
                }),
            );
        }
    }
    let mut fates = vec![Fate::Alive; mutants.len()];
    trials.iter_mut().try_for_each(|trial| trial.run(host, functions, &mutants, &mut fates))?;

    let with =
        |fate| mutants.iter().zip(&fates).filter(move |(_, it)| **it == fate).map(|(mutant, _)| mutant);
    let (killed, alive) = (with(Fate::Killed).count(), with(Fate::Alive).count());
    if killed + alive == 0 {
        return Ok(without_score(
            "there is no mutant: no probe that passed calls a function of the bundle that has anything to edit",
        ));
    }
    let (mut survivors, mut excused, mut used) = (Vec::new(), Vec::new(), BTreeSet::new());
    for survivor in with(Fate::Alive).map(Mutant::survivor) {
        match suite.excuses.iter().position(|excuse| excuses(excuse, &survivor)) {
            Some(index) => {
                used.insert(index);
                excused.push(Survivor {
                    reason: Some(suite.excuses[index].reason.get_ref().clone()),
                    ..survivor
                });
            }
            None => survivors.push(survivor),
        }
    }
    Ok(MutationRecord {
        status: Status::of(false, !survivors.is_empty()),
        reason: None,
        functions: chosen.len(),
        mutants: killed + alive,
        killed,
        survivors,
        excused,
        unused_excuses: suite.excuses.len() - used.len(),
    })
}

fn excuses(excuse: &Excuse, survivor: &Survivor) -> bool {
    (&excuse.function, excuse.line, excuse.kind) == (&survivor.function, survivor.line, survivor.kind)
        && excuse.column.is_none_or(|column| column == survivor.column)
}
