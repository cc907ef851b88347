//! The types that the examples have at each place within an argument.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
    mem::{Discriminant, discriminant},
};

use probate_protocol::subject::Value;

const MAX_PLACES: usize = 10_000;

/// By a hash of the keys that lead there. The items of a list share one place.
#[derive(Default)]
pub struct Types(HashMap<u64, Vec<Discriminant<Value>>>);

fn below(place: u64, step: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    (place, step).hash(&mut hasher);
    hasher.finish()
}

/// Whether `test` holds of every value within this one, each with its place.
fn all_within(value: &Value, place: u64, test: &mut dyn FnMut(u64, &Value) -> bool) -> bool {
    let mut holds = |place: u64, item: &Value| test(place, item) && all_within(item, place, test);
    match value {
        Value::List(items) | Value::Set(items) => items.iter().all(|it| holds(below(place, ()), it)),
        Value::Tuple(items) => items.iter().enumerate().all(|(at, it)| holds(below(place, at), it)),
        Value::Dict(entries) => entries.iter().all(|(key, it)| holds(below(place, key.as_step()), it)),
        _ => true,
    }
}

impl Types {
    pub fn learn(&mut self, example: &[Value]) {
        let mut note = |place: u64, item: &Value| {
            let known = self.0.entry(place).or_default();
            if !known.contains(&discriminant(item)) {
                known.push(discriminant(item));
            }
            self.0.len() < MAX_PLACES
        };
        for (place, argument) in (0..).zip(example) {
            all_within(argument, place, &mut note);
        }
    }

    /// Any type will do at a place where the examples have nothing, or only `None`.
    pub fn admit(&self, input: &[Value]) -> bool {
        let mut fits = |place: u64, item: &Value| {
            let known = self.0.get(&place).filter(|it| it[..] != [discriminant(&Value::None)]);
            known.is_none_or(|it| it.contains(&discriminant(item)))
        };
        (0..).zip(input).all(|(place, argument)| all_within(argument, place, &mut fits))
    }
}
