"""The scratch folder's open files: descriptors, and the objects that `open` gives."""

import errno
import io
import itertools
import os
import stat
from dataclasses import dataclass
from typing import Any

from . import tree

# Beyond any that the host hands out.
_numbers = itertools.count(1 << 20)
_CREATES = {"r": 0, "w": os.O_CREAT | os.O_TRUNC, "x": os.O_CREAT | os.O_EXCL, "a": os.O_CREAT | os.O_APPEND}


@dataclass
class _Descriptor:
    flags: int
    position: int = 0

    def allows(self, only: int) -> bool:
        return self.flags & (os.O_RDONLY | os.O_WRONLY | os.O_RDWR) in (only, os.O_RDWR)


_descriptors: dict[int, _Descriptor] = {}


def open_descriptor(path: Any, flags: int, mode: int = 0o777, **_: object) -> int:
    descriptor = _Descriptor(flags)
    if flags & os.O_CREAT and (flags & os.O_EXCL or not tree.access(path, os.F_OK)):
        tree.create(path if flags & os.O_EXCL else _led_to(path), stat.S_IFREG | stat.S_IMODE(mode))
    node = tree.find(path)
    if node.is_folder and descriptor.allows(os.O_WRONLY):
        raise tree.error(errno.EISDIR, path)
    if flags & os.O_TRUNC:
        tree.truncate(path, 0)
    number = next(_numbers)
    _descriptors[number], tree.opened[number] = descriptor, node
    return number


def _led_to(path: Any) -> Any:
    """A link to nothing has its target made. Any other path is kept as it was written, for an error to name."""
    return tree.resolved(path) if os.path.islink(path) else path


def close(number: int) -> None:
    del _descriptors[number], tree.opened[number]


def _find(number: int, only: int | None = None) -> tuple[_Descriptor, bytearray]:
    if number not in _descriptors or only is not None and not _descriptors[number].allows(only):
        raise OSError(errno.EBADF, os.strerror(errno.EBADF))
    return _descriptors[number], tree.opened[number].data


def read(number: int, size: int) -> bytes:
    descriptor, data = _find(number, os.O_RDONLY)
    piece = bytes(data[descriptor.position : descriptor.position + size])
    descriptor.position += len(piece)
    return piece


def write(number: int, given: Any) -> int:
    (descriptor, data), piece = _find(number, os.O_WRONLY), memoryview(given).tobytes()
    start = len(data) if descriptor.flags & os.O_APPEND else descriptor.position
    data += bytes(max(0, start - len(data)))
    data[start : start + len(piece)] = piece
    descriptor.position = start + len(piece)
    tree.opened[number].touch()
    return len(piece)


def seek(number: int, offset: int, whence: int = os.SEEK_SET) -> int:
    descriptor, data = _find(number)
    position = offset + (0, descriptor.position, len(data))[whence]
    if position < 0:
        raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))
    descriptor.position = position
    return position


class _Raw(io.RawIOBase):
    """As an `io.FileIO`."""

    def __init__(self, name: Any, number: int, mode: str, closefd: bool) -> None:
        self.name, self._number, self.closefd = name, number, closefd
        self.mode = mode.strip("bt+") + ("b+" if "+" in mode else "b")

    def fileno(self) -> int:
        return self._number

    def readable(self) -> bool:
        return "r" in self.mode or "+" in self.mode

    def writable(self) -> bool:
        return "r" not in self.mode or "+" in self.mode

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        piece = read(self._number, len(buffer))
        buffer[: len(piece)] = piece
        return len(piece)

    def write(self, data: Any) -> int:
        return write(self._number, data)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return seek(self._number, offset, whence)

    def truncate(self, size: int | None = None) -> int:
        size = self.tell() if size is None else size
        tree.truncate(self._number, size)
        return size

    def close(self) -> None:
        if self.closefd and self._number in _descriptors:
            close(self._number)
        super().close()


def open_file(
    file: Any,
    mode: str = "r",
    buffering: int = -1,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    closefd: bool = True,
    opener: Any = None,
) -> Any:
    kind = mode.strip("bt+")
    if kind not in _CREATES:
        raise ValueError(f"invalid mode: {mode!r}")
    flags = _CREATES[kind] | (os.O_RDWR if "+" in mode else os.O_RDONLY if kind == "r" else os.O_WRONLY)
    if isinstance(file, int):
        number = file
    else:
        file = os.fspath(file)
        number = opener(file, flags) if opener else open_descriptor(file, flags, 0o666)
    if tree.opened[number].is_folder:
        close(number)
        raise tree.error(errno.EISDIR, file)
    if kind == "a":
        seek(number, 0, os.SEEK_END)
    raw = _Raw(file, number, mode, closefd)
    if buffering == 0:
        return raw
    binary: Any = (
        io.BufferedRandom if "+" in mode else io.BufferedReader if kind == "r" else io.BufferedWriter
    )(raw)
    if "b" in mode:
        return binary
    text: Any = io.TextIOWrapper(binary, encoding or "utf-8", errors, newline, line_buffering=buffering == 1)
    text.mode = mode
    return text
