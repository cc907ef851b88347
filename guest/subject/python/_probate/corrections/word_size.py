"""Sizes are 32 bits wide in WebAssembly, and 64 on the machines that validators are written for."""

import io
import itertools
import re
import sys
from typing import Any

from .. import frames, gaps
from .tools import Correction, constructor, on_integer_outside, put

_LARGEST, _LARGEST_ON_LINUX = 2**31 - 1, 2**63 - 1


def narrowed(value: Any) -> Any:
    """No sequence here is longer than this, so as a limit it means the same."""
    if isinstance(value, int) and _LARGEST < abs(value) <= _LARGEST_ON_LINUX:
        return _LARGEST if value > 0 else -_LARGEST
    return value


def _with_narrow_limits(original: Correction, /, *given: Any, **named: Any) -> Any:
    return original(*map(narrowed, given), **{name: narrowed(value) for name, value in named.items()})


for _holder, _names in [
    *((kind, "split rsplit replace") for kind in (str, bytes, bytearray)),
    *((kind, "read readline readlines") for kind in (io.StringIO, io.BytesIO)),
    (re.Pattern, "split"),
]:
    on_integer_outside(-_LARGEST, _LARGEST, _holder, _names)(_with_narrow_limits)


@on_integer_outside(-_LARGEST, _LARGEST, list, "insert")
def _insert(original: Correction, items: list[object], index: int, item: object, /) -> Any:
    return original(items, narrowed(index), item)


constructor(itertools.islice, _with_narrow_limits, (-_LARGEST, _LARGEST))


def _note_overflow(error: OverflowError) -> None:
    """Wherever else a size did not fit. No hook sees such an error made, so this one sees it go."""
    if is_of_word_size(error):
        gaps.note("sys.maxsize")


def is_of_word_size(error: BaseException) -> bool:
    return type(error) is OverflowError and str(error).endswith(("Rust isize", "Rust usize"))


def _attribute_of_sys(name: str) -> int:
    """The standard library is told the truth, since it hands the number on to native code."""
    if name != "maxsize":
        raise AttributeError(f"module 'sys' has no attribute {name!r}", name=name, obj=sys)
    caller = frames.nearest_caller()
    return _LARGEST_ON_LINUX if caller and frames.is_of_bundle(caller) else _LARGEST


put(OverflowError, "__del__", _note_overflow)
vars(sys)["__getattr__"] = _attribute_of_sys
del sys.maxsize
