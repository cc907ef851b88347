"""Methods of `bytes`, and of the containers."""

import _operator
import atexit
import bisect
import builtins
import collections
import itertools
import operator
from typing import Any

import _probate_native as native

from .tools import (
    Correction,
    always,
    before,
    constructor,
    on_bytes_beyond_ascii,
    on_failure,
    on_integer_outside,
    put,
)

_ASCII_SPACE = b" \t\n\r\v\f"


def _false(_: Correction, data: object, /) -> bool:
    return False


def _strip(original: Correction, data: Any, unwanted: Any = None, /) -> Any:
    """RustPython reads the bytes as UTF-8 for this."""
    characters = memoryview(_ASCII_SPACE if unwanted is None else unwanted).tobytes().decode("latin-1")
    kept = getattr(str(data, "latin-1"), original.__name__)(characters).encode("latin-1")
    return bytearray(kept) if isinstance(data, bytearray) else kept


def _make_table(original: Correction, old: Any, new: Any, /) -> bytes:
    """Where a byte is named twice, the last counts."""
    original(old, new)
    pairs = dict(zip(bytes(old), bytes(new), strict=True))
    return bytes(pairs.get(byte, byte) for byte in range(256))


for _kind in (bytes, bytearray):
    on_bytes_beyond_ascii(_kind, "isalnum isalpha")(_false)
    on_bytes_beyond_ascii(_kind, "strip lstrip rstrip")(_strip)
    always(_kind, "maketrans")(_make_table)


@on_failure(str, "splitlines")
@on_failure(bytes, "splitlines")
@on_failure(bytearray, "splitlines")
@on_failure(collections.OrderedDict, "popitem")
def _any_flag(
    error: Exception, original: Correction, target: object, /, *given: object, **named: object
) -> Any:
    if not isinstance(error, TypeError):
        raise error
    return original(target, *map(bool, given), **{name: bool(flag) for name, flag in named.items()})


@on_failure(dict, "pop")
def _pop_from_empty(error: Exception, original: Correction, mapping: Any, /, *given: object) -> Any:
    """CPython does not hash the key."""
    if not isinstance(error, TypeError) or dict.__len__(mapping) or len(given) not in (1, 2):
        raise error
    if len(given) == 1:
        raise KeyError(given[0])
    return given[1]


@on_integer_outside(0, 2**31 - 1, bisect, "bisect bisect_left bisect_right insort insort_left insort_right")
def _bisect(
    original: Correction, a: Any, x: Any, lo: int = 0, hi: int | None = None, *, key: Any = None
) -> Any:
    return original(a, x, lo, None if hi == -1 else hi, key=key)


@always(range, "index")
def _index(original: Correction, numbers: range, value: object, /) -> Any:
    """For anything but an `int`, RustPython gives 0."""
    return original(numbers, value) if isinstance(value, int) else operator.indexOf(numbers, value)


@on_failure(BaseExceptionGroup, "split subgroup")
def _match_nothing(error: Exception, original: Correction, group: object, /, *given: object) -> Any:
    if given != ((),):
        raise error
    return original(group, lambda _: False)


@before(atexit, "register")
def _callable(function: object) -> object:
    if not callable(function):
        raise TypeError("the first argument must be callable")
    return function


def _count(original: Correction, cls: type, /, start: Any = 0, step: Any = 1) -> Any:
    return original(
        cls, int(start) if type(start) is bool and step == 1 and isinstance(step, int) else start, step
    )


constructor(itertools.count, _count)


def _show_view(view: Any) -> str:
    return f"{type(view).__name__}({list(view)!r})"


for _name in ("keys", "values", "items"):
    put(type(getattr(collections.OrderedDict(), _name)()), "__repr__", _show_view)

vars(_operator).update({name: getattr(operator, name) for name in ("call", "inv", "is_none", "is_not_none")})
vars(builtins).update(sum=native.sum)
