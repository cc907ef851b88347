"""pytest's `capfd`, where no descriptor can be duplicated: whatever would reach one is led to a `capsys`."""

import os
import posix
import sys
from typing import Any

from ..corrections.tools import Correction, always

# By descriptor: the captures that have been started, the latest last.
_captures: dict[int, list[Any]] = {1: [], 2: []}


def _write(original: Correction, number: int, data: bytes, /) -> Any:
    captures = _captures.get(number)
    return captures[-1].tmpfile.buffer.write(data) if captures else original(number, data)


def _of_a_descriptor(base: Any) -> type:
    class Capture(base):  # type: ignore[misc]
        def start(self) -> None:
            super().start()
            self._first = vars(sys)[f"__{self.name}__"]
            vars(sys)[f"__{self.name}__"] = self.tmpfile
            _captures[1 + (self.name == "stderr")].append(self)

        def done(self) -> None:
            if self in (captures := _captures[1 + (self.name == "stderr")]):
                captures.remove(self)
                vars(sys)[f"__{self.name}__"] = self._first
            super().done()

    return Capture


def install(capture: Any) -> None:
    """`capture` is pytest's module of that name."""
    capture.FDCapture = _of_a_descriptor(capture.SysCapture)
    capture.FDCaptureBinary = _of_a_descriptor(capture.SysCaptureBinary)
    always((os, posix), "write")(_write)
