//! Holds what a call gave to what the suite expects of it.

mod compare;
pub mod disclose;
pub mod observed;

use std::collections::BTreeMap;

use compare::{contains, equals};
use disclose::{Disclosure, python};
use observed::{has_type, len, narrow, plain, step, truthiness};
use probate_protocol::subject::Value;

use crate::suite::{Expectation, Test};

#[derive(Clone)]
pub struct Seen {
    /// The return value, or the exception.
    pub value: Value,
    pub was_raised: bool,
    pub arguments: BTreeMap<usize, Value>,
}

/// The error says what did not hold.
pub fn judge(expectations: &[Expectation], seen: &Seen, disclosure: Disclosure) -> Result<(), String> {
    let judge = Judge { seen, disclosure };
    let is_about_exception = expectations.iter().any(|expectation| expectation.raises.is_some());
    let mut accounted_for = !seen.was_raised;
    for expectation in expectations {
        accounted_for |= judge.holds(expectation, is_about_exception)?;
    }
    if accounted_for { Ok(()) } else { Err(judge.what_happened()) }
}

struct Judge<'a> {
    seen: &'a Seen,
    disclosure: Disclosure<'a>,
}

impl Judge<'_> {
    /// On success, whether it was a `raises` that held.
    fn holds(&self, expectation: &Expectation, is_about_exception: bool) -> Result<bool, String> {
        let Expectation { arg, at, raises, tests, any_of } = expectation;
        if let Some(class) =
            raises.as_ref().filter(|class| !(self.seen.was_raised && has_type(&self.seen.value, class)))
        {
            return Err(format!("should raise {class}, but {}", self.what_happened()));
        }
        let is_about_exception = is_about_exception || raises.is_some();
        for test in tests {
            let (whole, name) = match arg {
                Some(index) => (self.seen.arguments.get(index), format!("argument {index}")),
                None if self.seen.was_raised != is_about_exception => return Err(self.what_happened()),
                None => (
                    Some(&self.seen.value),
                    if is_about_exception { "the exception" } else { "the result" }.to_owned(),
                ),
            };
            let place = if at.is_empty() { name.clone() } else { format!("/{} in {name}", at.join("/")) };
            let value = whole.and_then(|whole| narrow(whole, at)).ok_or_else(|| {
                let whole = whole.map_or_else(|| "missing".into(), |whole| self.disclosure.describe(whole));
                format!("there is no {place}, which is {whole}")
            })?;
            if !passes(test, value) {
                let shown = if let Test::Text(method, _) = test {
                    step(value, method).unwrap_or(value)
                } else {
                    value
                };
                return Err(format!(
                    "{place} should {}, but is {}",
                    demand(test),
                    self.disclosure.describe(shown)
                ));
            }
        }
        let outcomes: Vec<_> = any_of.iter().map(|one| self.holds(one, is_about_exception)).collect();
        if !outcomes.is_empty() && outcomes.iter().all(Result::is_err) {
            let mut reasons: Vec<_> = outcomes.into_iter().filter_map(Result::err).take(4).collect();
            reasons.dedup();
            return Err(format!("no alternative holds: {}", reasons.join("; ")));
        }
        Ok(raises.is_some() || outcomes.contains(&Ok(true)))
    }

    fn what_happened(&self) -> String {
        match &self.seen.value {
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
        Test::Text(method, text) => {
            step(value, method).is_some_and(|given| matches!(plain(given), Value::Str(it) if it == text))
        }
    }
}
