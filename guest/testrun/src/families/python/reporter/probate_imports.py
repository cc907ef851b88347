"""Acts on a module of the standard library once something else imports it: asyncio alone would cost 50 ms."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from typing import Any

_actions: dict[str, Callable[[Any], None]] = {}


class Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in _actions else None
        if spec is None or not isinstance(spec.loader, SourceFileLoader):
            return None
        loader: Any = spec.loader

        def exec_module(module: Any) -> None:
            del loader.exec_module
            loader.exec_module(module)
            _actions[name](module)

        loader.exec_module = exec_module
        return spec


def after_import(name: str, action: Callable[[Any], None]) -> None:
    if not _actions:
        sys.meta_path.insert(0, Finder())
    _actions[name] = action
    if name in sys.modules:
        action(sys.modules[name])
