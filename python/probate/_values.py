"""Copies values in and out, in the form of `protocol/src/subject/value.rs`. Nothing that comes out is code."""

import datetime
import struct
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

_MAX_DEPTH = 128
# `int` and `str` refuse a number of many more digits.
_DIGITS = 600
_LARGE: int = 10**_DIGITS
_FLOAT, _BITS = struct.Struct("<d"), struct.Struct("<Q")


@dataclass(frozen=True, eq=False)
class Object:
    """What is known of an instance that is no built-in value. It is true or false as that was."""

    #: Its class and the bases of that, each as `module.name`.
    classes: tuple[str, ...]
    truthy: bool
    #: Of a dataclass, an attrs class or an enum.
    fields: Mapping[str, Any]
    #: Its `str()`, if it has no fields.
    text: str | None

    def __bool__(self) -> bool:
        return self.truthy

    def __str__(self) -> str:
        return repr(self) if self.text is None else self.text


def encode(value: object, depth: int = 0) -> object:
    """An instance of a subclass goes as the built-in value that it is."""
    if isinstance(value, str):
        return {"Str": value}
    if value is None:
        return "None"
    if isinstance(value, bool):
        return {"Bool": value}
    if isinstance(value, int):
        return {"Int": "-" * (value < 0) + _digits(abs(int(value)))}
    if isinstance(value, float):
        return {"Float": _BITS.unpack(_FLOAT.pack(value))[0]}
    if isinstance(value, bytes | bytearray | memoryview):
        return {"Bytes": value.hex()}
    if isinstance(value, datetime.date | datetime.time):
        return {"Moment": value.isoformat()}
    if depth == _MAX_DEPTH:
        raise ValueError(f"an argument contains itself, or is nested deeper than {_MAX_DEPTH} levels")
    if isinstance(value, Mapping):
        return {"Dict": [(encode(key, depth + 1), encode(item, depth + 1)) for key, item in value.items()]}
    for kind, tag in ((list, "List"), (tuple, "Tuple"), (set, "Set"), (frozenset, "Set")):
        if isinstance(value, kind):
            return {tag: [encode(item, depth + 1) for item in value]}
    raise TypeError(f"a {type(value).__name__} cannot be copied into the sandbox")


def decode(described: Any) -> Any:
    if described == "None":
        return None
    [(tag, content)] = described.items()
    return _DECODERS[tag](content)


def _digits(number: int) -> str:
    if number < _LARGE:
        return str(number)
    width = number.bit_length() * 3 // 20
    high, low = divmod(number, 10**width)
    return _digits(high) + _digits(low).zfill(width)


def _integer(digits: str) -> int:
    if len(digits) <= _DIGITS:
        return int(digits)
    if digits.startswith("-"):
        return -_integer(digits[1:])
    width = len(digits) // 2
    scale: int = 10**width
    return _integer(digits[:-width]) * scale + _integer(digits[-width:])


def _moment(text: str) -> datetime.date | datetime.time:
    if "T" in text:
        return datetime.datetime.fromisoformat(text)
    return datetime.time.fromisoformat(text) if ":" in text else datetime.date.fromisoformat(text)


def _object(described: dict[str, Any]) -> Any:
    truthy = bool(described["truthy"])
    if described["plain"] is not None:
        plain = decode(described["plain"])
        # A subclass of `list` or `dict` may give its verdict through `__bool__`.
        if bool(plain) == truthy:
            return plain
    fields = {name: decode(item) for name, item in described["fields"] or ()}
    text = dict(described["attributes"]).get("__str__")
    return Object(tuple(described["classes"]), truthy, fields, text and text["Str"])


_DECODERS: dict[str, Callable[[Any], Any]] = {
    "Bool": bool,
    "Int": _integer,
    "Float": lambda bits: _FLOAT.unpack(_BITS.pack(bits))[0],
    "Str": str,
    "Bytes": bytes.fromhex,
    "Moment": _moment,
    "List": lambda items: list(map(decode, items)),
    "Tuple": lambda items: tuple(map(decode, items)),
    "Set": lambda items: set(map(decode, items)),
    "FrozenSet": lambda items: frozenset(map(decode, items)),
    "Dict": lambda entries: {decode(key): decode(item) for key, item in entries},
    "Object": _object,
}
