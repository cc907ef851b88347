//! `equals` and `contains`.

use std::collections::HashMap;

use probate_protocol::subject::{Float, Value};

use super::observed::{items, plain, step};

/// As in Python, but `true` is not `1`, NaN is NaN, an array also matches a tuple, and a table also matches declared fields.
pub fn equals(expected: &Value, observed: &Value) -> bool {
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

pub fn contains(whole: &Value, part: &Value) -> bool {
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
