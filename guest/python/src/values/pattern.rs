//! The edits of a regular expression in the syntax of Python's `re`. Most make it accept a little more, or a little
//! less, and all leave it valid. It may be only a piece of one, so whatever is not understood is passed over.

use std::ops::Range;

use super::{literal::FIELD, pattern_uses::Use};

pub type Edits = Vec<(Range<usize>, String)>;

pub fn edits(pattern: &[char], used: Use) -> Edits {
    let groups = vec![Group::default()];
    let mut reader = Reader { pattern, used, at: 0, groups, follows_a_letter: false, edits: Vec::new() };
    while reader.at < pattern.len() {
        reader.step();
    }
    while !reader.groups.is_empty() {
        reader.close(pattern.len());
    }
    reader.edits.sort_by_key(|(at, _)| at.start);
    reader.edits
}

#[derive(Default)]
struct Group {
    /// Where its content begins.
    start: usize,
    bars: Vec<usize>,
    /// It is a look behind, or within one, and so its width must stay fixed.
    is_fixed: bool,
}

struct Reader<'a> {
    pattern: &'a [char],
    used: Use,
    at: usize,
    groups: Vec<Group>,
    follows_a_letter: bool,
    edits: Edits,
}

impl Reader<'_> {
    fn peek(&self, ahead: usize) -> Option<char> {
        self.pattern.get(self.at + ahead).copied()
    }

    /// How many characters lie ahead, up to and with the first of `ends`.
    fn through(&self, ends: &str) -> usize {
        let rest = &self.pattern[self.at..];
        rest.iter().position(|it| ends.contains(*it)).map_or(rest.len(), |end| end + 1)
    }

    /// Moves past `len` characters, for which each of `others` is a mutant.
    fn take<T: Into<String>>(&mut self, len: usize, others: impl IntoIterator<Item = T>) {
        let at = self.at..self.pattern.len().min(self.at + len);
        self.at = at.end;
        self.edits.extend(others.into_iter().map(|new| (at.clone(), new.into())));
    }

    fn pass(&mut self, len: usize) {
        self.take(len, None::<String>);
    }

    fn is_fixed(&self) -> bool {
        self.groups.last().is_some_and(|it| it.is_fixed)
    }

    fn step(&mut self) {
        let (first, follows_a_letter) = (self.pattern[self.at], self.follows_a_letter);
        self.follows_a_letter = first.is_alphanumeric();
        match first {
            _ if self.used.is_verbose && first.is_whitespace() => self.pass(1),
            '#' if self.used.is_verbose => self.pass(self.through("\n")),
            '\\' => self.escape(),
            '[' => self.set(),
            '(' => self.open(),
            ')' => {
                if self.groups.len() > 1 {
                    self.close(self.at);
                }
                self.pass(1);
            }
            '|' => {
                self.groups.last_mut().into_iter().for_each(|group| group.bars.push(self.at));
                self.pass(1);
            }
            '^' => self.anchor(1, self.used.starts_anchored),
            '$' => self.anchor(1, self.used.ends_anchored),
            '?' => self.repeat(1, vec!["".into(), "*".into()]),
            '*' => self.repeat(1, vec!["+".into()]),
            '+' => self.repeat(1, vec!["*".into()]),
            '{' => self.count(),
            '.' => self.take(1, [r"\w"]),
            // One mutant is enough for a word.
            _ => self.take(1, (!(follows_a_letter && first.is_alphanumeric())).then_some(".")),
        }
    }

    fn anchor(&mut self, len: usize, is_implied: bool) {
        self.take(len, (!is_implied || self.groups.len() > 1).then_some(""));
    }

    fn escape_len(&self) -> usize {
        let digits = self.pattern[self.at + 1..].iter().take(3).take_while(|it| it.is_ascii_digit()).count();
        match self.peek(1) {
            Some('x') => 4,
            Some('u') => 6,
            Some('U') => 10,
            Some('N' | 'p' | 'P') if self.peek(2) == Some('{') => self.through("}"),
            _ => 1 + digits.max(1),
        }
    }

    fn escape(&mut self) {
        let others: &[&str] = match self.peek(1) {
            Some('A') => return self.anchor(2, self.used.starts_anchored),
            Some('Z' | 'z') => return self.anchor(2, self.used.ends_anchored),
            Some('b' | 'B') => &[""],
            Some('d') => &[r"\w", "[1-9]"],
            Some('w') => &[r"\S", "[a-z]"],
            Some('s' | 'D' | 'S' | 'W') => &["."],
            Some(other) if other.is_ascii_punctuation() => &["."],
            _ => &[],
        };
        self.take(self.escape_len(), others.iter().copied());
    }

    fn repeat(&mut self, len: usize, mut others: Vec<String>) {
        let is_modified = matches!(self.peek(len), Some('?' | '+'));
        others.retain(|new| self.at > 0 && !self.is_fixed() && !(is_modified && new.is_empty()));
        self.take(len, others);
        self.pass(is_modified.into());
    }

    fn count(&mut self) {
        let is_within = |it: &&char| it.is_ascii_digit() || matches!(**it, ',' | FIELD);
        let within: String = self.pattern[self.at + 1..].iter().take_while(is_within).collect();
        if within.contains(FIELD) {
            return self.pass(within.chars().count() + 2);
        }
        let (low, high) = within.split_once(',').unwrap_or((&within, &within));
        let number = |text: &str| if text.is_empty() { Ok(None) } else { text.parse::<u32>().map(Some) };
        let is_closed = !within.is_empty() && self.peek(within.len() + 1) == Some('}');
        let (true, Ok(low), Ok(high)) = (is_closed, number(low), number(high)) else { return self.pass(1) };
        let (low, high) = (i64::from(low.unwrap_or(0)), high.map(i64::from));
        let mut bounds = vec![(low - 1, high), (low + 1, high)];
        bounds.extend(high.into_iter().flat_map(|high| [(low, Some(high - 1)), (low, Some(high + 1))]));
        bounds.retain(|&(low, high)| low >= 0 && high.is_none_or(|high| low <= high));
        let written = |(low, high): (i64, Option<i64>)| {
            format!("{{{low},{}}}", high.map(|it| it.to_string()).unwrap_or_default())
        };
        self.repeat(within.len() + 2, bounds.into_iter().map(written).collect());
    }

    fn set(&mut self) {
        let (start, first_edit) = (self.at, self.edits.len());
        self.pass(1 + usize::from(self.peek(1) == Some('^')));
        let mut members = 0;
        while let Some(first) = self.peek(0).filter(|it| *it != ']' || members == 0) {
            let len = |this: &Self| if this.peek(0) == Some('\\') { this.escape_len() } else { 1 };
            let is_range =
                self.peek(len(self)) == Some('-') && self.peek(len(self) + 1).is_some_and(|it| it != ']');
            members += 1;
            if is_range {
                let last =
                    self.peek(2).filter(|last| first.is_ascii_alphanumeric() && last.is_ascii_alphanumeric());
                let inner = last.filter(|last| first < *last).map(|last| (first as u8 + 1, last as u8 - 1));
                let inner =
                    inner.filter(|(low, high)| low.is_ascii_alphanumeric() && high.is_ascii_alphanumeric());
                self.take(len(self), inner.map(|(low, _)| char::from(low)));
                self.pass(1);
                self.take(len(self), inner.map(|(_, high)| char::from(high)));
            } else {
                let next = self.peek(len(self));
                let can_go = next != Some('^') && (members > 1 || next != Some(']'));
                self.take(len(self), can_go.then_some(""));
            }
        }
        if self.peek(0).is_none() {
            return self.edits.truncate(first_edit);
        }
        self.pass(1);
        self.edits.push((start..self.at, ".".into()));
    }

    fn open(&mut self) {
        let mut is_fixed = self.is_fixed();
        self.pass(1);
        if self.peek(0) == Some('?') {
            self.pass(1);
            if self.peek(0) == Some('<') && matches!(self.peek(1), Some('=' | '!')) {
                is_fixed = true;
                self.pass(1);
            }
            match (self.peek(0), self.peek(1)) {
                (Some('='), _) => self.take(1, ["!"]),
                (Some('!'), _) => self.take(1, ["="]),
                (Some('#'), _) | (Some('P'), Some('=')) => return self.pass(self.through(")")),
                (Some('P' | '<' | '>'), _) => self.pass(self.through(">")),
                (Some('('), _) => self.pass(self.through(")")),
                _ => {
                    let flags = &self.pattern[self.at..self.at + self.through(":)")];
                    self.used.is_verbose |= flags.iter().take_while(|it| **it != '-').any(|it| *it == 'x');
                    self.pass(flags.len());
                    if flags.last() == Some(&')') {
                        return self.groups.last_mut().into_iter().for_each(|group| group.start = self.at);
                    }
                }
            }
        }
        self.groups.push(Group { start: self.at, bars: Vec::new(), is_fixed });
    }

    /// Each alternative can go, with one of its bars, unless later groups would then have other numbers.
    fn close(&mut self, end: usize) {
        let Some(Group { start, bars, .. }) = self.groups.pop() else { return };
        let first = bars.first().map(|bar| start..bar + 1);
        let others = bars.iter().zip(bars.iter().skip(1).chain([&end])).map(|(&bar, &next)| bar..next);
        let has_no_group =
            |at: &Range<usize>| self.pattern.get(at.clone()).is_some_and(|it| !it.contains(&'('));
        let dropped = first.into_iter().chain(others).filter(|at| !at.is_empty() && has_no_group(at));
        self.edits.extend(dropped.map(|at| (at, String::new())));
    }
}
