//! One input at any size: a part of it is repeated, and the rest stays as it is.

use std::ops::Range;

use probate_protocol::subject::Value;

use super::{
    data::MAX_DEPTH,
    input::{self, Input, Text, chars, integer, integer_of, nodes, replaced, runs, text_of, with_text},
    random::Random,
    stock::Stock,
};

#[derive(Clone)]
pub struct Pump {
    input: Input,
    /// The index of the value that grows.
    node: usize,
    way: Way,
    /// Whether the copies differ, as they must where the code looks for two that are equal.
    is_numbered: bool,
}

#[derive(Clone)]
enum Way {
    /// `before`, `open` so many times, `middle`, `close` as often, and `after`.
    Text([Text; 5]),
    /// More items like the last.
    Items,
    /// The value within itself, at this index of its own nodes.
    Nesting(usize),
}

/// `item`, or one like it that has this number in it.
pub fn copy(item: &Value, number: Option<usize>) -> Value {
    let Some(number) = number else { return item.clone() };
    let whole = std::slice::from_ref(item);
    let numbered = |(index, node): (usize, &Value)| {
        let new = match (node, text_of(node)) {
            (_, Some(text)) => with_text(node, &numbered(&text, number)),
            (Value::Float(old), _) => input::float(old.0 + number as f64),
            _ => integer(integer_of(node)?.saturating_add(number as i128)),
        };
        replaced(whole, index, new).pop()
    };
    nodes(whole).into_iter().enumerate().find_map(numbered).unwrap_or_else(|| item.clone())
}

/// With three more characters after its first letter or digit, of the same kind.
fn numbered(text: &[char], number: usize) -> Text {
    let at = text.iter().position(char::is_ascii_alphanumeric);
    let (first, count) = match at.map(|at| text[at]) {
        Some('0'..='9') => (b'0', 10),
        Some('A'..='Z') => (b'A', 26),
        _ => (b'a', 26),
    };
    let places = if count == 10 { 4 } else { 3 };
    let suffix: Text =
        (0..places).map(|it| char::from(first + (number / usize::pow(count, it) % count) as u8)).collect();
    let at = at.map_or(0, |at| at + 1);
    input::spliced(text, at..at, &suffix)
}

/// Whether `inner` is the same sort of thing as the value that holds it, as in a tree. A table's row is not.
fn is_recursive(outer: &Value, inner: &Value) -> bool {
    match (outer, inner) {
        (Value::Dict(outer), Value::Dict(inner)) => {
            outer.iter().any(|(key, _)| inner.iter().any(|(other, _)| other == key))
        }
        (Value::List(items), Value::List(_)) => {
            items.iter().any(|it| input::is_like(it, inner))
                && items.iter().any(|it| !input::is_like(it, inner))
        }
        _ => false,
    }
}

impl Pump {
    pub fn draw(input: &[Value], stock: &Stock, random: &mut Random) -> Option<Self> {
        let all = nodes(input);
        let can_grow =
            |it: &Value| matches!(it, Value::Str(_) | Value::Bytes(_) | Value::List(_) | Value::Dict(_));
        let node = *random.pick(&(0..all.len()).filter(|&it| can_grow(all[it])).collect::<Vec<_>>())?;
        let Some(text) = text_of(all[node]) else {
            let within = nodes(std::slice::from_ref(all[node]));
            let inner = random.between(1, within.len() - 1);
            let can_nest = stock.retypes || is_recursive(all[node], within.get(inner)?);
            let way = if can_nest && random.one_in(2) { Way::Nesting(inner) } else { Way::Items };
            return within.get(inner).map(|_| Self {
                input: input.to_vec(),
                node,
                way,
                is_numbered: !random.one_in(3),
            });
        };
        let drawn =
            random.pick(&stock.patterns).filter(|_| random.one_in(2)).and_then(|it| it.repeatable(random));
        // The pattern may be for a part of the text, which only the right beginning reaches.
        let drawn = drawn.map(|(part, unit)| {
            let alike = text.iter().position(|c| Some(c) == part.first());
            let any = random.between(0, text.len().min(24));
            let kept = random.among([0, 0, alike.unwrap_or(any), any]);
            ([&text[..kept], &part].concat(), kept + unit.start..kept + unit.end)
        });
        let (text, unit) = drawn.unwrap_or_else(|| {
            // A character that no example has is likely to be why the input was kept.
            let odd: Vec<usize> = (0..text.len()).filter(|&at| !stock.alphabet.contains(&text[at])).collect();
            let at = random.pick(&odd).copied().filter(|_| random.one_in(2));
            let at = at.unwrap_or_else(|| random.below(text.len()));
            let word = random.pick(&runs(&text, |c| c.is_alphanumeric())).cloned().unwrap_or(0..0);
            let unit = match random.below(6) {
                0 => word.start..word.end + 1,
                1 => word.start.saturating_sub(1)..word.end,
                2 => at..at + random.between(2, 4),
                _ => at..at + 1,
            };
            let unit = unit.start..unit.end.min(text.len());
            (text, unit)
        });
        let (mut before, mut after) = (text[..unit.start].to_vec(), text[unit.end..].to_vec());
        let (mut open, mut middle, mut close) = (text[unit].to_vec(), Text::new(), Text::new());
        match random.below(12) {
            0 => open = stock.word(random),
            1 => {
                open = vec![
                    random.among([' ', ' ', '0', '9', 'a', '.', '-', '/', '\\', '"', '\n', '\t', '<', '(']),
                ]
            }
            2 => {
                let (left, right) =
                    random.among([("(", ")"), ("[", "]"), ("{", "}"), ("{\"a\":", "}"), ("<a>", "</a>")]);
                (open, close) = (chars(left), chars(right));
                if random.one_in(2) {
                    middle = [std::mem::take(&mut before), std::mem::take(&mut after)].concat();
                }
            }
            _ => {}
        }
        // A pattern backtracks when it fails at the end.
        let spoiler = random.among(['!', '!', '\0', '\n', ' ', 'a', '@', '"']);
        match random.below(6) {
            0 | 1 => after = vec![spoiler],
            2 => after.push(spoiler),
            3 => after.clear(),
            _ => {}
        }
        let is_numbered = open.len() > 1 && close.is_empty() && random.one_in(3);
        let way = Way::Text([before, open.clone(), middle, close, after]);
        (1..=40).contains(&open.len()).then(|| Self { input: input.to_vec(), node, way, is_numbered })
    }

