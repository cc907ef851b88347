"""The parser object of `pyexpat`."""

import operator
from collections.abc import Callable
from typing import Any

from . import document
from .errors import Code, ExpatError, Malformed
from .source import Reading
from .state import State

_EVENTS = """AttlistDecl CharacterData Comment ElementDecl EndCdataSection EndDoctypeDecl EndElement EndNamespaceDecl
    EntityDecl ExternalEntityRef NotStandalone NotationDecl ProcessingInstruction SkippedEntity StartCdataSection
    StartDoctypeDecl StartElement StartNamespaceDecl UnparsedEntityDecl XmlDecl""".split()
_SWITCHES = ["namespace_prefixes", "ordered_attributes", "specified_attributes"]
_PLACES = ["LineNumber", "ColumnNumber", "ByteIndex"]


class Parser:
    __slots__ = (
        "_defers",
        "_error",
        "_given",
        "_is_busy",
        "_reading",
        "_read",
        "_state",
        "_stuck_on",
        "_waiting",
        "intern",
    )

    def __init__(
        self, state: State, read: Callable[[State], Reading[None]], intern: dict[str, str] | None
    ) -> None:
        self._state, self._read, self.intern = state, read, intern
        self._reading: Reading[None] | None = None
        self._given: dict[str, object] = {}
        self._error: Code | None = None
        self._is_busy, self._defers = False, True
        #: Input that is held back until there is twice as much as the token that was last found incomplete.
        self._waiting, self._stuck_on = bytearray(), 0

    def Parse(self, data: Any, isfinal: object = False, /) -> int:
        state = self._state
        if isinstance(data, str):
            data = data.encode()
            if not self._reading:
                state.document.given_encoding = "utf-8"
        self._waiting += memoryview(data)
        if self._is_busy:
            raise RuntimeError("cannot call Parse() from within a handler")
        if not self._error and state.document.is_final:
            self._error = Code.FINISHED
        self._reading = self._reading or self._read(state)
        if not self._error and (isfinal or not self._defers or len(self._waiting) >= self._stuck_on):
            self._go_on(self._reading, bool(isfinal))
        if self._error:
            raise self._exception(self._error)
        state.flush()
        return 1

    def _go_on(self, reading: Reading[None], is_final: bool) -> None:
        source = self._state.document
        self._is_busy = True
        try:
            before = source.bytes_read - len(source.text) + source.next
            source.add(bytes(self._waiting), is_final)
            self._waiting.clear()
            next(reading, None)
            left = len(source.text) - source.next
            self._stuck_on = left if source.bytes_read - left == before else 0
        except Malformed as error:
            self._error = error.code
            if error.at is not None and len(self._state.sources) == 1:
                source.start = error.at
        except BaseException as error:
            self._error = Code.ABORTED
            # A generator turns a handler's StopIteration into this.
            if type(error) is RuntimeError and isinstance(error.__cause__, StopIteration):
                raise error.__cause__ from None
            raise
        finally:
            self._is_busy = False

    def _exception(self, code: Code) -> ExpatError:
        line, column, _ = self._place()
        error = ExpatError(f"{code.message}: line {line}, column {column}")
        error.code, error.lineno, error.offset = int(code), line, column
        return error

    def _place(self) -> tuple[int, int, int]:
        return self._state.document.place(self._state.document.start) if self._reading else (1, 0, -1)

    def ParseFile(self, file: Any, /) -> int:
        if not hasattr(file, "read"):
            raise TypeError("argument must have 'read' attribute")
        while True:
            piece = file.read(2048)
            if not isinstance(piece, bytes | bytearray):
                raise TypeError(f"read() did not return a bytes object (type={type(piece).__name__})")
            self.Parse(piece, not piece)
            if not piece:
                return 1

    def ExternalEntityParserCreate(self, context: str | None, encoding: str | None = None, /) -> Parser:
        parent = self._state
        state = State(encoding, parent.separator, context)
        state.parent, state.dtd, state.is_subset = parent, parent.dtd, context is None
        state.handlers, state.bindings = dict(parent.handlers), dict(parent.bindings)
        for name in (*_SWITCHES, "expands_entities", "reads_parameters", "buffer_size"):
            setattr(state, name, getattr(parent, name))
        state.buffer = None if parent.buffer is None else []
        child = Parser(
            state, document.read_subset if context is None else document.read_fragment, self.intern
        )
        child._given, child._defers = dict(self._given), self._defers
        return child

    def GetBase(self) -> str | None:
        return self._state.base

    def SetBase(self, base: str, /) -> None:
        self._state.base = str.__str__(base)

    def GetInputContext(self) -> bytes | None:
        return self._state.document.text[self._state.document.start :] if self._is_busy else None

    def GetReparseDeferralEnabled(self) -> bool:
        return self._defers

    def SetReparseDeferralEnabled(self, flag: object, /) -> None:
        self._defers = bool(flag)

    def SetParamEntityParsing(self, flag: int, /) -> int:
        if not self._reading:
            self._state.reads_parameters = operator.index(flag)
        return int(not self._reading)

    def UseForeignDTD(self, flag: object = True, /) -> None:
        if self._reading:
            raise self._exception(Code.CANT_CHANGE_FEATURE_ONCE_PARSING)
        self._state.uses_foreign_dtd = bool(flag)

    def SetBillionLaughsAttackProtectionActivationThreshold(self, threshold: int, /) -> None:
        self._state.dtd.free_bytes = operator.index(threshold)

    def SetBillionLaughsAttackProtectionMaximumAmplification(self, max_factor: float, /) -> None:
        if not max_factor >= 1:
            raise ExpatError("'max_factor' must be at least 1.0")
        self._state.dtd.most_amplification = max_factor

    @property
    def ErrorCode(self) -> int:
        return int(self._error or 0)

    @property
    def buffer_used(self) -> int:
        return self._state.buffer_used

    @property
    def buffer_text(self) -> bool:
        return self._state.buffer is not None

    @buffer_text.setter
    def buffer_text(self, flag: object) -> None:
        if bool(flag) != self.buffer_text:
            self._state.flush()
            self._state.buffer = [] if flag else None

    @property
    def buffer_size(self) -> int:
        return self._state.buffer_size

    @buffer_size.setter
    def buffer_size(self, size: int) -> None:
        if operator.index(size) <= 0:
            raise ValueError("buffer_size must be greater than zero")
        self._state.flush()
        self._state.buffer_size = size


