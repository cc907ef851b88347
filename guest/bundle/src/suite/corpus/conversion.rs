//! What `as` makes of a field's text.

use probate_common::{json::quoted, wording::shorten};
use probate_protocol::subject::{Float, Value};

use crate::{
    data::json,
    suite::scalars::{integer, isoformat},
};

const KINDS: &str = "int, float, bool, bytes, json and toml-test";

/// The error completes a sentence about the field.
pub fn convert(value: Value, kind: &str) -> Result<Value, String> {
    let text = match (&value, kind) {
        (Value::Str(text), _) => text,
        (Value::Int(_), "int") | (Value::Float(_), "float") | (Value::Bool(_), "bool") => return Ok(value),
        (Value::Int(digits), "float") => digits,
        _ => return Err(format!("is not text, and cannot be read as {kind}")),
    };
    let converted = match kind {
        "int" | "float" | "bool" => scalar(kind, text.trim()),
        "bytes" => Some(Value::Bytes(hex::encode(text))),
        "json" => Some(json::parse(text.as_bytes())?),
        "toml-test" => untagged(json::parse(text.as_bytes())?),
        _ => return Err(format!("cannot be read as `{kind}`; `as` takes {KINDS}")),
    };
    converted.ok_or_else(|| format!("is {}, which cannot be read as {kind}", quoted(&shorten(text, 80))))
}

fn scalar(kind: &str, text: &str) -> Option<Value> {
    Some(match kind {
        "int" | "integer" => {
            let digits = text.strip_prefix('+').unwrap_or(text);
            Value::Int(integer(digits.strip_suffix(".0").unwrap_or(digits))?)
        }
        "float" => Value::Float(Float(text.parse().ok()?)),
        "bool" => Value::Bool(match text.to_lowercase().as_str() {
            "true" | "yes" | "1" => true,
            "false" | "no" | "0" => false,
            _ => return None,
        }),
        "string" => Value::Str(text.into()),
        "datetime" | "datetime-local" | "date-local" | "time-local" => {
            Value::Moment(isoformat(&text.parse().ok()?))
        }
        _ => return None,
    })
}

/// toml-test writes each scalar as `{"type": "integer", "value": "1"}`.
fn untagged(value: Value) -> Option<Value> {
    if let (Some(Value::Str(kind)), Some(Value::Str(text))) = (value.item("type"), value.item("value")) {
        return scalar(kind, text);
    }
    Some(match value {
        Value::List(items) => Value::List(items.into_iter().map(untagged).collect::<Option<_>>()?),
        Value::Dict(entries) => Value::Dict(
            entries.into_iter().map(|(key, item)| Some((key, untagged(item)?))).collect::<Option<_>>()?,
        ),
        _ => return None,
    })
}
