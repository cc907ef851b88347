"""`unicodedata` at versions 16.0 and 3.2, the tables of `stringprep` behind IDNA, and the methods of `str`."""

import re
import stringprep
import unicodedata
from collections.abc import Callable, Iterable
from typing import Any

from . import unicode_changes as changes
from .tools import Correction, always, on_characters, put

_UNASSIGNED = "\u0378"
_SURROGATES, _TANGUT = range(0xD800, 0xE000), [range(0x17000, 0x18800), range(0x18D00, 0x18D80)]
_SYLLABLES = range(0xAC00, 0xD7A4)
_WIDE_IF_UNASSIGNED = [range(0x20000, 0x2FFFE), range(0x30000, 0x3FFFE), range(0xF900, 0xFB00)]
_PROPERTIES = (
    "category bidirectional combining decimal decomposition digit east_asian_width mirrored name numeric"
)
_OLD: Any = unicodedata.ucd_3_2_0
_category, _name, _normalize, _lookup = (
    unicodedata.category,
    unicodedata.name,
    unicodedata.normalize,
    unicodedata.lookup,
)


def _one_of(codes: Iterable[range]) -> re.Pattern[str]:
    return re.compile(f"([{''.join(f'{chr(it[0])}-{chr(it[-1])}' for it in codes)}])")


def _is_in(codes: Iterable[range], character: str) -> bool:
    return any(ord(character) in it for it in codes)


_NEW = _one_of(changes.ASSIGNED_SINCE)


def _around(kept: re.Pattern[str], change: Callable[[str], str], text: str) -> str:
    return "".join(part if index % 2 else change(part) for index, part in enumerate(kept.split(text)))


# Unicode 16.0


@on_characters([*changes.ASSIGNED_SINCE, *changes.CASELESS_SINCE], unicodedata, _PROPERTIES)
def _property(original: Correction, character: str, /, *default: object) -> Any:
    name = original.__name__
    if len(character) != 1 or not _NEW.match(character):
        return "Ll" if name == "category" and len(character) == 1 else original(character, *default)
    if name == "east_asian_width" and _is_in(_WIDE_IF_UNASSIGNED, character):
        return "W"
    return original(_UNASSIGNED, *default)


@always(unicodedata, "bidirectional")
def _bidirectional(original: Correction, character: str, /) -> Any:
    kind = original(character)
    if character < "\u0378":
        return kind
    if ord(character) in _SURROGATES:
        return "L"
    return (
        ""
        if unicodedata.category(character) == "Cn"
        else "NSM"
        if _is_in(changes.LEFT_TO_RIGHT_SINCE, character)
        else kind
    )


@on_characters(
    [_SYLLABLES, *(range(it, it + 1) for it in changes.DECOMPOSED_IN_3_2)], unicodedata, "decomposition"
)
def _decomposition(original: Correction, character: str, /) -> str:
    original(character)
    return " ".join(f"{ord(it):04X}" for it in _normalize("NFD", character))


@on_characters(_TANGUT, unicodedata, "name")
@on_characters(changes.NUMERIC_SINCE, unicodedata, "numeric")
def _without_value(original: Correction, character: str, /, *default: object) -> Any:
    return original(_UNASSIGNED * len(character), *default)


@on_characters([range(0x5146, 0x5147)], unicodedata, "numeric")
def _million(original: Correction, character: str, /, *default: object) -> float:
    return float(original(character, *default) and 10**6)


@on_characters(changes.ASSIGNED_SINCE, unicodedata, "normalize")
def _normalized(original: Correction, form: Any, text: str, /) -> str:
    return _around(_NEW, lambda part: original(form, part), text)


@on_characters(changes.ASSIGNED_SINCE, unicodedata, "is_normalized")
def _is_normalized(_: Correction, form: Any, text: str, /) -> bool:
    return unicodedata.normalize(form, text) == text


def _exactly_named(name: Any, has_aliases: bool) -> str:
    """RustPython overlooks spaces, hyphens and underscores. CPython overlooks only the case."""
    text = str(name, "latin-1") if isinstance(name, bytes) else name
    found, wanted = _lookup(text), text.upper()
    official = _name(found, "") if len(found) == 1 else ""
    if not _NEW.search(found) and text.isascii():
        if wanted == official:
            return found
        if has_aliases and _letters(wanted) != _letters(official) and _is_alias(wanted, found):
            return found
    raise KeyError(f"undefined character name '{text}'")


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name))


