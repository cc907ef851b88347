//! Holds what a call gave to what the suite expects of it.

use std::collections::{BTreeMap, HashMap};

use probate_protocol::subject::{Float, Object, Value};

use super::disclose::{Disclosure, python};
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

/// The built-in value that an object stands for, or the value itself.
pub fn plain(value: &Value) -> &Value {
    match value {
        Value::Object(object) => object.plain.as_ref().unwrap_or(value),
        _ => value,
    }
}

pub fn narrow<'a>(value: &'a Value, pointer: &[String]) -> Option<&'a Value> {
    pointer.iter().try_fold(value, |value, name| step(value, name))
}

fn step<'a>(value: &'a Value, name: &str) -> Option<&'a Value> {
    match value {
        Value::List(items) | Value::Tuple(items) => {
            items.get(name.parse().ok().filter(|index: &usize| index.to_string() == name)?)
        }
        Value::Dict(entries) => {
            let find = |is_key: &dyn Fn(&Value) -> bool| {
                entries.iter().find(|(key, _)| is_key(plain(key))).map(|(_, item)| item)
            };
            find(&|key| matches!(key, Value::Str(text) if text == name))
                .or_else(|| find(&|key| matches!(key, Value::Int(digits) if digits == name)))
        }
        Value::Object(object) => {
            let mut named = object.fields.iter().flatten().chain(&object.attributes);
            object
                .plain
                .as_ref()
                .and_then(|plain| step(plain, name))
                .or_else(|| named.find(|(it, _)| it == name).map(|(_, item)| item))
        }
        _ => None,
    }
}

pub fn items(value: &Value) -> Option<&[Value]> {
    if let Value::List(items) | Value::Tuple(items) | Value::Set(items) = plain(value) {
        Some(items)
    } else {
        None
    }
}

pub fn len(value: &Value) -> Option<u64> {
    Some(match value {
        Value::Str(text) => text.chars().count(),
        Value::Bytes(hex) => hex.len() / 2,
        Value::Dict(entries) => entries.len(),
        Value::Object(object) => return object.len,
        _ => items(value)?.len(),
    } as u64)
}

fn truthiness(value: &Value) -> Option<bool> {
    match value {
        Value::None => Some(false),
        Value::Bool(flag) => Some(*flag),
        Value::Int(digits) => Some(digits != "0"),
        Value::Float(Float(number)) => Some(*number != 0.0),
        Value::Object(object) => object.truthy,
        _ => len(value).map(|len| len > 0),
    }
}

pub fn type_name(value: &Value) -> &'static str {
    match value {
        Value::None => "NoneType",
        Value::Bool(_) => "bool",
        Value::Int(_) => "int",
        Value::Float(_) => "float",
        Value::Str(_) => "str",
        Value::Bytes(_) => "bytes",
        Value::List(_) => "list",
        Value::Tuple(_) => "tuple",
        Value::Set(_) => "set",
        Value::Dict(_) => "dict",
        Value::Moment(_) | Value::Path(_) | Value::Reference(_) | Value::Object(_) => "object",
    }
}

fn has_type(value: &Value, class: &str) -> bool {
    match value {
        Value::Object(object) => is_instance(object, class),
        Value::Set(_) if class == "frozenset" => true,
        _ => type_name(value) == class,
    }
}

/// `a.Error` also names the class `a.b.Error`, since packages re-export their errors.
pub fn is_instance(object: &Object, written: &str) -> bool {
    let (package, name) = written.rsplit_once('.').unwrap_or(("", written));
    // Python keeps these as other names of OSError.
    let name =
        if package.is_empty() && matches!(name, "IOError" | "EnvironmentError") { "OSError" } else { name };
    object.classes.iter().filter_map(|class| class.rsplit_once('.')).any(|(module, class)| {
        class == name && (package.is_empty() || format!("{module}.").starts_with(&format!("{package}.")))
    })
}

/// As in Python, but `true` is not `1`, NaN is NaN, an array also matches a tuple, and a table also matches declared fields.
fn equals(expected: &Value, observed: &Value) -> bool {
    match (expected, observed) {
        (Value::Dict(entries), Value::Object(object)) if let Some(fields) = &object.fields => {
            entries.len() == fields.len() && has_entries(observed, entries)
        }
        (_, Value::Object(object)) => object.plain.as_ref().is_some_and(|plain| equals(expected, plain)),
        (Value::Float(Float(a)), Value::Float(Float(b))) => a == b || a.is_nan() && b.is_nan(),
        (Value::Int(_), Value::Float(_)) | (Value::Float(_), Value::Int(_)) => key(expected) == key(observed),
        (Value::List(wanted), Value::List(got) | Value::Tuple(got))
        | (Value::Tuple(wanted), Value::Tuple(got)) => {
            wanted.len() == got.len() && wanted.iter().zip(got).all(|(a, b)| equals(a, b))
        }
        (Value::Set(wanted), Value::Set(got)) => {
            let [wanted, got] =
                [wanted, got].map(|items| items.iter().map(key).collect::<std::collections::HashSet<_>>());
            wanted == got && !got.contains(&None)
        }
        (Value::Dict(wanted), Value::Dict(got)) => wanted.len() == got.len() && has_entries(observed, wanted),
        _ => expected == observed,
    }
}

/// The same for two hashable values exactly when they are equal, so that sets and dicts compare in linear time.
fn key(value: &Value) -> Option<String> {
    Some(match plain(value) {
        Value::Int(digits) => digits.clone(),
        // Adding zero turns -0 into 0.
        Value::Float(Float(number)) if number.fract() == 0.0 => format!("{:.0}", number + 0.0),
        Value::Tuple(items) => format!("{:?}", items.iter().map(key).collect::<Option<Vec<_>>>()?),
        Value::Object(_) => return None,
        other => format!("{other:?}"),
    })
}

fn has_entries(observed: &Value, wanted: &[(Value, Value)]) -> bool {
    if let Value::Dict(entries) = plain(observed) {
        let entries: HashMap<_, _> =
            entries.iter().filter_map(|(name, item)| Some((key(name)?, item))).collect();
        return wanted.iter().all(|(name, item)| {
            key(name).and_then(|name| entries.get(&name)).is_some_and(|got| equals(item, got))
        });
    }
    let has = |(name, item): &(Value, Value)| matches!(name, Value::Str(name) if step(observed, name).is_some_and(|got| equals(item, got)));
    matches!(observed, Value::Object(_)) && wanted.iter().all(has)
}

fn contains(whole: &Value, part: &Value) -> bool {
    match (plain(whole), part) {
        (Value::Str(text), Value::Str(part)) => text.contains(part),
        (Value::Bytes(hex), Value::Bytes(part)) => {
            hex.as_bytes().windows(part.len()).step_by(2).any(|it| it == part.as_bytes())
        }
        (_, Value::Dict(wanted)) => {
            items(whole).is_some_and(|items| items.iter().any(|item| has_entries(item, wanted)))
                || !wanted.is_empty() && has_entries(whole, wanted)
        }
        (Value::Dict(entries), _) => entries.iter().any(|(name, _)| equals(part, name)),
        _ => items(whole).is_some_and(|items| items.iter().any(|item| equals(part, item))),
    }
}
