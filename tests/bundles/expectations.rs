//! Each kind of argument and expectation, both when it holds and when it does not.

use std::process::Command;

use crate::support::{Scratch, check, cpython, repository};

const SOURCE: &str = r#"
import dataclasses, enum, typing
def same(value): return value
def show(*args, **kwargs): return repr((args, kwargs))
def fill(rows): rows.append({"code": 7})
class Invalid(ValueError):
    def __init__(self, field): super().__init__("bad " + field); self.field = field
    @property
    def shout(self): return self.field.upper()
def reject(field): raise Invalid(field)
@dataclasses.dataclass
class Point:
    x: int
    y: list
class Pair(typing.NamedTuple):
    left: int
    right: int
class Level(enum.Enum):
    LOW = 1
def records(): return [Point(1, [2]), Pair(3, 4), Level.LOW]
def lazy(fail):
    yield 1
    if fail: raise Invalid("late")
async def awaited():
    import asyncio
    await asyncio.sleep(60)
    return False
class Rule:
    def __init__(self, limit): self.limit, self.owner = limit, self
    def allows(self, number): return number <= self.limit
NOT_CALLABLE = 3
def make(source):
    import collections, datetime, decimal, fractions, io, itertools, sys
    return eval(source, globals() | locals())
class Lexer:
    def __init__(self): self.seen = []
    def __iter__(self): return self
    def __next__(self):
        if len(self.seen) == 2: raise StopIteration
        self.seen.append(0)
        return "token"
class Endless:
    @property
    def ok(self):
        while True: pass
async def stream():
    yield 1
"#;

/// Each line is `pass` or `failed`, then a probe with ` ; ` between its keys.
#[track_caller]
fn judges(table: &str) {
    let (statuses, probes): (Vec<_>, Vec<_>) =
        table.trim().lines().map(|line| line.trim().split_once(' ').unwrap()).unzip();
    let probes: Vec<_> = probes.iter().map(|probe| probe.replace(" ; ", "\n")).collect();
    check(SOURCE, &probes, "").gives(&statuses.join(" "));
}

