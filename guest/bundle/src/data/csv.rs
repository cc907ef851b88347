//! Finds a CSV file's header and separator, and puts its rows together.

use std::{
    cmp::Reverse,
    collections::{HashSet, VecDeque},
};

use probate_common::wording::{count, shorten, some_of};
use probate_protocol::{bundle::apply::Stream, subject::Value};

use super::{
    NOT_TEXT,
    cells::{Dialect, Fed, Row, SEPARATORS},
    has_extension,
    lines::{Line, split_ending},
    sorted::{Copy, Head, Item},
};

const MAX_HEADER_LINES: u64 = 32;
/// No spreadsheet's cell has as many characters.
const MAX_HELD_LINES: usize = 32_768;

/// Until the first row has been read.
#[derive(Default)]
pub struct Start {
    text: Vec<u8>,
    lines: Vec<Line>,
    /// What a line such as `sep=;` names.
    separator: Option<u8>,
    /// Rows such as `;;`. Without a header, the separator will show whether they are blank.
    leading: Vec<Line>,
    pub blank_rows: u64,
}

pub struct Table {
    pub dialect: Dialect,
    /// Empty without a header.
    pub names: Vec<String>,
    /// Of each `--field`.
    columns: Vec<usize>,
    /// The fewest cells that a row may have.
    width: usize,
    /// That, with the columns at the end that have no name.
    full_width: usize,
    /// The lines of a row whose quote is still open.
    held: Vec<Line>,
    held_bytes: usize,
    row: Row,
    most_bytes: usize,
    pub blank_rows: u64,
}

impl Start {
    /// Gives the table once the first row is whole.
    pub fn feed(
        &mut self,
        line: Line,
        stream: &Stream,
        most_bytes: usize,
        out: &mut VecDeque<Item>,
    ) -> Result<Option<Table>, String> {
        let named = stream.delimiter.map(|it| it as u8).or(self.separator);
        let separators = named.map_or(SEPARATORS.to_vec(), |it| vec![it]);
        if self.lines.is_empty() {
            let is_blank = |text: &[u8], separator| {
                let (fed, _, cells) = read_first(text, Some(separator));
                fed == Fed::Whole && are_blank(&cells) && !(stream.no_header && is_one_value(text, &cells))
            };
            match line.text() {
                [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', separator] => {
                    self.separator = Some(*separator);
                    return Ok(None);
                }
                text if self.leading.len() < MAX_HELD_LINES
                    && separators.iter().any(|it| is_blank(text, *it)) =>
                {
                    self.blank_rows += u64::from(!stream.no_header);
                    self.leading.extend(stream.no_header.then_some(line));
                    return Ok(None);
                }
                _ => {}
            }
        }
        self.text.extend(&line.bytes);
        self.lines.push(line);
        let readings: Vec<_> = separators.into_iter().map(|it| read_first(&self.text, Some(it))).collect();
        let is_open = self.text.iter().filter(|&&byte| byte == b'"').count() % 2 == 1
            && readings.iter().any(|(fed, ..)| *fed == Fed::Open);
        if is_open && (self.lines.len() as u64) < MAX_HEADER_LINES {
            return Ok(None);
        }
        let number = self.lines[0].number;
        if split_ending(&self.text).0.split(|&byte| byte == b'"').step_by(2).any(|it| it.contains(&b'\r')) {
            return Err(format!(
                "line {number}, its first row, has a carriage return outside quotes; save the file with LF or CRLF endings"
            ));
        }

        let mut readings: Vec<_> =
            readings.into_iter().filter(|(.., cells)| named.is_some() || cells.len() > 1).collect();
        // With nothing to show that this is the header of one column, it may be a title above many.
        let sole = (stream.fields.is_empty() && !stream.no_header).then_some(b',');
        readings.extend(
            named.is_none().then(|| read_first(&self.text, sole)).filter(|(.., cells)| cells.len() == 1),
        );
        readings.retain(|(fed, ..)| *fed == Fed::Whole);
        // More cells prove nothing: `1,5;2,5` has two. But the wrong separator leaves quotes within cells.
        let rank = |(_, dialect, cells): &(_, Dialect, Vec<Vec<u8>>)| {
            let is_as_named = dialect.separator == Some(b'\t') && has_extension(&stream.name, &["tsv"]);
            let quotes = cells.iter().flatten().filter(|&&byte| byte == b'"').count();
            (columns(&names(cells), stream).is_ok(), cells.len() > 1, is_as_named, Reverse(quotes))
        };
        readings.sort_by_key(|it| (rank(it), it.2.len()));
        let Some(best) = readings.pop() else { return Err(self.unclosed()) };
        if readings.last().map(rank).is_some_and(|other| other.0 && other == rank(&best)) {
            return Err(format!(
                "line {number} has more than one kind of separator; name the right one with --delimiter"
            ));
        }
        let (_, dialect, cells) = best;
        let mut names = names(&cells);
        let columns =
            columns(&names, stream).map_err(|why| format!("line {number}, its first row, {why}"))?;
        let width =
            names.iter().rposition(|name| stream.no_header || !name.is_empty()).map_or(0, |last| last + 1);
        names.truncate(if stream.no_header { 0 } else { width });
        if columns.is_empty() && !stream.no_header {
            check_as_keys(&names, &cells).map_err(|why| format!("line {number}, its header, {why}"))?;
        }
        let full_width = cells.len();
        out.push_back(Item::Head(Head {
            is_declared: self.separator.is_some(),
            separator: dialect.separator.unwrap_or(b','),
            ending: split_ending(&self.text).1.to_vec(),
            header: (!stream.no_header).then_some(cells),
        }));
        let mut table = Table {
            dialect,
            names,
            columns,
            width,
            full_width,
            held: Vec::new(),
            held_bytes: 0,
            row: Row::default(),
            most_bytes,
            blank_rows: 0,
        };
        self.leading
            .drain(..)
            .chain(self.lines.drain(..))
            .filter(|_| stream.no_header)
            .for_each(|line| table.feed(line, out));
        Ok(Some(table))
    }

