//! Has batches run, and reads their answers as hostile input. A call that stops its batch costs no other its answer.

use std::{io, rc::Rc};

use probate_common::json;
use probate_protocol::{
    bundle::{Begin, Ending, Halt, Metered, Run, Slot, Witness},
    limits::Limit,
    subject::{Observation, Replies, Reply, Request, SIGNS, VALUE_DEPTH, Value},
    wire::Blobs,
};

use super::{
    answer::{Answer, Outcome},
    shape::Side,
    sightings::{Occasion, Sightings},
    stoppage::Stoppage,
};
use crate::{
    draw::input::Input,
    host::{BATCH, Evidence, Host},
    live::attempts,
};

/// What an import, a run and a call cost beside their steps, in steps.
const IMPORT_EFFORT: u64 = 1_000_000;
const RUN_EFFORT: u64 = 50_000;
pub const CALL_EFFORT: u64 = 400;

/// Of the answers that one [`Lab::collect`] holds. Past it, no call is made again, and those stay unobserved.
const MAX_HELD_BYTES: usize = 64 << 20;
/// An object's attribute is six levels of JSON below it.
const REPLIES_DEPTH: usize = 6 * VALUE_DEPTH + 16;

/// What the host saw of a run, and the subject's answer.
type Answered = (Metered, Vec<u8>);

/// Inputs for one run.
pub struct Lot {
    pub side: Side,
    pub inputs: Vec<Input>,
    /// More than there are inputs, to go round them again.
    pub calls: usize,
    pub step_limit: u64,
    pub reports_operands: bool,
    /// Whether the inputs after one that stops the batch are still tried.
    pub goes_on: bool,
    pub keep: Option<Slot>,
}

impl Lot {
    pub fn new(side: &Side, inputs: Vec<Input>, step_limit: u64) -> Self {
        let (side, calls) = (side.clone(), inputs.len());
        Self { side, inputs, calls, step_limit, reports_operands: false, goes_on: true, keep: None }
    }
}

/// One call. Its cost is the host's count, and the rest is the subject's word.
#[derive(Clone)]
pub struct Tried {
    pub answer: Rc<Answer>,
    /// As [`Replies::paths`] has it.
    pub path: Rc<[u32]>,
    pub cost: u64,
    pub signs: Vec<u32>,
    pub operands: Vec<(Value, Value)>,
}

impl Tried {
    pub fn only(answer: impl Into<Answer>, cost: u64) -> Self {
        Self {
            answer: Rc::new(answer.into()),
            path: Rc::new([]),
            cost,
            signs: Vec::new(),
            operands: Vec::new(),
        }
    }
}

/// Lots with their requests written, so that this can be done while the host is busy.
pub struct Packed {
    pub lots: Vec<Lot>,
    runs: Vec<Run>,
    blobs: Blobs,
}

impl Packed {
    pub fn new(mut lots: Vec<Lot>) -> Self {
        let (mut runs, mut blobs) = (Vec::new(), Vec::new());
        for lot in &mut lots {
            let shape = &lot.side.shape;
            let (inputs, trees) = match shape.trees.is_empty() {
                true => (std::mem::take(&mut lot.inputs), Vec::new()),
                false => shape.mounted(&lot.inputs),
            };
            let request = Request::Batch(shape.batch(inputs, lot.calls, lot.reports_operands));
            let (mut run, own) = lot.side.run(&request);
            run.mounts.extend(trees);
            runs.push(Run { calls: lot.calls, step_limit: Some(lot.step_limit), keep: lot.keep, ..run });
            blobs.extend(own);
            if let Request::Batch(batch) = request
                && shape.trees.is_empty()
            {
                lot.inputs = batch.inputs;
            }
        }
        Self { lots, runs, blobs }
    }

    /// [`Lab::collect`] has to come before any other question to the host.
    pub fn send(self, host: &mut Host) -> io::Result<Vec<Lot>> {
        if !self.runs.is_empty() {
            host.start_runs(self.runs, &self.blobs)?;
        }
        Ok(self.lots)
    }
}

