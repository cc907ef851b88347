//! Gives a call that passed the step limit the time to answer, so that being costly hides no answer.

use std::io;

use super::{
    Search,
    finding::{Finding, Kind, Shown},
    lab::Tried,
    suspicion::{Change, Class, Suspicion},
};
use crate::{draw::input::Input, host::Host};

impl Search<'_> {
    /// Notes what its answers give cause to suspect, but for their cost. Gives its row.
    pub(super) fn judge_at_length(
        &mut self,
        host: &mut Host,
        index: usize,
        input: &Input,
        limit: u64,
    ) -> io::Result<Vec<Tried>> {
        let target = &mut self.targets[index];
        let ran = self.lab.try_all(host, target.lots(vec![input.clone()], limit))?;
        let row: Vec<Tried> = ran.into_iter().flat_map(|(_, tried)| tried).collect();
        let suspicions = target.suspicions(input, &Vec::from_iter(&row));
        for suspicion in suspicions.into_iter().filter(|it| it.class != Class::Costly) {
            target.docket.add(suspicion, input);
        }
        Ok(row)
    }

    /// An input that passed the limit in one bundle of two. It is a difference too if it ends only in the other.
    pub(super) fn compare_at_length(
        &mut self,
        host: &mut Host,
        index: usize,
        input: &Input,
    ) -> io::Result<()> {
        let endless = self.targets[index].endless(input) + 2 * self.targets[index].cold_cost;
        let row = self.judge_at_length(host, index, input, endless)?;
        let target = &mut self.targets[index];
        if !(row.iter().any(|it| it.answer.is_costly()) && row.iter().any(|it| it.answer.is_ordinary())) {
            self.doubt(index, Suspicion::of(Class::Costly));
            return Ok(());
        }
        target.docket.report(Suspicion::of(Class::Costly));
        let [old, new] = [&row[0], &row[1]].map(|it| match Shown::of(&it.answer, &target.manner) {
            shown if it.answer.is_costly() => {
                Shown { text: format!("had not ended after {endless} steps"), ..shown }
            }
            shown => shown,
        });
        let change = match (old.accepted, new.accepted) {
            (true, _) => Change::NewlyRejected,
            (_, true) => Change::NewlyAccepted,
            _ => Change::OtherRejection,
        };
        let message = format!("{}: the old {}, and the new {}", change.said(), old.text, new.text);
        let finding = Finding::new(Kind::Difference, target.probe, &target.own.plain.shape, input, message);
        self.report(index, Finding { change: Some(change), old: Some(old), new: Some(new), ..finding });
        Ok(())
    }
}
