//! Keeps other people's text from acting on a terminal.

/// What GitHub Actions, Azure Pipelines and TeamCity take for a command, anywhere in a line of a log.
pub const LOG_COMMANDS: [&str; 3] = ["##[", "##vso[", "##teamcity["];

/// `text` as one harmless line: control characters and those that reorder text become escapes.
pub fn escape_controls(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if acts_on_a_terminal(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

pub fn acts_on_a_terminal(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use super::escape_controls;

    #[test]
    fn escapes_only_what_a_terminal_would_obey() {
        assert_eq!(escape_controls("é \"a\"\x1b[2J\n\u{9b}\u{202e}"), r#"é "a"\u{1b}[2J\n\u{9b}\u{202e}"#);
    }
}
