//! Finds the inputs whose answer depends on the calls that came before.

use std::io;

use probate_common::wording::count;
use probate_protocol::bundle::Begin;

use super::{
    Search,
    finding::{Finding, Kind, Shown},
    lab::{CALL_EFFORT, Lot, Tried},
    shape::Side,
    worlds::Difference,
};
use crate::{draw::input::Input, host::Host, suite::search_format::Circumstance};

/// The answer to one batch has room for no more.
const MAX_CALLS: usize = 300_000;
const MAX_POOL: usize = 2500;

impl Search<'_> {
    /// Goes round and round some inputs in one instance, and through them backwards in another.
    pub(super) fn repeat(&mut self, host: &mut Host, index: usize, turn: usize) -> io::Result<()> {
        let target = &self.targets[index];
        // Long runs grow with the search, and short ones come between them.
        let effort = (self.lab.effort / 4 / self.targets.len() as u64).max(1_500_000);
        let calls =
            ((effort / (target.mean_cost / 2 + CALL_EFFORT)) as usize).min(self.room() / 3).min(MAX_CALLS);
        let calls = if turn % 2 == 1 { calls.min(4 * MAX_POOL) } else { calls };
        let (mut pool, limit) = (target.corpus.notable.clone(), target.cold_limit());
        self.random.thin(&mut pool, 24);
        if target.can_vary() {
            let more =
                (calls / 4).min(if turn % 2 == 1 { MAX_POOL } else { 40 }).min(target.corpus.most_copies());
            let drawn = (0..more).filter_map(|_| target.draw(&mut self.random)).collect();
            let (usual, step_limit) = (20 * target.mean_cost.max(1000), target.step_limit);
            let ran = self.attempt(host, index, drawn, step_limit)?;
            pool.extend(
                ran.into_iter()
                    .filter(|(_, it)| it.answer.is_ordinary() && it.cost < usual)
                    .map(|(input, _)| input),
            );
        }
        let first = self.random.below(pool.len());
        pool.rotate_left(first);
        pool.truncate(calls);
        if pool.is_empty() {
            return Ok(());
        }
        let plain = &self.targets[index].own.plain;
        let side = if calls > 4 * MAX_POOL { plain.clone() } else { plain.whole() };
        let backwards = Lot::new(&side, pool.iter().rev().cloned().collect(), limit);
        self.calls += (calls + pool.len()) as u64;
        let ran = self.lab.try_all(host, vec![Lot { calls, ..Lot::new(&side, pool, limit) }, backwards])?;
        let ((lot, onwards), (reversed, back)) = (&ran[0], &ran[1]);
        if let Some(call) = onwards.iter().position(|it| it.answer.is_costly())
            && self.hangs_after(host, index, lot, call)?
        {
            return Ok(());
        }
        let mirrored = |call: usize| lot.inputs.len() - 1 - call % lot.inputs.len();
        let manner = &self.targets[index].manner;
        let is_odd = |call: &usize| onwards[*call].answer.differs_from(&back[mirrored(*call)].answer, manner);
        let Some(call) = (0..calls).find(is_odd) else { return Ok(()) };
        let drift = self.why_it_drifts(host, index, lot, onwards)?;
        let cause = drift.as_ref().and_then(|it| it.depends_on).unwrap_or(Circumstance::History);
        if self.settled.contains(&cause) {
            // It would be the same every time, and cannot be told from any other dependence on earlier calls.
            self.settled.insert(Circumstance::History);
        } else if !self.after(host, index, &side, &lot.inputs, call, cause)?
            && !self.after(host, index, &side, &reversed.inputs, mirrored(call), cause)?
            && let Some(finding) = drift
        {
            // A kept state draws other random numbers, so a rare draw shows only in the run that made it.
            self.report(index, finding);
            self.settled.insert(cause);
        }
        Ok(())
    }

    /// Reports the input of that call, if it ends when it comes first, and does not after the calls before it.
    fn hangs_after(&mut self, host: &mut Host, index: usize, lot: &Lot, call: usize) -> io::Result<bool> {
        let (target, input) = (&self.targets[index], &lot.inputs[call % lot.inputs.len()]);
        let (side, endless) = (lot.side.whole(), target.endless(input) + 2 * target.cold_cost);
        let first =
            self.lab.try_one(host, Lot::new(&side, vec![input.clone()], lot.step_limit))?.swap_remove(0);
        if call == 0 || !first.answer.is_ordinary() {
            return Ok(false);
        }
        let history = lot.inputs.iter().take(call + 1).cloned().collect();
        let again = Lot { calls: call + 1, goes_on: false, ..Lot::new(&lot.side, history, endless) };
        if !self.lab.try_one(host, again)?[call].answer.is_costly() {
            return Ok(false);
        }
        let (answer, cause) = (Shown::of(&first.answer, &target.manner), Circumstance::History);
        let earlier = count(call, "earlier call");
        let message = format!("{}, but after {earlier} it had not ended after {endless} steps", answer.text);
        let finding = Finding::new(Kind::Environment, target.probe, &side.shape, input, message);
        self.report(index, Finding { answer: Some(answer), depends_on: Some(cause), ..finding });
        self.settled.insert(cause);
        Ok(true)
    }

    /// Each call moves the clock and the random numbers on, so they may be the real cause. Then this is the finding.
    fn why_it_drifts(
        &mut self,
        host: &mut Host,
        index: usize,
        lot: &Lot,
        usual: &[Tried],
    ) -> io::Result<Option<Finding>> {
        let (slot, stage, mut found) = (host.new_slot(), self.targets[index].own.stage, None);
        for difference in [Difference::Seed(self.random.bits() as u32), Difference::Date(self.a_date(0))] {
            if found.is_some() || !self.enter(host, stage, std::slice::from_ref(&difference), slot, false)? {
                continue;
            }
            let again = Lot::new(&lot.side.at(Begin::Kept(slot)), lot.inputs.clone(), lot.step_limit);
            let (tried, target) =
                (self.lab.try_one(host, Lot { calls: lot.calls, ..again })?, &self.targets[index]);
            let call = tried
                .iter()
                .zip(usual)
                .position(|(there, here)| there.answer.differs_from(&here.answer, &target.manner));
            found = call.map(|call| {
                let [answer, other] =
                    [&usual[call], &tried[call]].map(|it| Shown::of(&it.answer, &target.manner));
                let (earlier, when) = (count(call, "earlier call"), difference.said());
                let message = format!("{} after {earlier}, but {when} it {}", answer.text, other.text);
                let input = &lot.inputs[call % lot.inputs.len()];
                let finding = Finding::new(Kind::Environment, target.probe, &lot.side.shape, input, message);
                Finding {
                    answer: Some(answer),
                    other: Some(other),
                    depends_on: Some(difference.cause()),
                    ..finding
                }
            });
        }
        host.forget(slot)?;
        Ok(found)
    }

    /// Reports the input of that call, if the calls before it change its answer. It looks for the shortest such history.
    fn after(
        &mut self,
        host: &mut Host,
        index: usize,
        side: &Side,
        inputs: &[Input],
        call: usize,
        cause: Circumstance,
    ) -> io::Result<bool> {
        let (input, limit) = (&inputs[call % inputs.len()], self.targets[index].cold_limit());
        let alone =
            self.lab.try_one(host, Lot { calls: call + 1, ..Lot::new(side, vec![input.clone()], limit) })?;
        let is_odd = |it: &Tried| it.answer.differs_from(&alone[0].answer, &self.targets[index].manner);
        let earlier = inputs.iter().take(call).rev().take(400);
        let pairs = self.lab.try_all(
            host,
            earlier.map(|it| Lot::new(side, vec![it.clone(), input.clone()], limit)).collect(),
        )?;
        let (history, calls) =
            match (pairs.iter().find(|(_, tried)| is_odd(&tried[1])), alone.iter().position(is_odd)) {
                (Some((lot, _)), _) => (vec![lot.inputs[0].clone()], 1),
                (_, Some(calls)) => (vec![input.clone()], calls),
                _ => (inputs.to_vec(), call),
            };
        let named = side.shape.shown(&history[0]);
        let when = format!(
            "after {}{}",
            count(calls, "earlier call"),
            if history.len() == 1 { format!(" of {named}") } else { String::new() }
        );
        let slot = host.new_slot();
        let worn =
            self.lab.try_one(host, Lot { calls, keep: Some(slot), ..Lot::new(side, history, limit) })?;
        let is_found = worn.iter().any(|it| it.answer.is_ordinary())
            && self.contrast(host, index, &side.whole().at(Begin::Kept(slot)), input, (cause, &when))?;
        host.forget(slot)?;
        Ok(is_found)
    }
}
