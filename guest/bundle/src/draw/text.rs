//! One random change to a text.

use super::{
    characters::{AWKWARD, lookalikes},
    input::{Text, chars, runs, spliced},
    random::Random,
    stock::Stock,
};

/// What `int`, `float` and parsers of paths, addresses and markup treat in a way of their own.
#[rustfmt::skip]
const TOKENS: [&str; 36] = [
    "nan", "inf", "-0", "+1", "1e3", "1e999", "0x1", "0b1", "1_0", "00", "1.", ".5", "..", "../", "//", "://", "::", "--", "\r\n", "%",
    "%00", "%2e", "%s", "{}", "{0}", "[]", "()", "\\", "\"\"", "''", "<a>", "&#0;", "xn--", "null", "true", "@",
];

fn character(stock: &Stock, random: &mut Random) -> char {
    match random.below(10) {
        0..=2 => random.pick(&stock.alphabet).copied().unwrap_or('a'),
        3..=5 => char::from(random.between(32, 126) as u8),
        6 => char::from(random.below(256) as u8),
        7 if random.one_in(2) => char::from_u32(random.small(0x1_ffff) as u32).unwrap_or('\u{fffd}'),
        7 => random.pick(&stock.words).and_then(|word| random.pick(word)).copied().unwrap_or('0'),
        _ => random.among(AWKWARD),
    }
}

/// A number in the place of `old`, as wide as that if it was padded.
pub fn written_like(number: i128, old: &[char]) -> Text {
    // `format!` panics on a greater width.
    chars(&format!("{number:0width$}", width = old.len().min(u16::MAX.into())))
}

/// `text` made this long by repeating or cutting what stands before `at`.
pub fn resized(text: &[char], at: usize, length: usize) -> Text {
    let filler = text[..at].last().or(text.first()).copied().unwrap_or('a');
    match length.checked_sub(text.len()) {
        Some(more) => spliced(text, at..at, &vec![filler; more]),
        None => {
            let start = at.saturating_sub(text.len() - length);
            spliced(text, start..start + text.len() - length, &[])
        }
    }
}

/// `other` is a text from another input.
pub fn changed(text: &[char], other: &[char], stock: &Stock, random: &mut Random) -> Text {
    let len = text.len();
    let at = if random.one_in(4) { random.among([0, len, len]) } else { random.between(0, len) };
    let one = at.min(len.saturating_sub(1))..(at + 1).min(len);
    let words = runs(text, |c| c.is_alphanumeric());
    let word = random.pick(&words).cloned().unwrap_or(0..len);
    let span = if random.one_in(2) { word.clone() } else { at..at + random.small(len - at) };
    let place =
        [at..at, span.clone(), 0..len, at..len, 0..at][random.among([0, 0, 0, 1, 1, 1, 2, 3, 4])].clone();
    let mut new = match random.below(24) {
        0..=2 => spliced(text, at..at, &[character(stock, random)]),
        3..=5 => spliced(text, one, &[character(stock, random)]),
        6 => spliced(text, one, &[]),
        7 => spliced(text, place, &[]),
        8 => {
            let alike = text.get(one.start).and_then(|&c| random.pick(&lookalikes(c)).copied());
            spliced(text, one, alike.as_slice())
        }
        9 | 10 => {
            let step = random.among([1, 1, 1, 2, 4, 8, 16, 32, 64]) * random.among([1, -1]);
            let near =
                text.get(one.start).and_then(|&c| char::from_u32((c as u32).wrapping_add_signed(step)));
            spliced(text, one, near.as_slice())
        }
        11..=13 => spliced(text, place, &stock.word(random)),
        14 => {
            let word = stock.word(random);
            let start = if at == len { len.saturating_sub(word.len()) } else { at };
            spliced(text, start..(start + word.len()).min(len), &word)
        }
        15 => spliced(text, place, &chars(random.among(TOKENS))),
        16 | 17 => {
            let digits = random.pick(&runs(text, char::is_ascii_digit)).cloned().unwrap_or(place);
            let old =
                String::from_iter(&text[digits.clone()]).parse::<i128>().ok().filter(|_| random.one_in(2));
            let step = (1 << random.small(20)) * random.among([1, -1]);
            let number = old.map_or_else(|| stock.integer(random), |old| old.saturating_add(step));
            let width = if random.one_in(2) { &text[digits.clone()] } else { &[] };
            spliced(text, digits.clone(), &written_like(number, width))
        }
        18 => {
            let unit = if random.one_in(2) { span.start..(span.end + 1).min(len) } else { span };
            let times = 1 + random.small((stock.longest / 4 / unit.len().max(1)).min(12));
            spliced(text, unit.end..unit.end, &text[unit].repeat(times))
        }
        19 => match usize::try_from(stock.integer(random)).ok().filter(|it| *it <= stock.longest) {
            Some(length) if random.one_in(2) => resized(text, at, length),
            Some(length) => spliced(text, word.clone(), &resized(&text[word.clone()], word.len(), length)),
            None => text[..at].to_vec(),
        },
        20 => {
            let start = random.between(0, other.len());
            let end = if random.one_in(2) { other.len() } else { random.between(start, other.len()) };
            spliced(text, place, &other[start..end])
        }
        21 => {
            let (part, c) = (String::from_iter(&text[place.clone()]), character(stock, random));
            let new = match random.below(4) {
                0 => part.to_uppercase(),
                1 => part.to_lowercase(),
                2 => part.chars().rev().collect(),
                _ => part.replace(|old: char| old.is_alphanumeric(), c.encode_utf8(&mut [0; 4])),
            };
            spliced(text, place, &chars(&new))
        }
        // Of the same kinds as before, so that a check digit has its chance.
        22 => {
            let mut redraw = |&c: &char| match c {
                '0'..='9' => char::from(b'0' + random.below(10) as u8),
                'a'..='z' => char::from(b'a' + random.below(26) as u8),
                'A'..='Z' => char::from(b'A' + random.below(26) as u8),
                _ => c,
            };
            spliced(text, span.clone(), &text[span].iter().map(&mut redraw).collect::<Text>())
        }
        _ => match random.pick(&stock.patterns) {
            Some(pattern) if random.one_in(3) => pattern.near_miss(random),
            Some(pattern) => {
                spliced(text, if random.one_in(3) { span } else { 0..len }, &pattern.sample(random))
            }
            None => spliced(text, at..at, &text[span]),
        },
    };
    new.truncate(stock.longest.max(len));
    new
}
