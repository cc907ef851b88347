"""For a search that compares two pieces of code: what an instance of an ordinary class holds, as built-in values."""

import datetime
import enum
import re
import sys
from collections.abc import Iterator
from types import MemberDescriptorType, ModuleType
from typing import Any

from . import objects

# The judge knows a portrait by the first, and a part that was too large by the second.
_PORTRAIT = "probate: portrait"
_CUT: tuple[str, str, None, dict[str, object]] = (_PORTRAIT, "...", None, {})

# Both are for each attribute of the outermost object, so that a large one hides no other.
_MAX_VALUES = 1000
_MAX_DEPTH = 16

_SCALARS = {type(None), bool, int, float, str, bytes, datetime.date, datetime.time, datetime.datetime}
_TIMINGS = ("elapsed", "duration", "took", "created", "started", "finished", "checked", "validated")


def begin() -> None:
    """It lasts until the request is answered."""
    objects.portray = _portray


def _portray(value: object) -> object:
    return _Painter().portrait(value)


class _Painter:
    def __init__(self) -> None:
        self.ancestors: list[int] = []
        self.room = _MAX_VALUES

    def portrait(self, value: Any) -> object:
        kind, text, state = type(value), _text(value), {}
        is_outermost = not self.ancestors
        self.ancestors.append(id(value))
        for name, item in _state(value, text is not None).items():
            self.room = _MAX_VALUES if is_outermost else self.room
            state[name] = self.copy(item)
        self.ancestors.pop()
        return _PORTRAIT, kind.__name__, text, state

    def copy(self, value: Any) -> object:
        kind = type(value)
        self.room -= 1
        if kind in _SCALARS:
            return value
        if id(value) in self.ancestors or isinstance(value, Iterator | ModuleType):
            return _PORTRAIT, "object", None, {}
        if self.room < 0 or len(self.ancestors) > _MAX_DEPTH:
            return _CUT
        if isinstance(value, enum.Enum):
            return _PORTRAIT, kind.__name__, value.name, {}
        if callable(value) and hasattr(value, "__qualname__"):
            return _PORTRAIT, "function", None, {}
        plain = [value] if kind in (list, tuple, dict, set) else objects.plain_of(value)
        if not plain:
            return self.portrait(value)
        self.ancestors.append(id(value))
        copied = self.items(plain[0])
        self.ancestors.pop()
        return copied

    def items(self, plain: Any) -> object:
        if type(plain) in _SCALARS:
            return plain
        if len(plain) > self.room:
            return _CUT
        if type(plain) is dict:
            return {self.key(key): self.copy(item) for key, item in plain.items()}
        return type(plain)(map(self.key if type(plain) is set else self.copy, plain))

    def key(self, value: object) -> object:
        return value if type(value) in _SCALARS else repr(self.copy(value))


def _text(value: object) -> str | None:
    try:
        text = str(value)
    except Exception:
        return None
    return None if " at 0x" in text else text


def _state(value: Any, has_text: bool) -> dict[str, object]:
    """Its public data, or else its properties, or else, if it has nothing else to show, its private data."""
    kind = type(value)
    if kind is re.Match:
        return {"groups()": value.groups(), "groupdict()": value.groupdict(), "span()": value.span()}
    if has_text and str(kind.__module__).partition(".")[0] in sys.stdlib_module_names:
        return {}
    members = {name: it for base in kind.__mro__[-2::-1] for name, it in vars(base).items()}
    slots = [name for name, it in members.items() if type(it) is MemberDescriptorType]
    own = objects.attributes_of(value, ["__dict__"]).get("__dict__")
    data = objects.attributes_of(value, slots) | (own if isinstance(own, dict) else {})
    data = {name: it for name, it in data.items() if type(name) is str and not name.startswith("__")}
    # A cached property is there or not, by what has been asked of the object before.
    public = [name for name in data if name[:1] != "_" and not _is_cached(members.get(name))]
    properties = [name for name, it in members.items() if name[:1] != "_" and isinstance(it, property)]
    if public or has_text:
        # Any other may do work that no caller asked for.
        properties = [name for name in properties if f"_{name}" in data]
    state = {name: data[name] for name in public} | objects.attributes_of(value, properties)
    state = {name: it for name, it in state.items() if not _is_incidental(value, name, it)}
    if state or has_text or hasattr(kind, "__bool__"):
        return state
    return {name: it for name, it in data.items() if not _is_incidental(value, name, it)}


def _is_cached(member: object) -> bool:
    return type(member).__name__ == "cached_property"


def _is_incidental(owner: object, name: str, value: object) -> bool:
    if type(value) is float or type(value) is datetime.datetime:
        return name.lstrip("_").partition("_")[0] in _TIMINGS
    return (type(value) is int and value == id(owner)) or "cache" in name
