"""`tokenize`, and what `compile`, `eval` and `exec` make of a source that is odd or wrong."""

import _tokenize  # type: ignore[import-not-found]
import builtins
import io
import re
import token
from typing import Any

import _probate_native as native

from ..tokenizer.iterator import TokenizerIter
from .tools import Correction, always, before, on_failure

_CLOSING = {"(": ")", "[": "]", "{": "}"}
_TAB_INDENT, _SPACE_INDENT = re.compile(r"\n *\t"), re.compile(r"\n\t* ")


@always(_tokenize, "TokenizerIter")
def _tokens(original: Correction, readline: Any, /, *, extra_tokens: bool, **named: Any) -> Any:
    return (TokenizerIter if extra_tokens else original)(readline, extra_tokens=extra_tokens, **named)


def _error_among_tokens(text: str, filename: Any, line: int) -> SyntaxError | None:
    """CPython puts such an error before that of the grammar, which was found at `line`."""
    opened = []
    try:
        for kind, mark, start, _, shown in TokenizerIter(io.StringIO(text).readline, extra_tokens=True):
            if kind == token.OP and mark in _CLOSING:
                opened.append((mark, start, shown))
            elif (
                kind == token.OP
                and mark in _CLOSING.values()
                and (not opened or _CLOSING[opened.pop()[0]] != mark)
            ):
                return None
    except SyntaxError as error:
        if error.msg.startswith("unterminated"):
            error.filename = str(filename)
            return error
        if error.msg.startswith("unexpected EOF") and opened and opened[-1][1][0] < line:
            mark, (number, column), shown = opened[-1]
            return SyntaxError(f"'{mark}' was never closed", (filename, number, column + 1, shown, number, 0))
    except ValueError:
        pass
    return None


def _check_indentation(text: str) -> None:
    """RustPython lets some of it pass whose meaning depends on the width of a tab."""
    try:
        for _ in TokenizerIter(io.StringIO(text).readline, extra_tokens=True):
            pass
    except IndentationError:
        raise
    except SyntaxError, ValueError:
        pass


def _as_text(source: object) -> str | None:
    return (
        source.decode(errors="replace")
        if isinstance(source, bytes)
        else source
        if isinstance(source, str)
        else None
    )


@before(builtins, "compile eval exec")
def _prepare(source: Any) -> Any:
    if isinstance(source, str) and "\r" in source:
        source = source.replace("\r\n", "\n").replace("\r", "\n")
    elif isinstance(source, bytes) and b"\r" in source:
        source = source.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    # RustPython aborts on an open string that ends in a character beyond ASCII.
    if (text := _as_text(source)) and not text.isascii() and not native.parses(text):
        if error := _error_among_tokens(text, "<string>", 0):
            raise error
    if (
        text
        and "\t" in text
        and _TAB_INDENT.search(text)
        and _SPACE_INDENT.search(text)
        and native.parses(text)
    ):
        _check_indentation(text)
    return source


@on_failure(builtins, "compile")
def _place_error(error: Exception, _: Correction, /, *given: Any, **named: Any) -> Any:
    if type(error) is SyntaxError and len(given) > 1 and (text := _as_text(given[0])):
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        raise _error_among_tokens(text, given[1], error.lineno or 0) or error
    raise error
