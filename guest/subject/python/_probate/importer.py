"""Imports from the sealed tree: source only, compiled by another instance."""

import sys
from collections.abc import Sequence
from importlib.machinery import FileFinder, ModuleSpec, PathFinder, SourceFileLoader
from types import CodeType, FunctionType, ModuleType
from typing import Any

import _probate_native as native

from . import frames, mutants

_shadows: set[str] = set()
_loaded: dict[tuple[str, object], CodeType] = {}


def _get_code(loader: SourceFileLoader, fullname: str) -> CodeType:
    """Never looks in `__pycache__`: bytecode that a bundle ships is not what the judge read."""
    path = loader.get_filename(fullname)
    return loader.source_to_code(loader.get_data(path), path)


@frames.of_the_import_system
def exec_module(loader: SourceFileLoader, module: ModuleType) -> None:
    """A loader that the bundle derived keeps its own way, and so does a file that did not compile."""
    parts = native.load_module(loader.path) if type(loader) is SourceFileLoader else []
    for code in parts or [loader.get_code(module.__name__)]:  # type: ignore[list-item]
        exec(mutants.applied_to(code), vars(module))


def hide_eq(namespace: dict[str, object]) -> None:
    if "__eq__" in namespace:
        namespace["__probate_eq__"] = namespace.pop("__eq__")


def restore_eq(cls: Any) -> Any:
    if "__probate_eq__" in vars(cls):
        cls.__eq__ = vars(cls)["__probate_eq__"]
        del cls.__probate_eq__
    return cls


def load_deferred(path: str, place: object) -> FunctionType:
    """Called by a stub. Returns the real function, and gives the stub the real code for next time."""
    stub = sys._getframe(1)
    code = _loaded.get((path, place)) or native.load_function(path, place)
    if code is None:
        raise SystemError("a deferred function did not compile")
    _loaded[path, place] = code
    function = stub.f_globals.get(code.co_name)
    if type(function) is FunctionType and function.__code__ is stub.f_code:
        function.__code__ = code
        return function
    return FunctionType(code, stub.f_globals)


class _BundleFirst:
    """The standard library is frozen in, and would otherwise win over a bundle's module of the same name."""

    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return PathFinder.find_spec(name, path, target) if name.partition(".")[0] in _shadows else None


def install() -> None:
    SourceFileLoader.get_code = _get_code  # type: ignore[method-assign,assignment]
    SourceFileLoader.exec_module = exec_module  # type: ignore[method-assign,assignment]
    sys.path_hooks[:] = [FileFinder.path_hook((SourceFileLoader, [".py"]))]
    sys.path_importer_cache.clear()
    sys.path.clear()


def open_root(root: str, shadows: list[str]) -> None:
    sys.path.append(root)
    if shadows:
        _shadows.update(shadows)
        sys.meta_path.insert(0, _BundleFirst)
        for name in [name for name in sys.modules if name.partition(".")[0] in _shadows]:
            del sys.modules[name]
