//! Reads a stream of TAP 12, 13 or 14. A subtest's points are tests, and so is the point that sums them up.

mod line;

pub use line::{Line, Point};
use probate_protocol::testrun::limits::TESTS;

use crate::{
    findings::{Findings, State},
    problem::Code,
};

/// The spaces by which a subtest is indented.
const INDENT: usize = 4;
/// No producer nests subtests this deep.
const DEPTH: usize = 64;
/// An identity repeats the names of its parents, so a small stream could ask for far more than this.
const IDENTITY_BYTES: usize = 128 << 20;
/// How much is kept of what follows a failure.
const TEXT_BYTES: usize = 2000;

type Fault = (Code, String);

/// Puts the tests of the report `name` into `findings`, each identity after `prefix`, and all that is wrong with it.
/// Returns whether a plan came before the first result, and was met.
pub fn read(name: &str, report: &[u8], prefix: &str, findings: &mut Findings) -> bool {
    let mut parser = Parser::default();
    let text = encoding_rs::UTF_8.decode(report).0;
    let outcome = text.lines().try_for_each(|line| parser.line(line)).and_then(|()| parser.end());
    let outcome = outcome.and(hand_over(&parser.tests, prefix, findings));
    if let Err((code, why)) = &outcome {
        findings.problem(*code, format!("{name} {why}"));
    }
    outcome.is_ok() && parser.top.plan.is_some_and(|plan| plan.is_first)
}

struct Test {
    name: String,
    state: State,
    /// It bears a SKIP or a TODO, which covers its subtests too.
    is_excused: bool,
    parent: Option<usize>,
    text: String,
}

#[derive(Clone, Copy)]
struct Plan {
    count: usize,
    is_first: bool,
}

/// The stream itself, or a subtest that is open.
#[derive(Default)]
struct Level {
    plan: Option<Plan>,
    /// The number of each point, and its place among the tests.
    points: Vec<(usize, usize)>,
    /// The name in the last `# Subtest:`, for a point that has none of its own.
    heading: String,
}

impl Level {
    fn is_empty(&self) -> bool {
        self.plan.is_none() && self.points.is_empty()
    }

    /// Whether each number of its plan came once. TAP 14 allows any order.
    fn check(&mut self) -> Result<(), Fault> {
        self.points.sort_unstable();
        if let Some(pair) = self.points.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err((Code::ReportContradictory, format!("has two results numbered {}", pair[0].0)));
        }
        let Some(Plan { count, .. }) = self.plan else {
            return Err((Code::Unfinished, "ends without a plan".into()));
        };
        if let Some((number, _)) = self.points.iter().find(|(number, _)| !(1..=count).contains(number)) {
            return Err((Code::ReportContradictory, format!("has a result {number} in a plan of {count}")));
        }
        if self.points.len() < count {
            return Err((Code::Unfinished, format!("has {} of {count} planned results", self.points.len())));
        }
        Ok(())
    }
}

/// Where the parser is among the YAML that may follow a point. Each holds a number of spaces.
#[derive(Clone, Copy, Default)]
enum Yaml {
    #[default]
    No,
    MayFollow(usize),
    Open(usize),
}

#[derive(Default)]
struct Parser {
    tests: Vec<Test>,
    top: Level,
    subtests: Vec<Level>,
    yaml: Yaml,
    is_strict: bool,
}

impl Parser {
    fn line(&mut self, whole: &str) -> Result<(), Fault> {
        let text = whole.trim_start_matches(' ');
        let (indent, text) = (whole.len() - text.len(), text.trim_end());
        if text.is_empty() || self.is_yaml(indent, text) {
            return Ok(());
        }
        let depth = indent / INDENT;
        match Line::parse(text) {
            Line::BailOut => return Err((Code::Unfinished, "bails out".into())),
            Line::Comment(comment) => match comment.strip_prefix("Subtest: ") {
                Some(name) if depth <= DEPTH => self.level(depth)?.heading = name.into(),
                _ => self.explain(comment),
            },
            Line::Plan(count) if depth * INDENT == indent => {
                let level = self.level(depth)?;
                if level.plan.replace(Plan { count, is_first: level.points.is_empty() }).is_some() {
                    return Err((Code::ReportContradictory, "has two plans".into()));
                }
            }
            Line::Point(point) if depth * INDENT == indent => self.point(&point, depth)?,
            Line::Version("12" | "13" | "14") => {}
            Line::Version(_) => return Err((Code::ReportMalformed, "is not TAP 12, 13 or 14".into())),
            Line::Pragma(key @ ("+strict" | "-strict")) if indent == 0 => self.is_strict = key == "+strict",
            Line::Pragma(_) => {}
            _ if text == "}" && self.close_brace(depth)? => {}
            _ if self.is_strict => {
                return Err((Code::ReportMalformed, "is strict, and has a line that is not TAP".into()));
            }
            _ => {}
        }
        Ok(())
    }

