//! Holds what a call gave to what the suite expects of it.

pub mod compare;
mod difference;
pub mod disclose;
pub mod observed;
mod order;
mod test;

use std::collections::BTreeMap;

use disclose::{Disclosure, python};
use observed::{attribute, is_exit, narrow};
use probate_common::wording::shorten;
use probate_protocol::subject::{Driven, Value};
use test::{demand, passes};

use crate::suite::{Expectation, Probe, Test};

#[derive(Clone)]
pub struct Seen {
    /// The return value, or the exception.
    pub value: Value,
    pub was_raised: bool,
    pub arguments: BTreeMap<usize, Value>,
    pub driven: Driven,
}

/// What did not hold.
pub struct Failure {
    /// Holds nothing from the subject that a record may not.
    pub reason: String,
    /// What the reason had to withhold, for the terminal alone.
    pub detail: Option<String>,
    /// The expectation does not apply to the value, so `not` does not make it hold.
    is_moot: bool,
}

impl From<String> for Failure {
    fn from(reason: String) -> Self {
        Self { reason, detail: None, is_moot: false }
    }
}

/// The error says what did not hold.
pub fn judge(probe: &Probe, seen: &Seen, disclosure: Disclosure) -> Result<(), String> {
    judge_in_detail(probe, seen, disclosure).map_err(|failure| failure.reason)
}

pub fn judge_in_detail(probe: &Probe, seen: &Seen, disclosure: Disclosure) -> Result<(), Failure> {
    if probe.direct && seen.driven != Driven::default() {
        let what = if seen.driven.awaited { "awaited" } else { "drained" };
        return Err(format!("should give its result directly, but that had to be {what}").into());
    }
    let judge = Judge { seen, disclosure };
    if seen.was_raised && !probe.expectations.iter().any(Expectation::can_accept_an_exception) {
        return Err(judge.what_happened(""));
    }
    // An exception that is not the one expected explains the failure best.
    let (raising, others): (Vec<_>, Vec<_>) =
        probe.expectations.iter().partition(|it| it.can_accept_an_exception());
    let mut accounted_for = !seen.was_raised;
    for expectation in raising {
        accounted_for |= judge.holds(expectation)?;
    }
    if !accounted_for {
        return Err(judge.what_happened(""));
    }
    others.into_iter().try_for_each(|expectation| judge.holds(expectation).map(drop))
}

/// Of a value in a detail.
const WIDTH: usize = 200;

struct Judge<'a> {
    seen: &'a Seen,
    disclosure: Disclosure<'a>,
}

