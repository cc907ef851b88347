//! Each kind of argument and expectation, both when it holds and when it does not.

use crate::support::{Scratch, check};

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
