//! Reads JUnit XML. The cases give the results: the counters disagree with them in healthy runs.

use std::{borrow::Cow, collections::BTreeMap, rc::Rc};

use super::xml::{self, Attributes, Fault, Node};
use crate::{
    findings::{Findings, State, TestRef},
    problem::Code,
};

/// Each case's identity may repeat its suites' names. Together they come to this many times the document at most.
const GROWTH: usize = 64;

/// The first value of each property that was asked for.
pub type Properties = BTreeMap<String, String>;

/// An attribute that is absent is empty.
#[derive(Debug, Default)]
pub struct Case {
    /// The names of the `testsuite` elements around it, from the outside in.
    pub suites: Vec<Rc<str>>,
    pub class: String,
    pub name: String,
    /// Its own, or else that of the nearest suite that has one.
    pub file: Rc<str>,
    pub line: String,
    /// In seconds.
    pub time: String,
    pub status: String,
    pub result: String,
    pub timestamp: String,
    /// It holds a `failure` or an `error`.
    pub failed: bool,
    /// It holds an `error`.
    pub errored: bool,
    /// It holds a `skipped`.
    pub skipped: bool,
    /// Failed attempts other than the one that gave the outcome.
    pub retries: usize,
    /// The `message` of its last failure or error.
    pub message: String,
    /// The text inside its failures and errors.
    pub text: String,
    /// The `message` of its `skipped`, or else the text inside.
    pub skip_message: String,
    /// The standard output of the attempt that gave the outcome.
    pub output: String,
}

impl Case {
    /// Some writers mark the outcome by attribute alone. A word that is not known is no pass.
    pub fn state(&self) -> State {
        let marks = [&self.status, &self.result].map(|word| match word.to_ascii_lowercase().as_str() {
            "" | "run" | "completed" | "pass" | "passed" | "success" | "successful" | "ok" => State::Passed,
            "fail" | "failed" | "failure" | "error" | "errored" => State::Failed,
            "notrun" | "disabled" | "suppressed" | "skip" | "skipped" | "ignored" | "pending" => {
                State::Skipped
            }
            _ => State::Unknown,
        });
        if self.failed || marks.contains(&State::Failed) {
            State::Failed
        } else if self.skipped || marks.contains(&State::Skipped) {
            State::Skipped
        } else if marks.contains(&State::Unknown) {
            State::Unknown
        } else {
            State::Passed
        }
    }

    pub fn attempts(&self) -> impl Iterator<Item = State> {
        std::iter::repeat_n(State::Failed, self.retries).chain([self.state()])
    }

    /// Some writers group a number's thousands, and some write a decimal comma.
    pub fn milliseconds(&self) -> Option<f64> {
        let comma = if self.time.contains('.') { "" } else { "." };
        self.time.trim().replace(',', comma).parse().ok().map(|seconds: f64| seconds * 1000.0)
    }

    /// Gives `test` this case's time, its file and line, and why it failed or was skipped.
    pub fn describe(&self, test: TestRef, findings: &mut Findings) {
        findings.locate(test, &self.file, self.line.trim().parse().ok());
        self.milliseconds().inspect(|&milliseconds| findings.time(test, milliseconds));
        findings.explain(test, &self.explanation());
        findings.explain(test, &self.skip_message);
    }

    /// What its failure says, at the greatest length that the report has.
    pub fn explanation(&self) -> Cow<'_, str> {
        match self.text.trim() {
            "" => self.message.as_str().into(),
            text if text.contains(&self.message) => text.into(),
            text => format!("{}\n{text}", self.message).into(),
        }
    }

    /// pytest, for one, reports an error in a test's teardown as a second case.
    fn is_teardown_of(&self, earlier: &Self) -> bool {
        self.errored
            && self.message.contains("teardown")
            && (&self.name, &self.class, &self.suites) == (&earlier.name, &earlier.class, &earlier.suites)
    }
}

/// Hands over each case as it stands in the document.
pub fn read(document: &[u8], each: impl FnMut(Case)) -> Result<(), Fault> {
    parse(document, &[], each).map(drop)
}

/// As [`read`], and returns the number of tests that the root declares.
pub fn read_counted(document: &[u8], each: impl FnMut(Case)) -> Result<Option<usize>, Fault> {
    parse(document, &[], each).map(|whole| whole.declared)
}

