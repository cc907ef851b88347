//! Reads the run of one binary under `--show-output`, which needs no listing: once no test is running, the harness
//! lists those that passed as it does those that failed. Only an ignored test is known by its result line alone.

use std::collections::{BTreeMap, HashMap};

use super::libtest::{MODES, Summary, summary};
use crate::findings::State;

/// A macro can make several doctests of one name.
type States<'a> = BTreeMap<&'a str, Vec<State>>;

#[derive(Default)]
pub struct Shown<'a> {
    /// Whole only if `fault` is none.
    pub states: States<'a>,
    /// What each test printed, or why it is ignored.
    pub texts: HashMap<&'a str, &'a str>,
    pub filtered: u64,
    pub fault: Option<Fault>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// Nothing shows a harness at all.
    NoStart,
    NoSummary,
    CountsDiffer,
}

/// Rustdoc's run comes in `several_parts`. Elsewhere only the last summary is the harness's.
pub fn read(mut text: &str, several_parts: bool) -> Shown<'_> {
    let mut shown = Shown { fault: Some(Fault::NoStart), ..Shown::default() };
    while let Some((start, total)) = lines(text).find_map(|(at, line)| Some((at, announced(line)?))) {
        text = &text[start..];
        let mut ends = lines(text).filter_map(|(at, line)| Some((at, summary(line)?)));
        let end = if several_parts { ends.find(|(_, it)| it.total() == total) } else { ends.last() };
        let Some((end, summary)) = end else {
            add(
                &mut shown.states,
                result_lines(text).filter_map(|(name, word)| Some((name, state_of(word)?))),
            );
            return Shown { fault: Some(Fault::NoSummary), ..shown };
        };
        let is_whole = shown.add_part(&text[..end], summary, several_parts) && summary.total() == total;
        shown.fault = (!is_whole).then_some(Fault::CountsDiffer);
        shown.filtered += summary.filtered;
        if !several_parts || !is_whole {
            break;
        }
        text = &text[end..];
    }
    shown
}

/// Each line, with where it starts.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut next = 0;
    text.split('\n').map(move |line| {
        next += line.len() + 1;
        (next - line.len() - 1, line)
    })
}

fn announced(line: &str) -> Option<u64> {
    let rest = line.strip_prefix("running ")?.split(" (shuffle").next()?;
    rest.strip_suffix(" tests").or(rest.strip_suffix(" test"))?.parse().ok()
}

fn state_of(word: &str) -> Option<State> {
    match word {
        "ok" => Some(State::Passed),
        "FAILED" => Some(State::Failed),
        _ => (word == "ignored" || word.starts_with("ignored, ")).then_some(State::Skipped),
    }
}

/// The name and the rest of each line like `test a ... ok`, before which a test may have printed.
pub fn result_lines(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.lines().filter_map(|line| {
        let (before, word) = line.split_once(" ... ")?;
        let before = MODES.iter().find_map(|mode| before.strip_suffix(mode)).unwrap_or(before).trim_end();
        Some((before.strip_prefix("test ").or_else(|| Some(before.rsplit_once("test ")?.1))?, word))
    })
}

/// The last list under this heading that has `count` names, and the text before it.
fn list<'a>(text: &'a str, heading: &str, count: u64) -> Option<(&'a str, Vec<&'a str>)> {
    text.rmatch_indices(heading).find_map(|(at, _)| {
        let names: Vec<&str> =
            text[at + heading.len()..].lines().map_while(|line| line.strip_prefix("    ")).collect();
        (names.len() as u64 == count).then_some((&text[..at], names))
    })
}

fn add<'a>(states: &mut States<'a>, results: impl IntoIterator<Item = (&'a str, State)>) {
    results.into_iter().for_each(|(name, state)| states.entry(name).or_default().push(state));
}

impl<'a> Shown<'a> {
    pub fn results(&self) -> impl Iterator<Item = (&'a str, State)> {
        self.states.iter().flat_map(|(name, states)| states.iter().map(|state| (*name, *state)))
    }

