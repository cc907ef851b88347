"""Reading addresses as glibc does. There is no network, so no name resolves."""

import _socket
import re
import socket
from typing import Any, NoReturn

from .. import gaps
from .tools import Correction, always, put

_NUMBER = "(?:0[xX][0-9a-fA-F]+|0[0-7]*|[1-9][0-9]*)"
_LOOSE_ADDRESS = re.compile(rf"({_NUMBER}(?:\.{_NUMBER}){{0,3}})(?:\s.*)?", re.ASCII | re.DOTALL)
_MODULES = socket, _socket
_CONSTANTS = {
    "AI_ALL": 16,
    "AI_V4MAPPED": 8,
    "EAI_AGAIN": -3,
    "EAI_FAIL": -4,
    "EAI_NODATA": -5,
    "EAI_NONAME": -2,
    "SOL_IP": 0,
    "SOL_UDP": 17,
    "SOMAXCONN": 4096,
}


def _check_text(text: str) -> None:
    if b"\0" in str.encode(text):
        raise ValueError("embedded null character")


def _loose_address(text: str) -> bytes | None:
    """`127.1` and `0x7f000001` are addresses too."""
    if not (match := _LOOSE_ADDRESS.fullmatch(text)):
        return None
    *first, last = (
        int(it, 16 if it[1:2] in ("x", "X") else 8 if it[0] == "0" else 10) for it in match[1].split(".")
    )
    size = 4 - len(first)
    return bytes(first) + last.to_bytes(size) if max(first, default=0) < 256 and last < 256**size else None


@always(_MODULES, "inet_aton")
def _inet_aton(_: Correction, text: str, /) -> bytes:
    _check_text(text)
    if packed := _loose_address(text):
        return packed
    raise OSError("illegal IP address string passed to inet_aton")


@always(_MODULES, "inet_pton")
def _inet_pton(original: Correction, family: int, text: str, /) -> Any:
    _check_text(text)
    return original(family, text)


@always(_MODULES, "inet_ntop")
def _inet_ntop(original: Correction, family: int, packed: bytes, /) -> Any:
    text = original(family, packed)
    is_of_version_4 = len(packed) == 16 and not any(packed[:12]) and any(packed[12:14])
    return f"::{socket.inet_ntoa(packed[12:])}" if is_of_version_4 else text


def _resolve(_: Correction, host: Any, *given: object, **named: object) -> Any:
    """Linux would answer for an address or for this machine without asking the network."""
    text = host.decode("latin-1") if isinstance(host, bytes) else (host or "").encode("idna").decode()
    error = socket.gaierror(-2, "Name or service not known")
    if not text or ":" in text or text.lower().rstrip(".") == "localhost" or _loose_address(text):
        gaps.note("socket.getaddrinfo")
    raise error


def _new_socket(cls: type[socket.socket], /, *_: object, **named: object) -> socket.socket:
    """RustPython's takes no family and no type."""
    return _socket.socket.__new__(cls)


def _look_up(*_: object) -> NoReturn:
    """Libraries take a reference to these as they are imported, and seldom call them."""
    raise gaps.meet("socket.getnameinfo", socket.gaierror(-2, "Name or service not known"))


for _module in _MODULES:
    vars(_module).update(_CONSTANTS)
    vars(_module).update(dict.fromkeys(["gethostbyaddr", "gethostbyname_ex", "getnameinfo"], _look_up))
put(socket.socket, "__new__", staticmethod(_new_socket))
always(_MODULES, "gethostname")(lambda _: "localhost")
always(_socket, "getaddrinfo")(_resolve)
always(_MODULES, "gethostbyname")(_resolve)
