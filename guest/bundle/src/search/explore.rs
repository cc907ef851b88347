//! Makes new inputs and learns from them: by chance, and by turning the comparisons that a call made.

use std::io;

use probate_protocol::{
    bundle::{Begin, Progress},
    subject::{Reply, Value},
};

use super::{
    Search,
    answer::Outcome,
    lab::{CALL_EFFORT, Lot, Packed, Tried},
    opening::FIRST_CALL_LIMIT,
    shape::{Shape, root_in_a_batch},
    stage::patterns,
};
use crate::{
    draw::{
        input::{self, Input},
        neighbours,
        random::Random,
        solve, tree,
    },
    host::Host,
};

/// A round is this many batches however many jobs there are, so that `--jobs` changes no finding.
const BATCHES: usize = 8;
const MAX_BATCH: usize = 1024;
/// The steps that a batch aims at: enough to dwarf the cost of going back to the kept state.
const BATCH_EFFORT: u64 = 1_500_000;
/// The judge prepares one round while the host runs another, for up to this many.
const MAX_ROUNDS: usize = 6;

pub type Ran = Vec<(Lot, Vec<Tried>)>;

impl Search<'_> {
    /// `ran` holds the lots of [`super::target::Target::lots`], once or several times over.
    pub(super) fn absorb(&mut self, target: usize, ran: &Ran, are_examples: bool) {
        let target = &mut self.targets[target];
        for lots in ran.chunks(target.width()) {
            let mut row = Vec::new();
            for (index, input) in lots[0].0.inputs.iter().enumerate() {
                row.clear();
                row.extend(lots.iter().map(|(_, tried)| &tried[index]));
                let cannot_compare = target.cannot_compare(&row);
                self.has_incomparable_answers |=
                    cannot_compare && row.iter().all(|it| it.answer.is_ordinary());
                if !are_examples {
                    let is_unobserved = matches!(row[0].answer.outcome, Outcome::Replied(Reply::Unobserved));
                    // What a halt cut short was never called.
                    self.calls -= u64::from(is_unobserved && self.lab.halt.is_some());
                    let is_unjudged = is_unobserved || cannot_compare;
                    self.unobserved += u64::from(is_unjudged && self.lab.halt.is_none());
                }
                target.absorb(input, &row, &mut self.atlas, are_examples);
            }
        }
    }

    fn batch_size(&self, target: usize) -> usize {
        let target = &self.targets[target];
        let most = (target.corpus.most_copies() / BATCHES).clamp(1, MAX_BATCH);
        ((BATCH_EFFORT / (target.mean_cost + CALL_EFFORT)) as usize).clamp(1, most)
    }

    /// The lots for as many of the inputs as there is room for, which are counted as called.
    fn pack(&mut self, target: usize, mut inputs: Vec<Input>, size: usize, step_limit: u64) -> Vec<Lot> {
        inputs.truncate(self.room());
        self.calls += inputs.len() as u64;
        self.targets[target].calls += inputs.len();
        let (mut inputs, mut lots) = (inputs.into_iter().peekable(), Vec::new());
        while inputs.peek().is_some() {
            lots.extend(self.targets[target].lots(inputs.by_ref().take(size).collect(), step_limit));
        }
        lots
    }

    /// Tries the inputs, and learns from them. Gives what came of each in the bundle itself.
    pub(super) fn attempt(
        &mut self,
        host: &mut Host,
        target: usize,
        inputs: Vec<Input>,
        step_limit: u64,
    ) -> io::Result<Vec<(Input, Tried)>> {
        self.warm(host, target)?;
        let size = self.batch_size(target).min(inputs.len().div_ceil(2).max(64));
        let lots = self.pack(target, inputs, size, step_limit);
        let ran = self.lab.try_all(host, lots)?;
        self.absorb(target, &ran, false);
        let own = ran.into_iter().step_by(self.targets[target].width());
        Ok(own.flat_map(|(lot, tried)| lot.inputs.into_iter().zip(tried)).collect())
    }

    /// Runs the corpus into a state from which batches then start, whenever it has grown by a good part.
    pub(super) fn warm(&mut self, host: &mut Host, target: usize) -> io::Result<()> {
        let Self { targets, stages, lab, .. } = self;
        let target = &mut targets[target];
        let notable = &target.corpus.notable;
        if notable.len() <= target.warmed_at.saturating_add(target.warmed_at / 2) {
            return Ok(());
        }
        target.warmed_at = notable.len();
        for seat in
            [&mut target.own].into_iter().chain(&mut target.rival).filter(|it| it.traced.patch.is_none())
        {
            let slot = *seat.warmed.get_or_insert_with(|| host.new_slot());
            let lot = Lot::new(
                &seat.traced.at(seat.cold(stages)),
                notable.clone(),
                FIRST_CALL_LIMIT.min(500 * target.step_limit),
            );
            let tried = lab.try_one(host, Lot { keep: Some(slot), ..lot })?;
            target.cold_cost = tried.iter().map(|it| it.cost).fold(target.cold_cost, u64::max);
            if tried.iter().any(|it| it.answer.is_ordinary()) {
                seat.traced.from = Begin::Kept(slot);
            }
            target.stock.patterns.extend(patterns(host, lab, seat.traced.from, &mut target.known_patterns)?);
        }
        Ok(())
    }

    /// Early turns are short, since each then teaches much.
    pub(super) fn vary(&mut self, host: &mut Host, target: usize, turn: usize) -> io::Result<()> {
        self.warm(host, target)?;
        let rounds = (1 + turn / 3).min(MAX_ROUNDS);
        let mut running: Option<Vec<Lot>> = None;
        for round in 0..=rounds {
            let size = self.batch_size(target).min(32 << turn.min(8));
            let is_over = round == rounds || self.targets[target].docket.is_waiting();
            let count = if is_over { 0 } else { (BATCHES * size).min(self.room()) };
            let inputs = (0..count).filter_map(|_| self.targets[target].draw(&mut self.random)).collect();
            let next = Packed::new(self.pack(target, inputs, size, self.targets[target].step_limit));
            let ran = running.take().map(|lots| self.lab.collect(host, lots)).transpose()?;
            host.progress(Progress::Search { calls: self.calls, findings: self.findings.len() as u64 })?;
            if !next.lots.is_empty() {
                running = Some(next.send(host)?);
            }
            ran.iter().for_each(|ran| self.absorb(target, ran, false));
            if running.is_none() {
                break;
            }
        }
        // Its comparisons may turn now, with what has been learnt since.
        let corpus = &mut self.targets[target].corpus;
        let again = corpus.pick(&mut self.random).filter(|_| corpus.unsolved.is_empty()).cloned();
        corpus.unsolved.extend(again.map(|it| (it, false)));
        Ok(())
    }

    pub(super) fn solve(&mut self, host: &mut Host, index: usize) -> io::Result<()> {
        self.warm(host, index)?;
        // Fewer for a costly call, so that no turn takes a great part of the budget.
        let most = (4 * self.batch_size(index)).clamp(32, 500).min(self.targets[index].corpus.most_copies());
        let target = &mut self.targets[index];
        let entries: Vec<(Input, bool)> =
            target.corpus.unsolved.drain(..target.corpus.unsolved.len().min(most / 128 + 1)).collect();
        let inputs: Vec<Input> = entries.iter().map(|(input, _)| input.clone()).collect();
        let lots = target.lots(inputs, target.step_limit).into_iter().take(1 + target.rival.iter().count());
        let mut ran =
            self.lab.try_all(host, lots.map(|lot| Lot { reports_operands: true, ..lot }).collect())?;
        for (seat, (lot, tried)) in [&target.own].into_iter().chain(&target.rival).zip(&mut ran) {
            // The warm state has seen these inputs, so a function that remembers its answers compares nothing there.
            let is_silent =
                |it: &Tried| it.answer.is_ordinary() && it.path.is_empty() && it.operands.is_empty();
            if target.has_branches && seat.warmed.is_some() && tried.iter().any(is_silent) {
                let cold =
                    Lot::new(&lot.side.at(seat.cold(&self.stages)), lot.inputs.clone(), target.cold_limit());
                *tried = self.lab.try_one(host, Lot { reports_operands: true, ..cold })?;
            }
        }
        let mut all = Vec::new();
        for (at, (input, has_neighbours)) in entries.iter().enumerate() {
            let mut compared: Vec<_> =
                ran.iter().flat_map(|(_, tried)| tried[at].operands.iter().rev()).collect();
            let [files, keys] = fuller_trees(&target.own.plain.shape, input, &mut compared, &mut self.random);
            compared
                .iter()
                .flat_map(|(left, right)| [left, right])
                .for_each(|it| target.stock.add_operand(it));
            let near = if *has_neighbours { neighbours::of(input, &target.stock) } else { Vec::new() };
            let (likely, guesses) = solve::turn_all(input, compared);
            for (mut inputs, most) in
                [(files, most), (keys, most), (near, 2 * most), (likely, most), (guesses, most / 2)]
            {
                self.random.thin(&mut inputs, 4 * most);
                inputs.retain(|it| target.keeps_types(it));
                all.extend(inputs.into_iter().filter(|it| target.corpus.is_untried(it)).take(most));
            }
        }
        let step_limit = target.step_limit;
        self.attempt(host, index, all, step_limit).map(drop)
    }
}

