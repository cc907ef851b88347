//! A draft's probes as plain tables, and its text with some of them rewritten. The rest stays as it was written.

use std::{collections::BTreeMap, ops::Range};

use probate_common::Stop;
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};
use toml_parser::{Source, lexer::TokenKind};

use crate::suite::{
    self,
    literal::{Literal, Table},
};

const MARK: &str = "# Recorded: what the sender's code did, and not what it should do.";

pub struct Draft<'a> {
    name: &'a str,
    text: &'a str,
    pub top: Table,
    pub probes: Vec<Written>,
    /// For each engine that has only an id and probes: where its header and id are, and which probes are its own.
    bare_engines: Vec<(Range<usize>, Range<usize>)>,
    /// Where the value of `claims` is.
    claims: Option<Range<usize>>,
    /// Where the line of `module` ends.
    after_module: usize,
}

pub struct Written {
    pub table: Table,
    pub engine: String,
    place: Range<usize>,
    /// Whether it stands under `[[engine.probe]]`, and not between braces.
    pub has_header: bool,
}

pub enum Change {
    Rewrite(Table),
    /// With the reason.
    CommentOut(String),
}

impl<'a> Draft<'a> {
    pub fn read(name: &'a str, text: &'a str) -> Result<Self, Stop> {
        suite::check_shape(name, text)?;
        let refuse = |error: toml::de::Error| Stop::Refused(format!("{name}: {}", error.message()));
        let (top, spanned): (Table, _) =
            (toml::from_str(text).map_err(refuse)?, DeTable::parse(text).map_err(refuse)?);
        let spanned = spanned.get_ref();
        let (mut probes, mut bare_engines) = (Vec::new(), Vec::new());
        for (engine, places) in top.tables("engine").zip(items(spanned.get("engine"))) {
            let id = engine.get("id").and_then(Literal::as_str).unwrap_or_default();
            let id_end = places.get_ref().get("id").map_or(0, |it| end_of_line(text, it.span().end));
            let own = probes.len()..probes.len() + engine.items("probe").len();
            bare_engines
                .extend((engine.0.len() == 2 && !own.is_empty()).then(|| (places.span().start..id_end, own)));
            for (table, value) in engine.tables("probe").zip(items(places.get_ref().get("probe"))) {
                let has_header = text[value.span()].starts_with('[');
                let end = if has_header { end_of_line(text, end_of(value)) } else { value.span().end };
                probes.push(Written {
                    table: table.clone(),
                    engine: id.into(),
                    place: value.span().start..end,
                    has_header,
                });
            }
        }
        let after_module = end_of_line(text, spanned.get("module").map_or(0, |it| it.span().end));
        Ok(Self {
            name,
            text,
            top,
            probes,
            bare_engines,
            claims: spanned.get("claims").map(Spanned::span),
            after_module,
        })
    }

    /// By the index of each probe that changes.
    pub fn rewritten(&self, changes: &BTreeMap<usize, Change>) -> Result<String, Stop> {
        let mut edits = vec![match &self.claims {
            Some(place) => (place.clone(), "\"sender\"".to_owned()),
            None => (self.after_module..self.after_module, "\nclaims = \"sender\"".into()),
        }];
        for (&index, change) in changes {
            let Written { table, place, has_header, .. } = &self.probes[index];
            let old = &self.text[place.clone()];
            if *has_header && !is_all_of(old, table) {
                let id = table.get("id").and_then(Literal::as_str).unwrap_or_default();
                return Err(Stop::Refused(format!(
                    "{}: another table stands amid the probe `{id}`; move it",
                    self.name
                )));
            }
            let new = match change {
                Change::Rewrite(table) if *has_header => under_a_header(table, old),
                Change::Rewrite(table) => Literal::Table(table.clone()).to_string(),
                Change::CommentOut(why) => format!("# Not recorded: {why}.\n{}", in_comments(old)),
            };
            edits.push((place.clone(), new));
        }
        // An engine cannot stand with no probe.
        for (place, own) in &self.bare_engines {
            if own.clone().all(|index| matches!(changes.get(&index), Some(Change::CommentOut(_)))) {
                edits.push((place.clone(), in_comments(&self.text[place.clone()])));
            }
        }
        edits.sort_by_key(|(place, _)| place.start);
        let line_end = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        let (mut text, mut copied) = (String::new(), 0);
        for (place, new) in edits {
            text.extend([&self.text[copied..place.start], &new.replace('\n', line_end)]);
            copied = place.end;
        }
        Ok(text + &self.text[copied..])
    }
}

fn in_comments(text: &str) -> String {
    Vec::from_iter(text.lines().map(|line| format!("# {line}"))).join("\n")
}

fn items<'a, 'i>(value: Option<&'a Spanned<DeValue<'i>>>) -> impl Iterator<Item = &'a Spanned<DeValue<'i>>> {
    value.and_then(|it| it.get_ref().as_array()).into_iter().flatten()
}

/// A table under a header has only the header for its span.
fn end_of(value: &Spanned<DeValue>) -> usize {
    let within = match value.get_ref() {
        DeValue::Table(table) => table.values().map(end_of).max(),
        DeValue::Array(items) => items.iter().map(end_of).max(),
        _ => None,
    };
    value.span().end.max(within.unwrap_or(0))
}

fn end_of_line(text: &str, at: usize) -> usize {
    text[at..].find(['\r', '\n']).map_or(text.len(), |end| at + end)
}

/// Whether `text` holds this probe, and nothing else.
fn is_all_of(text: &str, probe: &Table) -> bool {
    let alone = Literal::tagged("probe", Literal::Array(vec![Literal::Table(probe.clone())]));
    // As text, since NaN is unequal to itself.
    toml::from_str::<Literal>(text)
        .is_ok_and(|read| read.to_string() == Literal::tagged("engine", alone).to_string())
}

/// The comments of the `old` text are kept.
fn under_a_header(probe: &Table, old: &str) -> String {
    let comments = Source::new(old).lex().filter(|token| token.kind() == TokenKind::Comment);
    let comments = comments.map(|token| old[token.span().start()..token.span().end()].trim_end());
    let mut lines = vec!["[[engine.probe]]".to_owned()];
    lines.extend(comments.filter(|it| *it != MARK).chain([MARK]).map(Into::into));
    lines.extend(probe.0.iter().map(|(key, value)| match value {
        Literal::Array(items) if ["given", "rows"].contains(&key.as_str()) => {
            format!("{key} = [\n{}]", items.iter().map(|item| format!("  {item},\n")).collect::<String>())
        }
        _ => format!("{key} = {value}"),
    }));
    lines.join("\n")
}
