//! Replaces parts of a text.

use std::ops::Range;

/// Edits at one place keep their order.
pub fn edited(text: &str, mut edits: Vec<(Range<usize>, String)>) -> String {
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut result, mut at) = (String::new(), 0);
    for (range, new) in edits {
        result += &text[at..range.start.max(at)];
        result += &new;
        at = range.end.max(at);
    }
    result + &text[at..]
}
