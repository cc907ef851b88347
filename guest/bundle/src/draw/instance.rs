//! Draws a value for a schema. It is likely to be valid; [`Schemas::admits`] says whether it is.

use probate_protocol::subject::Value;

use super::{
    characters::AWKWARD,
    input::{float, integer, integer_of},
    random::Random,
    schema::{Schema, Schemas, TYPES, number},
};

/// Below this depth only what is required is drawn.
const FULL_DEPTH: usize = 4;
const MAX_VALUES: usize = 4000;

pub struct Drawer<'a> {
    schemas: &'a Schemas,
    random: &'a mut Random,
    /// Whether it now and then steps just outside a bound.
    strays: bool,
    drawn: usize,
}

impl<'a> Drawer<'a> {
    pub fn draw(schemas: &'a Schemas, random: &'a mut Random, strays: bool) -> Value {
        Self { schemas, random, strays, drawn: 0 }.value(Some(0), 0)
    }

    fn stray(&mut self) -> bool {
        let now = self.strays && self.random.one_in(3);
        self.strays &= !now;
        now
    }

    /// The schema, all that it takes in, and one of each set of alternatives.
    fn gather(&mut self, index: usize, all: &mut Vec<&'a Schema>) {
        let schema = &self.schemas.0[index];
        all.push(schema);
        let chosen = [self.random.pick(&schema.any_of), self.random.pick(&schema.one_of)];
        for &other in schema.all_of.iter().chain(chosen.into_iter().flatten()) {
            if all.len() < MAX_VALUES {
                self.gather(other, all);
            }
        }
    }

    fn value(&mut self, index: Option<usize>, depth: usize) -> Value {
        self.drawn += 1;
        if self.drawn > MAX_VALUES || depth > 8 * FULL_DEPTH {
            return Value::None;
        }
        let mut all = Vec::new();
        index.into_iter().for_each(|index| self.gather(index, &mut all));
        if let Some(choices) = all.iter().find_map(|it| it.choices.as_ref()) {
            return self.random.pick(choices).cloned().unwrap_or(Value::None);
        }
        let allows = |schema: &&Schema, name: &str| {
            schema
                .types
                .as_ref()
                .is_none_or(|it| it.contains(&name) || name == "integer" && it.contains(&"number"))
        };
        let types: Vec<&str> =
            TYPES.into_iter().filter(|name| all.iter().all(|it| allows(it, name))).collect();
        match self.random.pick(&types).copied().unwrap_or("null") {
            "boolean" => Value::Bool(self.random.one_in(2)),
            "integer" => self.integer(&all),
            "number" => self.number(&all),
            "string" => self.string(&all),
            "array" => {
                let prefix = all.iter().map(|it| &it.prefix_items).max_by_key(|it| it.len());
                let items = all.iter().find_map(|it| it.items);
                let length =
                    self.length(&all, 1, if depth < FULL_DEPTH { 4 + prefix.map_or(0, Vec::len) } else { 0 });
                let rule = |at: usize| prefix.and_then(|prefix| prefix.get(at).copied()).or(items);
                Value::List((0..length).map(|at| self.value(rule(at), depth + 1)).collect())
            }
            "object" => self.object(&all, depth),
            _ => Value::None,
        }
    }

    fn length(&mut self, all: &[&Schema], kind: usize, usual: usize) -> usize {
        let least = all.iter().map(|it| it.lengths[kind].0).max().unwrap_or(0).min(MAX_VALUES);
        let most = all.iter().filter_map(|it| it.lengths[kind].1).min().filter(|most| *most < MAX_VALUES);
        match most {
            Some(most) if self.stray() => most + 1,
            _ if least > 0 && self.stray() => least - 1,
            Some(most) if usual > 0 && self.random.one_in(5) => most,
            _ => self.random.between(least, (least + usual).min(most.unwrap_or(usize::MAX))),
        }
    }

