//! Parses a suite's TOML within the limits, and notes the strings and numbers that stand in it.

use std::collections::HashSet;

use probate_protocol::limits::DOCUMENT_DEPTH;
use serde::Deserialize;
use toml::de::{DeTable, DeValue, Deserializer};
use toml_parser::{Source, lexer::TokenKind};

use super::{format, mistake::Mistake};

/// The only text from a subject that a record may repeat.
#[derive(Default)]
pub struct Vocabulary {
    pub strings: HashSet<String>,
    pub integers: HashSet<String>,
}

pub fn parse(text: &str) -> Result<(format::Suite, Vocabulary), Mistake> {
    let mistake = |error: toml::de::Error| Mistake::at(error.span().unwrap_or_default(), error.message());
    guard_the_stack(text)?;
    let table = DeTable::parse(text).map_err(mistake)?;
    let mut vocabulary = Vocabulary::default();
    vocabulary.add_table(table.get_ref(), 1)?;
    Ok((format::Suite::deserialize(Deserializer::from(table)).map_err(mistake)?, vocabulary))
}

fn too_deep(at: usize) -> Mistake {
    Mistake::at(at..at, format!("nested deeper than the limit of {DOCUMENT_DEPTH} levels"))
}

/// The parser recurses, and its own limit is lower than ours. The exact depth is checked once it has run.
fn guard_the_stack(text: &str) -> Result<(), Mistake> {
    let (mut brackets, mut dots) = (0_usize, 0);
    for token in Source::new(text).lex() {
        match token.kind() {
            TokenKind::LeftSquareBracket | TokenKind::LeftCurlyBracket => brackets += 1,
            TokenKind::RightSquareBracket | TokenKind::RightCurlyBracket => {
                brackets = brackets.saturating_sub(1)
            }
            TokenKind::Dot => dots += 1,
            TokenKind::Comma | TokenKind::Newline => dots = 0,
            _ => {}
        }
        if brackets.max(dots) > DOCUMENT_DEPTH {
            return Err(too_deep(token.span().start()));
        }
    }
    Ok(())
}

impl Vocabulary {
    fn add_table(&mut self, table: &DeTable, depth: usize) -> Result<(), Mistake> {
        self.strings.extend(table.keys().map(|key| key.get_ref().to_string()));
        table.values().try_for_each(|value| self.add_toml(value, depth))
    }

    fn add_toml(&mut self, value: &toml::Spanned<DeValue>, depth: usize) -> Result<(), Mistake> {
        match value.get_ref() {
            DeValue::Array(_) | DeValue::Table(_) if depth == DOCUMENT_DEPTH => {
                return Err(too_deep(value.span().start));
            }
            DeValue::Array(items) => items.iter().try_for_each(|item| self.add_toml(item, depth + 1))?,
            DeValue::Table(table) => self.add_table(table, depth + 1)?,
            DeValue::String(text) => drop(self.strings.insert(text.to_string())),
            DeValue::Integer(number) => drop(self.integers.insert(number.to_string())),
            _ => {}
        }
        Ok(())
    }

    pub fn add_json(&mut self, value: serde_json::Value) {
        match value {
            serde_json::Value::Array(items) => items.into_iter().for_each(|item| self.add_json(item)),
            serde_json::Value::Object(entries) => entries.into_iter().for_each(|(key, item)| {
                self.strings.insert(key);
                self.add_json(item);
            }),
            serde_json::Value::String(text) => drop(self.strings.insert(text)),
            serde_json::Value::Number(number) => drop(self.integers.insert(number.to_string())),
            _ => {}
        }
    }
}
