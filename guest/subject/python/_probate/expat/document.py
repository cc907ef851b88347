"""A document from its first byte to its last, and the two kinds of external entity."""

import re

from . import tokens
from .content import Content
from .declarations import DECLARATIONS
from .dtd_tokens import DtdTokens
from .errors import Code, Malformed
from .source import Reading
from .state import Entity, State

_BYTE_ORDER_MARK = "\ufeff".encode()
_DECLARATION = re.compile(rb"<\?xml[ \t\r\n?]")
# As much of ` name="value"` as is right.
_SETTING = re.compile(
    rb"""[ \t\r\n]++(?:([!-<>-~]++)[ \t\r\n]*+(?:=[ \t\r\n]*+(?:(['"])([-.\w]*+)(\2)?)?)?)?|"""
)


def read_document(state: State) -> Reading[None]:
    yield from _opening(state, False)
    reader, has_doctype = DtdTokens(state), False
    while (kind := (yield from reader.advance())) != "root":
        if kind == "<!DOCTYPE" and not has_doctype:
            has_doctype = True
            yield from _doctype(reader)
        else:
            _comment_or_instruction(reader)
    if state.uses_foreign_dtd:
        _external_subset(reader, Entity("", False))
    yield from Content(state, False).read()
    while match := (yield from tokens.read(tokens.PROLOG, state.document)):
        if "space" in (match.lastgroup or ""):
            state.pass_on()
        elif match.lastgroup == "comment" or match.lastgroup == "instruction" and match["target"] != b"xml":
            state.comment_or_instruction(match)
        else:
            raise Malformed(Code.JUNK_AFTER_DOC_ELEMENT)


def read_fragment(state: State) -> Reading[None]:
    yield from _opening(state, True)
    yield from Content(state, True).read()


def read_subset(state: State) -> Reading[None]:
    state.dtd.was_external_read = True
    document = state.document
    try:
        # Expat looks at the first token alone, and gives no place within it.
        if not document.shape.startswith(b"\3\3\3"):
            yield from tokens.read(tokens.PROLOG, document)
    except Malformed as error:
        raise Malformed(error.code) from None
    document.next = 0
    yield from _opening(state, True)
    yield from _subset(DtdTokens(state), "")


def _opening(state: State, is_external: bool) -> Reading[None]:
    """A byte order mark and an XML declaration, if they are there."""
    document = state.document
    while not document.is_final and (_BYTE_ORDER_MARK + b"<?xml").startswith(
        _BYTE_ORDER_MARK + document.text.removeprefix(_BYTE_ORDER_MARK)
    ):
        yield
    if document.text.startswith(_BYTE_ORDER_MARK):
        document.start = document.next = len(_BYTE_ORDER_MARK)
    if not _DECLARATION.match(document.text, document.next):
        return
    yield from tokens.read(tokens.PROLOG, document)
    settings = _settings(document.text, document.start + 5, document.next - 2, is_external)
    version, encoding, standalone = (
        settings.get(it, (None, 0)) for it in ("version", "encoding", "standalone")
    )
    if standalone[0] == "yes":
        state.dtd.is_standalone = True
        state.reads_parameters &= ~1
    if not state.emit("XmlDecl", version[0], encoding[0], {"yes": 1, "no": 0, None: -1}[standalone[0]]):
        state.pass_on()
    if encoding[0]:
        document.declare(encoding[0], encoding[1])


