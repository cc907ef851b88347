"""Indentation, names and operators, and the order of it all."""

import re
import token
from collections.abc import Callable, Iterator
from typing import Any

from .lines import Lines, Token
from .numbers import end_of_number
from .strings import Template, check_prefix, read_string

_MOST_INDENTS, _MOST_BRACKETS, _MOST_TEMPLATES = 100, 200, 149
_OPERATORS = "|".join(map(re.escape, sorted(token.EXACT_TOKEN_TYPES, key=len, reverse=True)))
_QUOTE = "(?P<quote>'''|\"\"\"|'|\")"
# CPython lets a lone carriage return become part of whatever follows it, unless that is a name.
_TOKEN = re.compile(
    rf"[ \t\f]*+(?P<all>(?P<comment>#[^\r\n]*+)|(?P<prefix>[bBrRuUfFtT]{{0,5}}|\r){_QUOTE}"
    r"|(?P<name>[A-Za-z_\x80-\U0010ffff][0-9A-Za-z_\x80-\U0010ffff]*+)"
    rf"|\r?(?:(?P<newline>\n)|(?P<number>\.?[0-9])|(?P<operator>{_OPERATORS}|.)))"
)


class _Tokenizer:
    def __init__(self, lines: Lines) -> None:
        self.lines = lines
        #: The column of each indent where a tab is eight wide, and where it is one wide.
        self.indents = [(0, 0)]
        self.open_brackets = 0
        self.templates: list[Template] = []

    def tokens(self) -> Iterator[Token]:
        lines = self.lines
        while lines.has_more(bool(self.templates)):
            columns = self._indentation()
            is_blank = lines.text[lines.at] in "#\r\n"
            if not is_blank and not self.open_brackets:
                yield from self._indent(*columns)
            yield from self._line(is_blank)
        if self.open_brackets:
            raise lines.early_end()
        end = lines.number + 1, 0
        yield from [(token.DEDENT, "", end, end, "")] * (len(self.indents) - 1)
        yield token.ENDMARKER, "", end, end, ""

    def _indentation(self) -> tuple[int, int]:
        lines, wide, narrow, continued = self.lines, 0, 0, 0
        while (character := lines.text[lines.at]) in " \t\f\\":
            lines.at += 1
            if character == "\\":
                continued = continued or wide
                self._continue(bool(self.templates))
            elif character == "\f":
                wide = narrow = 0
            else:
                wide, narrow = wide + 1 if character == " " else wide // 8 * 8 + 8, narrow + 1
        return continued or wide, continued or narrow

    def _indent(self, wide: int, narrow: int) -> Iterator[Token]:
        lines, indents, closed = self.lines, self.indents, 0
        if is_deeper := wide > indents[-1][0]:
            if len(indents) >= _MOST_INDENTS:
                raise lines.error_of_line(IndentationError, "too many levels of indentation")
        else:
            while wide < indents[-1][0]:
                closed += bool(indents.pop())
            if wide != indents[-1][0]:
                raise lines.error_of_line(
                    IndentationError, "unindent does not match any outer indentation level"
                )
        if narrow <= indents[-1][1] if is_deeper else narrow != indents[-1][1]:
            raise lines.error_of_line(TabError, "inconsistent use of tabs and spaces in indentation")
        if is_deeper:
            indents.append((wide, narrow))
            yield lines.token(token.INDENT, 0, lines.at)
        yield from [lines.token(token.DEDENT, lines.at, lines.at) for _ in range(closed)]

    def _continue(self, keep: bool) -> None:
        """From just after a backslash."""
        lines = self.lines
        lines.at += lines.text[lines.at] == "\r"
        if lines.text[lines.at] != "\n":
            raise lines.error_of_line(SyntaxError, "unexpected character after line continuation character")
        lines.at += 1
        if not lines.has_more(keep):
            raise lines.early_end()

    def _line(self, is_blank: bool) -> Iterator[Token]:
        """Up to a line end that no backslash escapes."""
        lines, templates, follows_lone_comment = self.lines, self.templates, False
        while True:
            if templates and templates[-1].is_in_text:
                if found := templates[-1].read(lines):
                    if found[0] == templates[-1].end:
                        templates.pop()
                    is_blank = False
                    yield found
                    continue
            match = _TOKEN.match(lines.text, lines.at)
            assert match
            start, end = match.span("all")
            if match["name"]:
                yield lines.token(token.NAME, start, end)
            elif match["operator"] == "\\":
                lines.at = end
                self._continue(True)
                continue
            elif match["operator"]:
                yield lines.token(token.OP, start, self._operator(match["operator"], end))
            elif match["newline"]:
                is_end = not (is_blank or follows_lone_comment or self.open_brackets)
                kind, text, first, last, line = lines.token(token.NEWLINE if is_end else token.NL, start, end)
                yield kind, text[: -1 if is_end else 0] if lines.is_unterminated else text, first, last, line
                return
            elif match["comment"]:
                follows_lone_comment = is_blank
                yield lines.token(token.COMMENT, start, end)
            elif match["number"]:
                yield lines.token(token.NUMBER, start, end_of_number(lines, match.start("number")))
            else:
                yield self._string(match["prefix"].lower(), match["quote"], start, end)
            is_blank = False

    def _string(self, prefix: str, quote: str, start: int, end: int) -> Token:
        lines, templates = self.lines, self.templates
        if len(set(prefix)) < len(prefix):
            return lines.token(token.NAME, start, start + len(prefix))
        if len(prefix) > 1:
            check_prefix(lines, prefix, start)
        lines.at = end
        if "f" not in prefix and "t" not in prefix:
            return read_string(lines, lines.mark(start), quote, templates[-1] if templates else None)
        if len(templates) >= _MOST_TEMPLATES:
            raise lines.error("too many nested f-strings or t-strings", end)
        templates.append(Template(prefix, quote, lines.mark(start)))
        return lines.token(templates[-1].start, start, end)

    def _operator(self, text: str, end: int) -> int:
        """Where it ends."""
        lines, template = self.lines, self.templates[-1] if self.templates else None
        if text in ("(", "[", "{"):
            if self.open_brackets >= _MOST_BRACKETS:
                raise lines.error("too many nested parentheses", end)
            self.open_brackets += 1
            if template:
                template.open_brackets += 1
        elif text in (")", "]", "}"):
            self.open_brackets -= self.open_brackets > 0
            if template:
                self._close(template, text, end)
        elif template and text[0] == ":" and template.open_brackets == template.open_fields > 0:
            template.is_in_text = template.is_in_format = True
            return end - len(text) + 1
        elif not text.isascii():
            raise UnicodeDecodeError("utf-8", b"\r" + text.encode()[:1], 1, 2, "unexpected end of data")
        elif not text.isprintable():
            raise lines.error(f"invalid non-printable character U+{ord(text):04X}", end)
        return end

    def _close(self, template: Template, bracket: str, end: int) -> None:
        if not template.open_brackets:
            problem = "single '}' is not allowed" if bracket == "}" else f"unmatched '{bracket}'"
            raise self.lines.error(f"{template.name}: {problem}", end)
        template.open_brackets -= 1
        if bracket == "}" and template.open_brackets == template.open_fields - 1:
            template.open_fields -= 1
            template.is_in_text, template.is_in_format = True, False


def TokenizerIter(
    readline: Callable[[], Any], /, *, extra_tokens: bool, encoding: str | None = None
) -> Iterator[Token]:
    """`tokenize` always asks for the extra tokens."""
    assert extra_tokens
    return _Tokenizer(Lines(readline, encoding)).tokens()
