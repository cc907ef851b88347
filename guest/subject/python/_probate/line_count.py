"""Tells a search whether a call's cost is its own, or comes of indexing text beyond ASCII, which is slow only here."""

import sys
from types import FrameType
from typing import Any

_lines = 0
_longest = 0


def _trace(frame: FrameType, event: str, value: object) -> Any:
    global _lines, _longest
    if event == "line":
        _lines += not frame.f_code.co_filename.startswith("<source>")
    else:
        for it in (value, *frame.f_locals.values()):
            if type(it) is str and not it.isascii():
                _longest = max(_longest, len(it))
    return _trace


def start() -> None:
    sys.settrace(_trace)


def stop() -> list[int]:
    """How many lines have run, and the length of the longest text beyond ASCII that a function held."""
    sys.settrace(None)
    return [_lines, _longest]
