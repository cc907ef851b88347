//! Follows the subtests of one stream, line by line.

use probate_protocol::testrun::limits::TESTS;

use super::line::{Line, Point};
use crate::{findings::State, problem::Code};

/// The spaces by which TAP indents a subtest.
pub const INDENT: usize = 4;
/// No producer nests subtests this deep.
pub const DEPTH: usize = 64;
/// How much is kept of what follows a failure.
const TEXT_BYTES: usize = 2000;

pub type Fault = (Code, String);

pub struct Test {
    pub name: String,
    pub state: State,
    /// It bears a SKIP or a TODO, which covers its subtests too.
    pub is_excused: bool,
    /// It is `not ok`, and bears a TODO.
    pub is_known_failure: bool,
    /// It is indented otherwise than TAP says.
    pub is_irregular: bool,
    pub parent: Option<usize>,
    pub text: String,
    pub milliseconds: Option<f64>,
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
    /// The name that was given to the subtest beneath it.
    announced: Option<String>,
    /// What a pragma of its own says.
    is_strict: Option<bool>,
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
pub struct Parser {
    pub tests: Vec<Test>,
    /// The characters by which this stream's subtests are indented.
    unit: usize,
    /// The least indentation of a plan that does not fit `unit`.
    other_unit: Option<usize>,
    /// The line of a failure that was not read as a result, and of one in the YAML block that is open.
    stray_failure: Option<usize>,
    failure_in_block: Option<usize>,
    lines: usize,
    top: Level,
    subtests: Vec<Level>,
    yaml: Yaml,
}

impl Parser {
    /// Reads a whole stream. Its plans show how it indents.
    pub fn parse(text: &str, revision: u32) -> (Self, Result<(), Fault>) {
        let by = |unit| {
            let mut parser = Self { unit, ..Self::default() };
            let outcome = text.lines().try_for_each(|line| parser.line(line)).and_then(|()| parser.end());
            (parser, outcome)
        };
        let regular = by(INDENT);
        let has_failed = regular.0.shows_failure();
        if let Some(unit) = regular.0.other_unit.filter(|_| !has_failed) {
            return by(unit);
        }
        // Revision 1 named a failure by TAP's own indentation, if that showed it.
        if regular.1.is_ok() && !has_failed || has_failed && revision == 1 {
            return regular;
        }
        // Deeper subtests may have stopped the reading before the first plan that shows the indentation.
        let plans = text.lines().map(indented).filter(|(_, text)| matches!(Line::parse(text), Line::Plan(_)));
        let unit = plans.map(|(indent, _)| indent).filter(|indent| indent % INDENT != 0).min();
        unit.map(by).filter(|(_, outcome)| outcome.is_ok()).unwrap_or(regular)
    }

    /// How many of its results are no pass.
    pub fn doubts(&self) -> usize {
        let others = self.tests.iter().filter(|test| test.state != State::Passed).count();
        others + usize::from(self.stray_failure.is_some())
    }

    pub fn has_leading_plan(&self) -> bool {
        self.top.plan.is_some_and(|plan| plan.is_first)
    }

    /// A test, and then its parents.
    pub fn lineage<'a>(&'a self, test: &'a Test) -> impl Iterator<Item = &'a Test> {
        std::iter::successors(Some(test), |test| self.tests.get(test.parent?))
    }

    fn shows_failure(&self) -> bool {
        self.tests
            .iter()
            .any(|test| test.state == State::Failed && !self.lineage(test).any(|it| it.is_excused))
    }

    fn line(&mut self, whole: &str) -> Result<(), Fault> {
        let (indent, text) = indented(whole);
        self.lines += 1;
        if text.is_empty() || self.is_yaml(indent, text) {
            return Ok(());
        }
        let (depth, fits) = (indent / self.unit, indent % self.unit == 0);
        match Line::parse(text) {
            Line::BailOut => return Err((Code::Unfinished, "bails out".into())),
            Line::Comment(comment) => match comment.strip_prefix("Subtest: ") {
                Some(name) if depth <= DEPTH => self.heading(name, depth)?,
                _ => self.explain(comment),
            },
            Line::Plan(count) if fits => {
                let level = self.level(depth)?;
                if level.plan.replace(Plan { count, is_first: level.points.is_empty() }).is_some() {
                    return Err((Code::ReportContradictory, "has two plans".into()));
                }
            }
            Line::Plan(_) if !self.is_strict(depth) || indent < INDENT => {
                self.other_unit = Some(self.other_unit.map_or(indent, |least| least.min(indent)));
            }
            Line::Point(point) if fits => self.point(&point, depth)?,
            Line::Point(point) if point.outcome().1 == State::Failed => {
                self.stray_failure.get_or_insert(self.lines);
            }
            Line::Version("12" | "13" | "14") => {}
            Line::Version(_) => return Err((Code::ReportMalformed, "is not TAP 12, 13 or 14".into())),
            Line::Pragma(key @ ("+strict" | "-strict")) if fits && depth <= DEPTH => {
                self.level(depth)?.is_strict = Some(key == "+strict");
            }
            Line::Pragma(_) => {}
            _ if text == "}" && self.close_brace(depth)? => {}
            _ if self.is_strict(depth) => {
                return Err((Code::ReportMalformed, "is strict, and has a line that is not TAP".into()));
            }
            _ => {}
        }
        Ok(())
    }

