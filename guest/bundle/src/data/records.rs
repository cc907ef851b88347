//! Chooses a stream's format, and gives each record's arguments.

use std::collections::VecDeque;

use probate_common::{pointer, wording::count};
use probate_protocol::{
    bundle::apply::{Format, Stream},
    limits::{Limit, Limits},
    subject::Value,
};

use super::{
    NOT_TEXT,
    csv::{self, Start, Table},
    has_extension, json,
    lines::{Line, Lines},
    sorted::{Copy, Item},
};

pub struct Records<'a> {
    stream: &'a Stream,
    limits: Limits,
    lines: Lines,
    /// Absent until the first line that is not blank has shown it.
    format: Option<Format>,
    is_guessed: bool,
    start: Start,
    table: Option<Table>,
    ready: VecDeque<Item>,
    blank_lines: u64,
    has_begun: bool,
}

impl<'a> Records<'a> {
    pub fn new(stream: &'a Stream, limits: Limits) -> Result<Self, String> {
        let is_named = |extensions| has_extension(&stream.name, extensions);
        let has_csv_flag = stream.delimiter.is_some() || stream.no_header;
        let format = match stream.format {
            Some(format) => Some(format),
            None if has_csv_flag || is_named(&["csv", "tsv"]) => Some(Format::Csv),
            None if is_named(&["jsonl", "ndjson", "json"]) => Some(Format::Jsonl),
            None => (is_named(&["txt"]) && stream.fields.is_empty()).then_some(Format::Lines),
        };
        if has_csv_flag && format != Some(Format::Csv) {
            return Err("--delimiter and --no-header go only with CSV".into());
        }
        if stream.delimiter.is_some_and(|it| !it.is_ascii() || "\"\r\n".contains(it)) {
            return Err("--delimiter is one ASCII character, and neither a quote nor a line's end".into());
        }
        if format == Some(Format::Lines) && !stream.fields.is_empty() {
            return Err("--field would not be used: plain lines have no fields".into());
        }
        Ok(Self {
            stream,
            limits,
            lines: Lines::new(limits.file_bytes as usize),
            format,
            is_guessed: format.is_none(),
            start: Start::default(),
            table: None,
            ready: VecDeque::new(),
            blank_lines: 0,
            has_begun: false,
        })
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.lines.push(bytes);
    }

    pub fn end(&mut self) {
        self.lines.has_ended = true;
    }

    pub fn has_bom(&self) -> bool {
        self.lines.has_bom
    }

    /// Nothing until more has been pushed. An error is about the whole input, and comes before any record.
    pub fn next(&mut self) -> Result<Option<Item>, String> {
        let name = &self.stream.name;
        while self.ready.is_empty() {
            match self.lines.next().map_err(|what| format!("{name} is {what}"))? {
                Some(line) => self.read(line).map_err(|why| format!("{name}: {why}"))?,
                None if self.lines.has_ended => {
                    match &mut self.table {
                        Some(table) => table.give_up(&mut self.ready),
                        None => self.start.finish().map_err(|why| format!("{name}: {why}"))?,
                    }
                    break;
                }
                None => break,
            }
        }
        Ok(self.ready.pop_front())
    }

