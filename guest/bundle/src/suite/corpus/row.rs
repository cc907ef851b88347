//! A row's fields, for `{ "$field" = "name" }` and for `when`.

use probate_common::{
    pointer,
    wording::{shorten, some_of},
};
use probate_protocol::{bundle::SealedFile, subject::Value};

use super::{conversion, files::File};
use crate::{
    data::csv,
    suite::literal::{Literal, Table},
};

pub struct Row<'a> {
    pub(super) file: &'a File,
    /// What encloses it, from the outermost, and then the row itself. Empty where the file is the row.
    pub(super) scopes: Vec<&'a Value>,
    /// Whether every cell is text, whatever it stands for.
    pub(super) is_csv: bool,
}

pub enum Field {
    Value(Value),
    /// The file itself, and a name for it. That keeps only its ending, since the rest often gives the answer away.
    File(SealedFile, String),
}

impl Row<'_> {
    pub fn file_name(&self) -> &str {
        self.file.path.as_str()
    }

    /// `written` has the key `$field`.
    pub fn field(&self, written: &Table) -> Result<Field, String> {
        let name = written.get("$field").and_then(Literal::as_str).ok_or("`$field` takes a string")?;
        let conversion = match (written.get("as").and_then(Literal::as_str), written.0.len()) {
            (None, 1) => None,
            (Some(conversion), 2) => Some(conversion),
            _ => return Err("only `as`, with a string, can stand beside `$field`".into()),
        };
        if self.scopes.is_empty() && name == "path" && conversion.is_none() {
            let ending = self.file.path.file_name().rsplit_once('.').map(|(_, it)| format!(".{it}"));
            return Ok(Field::File(self.file.sealed, format!("input{}", ending.unwrap_or_default())));
        }
        let value = self.find(name)?.ok_or_else(|| self.lacks(name))?;
        let Some(conversion) = conversion else { return Ok(Field::Value(value)) };
        let converted = conversion::convert(value, conversion);
        converted.map(Field::Value).map_err(|why| format!("in {}, the field `{name}` {why}", self.file.path))
    }

    /// Whether it has each of these fields, with that value.
    pub fn meets(&self, when: &Table) -> Result<bool, String> {
        let mut meets = true;
        for (name, wanted) in &when.0 {
            let as_it =
                |found, kind| if self.is_csv { conversion::convert(found, kind).ok() } else { Some(found) };
            meets &= match (wanted, self.find(name)?) {
                (Literal::Bool(flag), Some(found)) => as_it(found, "bool") == Some(Value::Bool(*flag)),
                (Literal::Int(number), Some(found)) => {
                    as_it(found, "int") == Some(Value::Int(number.to_string()))
                }
                (Literal::Str(text), Some(Value::Str(found))) if self.is_csv => csv::are_alike(&found, text),
                (Literal::Str(text), Some(Value::Str(found))) => found == *text,
                (Literal::Bool(_) | Literal::Int(_) | Literal::Str(_), _) => false,
                _ => return Err("`when` compares a field with a string, an integer or a boolean".into()),
            };
        }
        Ok(meets)
    }

    /// What it has where `when` looks, for a message.
    pub fn shown(&self, when: &Table) -> String {
        let one = |(name, _): &(String, Literal)| match self.find(name).ok().flatten() {
            Some(Value::Str(text)) => {
                format!("`{name}` is {}", probate_common::json::quoted(&shorten(&text, 80)))
            }
            Some(Value::Int(digits)) => format!("`{name}` is {}", shorten(&digits, 80)),
            Some(Value::Bool(flag)) => format!("`{name}` is {flag}"),
            Some(_) => format!("`{name}` is no string, integer or boolean"),
            None => self.lacks(name),
        };
        Vec::from_iter(when.0.iter().map(one)).join(", and ")
    }

    /// A field, as the text of an id.
    pub(super) fn label(&self, name: &str) -> Result<String, String> {
        match self.find(name)?.ok_or_else(|| self.lacks(name))? {
            Value::Str(text) | Value::Int(text) => Ok(text),
            _ => Err(format!("the field `{name}` is neither text nor an integer")),
        }
    }

    fn find(&self, name: &str) -> Result<Option<Value>, String> {
        let Some((row, enclosing)) = self.scopes.split_last() else { return self.of_the_file(name) };
        if self.is_csv && !name.is_empty() {
            return Ok(cell(row, name).cloned());
        }
        let steps =
            if name.is_empty() || name.starts_with('/') { pointer::parse(name)? } else { vec![name.into()] };
        let objects = enclosing.iter().rev().filter(|it| matches!(it, Value::Dict(_)));
        let holder = [row]
            .into_iter()
            .chain(objects)
            .find(|it| steps.first().is_none_or(|step| it.item(step).is_some()));
        Ok(holder.and_then(|holder| steps.iter().try_fold(*holder, |value, step| value.item(step))).cloned())
    }

    fn of_the_file(&self, name: &str) -> Result<Option<Value>, String> {
        let File { path, beneath, bytes, answer, .. } = self.file;
        let text = |bytes: &[u8], what: &str| {
            let why = |_| format!("{what}{path} is not UTF-8; the fields `bytes` and `path` give any file");
            String::from_utf8(bytes.into()).map(Value::Str).map_err(why)
        };
        Ok(match name {
            "text" => Some(text(bytes, "")?),
            "bytes" => Some(Value::Bytes(hex::encode(bytes))),
            "name" => Some(Value::Str(path.file_name().into())),
            "folder" => {
                let first = beneath.split_once('/').map(|(first, _)| first).or(path.names().nth_back(1));
                Some(Value::Str(first.unwrap_or_default().into()))
            }
            "answer" => answer.as_ref().map(|bytes| text(bytes, "the answer to ")).transpose()?,
            _ => None,
        })
    }

    fn lacks(&self, name: &str) -> String {
        let keys = self
            .scopes
            .iter()
            .rev()
            .flat_map(|it| if let Value::Dict(entries) = it { &entries[..] } else { &[] });
        let mut names: Vec<_> = keys.filter_map(|(key, _)| key.as_step()).map(|it| shorten(it, 60)).collect();
        if self.scopes.is_empty() {
            names = ["text", "bytes", "path", "name", "folder"].map(Into::into).into();
        }
        let others = if names.is_empty() { String::new() } else { format!(", only {}", some_of(&names, 12)) };
        format!("{} has no field `{name}`{others}", self.file.path)
    }
}

fn cell<'a>(row: &'a Value, name: &str) -> Option<&'a Value> {
    let Value::Dict(cells) = row else { return None };
    let names = cells.iter().map(|(key, _)| key.as_step().unwrap_or_default());
    let [index] = csv::columns_called(name, names)[..] else { return None };
    Some(&cells[index].1)
}
