"""This process's events. Each is written at once, so that a crash loses none."""

from __future__ import annotations

import os
from _thread import RLock
from collections.abc import Iterator
from contextlib import contextmanager
from io import FileIO
from json import JSONEncoder
from os import getpid
from traceback import format_exc, walk_tb

import probate_places as places

FOLDER = os.path.join(places.REPORT_DIR, "reports")
TEXT_LENGTH = 8000

_encode = JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class Report:
    # An object, since pyfakefs replaces the functions of `os` even where they were imported by name.
    _file: FileIO

    def __init__(self) -> None:
        self._owner = -1
        self._lock = RLock()
        self._lines = self._bytes = 0
        self._has_ended = False
        self._said: set[object] = set()
        # Test files and configuration, installed or not.
        self.files: set[str] = set()

    def begin(self, name: str) -> None:
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_APPEND
        self._file = FileIO(os.open(os.path.join(FOLDER, name), flags, 0o644), "a", closefd=False)
        self._owner = getpid()
        self.emit("begin", run=os.environ.get("PROBATE_RUN", ""))

    def is_ours(self) -> bool:
        """A child that a test forked must not speak for the runner."""
        return getpid() == self._owner

    def emit(self, event: str, **fields: object) -> None:
        if not self.is_ours():
            return
        given = {name: value for name, value in fields.items() if value not in ("", None)}
        if "text" in given:
            given["text"] = str(given["text"])[:TEXT_LENGTH]
        line = _encode({"event": event, **given}).encode(errors="replace") + b"\n"
        with self._lock:
            # An exit handler or a finaliser can still fail after the end, which then moves.
            if self._has_ended:
                self._file.truncate(self._bytes)
            self._file.write(line)
            self._lines += 1
            self._bytes += len(line)
            if self._has_ended:
                self._mark_end()

    def once(self, event: str, **fields: object) -> None:
        key = (event, *fields.items())
        if key not in self._said:
            self._said.add(key)
            self.emit(event, **fields)

    def loaded(self, path: object) -> None:
        """Name a test file or a configuration, unless it came with an installed package."""
        name = str(path or "")
        if name and name not in self.files and not name.startswith(places.REPORT_DIR):
            self.files.add(name)
            if not places.is_installed(name):
                self.once("loaded", path=name)

    def problem(self, code: str, detail: str, text: str = "") -> None:
        self.once("problem", code=code, id=detail, text=text)

    def suspect(self, suspicion: str, path: str, line: int | None, name: str) -> None:
        self.once("suspect", suspicion=suspicion, path=path, line=line, id=name)

    @contextmanager
    def checking(self, what: str) -> Iterator[None]:
        """A check that crashes must neither fail a test nor count as made."""
        try:
            yield
        except Exception:
            self.problem("REPORT_MISSING", f"Probate's reporter crashed as it checked {what}", format_exc())

    def own_up_to(self, error: BaseException) -> None:
        """An error that ends the run may be the reporter's, and the advice must not blame the project then."""
        files = [frame.f_code.co_filename for frame, _ in walk_tb(error.__traceback__)]
        is_misfit = type(error).__name__ == "PluginValidationError" and "'probate-" in str(error)
        if is_misfit or files and files[-1].startswith("<probate_"):
            self.problem("REPORT_MISSING", f"Probate's reporter crashed with {type(error).__name__}")

    def end(self) -> None:
        with self._lock:
            if self.is_ours() and not self._has_ended:
                self._has_ended = True
                self._mark_end()

    def _mark_end(self) -> None:
        self._file.write(b'{"event":"end","count":%d}\n' % self._lines)


report = Report()
