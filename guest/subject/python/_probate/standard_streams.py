"""Standard input, output and error in memory, for code that runs as a process would."""

import builtins
import io
import os
import posix
import sys
import tokenize
from contextlib import suppress
from typing import Any

from .corrections.tools import Correction, always

_NAMES = ["stdin", "stdout", "stderr"]


class _Stream(io.BytesIO):
    def __init__(self, number: int) -> None:
        self.number, self.name = number, f"<{_NAMES[number]}>"

    def fileno(self) -> int:
        return self.number

    def close(self) -> None:
        """What was written is still to be read."""


class _PipeEnd(io.RawIOBase):
    """It cannot seek, and closing it leaves the stream's other ends open."""

    def __init__(self, number: int, stream: Any) -> None:
        self.number, self.name, self._stream = number, f"<{_NAMES[number]}>", stream

    def fileno(self) -> int:
        return self.number

    def readable(self) -> bool:
        return self.number == 0

    def writable(self) -> bool:
        return self.number != 0

    def readinto(self, buffer: Any) -> int:
        return int(self._stream.readinto(buffer))

    def write(self, data: Any) -> int:
        return int(self._stream.write(data))


class Streams:
    def __init__(self, are_pipes: bool = False, buffers_output: bool = False) -> None:
        self.binary: list[Any] = [_Stream(number) for number in range(3)]
        self._are_pipes, self._buffers_output = are_pipes, buffers_output
        # What the code opened on them, and may not have flushed.
        self._opened: list[Any] = []

    def install(self, encoding: str = "utf-8", errors: str = "strict") -> None:
        """In the place of those in `sys`, of the first three descriptors, and of `/dev/stdin` and the like."""
        for number, name in enumerate(_NAMES):
            text = self._wrap(number, "r", -1, encoding, "backslashreplace" if number == 2 else errors, "\n")
            vars(sys).update({name: text, f"__{name}__": text})
        always((builtins, io), "open")(self._open)
        vars(tokenize)["_builtin_open"] = builtins.open
        always((os, posix), "read")(self._read)
        always((os, posix), "write")(self._write)

    def feed(self, data: bytes) -> None:
        self.binary[0].write(data)
        self.binary[0].seek(0)

    def flush(self) -> None:
        for stream in [sys.stdout, sys.stderr, *self._opened]:
            with suppress(AttributeError, ValueError):
                stream.flush()

    def _wrap(
        self,
        number: int,
        mode: str = "r",
        buffering: int = -1,
        encoding: str | None = None,
        errors: str | None = None,
        newline: str | None = None,
        *_: object,
        **_named: object,
    ) -> Any:
        binary: Any = _PipeEnd(number, self.binary[number]) if self._are_pipes else self.binary[number]
        is_buffered = self._buffers_output and number == 1 and buffering != 0
        if is_buffered or number == 0:
            binary = (io.BufferedWriter if is_buffered else io.BufferedReader)(binary)
        self._opened.append(
            binary
            if "b" in mode
            else io.TextIOWrapper(binary, encoding or "utf-8", errors, newline, write_through=not is_buffered)
        )
        return self._opened[-1]

    def _open(self, original: Correction, /, *given: Any, **named: Any) -> Any:
        number = number_of(given[0] if given else None)
        return original(*given, **named) if number is None else self._wrap(number, *given[1:], **named)

    def _read(self, original: Correction, number: int, size: int, /) -> Any:
        return self.binary[0].read(size) if number == 0 else original(number, size)

    def _write(self, original: Correction, number: int, data: bytes, /) -> Any:
        return self.binary[number].write(data) if number in (1, 2) else original(number, data)


def number_of(file: object) -> int | None:
    """Which of the three `open` would mean by it."""
    if type(file) is str and file.startswith("/dev/") and file[5:] in _NAMES:
        return _NAMES.index(file[5:])
    return file if type(file) is int and 0 <= file <= 2 else None
