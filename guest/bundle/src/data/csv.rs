//! Finds a CSV file's header and separator, and puts its rows together.

use std::collections::{HashSet, VecDeque};

use probate_common::wording::{count, shorten, some_of};
use probate_protocol::{bundle::apply::Stream, subject::Value};

use super::{
    NOT_TEXT,
    cells::{Dialect, Fed, Row, SEPARATORS},
    lines::{Line, split_ending},
    sorted::{Copy, Head, Item},
};

const MAX_HEADER_LINES: u64 = 32;

/// Until the first row has been read.
#[derive(Default)]
pub struct Start {
    text: Vec<u8>,
    lines: Vec<Line>,
    /// What a line such as `sep=;` names.
    separator: Option<u8>,
}

pub struct Table {
    dialect: Dialect,
    /// Empty without a header.
    pub names: Vec<String>,
    /// Of each `--field`.
    columns: Vec<usize>,
    /// The fewest cells that a row may have, and the most that may hold something.
    width: usize,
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
        if self.lines.is_empty() {
            match line.text() {
                [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', separator] => {
                    self.separator = Some(*separator);
                    return Ok(None);
                }
                text if text.iter().all(|byte| SEPARATORS.contains(byte) || b" \"".contains(byte)) => {
                    return Ok(None);
                }
                _ => {}
            }
        }
        self.text.extend(&line.bytes);
        self.lines.push(line);
        let named = stream.delimiter.map(|it| it as u8).or(self.separator);
        let separators = named.map_or(SEPARATORS.to_vec(), |it| vec![it]);
        let readings: Vec<_> = separators.into_iter().map(|it| read_first(&self.text, Some(it))).collect();
        let is_open = self.text.iter().filter(|&&byte| byte == b'"').count() % 2 == 1
            && readings.iter().any(|(fed, ..)| *fed == Fed::Open);
        if is_open && (self.lines.len() as u64) < MAX_HEADER_LINES {
            return Ok(None);
        }

        let mut readings: Vec<_> =
            readings.into_iter().filter(|(.., cells)| named.is_some() || cells.len() > 1).collect();
        // With nothing to show that this is the header of one column, it may be a title above many.
        let sole = (stream.fields.is_empty() && !stream.no_header).then_some(b',');
        readings.extend(
            named.is_none().then(|| read_first(&self.text, sole)).filter(|(.., cells)| cells.len() == 1),
        );
        readings.retain(|(fed, ..)| *fed == Fed::Whole);
        let rank = |(.., cells): &(_, _, Vec<Vec<u8>>)| (columns(&names(cells), stream).is_ok(), cells.len());
        readings.sort_by_key(rank);
        let (Some(best), number) = (readings.pop(), self.lines[0].number) else {
            return Err(self.unclosed());
        };
        if readings.last().is_some_and(|other| rank(other) == rank(&best)) {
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
        out.push_back(Item::Head(Head {
            separator: dialect.separator.unwrap_or(b','),
            ending: split_ending(&self.text).1.to_vec(),
            header: (!stream.no_header).then_some(cells),
        }));
        let mut table = Table {
            dialect,
            names,
            columns,
            width,
            held: Vec::new(),
            held_bytes: 0,
            row: Row::default(),
            most_bytes,
            blank_rows: 0,
        };
        self.lines.drain(..).filter(|_| stream.no_header).for_each(|line| table.feed(line, out));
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

fn names(cells: &[Vec<u8>]) -> Vec<String> {
    cells.iter().map(|cell| String::from_utf8_lossy(cell).into_owned()).collect()
}

/// A name is matched exactly, or else whatever its case and the spaces around it.
fn columns(names: &[String], stream: &Stream) -> Result<Vec<usize>, String> {
    let find = |field: &String| {
        if stream.no_header {
            let number = field.parse().ok().filter(|number| (1..=names.len()).contains(number));
            let numbers = format!("with --no-header, --field is a number from 1 to {}", names.len());
            return number
                .map(|number: usize| number - 1)
                .ok_or(format!("has no column `{field}`: {numbers}"));
        }
        let those = |is_it: &dyn Fn(&String) -> bool| {
            (0..names.len()).filter(|&index| is_it(&names[index])).collect()
        };
        let mut found: Vec<usize> = those(&|name| name == field);
        if found.is_empty() {
            found = those(&|name| name.trim().to_lowercase() == field.trim().to_lowercase());
        }
        match found[..] {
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
            Fed::Open if self.held_bytes <= self.most_bytes => self.held.push(line),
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
        let fits =
            cells.get(self.width..).is_some_and(|beyond| beyond.iter().all(|it| it.trim_ascii().is_empty()));
        (!fits).then(|| format!("has {}, and the first row has {}", count(cells.len(), "cell"), self.width))
    }

    /// Nothing for a blank row. Alone on its line, `""` is how a spreadsheet writes an empty value.
    fn record(&mut self, first: &Line, cells: Vec<Vec<u8>>) -> Option<Item> {
        let is_one_value = self.width == 1 && cells.len() == 1 && first.bytes.starts_with(b"\"");
        if cells.iter().all(|cell| cell.trim_ascii().is_empty()) && !is_one_value {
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
