//! A probe's `corpus`: rows of data from files beside the suite, taken literally.
//!
//! | Module | Job |
//! | --- | --- |
//! | `files` | finds and reads the files that a pattern names |
//! | `row` | a row's fields, for `$field` and `when` |
//! | `conversion` | what `as` makes of a field |

mod conversion;
mod files;
mod row;

use std::collections::{HashMap, HashSet};

use files::File;
use probate_common::{Stop, pointer, wording::shorten};
use probate_protocol::{
    Sha256,
    bundle::apply::{Format, Stream},
    subject::Value,
};
pub use row::{Field, Row};
use serde::de::IgnoredAny;

use super::format;
use crate::{
    data::{json, records::Records, sorted::Item},
    host::Host,
};

/// So that an id with a number after it is still within the limit for ids.
const MAX_ID_BYTES: usize = 150;

pub struct Corpus {
    /// Each with its data, unless the file itself is the row.
    files: Vec<(File, Option<Value>)>,
    /// The steps from a file's data to its rows. `*` stands for each item.
    steps: Vec<String>,
    id_field: Option<String>,
    is_one_file: bool,
    is_csv: bool,
    /// Of every file that was read, with its name.
    pub digest: Sha256,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Lines(Format),
    Json,
    Files,
}

impl Corpus {
    /// A refusal names its cause, and no place in the suite.
    pub fn read(host: &mut Host, written: &format::Corpus) -> Result<Self, Stop> {
        let (kind, pattern) = kind_of(written).map_err(Stop::Refused)?;
        let steps = pointer::parse(written.rows.as_deref().unwrap_or("/*")).map_err(Stop::Refused)?;
        let found = files::find(host, pattern, written)?;
        let limits = host.job.limits;
        let read = |file: File| {
            let name = file.path.to_string();
            let data = match kind {
                Kind::Files => return Ok((file, None)),
                Kind::Json => json::parse(&file.bytes).map_err(|why| {
                    let line =
                        probate_common::json::parse::<IgnoredAny>(&file.bytes).err().and_then(|it| it.line());
                    format!("{name}{} {why}", line.map(|line| format!(": line {line}")).unwrap_or_default())
                })?,
                Kind::Lines(format) => {
                    let stream = Stream {
                        name,
                        format: Some(format),
                        delimiter: written.delimiter,
                        ..Stream::default()
                    };
                    let rows = Records::new(&stream, limits)
                        .and_then(|records| lines(records, format, &stream.name, &file.bytes));
                    Value::List(rows.map_err(|why| {
                        why.replace("--delimiter", "`delimiter`").replace("; choose others with --field", "")
                    })?)
                }
            };
            Ok((File { bytes: Vec::new(), ..file }, Some(data)))
        };
        Ok(Self {
            files: found.files.into_iter().map(read).collect::<Result<_, _>>().map_err(Stop::Refused)?,
            steps,
            id_field: written.id.clone(),
            is_one_file: found.is_one_file,
            is_csv: kind == Kind::Lines(Format::Csv),
            digest: found.digest,
        })
    }

    /// Each with an id of its own. A file that gives none is an error.
    pub fn rows(&self) -> Result<Vec<(String, Row<'_>)>, String> {
        let (mut rows, mut ids) = (Vec::new(), Ids::default());
        for (file, data) in &self.files {
            let mut found = Vec::new();
            match data {
                Some(data) => descend(vec![data], &self.steps, Vec::new(), &mut found)
                    .map_err(|why| format!("{}: {why}", file.path))?,
                None => found.push((Vec::new(), Vec::new())),
            }
            if found.is_empty() {
                return Err(format!("{} has no rows", file.path));
            }
            let stem = file.beneath.rsplit_once('.').map_or(file.beneath.as_str(), |(stem, _)| stem);
            for (scopes, numbers) in found {
                let row = Row { file, scopes, is_csv: self.is_csv };
                let own = (!self.is_one_file || numbers.is_empty()).then(|| stem.to_owned());
                let id = match &self.id_field {
                    Some(field) => row.label(field).map_err(|why| format!("{}: `id`: {why}", file.path))?,
                    None => Vec::from_iter(own.into_iter().chain(numbers)).join("."),
                };
                rows.push((ids.add(&id), row));
            }
        }
        Ok(rows)
    }
}

