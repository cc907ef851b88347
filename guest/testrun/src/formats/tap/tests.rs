use super::{
    parser::{DEPTH, INDENT},
    *,
};

const NESTED: &str = "TAP version 14\n1..2\n# Subtest: s\n        ok 1 - x\n        1..1\n    ok 1 - t\n    \
                      1..1\nok 1\nok 2 - b\n  ---\n  text: |\n    not ok 3\n    Bail out!\n    ...\n  ...\n";

/// Each test as `id=State`, the problems, and whether a leading plan was met.
fn seen(report: impl AsRef<[u8]>) -> (String, Vec<Code>, bool) {
    let mut findings = Findings::default();
    let announced = read("r", report.as_ref(), "", 2, &mut findings);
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
    assert_eq!(tests("not ok - a", "not ok - s # TODO"), "s > a=ExpectedFailure, s=ExpectedFailure");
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
    assert!(!read("r", report.as_bytes(), "", 2, &mut findings) && findings.has(Code::ReportTooLarge));
}

#[test]
fn a_subtest_is_followed_however_it_is_indented() {
    for gap in ["  ", "   ", "\t", "      "] {
        let stream = |points: &str| {
            seen(format!("1..1\n{gap}1..2\n{gap}ok 1 - a\n{points}ok 1 - s").replace('_', gap))
        };
        assert_eq!(stream("_ok 2 - b\n"), ("s=Passed".into(), vec![], true), "{gap:?}");
        assert_eq!(stream("_not ok 2 - b\n").0, "s > b=Failed, s=Passed");
        assert_eq!(stream("__1..1\n__not ok - c\n_ok 2 - b\n").0, "s > b > c=Failed, s=Passed");
        assert_eq!(stream("").1, [Code::Unfinished]);
    }
}

#[test]
fn narrow_subtests_may_be_nested_and_have_their_plans_last() {
    let stream = |last: &str| {
        seen(format!("1..1\n    ok\n    1..1\n  ok - a\n    {last}\n    1..1\n  ok - b\n  1..2\nok - s"))
    };
    assert_eq!(stream("ok"), ("s=Passed".into(), vec![], true));
    assert_eq!(stream("not ok - c").0, "s > b > c=Failed, s=Passed");
}

#[test]
fn a_failure_that_is_in_no_subtest_is_not_passed_over() {
    for inside in ["  not ok 1 - a", "\tnot ok", "  ---\n  a: 1\n    not ok 1"] {
        assert_eq!(seen(format!("1..2\nok 1\n{inside}\nok 2")).1, [Code::ReportMalformed], "{inside}");
    }
    for inside in ["  ok then", "  not ok 1 # TODO", "  ---\n  a: |\n    not ok 1\n  ..."] {
        assert_eq!(seen(format!("1..2\nok 1\n{inside}\nok 2")).1, [], "{inside}");
    }
}

#[test]
fn a_subtests_pragma_holds_in_that_subtest() {
    let stream = |inside: &str, after: &str| {
        seen(format!("1..1\n    pragma +strict\n    1..1\n{inside}    ok\nok\n{after}")).1
    };
    assert_eq!(stream("    noise\n", ""), [Code::ReportMalformed]);
    assert_eq!(stream("", "noise\n    noise"), []);
}

#[test]
fn a_subtest_is_closed_under_its_own_name() {
    let inner = "        1..1\n        ok\n    ok 1 - inner\n    1..1\n";
    for (headings, can_differ) in [
        ("# Subtest: a # b\n    # Subtest: inner\n", false),
        ("    # Subtest: a # b\n        # Subtest: inner\n", false),
        ("    # Subtest: inner\n", true),
    ] {
        let closed_as = |name: &str| seen(format!("1..1\n{headings}{inner}ok 1 - {name}")).1;
        assert_eq!(closed_as(r"a \# b # time=1ms"), [], "{headings}");
        assert_eq!(closed_as("other").is_empty(), can_differ, "{headings}");
    }
}

#[test]
fn colours_and_bare_carriage_returns_hide_nothing() {
    for report in ["1..1\rok 1 - a\r", "1..1\n\x1b[1;32mok\x1b[0m 1 - a"] {
        assert_eq!(seen(report), ("a=Passed".into(), vec![], true));
        let mut findings = Findings::default();
        assert!(!read("r", report.as_bytes(), "", 1, &mut findings));
        assert!(findings.problems().any(|it| it.detail.contains("colour codes or a bare CR")));
    }
    for hidden in ["\x1b[31m    not ok - a", "50%\r    not ok - a"] {
        assert_eq!(seen(format!("1..1\n{hidden}\n\x1b[0m    1..1\nok - s")).0, "s > a=Failed, s=Passed");
    }
    assert_eq!(seen("1..1\nok\n\x1b[31mBail out!").1, [Code::Unfinished]);
    assert_eq!(seen("1..1\n  \x1b[31mnot ok\nok").1, [Code::ReportMalformed]);
    assert_eq!(seen("1..1\nok - a \x1b[33m# SKIP").0, "a=Skipped");
    assert_eq!(seen("1..1\nok - a\x1b[1m\rb"), ("a\x1b[1m\rb=Passed".into(), vec![], true));
}
