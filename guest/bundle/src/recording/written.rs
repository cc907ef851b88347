//! Turns a value back into the literal that a suite would give for it.

use probate_protocol::subject::{Float, Value};

use crate::suite::literal::{Literal, Table};

impl Literal {
    /// Nothing for what a suite cannot write: an object, a path or a reference.
    pub(super) fn recorded(value: &Value) -> Option<Self> {
        let array =
            |items: &[Value]| items.iter().map(Self::recorded).collect::<Option<_>>().map(Self::Array);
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
                        Some((key.clone(), Self::recorded(item)?))
                    }
                    _ => None,
                };
                let pair = |(key, item): &(Value, Value)| {
                    Some(Self::Array(vec![Self::recorded(key)?, Self::recorded(item)?]))
                };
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
