"""Every public function of the native modules and types, on arguments that are mostly of the wrong kind."""

import builtins
import importlib

from draw import anything, list_of

MODULES = """_bisect _codecs _csv _functools _heapq _json _operator _stat _string _struct array binascii cmath itertools math
    unicodedata zlib"""
BUILTINS = """abs all any ascii bin bool bytearray bytes callable chr complex dict divmod enumerate filter float format
    frozenset getattr hasattr hex int isinstance issubclass iter len list map max min next oct ord range repr reversed round
    set slice sorted str sum tuple zip"""
VALUES = [
    "'a b'", "b'a b'", "bytearray(b'a b')", "(5)", "(2.5)", "(1j)", "[1, 2]", "(1, 2)", "{'a': 1}", "{1}", "range(5)",
    "memoryview(b'ab')", "collections.deque([1, 2])", "collections.OrderedDict(a=1)", "array.array('i', [1])",
    "io.StringIO('a')", "io.BytesIO(b'a')", "re.compile('a')", "datetime.date(2024, 1, 2)", "datetime.time(1, 2)",
    "datetime.datetime(2024, 1, 2)", "struct.Struct('<b')", "ElementTree.Element('a')",
]  # fmt: skip
# These change the interpreter, read a clock or an address, or take a large argument as an amount of work.
LEFT_OUT = """register unregister register_error register_dialect unregister_dialect field_size_limit factorial comb perm
    pow ipow lshift ilshift today now utcnow buffer_info is_ is_not compress"""


def functions(holder):
    names = (name for name in dir(holder) if not name.startswith("_") and name not in LEFT_OUT.split())
    return [name for name in names if callable(getattr(holder, name))]


def forms():
    from calls import evaluate

    arguments = list_of(anything, 3)
    for module in MODULES.split():
        for name in functions(importlib.import_module(module)):
            yield f"close({module}.{name}(*a))", arguments
    for name in BUILTINS.split():
        yield f"{getattr(builtins, name).__name__}(*a)", arguments
    for value in VALUES:
        for name in functions(evaluate(value)()):
            yield f"{value}.{name}(*a)", arguments


AREAS = {"sweep": list(forms())}
