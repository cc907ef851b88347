"""`io`, and the archives that need a compressor which the subject lacks."""

import io
import tarfile
import zipfile
from typing import Any

from .. import gaps
from .tools import Correction, always, on_failure, on_integer_outside, put

_ZSTANDARD = b"\x28\xb5\x2f\xfd"


@always(io.StringIO, "write")
def _write(original: Correction, stream: io.StringIO, text: str, /) -> Any:
    """RustPython overwrites bytes, not characters."""
    if not (following := _read(stream, 1)):
        return original(stream, text)
    start = _seek(stream, _tell(stream) - 1)
    rest = _read(stream)
    _seek(stream, start)
    if text.isascii() and rest.isascii() if isinstance(text, str) else following:
        return original(stream, text)
    _truncate(stream, start)
    count = original(stream, text)
    end = _tell(stream)
    # The rest has had its line ends translated already, and would have them translated again.
    if (rest := rest[end - start :]) and original(stream, rest) + end != _tell(stream):
        gaps.note("io.StringIO")
    _seek(stream, end)
    return count


_read, _seek, _tell, _truncate = io.StringIO.read, io.StringIO.seek, io.StringIO.tell, io.StringIO.truncate


@on_failure(io.BytesIO, "seek")
def _seek_before_start(error: Exception, original: Correction, stream: io.BytesIO, /, *given: int) -> Any:
    if isinstance(error, OSError) and given[0] < 0 and given[1:] in ((1,), (2,)):
        return original(stream, 0)
    raise error


@on_integer_outside(0, 2**63 - 1, io.BufferedReader, "seek")
def _seek_back(original: Correction, stream: io.BufferedReader, target: int, whence: int = 0, /) -> Any:
    """Where the file refuses, RustPython has already dropped what was in the buffer."""
    if target < 0 and whence == 0:
        stream.raw.seek(target, whence)
    return original(stream, target, whence)


@on_integer_outside(-(2**31), 0, io.BytesIO, "readlines")
def _read_some_lines(_: Correction, stream: io.BytesIO, size: int, /) -> list[bytes]:
    """Unlike other streams, this one stops once it has reached the size."""
    lines, total = [], 0
    while not 0 < size <= total and (line := io.BytesIO.readline(stream)):
        lines.append(line)
        total += len(line)
    return lines


@on_integer_outside(-(2**31), -1, io.TextIOWrapper, "readline")
def _read_part_of_line(original: Correction, stream: io.TextIOWrapper, size: int, /) -> Any:
    """With a limit, RustPython may read past the line's end, or abort."""
    try:
        start = stream.tell()
    except OSError as error:
        raise gaps.meet("io.TextIOWrapper.readline", error) from None
    line = original(stream) if size else ""
    if size < 0 or len(line) <= size:
        return line
    stream.seek(start)
    return stream.read(size)


@always(io.TextIOWrapper, "reconfigure")
def _reconfigure(original: Correction, stream: io.TextIOWrapper, /, **named: Any) -> Any:
    """Once text has been read ahead, RustPython refuses another encoding, but loses that text to other `errors`."""
    if named.get("errors") not in (None, stream.errors) and stream.readable():
        for encoding in ("ascii" if stream.encoding != "ascii" else "utf-8", stream.encoding):
            original(stream, encoding=encoding, errors=stream.errors)
    return original(stream, **named)


_check_method = zipfile._check_compression  # type: ignore[attr-defined]


def _check_compression(method: int) -> None:
    if method == zipfile.ZIP_ZSTANDARD:
        gaps.note("_zstd")
    _check_method(method)


def _open_tar(cls: type, name: Any, mode: Any = "r", fileobj: Any = None, *given: Any, **named: Any) -> Any:
    """`tarfile.open` tries each compressor on any file, so only a file that needs this one is a gap."""
    if mode == "r":
        with open(name, "rb") if fileobj is None else io.BytesIO(fileobj.read(4)) as file:
            is_needed = file.read(4) == _ZSTANDARD
    if mode != "r" or is_needed:
        gaps.note("_zstd")
    raise tarfile.CompressionError("compression.zstd module is not available")


put(zipfile, "_check_compression", _check_compression)
put(tarfile.TarFile, "zstopen", classmethod(_open_tar))
