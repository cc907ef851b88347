//! Python values, as arguments on the way in and as descriptions on the way out.

use serde::{Deserialize, Serialize};

use super::Target;

/// Nesting in a described value.
pub const VALUE_DEPTH: usize = 128;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Value {
    None,
    Bool(bool),
    /// In decimal, since Python's integers have no bound.
    Int(String),
    Float(Float),
    Str(String),
    /// In lower-case hex.
    Bytes(String),
    /// A date, a time or both, as `isoformat` writes it.
    Moment(String),
    List(Vec<Value>),
    Tuple(Vec<Value>),
    Set(Vec<Value>),
    Dict(Vec<(Value, Value)>),
    /// Only as an argument: a `pathlib.Path` in the sealed tree.
    Path(String),
    /// Only as an argument: the result of an earlier step.
    Reference(Target),
    /// Only in a description: an instance of any other class.
    Object(Box<Object>),
    /// Only in a description.
    FrozenSet(Vec<Value>),
}

impl Value {
    /// The built-in value that an object stands for, or the value itself.
    pub fn plain(&self) -> &Self {
        match self {
            Self::Object(object) => object.plain.as_ref().unwrap_or(self),
            _ => self,
        }
    }

    /// How a JSON Pointer names this key of a dict.
    pub fn as_step(&self) -> Option<&str> {
        if let Self::Str(name) | Self::Int(name) = self.plain() { Some(name) } else { None }
    }

    /// By index or by key. The key `"1"` comes before the key `1`.
    pub fn item(&self, name: &str) -> Option<&Self> {
        match self.plain() {
            Self::List(items) | Self::Tuple(items) => {
                items.get(name.parse().ok().filter(|index: &usize| index.to_string() == name)?)
            }
            Self::Dict(entries) => {
                let named = entries.iter().filter(|(key, _)| key.as_step() == Some(name));
                named.min_by_key(|(key, _)| matches!(key.plain(), Self::Int(_))).map(|(_, item)| item)
            }
            _ => None,
        }
    }
}

/// Travels as its bits, since JSON has no infinity and no NaN.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "u64", into = "u64")]
pub struct Float(pub f64);

impl From<u64> for Float {
    fn from(bits: u64) -> Self {
        Self(f64::from_bits(bits))
    }
}

impl From<Float> for u64 {
    fn from(float: Float) -> Self {
        float.0.to_bits()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Object {
    /// Its class and that class's bases, each as `module.name`.
    pub classes: Vec<String>,
    pub truthy: Option<bool>,
    pub len: Option<u64>,
    /// The built-in value that it stands for: a named tuple's tuple, a mapping's dict, the items that an iterator gave.
    pub plain: Option<Value>,
    /// Every field, where the class declares them (dataclass, named tuple, enum).
    pub fields: Option<Vec<(String, Value)>>,
    /// Those of the attributes asked for that it has.
    pub attributes: Vec<(String, Value)>,
    /// Where it is compared: its own `__eq__` denies that it equals `plain`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_unlike_plain: bool,
    /// Where it is compared: other built-in values that it equals, as a `Decimal` may equal an `int`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub equal_to: Vec<Value>,
    /// Where its items are looked at: those of a collection that has no `plain`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<Value>,
}