def _settings(text: bytes, at: int, end: int, is_external: bool) -> dict[str, tuple[str | None, int]]:
    """Each value, and its place."""
    code = Code.TEXT_DECL if is_external else Code.XML_DECL
    allowed = ["version", "encoding"] if is_external else ["version", "encoding", "standalone"]
    found: dict[str, tuple[str | None, int]] = {}
    start = at
    while at < end:
        match = _SETTING.match(text, at, end)
        assert match
        at = match.end()
        if at == end and not match[1]:
            break
        if not match[4]:
            raise Malformed(code, at if allowed else match.start(1) if match[1] else at)
        name, value = match[1].decode(), match[3].decode()
        if name not in allowed or not is_external and not found and name != "version":
            raise Malformed(code, match.start(1))
        is_sound = {
            "version": value[:2] == "1." and value[2:].isdigit(),
            "encoding": value[:1].isalpha(),
            "standalone": value in ("yes", "no"),
        }
        if not is_sound[name]:
            raise Malformed(code, match.start(3))
        found[name], allowed = (value, match.start(3)), allowed[allowed.index(name) + 1 :]
        if name == "standalone" and (rest := text[at:end].lstrip()):
            raise Malformed(code, end - len(rest))
    if ("encoding" if is_external else "version") not in found:
        raise Malformed(code, end if found else start)
    return found


def _comment_or_instruction(reader: DtdTokens) -> None:
    if reader.kind not in ("comment", "instruction"):
        raise reader.unexpected()
    reader.take()
    reader.state.comment_or_instruction(reader.match)


def _doctype(reader: DtdTokens) -> Reading[None]:
    state, subset = reader.state, Entity("", False)
    reader.owner = "StartDoctypeDecl"
    reader.take(reader.owner in state.handlers)
    name = yield from reader.expect("name", "prefixed")
    mark = yield from reader.expect("SYSTEM", "PUBLIC", "[", ">")
    if mark == "PUBLIC":
        subset.public = yield from reader.public_id()
    if mark in ("SYSTEM", "PUBLIC"):
        subset.system = (yield from reader.expect("literal"))[1:-1]
        state.uses_foreign_dtd, state.dtd.has_parameter_references = False, True
        if not state.reads_parameters:
            state.require_standalone_or_leave()
        mark = yield from reader.expect("[", ">")
    state.emit("StartDoctypeDecl", name, subset.system, subset.public, int(mark == "["))
    if mark == "[":
        yield from _subset(reader, "]")
        reader.owner = "StartDoctypeDecl"
        reader.take(reader.owner in state.handlers)
        yield from reader.expect(">")
        reader.take(False)
    reader.owner = ""
    if subset.system is not None or state.uses_foreign_dtd:
        _external_subset(reader, subset)
    if state.emit("EndDoctypeDecl"):
        reader.take()


def _external_subset(reader: DtdTokens, subset: Entity) -> None:
    state, dtd = reader.state, reader.dtd
    had_references, dtd.has_parameter_references = dtd.has_parameter_references, True
    state.uses_foreign_dtd, subset.base = False, state.base
    if state.reads_parameters and "ExternalEntityRef" in state.handlers:
        if reader.read_external(subset):
            state.require_standalone_or_leave()
        elif subset.system is None:
            dtd.has_parameter_references = had_references


def _subset(reader: DtdTokens, closing: str) -> Reading[None]:
    included = 0
    while True:
        reader.owner = ""
        kind = yield from reader.advance(True)
        if kind == closing and not included:
            if reader.entities:
                raise Malformed(Code.SYNTAX)
            return
        if kind in DECLARATIONS:
            yield from DECLARATIONS[kind](reader)
        elif kind == "parameter":
            reader.parameter_reference(True)
        elif kind == "]]>" and included:
            included -= 1
        elif kind == "section" and reader.state.is_subset:
            keyword = yield from reader.expect("INCLUDE", "IGNORE")
            yield from reader.expect("[")
            if keyword == "INCLUDE":
                included += 1
            else:
                reader.settle()
                yield from _ignored(reader.state)
        else:
            _comment_or_instruction(reader)


def _ignored(state: State) -> Reading[None]:
    source, depth, parts = state.sources[-1], 1, []
    start = source.next
    while depth:
        match = yield from tokens.read(tokens.IGNORED, source)
        if not match:
            raise Malformed(Code.SYNTAX, start)
        depth += {"open": 1, "close": -1}.get(match.lastgroup or "", 0)
        parts.append(source.token())
    state.emit("Default", "".join(parts))
