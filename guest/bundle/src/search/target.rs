//! One call that is searched: where it is made, what is known of it, and what its answers are held to.

use std::collections::HashSet;

use probate_protocol::{
    bundle::Slot,
    subject::{Reply, Value},
};

use super::{
    answer::{Outcome, Stance},
    atlas::{Atlas, Bits},
    claim::{Bound, Breach},
    corpus::Corpus,
    lab::{Lot, Tried},
    likeness::Likeness,
    shape::Side,
    suspicion::{Change, Class, Docket, Suspicion},
};
use crate::{
    draw::{
        characters::{Kinds, kinds},
        data,
        input::{self, Input},
        random::Random,
        stock::Stock,
    },
    expect::observed::{class_of, truthiness},
    suite::{Manner, Probe},
};

/// For one call. More would not be read.
pub const MAX_FINDINGS: usize = 48;

/// The call in one bundle.
#[derive(Clone)]
pub struct Seat {
    pub stage: usize,
    pub plain: Side,
    /// After the corpus has run once, so that no batch pays for what the bundle loads on first use.
    pub traced: Side,
    pub warmed: Option<Slot>,
}

pub struct Target<'a> {
    /// One of the probes that make the call.
    pub probe: &'a Probe,
    pub manner: Manner<'a>,
    pub own: Seat,
    /// What it is compared with. Then only differences are looked for.
    pub rival: Option<Seat>,
    /// Whether the rival is another library, whose exceptions and objects are its own.
    pub is_rival_foreign: bool,
    pub properties: Vec<Bound<'a>>,
    /// Whether only its properties are held to account, as where the call is half of a round trip.
    pub has_only_properties: bool,
    pub corpus: Corpus,
    pub stock: Stock,
    pub known_patterns: HashSet<String>,
    /// The size of the corpus when it was last run to warm the traced state.
    pub warmed_at: usize,
    pub docket: Docket,
    /// The branches and the kinds of character of the accepted examples.
    pub familiar: (Bits, Kinds),
    pub taken: Bits,
    pub step_limit: u64,
    /// Of an example, once all is loaded.
    pub usual_cost: u64,
    /// Of the costliest first call, which loads what the bundle needs.
    pub cold_cost: u64,
    /// A moving average.
    pub mean_cost: u64,
    pub is_slow: bool,
    /// Whether it was seen to pay for indexing text beyond ASCII, which is no fault of its own.
    pub indexes_slowly: bool,
    /// Whether it did so even for an input that is all ASCII.
    pub decodes: bool,
    pub findings: usize,
    /// How many inputs the search has chosen for it.
    pub calls: usize,
    /// Whether any call has reported a branch.
    pub has_branches: bool,
}

/// What came of one input: in the bundle itself, then in the rival or in each reference.
pub type Row<'t> = [&'t Tried];

