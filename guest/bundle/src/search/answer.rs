//! What came of one call, and what that means for its input.

use std::cell::OnceCell;

use probate_protocol::subject::{Driven, Object, Reply, Value};

use super::{
    effects::Effects,
    likeness::{Depth, Likeness, json},
    stoppage::Stoppage,
};
use crate::{
    expect::{
        self, Seen,
        disclose::Disclosure,
        observed::{class_of, is_exit, is_instance, truthiness},
    },
    suite::{Accepts, Manner, Probe, Vocabulary, search_format::When},
};

#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "nearly every outcome is a reply, and calls share them")]
pub enum Outcome {
    Replied(Reply),
    /// By an exit, a trap, a write or a limit. The text says more, once a probe has confirmed it.
    Stopped(Stoppage, String),
    /// It passed the limit on steps or on time.
    Costly,
}

#[derive(Clone)]
pub struct Answer {
    pub outcome: Outcome,
    pub effects: Effects,
    key: OnceCell<Option<String>>,
    outline: OnceCell<Option<Value>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stance {
    Accepted,
    Rejected,
    Crashed,
    Unknown,
}

impl From<Outcome> for Answer {
    fn from(mut outcome: Outcome) -> Self {
        let effects = match &mut outcome {
            Outcome::Replied(Reply::Returned(value)) => Effects::take_from(value),
            _ => Effects::default(),
        };
        Self { outcome, effects, key: OnceCell::new(), outline: OnceCell::new() }
    }
}

impl From<Reply> for Answer {
    fn from(reply: Reply) -> Self {
        Outcome::Replied(reply).into()
    }
}

impl Answer {
    /// The reply from which it can be made again.
    pub fn into_reply(self) -> Reply {
        match self.outcome {
            Outcome::Replied(Reply::Returned(value)) => Reply::Returned(self.effects.put_beside(value)),
            Outcome::Replied(reply) => reply,
            Outcome::Stopped(..) | Outcome::Costly => Reply::Unobserved,
        }
    }

    pub fn returned(&self) -> Option<&Value> {
        if let Outcome::Replied(Reply::Returned(value)) = &self.outcome { Some(value) } else { None }
    }

    pub fn raised(&self) -> Option<&Object> {
        if let Outcome::Replied(Reply::Raised { exception, .. }) = &self.outcome {
            Some(exception)
        } else {
            None
        }
    }

    /// The `given` step that raised, if one did.
    pub fn raising_step(&self) -> Option<usize> {
        if let Outcome::Replied(Reply::Raised { given, .. }) = self.outcome { given } else { None }
    }

    pub fn never_began(&self) -> bool {
        self.raising_step().is_some()
    }

    pub fn is_costly(&self) -> bool {
        matches!(self.outcome, Outcome::Costly)
    }

    /// Whether the call ended in the ordinary way, and so can stand in a batch with others.
    pub fn is_ordinary(&self) -> bool {
        self.returned().is_some() || self.raised().is_some()
    }

    pub fn stance(&self, manner: &Manner) -> Stance {
        let accepts = match (&self.outcome, manner.accepts) {
            (Outcome::Stopped(..), _) => return Stance::Crashed,
            (Outcome::Costly | Outcome::Replied(Reply::Unobserved), _) => None,
            (Outcome::Replied(Reply::Raised { exception, given, .. }), _) => {
                let is_named = |class: &&str| {
                    is_instance(exception, class) && !(is_exit(exception) && class.ends_with("BaseException"))
                };
                let of_the_step = given.and_then(|at| manner.given_raises.get(at)).into_iter().flatten();
                if !manner.raises.iter().chain(of_the_step).any(is_named) {
                    return Stance::Crashed;
                }
                Some(false)
            }
            (_, Accepts::When(When::Returns)) => Some(true),
            (Outcome::Replied(Reply::Returned(value)), Accepts::When(when)) => {
                let is_truthy = truthiness(value).or(matches!(value, Value::Moment(_)).then_some(true));
                is_truthy.map(|it| it == (*when == When::Truthy))
            }
            (_, Accepts::Like(probe)) => Some(self.meets(probe).is_ok()),
        };
        accepts.map_or(Stance::Unknown, |accepts| if accepts { Stance::Accepted } else { Stance::Rejected })
    }

    /// The error says what did not hold, and repeats no value.
    pub fn meets(&self, probe: &Probe) -> Result<(), String> {
        let raised = self.raised().map(|exception| Value::Object(Box::new(exception.clone())));
        let value = self.returned().cloned().or(raised).ok_or("gave no answer")?;
        let (arguments, driven) = (self.effects.named.clone(), Driven::default());
        let seen = Seen { value, was_raised: self.raised().is_some(), arguments, driven };
        expect::judge(probe, &seen, Disclosure(&Vocabulary::default()))
    }

    /// The same for two answers of one bundle exactly when a caller could not tell them apart, but by a message.
    pub fn key(&self) -> Option<&str> {
        let key = || match &self.outcome {
            Outcome::Replied(Reply::Returned(value)) => {
                // Two objects with the same fields may still differ in this.
                let truth = if truthiness(value) == Some(false) { "falsy " } else { "" };
                let arguments = json(&Value::Dict(self.effects.outlines(Depth::Named, false)));
                Some(format!("{truth}{}{arguments}", json(&Depth::Named.outline(value))))
            }
            Outcome::Replied(Reply::Raised { exception, .. }) => {
                Some(format!("raised {}", class_of(exception)))
            }
            Outcome::Stopped(cause, _) => Some(format!("stopped by {cause:?}")),
            Outcome::Replied(Reply::Unobserved) | Outcome::Costly => None,
        };
        self.key.get_or_init(key).as_deref()
    }

    /// For two runs of the same code.
    pub fn differs_from(&self, other: &Self, manner: &Manner) -> bool {
        self.key().zip(other.key()).is_some_and(|(own, other)| own != other)
            || self.is_opposed_to(other, manner)
    }

    /// Whether only one of them meets the suite's own rule of acceptance. Any other rule asks only what a key holds.
    fn is_opposed_to(&self, other: &Self, manner: &Manner) -> bool {
        matches!(manner.accepts, Accepts::Like(_))
            && self.returned().and(other.returned()).is_some()
            && self.stance(manner) != other.stance(manner)
    }

    /// Of what it returned.
    pub fn outline(&self) -> Option<&Value> {
        self.outline.get_or_init(|| Some(Depth::All.outline(self.returned()?))).as_ref()
    }

    /// To the answer of other code: another release, a mutant, or else a `foreign` library or reference.
    pub fn likeness(&self, other: &Self, manner: &Manner, is_foreign: bool) -> Likeness {
        let (Some(own), Some(theirs)) = (self.outline(), other.outline()) else {
            return self
                .key()
                .zip(other.key())
                .map_or(Likeness::Unknown, |(own, other)| Likeness::given(own == other));
        };
        let is_falsy = |it: &Self| it.returned().and_then(truthiness) == Some(false);
        let [left, right] = [self, other].map(|it| Value::Dict(it.effects.outlines(Depth::All, !is_foreign)));
        Likeness::given(is_falsy(self) == is_falsy(other) && !self.is_opposed_to(other, manner))
            .max(Likeness::of(own, theirs, is_foreign))
            .max(Likeness::of(&left, &right, is_foreign))
    }
}
