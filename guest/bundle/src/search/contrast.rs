//! Reports an input that gets one answer as things are, and another in other circumstances.

use std::io;

use super::{
    Search,
    answer::Answer,
    finding::{Finding, Kind, Shown},
    inquiry::shrunk,
    lab::{Lot, Tried},
    shape::Side,
};
use crate::{
    draw::input::Input,
    expect::observed::is_instance,
    host::Host,
    suite::{Manner, search_format::Circumstance},
};

/// Each costs two runs.
const MAX_OFFERS: usize = 48;

/// Code for another platform fails here for want of that platform, which says nothing about the code.
pub fn differ(usual: &Answer, other: &Answer, manner: &Manner) -> bool {
    let lacks =
        |it| ["ImportError", "OSError", "NotImplementedError"].iter().any(|class| is_instance(it, class));
    usual.differs_from(other, manner) && !other.raised().is_some_and(lacks)
}

impl Search<'_> {
    /// `elsewhere` is a state of the plain bundle, and `when` says how it differs. Gives whether that was confirmed.
    pub(super) fn contrast(
        &mut self,
        host: &mut Host,
        index: usize,
        elsewhere: &Side,
        original: &Input,
        (cause, when): (Circumstance, &str),
    ) -> io::Result<bool> {
        let (stage, usual) = (self.targets[index].own.stage, self.targets[index].own.plain.whole());
        let answers = |this: &mut Self, host: &mut Host, input: &Input| -> io::Result<_> {
            let (here, there) = (
                this.afresh(host, index, stage, &usual, input)?,
                this.afresh(host, index, stage, elsewhere, input)?,
            );
            Ok(differ(&here, &there, &this.targets[index].manner).then(|| (input.clone(), here, there)))
        };
        let Some(confirmed) = answers(self, host, original)? else { return Ok(false) };
        let (lab, limit) = (&mut self.lab, self.targets[index].cold_limit());
        let manner = &self.targets[index].manner;
        let ends = lab.effort + 2 * limit;
        let simplest = shrunk(original.clone(), |offers| {
            if lab.halt.is_some() || lab.effort > ends {
                return Ok(Err(()));
            }
            // Each alone, since one call may change what the next gives.
            let lots = offers
                .iter()
                .take(MAX_OFFERS)
                .flat_map(|it| [&usual, elsewhere].map(|side| Lot::new(side, vec![it.clone()], limit)));
            let mut lots: Vec<(usize, Lot)> = lots.enumerate().collect();
            lots.sort_by_key(|(at, _)| at % 2);
            let ran = lab.try_all(host, lots.into_iter().map(|(_, lot)| lot).collect())?;
            let tried: Vec<&Tried> = ran.iter().map(|(_, tried)| &tried[0]).collect();
            let (here, there) = tried.split_at(tried.len() / 2);
            Ok(Ok(here
                .iter()
                .zip(there)
                .position(|(here, there)| differ(&here.answer, &there.answer, manner))))
        })?;
        let (input, here, there) = answers(self, host, &simplest)?.unwrap_or(confirmed);
        let target = &self.targets[index];
        let (answer, other) = (Shown::of(&here, &target.manner), Shown::of(&there, &target.manner));
        let message = format!("{}, but {when} it {}", answer.text, other.text);
        let finding = Finding::new(Kind::Environment, target.probe, &usual.shape, &input, message);
        self.report(
            index,
            Finding { answer: Some(answer), other: Some(other), depends_on: Some(cause), ..finding },
        );
        self.settled.insert(cause);
        Ok(true)
    }
}
