"""What Probate's Python launchers share: the event report, and keeping stale bytecode out."""

from __future__ import annotations

import os
import sys
from importlib.machinery import SourceFileLoader
from json import JSONEncoder
from os import getpid, write

PROFILE = os.path.dirname(os.path.abspath(__file__))
REPORT_DIR = os.path.dirname(PROFILE)
ROOT = os.getcwd()
RUN = os.environ.get("PROBATE_RUN", "")
TEXT_LENGTH = 2000

_encode = JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep


class Report:
    """One process's events. Each is written at once, so that a crash loses none."""

    def __init__(self, name: str, version: str) -> None:
        path = os.path.join(REPORT_DIR, "reports", f"{name}.jsonl")
        self._file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644)
        self._owner = getpid()
        self._lines = 0
        self._loaded: set[str] = set()
        self.emit("begin", run=RUN, version=version)

    def emit(self, event: str, **fields: str | int) -> None:
        # A child that a test forked must not speak for the runner.
        if getpid() == self._owner:
            write(self._file, _encode({"event": event, **fields}).encode(errors="replace") + b"\n")
            self._lines += 1

    def loaded(self, path: object) -> None:
        """Name a test file or a configuration, unless it came with an installed package."""
        name = str(path or "")
        if name and name not in self._loaded:
            self._loaded.add(name)
            if not is_installed(name):
                self.emit("loaded", path=name)

    def end(self) -> None:
        modules = imported_modules()
        for path in sorted({path for _, path in modules if not is_installed(path)}):
            self.emit("source", path=path)
        for name, path in modules:
            self.emit("module", id=name, path=path)
        self.emit("end", count=self._lines)


def is_installed(path: str) -> bool:
    if path.startswith(ROOT + os.sep):
        if path.startswith(_STANDARD_LIBRARY):
            return True
        path = path[len(ROOT) :]
    return path.startswith(_STANDARD_LIBRARY) or "/site-packages/" in path or "/dist-packages/" in path


def file_of(module: object) -> str:
    """Read the module's file without waking a lazy module."""
    try:
        path = object.__getattribute__(module, "__dict__").get("__file__")
    except AttributeError:
        return ""
    return path if isinstance(path, str) else ""


def imported_modules() -> list[tuple[str, str]]:
    """Name each module that has a file, and that file."""
    modules = [(str(name), file_of(module)) for name, module in list(sys.modules.items())]
    return sorted((name, path) for name, path in modules if path)


def enter_project() -> None:
    """Make the root importable, as `python -m` does, but only from source.

    Installed packages keep their bytecode: compiling them again would cost a second.
    """
    get_data = SourceFileLoader.get_data

    def get_source_only(loader: SourceFileLoader, path: str) -> bytes:
        name = os.fspath(path)
        if name.endswith(".pyc") and "/__pycache__/" in name and not is_installed(name):
            raise FileNotFoundError(name)
        return get_data(loader, path)

    SourceFileLoader.get_data = get_source_only  # type: ignore[method-assign,assignment]
    # The interpreters that tests start have no such guard, so they get a cache of their own.
    os.environ["PYTHONPYCACHEPREFIX"] = os.path.join(REPORT_DIR, "cache", "bytecode")
    sys.path.insert(0, ROOT)
