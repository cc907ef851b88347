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
fn an_unknown_element_in_a_case_is_no_pass() {
    let holding = |inside: &str| states(&format!("<testcase name='a'>{inside}</testcase>"));
    for inside in ["<Failure/>", "<j:failure/>", "<aborted/>", "<warning>x</warning>"] {
        assert_eq!(holding(inside), (vec![State::Unknown], vec![Code::NoResult]), "{inside}");
    }
    assert_eq!(holding("<odd/><failure/>"), (vec![State::Failed], vec![]));
    assert_eq!(holding("<properties><odd/></properties><system-err/>"), (vec![State::Passed], vec![]));
}

#[test]
fn a_declared_encoding_is_obeyed() {
    let document = |label: &str, name: &[u8]| {
        let start = format!("<?xml version='1.0' encoding='{label}'?><testsuite><testcase name='");
        [start.as_bytes(), name, b"'/></testsuite>"].concat()
    };
    let utf16 = String::from_utf8(document("UTF-16", "é".as_bytes())).unwrap();
    for (document, name) in [
        (document("ISO-8859-1", b"\xe9"), "é"),
        (document("Shift_JIS", b"\x95\x5c"), "表"),
        (document("US-ASCII", "é".as_bytes()), "é"),
        (utf16.encode_utf16().flat_map(u16::to_be_bytes).collect(), "é"),
        (utf16.into(), "é"),
    ] {
        assert_eq!(tests_of(&*xml::transcode(&document).unwrap()).0[0].name, name);
    }
    assert!(xml::transcode(&document("cp437", b"\x82")).is_err());
}

#[test]
fn a_long_name_around_many_cases_is_refused() {
    let (name, cases) = ("n".repeat(10_000), "<testcase/>".repeat(1000));
    assert_eq!(states(&format!("<testsuite name='{name}'><testcase/></testsuite>")).1, []);
    assert_eq!(states(&format!("<testsuite name='{name}'>{cases}</testsuite>")).1, [Code::ReportMalformed]);
}

#[test]
fn an_attribute_alone_marks_an_outcome() {
    let cases = ["run", "notrun", "FAILED", "odd"].map(|it| format!("<testcase name='a' status='{it}'/>"));
    assert_eq!(states(&cases.concat()).0, [State::Passed, State::Skipped, State::Failed, State::Unknown]);
}

#[test]
fn a_teardown_error_fails_the_case_that_it_repeats() {
    let error =
        |message| format!("<testcase name='a'/><testcase name='a'><error message='{message}'/></testcase>");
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
