//! One key of an expectation, held to one value.

use probate_protocol::subject::Value;

use super::{
    compare::{contains, equals},
    disclose::python,
    observed::{attribute, has_type, is_instance, items, len, truthiness},
    order::order,
};
use crate::suite::Test;

/// What follows "should".
pub fn demand(test: &Test) -> String {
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
        Test::Matches(pattern) => format!("match {}", python(&Value::Str(pattern.as_str().into()), 80)),
        Test::Bound { key, value, .. } => format!("be {} {}", key.replace('_', " "), python(value, 80)),
    }
}

/// Nothing where the test does not apply to such a value.
pub fn passes(test: &Test, value: &Value) -> Option<bool> {
    Some(match test {
        Test::Equals(expected) => equals(expected, value),
        Test::Contains(expected) => {
            let could_hold_it = matches!(
                (value.plain(), expected),
                (Value::Str(_), Value::Str(_))
                    | (Value::Bytes(_), Value::Bytes(_) | Value::Int(_))
                    | (Value::Dict(_), _)
                    | (Value::Object(_), Value::Dict(_))
            );
            let is_there = contains(value, expected);
            (is_there || could_hold_it || items(value).is_some() || is_empty(value)).then_some(is_there)?
        }
        Test::Truthy(truthy) => truthiness(value)? == *truthy,
        Test::Len(expected) => len(value)? == *expected,
        Test::MinLen(least) => len(value)? >= *least,
        Test::Type(class) => has_type(value, class),
        Test::Text(method, text) => matches!(attribute(value, method)?.plain(), Value::Str(it) if it == text),
        Test::Matches(pattern) => match text_of(value)? {
            Value::Str(text) => pattern.is_match(text.as_bytes()),
            Value::Bytes(digits) => {
                let bytes = hex::decode(digits).ok()?;
                // To Python's `re`, each byte is a character, and `.` matches it.
                let as_characters = || String::from_iter(bytes.iter().copied().map(char::from));
                pattern.is_match(&bytes)
                    || str::from_utf8(&bytes).is_err() && pattern.is_match(as_characters().as_bytes())
            }
            _ => return None,
        },
        Test::Bound { value: bound, allows, .. } => allows(order(value, bound)?),
    })
}

/// What `matches` searches: an exception's message, or the value itself.
pub fn text_of(value: &Value) -> Option<&Value> {
    match value {
        Value::Object(object) if is_instance(object, "builtins.BaseException") => attribute(value, "__str__"),
        _ => Some(value.plain()),
    }
}

/// A collection of some other class, with nothing in it.
fn is_empty(value: &Value) -> bool {
    matches!(value.plain(), Value::Object(object) if object.len == Some(0))
}
