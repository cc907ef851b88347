//! Which test of one run is which test of another.

use std::{borrow::Cow, collections::HashMap};

use super::seen::Test;

/// The parts of a test's identity.
pub struct Name<'a> {
    /// All but its file, module or package.
    pub title: &'a str,
    /// Its function's name, or its innermost title.
    pub own: &'a str,
    /// The whole identity but for its parameters or its subtest, and that rest.
    pub family: &'a str,
    pub case: &'a str,
}

pub fn is_javascript(runner: &str) -> bool {
    matches!(runner, "jest" | "vitest" | "mocha" | "node-test" | "bun-test" | "deno-test")
}

impl<'a> Name<'a> {
    pub fn of(runner: &str, id: &'a str) -> Self {
        let numbered = id.rsplit_once(" #").filter(|(_, number)| number.parse::<u32>().is_ok());
        let id = numbered.map_or(id, |(shared, _)| shared);
        let after = |text: &'a str, mark: &str| text.split_once(mark).map_or(text, |(_, rest)| rest);
        let last = |text: &'a str, mark: &str| text.rsplit(mark).next().unwrap_or(text);
        let (title, ends): (_, &[char]) = match runner {
            "go-test" => (after(id, "::"), &['/']),
            "maven-surefire" | "gradle-junit" | "junit-platform" | "junit4" | "kotlin-test" | "testng" => {
                (after(id, "#"), &['[', '(', '{'])
            }
            "kotest" => (after(id, "#"), &[]),
            "cargo-test" if id.contains(" - ") => (after(id, " - "), &[]),
            "cargo-test" | "nextest" => (last(id, "::"), &[]),
            "unittest" => (last(id, "."), &[]),
            "pytest" => (after(id, "::"), &['[']),
            _ => (after(id, "::"), &[]),
        };
        let (plain, case) = title.split_at(title.find(ends).unwrap_or(title.len()));
        let own = last(plain, if is_javascript(runner) { " > " } else { "::" });
        Self { title, own, family: &id[..id.len() - case.len()], case }
    }
}

/// For each test of `before`, its place in `after`. Each step pairs some that are still alone.
pub struct Pairing<'a> {
    runner: &'a str,
    before: &'a [Test],
    after: &'a [Test],
    pub places: Vec<Option<usize>>,
    pub is_taken: Vec<bool>,
}

impl<'a> Pairing<'a> {
    pub fn by_identity(runner: &'a str, before: &'a [Test], after: &'a [Test]) -> Self {
        let alone = Self {
            runner,
            before,
            after,
            places: vec![None; before.len()],
            is_taken: vec![false; after.len()],
        };
        alone.by(|_, test| Some(test.id.as_str().into()), |test| test.id.as_str().into())
    }

    /// For two runs of the same test files, in which an identity may hold a value of the code or of the moment.
    pub fn of_same_tests(runner: &'a str, before: &'a [Test], after: &'a [Test]) -> Self {
        Self::by_identity(runner, before, after).by_family(|_| true).by_move().by_file(|_| true)
    }

    /// Those with one key are paired in their order.
    pub fn by(
        mut self,
        earlier: impl Fn(usize, &'a Test) -> Option<Cow<'a, str>>,
        later: impl Fn(&'a Test) -> Cow<'a, str>,
    ) -> Self {
        if self.places.iter().all(Option::is_some) {
            return self;
        }
        // The first that is free with each key, and the next after each.
        let (mut first, mut next) = (HashMap::with_capacity(self.after.len()), vec![None; self.after.len()]);
        for (at, test) in self.after.iter().enumerate().rev().filter(|(at, _)| !self.is_taken[*at]) {
            next[at] = first.insert(later(test), Some(at)).flatten();
        }
        for (at, test) in self.before.iter().enumerate() {
            let free = self.places[at].is_none().then(|| first.get_mut(&earlier(at, test)?)).flatten();
            if let Some(free) = free
                && let Some(place) = *free
            {
                (*free, self.places[at], self.is_taken[place]) = (next[place], Some(place), true);
            }
        }
        self
    }

    fn by_key(self, may: impl Fn(usize) -> bool, key: impl Fn(&'a Test) -> Cow<'a, str>) -> Self {
        self.by(|at, test| may(at).then(|| key(test)), &key)
    }

    /// The same title in another file, or the same name under other titles in its file.
    pub fn by_move(self) -> Self {
        let runner = self.runner;
        let name = move |test: &'a Test| Name::of(runner, &test.id);
        let in_file = |test: &'a Test| format!("{}\0{}{}", test.file, name(test).own, name(test).case).into();
        self.by_key(|_| true, in_file).by_key(|_| true, |test| name(test).title.into())
    }

    /// pytest names a value that it cannot print by its row, as in `items5`, so a new row renumbers those below it.
    pub fn by_values(self) -> Self {
        let runner = self.runner;
        let unnumbered = |test: &'a Test| {
            let name = Name::of(runner, &test.id);
            let plain = |value: &'a str| match value.trim_end_matches(|it: char| it.is_ascii_digit()) {
                start if start.ends_with(|it: char| it.is_alphabetic() || it == '_') => start,
                _ => value,
            };
            let values: Vec<&str> = name.case.split(['-', ']']).map(plain).collect();
            format!("{}{}", name.family, values.join("-")).into()
        };
        self.by_key(|_| runner == "pytest", unnumbered)
    }

    /// Another case of the same test, or another number in its name.
    pub fn by_family(self, may: impl Fn(usize) -> bool) -> Self {
        let runner = self.runner;
        let family = |test: &'a Test| Name::of(runner, &test.id).family;
        let has_cases =
            |test: &'a Test| format!("{}{}", family(test), Name::of(runner, &test.id).case.is_empty()).into();
        let without_numbers = |test: &'a Test| test.id.replace(|it: char| it.is_ascii_digit(), "").into();
        self.by_key(&may, has_cases).by_key(|at| is_javascript(runner) && may(at), without_numbers)
    }

    pub fn by_file(self, may: impl Fn(usize) -> bool) -> Self {
        let before = self.before;
        self.by_key(|at| !before[at].file.is_empty() && may(at), |test| test.file.as_str().into())
    }

    pub fn twin(&self, at: usize) -> Option<&'a Test> {
        self.places[at].map(|place| &self.after[place])
    }

    /// Those of `after` that have no twin.
    pub fn others(&self) -> impl Iterator<Item = (usize, &'a Test)> {
        self.after.iter().enumerate().filter(|(at, _)| !self.is_taken[*at])
    }
}
