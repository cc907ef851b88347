"""Stand-ins for the modules that an exported bundle lacks.

The judge names the import statements that may get one. Any other import is left alone, and so is one of
these when a `try` further out is ready for it to fail: the code then takes the branch that it would on CPython.
"""

import builtins
import sys
from collections.abc import Mapping, Sequence
from importlib.util import resolve_name
from types import SimpleNamespace
from typing import Any, NoReturn

from . import frames, gaps

used: list[str] = []
importing = True

_sites: dict[tuple[str, int], list[str]] = {}
_standard: set[str] = set()
_import = builtins.__import__


class PlaceholderUsed(BaseException):
    """Not an `Exception`, so that the caller does not carry on along its error path."""


class Placeholder:
    """A missing module, or a name from one. While importing, it may be named and stored, no more."""

    __slots__ = ("module",)

    def __init__(self, module: str) -> None:
        object.__setattr__(self, "module", module)
        # The judge tells this from a gap by its prefix.
        gaps.note(f"placeholder:{module}")

    def __getattribute__(self, name: str) -> Any:
        if importing and not name.startswith("__"):
            return self
        if importing and _is_a_search_for_tests():
            return object.__getattribute__(self, name)
        _use(self)


def _is_a_search_for_tests() -> bool:
    """A framework looks at every global of a test file, and that is no use of one."""
    modules = (str(frame.f_globals.get("__name__")) for frame in frames.callers())
    caller = next((module for module in modules if module != "inspect"), "")
    return caller == "unittest.loader" or caller.startswith("_pytest.")


def _use(placeholder: Placeholder, *_arguments: object, **_named: object) -> NoReturn:
    module: str = object.__getattribute__(placeholder, "module")
    # On CPython its import succeeds, so it got a placeholder even under a guard. Now the guard is the way on.
    if importing and module in _standard and frames.is_import_error_handled():
        raise gaps.meet(module, gaps.not_found(module))
    used.append(module)
    raise PlaceholderUsed(module)


_BINARY = "add sub mul matmul truediv floordiv mod divmod pow lshift rshift and xor or".split()
_OTHER = """call bool len iter next reversed contains getitem setitem delitem setattr delattr hash eq ne lt le gt ge
    str repr format bytes fspath int float complex index round neg pos abs invert enter exit aenter aexit await
    aiter dir instancecheck subclasscheck""".split()
for _name in _OTHER + _BINARY + ["r" + operator for operator in _BINARY]:
    setattr(Placeholder, f"__{_name}__", _use)


def watch(value: object) -> object:
    """The compiler wraps this around the globals that may hold a placeholder."""
    if type(value) is Placeholder:
        _use(value)
    return value


def install(sites: list[tuple[str, int, list[str]]]) -> None:
    for path, line, modules in sites:
        _sites.setdefault((path, line), []).extend(modules)
    if sites:
        builtins.__import__ = _import_at_site


def _is_own(module: str, globals: Mapping[str, Any]) -> bool:
    return module.partition(".")[0] == str(globals.get("__package__")).partition(".")[0]


@frames.of_the_import_system
def _import_at_site(
    name: str,
    globals: Mapping[str, Any] | None = None,
    locals: Mapping[str, object] | None = None,
    fromlist: Sequence[str] | None = (),
    level: int = 0,
) -> Any:
    # Native code also imports, and then there may be no frame above this one.
    frame = sys._getframe().f_back
    absent = _sites.get((frame.f_code.co_filename, frame.f_lineno)) if frame else None
    if absent is None or globals is None:
        return _import(name, globals, locals, fromlist, level)

    wanted = resolve_name("." * level + name, globals.get("__package__"))
    missing = next((module for module in absent if (wanted + ".").startswith(module + ".")), None)
    if missing is None:
        # Importing a standard module that the subject lacks would be a gap, even if it were never used.
        is_own = _is_own(wanted, globals)
        present = [item for item in fromlist or () if is_own or f"{wanted}.{item}" not in absent]
        module = _import(name, globals, locals, present or fromlist and ["__name__"], level)
        lacking = [
            item for item in fromlist or () if f"{wanted}.{item}" in absent and not hasattr(module, item)
        ]
        if not lacking or is_own and frames.is_import_error_handled():
            return module
        _standard.update(f"{wanted}.{item}" for item in lacking if not is_own)
        found = {item: getattr(module, item) for item in fromlist or () if hasattr(module, item)}
        return SimpleNamespace(
            __name__=wanted, **found, **{item: Placeholder(f"{wanted}.{item}") for item in lacking}
        )

    try:
        # A package can supply a module that has no file, through `sys.modules` or a finder of its own.
        if _is_own(missing, globals) or missing in sys.modules:
            return _import(name, globals, locals, fromlist, level)
    except ImportError, AttributeError:
        if frames.is_import_error_handled():
            raise
    placeholder = Placeholder(missing)
    if not _is_own(missing, globals):
        _standard.add(missing)
    parent, _, child = missing.rpartition(".")
    top = _import(parent) if parent else placeholder
    if fromlist:
        # What `*` would have bound is unknown, so nothing that follows can be trusted.
        return (
            _use(placeholder) if "*" in fromlist else SimpleNamespace(**dict.fromkeys(fromlist, placeholder))
        )
    if parent:
        setattr(sys.modules[parent], child, placeholder)
    return top
