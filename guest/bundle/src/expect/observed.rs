//! Looks into a value as the subject described it.

use probate_protocol::subject::{Float, Object, Value};

/// Other names that Python keeps for a class.
const ALIASES: [(&str, &str); 7] = [
    ("IOError", "OSError"),
    ("EnvironmentError", "OSError"),
    ("os.error", "OSError"),
    ("select.error", "OSError"),
    ("socket.error", "OSError"),
    ("socket.timeout", "TimeoutError"),
    ("re.error", "re.PatternError"),
];

pub fn narrow<'a>(value: &'a Value, pointer: &[String]) -> Option<&'a Value> {
    pointer.iter().try_fold(value, |value, name| step(value, name))
}

/// An item, or else a field or an attribute.
pub fn step<'a>(value: &'a Value, name: &str) -> Option<&'a Value> {
    value.item(name).or_else(|| attribute(value, name))
}

pub fn attribute<'a>(value: &'a Value, name: &str) -> Option<&'a Value> {
    let Value::Object(object) = value else { return None };
    object
        .attributes
        .iter()
        .chain(object.fields.iter().flatten())
        .find(|(it, _)| it == name)
        .map(|(_, item)| item)
}

/// The name of its class. It holds no dot, so it cannot pass for one of the causes that `apply` gives.
pub fn class_of(object: &Object) -> &str {
    let name = object.classes.first().and_then(|class| class.rsplit('.').next());
    let name = name.filter(|name| !name.is_empty()).unwrap_or("object");
    name.char_indices().nth(200).map_or(name, |(end, _)| &name[..end])
}

pub fn items(value: &Value) -> Option<&[Value]> {
    match value.plain() {
        Value::List(items) | Value::Tuple(items) | Value::Set(items) | Value::FrozenSet(items) => Some(items),
        Value::Object(object) if !object.members.is_empty() => Some(&object.members),
        _ => None,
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

/// The kind of value, as a record names it.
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
        Value::Set(_) | Value::FrozenSet(_) => "set",
        Value::Dict(_) => "dict",
        Value::Moment(_) | Value::Path(_) | Value::Reference(_) | Value::Object(_) => "object",
    }
}

/// The class of a value that is of exactly a built-in type.
pub fn built_in_class(value: &Value) -> &'static str {
    if matches!(value, Value::FrozenSet(_)) { "frozenset" } else { type_name(value) }
}

pub fn has_type(value: &Value, class: &str) -> bool {
    match value {
        _ if matches!(class, "object" | "builtins.object") => true,
        // `true` is not an `int`.
        Value::Object(_) if matches!(value.plain(), Value::Bool(_)) => has_type(value.plain(), class),
        Value::Object(object) => is_instance(object, class),
        _ => built_in_class(value) == class.strip_prefix("builtins.").unwrap_or(class),
    }
}

/// `a.Error` also names the classes `a.b.Error` and `_a.Error`, since modules re-export theirs.
pub fn is_instance(object: &Object, written: &str) -> bool {
    let is_named = |written: &str| {
        let (package, name) = written.rsplit_once('.').unwrap_or(("", written));
        let is_within = |module: &str| format!("{module}.").starts_with(&format!("{package}."));
        object.classes.iter().filter_map(|class| class.rsplit_once('.')).any(|(module, class)| {
            class == name
                && (package.is_empty() || is_within(module) || module.strip_prefix('_') == Some(package))
        })
    };
    is_named(written) || ALIASES.iter().any(|(alias, class)| *alias == written && is_named(class))
}

pub fn is_exit(exception: &Object) -> bool {
    is_instance(exception, "builtins.SystemExit")
}
