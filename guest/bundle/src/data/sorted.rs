//! A record as it was read, and how it is written out again: in its own format, and as text in a spreadsheet.

use probate_protocol::subject::Value;

use super::{
    cells::{write_row, write_within_quotes},
    has_extension,
    lines::{BOM, Line, split_ending},
};

pub enum Item {
    /// The input is CSV. This comes before any record.
    Head(Head),
    Record {
        /// Or why there are none.
        arguments: Result<Vec<Value>, String>,
        copy: Copy,
    },
    /// More of the last record, which was too long to hold.
    Rest(Copy),
}

impl Item {
    /// An error completes a sentence about the line.
    pub(super) fn record(line: u64, arguments: Result<Vec<Value>, String>, copy: Copy) -> Self {
        Self::Record { arguments: arguments.map_err(|why| format!("line {line} {why}")), copy }
    }
}

#[derive(Clone)]
pub struct Head {
    pub separator: u8,
    /// By a line such as `sep=;`.
    pub is_declared: bool,
    pub ending: Vec<u8>,
    pub header: Option<Vec<Vec<u8>>>,
}

pub enum Copy {
    Line(Line),
    Cells(Vec<Vec<u8>>),
}

impl Copy {
    pub fn of_name(name: &str) -> Self {
        Self::Line(Line { number: 0, bytes: format!("{name}\n").into(), is_start: true, is_end: true })
    }

    /// About how much memory it takes.
    pub fn size(&self) -> usize {
        match self {
            Self::Line(line) => line.bytes.len(),
            Self::Cells(cells) => cells.iter().map(|cell| cell.len() + size_of_val(cell)).sum(),
        }
    }
}

/// The file for the accepted records, or that for the others.
pub struct Sorted {
    /// Present if a spreadsheet is likely to open the file.
    table: Option<Head>,
}

impl Sorted {
    pub fn named(name: &str) -> Self {
        let head = Head { separator: b',', is_declared: false, ending: Vec::new(), header: None };
        Self { table: has_extension(name, &["csv", "tsv"]).then_some(head) }
    }

    pub fn begin(&mut self, head: &Head, has_bom: bool, out: &mut Vec<u8>) {
        self.table = Some(head.clone());
        out.extend(if has_bom { BOM } else { &[] });
        if head.is_declared {
            out.extend(b"sep=".iter().chain([&head.separator]));
            out.extend(if head.ending.is_empty() { &b"\n"[..] } else { &head.ending });
        }
        head.header.iter().for_each(|cells| self.write(&Copy::Cells(cells.clone()), out));
    }

    pub fn write(&self, copy: &Copy, out: &mut Vec<u8>) {
        let separator = self.table.as_ref().map_or(b',', |head| head.separator);
        let mut ending = self.table.as_ref().map_or(&[][..], |head| &head.ending);
        match copy {
            Copy::Cells(cells) => write_row(cells, separator, out),
            Copy::Line(line) => {
                let (text, own) =
                    if line.is_end { split_ending(&line.bytes) } else { (&line.bytes[..], &[][..]) };
                if self.table.is_none() {
                    out.extend(text);
                } else if line.is_whole() {
                    write_row(&[text], separator, out);
                } else {
                    out.extend(if line.is_start { &b"\"'"[..] } else { &[] });
                    write_within_quotes(text, out);
                    out.extend(line.is_end.then_some(b'"'));
                }
                if !line.is_end {
                    return;
                }
                ending = own;
            }
        }
        out.extend(if ending.is_empty() { b"\n" } else { ending });
    }
}
