//! Reads the output of Catch2's `xml` reporter. Its `junit` reporter leaves out a test that asserts nothing, and
//! puts a test's sections in its place.

use super::xml::{self, Attributes, Fault, Node};
use crate::findings::State;

/// The root's name in Catch2 2 and in Catch2 3.
const ROOTS: [&str; 2] = ["Catch", "Catch2TestRun"];

#[derive(Debug, Default)]
pub struct Case {
    pub name: String,
    /// In lower case, each in its brackets.
    pub tags: String,
    pub file: String,
    pub line: Option<u32>,
    pub seconds: Option<f64>,
    /// None for the test in which the report ends.
    pub state: Option<State>,
    /// What its failed assertions say, or why it was skipped.
    pub text: String,
    has_failure: bool,
}

/// What a report says beside its cases.
#[derive(Debug, Default)]
pub struct Whole {
    /// The selection that the program ran with.
    pub filters: String,
    /// How many cases it counts.
    pub counted: Option<usize>,
}

pub fn has_end(document: &[u8]) -> bool {
    ROOTS.iter().any(|root| document.trim_ascii_end().ends_with(format!("</{root}>").as_bytes()))
}

/// Hands over each case, even one that is cut short.
pub fn read(document: &[u8], mut each: impl FnMut(Case)) -> Result<Whole, Fault> {
    let mut parser = Parser::default();
    let outcome = xml::walk(document, |depth, node| {
        match node {
            Node::Start(element, attributes) => parser.start(depth, element, attributes)?,
            Node::Text(text) => {
                if let (Some((case, _)), Some(_)) = (&mut parser.case, parser.failure) {
                    case.text.push_str(&String::from_utf8_lossy(text));
                }
            }
            Node::End => {
                parser.failure.take_if(|at| *at == depth);
                if let Some((case, _)) = parser.case.take_if(|(_, at)| *at == depth) {
                    each(case);
                }
            }
        }
        Ok(())
    });
    if let Some((case, _)) = parser.case {
        each(case);
    }
    outcome.map(|()| parser.whole)
}

#[derive(Default)]
struct Parser {
    whole: Whole,
    has_root: bool,
    /// The case that is open, with its depth.
    case: Option<(Case, usize)>,
    /// The depth of the failed assertion that is open.
    failure: Option<usize>,
}

impl Parser {
    fn start(&mut self, depth: usize, element: &[u8], attributes: &Attributes) -> Result<(), Fault> {
        let count = |name| attributes.get(name).parse::<usize>().unwrap_or(0);
        match (element, &mut self.case) {
            _ if depth == 1 => {
                if self.has_root || !ROOTS.iter().any(|root| root.as_bytes() == element) {
                    return Err("does not have one run at its root");
                }
                self.has_root = true;
                self.whole.filters = attributes.get("filters").into();
            }
            (b"TestCase", Some(_)) => return Err("has a case inside a case"),
            (b"TestCase", None) => {
                let [name, tags, file] = ["name", "tags", "filename"].map(|name| attributes.get(name));
                let (tags, line) = (tags.to_ascii_lowercase(), attributes.get("line").parse().ok());
                self.case = Some((
                    Case { name: name.into(), tags, file: file.into(), line, ..Case::default() },
                    depth,
                ));
            }
            (b"Expression" | b"Exception" | b"Failure" | b"FatalErrorCondition", Some((case, _)))
                if attributes.get("success") != "true" =>
            {
                case.has_failure = true;
                self.failure.get_or_insert(depth);
            }
            (b"Skip", Some(_)) => drop(self.failure.get_or_insert(depth)),
            (b"OverallResult", Some((Case { state: Some(_), .. }, _))) => {
                return Err("has two results for a case");
            }
            (b"OverallResult", Some((case, _))) => {
                case.seconds = attributes.get("durationInSeconds").parse().ok();
                let may_fail = ["[!mayfail]", "[!shouldfail]"].iter().any(|tag| case.tags.contains(tag));
                case.state = Some(match attributes.get("success") {
                    "true" if count("skips") > 0 => State::Skipped,
                    "true" if may_fail && case.has_failure => State::ExpectedFailure,
                    "true" => State::Passed,
                    "false" => State::Failed,
                    _ => return Err("has a result that is neither true nor false"),
                });
            }
            (b"OverallResultsCases", None) if depth == 2 => {
                let counts = ["successes", "failures", "expectedFailures", "skips"].map(count);
                self.whole.counted = Some(counts.into_iter().fold(0, usize::saturating_add));
            }
            _ => {}
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RUN: &str = "<Catch2TestRun><TestCase name='a'><OverallResult success='true' skips='1'/></TestCase>\
        <TestCase name='b'><Failure>no</Failure><OverallResult success='false'/></TestCase>\
        <OverallResultsCases failures='1' skips='1'/></Catch2TestRun>";

    #[test]
    fn cases_and_their_count_are_read() {
        let mut cases = Vec::new();
        let whole = read(RUN.as_bytes(), |case| cases.push((case.state, case.text))).unwrap();
        assert_eq!(cases, [(Some(State::Skipped), String::new()), (Some(State::Failed), "no".into())]);
        assert_eq!(whole.counted, Some(2));
    }

    #[test]
    fn a_prefix_and_a_second_root_are_refused() {
        for prefix in (0..RUN.len()).map(|length| &RUN.as_bytes()[..length]) {
            assert!(read(prefix, drop).is_err() && !has_end(prefix));
        }
        assert!(read(RUN.repeat(2).as_bytes(), drop).is_err());
    }
}
