//! Reads JUnit XML. Only the cases count: the counters disagree with them in healthy runs.

use quick_xml::{
    Reader,
    events::{BytesStart, Event},
};

use crate::testrun::findings::State;

/// No writer nests suites this deep.
const DEPTH: usize = 128;

#[derive(Debug, Default)]
pub struct Case {
    pub class: String,
    pub name: String,
    pub failed: bool,
    pub skipped: bool,
    /// Failed attempts other than the one that gave the outcome.
    pub retries: usize,
    pub message: String,
    /// The standard output of the attempt that gave the outcome.
    pub output: String,
}

impl Case {
    pub fn attempts(&self) -> impl Iterator<Item = State> {
        let last = match (self.failed, self.skipped) {
            (true, _) => State::Failed,
            (false, true) => State::Skipped,
            (false, false) => State::Passed,
        };
        std::iter::repeat_n(State::Failed, self.retries).chain([last])
    }
}

/// Hands over each case as it ends. The error says what is wrong with the document, and quotes none of it.
pub fn read(document: &[u8], mut each: impl FnMut(Case)) -> Result<(), &'static str> {
    let mut reader = Reader::from_reader(document);
    reader.config_mut().expand_empty_elements = true;
    let mut depth = 0;
    let mut has_root = false;
    // The case that is open, with its depth.
    let mut open: Option<(Case, usize)> = None;
    let mut in_output = false;
    loop {
        match reader.read_event().map_err(|_| "is not well-formed XML")? {
            Event::Start(element) => {
                depth += 1;
                match (element.name().as_ref(), &mut open) {
                    _ if depth > DEPTH => return Err("is nested too deeply"),
                    (b"testsuites" | b"testsuite", None) if depth > 1 || !has_root => has_root = true,
                    _ if depth == 1 => return Err("does not have one suite at its root"),
                    (b"testcase", None) => {
                        let (class, name) = (attribute(&element, "classname")?, attribute(&element, "name")?);
                        open = Some((Case { class, name, ..Case::default() }, depth));
                    }
                    (b"testcase", Some(_)) => return Err("has a case inside a case"),
                    (b"failure" | b"error", None) => return Err("has a failure outside any case"),
                    (b"failure" | b"error", Some((case, _))) => {
                        case.failed = true;
                        case.message = attribute(&element, "message")?;
                    }
                    (b"flakyFailure" | b"flakyError" | b"rerunFailure" | b"rerunError", Some((case, _))) => {
                        case.retries += 1
                    }
                    (b"skipped", Some((case, _))) => case.skipped = true,
                    (b"system-out", Some((_, case_depth))) => in_output = depth == *case_depth + 1,
                    _ => {}
                }
            }
            Event::End(_) => {
                in_output = false;
                if let Some((case, _)) = open.take_if(|(_, case_depth)| *case_depth == depth) {
                    each(case);
                }
                depth = depth.saturating_sub(1);
            }
            Event::Text(text) if in_output => append(&mut open, &text),
            Event::CData(text) if in_output => append(&mut open, &text),
            Event::DocType(_) => return Err("has a doctype"),
            Event::Eof if has_root && depth == 0 => return Ok(()),
            Event::Eof => return Err("is cut short"),
            _ => {}
        }
    }
}

fn append(open: &mut Option<(Case, usize)>, text: &[u8]) {
    if let Some((case, _)) = open {
        case.output.push_str(&String::from_utf8_lossy(text));
    }
}

fn attribute(element: &BytesStart, name: &str) -> Result<String, &'static str> {
    let Some(found) = element.try_get_attribute(name).map_err(|_| "has a malformed attribute")? else {
        return Ok(String::new());
    };
    Ok(found.unescape_value().map_err(|_| "has an entity that XML does not define")?.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    const FLAKY: &str = r#"<testsuites failures="9"><testsuite><testcase classname="c" name="a&amp;b"><flakyFailure><system-out>first</system-out></flakyFailure><system-out>last</system-out></testcase></testsuite></testsuites>"#;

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
}
