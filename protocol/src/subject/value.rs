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
    /// The built-in value that it stands for: a named tuple's tuple, a mapping's dict.
    pub plain: Option<Value>,
    /// Every field, where the class declares them (dataclass, named tuple, enum).
    pub fields: Option<Vec<(String, Value)>>,
    /// Those of the attributes asked for that it has.
    pub attributes: Vec<(String, Value)>,
}
