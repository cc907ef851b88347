//! Reads JSON that people wrote: bounded, with no duplicate key, and with or without a byte order mark.

use std::{collections::HashSet, fmt};

use probate_protocol::{
    limits::{DOCUMENT_BYTES, DOCUMENT_DEPTH, MIB},
    terminal::{LOG_COMMANDS, acts_on_a_terminal},
};
use serde::de::{self, Deserialize, DeserializeOwned, DeserializeSeed, MapAccess, SeqAccess, Visitor};

/// Why a document was refused.
#[derive(Debug)]
pub enum Error {
    TooLarge,
    NotText,
    /// Bad syntax, a duplicate key or deep nesting. The message quotes nothing from the document.
    Malformed(serde_json::Error),
    /// Good JSON of the wrong shape. The message may quote the document.
    Shape(serde_json::Error),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLarge => {
                write!(f, "larger than the limit of {} MiB for a document", DOCUMENT_BYTES / MIB)
            }
            Self::NotText => f.write_str("not UTF-8 text; save it as UTF-8"),
            Self::Malformed(error) | Self::Shape(error) => error.fmt(f),
        }
    }
}

impl Error {
    pub fn line(&self) -> Option<u32> {
        match self {
            Self::Malformed(error) | Self::Shape(error) => u32::try_from(error.line()).ok(),
            Self::TooLarge | Self::NotText => None,
        }
    }
}

/// The text of a JSON or TOML document.
pub fn text(bytes: &[u8]) -> Result<&str, Error> {
    if bytes.len() as u64 > DOCUMENT_BYTES {
        return Err(Error::TooLarge);
    }
    let text = str::from_utf8(bytes).map_err(|_| Error::NotText)?;
    Ok(text.trim_start_matches('\u{feff}'))
}

pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
    parse_to_depth(text(bytes)?, DOCUMENT_DEPTH)
}

pub fn parse_to_depth<T: DeserializeOwned>(text: &str, most: usize) -> Result<T, Error> {
    // `Strict` enforces the stated depth, which is one more than serde_json's own.
    let reader = || {
        let mut reader = serde_json::Deserializer::from_str(text);
        reader.disable_recursion_limit();
        reader
    };
    let mut first_pass = reader();
    Strict { depth: 0, most }
        .deserialize(&mut first_pass)
        .and_then(|()| first_pass.end())
        .map_err(Error::Malformed)?;
    Deserialize::deserialize(&mut reader()).map_err(Error::Shape)
}

/// Indented JSON that is safe to print: serde_json leaves alone some characters that a terminal obeys.
pub fn pretty(value: &impl serde::Serialize) -> String {
    defuse(&serde_json::to_string_pretty(value).expect("a record is plain data")) + "\n"
}

/// A string that is valid both as JSON and as TOML, and safe to print.
pub fn quoted(text: &str) -> String {
    defuse(&serde_json::Value::from(text).to_string())
}

fn defuse(json: &str) -> String {
    let mut safe = String::with_capacity(json.len());
    for c in json.chars() {
        if c != '\n' && acts_on_a_terminal(c) {
            safe += &format!("\\u{:04x}", c as u32);
        } else {
            safe.push(c);
        }
    }
    // Such a mark can only be within a string.
    for mark in LOG_COMMANDS {
        if safe.contains(mark) {
            safe = safe.replace(mark, &mark.replace('[', "\\u005b"));
        }
    }
    safe
}

/// Walks a document and keeps nothing, to refuse what serde_json would let through.
#[derive(Clone, Copy)]
struct Strict {
    depth: usize,
    most: usize,
}

impl Strict {
    fn deeper<E: de::Error>(self) -> Result<Self, E> {
        if self.depth == self.most {
            return Err(E::custom(format_args!("nested deeper than the limit of {} levels", self.most)));
        }
        Ok(Self { depth: self.depth + 1, ..self })
    }
}

impl<'de> DeserializeSeed<'de> for Strict {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! accept {
    ($($method:ident($type:ty)),*) => {$(
        fn $method<E>(self, _: $type) -> Result<(), E> {
            Ok(())
        }
    )*};
}

impl<'de> Visitor<'de> for Strict {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    accept!(visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let inner = self.deeper()?;
        while items.next_element_seed(inner)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let inner = self.deeper()?;
        let mut keys = HashSet::new();
        while let Some(key) = entries.next_key::<String>()? {
            if !keys.insert(key) {
                return Err(de::Error::custom("duplicate key"));
            }
            entries.next_value_seed(inner)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::parse;

    fn refusal(text: &[u8]) -> String {
        parse::<Value>(text).unwrap_err().to_string()
    }

    #[test]
    fn a_byte_order_mark_and_crlf_change_nothing() {
        assert_eq!(parse::<Value>(b"\xef\xbb\xbf{\r\n\"a\": 1}\r\n").unwrap(), json!({"a": 1}));
    }

    #[test]
    fn a_duplicate_key_is_refused_at_any_depth_however_it_is_spelled() {
        assert_eq!(refusal(b"[{\"a\": 1,\n\"\\u0061\": 2}]"), "duplicate key at line 2 column 8");
    }

    #[test]
    fn depth_is_limited_at_the_stated_level() {
        let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
        assert!(parse::<Value>(nested(128).as_bytes()).is_ok());
        assert!(refusal(nested(129).as_bytes()).contains("limit of 128 levels"));
    }

    #[test]
    fn utf16_is_named() {
        assert!(refusal(b"\xff\xfe{\0}\0").contains("not UTF-8"));
    }
}
