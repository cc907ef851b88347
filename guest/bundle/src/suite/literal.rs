//! A value as TOML or JSON writes it, with the order of its keys.

use std::{borrow::Cow, fmt};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Null,
    Bool(bool),
    Int(i128),
    Float(f64),
    Str(String),
    Moment(toml::value::Datetime),
    Array(Vec<Literal>),
    Table(Table),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table(pub Vec<(String, Literal)>);

impl Table {
    pub fn get(&self, key: &str) -> Option<&Literal> {
        self.0.iter().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    /// Those of the array at `key`, if there is one.
    pub fn items(&self, key: &str) -> &[Literal] {
        if let Some(Literal::Array(items)) = self.get(key) { items } else { &[] }
    }

    pub fn tables(&self, key: &str) -> impl Iterator<Item = &Self> + use<'_> {
        self.items(key).iter().filter_map(Literal::as_table)
    }

    /// A key that it has already keeps its place.
    pub fn with(mut self, key: &str, value: Literal) -> Self {
        match self.0.iter_mut().find(|(name, _)| name == key) {
            Some((_, old)) => *old = value,
            None => self.0.push((key.into(), value)),
        }
        self
    }

    pub fn without(mut self, key: &str) -> Self {
        self.0.retain(|(name, _)| name != key);
        self
    }
}

impl Literal {
    pub fn tagged(tag: &str, value: Self) -> Self {
        Self::Table(Table(vec![(tag.into(), value)]))
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::Str(text) = self { Some(text) } else { None }
    }

    pub fn as_table(&self) -> Option<&Table> {
        if let Self::Table(table) = self { Some(table) } else { None }
    }
}

impl From<&str> for Literal {
    fn from(text: &str) -> Self {
        Self::Str(text.into())
    }
}

/// As inline TOML.
impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let joined = |parts: Vec<String>| parts.join(", ");
        match self {
            Self::Null => f.write_str(r#"{ "$none" = true }"#),
            Self::Bool(flag) => flag.fmt(f),
            Self::Int(number) => number.fmt(f),
            Self::Float(number) => toml::Value::Float(*number).fmt(f),
            Self::Str(text) => f.write_str(&probate_common::json::quoted(text)),
            Self::Moment(moment) => moment.fmt(f),
            Self::Array(items) => write!(f, "[{}]", joined(items.iter().map(ToString::to_string).collect())),
            Self::Table(Table(entries)) if entries.is_empty() => f.write_str("{}"),
            Self::Table(Table(entries)) => {
                let is_bare =
                    |key: &str| !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
                let key =
                    |key: &str| if is_bare(key) { key.to_owned() } else { probate_common::json::quoted(key) };
                write!(
                    f,
                    "{{ {} }}",
                    joined(entries.iter().map(|(name, value)| format!("{} = {value}", key(name))).collect())
                )
            }
        }
    }
}

impl<'de> Deserialize<'de> for Literal {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyLiteral)
    }
}

impl<'de> Deserialize<'de> for Table {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Literal::deserialize(deserializer)? {
            Literal::Table(table) => Ok(table),
            _ => Err(de::Error::custom("expected a table")),
        }
    }
}

struct AnyLiteral;

macro_rules! scalars {
    ($($method:ident($type:ty) => $variant:ident),*) => {$(
        fn $method<E>(self, value: $type) -> Result<Literal, E> {
            Ok(Literal::$variant(value.into()))
        }
    )*};
}

impl<'de> Visitor<'de> for AnyLiteral {
    type Value = Literal;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(r#"a value (write a huge integer as { "$int" = "digits" })"#)
    }

    scalars!(visit_bool(bool) => Bool, visit_i64(i64) => Int, visit_u64(u64) => Int, visit_i128(i128) => Int,
        visit_f64(f64) => Float, visit_str(&str) => Str);

    fn visit_unit<E>(self) -> Result<Literal, E> {
        Ok(Literal::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Literal, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Literal::Array)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Literal, A::Error> {
        let entries: Vec<(String, Literal)> =
            std::iter::from_fn(|| entries.next_entry().transpose()).collect::<Result<_, _>>()?;
        match entries.as_slice() {
            // This is how the toml crate passes a date through serde.
            [(key, Literal::Str(text))] if key == "$__toml_private_datetime" => {
                text.parse().map(Literal::Moment).map_err(de::Error::custom)
            }
            _ => Ok(Literal::Table(Table(entries))),
        }
    }
}

impl JsonSchema for Literal {
    fn schema_name() -> Cow<'static, str> {
        "Value".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "Any value, or a table with one of the keys $tree, $state, $none, $set, $tuple, $bytes, $int, $dict, $ref, $value and $field."
        })
    }
}

impl JsonSchema for Table {
    fn schema_name() -> Cow<'static, str> {
        "Table".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        std::collections::BTreeMap::<String, Literal>::json_schema(generator)
    }
}