def _is_alias(name: str, found: str) -> bool:
    """Or the name of a sequence, which RustPython does hold to its spelling."""
    return len(found) > 1 or name == _SPELLINGS.get(_letters(name), _letters(name))


_SPELLINGS = {_letters(name): name for name in changes.ALIASES_OF_SEVERAL_WORDS}
always(unicodedata, "lookup")(lambda _, name: _exactly_named(name, True))
put(unicodedata, "unidata_version", "16.0.0")

# The methods of `str`

_STAND_INS = [
    (_NEW, _UNASSIGNED),
    (_one_of(changes.NUMERIC_SINCE), "\U00012000"),
    (_one_of(changes.CASELESS_SINCE), "\u0296"),
]
_UNCHANGED = _one_of([*changes.ASSIGNED_SINCE, *changes.CAPITAL_SINCE])


@on_characters(
    [*changes.ASSIGNED_SINCE, *changes.NUMERIC_SINCE, *changes.CASELESS_SINCE],
    str,
    "isalnum isalpha isdecimal isdigit isidentifier islower isnumeric isprintable istitle isupper",
)
def _predicate(original: Correction, text: str, /) -> Any:
    for pattern, stand_in in _STAND_INS:
        text = pattern.sub(stand_in, text)
    return original(text)


@on_characters(
    [*changes.ASSIGNED_SINCE, *changes.CAPITAL_SINCE], str, "capitalize casefold lower swapcase title upper"
)
def _change_case(original: Correction, text: str, /) -> Any:
    """Each character that must stay is replaced by one that stays, and has the same effect on its neighbours."""
    kept = iter(re.findall(f"{_UNCHANGED.pattern[1:-1]}|[{_UNASSIGNED}\u0296]", text))
    changed = original(_UNCHANGED.sub(lambda it: _UNASSIGNED if _NEW.match(it[0]) else "\u0296", text))
    return re.sub(f"[{_UNASSIGNED}\u0296]", lambda _: next(kept), changed)


# Unicode 3.2

_NUMERIC_IN_3_2 = {"\u5146": 1e12, "\u5793": 1e20}
_old_category = _OLD.category


def _is_old(text: str) -> bool:
    return all(_old_category(it) != "Cn" for it in text)


def _old_normalized(form: Any, text: str, /) -> str:
    """A character that 3.2 lacked is not taken apart, though it may still be moved or composed."""
    if str.isascii(text):
        return _normalize(form, text)
    parts, start = [], 0
    apart = form.replace("C", "D")
    text = text.translate(changes.DECOMPOSED_IN_3_2)
    for at, character in enumerate(text):
        if not _is_old(character) and _normalize(apart, character) != character:
            parts += [unicodedata.normalize(form, text[start:at]), character]
            start = at + 1
    return "".join(parts) + unicodedata.normalize(form, text[start:])


@always(type(_OLD), "bidirectional decomposition east_asian_width numeric")
def _old_property(original: Correction, database: Any, character: str, /, *default: object) -> Any:
    name = original.__name__
    if name == "decomposition":
        return unicodedata.decomposition(character) * _is_old(character)
    if name == "numeric" and _is_in(changes.NUMERIC_SINCE_3_2, character):
        return original(database, _UNASSIGNED, *default)
    if name == "numeric" and character in _NUMERIC_IN_3_2:
        return _NUMERIC_IN_3_2[character]
    if name == "bidirectional" and ord(character) in _SURROGATES:
        return "L"
    if name == "east_asian_width" and unicodedata.category(character) == "Cn":
        return unicodedata.east_asian_width(character)
    return original(database, character, *default)


always(type(_OLD), "normalize")(lambda _, database, form, text: _old_normalized(form, text))
always(type(_OLD), "is_normalized")(lambda _, database, form, text: _old_normalized(form, text) == text)
always(type(_OLD), "lookup")(lambda _, database, name: _exactly_named(name, False))

_fold = stringprep.map_table_b3


def map_table_b3(code: str) -> str:
    """`stringprep` lowers by today's tables, where it must by those of 3.2."""
    folded = _fold(code)
    return folded if _is_old(code + folded) else code


put(stringprep, "map_table_b3", map_table_b3)
