//! Matches a pattern that looks around, which the `regex` crate cannot. It follows every way at once, and never backtracks.

use std::collections::BTreeSet;

use regex_syntax::hir::{Class, Hir, HirKind, Look};

type Places = BTreeSet<usize>;

/// Where a match that begins at one of `starts` can end.
pub fn ends(hir: &Hir, text: &[char], starts: Places) -> Places {
    if starts.is_empty() {
        return starts;
    }
    let past = |test: &dyn Fn(char) -> bool| {
        starts.iter().filter(|&&at| text.get(at).is_some_and(|&c| test(c))).map(|at| at + 1).collect()
    };
    match hir.kind() {
        HirKind::Empty => starts,
        HirKind::Literal(literal) => {
            let literal: Vec<char> = String::from_utf8_lossy(&literal.0).chars().collect();
            starts
                .iter()
                .filter(|&&at| text[at..].starts_with(&literal))
                .map(|at| at + literal.len())
                .collect()
        }
        HirKind::Class(Class::Unicode(class)) => past(&|c| {
            let next = class.ranges().partition_point(|range| range.end() < c);
            class.ranges().get(next).is_some_and(|range| range.start() <= c)
        }),
        HirKind::Class(Class::Bytes(class)) => {
            past(&|c| class.iter().any(|range| (char::from(range.start())..=range.end().into()).contains(&c)))
        }
        HirKind::Look(look) => starts.into_iter().filter(|&at| holds(*look, text, at)).collect(),
        HirKind::Concat(parts) => parts.iter().fold(starts, |places, part| ends(part, text, places)),
        HirKind::Alternation(ways) => ways.iter().flat_map(|way| ends(way, text, starts.clone())).collect(),
        HirKind::Repetition(it) => {
            let least = (it.min as usize).min(text.len() + 1);
            let mut fresh = (0..least).fold(starts, |places, _| ends(&it.sub, text, places));
            let (mut all, mut count) = (fresh.clone(), it.min);
            while !fresh.is_empty() && it.max.is_none_or(|most| count < most) {
                fresh = ends(&it.sub, text, fresh);
                fresh.retain(|&at| all.insert(at));
                count += 1;
            }
            all
        }
        HirKind::Capture(group) => {
            let Some(name) = &group.name else { return ends(&group.sub, text, starts) };
            let behind = name.contains("behind").then(|| ends(&group.sub, text, (0..=text.len()).collect()));
            let is_there = |at: usize| match &behind {
                Some(behind) => behind.contains(&at),
                None => !ends(&group.sub, text, [at].into()).is_empty(),
            };
            starts.into_iter().filter(|&at| is_there(at) != name.contains("not")).collect()
        }
    }
}

fn holds(look: Look, text: &[char], at: usize) -> bool {
    let (before, after) = (text[..at].last(), text.get(at));
    let is_word = |c: Option<&char>| c.is_some_and(|&c| c == '_' || c.is_alphanumeric());
    match look {
        Look::Start => before.is_none(),
        Look::End => after.is_none(),
        Look::StartLF | Look::StartCRLF => before.is_none_or(|&c| c == '\n'),
        Look::EndLF | Look::EndCRLF => after.is_none_or(|&c| c == '\n'),
        Look::WordAsciiNegate | Look::WordUnicodeNegate => is_word(before) == is_word(after),
        _ => is_word(before) != is_word(after),
    }
}
