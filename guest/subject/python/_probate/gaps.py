"""Notes when bundle code needs something that CPython on Linux has and the subject lacks.

The code gets the ordinary error, and may catch it, but the judge hears of the gap all the same. A standard
module that only looks for something, and does without it, has met no gap.
"""

import sys
from _imp import is_frozen
from collections.abc import Callable
from importlib import import_module
from importlib.machinery import FrozenImporter, ModuleSpec
from traceback import walk_tb
from types import FrameType, ModuleType
from typing import Any

from . import frames, linux_names

#: Each is a module, or a module and a part of it.
met: list[str] = []
#: What the bundle was given that may differ from CPython's in its details. A test that then fails has met a gap.
doubted: set[str] = set()
#: The modules of the bundle and of its dependencies that are there only as an extension or as bytecode.
compiled: set[str] = set()

# Errors that standard modules were given. Each counts if it reaches bundle code.
_pending: list[tuple[str, BaseException]] = []
_MAX_PENDING = 64
_ATTRIBUTES = {
    module: names for modules, names in linux_names.ATTRIBUTES.items() for module in modules.split()
}
_run_frozen = FrozenImporter.exec_module
# These catch the error, and then give another answer than they would on Linux.
_CANNOT_DO_WITHOUT = {
    ("posixpath", "expanduser"),
    ("getpass", "getuser"),
    ("shutil", "_get_uid"),
    ("shutil", "_get_gid"),
    ("multiprocessing.synchronize", "<module>"),
}


def meet[Error: BaseException](name: str, error: Error) -> Error:
    """Notes the gap, after those that came before it, and returns `error` to be raised."""
    _note_those_seen()
    note(name)
    return error


def take() -> list[str]:
    if not met and not _pending:
        return []
    _settle()
    taken, met[:] = met[:], []
    return taken


def note(name: str) -> None:
    if name not in met:
        met.append(name)


def _meet_if_bundle_sees[Error: BaseException](name: str, error: Error) -> Error:
    caller = next(frames.callers(), None)
    if caller and (frames.is_of_bundle(caller) or _place(caller) in _CANNOT_DO_WITHOUT):
        return meet(name, error)
    if len(_pending) == _MAX_PENDING:
        _settle()
    _pending.append((name, error))
    return error


def _place(frame: FrameType) -> tuple[str, str]:
    return frame.f_globals["__name__"], frame.f_code.co_name


def _note_those_seen() -> None:
    for name, error in _pending:
        if any(frames.is_of_bundle(frame) for frame, _ in walk_tb(error.__traceback__)):
            note(name)


def _settle() -> None:
    _note_those_seen()
    _pending.clear()


def note_uncaught(error: BaseException) -> None:
    """A probe may call a standard function itself."""
    for name, pending in _pending:
        if pending is error:
            note(name)
    if type(error) is AttributeError and error.name == "__file__" and type(error.obj) is ModuleType:
        if is_frozen(error.obj.__name__):
            note(f"{error.obj.__name__}.__file__")


def not_found(name: str) -> ModuleNotFoundError:
    return ModuleNotFoundError(f"No module named {name!r}", name=name)


class _Lacking:
    """The last finder, so a bundle's own `resource.py` is still found."""

    @staticmethod
    def find_spec(name: str, *_: object) -> ModuleSpec | None:
        if name not in linux_names.MODULES and name not in compiled:
            return None
        error = _meet_if_bundle_sees(name, not_found(name))
        importing = sys._getframe(2).f_code.co_name == "_find_and_load_unlocked"
        if importing:
            raise error
        return None


class _Surplus:
    """The first finder. It hides the modules that RustPython has and CPython lacks."""

    @staticmethod
    def find_spec(name: str, *_: object) -> ModuleSpec | None:
        if name in linux_names.SURPLUS_MODULES:
            raise not_found(name)
        return None


def _missing_attribute(module: ModuleType, names: set[str]) -> Callable[[str], Any]:
    earlier = vars(module).get("__getattr__")

    def __getattr__(name: str) -> Any:
        if earlier and name not in names:
            return earlier(name)
        error = AttributeError(f"module {module.__name__!r} has no attribute {name!r}", name=name, obj=module)
        raise _meet_if_bundle_sees(f"{module.__name__}.{name}", error) if name in names else error

    return __getattr__


def _watch(module: ModuleType) -> None:
    if names := _ATTRIBUTES.get(module.__name__):
        vars(module)["__getattr__"] = _missing_attribute(module, set(names.split()))


def _run_and_watch(module: ModuleType) -> None:
    # Some have a file, which fails in a way of its own.
    if module.__name__ in linux_names.MODULES:
        raise _meet_if_bundle_sees(module.__name__, not_found(module.__name__))
    _run_frozen(module)
    _watch(module)


def install() -> None:
    sys.meta_path[:] = [_Surplus, *sys.meta_path, _Lacking]
    for name in linux_names.SURPLUS_MODULES:
        sys.modules.pop(name, None)
    for name in _ATTRIBUTES:
        if name in sys.modules or name in sys.builtin_module_names:
            _watch(import_module(name))
    FrozenImporter.exec_module = staticmethod(_run_and_watch)  # type: ignore[method-assign]
    take()
