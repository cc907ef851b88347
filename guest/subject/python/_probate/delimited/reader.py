"""Reads records."""

import re
from _csv import Error
from collections.abc import Iterable
from typing import Any

from .dialect import ALL, MINIMAL, NONE, NONNUMERIC, NOTNULL, STRINGS, Dialect

_limit = [128 << 10]


def field_size_limit(new_limit: Any = ...) -> int:
    old = _limit[0]
    if new_limit is not ...:
        if type(new_limit) is not int:
            raise TypeError("limit must be an integer")
        if not -(2**63) <= new_limit < 2**63:
            raise OverflowError("Python int too large to convert to C ssize_t")
        _limit[0] = new_limit
    return old


class Reader:
    __module__ = "_csv"

    def __init__(self, lines: Iterable[str], /, dialect: object = None, **settings: Any) -> None:
        self._lines, self.line_num = iter(lines), 0
        self.dialect = rules = Dialect(dialect, **settings)
        self._quote = None if rules.quoting == NONE else rules.quotechar
        self._is_simple = rules.quoting in (MINIMAL, ALL, NONE) and not rules.skipinitialspace
        self._special = re.compile(f"[\r\n{re.escape((self._quote or '') + (rules.escapechar or ''))}]")
        self._plain = re.compile(
            f"[^\r\n{re.escape(rules.delimiter + (self._quote or '') + (rules.escapechar or ''))}]+|.",
            re.DOTALL,
        )

    def __iter__(self) -> Reader:
        return self

    def _line(self) -> str:
        line = next(self._lines)
        if not isinstance(line, str):
            raise Error(
                f"iterator should return strings, not {type(line).__name__} (the file should be opened in text mode)"
            )
        self.line_num += 1
        return line

    def __next__(self) -> list[Any]:
        line = self._line()
        body = line.rstrip("\r\n")
        if self._is_simple and len(body) <= _limit[0] and not self._special.search(body):
            return body.split(self.dialect.delimiter) if body else []
        record = _Record(self.dialect, self._quote)
        while True:
            for piece in self._plain.findall(line):
                record.add(piece)
            if record.end_line():
                return record.fields
            try:
                line = self._line()
            except StopIteration:
                if not record.size and record.state != "quoted":
                    raise
                if self.dialect.strict:
                    raise Error("unexpected end of data") from None
                record.end_field()
                return record.fields


class _Record:
    """Takes a line in pieces: a run of ordinary characters, or one other."""

    def __init__(self, rules: Dialect, quote: str | None) -> None:
        self.rules, self.quote = rules, quote
        self.fields: list[Any] = []
        self.state = "new"
        self.parts: list[str] = []
        self.size, self.was_quoted = 0, False

    def add(self, piece: str) -> None:
        state, rules, is_break = self.state, self.rules, piece in ("\r", "\n")
        if state == "quoted":
            if piece == rules.escapechar:
                self.state = "escape in quotes"
            elif piece == self.quote:
                self.state = "after quote" if rules.doublequote else "bare"
            else:
                self._keep(piece, state)
        elif state == "escape in quotes":
            self._keep(piece, "quoted")
        elif state == "escape":
            self._keep(piece, "after escaped break" if is_break else "bare")
        elif state == "over":
            if not is_break:
                raise Error(
                    "new-line character seen in unquoted field - do you need to open the file with newline=''?"
                )
        elif is_break:
            if state != "new":
                self.end_field()
            self.state = "over"
        elif state in ("new", "between"):
            self._begin_field(piece.lstrip(" ") if rules.skipinitialspace else piece)
        elif piece == rules.delimiter:
            self.end_field()
        elif state == "after quote":
            if piece != self.quote and rules.strict:
                raise Error(f"'{rules.delimiter}' expected after '{self.quote}'")
            self._keep(piece, "quoted" if piece == self.quote else "bare")
        elif piece == rules.escapechar:
            self.state = "escape"
        else:
            self._keep(piece, state)

    def _begin_field(self, piece: str) -> None:
        if not piece:
            self.state = "between"
        elif piece == self.quote:
            self.state, self.was_quoted = "quoted", True
        elif piece == self.rules.escapechar:
            self.state = "escape"
        elif piece == self.rules.delimiter:
            self.end_field()
        else:
            self._keep(piece, "bare")

    def _keep(self, piece: str, state: str) -> None:
        self.state = state
        self.parts.append(piece)
        self.size += len(piece)
        if self.size > _limit[0]:
            raise Error(f"field larger than field limit ({_limit[0]})")

    def end_line(self) -> bool:
        """Whether the record ends with it."""
        if self.state in ("escape", "escape in quotes"):
            self._keep("\n", "bare" if self.state == "escape" else "quoted")
            return False
        if self.state in ("between", "bare", "after quote"):
            self.end_field()
            return True
        return self.state in ("new", "over")

    def end_field(self) -> None:
        text, quoting = "".join(self.parts), -1 if self.was_quoted else self.rules.quoting
        if text:
            self.fields.append(float(text) if quoting in (NONNUMERIC, STRINGS) else text)
        else:
            self.fields.append(None if quoting in (NOTNULL, STRINGS) else text)
        self.state, self.parts, self.size, self.was_quoted = "between", [], 0, False
