"""Calls that work on Linux, and that RustPython refuses on WASI."""

import _signal  # type: ignore[import-not-found]
import _thread
import locale
import os
import posix
import threading
from typing import Any, NoReturn

from .. import gaps
from .tools import on_failure


def _is_a_gap(holders: Any, name: str, refusal: type[Exception]) -> None:
    def note(error: Exception, /, *_: object, **named: object) -> NoReturn:
        raise gaps.meet(f"{holders[0].__name__}.{name}", error) if isinstance(error, refusal) else error

    on_failure(holders, name)(note)


_is_a_gap((os, posix), "listdir", NotImplementedError)
_is_a_gap((os, posix), "scandir", NotImplementedError)
_is_a_gap((_signal,), "signal", NotImplementedError)
_is_a_gap((threading, _thread), "stack_size", RuntimeError)
_is_a_gap((locale,), "_setlocale", ValueError)
