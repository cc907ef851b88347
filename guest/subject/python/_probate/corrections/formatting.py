"""`format`, and the parser behind `string.Formatter`."""

import _string  # type: ignore[import-not-found]
import re
from collections.abc import Iterator
from typing import Any

from .. import gaps
from .tools import Correction, always, on_failure, on_integer_outside

_LITERAL = re.compile(r"([^{}]*+)(\{\{|\}\}|[{}]|)")
_FIELD_NAME = re.compile(r"(?:[^\[{}:!]++|\[[^\]]*+)*+")

type _Piece = tuple[str, str | None, str | None, str | None]


def _in_ascii(spec: str) -> str:
    """A width or a precision may be written in the digits of any script. A fill character stays."""
    kept = 2 if spec[1:2] and spec[1] in "<>=^" else 0
    return spec[:kept] + "".join(str(int(it)) if it.isdecimal() else it for it in spec[kept:])


def _format(error: Exception, original: Correction, value: Any, spec: str, /) -> Any:
    if isinstance(error, UnicodeEncodeError) and isinstance(value, str):
        # A lone surrogate takes up as much room as any other character.
        stand_in = next(it for it in map(chr, range(0xE000, 0xF900)) if it not in spec)
        padded = format(stand_in * len(value), spec)
        return padded.replace(stand_in * padded.count(stand_in), value[: padded.count(stand_in)], 1)
    if isinstance(error, ValueError) and _in_ascii(spec) != spec:
        return original(value, _in_ascii(spec))
    raise error


for _kind in (str, int, float, complex):
    on_failure(_kind, "__format__")(_format)


@on_integer_outside(-(2**63), 2**63 - 1, int, "__format__")
def _format_large(original: Correction, value: int, spec: str, /) -> Any:
    text = original(value, spec)
    if spec.endswith(tuple("eEfFgG%")):
        float(value)
    return text


@always(complex, "__format__")
def _format_complex(original: Correction, value: complex, spec: str, /) -> Any:
    """Given no type, RustPython never writes an exponent."""
    text = original(value, spec)
    if "e" in complex.__repr__(value) and "e" not in text.lower() and not spec.endswith(("f", "F")):
        gaps.note("builtins.complex")
    return text


@always(_string, "formatter_parser")
def _pieces(_: Correction, template: str, /) -> Iterator[_Piece]:
    return _read_pieces(str.__str__(template))


def _read_pieces(template: str) -> Iterator[_Piece]:
    at = 0
    while at < len(template):
        match = _LITERAL.match(template, at)
        assert match
        (text, brace), at = match.groups(), match.end()
        if brace == "}" or brace == "{" and at == len(template):
            raise ValueError(f"Single '{brace}' encountered in format string")
        if brace == "{":
            name, spec, conversion, at = _field(template, at)
            yield text, name, spec, conversion
        else:
            yield text + brace[:1], None, None, None


def _field(template: str, start: int) -> tuple[str, str, str | None, int]:
    match = _FIELD_NAME.match(template, start)
    assert match
    name, at, conversion = match[0], match.end(), None
    if template[at : at + 1] == "{":
        raise ValueError("unexpected '{' in field name")
    if at == len(template):
        raise ValueError("expected '}' before end of string")
    if template[at] == "!":
        if at + 1 == len(template):
            raise ValueError("end of string while looking for conversion specifier")
        conversion, at = template[at + 1], at + 2
        if template[at : at + 1] not in ":}":
            raise ValueError("expected ':' after conversion specifier")
    if template[at : at + 1] == "}":
        return name, "", conversion, at + 1
    depth = 1
    for end in range(at + 1, len(template)):
        depth += {"{": 1, "}": -1}.get(template[end], 0)
        if not depth:
            return name, template[at + 1 : end], conversion, end + 1
    raise ValueError("unmatched '{' in format spec")


@always(_string, "formatter_field_name_split")
def _split_name(original: Correction, name: str, /) -> tuple[object, Iterator[object]]:
    first, rest = original(name)
    return first, iter(rest)
