//! `equals` and `contains`.

use std::collections::{HashMap, HashSet};

use probate_protocol::subject::{Float, Value};

use super::observed::{attribute, items};

/// As in Python, but `true` is not `1`, NaN is NaN, an array also matches other sequences, and a table also matches declared fields.
pub fn equals(expected: &Value, observed: &Value) -> bool {
    match (expected, observed) {
        (_, Value::Object(object)) => {
            let plain = object.plain.iter().filter(|_| !object.is_unlike_plain);
            plain.chain(&object.equal_to).any(|it| equals(expected, it))
                || matches!((expected, &object.fields), (Value::Dict(wanted), Some(fields)) if are_fields(wanted, fields))
        }
        (Value::Float(Float(a)), Value::Float(Float(b))) => a == b || a.is_nan() && b.is_nan(),
        (Value::Int(_), Value::Float(_))
        | (Value::Float(_), Value::Int(_))
        | (Value::Moment(_), Value::Moment(_)) => key(expected) == key(observed),
        (Value::List(wanted), Value::List(got) | Value::Tuple(got))
        | (Value::Tuple(wanted), Value::Tuple(got)) => {
            wanted.len() == got.len() && wanted.iter().zip(got).all(|(a, b)| equals(a, b))
        }
        (Value::Set(wanted), Value::Set(got) | Value::FrozenSet(got)) => {
            let keys = |items: &[Value]| items.iter().map(key).collect::<Option<HashSet<_>>>();
            keys(wanted).is_some_and(|wanted| wanted.len() == got.len() && Some(wanted) == keys(got))
        }
        (Value::Dict(wanted), Value::Dict(got)) => {
            let wanted = by_key(wanted);
            wanted.len() == got.len() && are_among(&wanted, &by_key(got))
        }
        _ => expected == observed,
    }
}

pub fn contains(whole: &Value, part: &Value) -> bool {
    let any_item = |test: &dyn Fn(&Value) -> bool| items(whole).is_some_and(|items| items.iter().any(test));
    match (whole.plain(), part) {
        (Value::Str(text), Value::Str(part)) => text.contains(part),
        (Value::Bytes(hex), Value::Bytes(part)) => has_bytes(hex, part),
        (Value::Bytes(hex), Value::Int(digits)) => {
            digits.parse::<u8>().is_ok_and(|byte| has_bytes(hex, &format!("{byte:02x}")))
        }
        (_, Value::Dict(wanted)) => {
            any_item(&|item| has_entries(item, wanted)) || !wanted.is_empty() && has_entries(whole, wanted)
        }
        (Value::Dict(entries), _) => entries.iter().any(|(name, _)| equals(part, name)),
        _ => any_item(&|item| equals(part, item)),
    }
}

fn has_bytes(hex: &str, part: &str) -> bool {
    hex.as_bytes().windows(part.len()).step_by(2).any(|it| it == part.as_bytes())
}

/// The same for two hashable values exactly when they are equal, so that sets and dicts compare in linear time.
pub fn key(value: &Value) -> Option<String> {
    Some(match value {
        Value::Object(object) => {
            return key(object
                .plain
                .as_ref()
                .filter(|_| !object.is_unlike_plain)
                .or(object.equal_to.first())?);
        }
        Value::Int(digits) => digits.clone(),
        // Adding zero turns -0 into 0.
        Value::Float(Float(number)) if number.fract() == 0.0 => format!("{:.0}", number + 0.0),
        // With an offset, it names an instant.
        Value::Moment(text) if let Ok(instant) = text.parse::<jiff::Timestamp>() => {
            format!("Instant({instant})")
        }
        Value::Tuple(items) => {
            let framed = |item| key(item).map(|key| format!("{}:{key}", key.len()));
            format!("({})", items.iter().map(framed).collect::<Option<String>>()?)
        }
        other => format!("{other:?}"),
    })
}

/// As in a dict display, the last of two equal keys wins.
pub fn by_key(entries: &[(Value, Value)]) -> HashMap<String, &Value> {
    entries.iter().filter_map(|(name, item)| Some((key(name)?, item))).collect()
}

fn are_among(wanted: &HashMap<String, &Value>, got: &HashMap<String, &Value>) -> bool {
    wanted.iter().all(|(name, item)| got.get(name).is_some_and(|got| equals(item, got)))
}

fn are_fields(wanted: &[(Value, Value)], fields: &[(String, Value)]) -> bool {
    let wanted = by_key(wanted);
    let got = fields.iter().filter_map(|(name, item)| Some((key(&Value::Str(name.clone()))?, item)));
    wanted.len() == fields.len() && are_among(&wanted, &got.collect())
}

/// A mapping's keys, or any other object's attributes.
fn has_entries(observed: &Value, wanted: &[(Value, Value)]) -> bool {
    let has = |(name, item): &(Value, Value)| matches!(name, Value::Str(name) if attribute(observed, name).is_some_and(|got| equals(item, got)));
    match observed.plain() {
        Value::Dict(entries) => are_among(&by_key(wanted), &by_key(entries)),
        plain if wanted.is_empty() => {
            matches!(plain, Value::Object(_))
                || matches!(observed, Value::Object(object) if object.fields.is_some())
        }
        _ => wanted.iter().all(has),
    }
}