    pub fn finish(&self) -> Result<(), String> {
        if self.lines.is_empty() { Ok(()) } else { Err(self.unclosed()) }
    }

    fn unclosed(&self) -> String {
        format!(
            "line {}, its first row, has a quote that is not closed where a cell ends",
            self.lines[0].number
        )
    }
}

fn read_first(text: &[u8], separator: Option<u8>) -> (Fed, Dialect, Vec<Vec<u8>>) {
    let read = |is_spaced| {
        let (mut row, dialect) = (Row::default(), Dialect { separator, is_spaced });
        (row.feed(text, dialect), dialect, row.cells)
    };
    let plain = read(false);
    if plain.2.len() > 1 && plain.2[1..].iter().all(|cell| cell.starts_with(b" ")) {
        read(true)
    } else {
        plain
    }
}

fn are_blank(cells: &[Vec<u8>]) -> bool {
    cells.iter().all(|cell| cell.trim_ascii().is_empty())
}

/// Alone on its line, `""` is how a spreadsheet writes an empty value.
fn is_one_value(line: &[u8], cells: &[Vec<u8>]) -> bool {
    cells.len() == 1 && line.starts_with(b"\"")
}

fn names(cells: &[Vec<u8>]) -> Vec<String> {
    cells.iter().map(|cell| String::from_utf8_lossy(cell).into_owned()).collect()
}

/// Whether they are the same, whatever their case and the spaces around them.
pub fn are_alike(one: &str, other: &str) -> bool {
    one.trim().to_lowercase() == other.trim().to_lowercase()
}

/// Those that have exactly this name, or else one that is alike.
pub fn columns_called<'a>(wanted: &str, names: impl Iterator<Item = &'a str> + Clone) -> Vec<usize> {
    let those = |is_it: fn(&str, &str) -> bool| {
        Vec::from_iter(names.clone().enumerate().filter(|(_, name)| is_it(name, wanted)).map(|it| it.0))
    };
    Some(those(|one, other| one == other)).filter(|it| !it.is_empty()).unwrap_or_else(|| those(are_alike))
}

fn columns(names: &[String], stream: &Stream) -> Result<Vec<usize>, String> {
    let find = |field: &String| {
        if stream.no_header {
            let number = field.parse().ok().filter(|number| (1..=names.len()).contains(number));
            let numbers = format!("with --no-header, --field is a number from 1 to {}", names.len());
            return number
                .map(|number: usize| number - 1)
                .ok_or(format!("has no column `{field}`: {numbers}"));
        }
        match columns_called(field, names.iter().map(String::as_str))[..] {
            [index] => Ok(index),
            [] => Err(format!(
                "has no column `{field}`, only {}; remove any title above the header, or pass --no-header if there is none",
                listed(names)
            )),
            _ => Err(format!("has more than one column `{field}`")),
        }
    };
    stream.fields.iter().map(find).collect()
}

