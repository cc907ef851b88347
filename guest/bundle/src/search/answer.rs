//! What came of one call, and what that means for its input.

use std::cell::OnceCell;

use probate_protocol::subject::{Driven, Object, Reply, TEXTS, Value};

use super::stoppage::Stoppage;
use crate::{
    expect::{
        self, Seen,
        disclose::Disclosure,
        observed::{attribute, class_of, is_exit, is_instance, truthiness},
    },
    suite::{Accepts, Manner, Probe, Vocabulary, search_format::When},
};

#[expect(clippy::large_enum_variant, reason = "nearly every outcome is a reply, and calls share them")]
pub enum Outcome {
    Replied(Reply),
    /// By an exit, a trap, a write or a limit. The text says more, once a probe has confirmed it.
    Stopped(Stoppage, String),
    /// It passed the limit on steps or on time.
    Costly,
}

pub struct Answer {
    pub outcome: Outcome,
    key: OnceCell<Option<String>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stance {
    Accepted,
    Rejected,
    Crashed,
    Unknown,
}

impl From<Outcome> for Answer {
    fn from(outcome: Outcome) -> Self {
        Self { outcome, key: OnceCell::new() }
    }
}

impl From<Reply> for Answer {
    fn from(reply: Reply) -> Self {
        Outcome::Replied(reply).into()
    }
}

impl Answer {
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

    /// Whether there is anything to compare.
    pub fn is_given(&self) -> bool {
        !matches!(self.outcome, Outcome::Costly | Outcome::Replied(Reply::Unobserved))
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
        let (arguments, driven) = (Default::default(), Driven::default());
        let seen = Seen { value, was_raised: self.raised().is_some(), arguments, driven };
        expect::judge(probe, &seen, Disclosure(&Vocabulary::default()))
    }

    /// The same for two answers exactly when a caller could not tell them apart, but by a message.
    pub fn key(&self) -> Option<&str> {
        let key = || match &self.outcome {
            Outcome::Replied(Reply::Returned(value)) => {
                // Two objects with the same fields may still differ in this.
                let truth = if truthiness(value) == Some(false) { "falsy " } else { "" };
                Some(format!("{truth}{}", json(&comparable(value))))
            }
            Outcome::Replied(Reply::Raised { exception, .. }) => {
                Some(format!("raised {}", class_of(exception)))
            }
            Outcome::Stopped(cause, _) => Some(format!("stopped by {cause:?}")),
            Outcome::Replied(Reply::Unobserved) | Outcome::Costly => None,
        };
        self.key.get_or_init(key).as_deref()
    }

    pub fn differs_from(&self, other: &Self) -> bool {
        self.key().zip(other.key()).is_some_and(|(own, other)| own != other)
    }
}

fn json(value: &Value) -> String {
    serde_json::to_string(value).expect("a value is plain data")
}

/// Made of built-in values alone, in one order, and without the addresses that some objects print.
pub fn comparable(value: &Value) -> Value {
    let all = |items: &[Value]| items.iter().map(comparable).collect::<Vec<_>>();
    match value {
        Value::List(items) => Value::List(all(items)),
        Value::Tuple(items) => Value::Tuple(all(items)),
        Value::Set(items) | Value::FrozenSet(items) => {
            let mut items = all(items);
            items.sort_by_cached_key(json);
            Value::Set(items)
        }
        Value::Dict(entries) => {
            let mut entries: Vec<_> =
                entries.iter().map(|(key, item)| (comparable(key), comparable(item))).collect();
            entries.sort_by_cached_key(|(key, _)| json(key));
            Value::Dict(entries)
        }
        Value::Object(object) => match (&object.plain, &object.fields, attribute(value, TEXTS[0])) {
            (Some(plain), ..) => comparable(plain),
            (_, Some(fields), _) => comparable(&Value::Dict(
                fields.iter().map(|(name, it)| (Value::Str(name.clone()), it.clone())).collect(),
            )),
            _ if object.truthy == Some(false) => Value::Str(format!("<a falsy {}>", class_of(object))),
            (.., Some(Value::Str(text))) if !text.contains(" at 0x") => Value::Str(text.clone()),
            _ => Value::Str(format!("<{}>", class_of(object))),
        },
        Value::Float(number) if number.0.is_nan() => crate::draw::input::float(f64::NAN),
        _ => value.clone(),
    }
}
