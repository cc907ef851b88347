//! An answer, as the expectation that it meets.

use probate_common::pointer;
use probate_protocol::subject::{Object, Value};
use probate_python::is_identifier;

use crate::{
    expect::{
        Seen, compare,
        observed::{attribute, built_in_class, is_exit, is_instance, len, narrow, truthiness},
    },
    suite::literal::{Literal, Table},
};

/// A longer value is recorded by its type and length, so that the suite can still be read.
const MAX_TEXT_BYTES: usize = 4000;
/// Well within what a suite may nest.
const MAX_DEPTH: usize = 24;
const EXIT_CODE: &str = "/exit_code";

/// Expectations that have the subject describe all that [`expectation`] may need.
pub fn looks(todo: &Table, is_script: bool) -> [Table; 2] {
    let place = Table(todo.0.iter().filter(|(key, _)| key == "at" || key == "arg").cloned().collect());
    let code = if is_script { EXIT_CODE } else { "/code" };
    let exit_code = Table::default().with("at", code.into()).with("type", "int".into());
    [
        place.with("equals", Literal::Int(0)).with("repr", "".into()).with("truthy", Literal::Bool(true)),
        exit_code,
    ]
}

/// A script's code must be 0 unless an expectation speaks of it. So any other is recorded, if `recorded` lacks it.
pub fn failing_code(recorded: &[Table], seen: &Seen) -> Option<Table> {
    let has_it = |it: &Table| match it.get("at").and_then(Literal::as_str).unwrap_or_default() {
        "" => it.get("equals").is_some(),
        at => at == EXIT_CODE,
    };
    let code = seen.value.item(&EXIT_CODE[1..]).filter(|it| truthiness(it) == Some(true))?;
    let expectation = Table::default().with("at", EXIT_CODE.into()).with("equals", literal(code)?);
    (!recorded.iter().any(has_it)).then_some(expectation)
}

/// Whether the call was refused for the kind of its arguments, and so says nothing of the validator's rules.
pub fn is_misuse(seen: &Seen) -> bool {
    let classes = ["builtins.TypeError", "builtins.AttributeError", "builtins.OSError"];
    matches!(&seen.value, Value::Object(it) if seen.was_raised && classes.iter().any(|class| is_instance(it, class)))
}

/// `todo`, with the answer in the place of that key.
pub fn expectation(todo: &Table, seen: &Seen) -> Result<Table, String> {
    let mut filled = todo.clone().without("todo");
    if let Value::Object(exception) = &seen.value
        && seen.was_raised
    {
        let class = class_name(exception).ok_or("it raised a class that has no name")?;
        let code = attribute(&seen.value, "code").filter(|_| is_exit(exception)).and_then(literal);
        filled = filled.without("at").without("arg").with("raises", class.as_str().into());
        return Ok(code
            .into_iter()
            .fold(filled, |it, code| it.with("at", "/code".into()).with("equals", code)));
    }
    let whole = match todo.get("arg") {
        Some(Literal::Int(index)) => usize::try_from(*index).ok().and_then(|it| seen.arguments.get(&it)),
        _ => Some(&seen.value),
    };
    let at = pointer::parse(todo.get("at").and_then(Literal::as_str).unwrap_or_default())?;
    let value = whole.and_then(|whole| narrow(whole, &at)).ok_or("there is nothing where its `at` leads")?;
    if let Some(expected) = literal(value) {
        return Ok(filled.with("equals", expected));
    }
    let class = if let Value::Object(object) = value { class_name(object) } else { None };
    filled = filled.with("type", class.as_deref().unwrap_or(built_in_class(value)).into());
    // An address, or the order of a set, is no part of the behaviour.
    let is_stable =
        |text: &str| text.len() <= MAX_TEXT_BYTES && !text.contains("0x") && !text.contains("/bundle/");
    if let Some(Value::Str(text)) = attribute(value, "__repr__")
        && is_stable(text)
    {
        return Ok(filled.with("repr", text.as_str().into()));
    }
    // A result object may say by nothing else whether the input was valid.
    if let Some(truthy) = truthiness(value).filter(|_| matches!(value, Value::Object(_))) {
        filled = filled.with("truthy", Literal::Bool(truthy));
    }
    Ok(len(value).into_iter().fold(filled, |it, len| it.with("len", Literal::Int(len.into()))))
}

/// The first of its classes that a suite can name.
fn class_name(object: &Object) -> Option<String> {
    let names = object.classes.iter().filter_map(|class| Some(class.rsplit_once('.')?.1));
    names.into_iter().find(|name| is_identifier(name) && name.len() < 200).map(Into::into)
}

fn literal(value: &Value) -> Option<Literal> {
    let expected = built_in(value, 0).filter(|it| compare::equals(it, value))?;
    Literal::of(&expected).filter(|it| it.to_string().len() <= MAX_TEXT_BYTES)
}

/// The built-in value that `equals` takes `value` for.
fn built_in(value: &Value, depth: usize) -> Option<Value> {
    let each = |items: &[Value]| items.iter().map(|it| built_in(it, depth + 1)).collect::<Option<Vec<_>>>();
    let key = |key: &Value| built_in(key.plain(), depth + 1).filter(is_a_key);
    Some(match value {
        _ if depth > MAX_DEPTH => return None,
        Value::Object(object) => {
            match (object.plain.as_ref().filter(|_| !object.is_unlike_plain), &object.fields) {
                (Some(plain), _) => built_in(plain, depth + 1)?,
                (None, Some(fields)) if !fields.is_empty() => {
                    let field = |(name, item): &(String, Value)| {
                        Some((Value::Str(name.clone()), built_in(item, depth + 1)?))
                    };
                    Value::Dict(fields.iter().map(field).collect::<Option<_>>()?)
                }
                _ => return None,
            }
        }
        Value::List(items) => Value::List(each(items)?),
        Value::Tuple(items) => Value::Tuple(each(items)?),
        Value::Set(items) | Value::FrozenSet(items) => {
            Value::Set(items.iter().map(key).collect::<Option<_>>()?)
        }
        Value::Dict(entries) => {
            let entry = |(name, item): &(Value, Value)| Some((key(name)?, built_in(item, depth + 1)?));
            Value::Dict(entries.iter().map(entry).collect::<Option<_>>()?)
        }
        _ => value.clone(),
    })
}

fn is_a_key(value: &Value) -> bool {
    match value {
        Value::Tuple(items) => items.iter().all(is_a_key),
        _ => !matches!(value, Value::List(_) | Value::Set(_) | Value::Dict(_)),
    }
}
