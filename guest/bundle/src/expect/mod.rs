//! Holds what a call gave to what the suite expects of it.

mod compare;
pub mod disclose;
pub mod observed;

use std::collections::BTreeMap;

use compare::{contains, equals};
use disclose::{Disclosure, python};
use observed::{attribute, has_type, is_exit, len, narrow, truthiness};
use probate_protocol::subject::{Driven, Value};

use crate::suite::{Expectation, Probe, Test};

#[derive(Clone)]
pub struct Seen {
    /// The return value, or the exception.
    pub value: Value,
    pub was_raised: bool,
    pub arguments: BTreeMap<usize, Value>,
    pub driven: Driven,
}

/// The error says what did not hold.
pub fn judge(probe: &Probe, seen: &Seen, disclosure: Disclosure) -> Result<(), String> {
    if probe.direct && seen.driven != Driven::default() {
        let what = if seen.driven.awaited { "awaited" } else { "drained" };
        return Err(format!("should give its result directly, but that had to be {what}"));
    }
    let judge = Judge { seen, disclosure };
    if seen.was_raised && !probe.expectations.iter().any(Expectation::can_accept_an_exception) {
        return Err(judge.what_happened());
    }
    // An exception that is not the one expected explains the failure best.
    let (raising, others): (Vec<_>, Vec<_>) =
        probe.expectations.iter().partition(|it| it.can_accept_an_exception());
    let mut accounted_for = !seen.was_raised;
    for expectation in raising {
        accounted_for |= judge.holds(expectation)?;
    }
    if !accounted_for {
        return Err(judge.what_happened());
    }
    others.into_iter().try_for_each(|expectation| judge.holds(expectation).map(drop))
}

struct Judge<'a> {
    seen: &'a Seen,
    disclosure: Disclosure<'a>,
}

impl Judge<'_> {
    /// On success, whether it was a `raises` that held.
    fn holds(&self, expectation: &Expectation) -> Result<bool, String> {
        let Expectation { arg, at, raises, tests, any_of } = expectation;
        if let Some(class) = raises.as_ref().filter(|class| !self.raised(class)) {
            return Err(format!("should raise {class}, but {}", self.what_happened()));
        }
        for test in tests {
            let (whole, name) = match arg {
                Some(index) => (self.seen.arguments.get(index), format!("argument {index}")),
                None => (
                    Some(&self.seen.value),
                    if self.seen.was_raised { "the exception" } else { "the result" }.to_owned(),
                ),
            };
            let place = if at.is_empty() { name.clone() } else { format!("/{} in {name}", at.join("/")) };
            let value = whole.and_then(|whole| narrow(whole, at)).ok_or_else(|| {
                let whole = whole.map_or_else(|| "missing".into(), |whole| self.disclosure.describe(whole));
                format!("there is no {place}, which is {whole}")
            })?;
            if !passes(test, value) {
                let shown = match test {
                    Test::Type(_) => self.disclosure.class(value),
                    Test::Text(method, _) => {
                        self.disclosure.describe(attribute(value, method).unwrap_or(value))
                    }
                    _ => self.disclosure.describe(value),
                };
                let verb = if matches!(test, Test::Type(_)) { "its type is" } else { "is" };
                return Err(format!("{place} should {}, but {verb} {shown}", demand(test)));
            }
        }
        let outcomes: Vec<_> = any_of.iter().map(|one| self.holds(one)).collect();
        if !outcomes.is_empty() && outcomes.iter().all(Result::is_err) {
            let mut reasons: Vec<_> = outcomes.into_iter().filter_map(Result::err).take(4).collect();
            reasons.dedup();
            return Err(format!("no alternative holds: {}", reasons.join("; ")));
        }
        Ok(raises.is_some() || outcomes.contains(&Ok(true)))
    }

    /// An exit is accepted only by name, and never as just any exception.
    fn raised(&self, class: &str) -> bool {
        let Value::Object(exception) = &self.seen.value else { return false };
        let is_too_broad = is_exit(exception) && class.trim_start_matches("builtins.") == "BaseException";
        self.seen.was_raised && !is_too_broad && observed::is_instance(exception, class)
    }

    fn what_happened(&self) -> String {
        match &self.seen.value {
            Value::Object(exception) if self.seen.was_raised && is_exit(exception) => {
                "exited, and did not return".into()
            }
            Value::Object(exception) if self.seen.was_raised => {
                format!("raised {}", self.disclosure.exception(exception))
            }
            value => format!("returned {}", self.disclosure.describe(value)),
        }
    }
}

fn demand(test: &Test) -> String {
    match test {
        Test::Equals(value) => format!("equal {}", python(value, 80)),
        Test::Contains(value) => format!("contain {}", python(value, 80)),
        Test::Truthy(truthy) => format!("be {}", if *truthy { "truthy" } else { "falsy" }),
        Test::Len(len) => format!("have length {len}"),
        Test::MinLen(len) => format!("have length {len} or more"),
        Test::Type(class) => format!("be of type {class}"),
        Test::Text(method, text) => {
            format!("give {} as its {}", python(&Value::Str(text.clone()), 80), method.trim_matches('_'))
        }
    }
}

fn passes(test: &Test, value: &Value) -> bool {
    match test {
        Test::Equals(expected) => equals(expected, value),
        Test::Contains(expected) => contains(value, expected),
        Test::Truthy(truthy) => truthiness(value) == Some(*truthy),
        Test::Len(expected) => len(value) == Some(*expected),
        Test::MinLen(least) => len(value).is_some_and(|len| len >= *least),
        Test::Type(class) => has_type(value, class),
        Test::Text(method, text) => attribute(value, method)
            .is_some_and(|given| matches!(given.plain(), Value::Str(it) if it == text)),
    }
}