impl Target<'_> {
    pub fn can_vary(&self) -> bool {
        !self.own.plain.shape.places.is_empty() && !self.corpus.notable.is_empty()
    }

    /// One for each place in a [`Row`].
    pub fn lots(&self, inputs: Vec<Input>, step_limit: u64) -> Vec<Lot> {
        let others = self.rival.iter().map(|it| &it.traced).chain(self.references().map(|(_, side)| side));
        let others: Vec<Lot> = others
            .map(|side| Lot::new(side, inputs.clone(), step_limit + 2 * self.cold_cost + 1_000_000))
            .collect();
        [Lot::new(&self.own.traced, inputs, step_limit)].into_iter().chain(others).collect()
    }

    /// For a call in a state that has not been warmed.
    pub fn cold_limit(&self) -> u64 {
        4 * self.step_limit + 2 * self.cold_cost
    }

    /// The steps after which a call counts as one that does not end.
    pub fn endless(&self, input: &Input) -> u64 {
        let size = input::size(input) as u64;
        let of_indexing = if self.indexes_slowly { 16 * size * size } else { 0 };
        (25 * self.step_limit).max(200 * self.usual_cost * (1 + size / 16)) + of_indexing
    }

    pub fn width(&self) -> usize {
        1 + self.rival.iter().count() + self.references().count()
    }

    /// Each with the index of its property.
    pub fn references(&self) -> impl Iterator<Item = (usize, &Side)> {
        let properties = self.properties.iter().enumerate().filter(|_| self.rival.is_none());
        properties.filter_map(|(index, it)| Some((index, it.reference.as_ref()?)))
    }

    pub fn draw(&self, random: &mut Random) -> Option<Input> {
        let is_near_miss = random.one_in(2);
        let drawn = random
            .pick(&self.properties)
            .filter(|_| random.one_in(5))
            .and_then(|it| it.draw(random, is_near_miss));
        let (parent, other) = (self.corpus.pick(random)?, self.corpus.pick(random)?);
        match drawn {
            Some(drawn) if !random.one_in(4) => Some(drawn),
            drawn => Some(data::changed(drawn.as_ref().unwrap_or(parent), other, &self.stock, random))
                .filter(|it| self.keeps_types(it)),
        }
    }

    /// Whether it has the types of the examples. It need not if the code tests types, and a file can hold anything.
    pub fn keeps_types(&self, input: &[Value]) -> bool {
        self.stock.retypes || !self.own.plain.shape.trees.is_empty() || self.stock.types.admit(input)
    }

    /// Learns from one input, and notes what it gives cause to suspect.
    pub fn absorb(&mut self, input: &Input, row: &Row, atlas: &mut Atlas, is_example: bool) {
        let bundles = &row[..1 + self.rival.iter().count()];
        for &way in bundles.iter().flat_map(|it| it.path.iter()) {
            if self.taken.add(way) {
                self.has_branches = true;
                atlas.reached.add(way);
                atlas.constants_behind(way).for_each(|it| self.stock.add_constants(it));
            }
        }
        self.mean_cost = (self.mean_cost * 255 + row.iter().map(|it| it.cost).sum::<u64>()) / 256;
        self.corpus.consider(input, bundles, row[0].answer.stance(&self.manner), is_example);
        for suspicion in self.suspicions(input, row) {
            self.docket.add(suspicion, input);
        }
    }

    pub fn suspicions(&self, input: &[Value], row: &Row) -> Vec<Suspicion> {
        let (own, stance) = (row[0], row[0].answer.stance(&self.manner));
        let odd_kinds = || kinds(input) & !self.familiar.1;
        let by_its_end = |class| {
            let end = |at: usize| row.get(at).and_then(|it| it.path.last().copied());
            Suspicion { ends: [end(0), end(1)], kinds: odd_kinds(), ..Suspicion::of(class) }
        };
        // Whatever comes in by a new way is the fault of that way.
        let by_what_is_new = |class| {
            let distinct = &own.path[..own.path.len().saturating_sub(1)];
            let ways: Vec<u32> = distinct.iter().copied().filter(|way| !self.familiar.0.has(*way)).collect();
            Suspicion { kinds: if ways.is_empty() { odd_kinds() } else { 0 }, ways, ..Suspicion::of(class) }
        };
        if let Some(rival) = &self.rival {
            // Most changes to a file break its format, and a crash on one makes a poor offer.
            let is_mutant = rival.stage == self.own.stage;
            if is_mutant && stance == Stance::Crashed && !self.own.plain.shape.trees.is_empty() {
                return Vec::new();
            }
            // A mutant has no budget for a second look.
            if !is_mutant && own.answer.is_costly() != row[1].answer.is_costly() {
                return vec![Suspicion::of(Class::Costly)];
            }
            return self.change(own, row[1]).map(|it| by_its_end(Class::Differs(it))).into_iter().collect();
        }
        let mut all = Vec::new();
        for (index, bound) in self.properties.iter().enumerate() {
            let reference =
                self.references().position(|(own, _)| own == index).map(|at| &*row[1 + at].answer);
            all.extend(bound.breach(input, &own.answer, &self.manner, reference).map(
                |breach| match breach {
                    Breach::Accepted => by_what_is_new(Class::Broken(index, breach)),
                    _ => by_its_end(Class::Broken(index, breach)),
                },
            ));
        }
        match (&own.answer.outcome, stance) {
            (Outcome::Costly, _) if !self.is_slow => all.push(Suspicion::of(Class::Costly)),
            (Outcome::Stopped(cause, _), _) => all.push(Suspicion::of(Class::Stopped(*cause))),
            _ if self.has_only_properties => {}
            (Outcome::Replied(Reply::Raised { exception, place, .. }), Stance::Crashed) => {
                all.push(Suspicion::of(Class::Crash(class_of(exception).into(), place.clone())));
            }
            (_, Stance::Accepted) => {
                let surprise =
                    Some(by_what_is_new(Class::Surprise)).filter(|it| it.kinds != 0 || !it.ways.is_empty());
                all.extend(surprise.filter(|_| !self.properties.iter().any(|it| it.decides(input))));
            }
            _ => {}
        }
        all
    }

    fn change(&self, old: &Tried, new: &Tried) -> Option<Change> {
        let (old, new) = (&*old.answer, &*new.answer);
        if old.likeness(new, &self.manner, self.is_rival_foreign) != Likeness::Different {
            return None;
        }
        // A call that says nothing, where the other raises, has accepted.
        let accepts = |own: &super::answer::Answer, other: &super::answer::Answer| {
            own.stance(&self.manner) == Stance::Accepted
                || other.returned().is_none()
                    && own.returned() == Some(&Value::None)
                    && !self.says_no_by_none()
        };
        let is_a_flag = [old, new].iter().any(|it| matches!(it.returned(), Some(Value::Bool(_))));
        // A write, an exit or a trap is no library's way to reject.
        let is_stopped = [old, new].iter().any(|it| matches!(it.outcome, Outcome::Stopped(..)));
        match (accepts(old, new), accepts(new, old)) {
            (false, true) => Some(Change::NewlyAccepted),
            (true, false) => Some(Change::NewlyRejected),
            (true, true) => Some(Change::OtherValue).filter(|_| !(self.is_rival_foreign && is_a_flag)),
            (false, false) => {
                // Another library has its own messages, but one list of errors may be empty where the other is not.
                let mut arguments = old.effects.named.values().zip(new.effects.named.values());
                let counts = is_stopped
                    || !self.is_rival_foreign
                    || arguments.any(|(old, new)| truthiness(old) != truthiness(new));
                counts.then_some(Change::OtherRejection)
            }
        }
    }

    /// Whether the row has answers that should be compared, and cannot be.
    pub fn cannot_compare(&self, row: &Row) -> bool {
        let (own, is_foreign) = (&row[0].answer, self.is_rival_foreign || self.rival.is_none());
        let has_rejected = |it: &super::answer::Answer| it.stance(&self.manner) == Stance::Rejected;
        row[1..].iter().any(|it| {
            own.likeness(&it.answer, &self.manner, is_foreign) == Likeness::Unknown
                && !(self.is_rival_foreign && has_rejected(own) && has_rejected(&it.answer))
        })
    }

    /// If anything was ever accepted, then it was by another value than `None`.
    fn says_no_by_none(&self) -> bool {
        !self.corpus.accepted.is_empty()
    }
}
