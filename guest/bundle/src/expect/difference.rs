//! Says where an observed value departs from the expected one. It quotes the subject, and so is for the terminal alone.

use probate_protocol::subject::Value;

use super::{
    compare::{by_key, equals, key},
    disclose::python,
};

const WIDTH: usize = 100;
/// Shorter texts are shown whole.
const SHORT_TEXT: usize = 40;
/// How many characters are shown before the first that differs.
const LEAD: usize = 20;

/// The first difference between two values that are not equal. `at` is the pointer that leads to them.
pub fn first(expected: &Value, observed: &Value, at: &str) -> String {
    let here = |text: String| if at.is_empty() { text } else { format!("at {at}: {text}") };
    let fields = match observed {
        Value::Object(object) => object.fields.as_ref().filter(|_| matches!(expected, Value::Dict(_))),
        _ => None,
    };
    let fields = fields.map(|it| it.iter().map(|(name, item)| (Value::Str(name.clone()), item.clone())));
    let fields = fields.map(|it| Value::Dict(it.collect()));
    let found = match (expected, fields.as_ref().unwrap_or(observed.plain())) {
        (Value::List(wanted), Value::List(got) | Value::Tuple(got))
        | (Value::Tuple(wanted), Value::Tuple(got)) => {
            match wanted.iter().zip(got).position(|(a, b)| !equals(a, b)) {
                Some(index) => return first(&wanted[index], &got[index], &format!("{at}/{index}")),
                None => lengths(wanted, got),
            }
        }
        (Value::Dict(wanted), Value::Dict(got)) => {
            let entries = by_key(got);
            let unequal = wanted.iter().find_map(|(name, item)| {
                entries.get(&key(name)?).filter(|got| !equals(item, got)).map(|got| (name, item, got))
            });
            if let Some((name, item, got)) = unequal {
                let step = name.as_step().map_or_else(|| python(name, WIDTH), Into::into);
                return first(item, got, &pointer(at, &step));
            }
            let names =
                |entries: &[(Value, Value)]| entries.iter().map(|it| it.0.clone()).collect::<Vec<_>>();
            members("the key ", &names(wanted), &names(got))
        }
        (Value::Set(wanted), Value::Set(got) | Value::FrozenSet(got)) => members("", wanted, got),
        (Value::Str(wanted), Value::Str(got)) => texts(wanted, got),
        _ => None,
    };
    here(
        found.unwrap_or_else(|| {
            format!("expected {}, got {}", python(expected, WIDTH), python(observed, WIDTH))
        }),
    )
}

/// `at`, and one more step.
fn pointer(at: &str, step: &str) -> String {
    let step = probate_common::wording::shorten(step, WIDTH);
    format!("{at}/{}", probate_common::pointer::step(&step))
}

fn lengths(wanted: &[Value], got: &[Value]) -> Option<String> {
    let (verb, item) = match (wanted.get(got.len()), got.get(wanted.len())) {
        (Some(item), _) => ("missing", item),
        (_, item) => ("extra", item?),
    };
    let (wanted, got) = (probate_common::wording::count(wanted.len(), "item"), got.len());
    Some(format!("expected {wanted}, got {got}; the first {verb} one is {}", python(item, WIDTH)))
}

fn members(noun: &str, wanted: &[Value], got: &[Value]) -> Option<String> {
    let beyond = |items: &[Value], others: &[Value]| {
        let others: std::collections::HashSet<_> = others.iter().filter_map(key).collect();
        items.iter().find(|it| !key(it).is_some_and(|it| others.contains(&it))).map(|it| python(it, WIDTH))
    };
    let missing = beyond(wanted, got).map(|it| format!("{noun}{it} is missing"));
    let extra = beyond(got, wanted).map(|it| format!("{noun}{it} is not expected"));
    Some(Vec::from_iter(missing.into_iter().chain(extra)).join(", and ")).filter(|it| !it.is_empty())
}

fn texts(wanted: &str, got: &str) -> Option<String> {
    if wanted == got || wanted.len().max(got.len()) <= SHORT_TEXT {
        return None;
    }
    let same = wanted.chars().zip(got.chars()).take_while(|(a, b)| a == b).count();
    let before: String = wanted.chars().take(same).collect();
    let column = before.chars().rev().take_while(|c| *c != '\n').count();
    let place = match wanted.contains('\n') || got.contains('\n') {
        true => format!("line {}, column {}", before.matches('\n').count() + 1, column + 1),
        false => format!("character {}", same + 1),
    };
    let start = same - column.min(LEAD);
    let excerpt = |text: &str| {
        let rest = Value::Str(text.chars().skip(start).take(WIDTH).collect());
        format!("{}{}", if column > LEAD { "..." } else { "" }, python(&rest, 3 * LEAD))
    };
    Some(format!("from {place}, expected {}, got {}", excerpt(wanted), excerpt(got)))
}