/// Hands over each test of the report `name`, and puts into `findings` what belongs to none: a malformed document,
/// a nameless case that fails, and failures that only a counter shows. Returns the suites' `wanted` properties.
pub fn read_tests(
    name: &str,
    document: &[u8],
    wanted: &[&str],
    findings: &mut Findings,
    mut each: impl FnMut(&mut Findings, Case),
) -> Properties {
    let mut hand_over = |case: Case| {
        if case.name.is_empty() && case.state() == State::Failed {
            let suite = case.suites.last().filter(|suite| !suite.is_empty());
            findings.failure(Code::SuiteFailed, suite.map_or(name, |suite| suite), &case.explanation());
        } else {
            each(findings, case);
        }
    };
    let mut held: Option<Case> = None;
    let outcome = parse(document, wanted, |case| match &mut held {
        Some(earlier) if case.is_teardown_of(earlier) => {
            if !earlier.failed {
                (earlier.message, earlier.text) = (case.message, case.text);
            }
            (earlier.failed, earlier.errored) = (true, true);
        }
        _ => held.replace(case).into_iter().for_each(&mut hand_over),
    });
    held.into_iter().for_each(hand_over);
    let whole = outcome.unwrap_or_else(|why| {
        findings.problem(Code::ReportMalformed, format!("{name} {why}"));
        Whole::default()
    });
    if whole.hides_failures {
        findings.problem(Code::ReportContradictory, format!("{name} counts failures that no case shows"));
    }
    whole.properties
}

/// What a document says beside its cases.
#[derive(Default)]
struct Whole {
    properties: Properties,
    hides_failures: bool,
    declared: Option<usize>,
}

/// A `testsuite` or `testsuites` that is open.
struct Suite {
    depth: usize,
    /// None for `testsuites`.
    name: Option<Rc<str>>,
    file: Rc<str>,
    counts_failures: bool,
    shows_failures: bool,
}

/// The field of the open case that text goes to.
#[derive(Clone, Copy)]
enum Sink {
    Output,
    Failure,
    Skip,
}

#[derive(Default)]
struct Parser<'a> {
    wanted: &'a [&'a str],
    whole: Whole,
    /// What is left of [`GROWTH`].
    room: usize,
    has_root: bool,
    suites: Vec<Suite>,
    /// The case that is open, with its depth.
    case: Option<(Case, usize)>,
    sink: Option<Sink>,
}

fn parse(document: &[u8], wanted: &[&str], mut each: impl FnMut(Case)) -> Result<Whole, Fault> {
    let mut parser = Parser { wanted, room: document.len().saturating_mul(GROWTH), ..Parser::default() };
    xml::walk(document, |depth, node| {
        match node {
            Node::Start(element, attributes) => parser.start(depth, element, attributes)?,
            Node::Text(text) => parser.append(text),
            Node::End => parser.end(depth).into_iter().for_each(&mut each),
        }
        Ok(())
    })?;
    Ok(parser.whole)
}