    /// Returns whether the names agree with the counts.
    fn add_part(&mut self, text: &'a str, summary: Summary, has_namesakes: bool) -> bool {
        let failures = (summary.failed > 0).then(|| list(text, "\nfailures:\n", summary.failed)).flatten();
        let (before, failed) = failures.unwrap_or((text, Vec::new()));
        let successes = list(before, "\nsuccesses:\n", summary.passed);
        let mut states = States::new();
        add(&mut states, failed.into_iter().map(|name| (name, State::Failed)));
        // A harness of another make lists no successes.
        let has_list = successes.is_some();
        add(
            &mut states,
            successes.into_iter().flat_map(|(_, names)| names).map(|name| (name, State::Passed)),
        );

        let running = ["\nsuccesses:\n", "\nfailures:\n"]
            .iter()
            .find_map(|it| text.split_once(it))
            .map_or(text, |it| it.0);
        let mut garbled = Vec::new();
        for (name, word) in result_lines(running) {
            let is_new = !states.contains_key(name);
            match state_of(word) {
                Some(State::Skipped) if is_new || has_namesakes => {
                    add(&mut states, [(name, State::Skipped)]);
                    self.texts.extend(word.strip_prefix("ignored, ").map(|reason| (name, reason)));
                }
                Some(State::Passed) if !has_list => add(&mut states, [(name, State::Passed)]),
                None if has_list && is_new => garbled.push(name),
                _ => {}
            }
        }
        let count =
            |states: &States, state| states.values().flatten().filter(|it| **it == state).count() as u64;
        if count(&states, State::Skipped) + garbled.len() as u64 == summary.ignored {
            add(&mut states, garbled.into_iter().map(|name| (name, State::Skipped)));
        }
        self.add_texts(&before[running.len().min(before.len())..], &states);
        let counts = [State::Passed, State::Failed, State::Skipped].map(|state| count(&states, state));
        states.into_iter().for_each(|(name, all)| self.states.entry(name).or_default().extend(all));
        counts == [summary.passed, summary.failed, summary.ignored]
    }

    fn add_texts(&mut self, text: &'a str, states: &States<'a>) {
        let speaker = |line: &'a str| {
            line.strip_prefix("---- ")?.strip_suffix(" stdout ----").filter(|name| states.contains_key(name))
        };
        let starts: Vec<_> =
            lines(text).filter_map(|(at, line)| Some((at, at + line.len(), speaker(line)?))).collect();
        for (index, &(_, start, name)) in starts.iter().enumerate() {
            let said = &text[start..starts.get(index + 1).map_or(text.len(), |next| next.0)];
            self.texts.insert(name, said.trim());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RUN: &str = "\nrunning 3 tests\ntest a ... ok\nnoisetest b ... mignored\ntest c ... FAILED\n\nsuccesses:\n\n\
        ---- a stdout ----\nrunning 1 test\ntest x ... ignored\n\nfailures:\n    x\n\n\
        test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out\n\n\nsuccesses:\n    a\n\n\
        failures:\n\n---- c stdout ----\nno\n\nfailures:\n    c\n\n\
        test result: FAILED. 1 passed; 1 failed; 1 ignored; 0 measured; 2 filtered out\n";

    #[test]
    fn what_a_test_prints_changes_no_state() {
        let shown = read(RUN, false);
        let results: Vec<_> = shown.results().collect();
        assert_eq!(results, [("a", State::Passed), ("b", State::Skipped), ("c", State::Failed)]);
        assert_eq!((shown.fault, shown.filtered, shown.texts["c"]), (None, 2, "no"));
    }

    #[test]
    fn a_run_that_is_cut_short_is_never_whole() {
        for end in 0..RUN.rfind("filtered out").unwrap() {
            assert!(read(&RUN[..end], false).fault.is_some(), "{end}");
        }
    }
}
