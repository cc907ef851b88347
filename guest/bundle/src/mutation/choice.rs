//! Which mutants there are, and in what order they are tried.

use std::collections::BTreeSet;

use probate_common::{
    Stop,
    wording::{matches_pattern, shorten},
};
use probate_protocol::{
    Sha256,
    bundle::{Mutants, Mutation},
};
use probate_python::edits::{self, Edit, Kind};

use super::{constants::Reader, mutant::Mutant};
use crate::{
    inputs::Inputs,
    live::{
        Ran,
        coverage::{Functions, prefix},
    },
    suite::Suite,
};

pub struct Chooser<'a> {
    pub asked: &'a Mutation,
    pub suite: &'a Suite,
    pub inputs: &'a Inputs,
    pub functions: &'a Functions<'a>,
    pub ran: &'a Ran,
}

pub struct Choice<'a> {
    /// In an order that scatters them over the code, so that the first so many are a fair sample.
    pub mutants: Vec<Mutant<'a>>,
    pub functions: usize,
    /// How many `--mutate-sample` left out.
    pub unsampled: usize,
}

fn group_of(kind: Kind) -> Option<Mutants> {
    match kind {
        Kind::ChangeNumber | Kind::FlipBoolean => Some(Mutants::Numbers),
        Kind::ChangeString => Some(Mutants::Strings),
        Kind::SwapOperator | Kind::WidenComparison | Kind::SwapCall => Some(Mutants::Operators),
        Kind::ChangePattern => Some(Mutants::Patterns),
        _ => None,
    }
}

/// By its whole name or without its module, or by the class or the function that holds it.
fn is_named(pattern: &str, name: &str) -> bool {
    let mut spellings = [name].into_iter().chain(name.rsplit_once(':').map(|(_, own)| own));
    spellings.any(|it| matches_pattern(pattern, it) || matches_pattern(&format!("{pattern}.*"), it))
}

impl<'a> Chooser<'a> {
    /// `watched` are the functions that a probe could notice a change in. The inner error says why there is no score.
    pub fn choose(&self, watched: &BTreeSet<usize>) -> Result<Result<Choice<'a>, String>, Stop> {
        let (all, only) = (&self.functions.all, &self.asked.only);
        let also: BTreeSet<Mutants> = self.asked.also.union(&self.suite.mutate_also).copied().collect();
        let is_on = |edit: &Edit| group_of(edit.kind).is_some_and(|group| also.contains(&group));
        let is_wanted = |name: &str| only.is_empty() || only.iter().any(|pattern| is_named(pattern, name));
        let chosen: Vec<usize> = watched.iter().copied().filter(|&it| is_wanted(&all[it].name)).collect();

        let (mut mutants, mut reader) = (Vec::new(), Reader::new(self.suite, self.inputs, self.ran));
        for in_one_file in chosen.chunk_by(|&a, &b| all[a].path == all[b].path) {
            let mut edits = edits::of(all[in_one_file[0]].module);
            for (index, function) in in_one_file.iter().map(|&index| (index, &all[index])) {
                let mutant = |edit| Mutant::of_function(index, function, edit);
                mutants.extend(edits.remove(&function.definition.start).into_iter().flatten().map(mutant));
                if let Some(part) = (!also.is_empty()).then(|| reader.part_of(function)).flatten() {
                    mutants.extend(part.edits.drain(..).filter(is_on).map(mutant));
                    let of_defaults = part.of_defaults.drain(..).filter(is_on).map(mutant);
                    mutants.extend(of_defaults.map(|it| Mutant { is_computed_at_import: true, ..it }));
                }
            }
        }
        if !also.is_empty() {
            let of_chosen = reader.constants(chosen.iter().map(|&it| &all[it]), false);
            let own = self.inputs.locations.get(&self.suite.module);
            for place in reader.constants(watched.iter().map(|&it| &all[it]), true) {
                let ((path, _), (module, name, edits)) = (place, reader.take(place));
                let name = prefix(path, own) + &name;
                if is_wanted(&name) || of_chosen.contains(&place) {
                    let mutant = |edit| Mutant::of_constant(name.clone(), path, module, edit);
                    mutants.extend(edits.into_iter().filter(is_on).map(mutant));
                }
            }
            mutants.sort_by_key(|it| (it.path, it.edit.range.start()));
        }

        for pattern in only.iter().filter(|it| !mutants.iter().any(|mutant| is_named(it, &mutant.name))) {
            let flag = format!("--mutate-only {}", shorten(pattern, 200));
            if !all.iter().any(|function| is_named(pattern, &function.name)) {
                let why = "no function of the bundle has this name, and no constant that is mutated";
                return Err(Stop::Refused(format!("{flag}: {why}")));
            } else if !chosen.iter().any(|&it| is_named(pattern, &all[it].name)) {
                return Ok(Err(format!("{flag}: no probe that passed calls it")));
            }
        }
        mutants.iter_mut().enumerate().for_each(|(rank, mutant)| mutant.rank = rank);
        // It does not depend on the suite, so a sample stays much the same while probes are added.
        mutants.sort_by_cached_key(|it| {
            let (start, new) = (it.edit.range.start().to_u32(), it.edit.new_text().unwrap_or_default());
            Sha256::of(format!("{} {start} {} {new}", it.path, it.edit.kind).as_bytes())
        });
        let kept = self.asked.sample.map_or(usize::MAX, |it| it.try_into().unwrap_or(usize::MAX));
        let unsampled = mutants.split_off(kept.min(mutants.len())).len();
        Ok(Ok(Choice { mutants, functions: chosen.len(), unsampled }))
    }
}
