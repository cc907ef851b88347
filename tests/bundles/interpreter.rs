//! Where the subject compiles in its own way or fills in for RustPython, Python still means what it does on CPython.

use crate::support::{Scratch, check, repository, returns_true};

/// Enough to make a module large, and a function worth deferring.
fn padding() -> String {
    (0..600).map(|number| format!("filler_{number} = 'a line that only makes the module long'\n")).collect()
}

fn comment() -> String {
    format!("    # {}\n", "long ".repeat(100))
}

/// Runs `ok` on CPython and in the subject.
#[track_caller]
fn agrees(source: &str) {
    let scratch = Scratch::with(&[("m.py", source)], &[returns_true("ok")]);
    scratch.python("import os, sys, time; os.environ['TZ'] = 'UTC'; time.tzset()\nsys.path.append('bundle/source_modules')\nimport m; assert m.ok() is True");
    scratch.check("--explain").gives("pass");
}

#[test]
fn a_deferred_function_behaves_as_one_compiled_at_once() {
    let (padding, comment) = (padding(), comment());
    agrees(&format!(
        "'The docstring.'\nfrom __future__ import annotations\n{padding}\
        def every(a, /, b=[], *c, d, e=5, **f) -> Unknown:\n    'Its own.'\n{comment}    def inner(x: Unknown): pass\n    \
        b.append(a)\n    return (a, len(b), c, d, e, f, inner.__annotations__)\n\
        def rebound(n):\n{comment}    return n and 1 + kept(n - 1)\nkept, rebound = rebound, None\n\
        def ok():\n    assert (__doc__, every.__doc__) == ('The docstring.', 'Its own.')\n    \
        assert every(1, d=2, a=3) == (1, 1, (), 2, 5, {{'a': 3}}, {{'x': 'Unknown'}})\n    \
        return every(1, d=2)[1] == 2 and kept(50) == 50 and rebound is None\n"
    ));
}

#[test]
fn a_syntax_error_in_a_large_function_that_is_never_called_is_still_found() {
    // The judge parses only the bundle, so in `--with` it is the subject that has to find these.
    for error in [
        "break",
        "await x",
        "nonlocal y",
        "x = *a",
        "f(a=1, a=2)",
        "from a import *",
        "__debug__ = 1",
        "def g(a, a): pass",
        "(",
    ] {
        let scratch =
            Scratch::with(&[("m.py", "import other\ndef ok(): return True")], &[returns_true("ok")]);
        scratch.write("extra/other.py", format!("{}def never():\n{}    {error}\n", padding(), comment()));
        scratch.check("--with extra").gives("failed").says("SyntaxError");
    }
}

#[test]
fn long_modules_and_long_tables_keep_their_values() {
    let (padding, pairs) =
        (padding(), (0..1000).map(|n| format!("{}: [-{n}]", n % 700)).collect::<Vec<_>>().join(", "));
    let items = (0..1000).map(|n| n.to_string()).collect::<Vec<_>>().join(", ");
    agrees(&format!(
        "first: int = 1\n{padding}'not the docstring'\nlast: str = ''\n{padding}table = {{{pairs}}}\n\
        class A:\n    items = ({items})\n\
        def ok():\n    import sys\n    assert __doc__ is None and list(sys.modules[__name__].__annotations__) == ['first', 'last']\n    \
        return list(table.items()) == list({{n % 700: [-n] for n in range(1000)}}.items()) and A.items == tuple(range(1000))\n"
    ));
}

#[test]
fn a_long_table_means_what_a_short_one_does() {
    let items = "None, True, False, ..., 0, -0.0, +1, -2j, 1e400, 0xffffffffffffffffff, -9223372036854775808, \
        'a' 'b', '\\ud800\\ufffd', b'\\xff', (), [[]], {1}, {1: 1, 1.0: 2}, ";
    let (literals, calls) = (items.repeat(20), "n, bump(), len('ab'), caller(), ".repeat(80));
    agrees(&format!(
        "import sys\nn = 0\ndef bump():\n    global n\n    n += 1\n\
        def caller(): return sys._getframe(1).f_code.co_name\n\
        short, long, calls = [{items}], [{literals}], None\ncalls = [{calls}]\nunique = {{{calls}}}\n\
        def local(n): return [{calls}]\ndef anew(): return [{literals}]\n\
        def ok():\n    assert repr(long) == repr(short * 20) == repr(anew()) and anew()[15] is not anew()[15]\n    \
        assert calls == [it for n in range(80) for it in (n, None, 2, '<module>')]\n    \
        return unique == {{*range(80, 160), None, 2, '<module>'}} and local('x')[:4] == ['x', None, 2, 'local']\n"
    ));
}

#[test]
fn a_hash_slot_beside_eq_is_accepted() {
    agrees(
        "class A:\n    __slots__ = ('__hash__',)\n    def __init__(self): self.__hash__ = lambda: 7\n    def __eq__(self, other): return True\n\
        def ok(): return A() == 1 and hash(A()) == 7",
    );
}

