"""The lines of a source, read only when they are needed, and the tokens and errors that point into them."""

from collections.abc import Callable
from typing import Any

type Token = tuple[int, str, tuple[int, int], tuple[int, int], str]
#: The number of a line, its index among those that are held, and a column.
type Mark = tuple[int, int, int]


class Lines:
    def __init__(self, readline: Callable[[], Any], encoding: str | None) -> None:
        self._readline, self._encoding = readline, encoding
        #: The current line. It ends in a line feed, even if the source does not.
        self.text = ""
        self.at = self.number = 0
        self.is_unterminated = self.is_over = False
        #: The current line, and those before it that the token or the f-string in hand began in.
        self.held: list[str] = []
        self._shown = ""

    def has_more(self, keep: bool) -> bool:
        """Moves to the next line if this one is used up."""
        if self.at < len(self.text):
            return True
        if self.is_over:
            return False
        if not keep:
            self.held.clear()
        if not (text := self._read()):
            self.is_over = True
            return False
        self.is_unterminated = text[-1] != "\n"
        self.text, self.at = text + "\n" * self.is_unterminated, 0
        self._shown = text
        self.number += 1
        self.held.append(self.text)
        if "\0" in text:
            raise self.error("source code cannot contain null bytes", 0)
        return True

    def _read(self) -> str:
        try:
            line = self._readline()
        except StopIteration:
            return ""
        if self._encoding is not None:
            if not isinstance(line, bytes):
                raise TypeError("readline() returned a non-bytes object")
            return line.decode(self._encoding, "replace")
        if not isinstance(line, str):
            raise TypeError("readline() returned a non-string object")
        line.encode()
        return line

    def mark(self, column: int) -> Mark:
        return self.number, len(self.held) - 1, column

    def token(self, kind: int, start: int, end: int) -> Token:
        self.at = end
        return kind, self.text[start:end], (self.number, start), (self.number, end), self._shown

    def long_token(self, kind: int, mark: Mark, end: int) -> Token:
        number, index, start = mark
        if number == self.number:
            return self.token(kind, start, end)
        self.at, before = end, "".join(self.held[index:-1])
        return (
            kind,
            before[start:] + self.text[:end],
            (number, start),
            (self.number, end),
            before + self._shown,
        )

    def error(self, message: str, offset: int, number: int = 0) -> SyntaxError:
        number = number or self.number
        return SyntaxError(message, ("<string>", number, offset, self.text[:-1], number, offset))

    def error_of_line(self, kind: type[SyntaxError], message: str) -> SyntaxError:
        whole = "".join(self.held)
        return kind(message, ("<string>", self.number, len(whole), whole[:-1], None, None))

    def early_end(self) -> SyntaxError:
        return self.error("unexpected EOF in multi-line statement", len("".join(self.held).encode()))
