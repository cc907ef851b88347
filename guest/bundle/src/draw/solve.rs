//! Given two things that a call compared, changes the input so that one of them might become the other.

use probate_protocol::subject::{Float, Value};

use super::{
    input::{
        Input, MAX_TEXT, Text, chars, float, integer, integer_of, most_copies, nodes, replaced, runs,
        spliced, text_of, with_text,
    },
    pump::copy,
    text::{resized, written_like},
};

const MAX_NODES: usize = 48;
const MAX_PLACES: usize = 12;
const MAX_LENGTH: i128 = 20_000;

/// Of the changes that one input is offered.
const MAX_CHANGES: usize = 3000;

/// The changes that suit what was compared, and the guesses. The first comparisons get most of them.
pub fn turn_all<'a>(
    input: &[Value],
    compared: impl IntoIterator<Item = &'a (Value, Value)>,
) -> (Vec<Input>, Vec<Input>) {
    let (mut likely, mut guesses) = (Vec::new(), Vec::new());
    let size = super::input::size(input);
    let most = (MAX_CHANGES * 40 / size.max(40)).max(100).min(most_copies(size));
    for (left, right) in compared {
        if likely.len() < most {
            turn(input, left, right, most, &mut likely, &mut guesses);
        }
    }
    (likely, guesses)
}

fn turn(
    input: &[Value],
    left: &Value,
    right: &Value,
    most: usize,
    likely: &mut Vec<Input>,
    guesses: &mut Vec<Input>,
) {
    let members = |it: &Value| if let Value::List(members) = it { members.clone() } else { vec![it.clone()] };
    let are_both_lists = matches!((left, right), (Value::List(_), Value::List(_)));
    for (seen, wanted) in [(left, right), (right, left)] {
        if let (Value::List(seen), Value::List(wanted)) = (seen, wanted) {
            let all = nodes(input).into_iter().enumerate().take(MAX_NODES);
            likely.extend(
                all.filter_map(|(index, it)| Some(replaced(input, index, by_parts(it, seen, wanted)?))),
            );
        }
        let seen = members(seen);
        // A container may be the input's own, which lacks the other side.
        for seen in seen
            .iter()
            .take(if are_both_lists { 3 } else { 1 })
            .chain(seen.is_empty().then_some(&Value::None))
        {
            for wanted in
                members(wanted).iter().filter(|wanted| *wanted != seen || integer_of(seen).is_some())
            {
                for (index, node) in nodes(input).into_iter().enumerate().take(MAX_NODES) {
                    let (mut sure, mut unsure) = (Vec::new(), Vec::new());
                    change(node, seen, wanted, &mut sure, &mut unsure);
                    for (all, new) in [(&mut *likely, sure), (&mut *guesses, unsure)] {
                        let room = most.saturating_sub(all.len());
                        all.extend(new.into_iter().take(room).map(|new| replaced(input, index, new)));
                    }
                }
            }
        }
    }
}