#[test]
fn dates_are_written_and_read_as_on_linux() {
    let program = "import time\ndef times():\n    pattern = ' '.join('%' + c for c in 'aAbBcCdDeFGgHIjmMpRSTuUVwWxXyYzZ%') + '%-d'\n    \
        moments = [time.localtime(day * 86399) for day in range(0, 20000, 97)]\n    \
        return [[time.strftime(pattern, m), list(m), list(time.strptime(time.asctime(m)))[:8]] for m in moments]";
    let scratch = Scratch::with(&[("m.py", program)], &["call = 'times'\nrows_file = 'rows.json'"]);
    let write = "import json, os; os.environ['TZ'] = 'UTC'; time.tzset(); json.dump([{'expect': [{'equals': times()}]}], open('rows.json', 'w'))";
    scratch.python(&format!("{program}\n{write}"));
    scratch.check("--explain").gives("pass");
}

#[test]
fn what_published_tests_look_at_is_as_on_linux() {
    agrees(
        "import io, locale, os, re, socket, time
def words(call):
    try: call()
    except Exception as error: return type(error).__name__, error.args[-1]
def ok():
    for call in (open, os.stat, os.listdir):
        assert words(lambda: call('/absent')) == ('FileNotFoundError', 'No such file or directory')
    assert words(lambda: re.search('a', 1))[1] == \"expected string or bytes-like object, got 'int'\"
    assert repr(int.__truediv__(0, -1)) == '-0.0' and type('A', (int,), {})(1) / 2 == 0.5
    stream = io.TextIOWrapper(io.BytesIO(b'\\xffa\\nb'), 'utf-8')
    stream.reconfigure(errors='ignore')
    assert stream.readline() == 'a\\n' and stream.encoding == 'utf-8'
    assert words(lambda: stream.reconfigure(errors='strict'))[0] == 'UnsupportedOperation' and stream.read() == 'b'
    assert locale.setlocale(locale.LC_ALL, 'C.UTF-8') == 'C.UTF-8' == locale.setlocale(locale.LC_ALL)
    assert locale.setlocale(locale.LC_ALL, (None, None)) == 'C'
    assert socket.gethostname() and (socket.SOL_UDP, socket.EAI_NONAME) == (17, -2) and socket.getnameinfo
    return time.tzset() is None",
    );
    let source = "import locale, os, socket, time
def zone(): os.environ['TZ'] = 'Asia/Tokyo'; time.tzset()
def name(): socket.gethostbyaddr('a')
def language(): locale.setlocale(locale.LC_ALL, 'de_DE.UTF-8')";
    check(source, &["zone", "name", "language"].map(returns_true), "").gives("not_run not_run not_run");
}

#[test]
fn common_parts_of_the_standard_library_work() {
    agrees(
        "import asyncio, codecs, decimal, json, logging, os, threading, typing, unicodedata\n\
        def ok():\n    scope = {}\n    exec('def f(a: int): return a', scope)\n    \
        assert typing.get_type_hints(scope['f']) == {'a': int} and unicodedata.name('é').endswith('ACUTE')\n    \
        assert 'ü'.encode('idna') == b'xn--tda' and codecs.decode(b'\\x82\\xa0', 'shift_jis') == 'あ'\n    \
        assert logging.Formatter('%(asctime)s').format(logging.makeLogRecord({})) and os.access(__file__, os.R_OK)\n    \
        try: json.loads('[' * 100000)\n    except RecursionError: pass\n    \
        return asyncio.run(asyncio.sleep(0, decimal.Decimal('0.1') * 3)) == decimal.Decimal('0.3')",
    );
}

#[test]
fn the_judges_lists_of_standard_modules_are_true_of_the_subject_and_of_the_docs() {
    let read = |name| std::fs::read_to_string(repository(name)).unwrap();
    let (lists, docs) = (read("guest/bundle/src/stdlib.rs"), read("docs/python.md"));
    let list = |name: &str| {
        lists
            .split(&format!("const {name}: &str = \""))
            .nth(1)
            .unwrap()
            .split('"')
            .next()
            .unwrap()
            .split_whitespace()
    };
    let source = "def imports(name):\n    try: __import__(name)\n    except ImportError: return False\n    return True\n\
        def unlisted(names):\n    import sys\n    return sorted(sys.stdlib_module_names - set(names))";
    let lacking: Vec<_> = list("LACKING").map(|entry| entry.split(':').next().unwrap()).collect();
    let absent: Vec<_> = list("FOREIGN").chain(list("REMOVED")).collect();
    let row = |name: &str, is: bool| format!("{{ args = ['{name}'], expect = [{{ equals = {is} }}] }},");
    let rows = list("PRESENT").filter(|name| *name != "antigravity").map(|name| row(name, true));
    let rows: String = rows.chain(absent.iter().map(|name| row(name, false))).collect();
    let all = list("PRESENT").chain(lacking.iter().chain(&absent).copied());
    let all: Vec<_> =
        all.chain(["idlelib", "turtledemo", "_dummy_os", "_dummy_thread", "dummy_threading"]).collect();
    check(
        source,
        &[
            format!("call = 'imports'\nrows = [{rows}]"),
            format!("call = 'unlisted'\nargs = [{all:?}]\nexpect = [{{ equals = [] }}]"),
        ],
        "",
    )
    .exits(0);
    let rows: String = lacking.iter().map(|name| row(name, false)).collect();
    check(source, &[format!("call = 'imports'\nrows = [{rows}]")], "")
        .gives(&vec!["not_run"; lacking.len()].join(" "));
    for name in lacking.iter().filter(|name| !name.starts_with('_')) {
        assert!(docs.contains(&format!("`{name}`")), "docs/python.md does not list {name}");
    }
}
