//! Draws texts from a regular expression: ones that match it, and ones that only just fail to.

use std::ops::Range;

use regex::{Regex, RegexBuilder};
use regex_syntax::hir::{Class, Hir, HirKind};

pub use super::dialect::flag;
use super::{
    characters::{AWKWARD, lookalikes},
    dialect::translate,
    input::Text,
    matching,
    random::Random,
};

/// Nested counts multiply, so a draw has to stop somewhere.
const MAX_CHARS: usize = 6000;
const MAX_PARTS: usize = 50_000;
const MAX_VISITS: usize = 4 * MAX_PARTS;
/// Each takes kilobytes once it is parsed.
const MAX_UNICODE_CLASSES: usize = 128;

pub struct Pattern(Hir);

/// A pattern of the operator's, which decides.
pub struct Rule {
    pub pattern: Pattern,
    /// Absent where the pattern looks around.
    regex: Option<Regex>,
    is_whole: bool,
    pub ignores_case: bool,
}

impl Rule {
    pub fn new(written: &str, flags: u32, is_whole: bool) -> Result<Self, String> {
        let translated = translate(written, flags);
        if let Some(what) = translated.lost {
            return Err(format!("a rule's pattern cannot hold {what}"));
        }
        let hir = regex_syntax::parse(&translated.text).map_err(|error| match error {
            regex_syntax::Error::Parse(error) => format!("not a regular expression: {}", error.kind()),
            regex_syntax::Error::Translate(error) => format!("not a regular expression: {}", error.kind()),
            _ => "not a regular expression".into(),
        })?;
        let text = if is_whole { format!(r"\A(?:{})\z", translated.text) } else { translated.text };
        // One that is too large to compile is matched the slow way.
        let regex =
            (!translated.looks_around).then(|| RegexBuilder::new(&text).size_limit(1 << 20).build().ok());
        Ok(Self {
            pattern: Pattern(hir),
            regex: regex.flatten(),
            is_whole,
            ignores_case: translated.ignores_case,
        })
    }

    pub fn matches(&self, text: &str) -> bool {
        if let Some(regex) = &self.regex {
            return regex.is_match(text);
        }
        let text: Text = text.chars().collect();
        let starts = (0..=if self.is_whole { 0 } else { text.len() }).collect();
        let ends = matching::ends(&self.pattern.0, &text, starts);
        if self.is_whole { ends.contains(&text.len()) } else { !ends.is_empty() }
    }
}

impl Pattern {
    /// One of the bundle's own, as far as it can be read.
    pub fn of_bundle(written: &str, flags: u32) -> Option<Self> {
        let is_small =
            |text: &String| text.matches(r"\p").count() + text.matches(r"\P").count() <= MAX_UNICODE_CLASSES;
        let text = [flags, flags | flag::ASCII]
            .into_iter()
            .map(|flags| translate(written, flags).text)
            .find(is_small)?;
        regex_syntax::parse(&text).ok().map(Self)
    }

    /// It matches, unless an anchor or a look-around is in the way.
    pub fn sample(&self, random: &mut Random) -> Text {
        self.draw(random, None).text
    }

    /// One part is drawn wrongly: a count just outside its bounds, or a character beside its class.
    pub fn near_miss(&self, random: &mut Random) -> Text {
        let parts = self.draw(random, None).parts;
        let fault = random.below(parts);
        self.draw(random, Some(fault)).text
    }

    /// A text, and a part of it that a repetition drew in one turn.
    pub fn repeatable(&self, random: &mut Random) -> Option<(Text, Range<usize>)> {
        let Drawing { text, turns, random, .. } = self.draw(random, None);
        Some((text, random.pick(&turns)?.clone()))
    }

    fn draw<'a>(&self, random: &'a mut Random, fault: Option<usize>) -> Drawing<'a> {
        let (extra, oddness) = (random.among([1, 2, 2, 4, 4, 8, 24]), random.among([4, 40, 1000, 1000]));
        let mut drawing = Drawing {
            random,
            text: Vec::new(),
            turns: Vec::new(),
            parts: 0,
            visits: 0,
            fault,
            extra,
            oddness,
        };
        drawing.add(&self.0);
        drawing
    }
}

struct Drawing<'a> {
    random: &'a mut Random,
    text: Text,
    turns: Vec<Range<usize>>,
    parts: usize,
    /// Of any node, even one that draws nothing.
    visits: usize,
    /// The number of the part to draw wrongly.
    fault: Option<usize>,
    /// How far above its least a repetition usually goes.
    extra: usize,
    /// One character in this many is drawn from beyond ASCII, where its class has any.
    oddness: usize,
}

