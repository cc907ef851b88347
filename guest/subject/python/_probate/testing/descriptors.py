"""pytest's `capfd`, where no descriptor can be duplicated: whatever would reach one is led to a `capsys`."""

import os
from typing import Any

from ..standard_streams import Streams


class _Descriptor:
    def __init__(self, number: int) -> None:
        self.number, self._write = number, os.write
        #: The latest is the last.
        self.captures: list[Any] = []

    def write(self, data: bytes) -> int:
        capture = next((it for it in reversed(self.captures) if it._state == "started"), None)
        return capture.tmpfile.buffer.write(data) if capture else self._write(self.number, data)


def install(capture: Any) -> None:
    """`capture` is pytest's module of that name."""
    streams = Streams(are_pipes=True)
    streams.binary[1:] = _Descriptor(1), _Descriptor(2)
    streams.install()

    def of_a_descriptor(base: Any) -> type:
        class Capture(base):  # type: ignore[misc]
            def __init__(self, number: int) -> None:
                super().__init__(number)
                self.tmpfile.fileno = lambda: number
                streams.binary[number].captures.append(self)

        return Capture

    capture.FDCapture = of_a_descriptor(capture.SysCapture)
    capture.FDCaptureBinary = of_a_descriptor(capture.SysCaptureBinary)