fn change(node: &Value, seen: &Value, wanted: &Value, sure: &mut Vec<Value>, unsure: &mut Vec<Value>) {
    let numbers = integer_of(seen).zip(integer_of(wanted));
    let around = |it: i128| [it, it.saturating_add(1), it.saturating_sub(1)];
    let real = |it: &Value| {
        if let Value::Float(Float(it)) = it { Some(*it) } else { integer_of(it).map(|it| it as f64) }
    };
    match (node, text_of(node)) {
        (_, Some(text)) if text.len() > MAX_TEXT => {}
        (_, Some(text)) => {
            let (mut likely, mut guessed) = (Vec::new(), Vec::new());
            if let Some((seen, wanted)) = numbers {
                around(wanted).into_iter().for_each(|it| by_number(&text, seen, it, &mut likely));
                by_difference(&text, wanted.saturating_sub(seen), &mut guessed);
            } else if let Some(wanted) = text_of(wanted) {
                by_text(&text, &text_of(seen).unwrap_or_default(), &wanted, &mut likely, &mut guessed);
            } else if let Some(wanted) = real(wanted) {
                likely.extend([wanted, wanted + 0.5, wanted - 0.5].map(|it| chars(&it.to_string())));
            }
            sure.extend(likely.iter().map(|it| with_text(node, it)));
            unsure.extend(guessed.iter().map(|it| with_text(node, it)));
        }
        (Value::Int(_), _) if let (Some(old), Some((seen, wanted))) = (integer_of(node), numbers) => {
            let gap = wanted.saturating_sub(seen);
            (if old == seen { &mut *sure } else { &mut *unsure })
                .extend(around(old.saturating_add(gap)).map(integer));
            let scaled = old.saturating_mul(wanted).checked_div(seen).unwrap_or(wanted);
            unsure.extend([old.saturating_sub(gap), old ^ seen ^ wanted, scaled].map(integer));
        }
        (Value::Float(Float(old)), _) if let (Some(seen), Some(wanted)) = (real(seen), real(wanted)) => {
            sure.extend([wanted, wanted.next_up(), wanted.next_down(), old + wanted - seen].map(float));
        }
        (Value::List(items), _) => match (numbers, items.last()) {
            (Some((seen, wanted @ 0..=MAX_LENGTH)), Some(last)) if seen == items.len() as i128 => {
                for (length, numbered) in around(wanted).into_iter().flat_map(|it| [(it, true), (it, false)])
                {
                    let more = (items.len()..).map(|n| copy(last, numbered.then_some(n)));
                    let length = (length.max(0) as usize)
                        .min(MAX_LENGTH as usize / (1 + super::input::size(&items[..1])));
                    sure.push(Value::List(items.iter().cloned().chain(more).take(length).collect()));
                }
            }
            (_, Some(last)) if super::input::is_like(last, wanted) => {
                unsure.push(Value::List(items.iter().chain([wanted]).cloned().collect()));
            }
            _ => {}
        },
        (Value::Dict(entries), _)
            if matches!(wanted, Value::Str(_)) && entries.iter().all(|(key, _)| key != wanted) =>
        {
            let is_asked = entries.first().map_or(&Value::None, |(key, _)| key) == seen;
            let items = entries.iter().take(3).map(|(_, item)| item.clone()).chain([Value::Bool(true)]);
            let with = |item| Value::Dict(entries.iter().cloned().chain([(wanted.clone(), item)]).collect());
            (if is_asked { sure } else { unsure }).extend(items.map(with));
        }
        _ => {}
    }
}

/// The list that was seen may be this value, or the parts into which its text was split.
fn by_parts(node: &Value, seen: &[Value], wanted: &[Value]) -> Option<Value> {
    let texts = |parts: &[Value]| parts.iter().map(text_of).collect::<Option<Vec<_>>>();
    let Some(text) = text_of(node) else {
        return matches!(node, Value::List(items) if items == seen).then(|| Value::List(wanted.to_vec()));
    };
    let (seen, wanted) = (texts(seen)?, texts(wanted)?);
    let separator = *text.strip_prefix(&seen.first()?[..])?.first()?;
    let rest = text.strip_prefix(&seen.join(&separator)[..])?;
    Some(with_text(node, &[&wanted.join(&separator)[..], rest].concat()))
}

fn by_text(text: &[char], seen: &[char], wanted: &[char], likely: &mut Vec<Text>, guessed: &mut Vec<Text>) {
    let (len, reversed) = (text.len(), |text: &[char]| text.iter().rev().copied().collect::<Text>());
    let mut is_found = false;
    for (seen, wanted) in [(seen.to_vec(), wanted.to_vec()), (reversed(seen), reversed(wanted))] {
        let is_at = |at: &usize| text[*at..].iter().zip(&seen).all(|(a, b)| a.eq_ignore_ascii_case(b));
        let places: Vec<usize> = (0..(len + 1).saturating_sub(seen.len().max(1))).filter(is_at).collect();
        for &at in places.iter().take(if seen.is_empty() || is_found { 0 } else { MAX_PLACES }) {
            let end = at + seen.len();
            likely.push(spliced(text, at..end, &wanted));
            // It may be tested for a prefix, a suffix or a part.
            let edges = [
                at..at,
                end..end,
                at..end.min(at + wanted.len()),
                end.saturating_sub(wanted.len()).max(at)..end,
            ];
            likely.extend(
                edges.iter().filter(|_| seen.len() > 1).map(|edge| spliced(text, edge.clone(), &wanted)),
            );
        }
        is_found |= !places.is_empty() && !seen.is_empty();
    }
    // It may be looked for anywhere, in a text whose length has to stay.
    if !is_found || seen.len() > wanted.len() {
        guessed.extend(
            (0..len.min(2 * MAX_PLACES)).map(|at| spliced(text, at..(at + wanted.len()).min(len), wanted)),
        );
    }
    if !is_found {
        guessed.extend([wanted.to_vec(), [text, wanted].concat(), [wanted, text].concat()]);

        guessed.extend(
            hex::decode(String::from_iter(wanted)).map(|bytes| bytes.into_iter().map(char::from).collect()),
        );
    }
}