    /// Whether the line belongs to a YAML block, in which nothing is TAP.
    fn is_yaml(&mut self, indent: usize, text: &str) -> bool {
        match self.yaml {
            Yaml::MayFollow(point) if indent > point && text == "---" => self.yaml = Yaml::Open(indent),
            Yaml::Open(block) if indent == block && text == "..." => self.yaml = Yaml::No,
            Yaml::Open(block) if indent >= block => self.explain(text),
            Yaml::MayFollow(_) if text.starts_with('#') => return false,
            _ => {
                self.yaml = Yaml::No;
                return false;
            }
        }
        true
    }

    fn explain(&mut self, line: &str) {
        let failed = self.tests.last_mut().filter(|test| test.state == State::Failed);
        if let Some(test) = failed.filter(|test| test.text.len() < TEXT_BYTES) {
            test.text.extend([line, "\n"]);
        }
    }

    fn level(&mut self, depth: usize) -> Result<&mut Level, Fault> {
        if depth > DEPTH {
            return Err((Code::ReportMalformed, "is nested too deeply".into()));
        }
        self.subtests.resize_with(depth.max(self.subtests.len()), Level::default);
        Ok(depth.checked_sub(1).map_or(&mut self.top, |index| &mut self.subtests[index]))
    }

    fn point(&mut self, point: &Point, depth: usize) -> Result<(), Fault> {
        let place = self.tests.len();
        if place == TESTS {
            return Err((Code::TooManyTests, format!("has more than the limit of {TESTS} tests")));
        }
        let level = self.level(depth)?;
        if level.plan.is_some_and(|plan| !plan.is_first) {
            return Err((Code::ReportContradictory, "has results on both sides of its plan".into()));
        }
        let number = point.number.unwrap_or(level.points.len() + 1);
        level.points.push((number, place));
        let (description, state) = point.outcome();
        let names = [description, std::mem::take(&mut level.heading)];
        let name = names.into_iter().find(|name| !name.is_empty()).unwrap_or_else(|| number.to_string());
        let is_excused = state == State::Skipped;
        self.tests.push(Test { name, state, is_excused, parent: None, text: String::new() });
        self.yaml = Yaml::MayFollow(depth * INDENT);
        self.close_subtests(depth, place)
    }

    /// A buffered subtest follows its point, between braces. Returns whether one ends here.
    fn close_brace(&mut self, depth: usize) -> Result<bool, Fault> {
        let level = depth.checked_sub(1).map_or(Some(&self.top), |index| self.subtests.get(index));
        let Some(&(number, parent)) = level.and_then(|level| level.points.last()) else { return Ok(false) };
        let name = &mut self.tests[parent].name;
        let Some(bare) = name.strip_suffix('{').map(str::trim_end) else { return Ok(false) };
        if bare.is_empty() {
            *name = number.to_string();
        } else {
            name.truncate(bare.len());
        }
        self.close_subtests(depth, parent).map(|()| true)
    }

    /// Gives all that is open below `depth` to the test at `parent`.
    fn close_subtests(&mut self, depth: usize, parent: usize) -> Result<(), Fault> {
        let (mut outcome, mut has_subtest, mut ran) = (Ok(()), false, false);
        for (below, mut level) in self.subtests.drain(depth..).enumerate().filter(|(_, it)| !it.is_empty()) {
            has_subtest = true;
            for &(_, child) in &level.points {
                self.tests[child].parent = Some(parent);
                ran |= self.tests[child].state != State::Skipped;
            }
            outcome = outcome.and(if below == 0 { level.check() } else { Err(unclosed()) });
        }
        let parent = &mut self.tests[parent];
        // A subtest that died has no plan, and its failure says so already.
        if parent.state != State::Passed {
            return Ok(());
        }
        // Or else a suite of skipped tests would be the one pass that a run needs.
        if has_subtest && !ran {
            parent.state = State::Skipped;
        }
        outcome.map_err(|(code, why)| (code, format!("{why}, in the subtest {}", parent.name)))
    }

    fn end(&mut self) -> Result<(), Fault> {
        if matches!(self.yaml, Yaml::Open(_)) {
            Err((Code::ReportMalformed, "is cut short in a YAML block".into()))
        } else if !self.subtests.iter().all(Level::is_empty) {
            Err(unclosed())
        } else if self.top.is_empty() {
            Err((Code::ReportMissing, "holds no TAP".into()))
        } else {
            self.top.check()
        }
    }
}

fn unclosed() -> Fault {
    (Code::Unfinished, "has a subtest without a result".into())
}