impl Judge<'_> {
    /// On success, whether it was a `raises` that held.
    fn holds(&self, expectation: &Expectation) -> Result<bool, Failure> {
        let Expectation { raises, tests, any_of, not, .. } = expectation;
        if let Some(class) = raises.as_ref().filter(|class| !self.raised(class)) {
            return Err(self.what_happened(&format!("should raise {class}, but ")));
        }
        for test in tests {
            let (place, value) = self.find(expectation)?;
            let outcome = passes(test, value);
            if outcome != Some(true) {
                let failure = self.mismatch(&format!("{place} should"), test, value);
                return Err(Failure { is_moot: outcome.is_none(), ..failure });
            }
        }
        not.iter().try_for_each(|denied| self.does_not_hold(denied))?;
        let outcomes: Vec<_> = any_of.iter().map(|one| self.holds(one)).collect();
        if !outcomes.is_empty() && outcomes.iter().all(Result::is_err) {
            let failures: Vec<_> = outcomes.into_iter().filter_map(Result::err).collect();
            let mut reasons: Vec<_> = failures.iter().take(4).map(|it| it.reason.as_str()).collect();
            reasons.dedup();
            return Err(Failure {
                reason: format!("no alternative holds: {}", reasons.join("; ")),
                detail: failures.iter().find_map(|it| it.detail.clone()),
                is_moot: failures.iter().any(|it| it.is_moot),
            });
        }
        Ok(raises.is_some() || outcomes.iter().any(|it| matches!(it, Ok(true))))
    }

    fn does_not_hold(&self, denied: &Expectation) -> Result<(), Failure> {
        match (self.holds(denied), denied.tests.as_slice(), &denied.raises) {
            (Err(failure), ..) if failure.is_moot => Err(Failure {
                reason: format!("what `not` denies cannot be tested: {}", failure.reason),
                ..failure
            }),
            (Err(_), ..) => Ok(()),
            (Ok(_), [test], None) if denied.any_of.is_empty() && denied.not.is_none() => {
                let (place, value) = self.find(denied)?;
                Err(self.mismatch(&format!("{place} should not"), test, value))
            }
            (Ok(_), ..) => Err(self.what_happened("what `not` denies holds: it ")),
        }
    }

    /// The value at which an expectation looks, and how a sentence names it.
    fn find(&self, Expectation { arg, at, .. }: &Expectation) -> Result<(String, &Value), Failure> {
        let (whole, name) = match arg {
            Some(index) => (self.seen.arguments.get(index), format!("argument {index}")),
            None => (
                Some(&self.seen.value),
                if self.seen.was_raised { "the exception" } else { "the result" }.to_owned(),
            ),
        };
        let place = if at.is_empty() { name.clone() } else { format!("/{} in {name}", at.join("/")) };
        let Some(value) = whole.and_then(|whole| narrow(whole, at)) else {
            let described = whole.map_or_else(|| "missing".into(), |whole| self.disclosure.describe(whole));
            return Err(Failure {
                reason: format!("there is no {place}, which is {described}"),
                detail: whole.and_then(|whole| self.withheld(whole)),
                is_moot: true,
            });
        };
        Ok((place, value))
    }

    fn mismatch(&self, start: &str, test: &Test, value: &Value) -> Failure {
        let value = match test {
            Test::Text(method, _) => attribute(value, method).unwrap_or(value),
            Test::Matches(_) => test::text_of(value).unwrap_or(value),
            _ => value,
        };
        let found = match test {
            Test::Type(_) => format!("its type is {}", self.disclosure.class(value)),
            _ => format!("is {}", self.disclosure.describe(value)),
        };
        let detail = self.withheld(value).map(|got| match test {
            Test::Equals(expected) if !compare::equals(expected, value) => {
                difference::first(expected, value, "")
            }
            Test::Text(_, text) if !matches!(value, Value::Str(it) if it == text) => {
                difference::first(&Value::Str(text.clone()), value, "")
            }
            _ => got,
        });
        Failure { reason: format!("{start} {}, but {found}", demand(test)), detail, is_moot: false }
    }

    /// The value, unless a reason may quote it.
    fn withheld(&self, value: &Value) -> Option<String> {
        (!self.disclosure.may_repeat(value.plain())).then(|| format!("got {}", python(value, WIDTH)))
    }

    /// An exit is accepted only by name, and never as just any exception.
    fn raised(&self, class: &str) -> bool {
        let Value::Object(exception) = &self.seen.value else { return false };
        let is_too_broad = is_exit(exception) && class.trim_start_matches("builtins.") == "BaseException";
        self.seen.was_raised && !is_too_broad && observed::is_instance(exception, class)
    }

    fn what_happened(&self, start: &str) -> Failure {
        let (event, detail) = match &self.seen.value {
            Value::Object(exception) if self.seen.was_raised && is_exit(exception) => {
                ("exited, and did not return".into(), None)
            }
            Value::Object(exception) if self.seen.was_raised => {
                let named = self.disclosure.exception(exception);
                let own = exception.classes.first().filter(|it| it.rsplit('.').next() != Some(&named));
                let detail = match attribute(&self.seen.value, "__str__") {
                    Some(Value::Str(message)) if !message.is_empty() => {
                        let class = own.unwrap_or(&named);
                        Some(shorten(
                            &format!("{class}: {}", message.lines().next().unwrap_or_default()),
                            WIDTH,
                        ))
                    }
                    _ => own.map(|class| format!("raised {}", shorten(class, WIDTH))),
                };
                (format!("raised {named}"), detail)
            }
            value => (format!("returned {}", self.disclosure.describe(value)), self.withheld(value)),
        };
        Failure { reason: format!("{start}{event}"), detail, is_moot: false }
    }
}
