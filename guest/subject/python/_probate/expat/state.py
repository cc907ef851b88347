"""What a parser knows, and what the reading of a prolog and of content have in common."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import index
from typing import Any

from . import tokens
from .errors import Code, Malformed
from .source import Document, Source, shape_of

PREDEFINED = {"amp": "&", "apos": "'", "gt": ">", "lt": "<", "quot": '"'}
XML_NAMESPACE = "http://www.w3.org/XML/1998/namespace"

_REFERENCES = re.compile(rb"&([^#&;]++);")
_LINE_END = re.compile("\r\n?")


class Entity:
    def __init__(self, name: str, is_in_document: bool) -> None:
        self.name = name
        #: Whether it was declared in the document itself, and not by way of another entity.
        self.is_in_document = is_in_document
        self.value: bytes | None = None
        self.base: str | None = None
        self.system: str | None = None
        self.public: str | None = None
        self.notation: str | None = None
        self.is_open = False


class Dtd:
    """Shared with the parsers of external entities."""

    def __init__(self) -> None:
        self.general: dict[str, Entity] = {}
        self.parameters: dict[str, Entity] = {}
        #: By element and attribute: whether it is CDATA, and its default.
        self.attributes: dict[str, dict[str, tuple[bool, str | None]]] = {}
        self.is_standalone = False
        self.has_parameter_references = False
        #: Declarations after a parameter entity that was not read are passed over.
        self.is_complete = True
        self.was_external_read = False
        self.expanded_bytes = 0
        self.most_amplification, self.free_bytes = 100.0, 8 << 20
        self._sizes: dict[str, int] = {}

    def size_of(self, name: str) -> int:
        """How much text a general entity expands to, found without expanding it."""
        pending = [name]
        within: dict[str, list[str]] = {}
        while name not in self._sizes:
            entity = self.general.get(last := pending[-1])
            value = entity.value or b"" if entity else b""
            if last not in within:
                within[last] = [it.decode() for it in _REFERENCES.findall(value)]
                pending += {it for it in within[last] if it not in within and it not in self._sizes}
            else:
                self._sizes[pending.pop()] = len(value) + sum(self._sizes.get(it, 0) for it in within[last])
        return self._sizes[name]

    def declare(self, entity: Entity, is_parameter: bool) -> bool:
        self._sizes.clear()
        return (self.parameters if is_parameter else self.general).setdefault(entity.name, entity) is entity


class State:
    def __init__(self, encoding: str | None, separator: str | None, context: str | None = None) -> None:
        self.separator, self.has_namespaces = separator, separator is not None
        self.document = Document(encoding, self.has_namespaces, context is not None)
        #: The document, then the internal entities that are being read.
        self.sources: list[Source] = [self.document]
        self.dtd = Dtd()
        self.parent: State | None = None
        self.is_subset = False
        self.handlers: dict[str, Callable[..., Any]] = {}
        self.bindings: dict[str | None, str | None] = {"xml": XML_NAMESPACE}
        self.base: str | None = None
        self.expands_entities = True
        #: Never (0), unless the document is standalone (1), or always (2).
        self.reads_parameters = 0
        self.uses_foreign_dtd = False
        self.ordered_attributes = self.specified_attributes = self.namespace_prefixes = False
        self.buffer: list[str] | None = None
        self.buffer_size, self.buffer_used = 8192, 0

    def emit(self, event: str, *arguments: object) -> bool:
        """Whether there is a handler for it."""
        if event not in self.handlers:
            return False
        self.ask(event, *arguments)
        return True

    def ask(self, event: str, *arguments: object) -> Any:
        if self.buffer:
            self.flush()
        return self.handlers[event](*arguments)

    def pass_on(self) -> None:
        """Gives the default handler the token that no other handler took."""
        if "Default" in self.handlers:
            self.ask("Default", self.sources[-1].token())

    def characters(self, text: str) -> None:
        if "CharacterData" not in self.handlers:
            return self.pass_on()
        if self.buffer is not None:
            size = len(text.encode())
            if self.buffer_used + size > self.buffer_size:
                self.flush()
            if size <= self.buffer_size:
                self.buffer_used += size
                return self.buffer.append(text)
        self.handlers["CharacterData"](text)

    def flush(self) -> None:
        if self.buffer:
            text, self.buffer[:], self.buffer_used = "".join(self.buffer), [], 0
            self.emit("CharacterData", text)

    def comment_or_instruction(self, match: re.Match[bytes]) -> None:
        text = self.sources[-1].text
        if match.lastgroup == "comment":
            event, parts = "Comment", [text[match.start() + 4 : match.end() - 3]]
        elif match["target"] == b"xml":
            raise Malformed(Code.MISPLACED_XML_PI)
        else:
            event, parts = (
                "ProcessingInstruction",
                [text[slice(*match.span(it))] for it in ("target", "data")],
            )
        if not self.emit(event, *(_LINE_END.sub("\n", part.decode()) for part in parts)):
            self.pass_on()

    def require_standalone_or_leave(self) -> None:
        if (
            not self.dtd.is_standalone
            and "NotStandalone" in self.handlers
            and not index(self.ask("NotStandalone"))
        ):
            raise Malformed(Code.NOT_STANDALONE)

    def read_external(self, entity: Entity, context: str | None) -> None:
        with opened(entity):
            if not index(self.ask("ExternalEntityRef", context, entity.base, entity.system, entity.public)):
                raise Malformed(Code.EXTERNAL_ENTITY_HANDLING)

    def spend(self, size: int) -> None:
        """Refuses a "billion laughs"."""
        root, dtd = self, self.dtd
        while root.parent:
            root = root.parent
        dtd.expanded_bytes += size
        direct = root.document.bytes_read - len(root.document.text) + root.document.next
        if direct + dtd.expanded_bytes >= max(dtd.free_bytes, direct * dtd.most_amplification + 1):
            raise Malformed(Code.AMPLIFICATION_LIMIT_BREACH)

    def general_entity(self, name: str, must_be_declared: bool) -> Entity | None:
        entity = self.dtd.general.get(name)
        if must_be_declared and not (entity and entity.is_in_document):
            raise Malformed(Code.ENTITY_DECLARED_IN_PE if entity else Code.UNDEFINED_ENTITY)
        return entity

    def attribute_value(self, text: bytes, at: int, is_cdata: bool, must_be_declared: bool) -> str:
        """Expands references and evens out white space. `at` is the place of `text` in its source."""
        parts: list[str] = []
        pending: list[tuple[Entity | None, bytes, bytes, int]] = [
            (None, text, shape_of(text, self.has_namespaces), 0)
        ]
        try:
            while pending:
                holder, text, shape, start = pending[-1]
                if start == len(text):
                    if holder:
                        holder.is_open = False
                    pending.pop()
                    continue
                match = tokens.ATTRIBUTE_VALUE.match(shape, start)
                assert match
                pending[-1] = holder, text, shape, match.end()
                place, token = None if holder else at + start, text[start : match.end()]
                if match.lastgroup is None:
                    raise Malformed(
                        Code.INVALID_TOKEN,
                        None if holder else at + match.end() if match.end() < len(text) else place,
                    )
                if match.lastgroup != "entity":
                    parts.append(_piece(match.lastgroup, token, place))
                elif (name := token[1:-1].decode()) in PREDEFINED:
                    parts.append(PREDEFINED[name])
                elif entity := self.general_entity(name, must_be_declared):
                    if entity.is_open:
                        raise Malformed(Code.RECURSIVE_ENTITY_REF, place)
                    if entity.value is None:
                        raise Malformed(
                            Code.BINARY_ENTITY_REF if entity.notation else Code.ATTRIBUTE_EXTERNAL_ENTITY_REF,
                            place,
                        )
                    if not holder and len(self.sources) == 1:
                        self.spend(self.dtd.size_of(name))
                    entity.is_open = True
                    pending.append((entity, entity.value, shape_of(entity.value, self.has_namespaces), 0))
        finally:
            for holder, *_ in pending:
                if holder:
                    holder.is_open = False
        value = "".join(parts)
        return value if is_cdata else " ".join(filter(None, value.split(" ")))


def _piece(kind: str, token: bytes, place: int | None) -> str:
    try:
        return token.decode() if kind == "text" else " " if kind == "space" else tokens.character(token)
    except Malformed as error:
        error.at = place
        raise


@contextmanager
def opened(entity: Entity) -> Iterator[None]:
    entity.is_open = True
    try:
        yield
    finally:
        entity.is_open = False
