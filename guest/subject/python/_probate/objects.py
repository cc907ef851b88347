"""Takes apart the objects that are not of a built-in type, and reads exceptions."""

import dataclasses
import datetime
import enum
import io
import traceback
from collections import ChainMap, UserDict, UserString, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, MappingView, Sequence, Set
from itertools import islice
from types import FunctionType, GeneratorType
from typing import Any

from .placeholders import watch

# More items than an answer can hold. A longer collection is cut here, and then refused as too large.
MAX_ITEMS = 600_000

# Where these keep their entries. Such an attribute would stand in for a key that is missing.
_STORAGE = {"data": UserDict, "maps": ChainMap, "parents": ChainMap}

# Each iterator that was read, by its id, with its items unless it raised. It could not be read again.
_read: dict[int, tuple[object, Any]] = {}

#: Set while a search wants to know what ordinary objects hold.
portray: Callable[[Any], object] | None = None


class Parts:
    plain: Sequence[object] = ()
    moment: str | None = None
    fields: dict[str, object] | None = None
    is_unlike_plain = False
    equal_to: Sequence[object] = ()
    members: Sequence[object] = ()

    def __init__(self, value: Any, expand: bool, is_compared: bool, wants_members: bool) -> None:
        kind = type(watch(value))
        self.value = value
        self.classes = [f"{base.__module__}.{base.__name__}" for base in kind.__mro__ if base is not object]
        self.truthy: bool | None = _attempt(bool, value)
        self.length: int | None = _attempt(len, value) if hasattr(kind, "__len__") else None
        if expand and (is_compared or not isinstance(value, BaseException)):
            self.moment = _moment(value)
            self.plain = plain_of(value)
            self.fields = _fields(value)
            if is_compared and self.moment is None:
                self._compare()
            is_ordinary = not self.plain and self.moment is None and self.fields is None
            if portray and is_ordinary and not isinstance(value, Iterator | BaseException):
                # No expected value equals a portrait.
                self.equal_to = [*self.equal_to, portray(value)]
        if wants_members and expand and not self.plain and isinstance(value, Collection):
            self.members = [] if isinstance(value, Iterator) else _attempt(_first_items, value) or []

    def _compare(self) -> None:
        """The expected value never comes here, so the object is compared with what it converts to."""
        value = self.value
        equality: object = type(value).__eq__
        if not self.plain:
            if self.fields is None and equality is not object.__eq__:
                self.equal_to = _equal_conversions(value)
        elif type(self.plain[0]) is list and not isinstance(value, list):
            if isinstance(value, Set):
                self.equal_to = _attempt(lambda items: [set(items)], self.plain[0]) or []
        elif type(equality) is FunctionType:
            self.is_unlike_plain = not _attempt(lambda plain: bool(value == plain), self.plain[0])

    def attributes(self, names: list[str]) -> dict[str, object]:
        found = attributes_of(self.value, [name for name in names if name.isidentifier()])
        return {name: item for name, item in found.items() if not _is_machinery(self.value, name, item)}

    def drain(self, is_result: bool, wants_items: bool, wants_truth: bool) -> bool:
        """Reads an iterator if that is called for, and says whether it did. A file is never read."""
        value, kind = self.value, type(self.value)
        is_lazy_result = is_result and kind.__module__ in ("builtins", "itertools")
        if id(value) not in _read:
            is_wanted = wants_items or (is_lazy_result and (wants_truth or kind is GeneratorType))
            if not is_wanted or not isinstance(value, Iterator) or isinstance(value, io.IOBase):
                return False
            note_read(value, None)
            note_read(value, _first_items(value))
        items = items_read(value)
        if items is None:
            return False
        self.plain = [items]
        self.length = len(items) if self.length is None else self.length
        self.truthy = bool(items) if is_lazy_result else self.truthy
        return True


def note_read(iterator: object, items: object) -> None:
    _read[id(iterator)] = iterator, items


def forget_read() -> None:
    """An instance may serve call after call, and would otherwise keep every iterator."""
    _read.clear()


