//! Integers, dates and times, in the text that Python has for them.

use toml::value::{Datetime, Offset};

/// As Python prints it.
pub fn integer(text: &str) -> Option<String> {
    let (sign, digits) = text.strip_prefix('-').map_or(("", text), |digits| ("-", digits));
    (!digits.is_empty() && digits.chars().all(|c| c.is_ascii_digit())).then(|| {
        match digits.trim_start_matches('0') {
            "" => "0".into(),
            digits => format!("{sign}{digits}"),
        }
    })
}

/// As Python's `isoformat` writes it.
pub fn isoformat(moment: &Datetime) -> String {
    let time = moment.time.map(|time| {
        let micros = time.nanosecond.unwrap_or(0) / 1000;
        let fraction = if micros == 0 { String::new() } else { format!(".{micros:06}") };
        format!("{:02}:{:02}:{:02}{fraction}", time.hour, time.minute, time.second.unwrap_or(0))
    });
    let offset =
        moment.offset.map(|offset| if offset == Offset::Z { "+00:00".into() } else { offset.to_string() });
    let parts: Vec<_> = moment.date.map(|date| date.to_string()).into_iter().chain(time).collect();
    parts.join("T") + &offset.unwrap_or_default()
}
