"""Calls that work on Linux, and that RustPython refuses on WASI or words otherwise."""

import _io
import _signal  # type: ignore[import-not-found]
import _thread
import builtins
import io
import locale
import os
import posix
import threading
from typing import Any, NoReturn

from .. import gaps
from .tools import Correction, always, on_failure


def _is_a_gap(holders: Any, name: str, refusal: type[Exception]) -> None:
    def note(error: Exception, /, *_: object, **named: object) -> NoReturn:
        raise gaps.meet(f"{holders[0].__name__}.{name}", error) if isinstance(error, refusal) else error

    on_failure(holders, name)(note)


@on_failure((os, posix), "chdir close fstat listdir lseek lstat open read readlink scandir stat")
@on_failure((builtins, io, _io), "open")
def _without_the_number(error: Exception, /, *_: object, **named: object) -> NoReturn:
    """Rust ends its message with the error's number."""
    if isinstance(error, OSError) and (text := str(error.strerror)).endswith(f" (os error {error.errno})"):
        error.strerror = text.rpartition(" (")[0]
        error.args = error.errno, error.strerror
    raise error


@always(locale, "_setlocale")
def _set_locale(original: Correction, category: int, name: str | None = None, /) -> Any:
    """`C.UTF-8` differs from `C` only in an encoding that is in use anyway."""
    global _locale
    if category == locale.LC_ALL and name in ("C.UTF-8", "C.utf8"):
        _locale = name
    elif name is not None:
        original(category, name)
        if category != locale.LC_ALL and _locale != "C":
            raise ValueError("the subject has one locale for all categories")
        _locale = "C"
    return _locale


_locale = "C"
_is_a_gap((os, posix), "listdir", NotImplementedError)
_is_a_gap((os, posix), "scandir", NotImplementedError)
_is_a_gap((_signal,), "signal", NotImplementedError)
_is_a_gap((threading, _thread), "stack_size", RuntimeError)
_is_a_gap((locale,), "_setlocale", ValueError)
