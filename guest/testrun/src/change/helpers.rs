//! Fixtures and helpers that no convention shows: files that tests name, and no code does.

use std::collections::{BTreeSet, HashMap};

use probate_protocol::testrun::Answer;

use super::{
    conventions::{self, helps_tests, is_source, may_help_tests, often_helps_tests, stem},
    doubts::asserts,
    git::{self, Checkout},
    graft,
    host::{Host, beneath, parent},
    source::{Language, Span, extension, has_word, masked, spans},
};
use crate::command::file_name;

const FRAMEWORKS: [&str; 10] = [
    "import pytest",
    "from pytest ",
    "import unittest",
    "from unittest",
    "node:test",
    "'vitest'",
    "\"vitest\"",
    "'chai'",
    "@jest/globals",
    "\"testing\"",
];

pub struct Candidate<'a> {
    pub path: &'a str,
    /// The same from the suite's folder.
    pub name: &'a str,
    pub text: &'a str,
    pub is_new: bool,
    /// See [`stands_apart`](super::doubts::stands_apart).
    pub stands_apart: bool,
    /// What it is if nothing names it.
    pub presumed: Guess,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Guess {
    Code,
    Helper,
    /// It may as well be what is tested.
    Either,
    /// It looks like code, and no code uses it.
    LikelyCode,
}

impl Candidate<'_> {
    /// What it is if only tests name it, and the words by which they would, the most telling first.
    fn clues(&self) -> Option<(Guess, Vec<String>)> {
        let (name, folder) = (self.name, file_name(parent(self.name)));
        let is_data = !is_source(name) && extension(name) != "sh";
        let may_be_fixture = is_data
            && (parent(name).split('/').any(helps_tests)
                || name.starts_with("examples/") && !conventions::is_document(name))
            && !conventions::names_dependencies(name);
        if !may_be_fixture
            && (conventions::is_beside_the_code(name) || matches!(extension(name), "" | "sh" | "rs"))
        {
            return None;
        }
        if is_data {
            let above = parent(name).split('/').filter(|it| may_help_tests(it));
            let words = [file_name(name), folder]
                .into_iter()
                .chain(above)
                .filter(|it| !it.is_empty() && *it != "src");
            return Some((Guess::Helper, words.map(Into::into).collect()));
        }
        let is_of_folder = matches!(stem(name), "__init__" | "index") || extension(name) == "go";
        let word = if is_of_folder { folder } else { stem(name) };
        let guess = if self.presumed != Guess::Code {
            self.presumed
        } else if helps_tests(word) || helps_tests(folder) {
            Guess::Helper
        } else if often_helps_tests(word)
            || FRAMEWORKS.iter().any(|it| self.text.contains(it))
            || asserts(self.text) && (may_help_tests(word) || may_help_tests(folder))
        {
            Guess::Either
        } else if self.stands_apart && !is_of_folder {
            let has_logic =
                ["def ", "class ", "lambda", "function", "=>", ") {"].iter().any(|it| self.text.contains(it));
            if has_logic { Guess::LikelyCode } else { Guess::Either }
        } else {
            return None;
        };
        (!word.is_empty()).then(|| (guess, vec![word.into()]))
    }
}

/// A file of the base is judged by what the base says of it, which the change cannot alter.
pub fn guess(
    host: &mut Host,
    checkout: &Checkout,
    candidates: &[Candidate],
    is_test: impl Fn(&str) -> bool,
) -> Answer<Vec<Guess>> {
    let clues: Vec<_> = candidates.iter().map(Candidate::clues).collect();
    let mut guesses: Vec<_> = candidates.iter().map(|it| it.presumed).collect();
    let mut uses = HashMap::new();
    for is_new in [false, true] {
        let own = || (0..candidates.len()).filter(|at| candidates[*at].is_new == is_new);
        let words: BTreeSet<_> =
            own().flat_map(|at| &clues[at]).flat_map(|(_, words)| words.clone()).collect();
        let mentions = git::mentions(host, &Vec::from_iter(words), (!is_new).then_some(&*checkout.commit))?;
        for (at, (guess, words)) in own().filter_map(|at| Some((at, clues[at].as_ref()?))) {
            let path = candidates[at].path;
            for word in words {
                let files = mentions.range((word.clone(), String::new())..).take_while(|it| it.0 == *word);
                let is_its_own = |file: &str| {
                    file == path || file_name(parent(path)) == word && beneath(parent(path), file).is_some()
                };
                let (mut by_tests, mut by_code, mut in_passing) = (false, false, false);
                for (_, file) in files.filter(|it| it.1 != path && (is_test(&it.1) || !is_its_own(&it.1))) {
                    if by_code {
                        break;
                    }
                    if is_test(file) {
                        by_tests = true;
                        // `test_fakes.py` tests `fakes.py`.
                        by_code |= is_source(path) && stem(file).contains(stem(path)) && stem(path).len() > 2;
                        continue;
                    }
                    let includes = extension(file) == extension(path)
                        && Language::of(file) == Language::Markup
                        && extension(file) != "xml";
                    if !is_source(file) && !includes {
                        continue;
                    }
                    let known = uses.entry((file.clone(), word.clone()));
                    match *known.or_insert_with(|| use_in(host, checkout, file, word)) {
                        Use::InItsTests => by_tests = true,
                        _ if conventions::is_beside_the_code(file) => {}
                        Use::InWords | Use::Other if !is_source(path) => in_passing = true,
                        Use::InWords if candidates[at].stands_apart => {}
                        _ => by_code = true,
                    }
                }
                if by_tests || by_code {
                    guesses[at] = match (by_code, in_passing) {
                        (true, _) => Guess::Code,
                        (_, true) => Guess::Either,
                        _ => *guess,
                    };
                    break;
                }
            }
        }
    }
    Ok(guesses)
}

/// How a file of code has a word.
#[derive(Clone, Copy)]
pub enum Use {
    /// Only in Rust's test items.
    InItsTests,
    /// As far as can be told, as a part of a path.
    AsPath,
    /// Only in a comment or a sentence.
    InWords,
    Other,
}

pub fn use_in(host: &mut Host, checkout: &Checkout, file: &str, word: &str) -> Use {
    let language = Language::of(file);
    let Some(text) = checkout.base_text(host, file).filter(|it| language.is_program() && it.contains(word))
    else {
        return Use::AsPath;
    };
    if language == Language::Rust {
        let count = |bytes: &[u8]| memchr::memmem::find_iter(bytes, word).count();
        let in_tests = count(&graft::test_items(&text).concat());
        if in_tests > 0 && in_tests == count(&super::source::meaning(&text, language)) {
            return Use::InItsTests;
        }
    }
    let mut strings =
        spans(&text, language).into_iter().filter(|it| it.0 == Span::Text).filter_map(|it| text.get(it.1));
    let is_path = |string: &str| {
        let is_among_words =
            |at: usize| string[..at].ends_with(' ') || string[at + word.len()..].starts_with(' ');
        string
            .match_indices(word)
            .any(|(at, _)| word.contains('.') || string.starts_with("//go:") || !is_among_words(at))
    };
    if strings.any(is_path) {
        return Use::AsPath;
    }
    let code = masked(&text, language, |_| b' ');
    if has_word(&String::from_utf8_lossy(&code), word) { Use::Other } else { Use::InWords }
}
