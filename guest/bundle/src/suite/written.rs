//! Turns a value back into the literal that a suite would give for it.

use probate_protocol::subject::{Float, Value};
use serde::{Serialize, Serializer};

use super::literal::{Literal, Table};

impl Literal {
    /// Nothing for what a suite cannot write: an object, a path or a reference.
    pub fn of(value: &Value) -> Option<Self> {
        let array = |items: &[Value]| items.iter().map(Self::of).collect::<Option<_>>().map(Self::Array);
        Some(match value {
            Value::None => Self::Null,
            Value::Bool(flag) => Self::Bool(*flag),
            Value::Int(digits) => match digits.parse::<i64>() {
                Ok(number) => Self::Int(number.into()),
                Err(_) => Self::tagged("$int", Self::Str(digits.clone())),
            },
            Value::Float(Float(number)) => Self::Float(*number),
            Value::Str(text) => Self::Str(text.clone()),
            Value::Bytes(hex) => Self::tagged("$bytes", Self::Str(hex.clone())),
            Value::Moment(text) => Self::Moment(text.parse().ok()?),
            Value::List(items) => array(items)?,
            Value::Tuple(items) => Self::tagged("$tuple", array(items)?),
            Value::Set(items) | Value::FrozenSet(items) => Self::tagged("$set", array(items)?),
            Value::Dict(entries) => {
                let named = |(key, item): &(Value, Value)| match key {
                    Value::Str(key) if entries.len() > 1 || !key.starts_with('$') => {
                        Some((key.clone(), Self::of(item)?))
                    }
                    _ => None,
                };
                let pair =
                    |(key, item): &(Value, Value)| Some(Self::Array(vec![Self::of(key)?, Self::of(item)?]));
                if entries.iter().all(|(key, _)| named(&(key.clone(), Value::None)).is_some()) {
                    Self::Table(Table(entries.iter().map(named).collect::<Option<_>>()?))
                } else {
                    Self::tagged("$dict", Self::Array(entries.iter().map(pair).collect::<Option<_>>()?))
                }
            }
            Value::Path(_) | Value::Reference(_) | Value::Object(_) => return None,
        })
    }
}

/// As a rows file has it. JSON has no number for NaN or infinity, and no date.
impl Serialize for Literal {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(flag) => flag.serialize(serializer),
            Self::Int(number) => number.serialize(serializer),
            Self::Float(number) if number.is_finite() => number.serialize(serializer),
            Self::Float(number) => serializer.collect_map([("$float", number.to_string().to_lowercase())]),
            Self::Str(text) => text.serialize(serializer),
            Self::Moment(moment) => serializer.collect_str(moment),
            Self::Array(items) => items.serialize(serializer),
            Self::Table(table) => table.serialize(serializer),
        }
    }
}

impl Serialize for Table {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, item)| (key, item)))
    }
}
