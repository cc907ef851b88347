"""Where a number ends."""

import re

from .lines import Lines

_DIGITS = "[0-9]++(?:_[0-9]++)*+"
_DECIMAL = re.compile(
    rf"(?:{_DIGITS}(?P<a>_)|(?:{_DIGITS})?+(?:\.{_DIGITS}(?P<b>_)"
    rf"|(?:\.(?:{_DIGITS})?+)?+(?:[eE](?:[-+]?{_DIGITS}(?P<c>_)|(?P<d>[-+])(?![0-9]))|(?:[eE][-+]?{_DIGITS})?+[jJ]?)))"
)
_BASES = {
    letter: (name, re.compile(f"(?:_?[{digits}]++)*+(_?)"))
    for letter, name, digits in [
        ("x", "hexadecimal", "0-9a-fA-F"),
        ("o", "octal", "0-7"),
        ("b", "binary", "01"),
    ]
}


def end_of_number(lines: Lines, start: int) -> int:
    text = lines.text
    if text[start] != "0" or text[start + 1] not in "xXoObB":
        match = _DECIMAL.match(text, start)
        assert match
        if match.lastgroup:
            raise lines.error("invalid decimal literal", match.end())
        return match.end()
    name, pattern = _BASES[text[start + 1].lower()]
    match = pattern.match(text, start + 2)
    assert match
    end = match.end()
    if text[end] in "0123456789":
        raise lines.error(f"invalid digit '{text[end]}' in {name} literal", end + 1)
    if match[1] or end == start + 2:
        raise lines.error(f"invalid {name} literal", end)
    return end
