"""Whose code is running, and whether it stands ready to catch a failed import."""

import ast
import dis
import functools
import re
import sys
from collections.abc import Callable, Iterator
from importlib.util import decode_source
from types import FrameType

# Context managers that are known to let an exception through. Any other may swallow it.
_SWALLOWS_NOTHING = re.compile(r"(?i)lock\w*$|\bopen\(|catch_warnings\(")


def is_of_bundle(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith("/") or not (_is_ours(frame) or _is_standard(frame))


def of_the_import_system[Function: Callable[..., object]](function: Function) -> Function:
    """A warning's `stacklevel` passes over such a function, which it knows by the name of its file."""
    function.__code__ = function.__code__.replace(co_filename="<source> importlib._bootstrap")
    return function


def _is_ours(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith("<source>")


def _is_standard(frame: FrameType) -> bool:
    return getattr(frame.f_globals.get("__spec__"), "origin", None) == "frozen"


def nearest_caller() -> FrameType | None:
    """Outside the driver. It is quicker than `callers`, for what a loop may ask."""
    frame = sys._getframe(1).f_back
    while frame and _is_ours(frame):
        frame = frame.f_back
    return frame


def callers() -> Iterator[FrameType]:
    """From the innermost, without those of the driver and of the import system."""
    frame: FrameType | None = sys._getframe()
    while frame:
        if not _is_ours(frame) and not (_is_standard(frame) and "importlib" in frame.f_globals["__name__"]):
            yield frame
        frame = frame.f_back


def is_import_error_handled() -> bool:
    """Whether code that is running would carry on, along another branch, if an import failed now."""
    is_converted = False
    for frame in callers():
        if not _is_within_a_block(frame):
            continue
        if not is_of_bundle(frame):
            if {"ImportError", "ModuleNotFoundError"}.intersection(frame.f_code.co_names):
                return True
            continue
        blocks = _blocks(frame.f_code.co_filename)
        if blocks is None:
            return True
        for block in reversed(blocks):
            if not _holds(block, frame):
                continue
            if isinstance(block, ast.With | ast.AsyncWith):
                if not all(_SWALLOWS_NOTHING.search(ast.unparse(item.context_expr)) for item in block.items):
                    return True
            elif handler := next((it for it in block.handlers if is_converted or _catches(it, frame)), None):
                last = handler.body[-1]
                if not isinstance(last, ast.Raise) or _has_way_out(handler):
                    return True
                is_converted |= last.exc is not None
    return False


def _is_within_a_block(frame: FrameType) -> bool:
    """The bytecode rules out most frames, and then their source need not be parsed."""
    entries = vars(dis)["_parse_exception_table"](frame.f_code)
    return any(it.start <= frame.f_lasti < it.end for it in entries)


type _Block = ast.Try | ast.TryStar | ast.With | ast.AsyncWith


@functools.cache
def _blocks(path: str) -> list[_Block] | None:
    """Outer ones first. None for code that has no file."""
    try:
        with open(path, "rb") as file:
            tree = ast.parse(decode_source(file.read()))
    except OSError, SyntaxError, ValueError:
        return None
    return [it for it in ast.walk(tree) if isinstance(it, ast.Try | ast.TryStar | ast.With | ast.AsyncWith)]


def _holds(block: _Block, frame: FrameType) -> bool:
    first_line = block.body[0].lineno
    return frame.f_code.co_firstlineno <= block.lineno and first_line <= frame.f_lineno <= (
        block.body[-1].end_lineno or 0
    )


def _has_way_out(handler: ast.ExceptHandler) -> bool:
    return any(isinstance(it, ast.Return | ast.Continue | ast.Break) for it in ast.walk(handler))


def _catches(handler: ast.ExceptHandler, frame: FrameType) -> bool:
    if handler.type is None:
        return True
    try:
        return issubclass(
            ModuleNotFoundError, eval(ast.unparse(handler.type), frame.f_globals, dict(frame.f_locals))
        )
    except Exception:
        return True
