"""Where things are: the root, its pinned files, and the folders of installed packages."""

from __future__ import annotations

import json
import os
import site
import sys

from probate_start import PROFILE

REPORT_DIR = os.path.dirname(PROFILE)
ROOT = os.getcwd()
STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")

with open(os.path.join(PROFILE, "settings.json"), encoding="utf-8") as _file:
    _settings = json.load(_file)

# The run has the operator's environment and caches.
INHERITS: bool = _settings["inherits"]
# The pinned Python files, manifests and contents of packages, relative to the root.
PINNED: frozenset[str] = frozenset(_settings["pinned"])


def relative(path: str) -> str:
    """The name beneath the root, or else the path as it is."""
    return path[len(ROOT) + 1 :] if path.startswith(ROOT + os.sep) else path


def is_beneath(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def _holds_installed(folder: str) -> bool:
    """In the root, a name proves nothing: only the interpreter's own folders and an environment's count there."""
    if is_beneath(folder, ROOT):
        # `uv run --with` lays an environment of its own over the project's.
        if folder.endswith("/site-packages") and os.path.isfile(f"{folder}/../../../pyvenv.cfg"):
            return True
        return folder in map(os.path.abspath, [*site.getsitepackages(), site.getusersitepackages()])
    if os.path.basename(folder) in ("site-packages", "dist-packages"):
        return True
    try:
        return any(name.endswith(".dist-info") for name in os.listdir(folder))
    except OSError:
        return False


_installed = tuple(
    folder + os.sep
    for entry in map(os.path.abspath, sys.path)
    if _holds_installed(entry)
    for folder in (entry, os.path.realpath(entry))
)


def is_installed(path: str) -> bool:
    is_own = path.startswith(ROOT + os.sep)
    return any(
        path.startswith(folder) and not (is_own and (ROOT + os.sep).startswith(folder))
        for folder in (STANDARD_LIBRARY, *_installed)
    )


def is_own(path: str) -> bool:
    return path.startswith(ROOT + os.sep) and not is_installed(path) and not path.startswith(PROFILE)


def file_of(module: object) -> str:
    """Read the module's file without waking a lazy module."""
    try:
        path = object.__getattribute__(module, "__dict__").get("__file__")
    except AttributeError:
        return ""
    return os.path.normpath(os.path.join(ROOT, path)) if isinstance(path, str) and path else ""


def imported_modules() -> dict[str, str]:
    """Name each module that has a file, and that file."""
    modules = [(str(name), file_of(module)) for name, module in list(sys.modules.items())]
    return {name: path for name, path in sorted(modules) if path and not path.startswith(PROFILE)}