    fn integer(&mut self, all: &[&Schema]) -> Value {
        let whole = |(bound, is_strict): &(Value, bool), inward: i128| {
            let near = number(bound).unwrap_or(0.0);
            let is_exact = near.fract() == 0.0;
            let rounded =
                integer_of(bound).unwrap_or(if inward > 0 { near.ceil() } else { near.floor() } as i128);
            rounded.saturating_add(if *is_strict && is_exact { inward } else { 0 })
        };
        let least = all.iter().flat_map(|it| &it.least).map(|it| whole(it, 1)).max();
        let most = all.iter().flat_map(|it| &it.most).map(|it| whole(it, -1)).min();
        if let Some(outside) =
            self.random.among([least.map(|it| it.saturating_sub(1)), most.map(|it| it.saturating_add(1))])
            && self.stray()
        {
            return integer(outside);
        }
        let (low, high) = (least.unwrap_or(i128::MIN), most.unwrap_or(i128::MAX));
        let (spread, step) = (self.random.bits() >> self.random.below(64), self.random.small(3) as i128);
        let drawn = match (self.random.below(6), least, most) {
            (0, Some(least), _) => least.saturating_add(step),
            (1, _, Some(most)) => most.saturating_sub(step),
            (2.., Some(_), Some(_)) => low.saturating_add_unsigned(
                u128::from(self.random.bits()) % high.abs_diff(low).saturating_add(1),
            ),
            (_, Some(least), None) => least.saturating_add(spread.into()),
            (_, None, Some(most)) => most.saturating_sub(spread.into()),
            _ => i128::from(spread) * self.random.among([1, -1]),
        };
        let (drawn, unit) = (drawn.min(high).max(low), all.iter().find_map(|it| it.multiple_of).unwrap_or(1));
        integer(drawn - drawn % unit)
    }

    fn number(&mut self, all: &[&Schema]) -> Value {
        let least = all.iter().flat_map(|it| &it.least).filter_map(|(it, _)| number(it)).reduce(f64::max);
        let most = all.iter().flat_map(|it| &it.most).filter_map(|(it, _)| number(it)).reduce(f64::min);
        let (least, most) = (least.filter(|it| it.is_finite()), most.filter(|it| it.is_finite()));
        let scale = 10_f64.powi(self.random.below(10) as i32);
        let low = least.unwrap_or(most.unwrap_or(scale / 2.0) - scale);
        let (high, share) = (most.unwrap_or(low + scale), self.random.fraction());
        float(match self.random.below(4) {
            _ if self.stray() => self.random.among([low.next_down(), high.next_up(), low - 0.5, high + 0.5]),
            0 => self.random.among([low, high, low.next_up(), high.next_down()]),
            _ => low * (1.0 - share) + high * share,
        })
    }

    fn string(&mut self, all: &[&Schema]) -> Value {
        let text = match all.iter().find_map(|it| it.pattern.as_ref()) {
            Some(rule) if self.stray() => rule.pattern.near_miss(self.random),
            Some(rule) => rule.pattern.sample(self.random),
            None => {
                let (length, style) = (self.length(all, 0, 8), self.random.below(4));
                let draw = |random: &mut Random| match style {
                    0 if random.one_in(3) => random.among(AWKWARD),
                    0 | 1 => char::from(random.between(32, 126) as u8),
                    _ => char::from(random.between(97, 122) as u8),
                };
                (0..length).map(|_| draw(self.random)).collect()
            }
        };
        Value::Str(text.into_iter().collect())
    }

    fn object(&mut self, all: &[&Schema], depth: usize) -> Value {
        let (properties, required) =
            (all.iter().flat_map(|it| &it.properties), all.iter().flat_map(|it| &it.required));
        let additional = all.iter().find_map(|it| it.additional);
        let mut keys: Vec<Value> = required.cloned().collect();
        let optional = properties.clone().filter(|_| depth < FULL_DEPTH && self.random.one_in(2));
        keys.extend(optional.map(|(name, _)| name.clone()));
        let is_open = additional.is_none_or(|it| self.schemas.0[it].types != Some(Vec::new()));
        let usual =
            if is_open && depth < FULL_DEPTH && (keys.is_empty() || self.random.one_in(4)) { 3 } else { 0 };
        for _ in keys.len()..self.length(all, 2, keys.len() + usual) + usize::from(!is_open && self.stray()) {
            keys.push(self.string(&[]));
        }
        let mut entries: Vec<(Value, Value)> = Vec::new();
        for key in keys {
            if entries.iter().all(|(earlier, _)| *earlier != key) {
                let own = properties.clone().find(|(name, _)| *name == key).map(|(_, rule)| *rule);
                entries.push((key, self.value(own.or(additional), depth + 1)));
            }
        }
        Value::Dict(entries)
    }
}