#[test]
fn values_are_compared_as_the_contract_says() {
    let cases = [
        ("true", "equals = true", "equals = 1"),
        ("1", "equals = 1.0", "equals = true"),
        ("[1, [true]]", "equals = [1, [true]]", "equals = [1, [1]]"),
        ("nan", "equals = nan", "equals = 0.0"),
        (r#"{ "$none" = true }"#, "truthy = false", "equals = false"),
        (r#"{ "$tuple" = [1] }"#, "equals = [1]", "type = 'list'"),
        ("[1]", "type = 'list'", r#"equals = { "$tuple" = [1] }"#),
        (r#"{ "$set" = [1, 2] }"#, r#"equals = { "$set" = [2, 1] }"#, "equals = [1, 2]"),
        (
            r#"{ "$bytes" = "0aB1" }"#,
            r#"contains = { "$bytes" = "b1" }"#,
            r#"contains = { "$bytes" = "ab" }"#,
        ),
        ("'héllo'", "len = 5", "min_len = 6"),
        ("'hello'", "contains = 'ell'", "contains = 'L'"),
        ("7", "truthy = true", "min_len = 0"),
        ("[{ a = 1, b = 2 }]", "contains = { a = 1 }", "contains = { a = 1, b = 3 }"),
        ("{ a = 1, b = 2 }", "contains = 'a'", "equals = { a = 1 }"),
        ("{ 'a/b' = [5] }", "at = '/a~1b/0', equals = 5", "at = '/a~1b/1', truthy = false"),
        (r#"{ "$dict" = [[1, "x"]] }"#, "at = '/1', equals = 'x'", "equals = { 1 = 'x' }"),
        (
            r#"{ "$int" = "-123456789012345678901234567890" }"#,
            r#"equals = { "$int" = "-123456789012345678901234567890" }"#,
            "equals = 0",
        ),
        ("1979-05-27T07:32:00Z", "equals = 1979-05-27T07:32:00+00:00", "equals = 1979-05-27T07:32:00"),
        (
            "2",
            "any_of = [{ equals = 1 }, { equals = 2 }]",
            "any_of = [{ equals = 1 }, { raises = 'Exception' }]",
        ),
    ];
    let line = |status, value, expect| {
        format!("{status} call = 'same' ; args = [{value}] ; expect = [{{ {expect} }}]\n")
    };
    judges(
        &cases
            .map(|(value, holds, fails)| line("pass", value, holds) + &line("failed", value, fails))
            .concat(),
    );
}

#[test]
fn arguments_arrive_in_order_and_can_be_looked_at_afterwards() {
    judges(
        r#"
        pass call = 'show' ; args = [{ z = 1, a = 2 }, { "$tree" = {} }] ; kwargs = { k = 0.5 } ; expect = [{ equals = "(({'z': 1, 'a': 2}, PosixPath('/trees/0')), {'k': 0.5})" }]
        pass call = 'fill' ; args = [[]] ; expect = [{ arg = 0, at = '/0/code', equals = 7 }]
        failed call = 'fill' ; args = [[]] ; expect = [{ arg = 0, len = 0 }]
        "#,
    );
}

#[test]
fn only_the_call_itself_can_satisfy_raises() {
    judges(
        r#"
        pass call = 'reject' ; args = ['a'] ; expect = [{ raises = 'ValueError' }, { at = '/field', equals = 'a' }]
        pass call = 'reject' ; args = ['a'] ; expect = [{ raises = 'm.Invalid', at = '/shout', equals = 'A' }, { str = 'bad a' }]
        failed call = 'reject' ; args = ['a'] ; expect = [{ raises = 'Invalid', at = '/field', equals = 'b' }]
        failed call = 'reject' ; args = ['a'] ; expect = [{ raises = 'KeyError' }]
        failed call = 'reject' ; args = ['a'] ; expect = [{ truthy = true }]
        failed call = 'reject' ; args = ['a'] ; expect = [{ arg = 0, equals = 'a' }]
        failed call = 'same' ; args = [1] ; expect = [{ raises = 'Exception' }]
        failed call = 'absent' ; expect = [{ raises = 'AttributeError' }]
        failed call = 'NOT_CALLABLE' ; expect = [{ raises = 'TypeError' }]
        failed given = [{ call = 'reject', args = ['a'] }] ; call = 'reject' ; args = ['a'] ; expect = [{ raises = 'Invalid' }]
        "#,
    );
}

#[test]
fn objects_generators_and_coroutines_are_looked_into() {
    judges(
        r#"
        pass call = 'records' ; expect = [{ equals = [{ x = 1, y = [2] }, [3, 4], { name = 'LOW', value = 1 }] }]
        pass call = 'records' ; expect = [{ contains = { left = 3 } }, { at = '/1/right', equals = 4 }, { at = '/2', repr = '<Level.LOW: 1>' }]
        failed call = 'records' ; expect = [{ at = '/0', equals = { x = 1 } }]
        pass call = 'lazy' ; args = [false] ; expect = [{ equals = [1] }]
        pass call = 'lazy' ; args = [true] ; expect = [{ raises = 'Invalid' }]
        failed call = 'lazy' ; args = [true] ; expect = [{ truthy = true }]
        pass call = 'awaited' ; expect = [{ equals = false }]
        pass call = 'Rule' ; args = [3] ; expect = [{ type = 'Rule' }, { at = '/owner/limit', equals = 3 }]
        pass given = [{ name = 'r', call = 'Rule', args = [3] }] ; call = '$r.allows' ; args = [{ "$ref" = 'r.limit' }] ; expect = [{ equals = true }]
        pass given = [{ name = 'd', module = 'decimal', call = 'Decimal', args = ['1.5'] }] ; call = 'same' ; args = [{ "$ref" = 'd' }] ; expect = [{ str = '1.5' }]
        pass get = 'NOT_CALLABLE' ; expect = [{ equals = 3 }]
        "#,
    );
}

#[test]
fn each_row_is_a_probe_inline_or_from_a_file() {
    let probe = "given = [{ name = 'r', call = 'Rule', args = [{ '$value' = 'limit' }] }]\ncall = '$r.allows'\nrows_file = 'rows.json'\n\
        rows = [{ id = 'edge', values = { limit = 3 }, args = [3], expect = [{ equals = true }] }]";
    let scratch = Scratch::with(&[("m.py", SOURCE)], &[probe]);
    let row = |expected| {
        format!(r#"{{"values": {{"limit": 1}}, "args": [2], "expect": [{{"equals": {expected}}}]}}"#)
    };
    scratch.write("rows.json", format!("[{}, {}]", row("false"), row("null")));
    let ran = scratch.check("").gives("pass pass failed").says("p0[edge]");
    scratch.check("--skip p0[3]").gives("pass pass excluded").exits(0);
    scratch.check("--skip p0").gives("excluded excluded excluded").exits(3);
    scratch.write("rows.json", format!("[{}]", row("false")));
    assert_ne!(ran.json()["digests"]["suite"], scratch.check("").exits(0).json()["digests"]["suite"]);
}

/// Each line is a status, a Python expression and expectations of its value, with ` => ` between the last two.
#[track_caller]
fn judges_values(table: &str) {
    let line = |line: &str| {
        let (status, rest) = line.trim().split_once(' ').unwrap();
        let (source, expect) = rest.split_once(" => ").unwrap();
        format!("{status} call = 'make' ; args = ['{source}'] ; expect = [{expect}]\n")
    };
    judges(&table.trim().lines().map(line).collect::<String>());
}

#[test]
fn an_expectation_is_not_changed_by_its_neighbours() {
    judges_values(
        r#"
        failed [False, 2] => { at = '/0', type = 'int' }, { at = '/1', repr = '2' }
        pass [False, 2] => { at = '/0', type = 'bool', repr = 'False' }, { at = '/1', type = 'int' }
        failed {"a": {}} => { at = '/a/keys', truthy = true }, { at = '/a', str = '{}' }
        failed frozenset("a") => { type = 'set' }
        pass frozenset("a") => { type = 'frozenset' }, { equals = { "$set" = ['a'] } }
        pass decimal.Decimal("3.0") => { equals = 3 }, { str = '3.0' }
        failed decimal.Decimal(1) => { equals = true }
        failed [3] => { contains = {} }, { at = '/0', str = '3' }
        failed Point(1, []) => { equals = { x = 1, __doc__ = 'Point(x: int, y: list)' } }, { at = '/__doc__', truthy = true }
        pass [Endless(), {"ok": 1}] => { at = '/1/ok', equals = 1 }
        pass Lexer() => { at = '/seen', len = 0 }, { equals = ['token', 'token'] }
        pass reject("a") => { any_of = [{ raises = 'KeyError' }, { raises = 'Invalid' }] }, { at = '/field', equals = 'a' }
        failed reject("a") => { any_of = [{ raises = 'KeyError' }, { truthy = true }] }, { at = '/field', equals = 'a' }
        "#,
    );
}

#[test]
fn a_pointer_finds_no_method_and_a_key_is_no_text() {
    judges_values(
        r#"
        failed collections.Counter() => { at = '/total', truthy = true }
        pass collections.Counter(total=2) => { at = '/total', equals = 2 }
        failed collections.UserDict(a=1) => { at = '/data', truthy = true }
        failed Rule(1) => { at = '/allows', truthy = true }
        failed Pair(1, 2) => { at = '/count', truthy = true }
        pass Rule(len) => { at = '/limit', truthy = true }
        failed {"__str__": "x"} => { str = 'x' }
        pass {} => { at = '/__class__/__name__', equals = 'dict' }
        "#,
    );
}

#[test]
fn only_a_generator_is_read_unasked_and_it_keeps_its_class() {
    judges_values(
        r#"
        pass lazy(False) => { type = 'generator', len = 1 }
        failed lazy(False) => { type = 'list' }
        failed lazy(True) => { type = 'generator' }
        pass filter(None, [0]) => { truthy = false, type = 'filter' }
        pass map(int, "x") => { raises = 'ValueError' }
        pass itertools.count() => { type = 'itertools.count' }
        pass io.BytesIO() => { type = 'io.BytesIO', truthy = true }, { at = '/closed', equals = false }
        failed io.StringIO("a") => { equals = ['a'] }
        pass {"errors": lazy(False)} => { equals = { errors = [1] } }
        failed {"errors": lazy(True)} => { at = '/errors', min_len = 0 }
        pass stream() => { type = 'async_generator', equals = [1] }
        "#,
    );
}

#[test]
fn an_exit_is_expected_only_by_name() {
    judges_values(
        r#"
        pass sys.exit("usage") => { raises = 'SystemExit' }, { at = '/code', equals = 'usage' }
        failed sys.exit(0) => { raises = 'SystemExit', at = '/code', truthy = true }
        failed sys.exit(1) => { raises = 'BaseException' }
        failed sys.exit(1) => { truthy = true }
        failed __import__("os")._exit(1) => { raises = 'SystemExit' }
        "#,
    );
}

#[test]
fn a_result_that_was_awaited_or_drained_is_marked_and_can_be_forbidden() {
    let calls = [
        "call = 'awaited'",
        "call = 'lazy'\nargs = [false]",
        "call = 'stream'",
        "call = 'same'\nargs = [[1]]",
    ];
    let probes = |extra: &str| calls.map(|call| format!("{call}\n{extra}\nexpect = [{{ type = 'object' }}]"));
    let scratch = Scratch::with(&[("m.py", SOURCE)], &probes(""));
    let table = scratch.probate("check bundle --suite suite.toml").exits(0);
    table
        .says("p0  (awaited)")
        .says("p1  (drained)")
        .says("p2  (awaited and drained)")
        .says("p3\n")
        .says("3 probes passed on a result");
    let reported: Vec<_> = scratch.check("").probes().iter().map(|it| it["reported"].clone()).collect();
    assert!(
        reported[0]["awaited"] == true
            && reported[1]["drained"] == true
            && reported[3].get("drained").is_none()
    );
    check(SOURCE, &probes("direct = true"), "").gives("failed failed failed pass").says("had to be awaited");
}

#[test]
fn a_rows_file_keeps_big_integers_exact() {
    let scratch = Scratch::with(&[("m.py", SOURCE)], &["call = 'same'\nrows_file = 'rows.json'"]);
    let (big, huge) = ("18446744073709551617", "9".repeat(400));
    let row = |given: &str, key: &str, expected: &str| {
        format!(r#"{{"args": [{given}], "expect": [{{"{key}": {expected}}}]}}"#)
    };
    let rows = [
        row(big, "repr", &format!("\"{big}\"")),
        row(big, "equals", "18446744073709551616"),
        row(&huge, "equals", &huge),
        row("-0", "type", "\"int\""),
    ];
    scratch.write("rows.json", format!("[{}]", rows.join(",")));
    scratch.check("").gives("pass failed pass pass");
}

#[test]
fn generated_expectations_hold_exactly_when_they_do_on_cpython() {
    let values = std::fs::read_to_string(repository("tests/bundles/oracle/values.py")).unwrap();
    let scratch =
        Scratch::with(&[("m.py", &values)], &["call = 'make'\nrows_file = 'rows.json'\n[values]\nnan = nan"]);
    let count = std::env::var("PROBATE_ORACLE_ROWS").unwrap_or_else(|_| "2000".into());
    let oracle = scratch
        .run(Command::new(cpython()).arg("-B").arg(repository("tests/bundles/oracle/rows.py")).arg(count))
        .exits(0);
    let (rows, probes) = (scratch.json("rows.json"), scratch.check("").probes());
    let expected: Vec<_> = oracle.stdout.lines().collect();
    assert_eq!(probes.len(), expected.len());
    let wrong = (0..probes.len()).filter(|&index| probes[index]["status"] != expected[index]);
    let wrong: Vec<_> =
        wrong.map(|index| format!("{} gave {}", rows[index], probes[index]["reason"])).collect();
    assert!(wrong.is_empty(), "{} differ:\n{:.8000}", wrong.len(), wrong.join("\n"));
    for status in ["pass", "failed"] {
        assert!(expected.iter().filter(|it| **it == status).count() * 4 > expected.len());
    }
}

#[test]
fn a_pattern_searches_bytes_that_are_no_text() {
    let probe = |expect: &str| format!("call = 'f'\nexpect = [{expect}]");
    let probes =
        ["{ not = { matches = '^.*secret' } }", "{ matches = '^.secret$' }", "{ not = { matches = '^s' } }"];
    crate::support::check("def f(): return b'\\xffsecret'", &probes.map(probe), "").gives("failed pass pass");
}
