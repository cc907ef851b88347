"""CPython's wording and place for the commonest errors of `compile`. Linters show both to their users."""

import builtins
import codecs
import io
import re
import token
from collections.abc import Iterator
from typing import Any, NoReturn

from .. import frames, gaps
from ..tokenizer.iterator import TokenizerIter
from .tools import Correction, on_failure

_CLOSING = {"(": ")", "[": "]", "{": "}"}
_UNKNOWN_ENCODING = re.compile(r"unknown encoding for .*: (.*)")


def as_text(source: object) -> str | None:
    if isinstance(source, bytes):
        return source.decode(errors="replace")
    return source if isinstance(source, str) else None


def _tokens(text: str) -> Iterator[Any]:
    return TokenizerIter(io.StringIO(text).readline, extra_tokens=True)


def error_among_tokens(text: str, filename: Any, line: int) -> SyntaxError | None:
    """CPython puts such an error before that of the grammar. A bracket counts if it was opened before `line`."""
    opened = []
    try:
        for kind, mark, (number, column), _, shown in _tokens(text):
            if kind == token.OP and mark in _CLOSING:
                opened.append((mark, number, column, shown))
            elif kind == token.OP and mark in _CLOSING.values():
                place = (filename, number, column + 1, shown.removesuffix("\n"), number, column + 1)
                if not opened:
                    return SyntaxError(f"unmatched '{mark}'", place)
                other, since, *_ = opened.pop()
                if _CLOSING[other] != mark:
                    message = f"closing parenthesis '{mark}' does not match opening parenthesis '{other}'"
                    return SyntaxError(message + f" on line {since}" * (since != number), place)
    except SyntaxError as error:
        if error.msg.startswith("unterminated"):
            error.filename = str(filename)
            return error
        if error.msg.startswith("unexpected EOF") and opened and opened[-1][1] < line:
            mark, number, column, shown = opened[-1]
            place = (filename, number, column + 1, shown.removesuffix("\n") + "\n", number, 0)
            return SyntaxError(f"'{mark}' was never closed", place)
    except ValueError:
        pass
    return None


def _at(
    error: SyntaxError, message: str, start: tuple[int, int], end: tuple[int, int], shown: str
) -> SyntaxError:
    shown = shown.removesuffix("\n") + "\n"
    return SyntaxError(message, (error.filename, start[0], start[1] + 1, shown, end[0], end[1] + 1))


def _at_the_end_of_the_call(error: SyntaxError, text: str) -> SyntaxError:
    depth, place = 0, (error.lineno, (error.offset or 0) - 1)
    for kind, mark, start, end, shown in _tokens(text):
        if start < place:
            # The argument's own parentheses open before its place.
            depth = depth + 1 if mark == "(" else depth * (kind in (token.NL, token.COMMENT))
        elif kind == token.OP:
            depth += (mark in _CLOSING) - (mark in _CLOSING.values())
            if depth < 0:
                return _at(error, error.msg, start, end, shown)
    return error


def _of_an_escape(error: SyntaxError, text: str) -> SyntaxError:
    for kind, mark, start, end, shown in _tokens(text):
        # CPython counts positions in a form of its own, where the literal goes beyond ASCII.
        if kind == token.STRING and mark[0] in "'\"uU" and mark.isascii():
            quoted = mark.lstrip("uU")
            width = 3 if quoted.startswith(quoted[0] * 3) else 1
            try:
                codecs.unicode_escape_decode(quoted[width:-width].encode())
            except UnicodeDecodeError as cause:
                where = f"bytes in position {cause.start}-{cause.end - 1}"
                message = f"(unicode error) 'unicodeescape' codec can't decode {where}: {cause.reason}"
                return _at(error, message, start, end, shown)
    return error


def _reworded(error: SyntaxError, text: str, filename: Any) -> SyntaxError:
    if unknown := _UNKNOWN_ENCODING.fullmatch(error.msg):
        return SyntaxError(f"unknown encoding: {unknown[1]}", (filename, 0, -1, None))
    line = (error.lineno or 0) + (error.msg == "unexpected EOF while parsing")
    if earlier := error_among_tokens(text, filename, line):
        return earlier
    try:
        if error.msg.startswith("positional argument follows keyword"):
            return _at_the_end_of_the_call(error, text)
        return _of_an_escape(error, text) if error.msg == "got unexpected unicode" else error
    except SyntaxError, ValueError:
        return error


@on_failure(builtins, "compile")
def _correct(error: Exception, _: Correction, /, *given: Any, **named: Any) -> NoReturn:
    text = as_text(given[0]) if len(given) > 1 else None
    if text and isinstance(error, UnicodeDecodeError):
        error = SyntaxError(str(error), (given[1], 0, -1, None))
    elif text and type(error) is SyntaxError:
        error = _reworded(error, text.replace("\r\n", "\n").replace("\r", "\n"), given[1])
    callers = (it for it in frames.callers() if it.f_globals.get("__name__") not in ("ast", "codeop"))
    if isinstance(error, SyntaxError) and (caller := next(callers, None)) and frames.is_of_bundle(caller):
        gaps.doubted.add("SyntaxError")
    raise error
