//! The arguments that vary in a call, and the values within them.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    mem::discriminant,
};

use probate_protocol::subject::{Float, Value};

pub type Input = Vec<Value>;

/// A string, or bytes with each as the character of its number.
pub type Text = Vec<char>;

/// A longer text is changed only by chance, since each change that is tried in turn holds a copy of it.
pub const MAX_TEXT: usize = 80_000;
/// Of the changed copies of one input that are made at once, together.
const MAX_COPIED: usize = 16_000_000;

/// How many changed copies of an input of this [`size`] may be made at once.
pub fn most_copies(size: usize) -> usize {
    (MAX_COPIED / size.max(1)).max(8)
}

pub fn text_of(value: &Value) -> Option<Text> {
    match value {
        Value::Str(text) => Some(text.chars().collect()),
        Value::Bytes(hex) => Some(hex::decode(hex).ok()?.into_iter().map(char::from).collect()),
        _ => None,
    }
}

/// True of all that is neither text nor bytes.
pub fn is_ascii(value: &Value) -> bool {
    text_of(value).is_none_or(|text| text.iter().all(char::is_ascii))
}

/// As bytes if `like` is, where a character beyond a byte becomes its UTF-8.
pub fn with_text(like: &Value, text: &[char]) -> Value {
    if !matches!(like, Value::Bytes(_)) {
        return Value::Str(text.iter().collect());
    }
    let mut bytes = Vec::new();
    for &c in text {
        match u8::try_from(c) {
            Ok(byte) => bytes.push(byte),
            Err(_) => bytes.extend(c.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    Value::Bytes(hex::encode(bytes))
}

pub fn integer_of(value: &Value) -> Option<i128> {
    if let Value::Int(digits) = value { digits.parse().ok() } else { None }
}

pub fn integer(number: i128) -> Value {
    Value::Int(number.to_string())
}

pub fn float(number: f64) -> Value {
    Value::Float(Float(number))
}

pub fn chars(text: &str) -> Text {
    text.chars().collect()
}

pub fn is_like(value: &Value, other: &Value) -> bool {
    discriminant(value) == discriminant(other)
}

pub fn children(value: &Value) -> impl Iterator<Item = &Value> {
    let (items, entries): (&[Value], &[(Value, Value)]) = match value {
        Value::List(items) | Value::Tuple(items) | Value::Set(items) => (items, &[]),
        Value::Dict(entries) => (&[], entries),
        _ => (&[], &[]),
    };
    items.iter().chain(entries.iter().map(|(_, item)| item))
}

/// Every value in the input but for keys, each before those that it holds.
pub fn nodes(input: &[Value]) -> Vec<&Value> {
    fn add<'a>(value: &'a Value, all: &mut Vec<&'a Value>) {
        all.push(value);
        children(value).for_each(|child| add(child, all));
    }
    let mut all = Vec::new();
    input.iter().for_each(|value| add(value, &mut all));
    all
}

/// The value at this index of [`nodes`], and how many values it lies within.
pub fn node_mut(input: &mut [Value], mut index: usize) -> Option<(&mut Value, usize)> {
    fn find<'a>(value: &'a mut Value, index: &mut usize, depth: usize) -> Option<(&'a mut Value, usize)> {
        let Some(rest) = index.checked_sub(1) else { return Some((value, depth)) };
        *index = rest;
        match value {
            Value::List(items) | Value::Tuple(items) | Value::Set(items) => {
                items.iter_mut().find_map(|item| find(item, index, depth + 1))
            }
            Value::Dict(entries) => entries.iter_mut().find_map(|(_, item)| find(item, index, depth + 1)),
            _ => None,
        }
    }
    input.iter_mut().find_map(|value| find(value, &mut index, 0))
}

pub fn replaced(input: &[Value], index: usize, new: Value) -> Input {
    let mut copy = input.to_vec();
    if let Some((node, _)) = node_mut(&mut copy, index) {
        *node = new;
    }
    copy
}

/// Characters, bytes, digits and items.
pub fn size(input: &[Value]) -> usize {
    let of = |value: &Value| match value {
        Value::Str(text) | Value::Int(text) => text.chars().count(),
        Value::Bytes(hex) => hex.len() / 2,
        Value::List(items) | Value::Tuple(items) | Value::Set(items) => 1 + items.len() + size(items),
        Value::Dict(entries) => {
            let entry = |(key, item)| 1 + size(std::slice::from_ref(key)) + size(std::slice::from_ref(item));
            1 + entries.iter().map(|(key, item)| entry((key, item))).sum::<usize>()
        }
        Value::None => 0,
        _ => 1,
    };
    input.iter().map(of).sum()
}

pub fn depth(value: &Value) -> usize {
    children(value).map(|child| 1 + depth(child)).max().unwrap_or(0)
}

/// The same for equal inputs, NaN included.
pub fn fingerprint(input: &[Value]) -> u64 {
    let mut hasher = DefaultHasher::new();
    serde_json::to_vec(input).expect("a value is plain data").hash(&mut hasher);
    hasher.finish()
}

/// The ranges of the runs of characters that pass `test`.
pub fn runs(text: &[char], test: impl Fn(&char) -> bool) -> Vec<std::ops::Range<usize>> {
    let mut start = 0;
    let range = |run: &[char]| {
        start += run.len();
        test(&run[0]).then(|| start - run.len()..start)
    };
    text.chunk_by(|a, b| test(a) == test(b)).filter_map(range).collect()
}

pub fn spliced(text: &[char], range: std::ops::Range<usize>, new: &[char]) -> Text {
    [&text[..range.start], new, &text[range.end..]].concat()
}
