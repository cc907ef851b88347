"""`struct`, `array` and `zlib`."""

import _struct
import array
import functools
import re
import struct
import zlib
from typing import Any

from .tools import Correction, always, constructor, on_failure, on_integer_outside, put

_WIDE = str.maketrans("lLnNP", "qQqQQ")
_LAYOUT = re.compile(r"[@=<>!]?(?:\s*+\d*+[a-zA-Z?])*+\s*+", re.ASCII)
_ADLER_BASE = 65521
_NativeStruct = struct.Struct


@functools.lru_cache(256)
def _layout(given: str | bytes) -> str:
    """With the native sizes of 64-bit Linux."""
    text = given.decode("latin-1") if isinstance(given, bytes) else str.encode(given, "ascii").decode()
    if not _LAYOUT.fullmatch(text):
        is_cut_short = text[-1].isdigit()
        raise struct.error(
            "repeat count given without format specifier" if is_cut_short else "bad char in struct format"
        )
    return text if text.startswith(("<", ">", "=", "!")) else text.translate(_WIDE)


@on_failure((struct, _struct), "pack")
@on_failure(_NativeStruct, "pack")
def _pack(error: Exception, _: Correction, /, *given: object, **named: object) -> Any:
    """A value that does not suit its format is a `struct.error`, unless it is a float."""
    is_of_integer = isinstance(error, OverflowError) and not any(
        isinstance(it, float | complex) for it in given
    )
    if given and not named and (isinstance(error, TypeError) or is_of_integer):
        raise struct.error(str(error)) from None
    raise error


@always((struct, _struct), "calcsize iter_unpack pack pack_into unpack unpack_from")
def _with_layout(original: Correction, layout: str | bytes, /, *given: object, **named: object) -> Any:
    return original(_layout(layout), *given, **named)


class Struct(_NativeStruct):
    __module__, __slots__ = "_struct", ("format",)

    def __init__(self, format: str | bytes) -> None:
        super().__init__(_layout(format))
        self.format = format.decode() if isinstance(format, bytes) else format  # type: ignore[misc]

    def __repr__(self) -> str:
        return f"Struct({self.format!r})"


put((struct, _struct), "Struct", Struct)


def _show_array(items: Any) -> str:
    shown = items.tounicode() if items.typecode in "uw" else items.tolist()
    return f"{type(items).__name__}({items.typecode!r}{f', {shown!r}' if shown else ''})"


def _new_array(original: Correction, cls: type, typecode: str, /, *initializer: Any) -> Any:
    """An array of C longs is made as one of long longs, which have the size that longs have on Linux."""
    if initializer and isinstance(initializer[0], str) and typecode not in ("u", "w"):
        raise TypeError(f"cannot use a str to initialize an array with typecode {typecode!r}")
    made = original(cls, {"l": "q", "L": "Q"}.get(typecode, typecode), *initializer)
    if initializer and isinstance(initializer[0], bytes | bytearray) and len(initializer[0]) % made.itemsize:
        raise ValueError("bytes length not a multiple of item size")
    return made


constructor(array.array, _new_array)
put(array.array, "__repr__", _show_array)
vars(array).update(typecodes="bBuwhHiIlLqQfd")


@on_failure(zlib, "compress decompress")
def _zlib_error(error: Exception, *_: object, **named: object) -> Any:
    if type(error) is ValueError and "bufsize" not in str(error):
        raise zlib.error(str(error)) from None
    raise error


@on_integer_outside(0, 2**16 - 1, zlib, "adler32")
def _adler32(original: Correction, data: Any, value: int = 1, /) -> Any:
    low, high = value & 0xFFFF, value >> 16 & 0xFFFF
    if len(octets := bytes(memoryview(data))) == 1:
        # For one byte, zlib subtracts the base at most once.
        low += octets[0] - _ADLER_BASE * (low + octets[0] >= _ADLER_BASE)
        return high + low - _ADLER_BASE * (high + low >= _ADLER_BASE) << 16 & 0xFFFFFFFF | low
    return original(data, high % _ADLER_BASE << 16 | low % _ADLER_BASE)


@always(type(zlib.decompressobj()), "flush")
def _flush(original: Correction, stream: Any, /, *given: int) -> Any:
    """Gives what a limit on the length had held back, too."""
    held = b"" if stream.eof else stream.decompress(stream.unconsumed_tail)
    return held + original(stream, *given)
