//! A Python value as plain JSON: as `json.dumps` writes it where that can, and safe to print.

use std::collections::HashSet;

use probate_common::json::quoted;
use probate_protocol::subject::{Float, Object, TEXTS, Value};

/// Nothing for a description that no honest subject gives.
pub fn json(value: &Value) -> Option<String> {
    let mut text = String::new();
    write(value, &mut text)?;
    Some(text)
}

/// Its `str()`, if the subject gave that.
pub fn text_of(object: &Object) -> Option<&str> {
    object.attributes.iter().find_map(|attribute| match attribute {
        (name, Value::Str(text)) if name == TEXTS[0] => Some(text.as_str()),
        _ => None,
    })
}

fn write(value: &Value, out: &mut String) -> Option<()> {
    match value {
        Value::None => *out += "null",
        Value::Bool(flag) => *out += if *flag { "true" } else { "false" },
        Value::Int(digits) => *out += is_integer(digits).then_some(digits)?,
        Value::Float(Float(number)) if number.is_finite() => *out += &serde_json::to_string(number).ok()?,
        Value::Float(Float(number)) => {
            *out += &format!(r#"{{"$float":"{}"}}"#, number.to_string().to_lowercase())
        }
        Value::Str(text) | Value::Moment(text) => *out += &quoted(text),
        Value::Bytes(hex) => *out += &format!(r#"{{"$bytes":{}}}"#, quoted(hex)),
        Value::List(items) | Value::Tuple(items) | Value::Set(items) | Value::FrozenSet(items) => {
            sequence("[", items, "]", out, write)?
        }
        Value::Dict(entries) => dict(entries, out)?,
        Value::Object(object) => match (&object.plain, &object.fields) {
            (Some(plain), _) => write(plain, out)?,
            (None, Some(fields)) => {
                sequence("{", fields, "}", out, |(name, item), out| entry(&quoted(name), item, out))?
            }
            (None, None) => *out += &quoted(text_of(object).or(object.classes.first().map(String::as_str))?),
        },
        Value::Path(_) | Value::Reference(_) => return None,
    }
    Some(())
}

/// Where keys cannot all be told apart as strings, the entries come as pairs.
fn dict(entries: &[(Value, Value)], out: &mut String) -> Option<()> {
    let name = |(key, _): &(Value, Value)| match key.plain() {
        Value::Str(_) | Value::Moment(_) => json(key),
        Value::None | Value::Bool(_) | Value::Int(_) | Value::Float(_) => json(key).map(|text| quoted(&text)),
        _ => None,
    };
    let names: Option<Vec<String>> = entries.iter().map(name).collect();
    match names.filter(|names| names.iter().collect::<HashSet<_>>().len() == names.len()) {
        Some(names) => sequence("{", names.iter().zip(entries), "}", out, |(name, (_, item)), out| {
            entry(name, item, out)
        }),
        None => sequence(r#"{"$dict":["#, entries, "]}", out, |(key, item), out| {
            sequence("[", [key, item], "]", out, write)
        }),
    }
}

fn entry(name: &str, item: &Value, out: &mut String) -> Option<()> {
    out.extend([name, ":"]);
    write(item, out)
}

fn sequence<T>(
    open: &str,
    items: impl IntoIterator<Item = T>,
    close: &str,
    out: &mut String,
    write: impl Fn(T, &mut String) -> Option<()>,
) -> Option<()> {
    *out += open;
    for (index, item) in items.into_iter().enumerate() {
        *out += if index == 0 { "" } else { "," };
        write(item, out)?;
    }
    *out += close;
    Some(())
}

/// The digits are the subject's, and go into the line unquoted.
fn is_integer(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text);
    text == "0"
        || digits.starts_with(|first| first != '0') && digits.bytes().all(|byte| byte.is_ascii_digit())
}
