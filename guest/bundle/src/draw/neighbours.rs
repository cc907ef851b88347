//! The single changes that most often show a flaw. They are all tried, so that none is left to chance.

use probate_protocol::subject::{Float, Value};

use super::{
    characters::{AWKWARD, lookalikes},
    data::of_every_type,
    input::{
        Input, MAX_TEXT, Text, float, integer, integer_of, most_copies, node_mut, nodes, replaced, runs,
        size, spliced, text_of, with_text,
    },
    stock::Stock,
    text::written_like,
};

/// Of a long text or a large value, only the first and last of these many places are changed.
const MAX_PLACES: usize = 24;

fn ends(count: usize) -> impl Iterator<Item = usize> {
    (0..count).filter(move |at| *at < MAX_PLACES || count - at <= MAX_PLACES / 2)
}

pub fn of(input: &[Value], stock: &Stock) -> Vec<Input> {
    let (all, mut copy, mut found) = (nodes(input), input.to_vec(), Vec::new());
    let most_each = most_copies(size(input)).div_ceil(ends(all.len()).count().max(1));
    for index in ends(all.len()) {
        let node = all[index];
        let mut new = match (node, text_of(node)) {
            (_, Some(text)) if text.len() > MAX_TEXT => vec![with_text(node, &[])],
            (_, Some(text)) => {
                texts(&text, stock, all.len() > 4).iter().map(|it| with_text(node, it)).collect()
            }
            (Value::Int(_), _) => integers(integer_of(node).unwrap_or(0), stock).map(integer).collect(),
            (Value::Float(Float(old)), _) => {
                let whole = integers(*old as i128, stock).map(|it| it as f64);
                whole.chain([f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0, f64::MAX]).map(float).collect()
            }
            (Value::Bool(flag), _) => vec![Value::Bool(!flag)],
            (Value::List(items), _) => {
                let twice = items.iter().chain(items.first()).cloned().collect();
                without_one(items).chain([Vec::new(), twice]).take(most_each).map(Value::List).collect()
            }
            (Value::Dict(entries), _) => {
                without_one(entries).chain([Vec::new()]).take(most_each).map(Value::Dict).collect()
            }
            _ => Vec::new(),
        };
        if stock.retypes && node_mut(&mut copy, index).is_some_and(|(_, depth)| depth > 0) {
            new.extend(of_every_type(node));
        }
        found.extend(new.into_iter().take(most_each).map(|new| replaced(input, index, new)));
    }
    found
}

pub fn without_one<T: Clone>(items: &[T]) -> impl Iterator<Item = Vec<T>> {
    ends(items.len()).map(|at| [&items[..at], &items[at + 1..]].concat())
}

fn integers(old: i128, stock: &Stock) -> impl Iterator<Item = i128> {
    let known = [old, 0].into_iter().chain(stock.integers.iter().copied().take(12));
    known.flat_map(|it| [it.saturating_sub(1), it, it.saturating_add(1)]).chain([old.saturating_neg()])
}

fn texts(text: &[char], stock: &Stock, is_brief: bool) -> Vec<Text> {
    let (len, mut all) = (text.len(), vec![Text::new(), text.repeat(2)]);
    for &c in &AWKWARD[..if is_brief { 3 } else { 16 }] {
        all.extend([len, 0, len / 2].map(|at| spliced(text, at..at, &[c])));
        all.push(vec![c]);
    }
    for at in ends(len).take(if is_brief { 2 } else { len }) {
        all.extend(lookalikes(text[at]).into_iter().map(|c| spliced(text, at..at + 1, &[c])));
        all.extend([0, 2].map(|times| spliced(text, at..at + 1, &vec![text[at]; times])));
    }
    for digits in runs(text, char::is_ascii_digit).into_iter().take(if is_brief { 1 } else { 6 }) {
        let old = &text[digits.clone()];
        let number = String::from_iter(old).parse().unwrap_or(0);
        let new = integers(number, stock).map(|it| written_like(it, old));
        let padded = ['0', '+', ' '].map(|c| spliced(old, 0..0, &[c]));
        all.extend(
            new.chain(padded)
                .chain([spliced(old, 1..1, &['_', '0'])])
                .map(|it| spliced(text, digits.clone(), &it)),
        );
    }
    for word in stock.words.iter().take(if is_brief { 0 } else { 24 }) {
        all.extend([word.clone(), [text, word].concat(), [word, text].concat()]);
    }
    all
}