impl Drawing<'_> {
    fn is_faulty(&mut self) -> bool {
        self.parts += 1;
        self.fault == Some(self.parts - 1)
    }

    fn is_full(&self) -> bool {
        self.text.len() > MAX_CHARS || self.parts > MAX_PARTS || self.visits > MAX_VISITS
    }

    fn add(&mut self, hir: &Hir) {
        self.visits += 1;
        match hir.kind() {
            HirKind::Empty | HirKind::Look(_) => {}
            HirKind::Literal(it) => {
                String::from_utf8_lossy(&it.0).chars().for_each(|c| self.one_of(&[(c, c)]))
            }
            HirKind::Class(Class::Unicode(class)) => {
                // A large class is scanned for every character, so only some of its ranges take part.
                let ranges = class.ranges().iter().take(24).chain(self.random.pick(class.ranges()));
                self.one_of(&ranges.map(|it| (it.start(), it.end())).collect::<Vec<_>>());
            }
            HirKind::Class(Class::Bytes(class)) => {
                self.one_of(&class.iter().map(|it| (it.start().into(), it.end().into())).collect::<Vec<_>>());
            }
            HirKind::Capture(group) if group.name.is_some() => {}
            HirKind::Capture(group) => self.add(&group.sub),
            HirKind::Concat(parts) => parts.iter().for_each(|part| self.add(part)),
            HirKind::Alternation(ways) => self.random.pick(ways).into_iter().for_each(|way| self.add(way)),
            HirKind::Repetition(it) => {
                let (least, most) = (it.min as usize, it.max.map(|most| most as usize));
                let count = match (self.is_faulty(), most) {
                    (true, Some(most)) if least == 0 || self.random.one_in(2) => most.saturating_add(1),
                    (true, None) if least == 0 || self.random.one_in(2) => least + self.random.small(300),
                    (true, _) => least - 1,
                    (false, Some(most)) if self.random.one_in(6) => most,
                    (false, Some(most)) if self.random.one_in(6) => {
                        self.random.between(least, most.min(MAX_CHARS))
                    }
                    (false, _) => self
                        .random
                        .between(least, least.saturating_add(self.extra).min(most.unwrap_or(usize::MAX))),
                };
                for _ in 0..count.min(MAX_CHARS) {
                    if self.is_full() {
                        break;
                    }
                    let start = self.text.len();
                    self.add(&it.sub);
                    if self.text.len() > start && most.is_none_or(|most| most > 8) {
                        self.turns.push(start..self.text.len());
                    }
                }
            }
        }
    }

    fn one_of(&mut self, ranges: &[(char, char)]) {
        let is_faulty = self.is_faulty();
        let random = &mut *self.random;
        let is_member = |c: &char| ranges.iter().any(|(low, high)| (low..=high).contains(&c));
        let printable: Vec<_> = ranges
            .iter()
            .map(|&(low, high)| (low.max(' '), high.min('~')))
            .filter(|(low, high)| low <= high)
            .collect();
        let is_odd = printable.is_empty() || random.one_in(self.oddness);
        let Some(&(low, high)) = random.pick(if is_odd { ranges } else { &printable }) else { return };
        let (low, high) = (low as usize, high as usize);
        let code = if random.one_in(4) { random.among([low, high]) } else { random.between(low, high) };
        let awkward = Some(random.among(AWKWARD)).filter(|c| is_odd && is_member(c));
        let member = awkward.or(char::from_u32(code as u32)).unwrap_or('\u{e000}');
        self.text.extend(match is_faulty.then(|| random.below(5)) {
            None => Some(member),
            Some(0) => char::from_u32(random.among([low.saturating_sub(1), high + 1]) as u32),
            Some(1) => random.pick(&lookalikes(member)).copied(),
            Some(2) => Some(random.among(AWKWARD)),
            Some(3) => Some(char::from(random.between(32, 126) as u8)),
            Some(_) => None,
        });
    }
}

#[cfg(test)]
mod tests {
    use super::{Random, Rule};

    #[test]
    fn a_rule_means_what_it_would_in_python() {
        for (pattern, matching, other) in [
            (r"a{,2}\Z", "aa", "aaa"),
            (r"[]a&&[-]+", "]&[-", "b"),
            (r"[+--]\<{x}", ",<{x}", ".<{x}"),
            (r"(?x) a \  [ ] # b", "a  ", "a  b"),
            (r"\w\s", "²\u{1c}", "\u{301} "),
            (r"(?a)\d", "3", "\u{663}"),
            (r"a$", "a", "a\n"),
            (r"(?=.*\d)(?!x)[a-z\d]{3,}(?<!0)", "ab1", "xb1"),
            (r"(?P<n>\x41\u00e9\0)+?", "Aé\0", ""),
        ] {
            let rule = Rule::new(pattern, 0, true).unwrap();
            assert!(rule.matches(matching) && !rule.matches(other), "{pattern}");
        }
        assert!([r"(a)\1", "(a", "a*+", "[b-a]"].iter().all(|it| Rule::new(it, 0, true).is_err()));
    }

    #[test]
    fn samples_match_and_most_near_misses_do_not() {
        let rule = Rule::new(r"[a-z]{2,5}(-\d{3}|\.[^.\s]){1,2}", 0, true).unwrap();
        let random = &mut Random::new(&"1".parse().unwrap(), "");
        let matches = |text: Vec<char>| rule.matches(&String::from_iter(text));
        assert!((0..500).all(|_| matches(rule.pattern.sample(random))));
        assert!((0..500).filter(|_| !matches(rule.pattern.near_miss(random))).count() > 250);
    }
}
