//! Puts two values in order, for `less_than`, `at_most`, `greater_than` and `at_least`.

use std::cmp::Ordering;

use probate_protocol::subject::{Float, Value};

use super::observed::{attribute, is_instance};

/// Nothing where Python would refuse to compare them, and for a NaN or a `bool`.
pub fn order(observed: &Value, bound: &Value) -> Option<Ordering> {
    match (observed.plain(), bound) {
        // UTF-8 sorts as its characters do, and hex as its bytes do.
        (Value::Str(a), Value::Str(b)) | (Value::Bytes(a), Value::Bytes(b)) => Some(a.cmp(b)),
        (Value::Moment(a), Value::Moment(b)) => moments(a, b),
        _ => Some(Number::of(observed)?.cmp(&Number::of(bound)?)),
    }
}

fn moments(a: &str, b: &str) -> Option<Ordering> {
    if let (Ok(a), Ok(b)) = (a.parse::<jiff::Timestamp>(), b.parse::<jiff::Timestamp>()) {
        return Some(a.cmp(&b));
    }
    // With no offset, two of one kind sort as their texts do.
    let kind = |text: &str| {
        let has_offset = text.split_once(':').is_some_and(|(_, rest)| rest.contains(['+', '-']));
        (!has_offset).then(|| (text.contains('-'), text.contains(':')))
    };
    (kind(a)? == kind(b)?).then(|| a.cmp(b))
}

/// In decimal, so that an integer of any size is exact, and `Decimal("0.1")` is the `0.1` that a suite writes.
struct Number {
    sign: i8,
    /// The place of the first digit.
    magnitude: i64,
    /// With no zero at either end.
    digits: String,
}

impl Number {
    fn of(value: &Value) -> Option<Self> {
        match value.plain() {
            Value::Int(digits) => Self::parse(digits),
            Value::Float(Float(it)) if it.fract() == 0.0 => Self::parse(&format!("{it:.0}")),
            Value::Float(Float(it)) => Self::parse(&format!("{it:e}")),
            Value::Object(object) if is_instance(object, "decimal.Decimal") => {
                let Value::Str(text) = attribute(value, "__str__")? else { return None };
                Self::parse(&text.to_lowercase())
            }
            _ => None,
        }
    }

    fn parse(text: &str) -> Option<Self> {
        let (sign, text) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
        if text.starts_with("inf") {
            return Some(Self { sign, magnitude: i64::MAX, digits: String::new() });
        }
        let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all = [whole, fraction].concat();
        (!all.is_empty() && all.bytes().all(|byte| byte.is_ascii_digit())).then_some(())?;
        let digits = all.trim_start_matches('0');
        let magnitude =
            exponent.parse::<i64>().ok()?.checked_add(digits.len() as i64 - fraction.len() as i64)?;
        Some(Self {
            sign: if digits.is_empty() { 0 } else { sign },
            magnitude,
            digits: digits.trim_end_matches('0').into(),
        })
    }

    fn cmp(&self, other: &Self) -> Ordering {
        let by_size = (self.magnitude, &self.digits).cmp(&(other.magnitude, &other.digits));
        self.sign.cmp(&other.sign).then(match self.sign {
            0 => Ordering::Equal,
            1 => by_size,
            _ => by_size.reverse(),
        })
    }
}
