//! CSV's quoting, both ways. Cells are bytes, so a column that is not used may be in any encoding.

use memchr::memchr;

use super::lines::split_ending;

/// Those that are recognised without being named.
pub const SEPARATORS: [u8; 4] = *b",;\t|";

#[derive(Clone, Copy, Default)]
pub struct Dialect {
    /// Absent in a file of one column, where a comma is data.
    pub separator: Option<u8>,
    /// Spaces follow each separator, as people type them.
    pub is_spaced: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fed {
    Whole,
    /// The line ended within quotes.
    Open,
    /// Something other than a separator follows a closing quote.
    Broken,
}

#[derive(Default)]
pub struct Row {
    pub cells: Vec<Vec<u8>>,
    is_open: bool,
}

impl Row {
    pub fn feed(&mut self, line: &[u8], dialect: Dialect) -> Fed {
        let (mut rest, ending) = split_ending(line);
        let mut cell = if self.is_open { self.cells.pop().unwrap_or_default() } else { Vec::new() };
        loop {
            if !self.is_open {
                rest = if dialect.is_spaced && !self.cells.is_empty() { after_spaces(rest) } else { rest };
                self.is_open = rest.starts_with(b"\"");
                rest = &rest[usize::from(self.is_open)..];
            }
            if self.is_open {
                let Some(quote) = memchr(b'"', rest) else {
                    cell.extend([rest, ending].concat());
                    self.cells.push(cell);
                    return Fed::Open;
                };
                let is_doubled = rest.get(quote + 1) == Some(&b'"');
                cell.extend(&rest[..quote + usize::from(is_doubled)]);
                if is_doubled {
                    rest = &rest[quote + 2..];
                    continue;
                }
                rest = &rest[quote + 1..];
                rest = if dialect.separator == Some(b' ') { rest } else { after_spaces(rest) };
                self.is_open = false;
            } else {
                let end = dialect.separator.and_then(|it| memchr(it, rest)).unwrap_or(rest.len());
                cell.extend(&rest[..end]);
                rest = &rest[end..];
            }
            self.cells.push(std::mem::take(&mut cell));
            match rest.split_first() {
                None => return Fed::Whole,
                Some((next, after)) if Some(*next) == dialect.separator => rest = after,
                Some(_) => return Fed::Broken,
            }
        }
    }
}

fn after_spaces(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|&&byte| byte == b' ').count()..]
}

pub fn write_row(cells: &[impl AsRef<[u8]>], separator: u8, out: &mut Vec<u8>) {
    for (index, cell) in cells.iter().map(AsRef::as_ref).enumerate() {
        out.extend((index > 0).then_some(separator));
        // This helps a little where a spreadsheet splits at another separator than ours: in the first cell.
        let is_special = |byte: &u8| *byte == separator || b",;\t\"\r\n".contains(byte);
        let needs_quotes = cell.iter().any(is_special) || cells.len() == 1 && cell.trim_ascii().is_empty();
        out.extend(needs_quotes.then_some(b'"'));
        out.extend(could_be_a_formula(cell).then_some(b'\''));
        write_within_quotes(cell, out);
        out.extend(needs_quotes.then_some(b'"'));
    }
}

pub fn write_within_quotes(text: &[u8], out: &mut Vec<u8>) {
    for &byte in text {
        out.extend((byte == b'"').then_some(byte));
        out.push(byte);
    }
}

/// A negative number is none, and has to stay a number.
fn could_be_a_formula(cell: &[u8]) -> bool {
    let is_number = |digits: &[u8]| {
        digits.first().is_some_and(u8::is_ascii_digit)
            && digits.iter().all(|byte| byte.is_ascii_digit() || b".,".contains(byte))
    };
    match cell.trim_ascii_start() {
        _ if matches!(cell, [b'\t' | b'\r', ..]) => true,
        [b'-', digits @ ..] => !is_number(digits),
        other => matches!(other, [b'=' | b'+' | b'@', ..]),
    }
}