def _handler(name: str, event: str) -> property:
    def assign(parser: Parser, handler: Any) -> None:
        state = parser._state
        if event == "CharacterData":
            state.flush()
        elif event == "Default":
            state.expands_entities = name == "DefaultHandlerExpand"
        parser._given[name] = state.handlers[event] = handler
        if handler is None:
            del state.handlers[event]

    return property(lambda parser: parser._given.get(name), assign)


def _switch(name: str) -> property:
    return property(
        lambda it: getattr(it._state, name), lambda it, flag: setattr(it._state, name, bool(flag))
    )


def _place(index: int) -> property:
    return property(lambda parser: parser._place()[index])


_PROPERTIES = {f"{event}Handler": _handler(f"{event}Handler", event) for event in [*_EVENTS, "Default"]}
_PROPERTIES |= {"DefaultHandlerExpand": _handler("DefaultHandlerExpand", "Default")}
_PROPERTIES |= {name: _switch(name) for name in _SWITCHES}
_PROPERTIES |= {
    when + name: _place(index) for when in ("Current", "Error") for index, name in enumerate(_PLACES)
}
for _name, _property in _PROPERTIES.items():
    setattr(Parser, _name, _property)
Parser.__name__ = Parser.__qualname__ = "xmlparser"
Parser.__module__ = "pyexpat"


def create(encoding: str | None = None, namespace_separator: str | None = None, intern: Any = ...) -> Parser:
    if not isinstance(encoding, str | None) or not isinstance(namespace_separator, str | None):
        raise TypeError("ParserCreate() argument must be str or None")
    if namespace_separator and len(namespace_separator.encode()) > 1:
        raise ValueError("namespace_separator must be at most one character, omitted, or None")
    if intern is not ... and not isinstance(intern, dict | None):
        raise TypeError("intern must be a dictionary")
    return Parser(
        State(encoding, namespace_separator), document.read_document, {} if intern is ... else intern
    )
