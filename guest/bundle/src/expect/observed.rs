//! Looks into a value as the subject described it.

use probate_protocol::subject::{Float, Object, Value};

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

pub fn step<'a>(value: &'a Value, name: &str) -> Option<&'a Value> {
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

pub fn truthiness(value: &Value) -> Option<bool> {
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

pub fn has_type(value: &Value, class: &str) -> bool {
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
