"""The text that is being parsed: a document, which arrives in pieces, or the value of an entity.

It is held as UTF-8, since RustPython takes linear time to find a place in a string that is not ASCII.
Patterns are matched against its `shape`, which has a byte for each byte of the text: ASCII stands for
itself, and any other character is spelled with the byte for its class.
"""

import codecs
import re
from collections.abc import Generator

from . import names
from .errors import Code, Malformed

type Reading[T] = Generator[None, None, T]

_FORBIDDEN, _STARTS_NAME, _IN_NAME, _OTHER, _LETTER_COLON = b"\0", b"\1", b"\2", b"\3", b"\4"
_ASCII = bytes(byte if byte >= 32 or byte in b"\t\n\r" else 0 for byte in range(256))
# Without namespaces, a colon is a letter like any other.
_SHAPES = {True: _ASCII, False: _ASCII.replace(b":", _LETTER_COLON)}
_BEYOND_ASCII = re.compile(rb"[\x80-\xff]+")
_CUT_SHORT = re.compile(rb"(?:[\xc0-\xdf]|[\xe0-\xef].?|[\xf0-\xf4].{0,2})\Z", re.DOTALL)
# After any other first byte, Expat does not wait for the second.
_UNDECIDED = b"", b"\0", b"<", b"\xfe", b"\xff", b"\xef", b"\xef\xbb"
_BUILT_IN = {"UTF-8": "utf-8", "ISO-8859-1": "latin-1", "US-ASCII": "ascii"}
_BUILT_IN |= {"UTF-16": "utf-16-be", "UTF-16BE": "utf-16-be", "UTF-16LE": "utf-16-le"}


class _Classes(dict[str, bytes]):
    def __missing__(self, character: str) -> bytes:
        code = ord(character)
        if 0xD800 <= code < 0xE000 or code in (0xFFFE, 0xFFFF):
            kind = _FORBIDDEN
        else:
            kind = _STARTS_NAME if names.can_start(code) else _IN_NAME if names.can_follow(code) else _OTHER
        self[character] = kind * len(character.encode("utf-8", "surrogateescape"))
        return self[character]


_classes = _Classes()


def _classify(run: re.Match[bytes]) -> bytes:
    return b"".join(map(_classes.__getitem__, run[0].decode("utf-8", "surrogateescape")))


def shape_of(text: bytes, namespaces: bool) -> bytes:
    shape = text.translate(_SHAPES[namespaces])
    return shape if text.isascii() else _BEYOND_ASCII.sub(_classify, shape)


class Source:
    """The value of an entity."""

    is_final = True
    #: The start of a character that has not arrived whole.
    undecoded = b""

    def __init__(self, text: bytes, namespaces: bool) -> None:
        self.text, self.shape = text, shape_of(text, namespaces)
        #: Where the token that is being handled starts, and where the next does.
        self.start = self.next = 0

    def token(self) -> str:
        return self.text[self.start : self.next].decode()

    def ends_within_character(self) -> bool:
        return False

    def cut_short(self) -> Malformed:
        return Malformed(Code.PARTIAL_CHAR if self.ends_within_character() else Code.UNCLOSED_TOKEN)


