//! A set of values that the operator describes: by a pattern, a range or a JSON Schema.

use probate_protocol::subject::{Float, Value};

use super::{
    input::{self, text_of, with_text},
    instance::Drawer,
    pattern::Rule,
    random::Random,
    schema::{Schema, Schemas, number},
};

/// Of drawing until a value lies within.
const ATTEMPTS: usize = 200;

pub enum Domain {
    /// The value is an empty one of the type: a string, or bytes.
    Pattern(Rule, Value),
    Range(Schemas),
    Schema(Schemas),
}

impl Domain {
    pub fn pattern(written: &str, is_bytes: bool) -> Result<Self, String> {
        let (flags, like) = match is_bytes {
            true => (super::pattern::flag::ASCII, Value::Bytes(String::new())),
            false => (0, Value::Str(String::new())),
        };
        Ok(Self::Pattern(Rule::new(written, flags, true)?, like))
    }

    /// Of integers if both ends are. Both ends belong to it.
    pub fn range(low: Value, high: Value) -> Result<Self, String> {
        if !number(&low).zip(number(&high)).is_some_and(|(low, high)| low <= high) {
            return Err("a range is two numbers, the lower one first".into());
        }
        let is_whole = matches!((&low, &high), (Value::Int(_), Value::Int(_)));
        let types = Some(vec![if is_whole { "integer" } else { "number" }]);
        let (least, most) = (vec![(low, false)], vec![(high, false)]);
        Ok(Self::Range(Schemas(vec![Schema { types, least, most, ..Schema::default() }])))
    }

    pub fn schema(written: &Value) -> Result<Self, String> {
        Schemas::read(written).map(Self::Schema)
    }

    /// Nothing for a value of which it does not speak, or on which reasonable readings differ.
    pub fn holds(&self, value: &Value) -> Option<bool> {
        match (self, value) {
            (Self::Pattern(_, like), _) if !input::is_like(like, value) => None,
            (Self::Pattern(rule, _), _) if rule.ignores_case && folds_otherwise_in_python(value) => None,
            (Self::Pattern(rule, _), Value::Str(text)) => Some(rule.matches(text)),
            (Self::Pattern(rule, _), _) => Some(rule.matches(&String::from_iter(text_of(value)?))),
            (Self::Range(_), _) if number(value).is_none() => None,
            (Self::Schema(_), _) if !input::nodes(std::slice::from_ref(value)).into_iter().all(is_json) => {
                None
            }
            (Self::Range(schemas) | Self::Schema(schemas), _) => {
                Some(schemas.admits(0, value, false)).filter(|it| *it == schemas.admits(0, value, true))
            }
        }
    }

    pub fn sample(&self, random: &mut Random) -> Option<Value> {
        (0..ATTEMPTS).map(|_| self.draw(random, false)).find(|value| self.holds(value) == Some(true))
    }

    /// Just outside, as a rule.
    pub fn near_miss(&self, random: &mut Random) -> Value {
        self.draw(random, true)
    }

    fn draw(&self, random: &mut Random, strays: bool) -> Value {
        match self {
            Self::Pattern(rule, like) if strays => with_text(like, &rule.pattern.near_miss(random)),
            Self::Pattern(rule, like) => with_text(like, &rule.pattern.sample(random)),
            Self::Schema(schemas) => Drawer::draw(schemas, random, strays),
            Self::Range(schemas) => match Drawer::draw(schemas, random, strays) {
                whole if schemas.0[0].types == Some(vec!["integer"]) => whole,
                any => input::float(number(&any).unwrap_or(0.0)),
            },
        }
    }
}

/// Where Python's `re` and the `regex` crate disagree on which letters are the same but for their case.
fn folds_otherwise_in_python(value: &Value) -> bool {
    match value {
        Value::Str(text) => text.contains(['\u{130}', '\u{131}', '\u{17f}', '\u{212a}']),
        _ => !input::is_ascii(value),
    }
}

fn is_json(value: &Value) -> bool {
    match value {
        Value::Float(Float(number)) => number.is_finite(),
        Value::Dict(entries) => entries.iter().all(|(key, _)| matches!(key, Value::Str(_))),
        _ => matches!(value, Value::None | Value::Bool(_) | Value::Int(_) | Value::Str(_) | Value::List(_)),
    }
}
