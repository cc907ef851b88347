"""Has this Python take from the copy whatever it would take from the checkout, as by an editable install."""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec, spec_from_file_location
from typing import Any

HERE = os.path.dirname(__file__)
with open(os.path.join(HERE, "places"), encoding="utf-8") as _file:
    CHECKOUT, COPY = _file.read().split("\0")


def is_beneath(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder + os.sep)


# An environment in the checkout is no part of its tree.
PREFIXES = [it for it in map(os.path.realpath, (sys.prefix, sys.base_prefix)) if is_beneath(it, CHECKOUT)]


def moved(path: str) -> str:
    real = os.path.realpath(path)
    is_installed = "-packages" in real[len(CHECKOUT) :] or any(is_beneath(real, it) for it in PREFIXES)
    is_own = os.path.isabs(path) and is_beneath(real, CHECKOUT) and not is_installed
    return COPY + real[len(CHECKOUT) :] if is_own else path


class Moved:
    """Stands in for a finder that an installer added."""

    def __init__(self, finder: Any) -> None:
        self.finder = finder

    def __getattr__(self, name: str) -> Any:
        return getattr(self.finder, name)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec: ModuleSpec | None = self.finder.find_spec(name, path, target)
        if spec is None or not spec.origin or moved(spec.origin) == spec.origin:
            return spec
        return (
            spec_from_file_location(name, moved(spec.origin)) if os.path.exists(moved(spec.origin)) else None
        )


sys.path[:] = [moved(it) for it in sys.path if it != HERE]
for _name, _module in list(sys.modules.items()):
    if _name.startswith("__editable__"):
        for _package, _folder in getattr(_module, "MAPPING", {}).items():
            _module.MAPPING[_package] = moved(_folder)
        for _folders in getattr(_module, "NAMESPACES", {}).values():
            _folders[:] = map(moved, _folders)
for _at, _finder in enumerate(sys.meta_path):
    if "editable" in getattr(_finder, "__module__", "") and not _finder.__module__.startswith("__editable__"):
        sys.meta_path[_at] = Moved(_finder)

# The one that this file hides.
_spec = PathFinder.find_spec("sitecustomize")
if _spec and _spec.loader:
    _own = sys.modules["sitecustomize"]
    sys.modules["sitecustomize"] = module_from_spec(_spec)
    _spec.loader.exec_module(sys.modules["sitecustomize"])