#[derive(Default)]
pub struct Lab {
    /// All the work so far, in steps. It is the search's only sense of time, so that a search can be repeated.
    pub effort: u64,
    pub halt: Option<Halt>,
    pub sightings: Sightings,
    pub files_opened: u64,
    /// If it is there, it gains what each batch said of all its calls together, as the evidence of one probe.
    /// A batch that wrote, exited or trapped has no answer there.
    pub overall: Option<Vec<Evidence>>,
    /// A path holds no number from here on.
    pub branches: u32,
}

impl Lab {
    /// Nothing if the search was halted first.
    pub fn run(&mut self, host: &mut Host, run: Run, blobs: &Blobs) -> io::Result<Option<Answered>> {
        self.effort += if run.from == Begin::Afresh { IMPORT_EFFORT } else { 0 };
        host.start_runs(vec![run], blobs)?;
        Ok(self.receive(host, 1)?.pop().flatten())
    }

    pub fn receive(&mut self, host: &mut Host, count: usize) -> io::Result<Vec<Option<Answered>>> {
        let (runs, answers) = host.end_runs(count)?;
        self.halt = self.halt.or(runs.halt);
        for metered in runs.each.iter().flatten() {
            self.effort += RUN_EFFORT + metered.steps + CALL_EFFORT * metered.costs.len() as u64;
            self.files_opened += metered.witness.files_opened;
        }
        Ok(runs.each.into_iter().zip(answers).map(|(metered, answer)| Some((metered?, answer))).collect())
    }

    /// Each lot, with what came of each of its calls.
    pub fn try_all(&mut self, host: &mut Host, lots: Vec<Lot>) -> io::Result<Vec<(Lot, Vec<Tried>)>> {
        let lots = Packed::new(lots).send(host)?;
        self.collect(host, lots)
    }

    pub fn try_one(&mut self, host: &mut Host, lot: Lot) -> io::Result<Vec<Tried>> {
        Ok(self.try_all(host, vec![lot])?.pop().map(|(_, tried)| tried).unwrap_or_default())
    }

    pub fn collect(&mut self, host: &mut Host, lots: Vec<Lot>) -> io::Result<Vec<(Lot, Vec<Tried>)>> {
        let unobserved = Tried::only(Reply::Unobserved, 0);
        let mut all: Vec<Vec<Tried>> = lots.iter().map(|lot| vec![unobserved.clone(); lot.calls]).collect();
        let mut running: Vec<_> = lots.iter().enumerate().map(|(index, lot)| (index, 0..lot.calls)).collect();
        let (mut again, mut held) = (Vec::new(), 0);
        while !running.is_empty() {
            for ((index, range), ran) in running.iter().cloned().zip(self.receive(host, running.len())?) {
                let (lot, tried) = (&lots[index], &mut all[index][range.clone()]);
                let Some((metered, answer)) = ran.filter(|it| it.0.witness.ending != Ending::Unpatched)
                else {
                    continue;
                };
                let overall = self.read(&metered, &answer, tried);
                if let Some((target, bundle)) = lot.side.owner {
                    let inputs = lot.inputs.get(range.clone()).unwrap_or(&lot.inputs);
                    let attempts = attempts::of(&metered.witness, overall.as_ref());
                    if metered.is_over_limit {
                        let culprit = inputs.first().filter(|_| metered.costs.is_empty());
                        self.sightings.note_cut_off(bundle, &attempts, culprit.map(|it| (target, it)));
                    } else {
                        self.sightings.note(bundle, &attempts, Occasion::Calls(target, inputs));
                    }
                }
                if overall.is_some() {
                    held += answer.len();
                    continue;
                }
                let is_late = metered.witness.ending == Ending::Reached(Limit::Time)
                    && metered.witness.refused_writes == 0;
                let cut_off = match metered.is_over_limit || is_late {
                    true => Tried::only(Outcome::Costly, lot.step_limit),
                    false => Tried::only(Outcome::Stopped(Stoppage::of(&metered.witness), String::new()), 0),
                };
                let has_misbehaved = has_misbehaved(&metered);
                if let Some(all) = self.overall.as_mut().filter(|_| has_misbehaved) {
                    all.push(Evidence { witness: metered.witness.clone(), answer: Vec::new() });
                }
                if lot.calls != lot.inputs.len() {
                    let is_at_fault = has_misbehaved || cut_off.answer.is_costly();
                    if let Some(culprit) = tried.get_mut(metered.costs.len()).filter(|_| is_at_fault) {
                        *culprit = cut_off;
                    }
                    continue;
                }
                // If every call ended, the answer itself was at fault: it may only be too large.
                let culprit = Some(metered.costs.len())
                    .filter(|at| *at < range.len())
                    .or((range.len() == 1).then_some(0));
                let (before, after) = culprit.map_or((range.len() / 2, range.len() / 2), |at| (at, at + 1));
                if let Some(at) = culprit {
                    let is_unreadable = at < metered.costs.len()
                        && !metered.is_over_limit
                        && !has_misbehaved
                        && matches!(
                            metered.witness.ending,
                            Ending::Answered | Ending::Reached(Limit::Observation)
                        );
                    tried[at] = if is_unreadable { unobserved.clone() } else { cut_off };
                }
                let rest = range.start + after..if lot.goes_on || culprit.is_none() { range.end } else { 0 };
                let middle = rest.start + rest.len() / 2;
                let parts = [range.start..range.start + before, rest.start..middle, middle..rest.end];
                again.extend(
                    parts.into_iter().filter(|it| !it.is_empty() && lot.keep.is_none()).map(|it| (index, it)),
                );
            }
            running = again.drain(..if held > MAX_HELD_BYTES { 0 } else { again.len().min(BATCH) }).collect();
            let part = |(index, range): &(usize, std::ops::Range<usize>)| {
                let lot = &lots[*index];
                let inputs = lot.inputs[range.clone()].to_vec();
                Lot { reports_operands: lot.reports_operands, ..Lot::new(&lot.side, inputs, lot.step_limit) }
            };
            if !running.is_empty() {
                Packed::new(running.iter().map(part).collect()).send(host)?;
            }
        }
        Ok(lots.into_iter().zip(all).collect())
    }

