//! One JSON text as the value that Python's `json.loads` would give. serde_json checks the syntax, but would
//! round a long integer, so the value is built here.

use std::collections::HashSet;

use probate_common::{json, wording::shorten};
use probate_protocol::{
    limits::DOCUMENT_DEPTH,
    subject::{Float, Value},
};
use serde::de::IgnoredAny;

/// The error completes a sentence about the text.
pub fn parse(bytes: &[u8]) -> Result<Value, String> {
    let text = json::text(bytes).map_err(|error| format!("is {error}"))?;
    if let Err(error) = serde_json::from_str::<IgnoredAny>(text) {
        let place = format!(" at line {} column ", error.line());
        return Err(format!("is not JSON: {}", error.to_string().replace(&place, " at column ")));
    }
    Valid(text).value(0)
}

/// What is left of a text whose syntax is known to be right.
struct Valid<'a>(&'a str);

impl<'a> Valid<'a> {
    fn value(&mut self, depth: usize) -> Result<Value, String> {
        Ok(match self.peek() {
            Some(b'[' | b'{') if depth == DOCUMENT_DEPTH => {
                return Err(format!("is nested deeper than the limit of {DOCUMENT_DEPTH} levels"));
            }
            Some(b'[') => Value::List(self.members(|this| this.value(depth + 1))?),
            Some(b'{') => {
                let mut keys = HashSet::new();
                Value::Dict(self.members(|this| {
                    let key = this.string()?;
                    // Whoever reads the record after us might take the other of the two.
                    if !keys.insert(key.clone()) {
                        return Err(format!("has the key `{}` twice", shorten(&key, 80)));
                    }
                    Ok((Value::Str(key), this.value(depth + 1)?))
                })?)
            }
            Some(b'"') => Value::Str(self.string()?),
            _ => match self.take(self.0.find([',', ']', '}', ' ', '\t', '\r', '\n']).unwrap_or(self.0.len()))
            {
                "null" => Value::None,
                "true" => Value::Bool(true),
                "false" => Value::Bool(false),
                "-0" => Value::Int("0".into()),
                digits if !digits.contains(['.', 'e', 'E']) => Value::Int(digits.into()),
                number => {
                    Value::Float(Float(number.parse().map_err(|_| "has a number that cannot be read")?))
                }
            },
        })
    }

    fn members<T>(&mut self, mut read: impl FnMut(&mut Self) -> Result<T, String>) -> Result<Vec<T>, String> {
        let mut members = Vec::new();
        self.take(1);
        while !matches!(self.peek(), Some(b']' | b'}')) {
            members.push(read(self)?);
        }
        self.take(1);
        Ok(members)
    }

    fn string(&mut self) -> Result<String, String> {
        let mut strings = serde_json::Deserializer::from_str(self.0).into_iter();
        let string = strings.next().and_then(Result::ok);
        let string = string.ok_or("has half of a surrogate pair in a string, which is not Unicode text")?;
        self.take(strings.byte_offset());
        Ok(string)
    }

    /// The first byte of the next token. Separators say nothing more, once the syntax has been checked.
    fn peek(&mut self) -> Option<u8> {
        self.0 = self.0.trim_start_matches([',', ':', ' ', '\t', '\r', '\n']);
        self.0.bytes().next()
    }

    fn take(&mut self, len: usize) -> &'a str {
        let taken;
        (taken, self.0) = self.0.split_at(len);
        taken
    }
}
