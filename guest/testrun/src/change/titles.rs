//! JavaScript titles that are computed, as `'adds ' + n` is.

use super::source::{Language, Span, masked, spans};

/// If `line` declares a test that could have this title: the line without the title's fixed words, and then the values
/// that the title has in their gaps. It is the same for a test in which only those words were changed.
pub fn without_words(line: &str, title: &str) -> Option<String> {
    let code = String::from_utf8(masked(line, Language::JavaScript, |_| b'"')).ok()?;
    let declares = |at: &usize| {
        let callee = code[..*at].rsplit(|it: char| !it.is_alphanumeric() && it != '_').next();
        matches!(callee, Some("test" | "it" | "specify")) || code[..*at].ends_with(')')
    };
    let start = code.match_indices('(').map(|(at, _)| at).find(declares)?;
    let end = start + code[start..].find(',')?;
    let (mut kept, mut values, mut rest, mut from) = (String::new(), String::new(), title, 0);
    let is_of_title = |(span, range): &(Span, std::ops::Range<usize>)| {
        *span == Span::Text && start < range.start && range.end <= end
    };
    for (_, range) in spans(line, Language::JavaScript).into_iter().filter(is_of_title) {
        kept += line.get(from..range.start)?;
        let mut text = line.get(range.start + 1..range.end - 1)?;
        while !text.is_empty() {
            let (words, gap) = text.split_at(text.find(['$', '%']).unwrap_or(text.len()));
            let (value, after) = rest.split_once(words)?;
            if !value.is_empty() {
                values.extend([value, "\0"]);
            }
            let (placeholder, following) = gap.split_at(placeholder_length(gap));
            kept += placeholder;
            (rest, text) = (after, following);
        }
        from = range.end;
    }
    (rest.len() < title.len()).then(|| format!("{kept}{}\0{values}{rest}", &line[from..]))
}

/// Of `${n}`, or of the `$n` or `%i` of a table's title.
fn placeholder_length(text: &str) -> usize {
    let length = match text.as_bytes() {
        [] => Some(0),
        [b'$', b'{', ..] => text.find('}').map(|at| at + 1),
        _ => text[1..].find(|it: char| !it.is_alphanumeric() && !"_.#".contains(it)).map(|at| at + 1),
    };
    length.unwrap_or(text.len())
}
