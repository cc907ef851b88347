//! The grammar of one line of TAP, without its indentation.

use crate::findings::State;

#[derive(Debug, PartialEq)]
pub enum Line<'a> {
    Version(&'a str),
    Plan(usize),
    Point(Point<'a>),
    BailOut,
    Comment(&'a str),
    Pragma(&'a str),
    Other,
}

/// An `ok` or a `not ok`.
#[derive(Debug, PartialEq)]
pub struct Point<'a> {
    pub ok: bool,
    pub number: Option<usize>,
    /// All that follows the number and one space, as it was printed.
    pub text: &'a str,
}

impl<'a> Line<'a> {
    pub fn parse(line: &'a str) -> Self {
        if let Some(point) = Point::parse(line) {
            Self::Point(point)
        } else if let Some(text) = line.strip_prefix('#') {
            Self::Comment(text.strip_prefix(' ').unwrap_or(text))
        } else if let Some(count) = plan(line) {
            Self::Plan(count)
        } else if after(line, "bail out!").is_some() {
            Self::BailOut
        } else if let Some(version) = after(line, "tap version ") {
            Self::Version(version.trim())
        } else {
            line.strip_prefix("pragma ").map_or(Self::Other, |key| Self::Pragma(key.trim()))
        }
    }
}

impl<'a> Point<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let negated = line.strip_prefix("not ");
        let rest = negated.unwrap_or(line).strip_prefix("ok").filter(|rest| ends_word(rest))?.trim_start();
        let numbered = number(rest).filter(|(_, rest)| ends_word(rest));
        let text = numbered.map_or(rest, |(_, text)| text.strip_prefix(' ').unwrap_or(text));
        Some(Self { ok: negated.is_none(), number: numbered.map(|(number, _)| number), text })
    }

    /// What follows its SKIP or its TODO.
    pub fn reason(&self) -> &'a str {
        let directive =
            |part: &'a str| ["skip", "todo"].iter().find_map(|word| after(part.trim_start(), word));
        let rest = self.text.split('#').skip(1).find_map(directive).unwrap_or_default();
        rest.trim_start_matches(|it: char| !it.is_whitespace()).trim()
    }

    pub fn milliseconds(&self) -> Option<f64> {
        self.text.rsplit_once("# time=")?.1.trim().strip_suffix("ms")?.parse().ok()
    }

    /// Its description, without escapes, and what its directive makes of it. A TODO is skipped whatever came of it.
    pub fn outcome(&self) -> (String, State) {
        let mut state = if self.ok { State::Passed } else { State::Failed };
        let mut description = String::with_capacity(self.text.len());
        let (mut is_first, mut stands_apart) = (true, true);
        let mut characters = self.text.chars();
        while let Some(character) = characters.next() {
            let rest = characters.as_str();
            if character == '\\' && rest.starts_with(['\\', '#']) {
                description.extend(characters.next());
                stands_apart = rest.starts_with('\\');
                continue;
            }
            if character == '#' && stands_apart {
                let word = rest.trim_start();
                let is_todo = after(word, "todo").is_some_and(|it| !it.starts_with(char::is_alphanumeric));
                // Some producers escape nothing, so doubt goes against the test: any `#` may skip a pass, and
                // only the first may excuse a failure.
                if self.ok && after(word, "skip").is_some() || is_todo && (self.ok || is_first) {
                    state = State::Skipped;
                    break;
                }
                // A duration would give the test a new identity in each run.
                if word.starts_with("time=") && !word.contains('#') {
                    break;
                }
                is_first = false;
            }
            stands_apart = character.is_whitespace();
            description.push(character);
        }
        let description = description.trim();
        let undashed = description.strip_prefix('-').filter(|rest| rest.is_empty() || rest.starts_with(' '));
        (undashed.unwrap_or(description).trim_start().into(), state)
    }
}

fn plan(line: &str) -> Option<usize> {
    let (count, rest) = number(line.strip_prefix("1..")?)?;
    rest.trim_start().chars().next().is_none_or(|next| next == '#').then_some(count)
}

/// The number with which `text` starts, and the rest.
fn number(text: &str) -> Option<(usize, &str)> {
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    (!digits.is_empty()).then(|| (digits.parse().unwrap_or(usize::MAX), rest))
}

fn ends_word(rest: &str) -> bool {
    rest.is_empty() || rest.starts_with([' ', '\t', '#'])
}

/// What follows `start`, in whichever case that is written.
fn after<'a>(text: &'a str, start: &str) -> Option<&'a str> {
    text.split_at_checked(start.len()).filter(|(it, _)| it.eq_ignore_ascii_case(start)).map(|(_, rest)| rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn directives_and_escapes() {
        for (line, description, state) in [
            ("ok", "", State::Passed),
            ("ok 1 - a", "a", State::Passed),
            ("ok 3rd time", "3rd time", State::Passed),
            ("ok 1 -1 is negative", "-1 is negative", State::Passed),
            ("ok 1 # Skipped: no network", "", State::Skipped),
            ("ok 1 - bug #12 # SKIP", "bug #12", State::Skipped),
            ("ok 1 - page.html#skip", "page.html#skip", State::Passed),
            (r"ok 1 - a \# SKIP \\ \n", r"a # SKIP \ \n", State::Passed),
            (r"ok 1 - a \\# todo", r"a \", State::Skipped),
            ("ok 1 - é # time=3.1ms", "é", State::Passed),
            ("not ok 1 - a # TODO later", "a", State::Skipped),
            (r"not ok 1 - a \# TODO", "a # TODO", State::Failed),
            ("not ok 1 - a # b # TODO", "a # b # TODO", State::Failed),
            ("not ok 1 - # todos", "# todos", State::Failed),
            ("not ok 1 - a # SKIP", "a # SKIP", State::Failed),
        ] {
            assert_eq!(Point::parse(line).unwrap().outcome(), (description.into(), state), "{line}");
        }
    }

    #[test]
    fn what_only_resembles_tap_is_not() {
        for line in ["okay", "ok: 1", "not okay", "1..", "1..2 files", "2..3", "Bail oué"] {
            assert_eq!(Line::parse(line), Line::Other, "{line}");
        }
        assert_eq!(Line::parse("1..0 # SKIP all"), Line::Plan(0));
        assert_eq!(Line::parse("1..99999999999999999999999"), Line::Plan(usize::MAX));
    }
}
