//! The part of JSON Schema that can both decide and be drawn from. Any other keyword is refused.

use std::collections::BTreeMap;

use probate_protocol::subject::{Float, Value};

use super::pattern::{Rule, flag};
use crate::expect::compare::equals;

pub const TYPES: [&str; 7] = ["null", "boolean", "integer", "number", "string", "array", "object"];
const ANNOTATIONS: &str =
    "$schema $id $comment $defs definitions title description default examples deprecated";
/// A `$ref` may lead round in a circle.
const MAX_DEPTH: usize = 200;

/// The root is the first. A schema names those within it by their index.
pub struct Schemas(pub Vec<Schema>);

#[derive(Default)]
pub struct Schema {
    pub types: Option<Vec<&'static str>>,
    pub choices: Option<Vec<Value>>,
    /// Each with whether it is exclusive.
    pub least: Vec<(Value, bool)>,
    pub most: Vec<(Value, bool)>,
    pub multiple_of: Option<i128>,
    /// Of a string, an array and an object.
    pub lengths: [(usize, Option<usize>); 3],
    pub pattern: Option<Rule>,
    pub prefix_items: Vec<usize>,
    pub items: Option<usize>,
    pub is_unique: bool,
    pub properties: Vec<(Value, usize)>,
    pub required: Vec<Value>,
    pub additional: Option<usize>,
    pub all_of: Vec<usize>,
    pub any_of: Vec<usize>,
    pub one_of: Vec<usize>,
    pub not: Option<usize>,
}

struct Reader<'a> {
    root: &'a Value,
    all: Vec<Schema>,
    referred: BTreeMap<&'a str, usize>,
}

impl<'a> Reader<'a> {
    fn read(&mut self, written: &'a Value) -> Result<usize, String> {
        let (index, mut schema) = (self.all.len(), Schema::default());
        self.all.push(Schema::default());
        match written {
            Value::Bool(admits) => schema.types = (!admits).then(Vec::new),
            Value::Dict(entries) => {
                for (key, value) in entries {
                    self.keyword(&mut schema, key.as_step().unwrap_or_default(), value)?;
                }
            }
            _ => return Err("a schema is a table, `true` or `false`".into()),
        }
        self.all[index] = schema;
        Ok(index)
    }

    fn each(&mut self, written: &'a [Value]) -> Result<Vec<usize>, String> {
        written.iter().map(|it| self.read(it)).collect()
    }

    fn keyword(&mut self, schema: &mut Schema, key: &str, value: &'a Value) -> Result<(), String> {
        let wrong = || format!("the schema's `{key}` has a value that cannot be used");
        let named = |name: &Value| TYPES.into_iter().find(|it| Some(*it) == name.as_step()).ok_or_else(wrong);
        let counted = ["Length", "Items", "Properties"].iter().position(|it| key.get(3..) == Some(it));
        match (key, value) {
            ("type", Value::List(names)) => {
                schema.types = Some(names.iter().map(named).collect::<Result<_, _>>()?)
            }
            ("type", name) => schema.types = Some(vec![named(name)?]),
            ("enum", Value::List(choices)) => schema.choices = Some(choices.clone()),
            ("const", _) => schema.choices = Some(vec![value.clone()]),
            ("minimum" | "exclusiveMinimum", Value::Int(_) | Value::Float(_)) => {
                schema.least.push((value.clone(), key != "minimum"));
            }
            ("maximum" | "exclusiveMaximum", Value::Int(_) | Value::Float(_)) => {
                schema.most.push((value.clone(), key != "maximum"));
            }
            ("multipleOf", Value::Int(digits)) => {
                schema.multiple_of = Some(digits.parse().ok().filter(|it| *it > 0).ok_or_else(wrong)?);
            }
            (_, Value::Int(digits))
                if let Some(kind) = counted
                    && key.starts_with("min") =>
            {
                schema.lengths[kind].0 = digits.parse().map_err(|_| wrong())?;
            }
            (_, Value::Int(digits))
                if let Some(kind) = counted
                    && key.starts_with("max") =>
            {
                schema.lengths[kind].1 = Some(digits.parse().map_err(|_| wrong())?);
            }
            ("pattern", Value::Str(text)) => schema.pattern = Some(Rule::new(text, flag::ASCII, false)?),
            ("prefixItems", Value::List(items)) => schema.prefix_items = self.each(items)?,
            ("items", _) => schema.items = Some(self.read(value)?),
            ("uniqueItems", Value::Bool(is_unique)) => schema.is_unique = *is_unique,
            ("properties", Value::Dict(entries)) => {
                for (name, written) in entries {
                    schema.properties.push((name.clone(), self.read(written)?));
                }
            }
            ("required", Value::List(names)) => schema.required.clone_from(names),
            ("additionalProperties", _) => schema.additional = Some(self.read(value)?),
            ("allOf", Value::List(all)) => schema.all_of.extend(self.each(all)?),
            ("anyOf", Value::List(any)) if !any.is_empty() => schema.any_of = self.each(any)?,
            ("oneOf", Value::List(one)) if !one.is_empty() => schema.one_of = self.each(one)?,
            ("not", _) => schema.not = Some(self.read(value)?),
            ("$ref", Value::Str(pointer)) => schema.all_of.push(self.referred(pointer)?),
            _ if ANNOTATIONS.split(' ').any(|it| it == key) => {}
            _ => return Err(format!("the schema's `{key}` is not supported, or not with such a value")),
        }
        Ok(())
    }

