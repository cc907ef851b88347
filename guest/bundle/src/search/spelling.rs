//! A call as people read it.

use probate_protocol::subject::{Step, Value};

use crate::expect::disclose::python;

/// Each character beyond ASCII as the escape that Python and TOML both read.
pub fn ascii(text: &str) -> String {
    let escaped = |c: char| match c as u32 {
        ..0x80 => c.to_string(),
        code @ ..0x1_0000 => format!("\\u{code:04x}"),
        code => format!("\\U{code:08x}"),
    };
    text.chars().map(escaped).collect()
}

/// As Python would write the call. A character that is not plain ASCII is escaped, since that may be the whole point.
pub fn shown(step: &Step) -> String {
    let value = |it: &Value| match it {
        Value::Str(text) if text.chars().count() > 72 => {
            let (all, part) = (text.chars().count(), |text: String| python(&Value::Str(text), 100));
            let (start, end) = (text.chars().take(32).collect(), text.chars().skip(all - 16).collect());
            format!("{}...{} <{all} characters>", part(start), part(end))
        }
        _ => python(it, 240),
    };
    let all = step.arguments.iter().flat_map(|it| {
        it.positional
            .iter()
            .map(value)
            .chain(it.named.iter().map(move |(name, it)| format!("{name}={}", value(it))))
    });
    ascii(&format!("{}({})", step.target.path.join("."), all.collect::<Vec<_>>().join(", ")))
}