    /// Gives what it says of all its calls together. Nothing unless it is a whole and well-formed answer.
    fn read(&mut self, metered: &Metered, answer: &[u8], tried: &mut [Tried]) -> Option<Observation> {
        let is_whole = metered.witness.ending == Ending::Answered && metered.costs.len() == tried.len();
        let replies = replies(answer).filter(|it| is_whole && it.calls.len() == tried.len())?;
        let Replies { calls, replies, paths, signs, operands, overall } = replies;
        let answers: Vec<Rc<Answer>> = replies.into_iter().map(|reply| Rc::new(reply.into())).collect();
        let known = |path: Vec<u32>| path.into_iter().filter(|branch| *branch < self.branches).collect();
        let paths: Vec<Rc<[u32]>> = paths.into_iter().map(known).collect();
        for ((tried, (answer, path)), cost) in tried.iter_mut().zip(calls).zip(&metered.costs) {
            (tried.answer, tried.path) =
                (answers.get(answer as usize)?.clone(), paths.get(path as usize)?.clone());
            tried.cost = *cost;
        }
        for (call, sign) in signs {
            tried.get_mut(call as usize)?.signs.push(sign % SIGNS);
        }
        for (call, left, right) in operands {
            tried.get_mut(call as usize)?.operands.push((left, right));
        }
        if let Some(all) = &mut self.overall {
            all.push(Evidence {
                witness: metered.witness.clone(),
                answer: serde_json::to_vec(&overall).ok()?,
            });
        }
        Some(overall)
    }
}

/// Whether it wrote, exited or trapped, which no number of calls excuses.
fn has_misbehaved(metered: &Metered) -> bool {
    let Witness { refused_writes, ending, .. } = metered.witness;
    refused_writes > 0 || !metered.is_over_limit && matches!(ending, Ending::Exited | Ending::Trapped)
}

pub fn replies(answer: &[u8]) -> Option<Replies> {
    // The second way reads it twice, so it is kept for what is too deep for the first.
    serde_json::from_slice(answer)
        .ok()
        .or_else(|| json::parse_to_depth(str::from_utf8(answer).ok()?, REPLIES_DEPTH).ok())
}
