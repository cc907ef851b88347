"""Takes apart the objects that are not of a built-in type, and reads exceptions."""

import dataclasses
import datetime
import enum
import traceback
from collections import deque
from collections.abc import Mapping, MappingView, Sequence, Set
from itertools import islice
from types import ModuleType
from typing import Any

from _probate_placeholders import watch

# More items than an answer can hold. A longer collection is cut here, and then refused as too large.
_MOST_ITEMS = 1 << 20


class Parts:
    __slots__ = ("attributes", "classes", "fields", "length", "moment", "plain", "truthy")

    def __init__(self, value: Any, names: list[str], expand: bool) -> None:
        kind = type(watch(value))
        self.classes = [f"{base.__module__}.{base.__name__}" for base in kind.__mro__ if base is not object]
        self.truthy: bool | None = _attempt(bool, value)
        self.length: int | None = _attempt(len, value) if hasattr(kind, "__len__") else None
        self.attributes = _attributes(value, names)
        self.moment: str | None = None
        self.plain: list[object] = []
        self.fields: dict[str, object] | None = None
        if expand and not isinstance(value, BaseException):
            self.moment = value.isoformat() if isinstance(value, datetime.date | datetime.time) else None
            self.plain = _plain(value)
            self.fields = _fields(value)


def _attempt(function: Any, value: object) -> Any:
    try:
        return function(value)
    except Exception:
        return None


def _attributes(value: object, names: list[str]) -> dict[str, object]:
    found: dict[str, object] = {}
    for name in names:
        try:
            found[name] = (
                repr(value)
                if name == "__repr__"
                else str(value)
                if name == "__str__"
                else getattr(value, name)
            )
        except Exception:
            continue
    return found


def _plain(value: Any) -> list[object]:
    """The built-in value that `value` stands for, if there is one."""
    if value is None or isinstance(value, bool):
        return [value]
    if isinstance(value, str):
        return [str.__str__(value)]
    if isinstance(value, int):
        return [int.__int__(value)]
    if isinstance(value, float):
        return [float.__float__(value)]
    if isinstance(value, bytes | bytearray | memoryview):
        return [bytes(value)]
    if isinstance(value, Mapping):
        return [dict(islice(value.items(), _MOST_ITEMS))]
    if isinstance(value, tuple):
        return [tuple(iter(value))]
    if isinstance(value, Sequence | MappingView | deque):
        return [list(islice(value, _MOST_ITEMS))]  # type: ignore[arg-type]
    if isinstance(value, Set):
        return [set(islice(value, _MOST_ITEMS))]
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
    return _attributes(value, names)


def missing_module(error: BaseException) -> str | None:
    return error.name if isinstance(error, ModuleNotFoundError) else None


def missing_attribute(error: BaseException) -> str | None:
    if isinstance(error, AttributeError) and isinstance(error.obj, ModuleType):
        return f"{error.obj.__name__}.{error.name}"
    if isinstance(error, ImportError) and getattr(error, "name_from", None):
        return f"{error.name}.{error.name_from}"
    return None


def traceback_of(error: BaseException) -> str:
    """The traceback, less the frames of the import system and of the driver."""
    report = traceback.TracebackException.from_exception(error, limit=-40)
    report.stack[:] = [
        frame
        for frame in report.stack
        if not any(part in frame.filename for part in ("<source>", "importlib"))
    ]
    return "".join(report.format())[-16384:]
