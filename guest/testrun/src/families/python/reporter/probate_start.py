"""The script that Python starts. Arguments: the module that knows the runner, then that module's own.

The other files of the profile are loaded as if they had no file, so that no measure of coverage counts them.
"""

from __future__ import annotations

import os
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, cast

PROFILE = os.path.dirname(os.path.abspath(__spec__.origin or "" if __spec__ else __file__))


class Importer:
    def find_spec(self, name: str, target: object = None) -> ModuleSpec | None:
        path = os.path.join(PROFILE, f"{name}.py")
        is_ours = name.startswith("probate_") and os.path.isfile(path)
        return ModuleSpec(name, cast(Any, self), origin=path) if is_ours else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        with open(os.path.join(PROFILE, f"{module.__name__}.py"), "rb") as file:
            code = compile(file.read(), f"<{module.__name__}>", "exec")
        exec(code, vars(module))


sys.path_importer_cache[PROFILE] = cast(Any, Importer())

if __name__ == "__main__":
    if sys.hexversion < 0x03080000:
        sys.exit(f"Probate's reporter needs Python 3.8 or later, and {sys.executable} is older")
    if os.path.realpath(sys.path[0]) == os.path.realpath(PROFILE):
        del sys.path[0]
    sys.path.append(PROFILE)
    import_module(sys.argv[1]).main(sys.argv[2:])
