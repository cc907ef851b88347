"""Strings, and the text of f-strings and t-strings."""

import re
import token

from .lines import Lines, Mark, Token

_MOST_NESTED_FIELDS = 3
_CLASHES = ["ub", "ur", "uf", "ut", "bf", "bt", "ft"]
_PLAIN = re.compile(r"""[^\\'"\n]*+""")
_PLAIN_IN_TEMPLATE = re.compile(r"""[^\\'"\n{}]*+""")


class Template:
    """An f-string or a t-string that has begun."""

    def __init__(self, prefix: str, quote: str, mark: Mark) -> None:
        self.quote, self.mark, self.is_raw = quote, mark, "r" in prefix
        self.name = "t-string" if "t" in prefix else "f-string"
        self.start, self.middle, self.end = (
            getattr(token, f"{self.name[0].upper()}STRING_{part}") for part in ("START", "MIDDLE", "END")
        )
        self.is_in_text, self.is_in_format = True, False
        self.open_brackets = self.open_fields = 0

    def open_field(self, lines: Lines) -> None:
        self.open_fields += 1
        if self.open_fields > _MOST_NESTED_FIELDS:
            raise lines.error(f"{self.name}: expressions nested too deeply", lines.at)
        self.is_in_text = False

    def read(self, lines: Lines) -> Token | None:
        """None where a field begins."""
        if not lines.has_more(True):
            raise _unterminated(lines, self.mark, self.quote, self.name)
        text, at = lines.text, lines.at
        if text[at] == "{" and (text[at + 1] != "{" or self.is_in_format):
            self.open_field(lines)
            return None
        if text.startswith(self.quote, at):
            return lines.token(self.end, at, at + len(self.quote))
        mark = lines.mark(at)
        end, skipped = self._end_of_text(lines)
        found = lines.long_token(self.middle, mark, end)
        lines.at += skipped
        return found

    def _end_of_text(self, lines: Lines) -> tuple[int, bool]:
        """And whether the second brace of a pair follows it."""
        is_in_name, is_in_format = False, self.is_in_format and self.open_fields > 0
        while lines.has_more(True):
            text, at = lines.text, _skip(_PLAIN_IN_TEMPLATE, lines)
            character, following = text[at], text[at + 1 : at + 2]
            if text.startswith(self.quote, at):
                return at, False
            if character == "\n" and len(self.quote) == 1:
                if is_in_format:
                    kind = self.name
                    raise lines.error(
                        f"{kind}: newlines are not allowed in format specifiers for single quoted {kind}s",
                        at + 1,
                    )
                break
            if character == "}" and is_in_name:
                return at + 1, False
            if character in "{}":
                if following == character and not is_in_format and (character == "{" or not self.open_fields):
                    return at + 1, True
                if character == "{":
                    self.open_field(lines)
                self.is_in_text = self.is_in_format = False
                return at, False
            lines.at = at + 1
            if character == "\\":
                lines.at += following == "\r"
                if not self.is_raw and text.startswith("N{", lines.at):
                    is_in_name, lines.at = True, lines.at + 2
                elif text[lines.at] not in "{}":
                    lines.at += 1
        raise _unterminated(lines, self.mark, self.quote, self.name)


def check_prefix(lines: Lines, prefix: str, start: int) -> None:
    for first, second in map(tuple, _CLASHES):
        if first in prefix and second in prefix:
            raise lines.error(f"'{first}' and '{second}' prefixes are incompatible", start + 1)


def read_string(lines: Lines, mark: Mark, quote: str, within: Template | None) -> Token:
    """From just after the opening quote."""
    has_escaped_quote = False
    while lines.has_more(True):
        text, at = lines.text, _skip(_PLAIN, lines)
        if text.startswith(quote, at):
            return lines.long_token(token.STRING, mark, at + len(quote))
        if text[at] == "\n" and len(quote) == 1:
            break
        lines.at = at + 1
        if text[at] == "\\":
            has_escaped_quote |= text[at + 1] == quote
            lines.at += 1 + (text[at + 1] == "\r")
    if within and within.quote == quote:
        raise lines.error(f"{within.name}: expecting '}}'", mark[2] + 1, mark[0])
    raise _unterminated(
        lines, mark, quote, "string", "; perhaps you escaped the end quote?" * has_escaped_quote
    )


def _skip(pattern: re.Pattern[str], lines: Lines) -> int:
    match = pattern.match(lines.text, lines.at)
    assert match
    lines.at = match.end()
    return lines.at


def _unterminated(lines: Lines, mark: Mark, quote: str, name: str, hint: str = "") -> SyntaxError:
    size = "triple-quoted " if len(quote) == 3 else ""
    return lines.error(
        f"unterminated {size}{name} literal (detected at line {lines.number}){hint}", mark[2] + 1, mark[0]
    )
