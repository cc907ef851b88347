//! What may be wrong with one input, and whether that has a cause that was not seen before.

use super::{claim::Breach, stoppage::Stoppage};
use crate::draw::{
    characters::Kinds,
    input::{self, Input},
};

/// Waiting at once.
const MAX_QUEUED: usize = 64;
/// Of one class, that led to no new finding. Then that class is left alone.
const MAX_FRUITLESS: usize = 32;
/// Of one suspicion, that a fresh call did not bear out.
const MAX_UNCONFIRMED: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Class {
    /// With the exception's class and where it was raised.
    Crash(String, Option<(String, u32)>),
    Stopped(Stoppage),
    Costly,
    /// With the property's index.
    Broken(usize, Breach),
    Surprise,
    Differs(Change),
}

/// In the order in which they matter to someone who upgrades.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    NewlyAccepted,
    NewlyRejected,
    /// Both accept it.
    OtherValue,
    /// Both reject it.
    OtherRejection,
}

impl Change {
    pub fn said(self) -> &'static str {
        match self {
            Self::NewlyAccepted => "newly accepted",
            Self::NewlyRejected => "newly rejected",
            Self::OtherValue => "accepted with another value",
            Self::OtherRejection => "rejected in another way",
        }
    }
}

/// A class of fault, and the marks by which its causes are told apart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suspicion {
    pub class: Class,
    /// The branch that it took last, in each bundle.
    pub ends: [Option<u32>; 2],
    /// Those that no accepted example has.
    pub ways: Vec<u32>,
    pub kinds: Kinds,
}

impl Suspicion {
    pub fn of(class: Class) -> Self {
        Self { class, ends: [None; 2], ways: Vec::new(), kinds: 0 }
    }

    fn marks(&self) -> u32 {
        self.ways.len() as u32 + self.kinds.count_ones()
    }

    /// Whether all that marks this one marks `other` too.
    pub fn is_within(&self, other: &Self) -> bool {
        (&self.class, self.ends) == (&other.class, other.ends)
            && self.kinds & !other.kinds == 0
            && self.ways.iter().all(|way| other.ways.contains(way))
    }

    fn explains(&self, other: &Self) -> bool {
        self.is_within(other) && (self.marks() > 0 || other.marks() == 0)
    }
}

/// What has been looked into, and what waits.
#[derive(Clone, Default)]
pub struct Docket {
    queue: Vec<(Suspicion, Input)>,
    reported: Vec<Suspicion>,
    /// Each came to a cause that had been reported, or to nothing.
    fruitless: Vec<Suspicion>,
    unconfirmed: Vec<Suspicion>,
}

impl Docket {
    pub fn is_reported(&self, suspicion: &Suspicion) -> bool {
        let reported = || self.reported.iter().filter(|it| it.class == suspicion.class);
        // The operator who adopts these inputs has an example for each of their marks.
        let is_adopted = || {
            suspicion.ways.iter().all(|way| reported().any(|it| it.ways.contains(way)))
                && suspicion.kinds & !reported().fold(0, |all, it| all | it.kinds) == 0
        };
        if suspicion.class == Class::Surprise {
            is_adopted()
        } else {
            reported().any(|it| it.explains(suspicion))
        }
    }

    pub fn has_reported(&self, class: &Class) -> bool {
        self.reported.iter().any(|it| it.class == *class)
    }

    fn is_open(&self, suspicion: &Suspicion) -> bool {
        let fruitless = || self.fruitless.iter().filter(|it| it.class == suspicion.class);
        !self.is_reported(suspicion)
            && !fruitless().any(|it| it.explains(suspicion))
            && fruitless().count() < MAX_FRUITLESS
    }

    pub fn add(&mut self, suspicion: Suspicion, input: &Input) {
        if !self.is_open(&suspicion) {
            return;
        }
        match self.queue.iter_mut().find(|(queued, _)| *queued == suspicion) {
            Some((_, old)) if input::size(input) < input::size(old) => old.clone_from(input),
            Some(_) => {}
            None => {
                let place = self.queue.partition_point(|(queued, _)| queued.marks() <= suspicion.marks());
                self.queue.insert(place, (suspicion, input.clone()));
                self.queue.truncate(MAX_QUEUED);
            }
        }
    }

    /// The one with the fewest marks, which explains the most others.
    pub fn next(&mut self) -> Option<(Suspicion, Input)> {
        while !self.queue.is_empty() {
            let first = self.queue.remove(0);
            if self.is_open(&first.0) {
                return Some(first);
            }
        }
        None
    }

    pub fn forget(&mut self, class: &Class) {
        self.queue.retain(|(queued, _)| queued.class != *class);
    }

    pub fn is_waiting(&self) -> bool {
        !self.queue.is_empty()
    }

    pub fn report(&mut self, cause: Suspicion) {
        self.reported.push(cause);
    }

    pub fn dismiss(&mut self, suspicion: Suspicion) {
        self.fruitless.push(suspicion);
    }

    /// Another input may yet bear it out.
    pub fn doubt(&mut self, suspicion: Suspicion) {
        if self.unconfirmed.iter().filter(|it| **it == suspicion).count() < MAX_UNCONFIRMED {
            self.unconfirmed.push(suspicion);
        } else {
            self.dismiss(suspicion);
        }
    }
}