fn hand_over(tests: &[Test], prefix: &str, findings: &mut Findings) -> Result<(), Fault> {
    let mut room = IDENTITY_BYTES;
    for test in tests {
        let lineage = || std::iter::successors(Some(test), |test| tests.get(test.parent?));
        let mut names: Vec<&str> = lineage().map(|test| test.name.as_str()).collect();
        names.reverse();
        let id = format!("{prefix}{}", names.join(" > "));
        room =
            room.checked_sub(id.len()).ok_or((Code::ReportTooLarge, "has names that are too long".into()))?;
        let announced = findings.announce(id);
        if lineage().any(|test| test.is_excused) {
            findings.attempt(announced, State::Skipped);
        } else {
            findings.attempt(announced, test.state);
            findings.explain(announced, &test.text);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const NESTED: &str = "TAP version 14\n1..2\n# Subtest: s\n        ok 1 - x\n        1..1\n    ok 1 - t\n    \
                          1..1\nok 1\nok 2 - b\n  ---\n  text: |\n    not ok 3\n    Bail out!\n    ...\n  ...\n";

    /// Each test as `id=State`, the problems, and whether a leading plan was met.
    fn seen(report: impl AsRef<[u8]>) -> (String, Vec<Code>, bool) {
        let mut findings = Findings::default();
        let announced = read("r", report.as_ref(), "", &mut findings);
        let tests: Vec<_> = findings.tests.iter().map(|it| format!("{}={:?}", it.id, it.state)).collect();
        (tests.join(", "), findings.codes().collect(), announced)
    }

    #[test]
    fn subtests_and_yaml_are_read_in_any_encoding() {
        let marked = format!("\u{feff}{}", NESTED.replace('\n', "\r\n"));
        let utf16 = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for report in [NESTED.into(), marked.into_bytes(), utf16] {
            let tests = "s > t > x=Passed, s > t=Passed, s=Passed, b=Passed";
            assert_eq!(seen(report), (tests.into(), vec![], true));
        }
    }

    #[test]
    fn no_prefix_that_lacks_a_result_is_whole() {
        for length in 0..=NESTED.find("ok 2").unwrap() {
            let (_, codes, announced) = seen(&NESTED[..length]);
            assert!(!codes.is_empty() && !announced, "{length}");
        }
    }

    #[test]
    fn only_a_leading_plan_announces() {
        assert_eq!(seen("1..2\nok 2\nnoise\nok 1"), ("2=Passed, 1=Passed".into(), vec![], true));
        assert_eq!(seen("ok\nok\n1..2"), ("1=Passed, 2=Passed".into(), vec![], false));
        assert_eq!(seen("    ok\n    1..1\nok\n1..1"), ("1 > 1=Passed, 1=Passed".into(), vec![], false));
    }

    #[test]
    fn each_fault_has_its_code() {
        for (report, code) in [
            ("noise", Code::ReportMissing),
            ("ok 1", Code::Unfinished),
            ("1..3\nok 1\nok 3", Code::Unfinished),
            ("1..1\nok 1\n    bail out! late", Code::Unfinished),
            ("1..1\n    1..2\n    ok 1\nok 1", Code::Unfinished),
            ("1..1\n        1..1\n        ok 1\nok 1", Code::Unfinished),
            ("1..1\nok 1 - a {\n    1..1\n    ok 1", Code::Unfinished),
            ("1..2\nok 1\nok 1", Code::ReportContradictory),
            ("1..2\nok 1\nok 3", Code::ReportContradictory),
            ("1..1\nok 0", Code::ReportContradictory),
            ("1..1\nok\nok", Code::ReportContradictory),
            ("1..1\nok\n1..1", Code::ReportContradictory),
            ("ok\n1..2\nok", Code::ReportContradictory),
            ("1..1\nok\n  ---\n  a: 1", Code::ReportMalformed),
            ("TAP version 15\n1..1\nok", Code::ReportMalformed),
            ("pragma +strict\n1..1\nnoise\nok", Code::ReportMalformed),
            (&format!("{}ok", " ".repeat(INDENT * (DEPTH + 1))), Code::ReportMalformed),
        ] {
            let (_, codes, announced) = seen(report);
            assert_eq!((codes, announced), (vec![code], false), "{report}");
        }
    }

    #[test]
    fn a_parent_neither_hides_a_failure_nor_invents_a_pass() {
        let tests = |child: &str, parent: &str| seen(format!("1..1\n    1..1\n    {child}\n{parent}")).0;
        assert_eq!(tests("not ok - a", "ok - s"), "s > a=Failed, s=Passed");
        assert_eq!(tests("not ok - a", "not ok - s # TODO"), "s > a=Skipped, s=Skipped");
        assert_eq!(tests("ok - a # SKIP", "ok - s"), "s > a=Skipped, s=Skipped");
    }

    #[test]
    fn an_open_yaml_block_does_not_swallow_a_result() {
        assert_eq!(seen("1..2\nok\n  ---\n  a: 1\nnot ok").0, "1=Passed, 2=Failed");
    }

    #[test]
    fn a_long_parent_of_many_tests_is_refused() {
        let report = format!("1..1\n    1..200\n{}ok {}", "    ok\n".repeat(200), "n".repeat(1 << 20));
        let mut findings = Findings::default();
        assert!(!read("r", report.as_bytes(), "", &mut findings) && findings.has(Code::ReportTooLarge));
    }
}