/// The number may be written in the text, be a character or some bytes of it, or be its length or that of a part.
fn by_number(text: &[char], seen: i128, wanted: i128, likely: &mut Vec<Text>) {
    let (digits, len) = (chars(&seen.to_string()), text.len());
    for run in runs(text, char::is_ascii_digit).into_iter().take(MAX_PLACES) {
        let old = &text[run.clone()];
        if String::from_iter(old).parse() == Ok(seen) {
            likely.extend([old, &[]].map(|width| spliced(text, run.clone(), &written_like(wanted, width))));
        } else {
            // A field within a longer run, which has room only for as many digits.
            let width = digits.len().max(wanted.to_string().len());
            let fields = (run.start..(run.end + 1).saturating_sub(width)).map(|at| at..at + width);
            let fields =
                fields.filter(|it| text[it.clone()] == written_like(seen, &text[it.clone()])).take(4);
            likely.extend(fields.map(|it| spliced(text, it.clone(), &written_like(wanted, &text[it]))));
        }
    }
    for (width, is_big_endian) in [(1, true), (2, true), (2, false), (4, true), (4, false)] {
        let bytes = |number: i128| {
            let mut bytes: Text = number.to_le_bytes()[..width].iter().map(|&byte| byte.into()).collect();
            if is_big_endian {
                bytes.reverse();
            }
            Some(bytes).filter(|_| number >> (8 * width) == 0)
        };
        let Some((old, new)) = bytes(seen).zip(bytes(wanted)) else { continue };
        let places = (0..len).filter(|&at| text[at..].starts_with(&old)).take(MAX_PLACES);
        likely.extend(places.map(|at| spliced(text, at..at + width, &new)));
    }
    if !(0..=MAX_LENGTH).contains(&wanted) {
        return;
    }
    let (parts, wanted) = (runs(text, |c| c.is_alphanumeric()), wanted as usize);
    let parts = parts.into_iter().take(MAX_PLACES / 2);
    if seen == len as i128 {
        likely.extend(parts.clone().map(|it| it.end).chain([len]).map(|at| resized(text, at, wanted)));
        // More parts, where each may be only so long.
        for part in parts.clone().filter(|it| it.end < len && wanted > len) {
            let unit = &text[part.start..=part.end];
            let longer = spliced(text, part.start..part.start, &unit.repeat((wanted - len) / unit.len()));
            likely.push(resized(&longer, part.end, wanted));
        }
    }
    for part in parts.filter(|it| it.len() as i128 == seen && it.len() < len) {
        likely.push(spliced(text, part.clone(), &resized(&text[part.clone()], part.len(), wanted)));
    }
}

/// The number may be a sum or a remainder, which one digit, one character or one field moves by as much as it moves.
fn by_difference(text: &[char], gap: i128, guessed: &mut Vec<Text>) {
    for run in runs(text, char::is_ascii_digit).into_iter().take(4).filter(|_| gap != 0) {
        let old = &text[run.clone()];
        let Ok(number) = String::from_iter(old).parse::<i128>() else { continue };
        let moved = [number.saturating_add(gap), number.saturating_sub(gap)];
        guessed.extend(moved.map(|it| spliced(text, run.clone(), &written_like(it, old))));
    }
    for (at, &c) in
        text.iter().enumerate().rev().take(MAX_PLACES).filter(|_| (1..128).contains(&gap.unsigned_abs()))
    {
        let moved = [gap, -gap].map(|gap| char::from_u32((c as u32).wrapping_add_signed(gap as i32)));
        guessed.extend(moved.into_iter().flatten().map(|new| spliced(text, at..at + 1, &[new])));
    }
}