    fn referred(&mut self, pointer: &'a str) -> Result<usize, String> {
        if let Some(&index) = self.referred.get(pointer) {
            return Ok(index);
        }
        let steps = pointer.strip_prefix('#').and_then(|it| probate_common::pointer::parse(it).ok());
        let written = steps.and_then(|steps| crate::expect::observed::narrow(self.root, &steps));
        let written = written.filter(|_| self.referred.len() < MAX_DEPTH);
        self.referred.insert(pointer, self.all.len());
        self.read(written.ok_or_else(|| format!("the schema's `$ref` {pointer} leads to nothing within it"))?)
    }
}

pub fn number(value: &Value) -> Option<f64> {
    match value {
        Value::Int(digits) => digits.parse().ok(),
        Value::Float(Float(number)) => Some(*number),
        _ => None,
    }
}

/// Integers are compared exactly.
fn is_below(low: &Value, high: &Value, is_strict: bool) -> bool {
    let exact = super::input::integer_of(low).zip(super::input::integer_of(high));
    let order =
        exact.map_or_else(|| number(low).partial_cmp(&number(high)), |(low, high)| Some(low.cmp(&high)));
    order.is_some_and(|order| order.is_lt() || order.is_eq() && !is_strict)
}

impl Schemas {
    pub fn read(root: &Value) -> Result<Self, String> {
        let mut reader = Reader { root, all: Vec::new(), referred: [("#", 0)].into() };
        reader.read(root)?;
        let all = reader.all;
        // Such a circle never comes to a smaller value.
        let (mut settled, mut is_moving) = (vec![false; all.len()], true);
        while std::mem::take(&mut is_moving) {
            for (index, it) in all.iter().enumerate().rev() {
                let mut same_value = it.all_of.iter().chain(&it.any_of).chain(&it.one_of).chain(&it.not);
                if !settled[index] && same_value.all(|&other| settled[other]) {
                    (settled[index], is_moving) = (true, true);
                }
            }
        }
        if settled.contains(&false) {
            Err("the schema's `$ref` leads round in a circle".into())
        } else {
            Ok(Self(all))
        }
    }

    /// `1.0` counts as an integer if `is_lenient`, as JSON Schema has it and most Python does not.
    pub fn admits(&self, index: usize, value: &Value, is_lenient: bool) -> bool {
        let schema = &self.0[index];
        let admits = |index: &usize, value: &Value| self.admits(*index, value, is_lenient);
        let has_length = |kind: usize, length: usize| {
            schema.lengths[kind].0 <= length && schema.lengths[kind].1.is_none_or(|most| length <= most)
        };
        let (types, fits): (&[&str], bool) = match value {
            Value::None => (&["null"], true),
            Value::Bool(_) => (&["boolean"], true),
            Value::Int(_) | Value::Float(_) => {
                let is_whole = is_lenient && number(value).is_some_and(|it| it.fract() == 0.0);
                let is_multiple = |of: i128| match super::input::integer_of(value) {
                    Some(exact) => exact % of == 0,
                    None => number(value).is_some_and(|it| it % of as f64 == 0.0),
                };
                let fits = schema.least.iter().all(|(least, is_strict)| is_below(least, value, *is_strict))
                    && schema.most.iter().all(|(most, is_strict)| is_below(value, most, *is_strict))
                    && schema.multiple_of.is_none_or(is_multiple);
                (
                    if is_whole || matches!(value, Value::Int(_)) {
                        &["integer", "number"]
                    } else {
                        &["number"]
                    },
                    fits,
                )
            }
            Value::Str(text) => (
                &["string"],
                has_length(0, text.chars().count()) && schema.pattern.iter().all(|it| it.matches(text)),
            ),
            Value::List(items) => {
                let rule = |at: usize| schema.prefix_items.get(at).or(schema.items.as_ref());
                let is_repeated = |at: usize| items[..at].iter().any(|earlier| equals(earlier, &items[at]));
                let fits = has_length(1, items.len())
                    && items
                        .iter()
                        .enumerate()
                        .all(|(at, item)| rule(at).is_none_or(|rule| admits(rule, item)))
                    && !(schema.is_unique && (0..items.len()).any(is_repeated));
                (&["array"], fits)
            }
            Value::Dict(entries) => {
                let own =
                    |key: &Value| schema.properties.iter().find(|(name, _)| name == key).map(|(_, it)| it);
                let rule = |key: &Value| own(key).or(schema.additional.as_ref());
                let fits = has_length(2, entries.len())
                    && schema.required.iter().all(|name| entries.iter().any(|(key, _)| key == name))
                    && entries.iter().all(|(key, item)| rule(key).is_none_or(|rule| admits(rule, item)));
                (&["object"], fits)
            }
            _ => (&[], true),
        };
        let is_chosen =
            |choice: &Value| equals(choice, value) && (is_lenient || super::input::is_like(choice, value));
        fits && schema.types.as_ref().is_none_or(|allowed| types.iter().any(|it| allowed.contains(it)))
            && schema.choices.as_ref().is_none_or(|choices| choices.iter().any(is_chosen))
            && schema.all_of.iter().all(|it| admits(it, value))
            && (schema.any_of.is_empty() || schema.any_of.iter().any(|it| admits(it, value)))
            && (schema.one_of.is_empty() || schema.one_of.iter().filter(|it| admits(it, value)).count() == 1)
            && schema.not.is_none_or(|it| !admits(&it, value))
    }
}
