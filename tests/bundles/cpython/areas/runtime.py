"""What a validator runs on: threads and tasks, types, warnings, weak references, files and time zones."""

from draw import (
    anything,
    between,
    damaged,
    data,
    flag,
    joined,
    list_of,
    mapped,
    mix,
    one,
    small,
    tuple_of,
    word,
)

from .times import fields

brief = one(0, 0.0001)


def steps(bare, *others):
    return list_of(mix(tuple_of(word(bare)), *others), 6)


taking = steps(
    "release locked",
    tuple_of(one("acquire"), one(False)),
    tuple_of(one("acquire"), flag, mix(brief, one(-2))),
)
queueing = steps(
    "get_nowait qsize empty",
    tuple_of(one("put_nowait"), small),
    tuple_of(one("get"), flag, mix(brief, one(-1))),
)
settling = steps(
    "result exception done cancel cancelled", tuple_of(word("set_result set_exception"), one(1, KeyError))
)
simple_type = word("int str None bool float bytes list dict Any T 'Late' Literal[1] Literal[True,'a'] ... 3")
generic = one(
    "list[{}]", "dict[{}, {}]", "tuple[{}, ...]", "{} | {}", "Union[{}, {}]", "Optional[{}]", "List[{}]",
    "Annotated[{}, 1]", "Callable[[{}], {}]", "type[{}]", "Alias[{}]", "list[T][{}]",
)  # fmt: skip
shallow_type = mix(simple_type, mapped(str.format, generic, simple_type, simple_type))
any_type = mix(shallow_type, mapped(str.format, generic, shallow_type, shallow_type))
ABSTRACT = word(
    "Hashable Sized Iterable Container Reversible Sequence MutableSequence Mapping Set Buffer Callable"
)
CATEGORY = one(Warning, UserWarning, DeprecationWarning, KeyError)
EXCEPTION = word("""ValueError KeyError StopIteration SystemExit ImportError AttributeError SyntaxError
    UnicodeEncodeError ExceptionGroup""")
ERROR = one(KeyError, LookupError, ValueError, KeyboardInterrupt)
path = joined(["calls.py", "calls.py", "absent", "/", "/", "/.", "\0", "é", "\udcff", "a" * 256], 3, 1)
zone = word("Europe/Paris America/New_York Australia/Lord_Howe Asia/Kolkata Etc/GMT+5 UTC")
near_a_change = tuple_of(one(1987, 2024, 2061), one(3, 4, 10, 11), between(1, 30), between(0, 3), one(0, 30))

AREAS = {
    "threads": [
        ("played(getattr(threading, a)(), b)", word("Lock RLock Semaphore BoundedSemaphore"), taking),
        ("played(threading.Event(), a)", steps("set clear is_set", tuple_of(one("wait"), brief))),
        ("played(threading.Condition(), a)", steps("acquire release notify", tuple_of(one("wait"), brief))),
        ("played(getattr(queue, a)(), b)", word("SimpleQueue Queue LifoQueue"), queueing),
        ("pooled(a, b)", one(int, len, abs), list_of(anything, 3)),
        ("kept_apart(a, b)", anything, anything),
        ("in_contexts(a)", list_of(tuple_of(word("set get reset copy"), small), 6)),
        ("in_a_loop(lambda: played(asyncio.Future(), a))", settling),
        ("gathered(a, b)", list_of(anything, 3), flag),
    ],
    "types": [
        ("(it := annotation(a)), typing.get_origin(it), typing.get_args(it)", any_type),
        ("annotation(a) == annotation(b)", shallow_type, shallow_type),
        ("isinstance(a, annotation(b))", anything, shallow_type),
        ("isinstance(a, getattr(collections.abc, b)), isinstance(a, numbers.Real)", anything, ABSTRACT),
        ("types.SimpleNamespace(a)", mix(anything, data)),
        ("types.MappingProxyType(a)", mix(anything, data)),
        ("(it := getattr(builtins, a)(*b)), str(it), it.args", EXCEPTION, list_of(anything, 2)),
        ("BaseExceptionGroup('g', [it() for it in a]).split(b)", list_of(ERROR, 3), mix(ERROR, anything)),
        ("weakref.ref(a)", anything),
        (
            "getattr(operator, a)(weakref.proxy(it := collections.UserList('ab')), b)",
            word("add mul eq lt getitem contains"),
            anything,
        ),
        (
            "warned(a, b, c, d)",
            word("error ignore always once default module none"),
            word("a b ("),
            CATEGORY,
            CATEGORY,
        ),
        ("_suggestions._generate_suggestions(a, b)", list_of(joined([*"abAé_"]), 3), joined([*"abAé_"])),
        ("atexit.unregister(atexit.register(a))", mix(anything, one(int))),
    ],
    "os": [
        ("getattr(os.path, a)(beside(b))", word("exists isdir isfile islink lexists"), path),
        ("os.stat(beside(a)).st_mode >> 12", path),
        ("open(beside(a), 'rb').read(3)", path),
        ("bool(os.listdir(beside(a)))", path),
        ("os.readlink(beside(a))", path),
        ("getattr(os, a)(b)", word("fspath fsencode fsdecode"), mix(anything, path)),
        ("len(os.urandom(a))", mix(small, one(None, 0.5))),
        (
            "played(open(beside('calls.py'), 'rb', a), b)",
            one(0, 2, -1),
            steps("tell close", tuple_of(word("read seek"), small)),
        ),
    ],
    "zoneinfo": [
        (
            "(it := datetime.datetime(*a, tzinfo=zoneinfo.ZoneInfo(b), fold=c)).utcoffset(), it.dst(), it.tzname()",
            mix(fields, near_a_change),
            zone,
            flag,
        ),
        ("datetime.datetime(*a, tzinfo=datetime.UTC).astimezone(zoneinfo.ZoneInfo(b))", near_a_change, zone),
        ("zoneinfo.ZoneInfo(a)", damaged(zone, [*"/. a\0", "../"], 1)),
    ],
}
