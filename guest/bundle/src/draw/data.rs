//! Random changes to an input. Each argument keeps its type, and so does all within it unless the bundle tests types.

use jiff::{Span, civil::Date};
use probate_protocol::subject::{Float, Value};

use super::{
    input::{self, Input, float, integer, integer_of, is_like, node_mut, nodes, text_of, with_text},
    random::Random,
    stock::Stock,
    text,
};

/// A suite can write it, and the subject can describe it.
pub const MAX_DEPTH: usize = 48;
const MAX_ITEMS: usize = 300;

/// `other` is another input of the same call.
pub fn changed(input: &[Value], other: &[Value], stock: &Stock, random: &mut Random) -> Input {
    let mut changed = input.to_vec();
    for _ in 0..random.among([1, 1, 1, 1, 2, 2, 2, 3, 4, 6]) {
        let place = random.below(input.len());
        if input.len() > 1 && random.one_in(16) {
            // One argument from elsewhere, or two that are equal.
            let twin = random.pick(&changed).filter(|it| is_like(it, &changed[place]) && random.one_in(2));
            changed[place] = twin.unwrap_or(&other[place]).clone();
            continue;
        }
        let index = random.below(nodes(&changed[place..=place]).len());
        if let Some((node, depth)) = node_mut(&mut changed[place..=place], index) {
            Changer { stock, random, other: &other[place..=place] }.change(node, depth);
        }
    }
    changed
}

/// One of each type, for the place of an item.
pub fn of_every_type(old: &Value) -> [Value; 12] {
    let text = |text: &str| Value::Str(text.into());
    let spelled = old.as_step().map_or_else(|| text("1"), text);
    let (list, dict) = (Value::List(vec![old.clone()]), Value::Dict(vec![(text("a"), old.clone())]));
    let [empty_list, empty_dict] = [Value::List(Vec::new()), Value::Dict(Vec::new())];
    let [yes, no] = [true, false].map(Value::Bool);
    [
        Value::None,
        yes,
        no,
        integer(0),
        integer(1),
        float(1.5),
        text(""),
        spelled,
        empty_list,
        empty_dict,
        list,
        dict,
    ]
}

struct Changer<'a> {
    stock: &'a Stock,
    random: &'a mut Random,
    other: &'a [Value],
}