def items_read(iterator: object) -> Any:
    return _read[id(iterator)][1]


def _first_items(items: Iterable[object]) -> list[object]:
    return list(islice(items, MAX_ITEMS))


def _attempt(function: Callable[[Any], object], value: object) -> Any:
    try:
        return function(value)
    except Exception:
        return None


def attributes_of(value: object, names: list[str]) -> dict[str, object]:
    found: dict[str, object] = {}
    for name in names:
        try:
            text = {"__repr__": repr, "__str__": str}.get(name)
            found[name] = text(value) if text else getattr(value, name)
        except Exception:
            continue
    return found


def _is_machinery(value: object, name: str, found: object) -> bool:
    """A method is always truthy, and says nothing of the object."""
    kind = type(value)
    if issubclass(kind, _STORAGE.get(name, ())):
        return True
    if not callable(watch(found)) or isinstance(found, type) or not hasattr(kind, name):
        return False
    owner = _attempt(lambda method: method.__self__, found)
    return (
        owner is value or owner is kind or (getattr(kind, name) is found and hasattr(found, "__qualname__"))
    )


def _whole_number(value: Any) -> int | None:
    """A `Decimal` can hold an exponent that no memory has the digits for."""
    return None if hasattr(value, "adjusted") and value.adjusted() > 10_000 else int(value)


def _equal_conversions(value: Any) -> list[object]:
    def equal(conversions: list[Callable[[Any], object]], source: object) -> list[object]:
        converted = [_attempt(conversion, source) for conversion in conversions]
        return [it for it in converted if it is not None and _attempt(lambda other: bool(value == other), it)]

    numbers = equal([_whole_number, float], value.real if isinstance(value, complex) else value)
    # A number equals True in Python, and not in a suite.
    return numbers + equal([str] if numbers else [str, bool], value)


def _moment(value: object) -> str | None:
    """A subclass may write itself in another way."""
    for kind in (datetime.datetime, datetime.date, datetime.time):
        if isinstance(value, kind):
            return kind.isoformat(value)  # type: ignore[arg-type]
    return None


def plain_of(value: Any) -> list[object]:
    """The built-in value that `value` stands for, if there is one."""
    if isinstance(value, UserString):
        return [str(value.data)]
    if isinstance(value, str):
        return [str.__str__(value)]
    if isinstance(value, int):
        return [int.__int__(value)]
    if isinstance(value, float):
        return [float.__float__(value)]
    if isinstance(value, bytes | bytearray | memoryview):
        return [bytes(value)]
    if isinstance(value, Mapping):
        return [dict(islice(value.items(), MAX_ITEMS))]
    if isinstance(value, tuple):
        return [tuple(iter(value))]
    if isinstance(value, Sequence | MappingView | deque):
        return [_first_items(value)]  # type: ignore[arg-type]
    if isinstance(value, Set):
        return [set(islice(value, MAX_ITEMS))]
    return []


def _fields(value: Any) -> dict[str, object] | None:
    kind = type(value)
    if isinstance(value, enum.Enum):
        names = ["name", "value"]
    elif dataclasses.is_dataclass(kind):
        names = [field.name for field in dataclasses.fields(kind)]
    elif isinstance(value, tuple) and hasattr(kind, "_fields"):
        names = kind._fields
    elif hasattr(kind, "__attrs_attrs__"):
        names = [field.name for field in kind.__attrs_attrs__]
    else:
        return None
    return attributes_of(value, names)


def missing_module(error: BaseException) -> str | None:
    return error.name if isinstance(error, ModuleNotFoundError) else None


def traceback_of(error: BaseException) -> str:
    """The traceback, less the frames of the import system and of the driver."""
    report = traceback.TracebackException.from_exception(error, limit=-40)
    report.stack[:] = [
        frame
        for frame in report.stack
        if not any(part in frame.filename for part in ("<source>", "importlib"))
    ]
    return "".join(report.format())[-16384:]
