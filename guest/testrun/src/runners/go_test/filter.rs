//! `-run` and `-skip`, as far as they choose among the top-level tests.

use regex::Regex;

use super::arguments::Arguments;

pub struct Filter {
    run: Vec<(Regex, bool)>,
    skip: Vec<(Regex, bool)>,
}

impl Filter {
    /// `None` for an expression that only Go reads.
    pub fn of(arguments: &Arguments) -> Option<Self> {
        let read =
            |flag| arguments.value(flag).filter(|it| !it.is_empty()).map_or(Some(Vec::new()), alternatives);
        Some(Self { run: read("-run")?, skip: read("-skip")? })
    }

    pub fn selects(&self, name: &str) -> bool {
        let skipped = self.skip.iter().find(|(top, _)| top.is_match(name));
        (self.run.is_empty() || self.run.iter().any(|(top, _)| top.is_match(name)))
            && skipped.is_none_or(|(_, goes_deeper)| *goes_deeper)
    }
}

/// The first level of each alternative, and whether it has more. Go splits at `|` and `/` outside any bracket.
fn alternatives(pattern: &str) -> Option<Vec<(Regex, bool)>> {
    let mut parts = vec![(String::new(), false)];
    let (mut squares, mut rounds, mut is_escaped) = (0, 0, false);
    for character in pattern.chars() {
        let is_outside = squares == 0 && rounds == 0;
        match character {
            _ if std::mem::take(&mut is_escaped) => {}
            '\\' => is_escaped = true,
            '[' => squares += 1,
            ']' => squares = 0.max(squares - 1),
            '(' if squares == 0 => rounds += 1,
            ')' if squares == 0 => rounds -= 1,
            '/' if is_outside => parts.last_mut()?.1 = true,
            '|' if is_outside => {
                parts.push((String::new(), false));
                continue;
            }
            _ => {}
        }
        if let Some((top, false)) = parts.last_mut() {
            top.push(character);
        }
    }
    parts.into_iter().map(|(top, goes_deeper)| Some((Regex::new(&top).ok()?, goes_deeper))).collect()
}

#[cfg(test)]
mod tests {
    use probate_protocol::testrun::request::Request;

    use super::*;

    fn typed(line: &str) -> Arguments {
        Arguments::of(&Request { arguments: line.split(' ').map(Into::into).collect(), ..Request::default() })
    }

    #[test]
    fn a_filter_is_read_one_level_deep() {
        let filter = Filter::of(&typed("-run=^Test(A|B)$/x|C|D -skip=B/y|[/C]")).unwrap();
        let chosen = ["TestA", "TestB", "TestC", "TestD", "TestE"].map(|name| filter.selects(name));
        assert_eq!(chosen, [true, true, false, true, false]);
    }
}