    /// What the operator did not say, and might not expect.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if let Some(format) = self.format.filter(|_| self.is_guessed) {
            let name = match format {
                Format::Jsonl => "JSON Lines",
                Format::Csv => "CSV",
                Format::Lines => "plain lines",
            };
            notes.push(format!("read as {name}, going by its first line; --format chooses"));
        }
        if let Some(table) =
            self.table.as_ref().filter(|it| self.stream.fields.is_empty() && !it.names.is_empty())
        {
            notes.push(format!(
                "each row was given as a dict of {}; --field gives one cell",
                csv::listed(&table.names)
            ));
        }
        if let Some(separator) = self.table.as_ref().and_then(|it| it.dialect.separator)
            && self.stream.no_header
            && self.stream.delimiter.is_none()
        {
            notes.push(format!("cells were split at {:?}; --delimiter chooses", char::from(separator)));
        }
        let blank_rows = self.start.blank_rows + self.table.as_ref().map_or(0, |table| table.blank_rows);
        if let blank @ 1.. = self.blank_lines + blank_rows {
            notes.push(format!("passed over {}", count(blank as usize, "blank line")));
        }
        notes
    }

    /// How many have been passed over so far, in a table of one column. There each may be meant as a value.
    pub fn blank_cells(&self) -> u64 {
        self.table.as_ref().filter(|it| it.names.len() == 1).map_or(0, |it| it.blank_rows)
    }

    fn read(&mut self, line: Line) -> Result<(), String> {
        if !line.is_whole() {
            return self.read_part(line);
        }
        let format = self.format.unwrap_or_else(|| self.guess(line.text()));
        let text = if format == Format::Lines { line.text() } else { line.text().trim_ascii() };
        let arguments = match format {
            Format::Csv if let Some(table) = &mut self.table => {
                table.feed(line, &mut self.ready);
                return Ok(());
            }
            _ if text.is_empty() && (format != Format::Csv || !self.has_begun) => {
                self.blank_lines += 1;
                return Ok(());
            }
            Format::Csv => {
                (self.format, self.has_begun) = (Some(format), true);
                self.table =
                    self.start.feed(line, self.stream, self.limits.file_bytes as usize, &mut self.ready)?;
                return Ok(());
            }
            Format::Jsonl if !self.has_begun && self.is_one_document(text) => {
                return Err("this is one JSON document, and not a record on each line; `jq -c '.[]'` makes lines of a list, \
                            --files gives the function a whole file, and --format jsonl reads it as lines anyway".into());
            }
            Format::Jsonl => json::parse(line.text()).and_then(|record| self.fields(record)),
            Format::Lines => {
                str::from_utf8(text).map(|it| vec![Value::Str(it.into())]).map_err(|_| NOT_TEXT.into())
            }
        };
        (self.format, self.has_begun) = (Some(format), true);
        self.ready.push_back(Item::record(line.number, arguments, Copy::Line(line)));
        Ok(())
    }

    fn read_part(&mut self, line: Line) -> Result<(), String> {
        let why = format!("exceeds {}", self.limits.describe(Limit::FileBytes));
        match &mut self.table {
            Some(table) => table.give_up(&mut self.ready),
            None if self.format == Some(Format::Csv) => {
                return Err(format!("line {}, its first row, {why}", line.number));
            }
            None => {}
        }
        self.ready.push_back(match line.is_start {
            true => Item::record(line.number, Err(why), Copy::Line(line)),
            false => Item::Rest(Copy::Line(line)),
        });
        Ok(())
    }

    /// A line of digits stays text, since a number's leading zeros matter to a validator.
    fn guess(&self, first: &[u8]) -> Format {
        match (first.trim_ascii_start(), self.stream.fields.is_empty()) {
            ([b'{', ..], false) | ([b'{', b'"', ..], true) => Format::Jsonl,
            (_, false) => Format::Csv,
            ([b'{' | b'[' | b'"', ..], true) if json::parse(first).is_ok() => Format::Jsonl,
            _ => Format::Lines,
        }
    }

    fn is_one_document(&self, first: &[u8]) -> bool {
        let is_list = first.starts_with(b"[") && has_extension(&self.stream.name, &["json"]);
        self.stream.format.is_none() && (is_list || matches!(first, b"[" | b"{"))
    }

    fn fields(&self, record: Value) -> Result<Vec<Value>, String> {
        if self.stream.fields.is_empty() {
            return Ok(vec![record]);
        }
        let follow = |field: &str| {
            let steps = pointer::parse(field).ok().filter(|steps| !steps.is_empty())?;
            steps.iter().try_fold(&record, |value, step| value.item(step))
        };
        let find = |field: &String| {
            record.item(field).or_else(|| follow(field)).cloned().ok_or(format!("has no field `{field}`"))
        };
        self.stream.fields.iter().map(find).collect()
    }
}
