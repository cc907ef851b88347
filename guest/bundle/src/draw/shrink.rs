//! Inputs that are simpler than a given one, and of the same types.

use probate_protocol::subject::{Float, Value};

use super::input::{self, Input, Text, float, integer, integer_of, nodes, replaced, text_of, with_text};

/// The most that one round offers: in number, and in size together.
const MAX_OFFERS: usize = 400;
const MAX_SIZE: usize = 200_000;

/// Simplest first.
const PLAIN: &str = "a0b1A -.";

/// The smaller is the simpler: by size, and then by how plain its characters and how small its numbers are.
pub fn rank(input: &[Value]) -> (usize, u128) {
    let oddness = |node: &Value| match node {
        Value::Int(_) => {
            integer_of(node).map_or(u128::MAX, |it| it.unsigned_abs().saturating_mul(2) | u128::from(it < 0))
        }
        Value::Float(Float(number)) => format!("{number:?}").len() as u128,
        Value::Bool(flag) => u128::from(*flag),
        _ => text_of(node)
            .into_iter()
            .flatten()
            .map(|c| PLAIN.find(c).unwrap_or(c as usize + PLAIN.len()) as u128)
            .sum(),
    };
    (input::size(input), nodes(input).into_iter().map(oddness).fold(0, u128::saturating_add))
}

/// Each is simpler than `input`, and the simplest come first.
pub fn simpler(input: &[Value]) -> Vec<Input> {
    let most = (MAX_SIZE / input::size(input).max(1)).clamp(16, MAX_OFFERS);
    let mut all = Vec::new();
    for (index, node) in nodes(input).into_iter().enumerate() {
        if all.len() >= most {
            break;
        }
        let new: Vec<Value> = match (node, text_of(node)) {
            (_, Some(text)) => {
                let cut = shorter(&text).take(most * 3 / 4);
                cut.chain(plainer(&text)).take(most).map(|it| with_text(node, &it)).collect()
            }
            (Value::Int(digits), _) => match integer_of(node) {
                Some(old) => (0..127)
                    .map(|bits| old - (old >> bits))
                    .chain([old.saturating_neg()])
                    .map(integer)
                    .collect(),
                None => [1, digits.len() / 2, digits.len() - 1]
                    .map(|it| Value::Int(digits[..it.max(2)].into()))
                    .into(),
            },
            (Value::Float(Float(old)), _) => {
                [0.0, 1.0, old.round(), (old * 10.0).round() / 10.0].map(float).into()
            }
            (Value::Bool(_), _) => vec![Value::Bool(false)],
            (Value::List(items), _) => {
                shorter(items).take(most).map(Value::List).chain(like_within(node)).collect()
            }
            (Value::Set(items), _) => shorter(items).take(most).map(Value::Set).collect(),
            (Value::Dict(entries), _) => {
                shorter(entries).take(most).map(Value::Dict).chain(like_within(node)).collect()
            }
            _ => Vec::new(),
        };
        all.extend(new.into_iter().map(|new| replaced(input, index, new)));
    }
    let now = rank(input);
    let mut ranked: Vec<_> =
        all.into_iter().map(|it| (rank(&it), it)).filter(|(rank, _)| *rank < now).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.dedup();
    ranked.into_iter().map(|(_, it)| it).collect()
}

fn like_within(node: &Value) -> impl Iterator<Item = Value> {
    nodes(std::slice::from_ref(node))
        .into_iter()
        .skip(1)
        .filter(|it| input::is_like(it, node))
        .take(8)
        .cloned()
}

/// Without all of it, a half, a quarter and so on: first from each end, and then from within.
fn shorter<T: Clone>(items: &[T]) -> impl Iterator<Item = Vec<T>> {
    let len = items.len();
    let widths = std::iter::successors(Some(len), |width| Some(if *width == 3 { 2 } else { width / 2 }));
    let widths = widths.take_while(|width| *width > 0);
    let ends =
        widths.clone().flat_map(move |width| [(0, width), (len - width, width), ((len - width) / 2, width)]);
    let within = widths.flat_map(move |width| {
        (1..len - width).step_by(if width > 3 { width } else { 1 }).map(move |at| (at, width))
    });
    ends.chain(within).map(|(at, width)| [&items[..at], &items[at + width..]].concat())
}

fn plainer(text: &[char]) -> impl Iterator<Item = Text> {
    let mut distinct = text.to_vec();
    distinct.sort_unstable_by(|a, b| b.cmp(a));
    distinct.dedup();
    let swap = |test: &dyn Fn(usize, char) -> bool, new: char| -> Text {
        text.iter().enumerate().map(|(at, &c)| if test(at, c) { new } else { c }).collect()
    };
    let kinds =
        [(char::is_alphabetic as fn(char) -> bool, 'a'), (char::is_numeric, '0'), (char::is_numeric, '1')];
    let all_alike = kinds.into_iter().map(move |(test, new)| swap(&|_, c| test(c), new));
    let everywhere =
        distinct.into_iter().flat_map(move |old| PLAIN.chars().map(move |new| swap(&|_, c| c == old, new)));
    let once =
        (0..text.len()).flat_map(move |place| "a01".chars().map(move |new| swap(&|at, _| at == place, new)));
    all_alike.chain(everywhere).chain(once)
}