/// Inputs with the files that the call missed, and with the keys. `compared` has the last first, and loses those files.
fn fuller_trees(
    shape: &Shape,
    input: &Input,
    compared: &mut Vec<&(Value, Value)>,
    random: &mut Random,
) -> [Vec<Input>; 2] {
    let most = input::most_copies(input::size(input)).div_ceil(shape.trees.len().max(1));
    let [mut files, mut keys] = [Vec::new(), Vec::new()];
    for (at, root) in &shape.trees {
        let (root, mut missing) = (format!("/{}", root_in_a_batch(root, &input[*at])), Vec::new());
        compared.retain(|&pair| {
            let name = if let (Value::Str(path), Value::None) = pair {
                tree::name_within(&root, path)
            } else {
                None
            };
            missing.extend(name.filter(|it| !missing.contains(it)));
            name.is_none()
        });
        let with = |tree| [&input[..*at], &[tree], &input[at + 1..]].concat();
        let in_order: Vec<_> = compared.iter().rev().map(|&it| it.clone()).collect();
        // Where there is no room for them all, each has its chance.
        if tree::TRIES_OF_A_FILE * missing.len() >= most {
            let first = random.below(missing.len());
            missing.rotate_left(first);
        }
        files.extend(tree::with_missing(&input[*at], &missing).take(most).map(with));
        keys.extend(tree::with_asked_keys(&input[*at], &in_order).take(most).map(with));
    }
    [files, keys]
}