fn kind_of(written: &format::Corpus) -> Result<(Kind, &str), String> {
    let kinds = [
        (Kind::Lines(Format::Csv), &written.csv),
        (Kind::Lines(Format::Jsonl), &written.jsonl),
        (Kind::Json, &written.json),
        (Kind::Files, &written.files),
    ];
    let mut named = kinds.into_iter().filter_map(|(kind, pattern)| Some((kind, pattern.as_deref()?)));
    let (Some((kind, pattern)), None) = (named.next(), named.next()) else {
        return Err("a corpus takes one of csv, jsonl, json and files".into());
    };
    let misplaced = [
        (written.rows.is_some() && kind != Kind::Json, "`rows` goes only with `json`"),
        (written.delimiter.is_some() && kind != Kind::Lines(Format::Csv), "`delimiter` goes only with `csv`"),
        (written.answers.is_some() && kind != Kind::Files, "`answers` goes only with `files`"),
    ];
    misplaced.into_iter().find(|it| it.0).map_or(Ok((kind, pattern)), |(_, why)| Err(why.into()))
}

/// One line that cannot be read refuses the file, since leaving it out would leave a case untested.
fn lines(mut records: Records, format: Format, name: &str, bytes: &[u8]) -> Result<Vec<Value>, String> {
    // Where the very first row is at fault, so may be the whole file's shape.
    let or_else = match format {
        Format::Csv => "; if there is a title above the header, remove it",
        _ => "; if the file is one JSON document, name it with `json`",
    };
    records.push(bytes);
    records.end();
    let mut rows = Vec::new();
    while let Some(item) = records.next()? {
        if let Item::Record { arguments, .. } = item {
            let or_else = if rows.is_empty() { or_else } else { "" };
            if records.blank_cells() > 0 {
                let advice = "delete it, or put it in double quotes if it is a case";
                return Err(format!(
                    "{name} has one column, and a blank row among its cases; {advice}{or_else}"
                ));
            }
            rows.extend(arguments.map_err(|why| format!("{name}: {why}{or_else}"))?);
        }
    }
    Ok(rows)
}

/// The values on the way to a row, from the outermost, and its number at each `*`.
type Way<'a> = (Vec<&'a Value>, Vec<String>);

fn descend<'a>(
    scopes: Vec<&'a Value>,
    steps: &[String],
    numbers: Vec<String>,
    found: &mut Vec<Way<'a>>,
) -> Result<(), String> {
    let (Some((step, steps)), Some(&here)) = (steps.split_first(), scopes.last()) else {
        found.push((scopes, numbers));
        return Ok(());
    };
    let lacks = |what: &str| {
        let place = if numbers.is_empty() { "it".into() } else { format!("item {}", numbers.join(".")) };
        format!("{place} has no {what}, where `rows` leads")
    };
    let with = |value| [&scopes[..], &[value]].concat();
    let items: Vec<_> = match here {
        _ if step != "*" => {
            let item = here.item(step).ok_or_else(|| lacks(&format!("`{}`", shorten(step, 80))))?;
            return descend(with(item), steps, numbers, found);
        }
        Value::List(items) => items.iter().collect(),
        Value::Dict(entries) => entries.iter().map(|(_, item)| item).collect(),
        _ => return Err(lacks("items")),
    };
    (1_usize..).zip(items).try_for_each(|(number, item)| {
        descend(with(item), steps, [&numbers[..], &[number.to_string()]].concat(), found)
    })
}

/// Makes any text a plain id, which stands once.
#[derive(Default)]
struct Ids {
    taken: HashSet<String>,
    repeats: HashMap<String, usize>,
}

impl Ids {
    fn add(&mut self, text: &str) -> String {
        let plain = |c: char| {
            if c.is_alphanumeric() || "_-.".contains(c) {
                c
            } else if c == '/' {
                '.'
            } else {
                '_'
            }
        };
        let mut stem: String = text.chars().map(plain).collect();
        stem.truncate(stem.floor_char_boundary(MAX_ID_BYTES));
        let repeats = self.repeats.entry(stem.clone()).or_default();
        loop {
            *repeats += 1;
            let id =
                if *repeats == 1 && !stem.is_empty() { stem.clone() } else { format!("{stem}-{repeats}") };
            if self.taken.insert(id.clone()) {
                return id;
            }
        }
    }
}