    /// A subtest follows its parent until it has a pragma of its own.
    fn is_strict(&self, depth: usize) -> bool {
        let open = self.subtests.iter().take(depth).rev().chain([&self.top]);
        open.filter_map(|level| level.is_strict).next().unwrap_or(false)
    }

    /// Older producers indent a `# Subtest:` with the subtest that it names.
    fn heading(&mut self, name: &str, depth: usize) -> Result<(), Fault> {
        let level = self.level(depth)?;
        let opens_level = depth > 0 && level.is_empty() && level.heading.is_empty();
        level.heading = name.into();
        let is_outer = opens_level && self.level(depth - 1)?.announced.is_none();
        self.level(depth - usize::from(is_outer))?.announced = Some(name.into());
        Ok(())
    }

    /// A point that closes a subtest of another name may be hiding that subtest's own result.
    fn check_name(&mut self, description: &str, depth: usize) -> Result<(), Fault> {
        let letters = |name: &str| name.chars().filter(|it| it.is_alphanumeric()).collect::<String>();
        let is_named = |name: &String| letters(name) == letters(description);
        let announced = self.level(depth)?.announced.take();
        if announced.is_none() && depth > 0 {
            // The heading that opened this level was this point's after all.
            self.level(depth - 1)?.announced.take_if(|name| is_named(name));
        }
        let closes = self.subtests.get(depth).is_some_and(|level| !level.is_empty());
        match announced.filter(|name| closes && !description.is_empty() && !is_named(name)) {
            Some(name) => {
                Err((Code::ReportContradictory, format!("closes the subtest {name} as {description}")))
            }
            None => Ok(()),
        }
    }

    /// Whether the line belongs to a YAML block, in which nothing is TAP.
    fn is_yaml(&mut self, indent: usize, text: &str) -> bool {
        match self.yaml {
            Yaml::MayFollow(point) if indent > point && text == "---" => self.yaml = Yaml::Open(indent),
            Yaml::Open(block) if indent == block && text == "..." => {
                (self.yaml, self.failure_in_block) = (Yaml::No, None);
            }
            Yaml::Open(block) if indent >= block => {
                if matches!(Line::parse(text), Line::Point(point) if point.outcome().1 == State::Failed) {
                    self.failure_in_block = Some(self.lines);
                }
                let duration = text.strip_prefix("duration_ms:").filter(|_| indent == block);
                if let Some((test, duration)) = self.tests.last_mut().zip(duration) {
                    test.milliseconds = duration.trim().parse().ok();
                }
                self.explain(text);
            }
            Yaml::MayFollow(_) if text.starts_with('#') => return false,
            _ => {
                self.yaml = Yaml::No;
                self.stray_failure = self.stray_failure.or(self.failure_in_block.take());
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
        let heading = std::mem::take(&mut level.heading);
        let named = self.check_name(&description, depth);
        let names = [description, heading];
        let name = names.into_iter().find(|name| !name.is_empty()).unwrap_or_else(|| number.to_string());
        let is_excused = state == State::Skipped;
        self.tests.push(Test {
            name,
            state,
            is_excused,
            is_known_failure: is_excused && !point.ok,
            is_irregular: depth > 0 && self.unit != INDENT,
            parent: None,
            text: if is_excused { point.reason().into() } else { String::new() },
            milliseconds: point.milliseconds(),
        });
        self.yaml = Yaml::MayFollow(depth * self.unit);
        self.close_subtests(depth, place)?;
        if state == State::Passed { named } else { Ok(()) }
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
        } else if let Some(line) = self.stray_failure.filter(|_| !self.shows_failure()) {
            Err((
                Code::ReportMalformed,
                format!("has a `not ok` at line {line} that is indented as no subtest is"),
            ))
        } else if self.top.is_empty() {
            Err((Code::ReportMissing, "holds no TAP".into()))
        } else {
            self.top.check()
        }
    }
}

/// By how many characters a line is indented, and its text.
fn indented(line: &str) -> (usize, &str) {
    let text = line.trim_start_matches([' ', '\t']);
    (line.len() - text.len(), text.trim_end())
}

fn unclosed() -> Fault {
    (Code::Unfinished, "has a subtest without a result".into())
}
