//! Whether two values are the same to a caller.
//!
//! A value's outline has built-in values in one order, and no addresses. An object that has attributes stays an object
//! there, with those as its `fields`, and with its items or its text as its `plain`.

use std::collections::BTreeMap;

use probate_protocol::subject::{Object, TEXTS, Value};

use crate::expect::observed::{attribute, class_of};

/// What `_probate.portraits` begins a portrait with, and the class that it gives a part that was too large.
const PORTRAIT: &str = "probate: portrait";
const CUT: &str = "...";

/// Of a whole, it is the greatest of its parts'.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    Same,
    Unknown,
    Different,
}

/// Which attributes of an ordinary object count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Those that the suite looks at. Others, such as an id or a time, may well differ between two runs.
    Named,
    All,
}

pub fn json(value: &Value) -> String {
    serde_json::to_string(value).expect("a value is plain data")
}

struct Portrait<'a> {
    class: &'a str,
    text: &'a Value,
    state: &'a [(Value, Value)],
}

fn portrait(value: &Value) -> Option<Portrait<'_>> {
    let Value::Tuple(parts) = value else { return None };
    let [Value::Str(mark), Value::Str(class), text, Value::Dict(state)] = &parts[..] else { return None };
    (mark == PORTRAIT).then_some(Portrait { class, text, state })
}

fn record(class: &str, plain: Option<Value>, truthy: Option<bool>, fields: BTreeMap<String, Value>) -> Value {
    let falsy = if truthy == Some(false) { "a falsy " } else { "" };
    if fields.is_empty() && class != CUT {
        return plain.unwrap_or_else(|| Value::Str(format!("<{falsy}{class}>")));
    }
    let fields = Some(fields.into_iter().collect());
    Value::Object(Box::new(Object { plain, truthy, fields, ..Object::default() }))
}

impl Depth {
    pub fn outline(self, value: &Value) -> Value {
        let all = |items: &[Value]| items.iter().map(|it| self.outline(it)).collect::<Vec<_>>();
        if let Some(Portrait { class, text, state }) = portrait(value) {
            return record(
                class,
                Some(text.clone()).filter(|it| *it != Value::None),
                None,
                self.state(state),
            );
        }
        match value {
            Value::List(items) => Value::List(all(items)),
            Value::Tuple(items) => Value::Tuple(all(items)),
            Value::Set(items) | Value::FrozenSet(items) => {
                let mut items = all(items);
                items.sort_by_cached_key(json);
                Value::Set(items)
            }
            Value::Dict(entries) => {
                let mut entries: Vec<_> =
                    entries.iter().map(|(key, item)| (self.outline(key), self.outline(item))).collect();
                entries.sort_by_cached_key(|(key, _)| json(key));
                Value::Dict(entries)
            }
            Value::Object(object) => {
                let own = object.equal_to.iter().find_map(portrait).filter(|_| self == Self::All);
                let mut fields = own.map(|it| self.state(it.state)).unwrap_or_default();
                let named = object.attributes.iter().filter(|(name, _)| !name.starts_with("__"));
                fields.extend(named.map(|(name, it)| (name.clone(), self.outline(it))));
                let plain = match (&object.plain, &object.fields, attribute(value, TEXTS[0])) {
                    (Some(plain), ..) => Some(self.outline(plain)),
                    (_, Some(declared), _) => Some(self.outline(&by_name(declared))),
                    _ if object.truthy == Some(false) => None,
                    (.., Some(Value::Str(text))) if !text.contains(" at 0x") => {
                        Some(Value::Str(text.clone()))
                    }
                    _ => None,
                };
                record(class_of(object), plain, object.truthy, fields)
            }
            Value::Float(number) if number.0.is_nan() => crate::draw::input::float(f64::NAN),
            _ => value.clone(),
        }
    }

    fn state(self, state: &[(Value, Value)]) -> BTreeMap<String, Value> {
        state.iter().filter_map(|(name, it)| Some((name.as_step()?.into(), self.outline(it)))).collect()
    }
}

fn by_name(fields: &[(String, Value)]) -> Value {
    Value::Dict(fields.iter().map(|(name, it)| (Value::Str(name.clone()), it.clone())).collect())
}

