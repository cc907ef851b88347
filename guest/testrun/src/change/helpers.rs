//! Fixtures and helpers that no convention shows: files that tests name, and no code does.

use std::collections::BTreeSet;

use probate_protocol::testrun::Answer;

use super::{
    conventions::{self, helps_tests, may_help_tests, stem},
    git::{self, Checkout},
    graft,
    host::{Host, beneath, parent},
    source::{Language, extension},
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
}

#[derive(Clone, Copy, PartialEq)]
pub enum Guess {
    Code,
    Helper,
    /// It may as well be what is tested.
    Either,
}

impl Candidate<'_> {
    /// What it is if only tests name it, and the words by which they would, the most telling first.
    fn clues(&self) -> Option<(Guess, Vec<String>)> {
        let (name, folder) = (self.name, file_name(parent(self.name)));
        if conventions::is_beside_the_code(name) || matches!(extension(name), "" | "sh" | "rs") {
            return None;
        }
        if !Language::of(name).is_program() {
            let above = parent(name).split('/').filter(|it| may_help_tests(it));
            let words = [file_name(name), folder]
                .into_iter()
                .chain(above)
                .filter(|it| !it.is_empty() && *it != "src");
            return Some((Guess::Helper, words.map(Into::into).collect()));
        }
        let is_of_folder = matches!(stem(name), "__init__" | "index") || extension(name) == "go";
        let word = if is_of_folder { folder } else { stem(name) };
        let asserts = self.text.contains("assert") || self.text.contains("expect(");
        let guess = if helps_tests(word) || helps_tests(folder) {
            Guess::Helper
        } else if FRAMEWORKS.iter().any(|it| self.text.contains(it))
            || asserts && (may_help_tests(word) || may_help_tests(folder))
        {
            Guess::Either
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
    let mut guesses = vec![Guess::Code; candidates.len()];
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
                let (mut by_tests, mut by_code) = (false, false);
                for (_, file) in files.filter(|it| is_test(&it.1) || !is_its_own(&it.1)) {
                    // `test_fakes.py` tests `fakes.py`.
                    by_code |= Language::of(path).is_program()
                        && stem(file).contains(stem(path))
                        && is_test(file)
                        && stem(path).len() > 2;
                    if is_test(file)
                        || extension(file) == "rs" && is_only_in_tests(host, checkout, file, word)
                    {
                        by_tests = true;
                    } else {
                        by_code |= Language::of(file).is_program() && !conventions::is_beside_the_code(file);
                    }
                }
                if by_tests || by_code {
                    guesses[at] = if by_code { Guess::Code } else { *guess };
                    break;
                }
            }
        }
    }
    Ok(guesses)
}

fn is_only_in_tests(host: &mut Host, checkout: &Checkout, file: &str, word: &str) -> bool {
    checkout.base_text(host, file).is_some_and(|text| {
        let count = |bytes: &[u8]| memchr::memmem::find_iter(bytes, word).count();
        let in_tests = count(&graft::test_items(&text).concat());
        in_tests > 0 && in_tests == count(&super::source::meaning(&text, Language::Rust))
    })
}