pub fn listed(names: &[String]) -> String {
    some_of(&names.iter().map(|name| format!("`{}`", shorten(name, 60))).collect::<Vec<_>>(), 20)
}

fn check_as_keys(names: &[String], cells: &[Vec<u8>]) -> Result<(), String> {
    let mut seen = HashSet::new();
    match names.iter().find(|name| !seen.insert(*name)) {
        Some(name) => {
            Err(format!("has more than one column `{}`; choose others with --field", shorten(name, 60)))
        }
        None if cells.iter().any(|cell| str::from_utf8(cell).is_err()) => Err(NOT_TEXT.into()),
        None => Ok(()),
    }
}

impl Table {
    pub fn feed(&mut self, line: Line, out: &mut VecDeque<Item>) {
        let fed = self.row.feed(&line.bytes, self.dialect);
        self.held_bytes += line.bytes.len();
        let fits = || self.misfit(&self.row.cells).is_none();
        match fed {
            Fed::Open if self.held_bytes <= self.most_bytes && self.held.len() < MAX_HELD_LINES => {
                self.held.push(line)
            }
            Fed::Whole if !self.held.is_empty() && fits() => {
                let (first, cells) = (self.held.swap_remove(0), self.take_row());
                out.extend(self.record(&first, cells));
            }
            _ if self.held.is_empty() => {
                let cells = self.take_row();
                out.extend(if fed == Fed::Whole {
                    self.record(&line, cells)
                } else {
                    Some(misquoted(&line))
                });
            }
            _ => {
                self.give_up(out);
                self.feed(line, out);
            }
        }
    }

    /// A stray quote must not swallow the rows that follow it. Each held line becomes a row of its own: one that
    /// opened a quote again would only lead to the same dead end.
    pub fn give_up(&mut self, out: &mut VecDeque<Item>) {
        let held = std::mem::take(&mut self.held);
        self.take_row();
        for line in held {
            let mut row = Row::default();
            let fed = row.feed(&line.bytes, self.dialect);
            out.extend(if fed == Fed::Whole {
                self.record(&line, row.cells)
            } else {
                Some(misquoted(&line))
            });
        }
    }

    fn take_row(&mut self) -> Vec<Vec<u8>> {
        self.held.clear();
        self.held_bytes = 0;
        std::mem::take(&mut self.row).cells
    }

    fn misfit(&self, cells: &[Vec<u8>]) -> Option<String> {
        match cells.get(self.width..) {
            Some(beyond) if are_blank(beyond) => None,
            // A dict of the whole row would lack that value.
            Some(_) if cells.len() <= self.full_width => {
                self.columns.is_empty().then(|| "has a value in a column that has no name".into())
            }
            _ => {
                Some(format!("has {}, and the first row has {}", count(cells.len(), "cell"), self.full_width))
            }
        }
    }

    /// Nothing for a blank row.
    fn record(&mut self, first: &Line, cells: Vec<Vec<u8>>) -> Option<Item> {
        if are_blank(&cells) && !(self.width == 1 && is_one_value(&first.bytes, &cells)) {
            self.blank_rows += 1;
            return None;
        }
        let arguments = self.misfit(&cells).map_or_else(|| self.arguments(&cells), Err);
        Some(Item::record(first.number, arguments, Copy::Cells(cells)))
    }

    fn arguments(&self, cells: &[Vec<u8>]) -> Result<Vec<Value>, String> {
        let text = |index: usize| {
            let cell = cells.get(index).map_or(&[][..], Vec::as_slice);
            str::from_utf8(cell).map(|text| Value::Str(text.into())).map_err(|_| NOT_TEXT.to_owned())
        };
        if !self.columns.is_empty() {
            return self.columns.iter().map(|&index| text(index)).collect();
        }
        let cells = (0..self.width).map(text).collect::<Result<Vec<_>, _>>()?;
        let keys = self.names.iter().cloned().map(Value::Str);
        Ok(vec![if self.names.is_empty() {
            Value::List(cells)
        } else {
            Value::Dict(keys.zip(cells).collect())
        }])
    }
}

fn misquoted(line: &Line) -> Item {
    let why = "has a quote that is not closed where a cell ends".into();
    Item::record(line.number, Err(why), Copy::Cells(vec![line.text().to_vec()]))
}