    /// The likeliest ways in which an input that is already costly may have been made.
    pub fn within(input: &[Value]) -> Vec<Self> {
        let (mut found, mut numbers) = (Vec::new(), Vec::new());
        for (node, text) in
            nodes(input).into_iter().enumerate().filter_map(|(at, it)| Some((at, text_of(it)?)))
        {
            // A number may say how much work there is.
            let digits = runs(&text, char::is_ascii_digit).into_iter().max_by_key(Range::len);
            numbers.extend(digits.map(|run| {
                let parts = [
                    text[..run.start].to_vec(),
                    vec!['9'],
                    Text::new(),
                    Text::new(),
                    text[run.end..].to_vec(),
                ];
                Self { input: input.to_vec(), node, way: Way::Text(parts), is_numbered: false }
            }));
            let longest = |test: &dyn Fn(usize) -> bool| -> Option<Range<usize>> {
                let marks: Text = (0..text.len()).map(|at| if test(at) { '1' } else { '0' }).collect();
                runs(&marks, |mark| *mark == '1').into_iter().max_by_key(Range::len)
            };
            let repeats = (1..=8).filter_map(|period| {
                longest(&|at| text.get(at + period) == Some(&text[at]))
                    .map(|run| (run.start..run.end + period, period))
            });
            let alike = [char::is_ascii_alphanumeric, char::is_ascii_graphic]
                .map(|test| longest(&|at| test(&text[at])).map(|run| (run, 1)));
            for (run, period) in
                repeats.chain(alike.into_iter().flatten()).filter(|(run, period)| run.len() > 3 * period)
            {
                let parts = [&text[..run.start], &text[run.start..][..period], &[], &[], &text[run.end..]];
                let way = Way::Text(parts.map(<[char]>::to_vec));
                found.push((
                    run.len() / period,
                    Self { input: input.to_vec(), node, way, is_numbered: false },
                ));
            }
        }
        found.sort_by_key(|(turns, _)| std::cmp::Reverse(*turns));
        found.into_iter().take(3).map(|(_, pump)| pump).chain(numbers.into_iter().take(2)).collect()
    }

    /// The same with less around the part that is repeated.
    pub fn simpler(&self) -> Vec<Self> {
        let Way::Text(parts) = &self.way else { return Vec::new() };
        let cuts = [0, 4, 1].into_iter().flat_map(|index| {
            let (part, len) = (&parts[index], parts[index].len());
            let kept = [0..0, 0..len.min(1), len.saturating_sub(1)..len, 0..len / 2, len / 2..len];
            let kept = kept.into_iter().filter(move |it| it.len() < len && (index != 1 || !it.is_empty()));
            kept.map(move |it| (index, part[it].to_vec()))
        });
        let with = |(index, part): (usize, Text)| {
            let mut parts = parts.clone();
            parts[index] = part;
            Self { way: Way::Text(parts), ..self.clone() }
        };
        cuts.map(with).collect()
    }

    /// How many turns add about this much to its size.
    pub fn turns_for(&self, size: usize) -> usize {
        let each = input::size(&self.at(3)).saturating_sub(input::size(&self.at(2)));
        (size / each.max(1)).clamp(1, self.most_turns())
    }

    pub fn is_text(&self) -> bool {
        matches!(self.way, Way::Text(_))
    }

    pub fn most_turns(&self) -> usize {
        match self.way {
            Way::Nesting(_) => {
                (MAX_DEPTH / self.input.iter().map(input::depth).max().unwrap_or(1).max(1)).max(1)
            }
            _ => usize::MAX,
        }
    }

    pub fn at(&self, turns: usize) -> Input {
        let old = nodes(&self.input)[self.node];
        let number = |turn: usize| self.is_numbered.then_some(turn + 1);
        let new = match (&self.way, old) {
            (Way::Text([before, open, middle, close, after]), _) => {
                let opened = (0..turns)
                    .flat_map(|turn| number(turn).map_or_else(|| open.clone(), |it| numbered(open, it)));
                with_text(
                    old,
                    &[before.clone(), opened.collect(), middle.clone(), close.repeat(turns), after.clone()]
                        .concat(),
                )
            }
            (Way::Nesting(inner), _) => (1..turns).fold(old.clone(), |value, _| {
                replaced(std::slice::from_ref(old), *inner, value).swap_remove(0)
            }),
            (_, Value::List(items)) if let Some(last) = items.last() => Value::List(
                items.iter().cloned().chain((0..turns).map(|turn| copy(last, number(turn)))).collect(),
            ),
            (_, Value::Dict(entries))
                if let Some((key @ (Value::Str(_) | Value::Int(_)), item)) = entries.last() =>
            {
                let more = (0..turns).map(|turn| (copy(key, Some(turn + 1)), copy(item, number(turn))));
                let more = more.filter(|(key, _)| entries.iter().all(|(old, _)| old != key));
                Value::Dict(entries.iter().cloned().chain(more).collect())
            }
            _ => old.clone(),
        };
        replaced(&self.input, self.node, new)
    }
}