impl Changer<'_> {
    fn change(&mut self, value: &mut Value, depth: usize) {
        let Self { stock, random, .. } = self;
        if depth > 0 && depth + input::depth(value) < MAX_DEPTH && random.one_in(5) {
            let part = random.pick(&stock.parts).map(|(_, part)| part.clone());
            let stranger = stock.retypes.then(|| of_every_type(value)[random.below(12)].clone());
            let part = part.filter(|part| {
                stock.retypes || is_like(part, value) && input::depth(part) == input::depth(value)
            });
            if let Some(new) = if random.one_in(2) { part } else { stranger } {
                return *value = new;
            }
        }
        match value {
            Value::Bool(flag) => *flag = !*flag,
            Value::Int(_) => *value = self.integer(integer_of(value).unwrap_or(0)),
            Value::Float(Float(number)) => *number = self.float(*number),
            Value::Str(_) | Value::Bytes(_) => *value = self.text(value),
            Value::Moment(text) => self.date(text),
            Value::List(items) | Value::Set(items) => self.items(items, depth),
            // Its length is as much a part of its type as a record's fields are.
            Value::Tuple(items) => {
                let index = self.random.below(items.len());
                items.get_mut(index).into_iter().for_each(|item| self.change(item, depth + 1));
            }
            Value::Dict(entries) => self.entries(entries, depth),
            _ => {}
        }
    }

    fn text(&mut self, value: &Value) -> Value {
        let other = self.random.pick(&nodes(self.other)).and_then(|it| text_of(it)).unwrap_or_default();
        with_text(value, &text::changed(&text_of(value).unwrap_or_default(), &other, self.stock, self.random))
    }

    fn integer(&mut self, old: i128) -> Value {
        let Self { stock, random, .. } = self;
        integer(match random.below(12) {
            0..=2 => stock.integer(random),
            3..=6 => old.saturating_add((1 << random.small(62)) * random.among([1, -1])),
            7 => old.saturating_add(stock.integer(random)),
            8 => old.saturating_mul(random.among([-1, 2, 10, 100])),
            9 => old / random.among([2, 10]),
            10 if random.one_in(20) => {
                return Value::Int(format!("1{}", "0".repeat(random.among([40, 310]))));
            }
            10 => stock.integer(random).saturating_mul(random.small(30) as i128),
            _ => (random.bits() >> random.below(64)).into(),
        })
    }

    fn float(&mut self, old: f64) -> f64 {
        let Self { stock, random, .. } = self;
        let known = random.pick(&stock.floats).copied().filter(|_| random.one_in(2));
        let known = known.unwrap_or_else(|| stock.integer(random) as f64);
        match random.below(6) {
            0 => random.among([
                f64::NAN,
                f64::INFINITY,
                f64::NEG_INFINITY,
                -0.0,
                f64::MAX,
                f64::MIN_POSITIVE,
                1e16,
            ]),
            1 | 2 => random.among([known, known.next_up(), known.next_down(), known + 0.5, -known]),
            3 => old * random.among([-1.0, 0.1, 0.5, 2.0, 10.0]),
            4 => (old * 100.0 + random.between(0, 200) as f64 - 100.0).round() / 100.0,
            _ => old + (random.fraction() - 0.5) * known,
        }
    }

    fn date(&mut self, text: &mut String) {
        let random = &mut *self.random;
        let Some(Ok(date)) = text.get(..10).map(str::parse::<Date>) else { return };
        let moved = match random.below(3) {
            0 => {
                Date::new(random.among([1, 1900, 1970, 2000, 2024, 2038, 9999]), random.among([1, 2, 12]), 1)
                    .map(|it| random.among([it, it.last_of_month()]))
            }
            _ => date.checked_add(Span::new().days(random.small(40_000) as i64 * random.among([1, -1]))),
        };
        if let Some(moved) = moved.ok().filter(|it| it.year() > 0) {
            text.replace_range(..10, &moved.to_string());
        }
    }

    fn items(&mut self, items: &mut Vec<Value>, depth: usize) {
        let (at, other) = (self.random.below(items.len()), self.random.below(items.len()));
        let Some(item) = items.get(at).cloned() else {
            // Another input may know what belongs in it.
            let lists =
                nodes(self.other).into_iter().filter(|it| matches!(it, Value::List(_) | Value::Set(_)));
            let known: Vec<_> =
                lists.take(if depth == 0 { 1 } else { 8 }).flat_map(input::children).collect();
            return items.extend(
                self.random.pick(&known).filter(|_| depth == 0 || self.stock.retypes).map(|it| (*it).clone()),
            );
        };
        let room = (MAX_ITEMS * 8 / (1 + input::size(std::slice::from_ref(&item)))).min(MAX_ITEMS);
        match self.random.below(7) {
            0 => drop(items.remove(at)),
            1 => items.truncate(at),
            2 => items.swap(at, other),
            _ if items.len() >= room => {}
            3 => items.insert(other, item),
            4 => {
                let length = usize::try_from(self.stock.integer(self.random)).ok().filter(|it| *it <= room);
                let (known, numbered) = (items.len(), self.random.one_in(2));
                items.extend(
                    (known..length.unwrap_or(0)).map(|n| super::pump::copy(&item, numbered.then_some(n))),
                );
            }
            _ => {
                let mut new = item;
                self.change(&mut new, depth + 1);
                items.insert(self.random.between(0, items.len()), new);
            }
        }
    }

    fn entries(&mut self, entries: &mut Vec<(Value, Value)>, depth: usize) {
        let at = self.random.below(entries.len());
        let (old, part) = (entries.get(at).cloned(), self.random.pick(&self.stock.parts).cloned());
        let word = Value::Str(self.stock.word(self.random).into_iter().collect());
        let (key, item) = match (self.random.below(6), old, part) {
            (0 | 1, Some(_), _) => return drop(entries.remove(at)),
            (2, Some((mut key, item)), _) => {
                self.change(&mut key, 0);
                (key, item)
            }
            (3, _, Some((Some(key), item))) if depth + input::depth(&item) < MAX_DEPTH => (key, item),
            (_, old, _) if self.stock.retypes => {
                let like = old.map_or(Value::None, |(_, item)| item);
                (word, of_every_type(&like)[self.random.below(9)].clone())
            }
            (_, Some((Value::Str(_), item)), _) => (word, item),
            _ => return,
        };
        let has_room = entries.len() < MAX_ITEMS && input::size(std::slice::from_ref(&item)) < MAX_ITEMS;
        if has_room && entries.iter().all(|(other, _)| *other != key) {
            entries.push((key, item));
        }
    }
}
