//! The text of each test in a changed file, which shows which were edited, and which were only renamed.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use probate_protocol::{Sha256, testrun::comparison::Move};

use super::{
    changed::Changed,
    host::join,
    pairing::{Name, Pairing, is_javascript},
    seen::{Seen, Test},
    source::{Language, has_word, meanings},
    titles,
};

/// How far below the line that a runner gives a test's name may be, after its decorators.
const MAX_DECORATION: usize = 200;

struct Source<'a> {
    lines: Vec<&'a str>,
    meanings: Vec<Vec<u8>>,
}

struct Side<'a> {
    runner: &'a str,
    folder: &'a str,
    sources: HashMap<&'a str, Source<'a>>,
    known: HashMap<&'a str, Option<Sha256>>,
}

impl<'a> Side<'a> {
    fn new(
        run: &'a Seen,
        folder: &'a str,
        files: &'a [Changed],
        text: fn(&Changed) -> &Option<String>,
    ) -> Self {
        let source = |it: &'a Changed| {
            let (text, language) = (text(it).as_deref()?, Language::of(&it.file.path));
            Some((
                &*it.file.path,
                Source { lines: text.lines().collect(), meanings: meanings(text, language) },
            ))
        };
        let holds_tests: BTreeSet<String> = run.tests().iter().map(|it| join(folder, &it.file)).collect();
        let sources =
            files.iter().filter(|it| holds_tests.contains(&it.file.path)).filter_map(source).collect();
        Self { runner: &run.runner, folder, sources, known: HashMap::new() }
    }

    /// The digest of what it says but for its name. Nothing if its file is as it was, or it cannot be found.
    fn body(&mut self, test: &'a Test) -> Option<Sha256> {
        let (name, source) =
            (Name::of(self.runner, &test.id), self.sources.get(&*join(self.folder, &test.file))?);
        *self
            .known
            .entry(name.family)
            .or_insert_with(|| source.body(name.own, test.line, is_javascript(self.runner)))
    }
}

impl Source<'_> {
    fn body(&self, name: &str, line: Option<u32>, may_be_computed: bool) -> Option<Sha256> {
        let from = line.map_or(0, |it| (it as usize).saturating_sub(1));
        let reach = if line.is_some() { MAX_DECORATION } else { usize::MAX };
        let means = |at: &usize| self.meanings.get(*at).is_some_and(|it| !it.is_empty());
        let mut following = (from..self.lines.len()).take(reach).filter(means);
        let own_line =
            self.lines.get(from).filter(|it| may_be_computed && line.is_some() && !has_word(it, name));
        let (named, unnamed) = match own_line.and_then(|it| titles::without_words(it, name)) {
            Some(unnamed) => (from, unnamed),
            None => {
                let at = following.find(|at| !name.is_empty() && has_word(self.lines[*at], name))?;
                (at, self.lines[at].replacen(name, "", 1))
            }
        };
        let indentation = |at: usize| self.lines[at].len() - self.lines[at].trim_start().len();
        let is_within = |at: &usize| {
            indentation(*at) > indentation(named)
                || indentation(*at) == indentation(named)
                    && self.lines[*at].trim_start().starts_with([')', '}', '{'])
        };
        let after = (named + 1..self.lines.len()).filter(means).take_while(is_within);
        let before = (from..named).filter(|_| line.is_some());
        let mut text: Vec<u8> = unnamed.split_whitespace().collect::<String>().into();
        before.chain(after).for_each(|at| text.extend(self.meanings[at].trim_ascii()));
        Some(Sha256::of(&text))
    }
}

pub struct Edits {
    /// Each by its identity without its parameters.
    pub renamed: Vec<Move>,
    /// Places among the head's tests.
    pub edited: BTreeSet<usize>,
}

pub fn compare(base: &Seen, head: &Seen, folder: &str, files: &[Changed]) -> Edits {
    let (mut before, mut after) =
        (Side::new(base, folder, files, |it| &it.base), Side::new(head, folder, files, |it| &it.head));
    let pairing = Pairing::by_identity(&head.runner, base.tests(), head.tests()).by_move();
    let family = |test| Name::of(&head.runner, test).family;
    let mut waiting: BTreeMap<Sha256, BTreeSet<&str>> = BTreeMap::new();
    for (_, test) in pairing.others() {
        if let Some(body) = after.body(test) {
            waiting.entry(body).or_default().insert(family(&test.id));
        }
    }
    let (mut renamed, mut edited) = (BTreeMap::new(), BTreeSet::new());
    for (test, place) in base.tests().iter().zip(&pairing.places) {
        match (before.body(test), place) {
            (body, Some(place)) if body != after.body(&head.tests()[*place]) => edited.extend([*place]),
            (Some(body), None) if !renamed.contains_key(family(&test.id)) => {
                renamed.extend(
                    waiting.get_mut(&body).and_then(BTreeSet::pop_first).map(|to| (family(&test.id), to)),
                );
            }
            _ => {}
        }
    }
    let renamed = renamed.into_iter().filter(|(from, to)| from != to);
    Edits { renamed: renamed.map(|(from, to)| Move { from: from.into(), to: to.into() }).collect(), edited }
}