/// An outline in built-in values alone, for people. An object that has both its text and attributes is the pair of them.
pub fn flattened(outline: &Value) -> Value {
    let all = |items: &[Value]| items.iter().map(flattened).collect();
    match outline {
        Value::List(items) => Value::List(all(items)),
        Value::Tuple(items) => Value::Tuple(all(items)),
        Value::Set(items) => Value::Set(all(items)),
        Value::Dict(entries) => {
            Value::Dict(entries.iter().map(|(key, it)| (flattened(key), flattened(it))).collect())
        }
        Value::Object(object) => match (&object.plain, object.fields.as_deref().unwrap_or_default()) {
            (_, []) => Value::Str(CUT.into()),
            (Some(plain), fields) => Value::Tuple(all(&[plain.clone(), by_name(fields)])),
            (None, fields) => flattened(&by_name(fields)),
        },
        _ => outline.clone(),
    }
}

impl Likeness {
    pub fn given(is_same: bool) -> Self {
        if is_same { Self::Same } else { Self::Different }
    }

    /// Of two outlines. The objects of `foreign` code are compared by the attributes that both have.
    pub fn of(own: &Value, other: &Value, is_foreign: bool) -> Self {
        let of = |own: &Value, other: &Value| Self::of(own, other, is_foreign);
        let is_cut =
            |it: &Value| matches!(it, Value::Object(it) if it.fields.as_ref().is_some_and(Vec::is_empty));
        match (own, other) {
            _ if is_cut(own) || is_cut(other) => Self::Unknown,
            (Value::List(own), Value::List(other))
            | (Value::Tuple(own), Value::Tuple(other))
            | (Value::Set(own), Value::Set(other))
                if own.len() == other.len() =>
            {
                own.iter().zip(other).map(|(own, other)| of(own, other)).fold(Self::Same, Self::max)
            }
            (Value::Dict(own), Value::Dict(other)) if own.len() == other.len() => {
                let each =
                    own.iter().zip(other).map(|(own, other)| of(&own.0, &other.0).max(of(&own.1, &other.1)));
                each.fold(Self::Same, Self::max)
            }
            (Value::Object(own), Value::Object(other)) => Self::of_objects(own, other, is_foreign),
            (Value::Object(object), plain) | (plain, Value::Object(object)) if is_foreign => {
                match (&object.plain, plain) {
                    (_, Value::Dict(entries)) if !matches!(object.plain, Some(Value::Dict(_))) => {
                        let fields = entries
                            .iter()
                            .filter_map(|(name, it)| Some((name.as_step()?.into(), it.clone())));
                        Self::of_objects(
                            object,
                            &Object { fields: Some(fields.collect()), ..Object::default() },
                            true,
                        )
                    }
                    (Some(own), _) => of(own, plain),
                    (None, _) => Self::Different,
                }
            }
            // The sign of a zero counts, and one NaN is like another.
            (Value::Float(own), Value::Float(other)) => Self::given(own.0.to_bits() == other.0.to_bits()),
            _ => Self::given(own == other),
        }
    }

    fn of_objects(own: &Object, other: &Object, is_foreign: bool) -> Self {
        let mut pairs = BTreeMap::<&str, [Option<&Value>; 2]>::new();
        for (side, object) in [own, other].into_iter().enumerate() {
            object
                .fields
                .iter()
                .flatten()
                .for_each(|(name, it)| pairs.entry(name).or_default()[side] = Some(it));
        }
        pairs.insert("", [own.plain.as_ref(), other.plain.as_ref()]);
        let each = pairs.into_iter().filter_map(|(name, pair)| {
            let likeness = match pair {
                [Some(own), Some(other)] => Self::of(own, other, is_foreign),
                [None, None] => return None,
                _ if is_foreign => return None,
                _ => Self::Different,
            };
            // What is private may differ for any reason.
            Some(if name.starts_with('_') { likeness.min(Self::Unknown) } else { likeness })
        });
        let truth = Self::given(own.truthy.zip(other.truthy).is_none_or(|(own, other)| own == other));
        each.max().unwrap_or(Self::Unknown).max(truth)
    }
}
