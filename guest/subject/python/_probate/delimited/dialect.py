"""Dialects, and those that have a name."""

from _csv import Error
from typing import Any

MINIMAL, ALL, NONNUMERIC, NONE, STRINGS, NOTNULL = range(6)
_DEFAULTS = {
    "delimiter": ",",
    "doublequote": True,
    "escapechar": None,
    "lineterminator": "\r\n",
    "quotechar": '"',
}
_DEFAULTS |= {"quoting": MINIMAL, "skipinitialspace": False, "strict": False}
_named: dict[str, Dialect] = {}


class Dialect:
    __module__, __slots__ = "_csv", tuple(_DEFAULTS)
    delimiter: str
    doublequote: bool
    escapechar: str | None
    lineterminator: str
    quotechar: str | None
    quoting: int
    skipinitialspace: bool
    strict: bool

    def __init__(self, dialect: object = None, **settings: Any) -> None:
        model = get_dialect(dialect) if isinstance(dialect, str) else dialect
        if unknown := settings.keys() - _DEFAULTS:
            raise TypeError(f"this function got an unexpected keyword argument {min(unknown)!r}")
        given = {name: getattr(model, name) for name in _DEFAULTS if hasattr(model, name)} | settings
        if given.get("quotechar", '"') is None:
            given.setdefault("quoting", NONE)
        for name, default in _DEFAULTS.items():
            value = given.get(name, default)
            object.__setattr__(self, name, bool(value) if isinstance(default, bool) else value)
        self._check()

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"attribute {name!r} of '_csv.Dialect' objects is not writable")

    def _check(self) -> None:
        marks = {name: getattr(self, name) for name in ("delimiter", "escapechar", "quotechar")}
        marks = {name: mark for name, mark in marks.items() if mark is not None or name == "delimiter"}
        for name, mark in marks.items():
            if not isinstance(mark, str) or len(mark) != 1:
                raise TypeError(f'"{name}" must be a unicode character')
        if not isinstance(self.lineterminator, str):
            raise TypeError('"lineterminator" must be a string')
        if type(self.quoting) is not int or self.quoting not in range(6):
            raise TypeError('bad "quoting" value')
        if self.quotechar is None and self.quoting != NONE:
            raise TypeError("quotechar must be set if quoting enabled")
        for name, mark in marks.items():
            is_skipped = mark == " " and self.skipinitialspace and name != "delimiter"
            if is_skipped or mark in "\r\n" + self.lineterminator or list(marks.values()).count(mark) > 1:
                raise ValueError(f"bad {name} value")


def register_dialect(name: str, dialect: object = None, /, **settings: Any) -> None:
    if not isinstance(name, str):
        raise TypeError("dialect name must be a string")
    _named[name] = Dialect(dialect, **settings)


def get_dialect(name: str) -> Dialect:
    if name not in _named:
        raise Error("unknown dialect")
    return _named[name]


def unregister_dialect(name: str) -> None:
    get_dialect(name)
    del _named[name]


def list_dialects() -> list[str]:
    return list(_named)