impl Parser<'_> {
    fn start(&mut self, depth: usize, element: &[u8], attributes: &Attributes) -> Result<(), Fault> {
        match (element, &mut self.case) {
            (kind @ (b"testsuites" | b"testsuite"), None) if depth > 1 || !self.has_root => {
                self.has_root = true;
                if depth == 1 {
                    self.whole.declared = attributes.get("tests").parse().ok();
                }
                let counts = |name| attributes.get(name).trim().parse().is_ok_and(|count: f64| count > 0.0);
                self.suites.push(Suite {
                    depth,
                    name: (kind == b"testsuite").then(|| attributes.get("name").into()),
                    file: self.file(attributes),
                    counts_failures: counts("failures") || counts("errors"),
                    shows_failures: false,
                });
            }
            _ if depth == 1 => return Err("does not have one suite at its root"),
            (b"testcase", None) => {
                let case = Case {
                    suites: self.suites.iter().filter_map(|suite| suite.name.clone()).collect(),
                    class: attributes.get("classname").into(),
                    name: attributes.get("name").into(),
                    file: self.file(attributes),
                    line: attributes.get("line").into(),
                    time: attributes.get("time").into(),
                    status: attributes.get("status").into(),
                    result: attributes.get("result").into(),
                    timestamp: attributes.get("timestamp").into(),
                    ..Case::default()
                };
                let repeated = case.suites.iter().chain([&case.file]).map(|text| text.len()).sum();
                self.room = self.room.checked_sub(repeated).ok_or("has suites whose names are too long")?;
                self.case = Some((case, depth));
            }
            (b"testcase", Some(_)) => return Err("has a case inside a case"),
            (b"failure" | b"error", None) => return Err("has a failure outside any case"),
            (kind @ (b"failure" | b"error"), Some((case, _))) => {
                case.failed = true;
                case.errored |= kind == b"error";
                case.message = attributes.get("message").into();
                case.text.extend((!case.text.is_empty()).then_some('\n'));
                self.sink = Some(Sink::Failure);
            }
            (b"flakyFailure" | b"flakyError" | b"rerunFailure" | b"rerunError", Some((case, _))) => {
                case.retries += 1
            }
            (b"skipped", Some((case, _))) => {
                case.skipped = true;
                case.skip_message = attributes.get("message").into();
                self.sink = case.skip_message.is_empty().then_some(Sink::Skip);
            }
            (b"system-out", Some((_, case_depth))) => {
                self.sink = (depth == *case_depth + 1).then_some(Sink::Output)
            }
            (b"property", None) if self.wanted.contains(&attributes.get("name")) => {
                let entry = self.whole.properties.entry(attributes.get("name").into());
                entry.or_insert_with(|| attributes.get("value").into());
            }
            _ => {}
        }
        Ok(())
    }

    fn file(&self, attributes: &Attributes) -> Rc<str> {
        match (attributes.get("file"), self.suites.last()) {
            ("", Some(suite)) => suite.file.clone(),
            (file, _) => file.into(),
        }
    }

    /// Returns the case that ends here, if one does.
    fn end(&mut self, depth: usize) -> Option<Case> {
        self.sink = None;
        let case = self.case.take_if(|(_, case_depth)| *case_depth == depth).map(|(case, _)| case);
        let mut shows_failures =
            case.as_ref().is_some_and(|case| case.attempts().any(|state| state == State::Failed));
        if let Some(suite) = self.suites.pop_if(|suite| suite.depth == depth) {
            self.whole.hides_failures |= suite.counts_failures && !suite.shows_failures;
            shows_failures = suite.shows_failures;
        }
        if let Some(outer) = self.suites.last_mut() {
            outer.shows_failures |= shows_failures;
        }
        case
    }

    fn append(&mut self, text: &[u8]) {
        let (Some((case, _)), Some(sink)) = (&mut self.case, self.sink) else { return };
        let field = match sink {
            Sink::Output => &mut case.output,
            Sink::Failure => &mut case.text,
            Sink::Skip => &mut case.skip_message,
        };
        field.push_str(&String::from_utf8_lossy(text));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FLAKY: &str = r#"<testsuites failures="9"><testsuite><testcase classname="c" name="a&amp;b"><flakyFailure><system-out>first</system-out></flakyFailure><system-out>last</system-out></testcase></testsuite></testsuites>"#;

    fn tests_of(document: impl AsRef<[u8]>) -> (Vec<Case>, Vec<Code>) {
        let (mut cases, mut findings) = (Vec::new(), Findings::default());
        read_tests("r.xml", document.as_ref(), &[], &mut findings, |_, case| cases.push(case));
        (cases, findings.codes().collect())
    }

    fn states(cases: &str) -> (Vec<State>, Vec<Code>) {
        let (cases, codes) = tests_of(format!("<testsuite name='s'>{cases}</testsuite>"));
        (cases.iter().map(Case::state).collect(), codes)
    }

    #[test]
    fn a_flaky_case_has_two_attempts_and_the_last_ones_output() {
        let mut cases = Vec::new();
        assert_eq!(read(FLAKY.as_bytes(), |case| cases.push(case)), Ok(()));
        assert_eq!((cases[0].name.as_str(), cases[0].output.as_str()), ("a&b", "last"));
        assert_eq!(cases[0].attempts().collect::<Vec<_>>(), [State::Failed, State::Passed]);
    }

    #[test]
    fn a_prefix_a_second_root_and_a_doctype_are_refused() {
        for length in 0..FLAKY.len() {
            assert!(read(&FLAKY.as_bytes()[..length], drop).is_err(), "{length}");
        }
        assert!(read(FLAKY.repeat(2).as_bytes(), drop).is_err());
        assert_eq!(read(format!("<!DOCTYPE a>{FLAKY}").as_bytes(), drop), Err("has a doctype"));
    }

    #[test]
    fn an_undefined_entity_is_refused_wherever_it_stands() {
        for inside in ["&x;", "<a b='&x;'/>", "<system-err>&nbsp;</system-err>", "<testcase time='&#z;'/>"] {
            let document = format!("<testsuite>{inside}</testsuite>");
            assert_eq!(read(document.as_bytes(), drop), Err(xml::ENTITY), "{inside}");
        }
        assert_eq!(states("<system-out><![CDATA[<!DOCTYPE html>&nbsp;]]></system-out>").1, []);
    }

    #[test]
    fn byte_order_marks_controls_and_stray_bytes_are_read() {
        let text = "\u{feff}<testsuite><testcase name='\u{1b}&#0;&#xD800;é'>\0</testcase></testsuite>";
        let utf16 = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for document in [text.as_bytes().to_vec(), utf16] {
            let (cases, codes) = tests_of(document);
            assert_eq!((cases[0].name.as_str(), codes), ("\u{1b}\0\u{fffd}é", vec![]));
        }
        assert_eq!(tests_of(b"<testsuite><testcase name='\xff'/></testsuite>").0[0].name, "\u{fffd}");
    }

    #[test]
    fn a_case_knows_its_place_and_a_suite_its_properties() {
        let document = "<testsuites name='all'><testsuite name='a' file='f'><properties>\
            <property name='v' value='1'/><property name='w' value='2'/></properties><testsuite name='b'>\
            <testcase name='t' line='3'><skipped>not &lt; now</skipped></testcase></testsuite></testsuite></testsuites>";
        let case = &tests_of(document).0[0];
        assert_eq!((case.suites.join("/").as_str(), &*case.file, case.line.as_str()), ("a/b", "f", "3"));
        assert_eq!(case.skip_message, "not < now");
        let properties = read_tests("r", document.as_bytes(), &["v"], &mut Findings::default(), |_, _| {});
        assert_eq!(properties, Properties::from([("v".into(), "1".into())]));
    }

    #[test]
    fn a_time_is_read_however_it_is_written() {
        let times = ["1.5", "1,5", "1,001.5", ""].map(|it| Case { time: it.into(), ..Case::default() });
        assert_eq!(times.map(|it| it.milliseconds()), [Some(1500.0), Some(1500.0), Some(1_001_500.0), None]);
    }

    #[test]
    fn a_long_name_around_many_cases_is_refused() {
        let (name, cases) = ("n".repeat(10_000), "<testcase/>".repeat(1000));
        assert_eq!(states(&format!("<testsuite name='{name}'><testcase/></testsuite>")).1, []);
        assert_eq!(
            states(&format!("<testsuite name='{name}'>{cases}</testsuite>")).1,
            [Code::ReportMalformed]
        );
    }

    #[test]
    fn an_attribute_alone_marks_an_outcome() {
        let cases =
            ["run", "notrun", "FAILED", "odd"].map(|it| format!("<testcase name='a' status='{it}'/>"));
        assert_eq!(states(&cases.concat()).0, [State::Passed, State::Skipped, State::Failed, State::Unknown]);
    }

    #[test]
    fn a_teardown_error_fails_the_case_that_it_repeats() {
        let error = |message| {
            format!("<testcase name='a'/><testcase name='a'><error message='{message}'/></testcase>")
        };
        assert_eq!(states(&error("failed on teardown")), (vec![State::Failed], vec![]));
        assert_eq!(states(&error("of a namesake")).0, [State::Passed, State::Failed]);
    }

    #[test]
    fn a_failure_without_a_name_or_without_a_case_is_a_problem() {
        assert_eq!(states("<testcase name=''><failure/></testcase>"), (vec![], vec![Code::SuiteFailed]));
        let counted = "<testsuite errors='1'><testcase name='a'/></testsuite>";
        assert_eq!(states(counted).1, [Code::ReportContradictory]);
        let shown = "<testsuite tests='7' failures='3'><testsuite><testcase name='a'><error/></testcase></testsuite></testsuite>";
        assert_eq!(states(shown), (vec![State::Failed], vec![]));
    }
}