class Document(Source):
    def __init__(self, encoding: str | None, namespaces: bool, is_fragment: bool) -> None:
        super().__init__(b"", namespaces)
        self.is_final = False
        #: What the caller named, which overrides the document's own declaration.
        self.given_encoding = encoding
        self.bytes_read = 0
        self._namespaces, self._is_fragment = namespaces, is_fragment
        self._codec = ""
        self._table = ""
        self._counted, self._line, self._column, self._byte = 0, 1, 0, 0

    def add(self, piece: bytes, is_final: bool) -> None:
        self.is_final = is_final
        self.undecoded += piece
        if not self._codec and not self._detect():
            return
        text = self._decode()
        self.place(self.start)
        kept = self._counted
        self.text = self.text[kept:] + text
        self.shape = self.shape[kept:] + shape_of(text, self._namespaces)
        self.start, self.next, self._counted = self.start - kept, self.next - kept, 0
        self.bytes_read += len(text)

    def place(self, at: int) -> tuple[int, int, int]:
        """The line, the column and the byte of the input. It only moves forward."""
        if at > self._counted:
            passed = self.text[self._counted : at]
            self._counted = at
            if self._codec == "utf-8":
                self._byte += len(passed)
            else:
                wide = self._codec.startswith("utf-16")
                self._byte += len(
                    passed.decode(errors="replace").encode(self._codec if wide else "ascii", "replace")
                )
            last_break = max(passed.rfind(b"\n"), passed.rfind(b"\r"))
            if last_break >= 0:
                self._line += passed.count(b"\n") + passed.count(b"\r") - passed.count(b"\r\n")
                self._column = 0
            self._column += len(passed[last_break + 1 :].decode(errors="replace"))
        return self._line, self._column, self._byte

    def ends_within_character(self) -> bool:
        return len(self.undecoded) > self._codec.startswith("utf-16")

    def declare(self, name: str, at: int) -> None:
        """Reads what follows the XML declaration in the encoding that it names."""
        if self.given_encoding is not None:
            return
        codec, is_wide = _BUILT_IN.get(name.upper(), ""), self._codec.startswith("utf-16")
        if is_wide and (name.upper() == "UTF-16" or codec == self._codec):
            return
        if codec and (is_wide or codec.startswith("utf-16")):
            raise Malformed(Code.INCORRECT_ENCODING, at)
        if codec == self._codec:
            return
        rest = self.text[self.next :]
        rest = rest.decode(errors="replace").encode(self._codec) if is_wide else rest
        self._use(name, at)
        self.place(self.next)
        self.text, self.shape = self.text[: self.next], self.shape[: self.next]
        self.undecoded = rest + self.undecoded
        self.add(b"", self.is_final)

    def _use(self, name: str, at: int) -> None:
        self._codec = _BUILT_IN.get(name.upper(), "")
        if self._codec:
            return
        self._table, self._codec = bytes(range(256)).decode(name, "replace"), "table"
        if len(self._table) != 256:
            raise ValueError("multi-byte encodings are not supported")
        markup = {chr(byte) for byte in _ASCII[:127] if byte} - set("$@\\^`{}~")
        if any(
            (chr(byte) in markup or it in markup) and it != chr(byte) for byte, it in enumerate(self._table)
        ):
            raise Malformed(Code.UNKNOWN_ENCODING, at)

    def _detect(self) -> bool:
        head, name = self.undecoded[:3], self.given_encoding or "UTF-8"
        if not self.is_final and (head in _UNDECIDED or len(head) < 2 and name.upper().startswith("UTF-16")):
            return False
        self._use(name, 0)
        if self._codec == "table" or self._is_fragment and self._codec == "latin-1":
            return True
        if head == codecs.BOM_UTF8:
            self._codec = "utf-8"
        elif len(head) > 1 and (head[:2] == codecs.BOM_UTF16_BE or head[0] == 0):
            self._codec = "utf-16-be"
        elif head[:2] in (codecs.BOM_UTF16_LE, b"<\0") or head[1:2] == b"\0" and not self._is_fragment:
            self._codec = "utf-16-le"
        return True

    def _decode(self) -> bytes:
        raw, whole = self.undecoded, len(self.undecoded)
        if self._codec == "utf-8":
            if cut := _CUT_SHORT.search(raw[-3:]):
                whole -= len(cut[0])
            self.undecoded = raw[whole:]
            return raw[:whole]
        if self._codec.startswith("utf-16"):
            whole -= whole % 2
            if whole and 0xD8 <= raw[whole - 1 - self._codec.endswith("be")] < 0xDC:
                whole -= 2
        self.undecoded = raw[whole:]
        if self._codec == "table":
            return "".join(map(self._table.__getitem__, raw)).replace("\ufffd", "\0").encode()
        try:
            return raw[:whole].decode(self._codec).encode()
        except UnicodeDecodeError as error:
            return raw[: error.start].decode(self._codec).encode() + _FORBIDDEN
