"""Writes records."""

import re
from _csv import Error
from collections.abc import Iterable
from typing import Any

from .dialect import ALL, NONE, NONNUMERIC, NOTNULL, STRINGS, Dialect


class Writer:
    __module__ = "_csv"

    def __init__(self, file: Any, /, dialect: object = None, **settings: Any) -> None:
        if not callable(getattr(file, "write", None)):
            raise TypeError('argument 1 must have a "write" method')
        self._write = file.write
        self.dialect = rules = Dialect(dialect, **settings)
        marks = rules.delimiter + rules.lineterminator + (rules.quotechar or "") + (rules.escapechar or "")
        self._special = re.compile(f"[\r\n{re.escape(marks)}]")

    def writerow(self, row: Iterable[object], /) -> Any:
        try:
            values = iter(row)
        except TypeError:
            raise Error(f"iterable expected, not {type(row).__name__}") from None
        fields = [self._field(value) for value in values]
        if fields == [""]:
            if self.dialect.quoting in (NONE, STRINGS, NOTNULL):
                raise Error("single empty field record must be quoted")
            fields = [f"{self.dialect.quotechar}" * 2]
        return self._write(self.dialect.delimiter.join(fields) + self.dialect.lineterminator)

    def writerows(self, rows: Iterable[Iterable[object]], /) -> None:
        for row in rows:
            self.writerow(row)

    def _field(self, value: object) -> str:
        rules, text = self.dialect, value if isinstance(value, str) else "" if value is None else str(value)
        if rules.quoting == NONNUMERIC:
            self._is_quoted = not any(
                hasattr(type(value), it) for it in ("__index__", "__int__", "__float__", "imag")
            )
        else:
            self._is_quoted = {ALL: True, STRINGS: isinstance(value, str), NOTNULL: value is not None}.get(
                rules.quoting, False
            )
        if not text and rules.delimiter == " " and rules.skipinitialspace:
            if rules.quoting == NONE or value is None and rules.quoting in (STRINGS, NOTNULL):
                raise Error("empty field must be quoted if delimiter is a space and skipinitialspace is true")
            self._is_quoted = True
        text = self._special.sub(self._protect, text)
        return f"{rules.quotechar}{text}{rules.quotechar}" if self._is_quoted else text

    def _protect(self, match: re.Match[str]) -> str:
        rules, mark = self.dialect, match[0]
        if (
            rules.quoting != NONE
            and mark != rules.escapechar
            and (mark != rules.quotechar or rules.doublequote)
        ):
            self._is_quoted = True
            return mark * 2 if mark == rules.quotechar else mark
        if rules.escapechar is None:
            raise Error("need to escape, but no escapechar set")
        return rules.escapechar + mark
