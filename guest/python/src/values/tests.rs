use super::{pattern, pattern_uses::Use};
use crate::{edits::Edit, module::Module};

/// Each mutant, as the line that it changes. All must parse, and keep their lines.
fn changed_lines(source: &str) -> Vec<String> {
    let module = Module::parse(source.as_bytes()).unwrap();
    let values = super::of(&module);
    let parts = values.functions.into_values().chain(values.constants.into_iter().map(|(_, part)| part));
    let mut edits: Vec<_> = parts.flat_map(|part| part.edits.into_iter().chain(part.of_defaults)).collect();
    edits.sort_by_key(|edit| edit.range.start());
    let apply = |edit: Edit| {
        let mut text = source.to_owned();
        text.replace_range(std::ops::Range::<usize>::from(edit.range), &edit.replacement(source));
        assert!(
            Module::parse(text.as_bytes()).is_ok() && text.lines().count() == source.lines().count(),
            "{text}"
        );
        text.lines().nth(module.lines.number(edit.range.start()) as usize - 1).unwrap().trim().to_owned()
    };
    edits.into_iter().map(apply).collect()
}

fn patterns(pattern: &str) -> Vec<String> {
    let characters: Vec<char> = pattern.chars().collect();
    let apply = |(at, new): (std::ops::Range<usize>, String)| {
        let mut mutant = characters.clone();
        mutant.splice(at, new.chars());
        String::from_iter(mutant)
    };
    pattern::edits(&characters, Use::default()).into_iter().map(apply).collect()
}

#[test]
fn numbers_strings_and_operators() {
    let source = "LIMIT = 0x10\ndef f(a, strict=True):\n if 0.5: pass\n elif len(a) == n: a %= 'ab'; a += b\n return all(b'-', '')\n";
    let expected = [
        "LIMIT = 0x11",
        "LIMIT = 0xf",
        "def f(a, strict=False):",
        "if 1.0: pass",
        "if 0.25: pass",
        "elif len(a) <= n: a %= 'ab'; a += b",
        "elif len(a) >= n: a %= 'ab'; a += b",
        "elif len(a) == n: a %= 'a'; a += b",
        "elif len(a) == n: a %= 'ab'; a -= b",
        "return any(b'-', '')",
        "return all(b'X', '')",
        "return all(b'-', 'X')",
    ];
    assert_eq!(changed_lines(source), expected);
}

#[test]
fn wording_is_left_alone() {
    let source = "'doc'\n__all__ = ['f']\ndef f(a: Literal[1]):\n 'doc'\n log.info('x', 1)\n assert a, 'x'\n \
        why = 'this is a message' or f'{a + 1}'\n raise E('x', 2)\nif __name__ == '__main__': f(1)\n";
    assert_eq!(changed_lines(source), [""; 0]);
}

#[test]
fn a_long_table_gives_a_few_mutants() {
    let table = format!("T = [{}]", "(1, 'a'), ".repeat(5000));
    assert_eq!(super::of(&Module::parse(table.as_bytes()).unwrap()).constants[0].1.edits.len(), 24);
}

#[test]
fn a_pattern_is_known_by_its_use_and_an_implied_anchor_stays() {
    let mutants = |usage: &str| changed_lines(&format!("import re as r\nP = '^\\\\s$'\n{usage}"));
    assert_eq!(mutants("A = r.compile(P)"), [r"P = '\\s$'", "P = '^.$'", r"P = '^\\s'"]);
    assert_eq!(mutants("A = r.compile(P)\ndef f(x): A.match(x)"), ["P = '^.$'", r"P = '^\\s'"]);
    assert_eq!(mutants("def f(x): r.fullmatch(P, x)"), ["P = '^.$'", "def f(x): r.match(P, x)"]);
    assert_eq!(mutants(""), [r"P = '^\\s'"]);
    let verbose = "from re import compile, X\nA = compile('''a  # b+\n''' '.', X)";
    assert_eq!(changed_lines(verbose), ["A = compile('''.  # b+", r"''' '\\w', X)"]);
}

#[test]
fn each_part_of_a_pattern() {
    assert_eq!(patterns(r"\d{5}"), [r"\w{5}", "[1-9]{5}", r"\d{4,5}", r"\d{5,6}"]);
    assert_eq!(patterns("[a-f_]+?"), [".+?", "[b-f_]+?", "[a-e_]+?", "[a-f]+?", "[a-f_]*?"]);
    assert_eq!(patterns("(?P<n>ab|c)"), ["(?P<n>.b|c)", "(?P<n>c)", "(?P<n>ab)", "(?P<n>ab|.)"]);
    assert_eq!(patterns(r"(?i)(?<!\x41{2})"), [r"(?i)(?<=\x41{2})"]);
    assert_eq!(patterns("[]^]"), [".", "[]]"]);
}

#[test]
fn no_piece_of_a_pattern_panics() {
    let whole = r"(?x)^(?P<a>[^]\d\-a-z-]{1,99999999999}|\N{DASH}(?(1)b|c)(?#é)(?<=\12)){,2}?\Z|[a-\";
    let characters: Vec<char> = whole.chars().collect();
    for start in 0..characters.len() {
        for end in start..=characters.len() {
            let piece = String::from_iter(&characters[start..end]);
            assert!(!patterns(&piece).contains(&piece), "{piece}");
        }
    }
}
