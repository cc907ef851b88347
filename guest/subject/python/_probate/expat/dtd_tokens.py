"""Reads the tokens of a prolog, through parameter entities, and offers the default handler what no other took."""

import re

from . import tokens
from .errors import Code, Malformed
from .source import Reading, Source
from .state import Entity, State

_NOT_IN_PUBLIC_ID = re.compile(rb"[^-\w \r\n'()+,./:=?;!*#@$%]")


class DtdTokens:
    def __init__(self, state: State) -> None:
        self.state, self.dtd = state, state.dtd
        #: The kind of the current token, or its text if it is a mark or a keyword. Empty at the end.
        self.kind = ""
        self.text = ""
        self.match: re.Match[bytes]
        #: While a handler of this name is set, the tokens that are read are not offered to the default handler.
        self.owner = ""
        self._is_taken = True
        #: Each parameter entity that is being read, and whether it began between declarations.
        self.entities: list[tuple[Entity, bool]] = []

    def take(self, is_taken: bool = True) -> None:
        self._is_taken = is_taken

    def settle(self) -> None:
        if not self._is_taken:
            self._is_taken = True
            self.state.pass_on()

    def advance(self, is_between: bool = False) -> Reading[str]:
        """Moves to the next token that is not white space, and returns its kind."""
        state = self.state
        while True:
            self.settle()
            match = yield from tokens.read(tokens.PROLOG, state.sources[-1])
            if not match and self.entities:
                entity, began_between = self.entities[-1]
                if began_between and not is_between:
                    raise Malformed(Code.INCOMPLETE_PE)
                entity.is_open = False
                del self.entities[-1], state.sources[-1]
                continue
            if not match:
                self.kind = ""
                return ""
            self.match, self.text, self.kind = match, state.sources[-1].token(), match.lastgroup or ""
            self._is_taken = self.owner in state.handlers
            if self.kind in ("mark", "keyword", "declaration"):
                self.kind = self.text
            elif self.kind == "name" and match["prefix"]:
                self.kind = "prefixed"
            if self.kind == "parameter" and state.is_subset and not is_between:
                self._is_taken = False
                self.parameter_reference(False)
            elif "space" not in self.kind:
                return self.kind

    def expect(self, *kinds: str) -> Reading[str]:
        """The text of the next token, which is of one of these kinds, or is one of these words."""
        kind = yield from self.advance()
        if kind not in kinds and not (kind == "name" and self.text.isupper() and self.text in kinds):
            raise self.unexpected()
        return self.text

    def unexpected(self) -> Malformed:
        if not self.kind:
            return Malformed(Code.INCOMPLETE_PE if self.state.is_subset else Code.NO_ELEMENTS)
        if self.kind == "instruction" and self.match["target"] == b"xml":
            return Malformed(Code.MISPLACED_XML_PI)
        return Malformed(Code.PARAM_ENTITY_REF if self.kind == "parameter" else Code.SYNTAX)

    def public_id(self) -> Reading[str]:
        text = (yield from self.expect("literal"))[1:-1]
        if bad := _NOT_IN_PUBLIC_ID.search(text.encode()):
            raise Malformed(Code.PUBLICID, self.match.start() + 1 + bad.start())
        return " ".join(text.split())

    def must_be_declared(self) -> bool:
        in_reach = not self.entities if self.dtd.is_standalone else not self.dtd.has_parameter_references
        return in_reach and not self.state.is_subset

    def parameter_reference(self, is_between: bool) -> None:
        state, dtd, name = self.state, self.dtd, self.text[1:-1]
        dtd.has_parameter_references = True
        if not state.reads_parameters:
            dtd.is_complete = dtd.is_standalone
            return state.require_standalone_or_leave()
        entity = dtd.parameters.get(name)
        if self.must_be_declared() and not (entity and entity.is_in_document):
            raise Malformed(Code.ENTITY_DECLARED_IN_PE if entity else Code.UNDEFINED_ENTITY)
        if not entity:
            dtd.is_complete = dtd.is_standalone
            return self.take(is_between and state.emit("SkippedEntity", name, 1))
        if entity.is_open:
            raise Malformed(Code.RECURSIVE_ENTITY_REF)
        if entity.value is not None:
            self.take()
            state.spend(len(entity.value))
            entity.is_open = True
            self.entities.append((entity, is_between))
            state.sources.append(Source(entity.value, state.has_namespaces))
            return
        self.take("ExternalEntityRef" in state.handlers)
        if self.read_external(entity):
            state.require_standalone_or_leave()
        else:
            dtd.is_complete = dtd.is_standalone

    def read_external(self, entity: Entity) -> bool:
        """Whether a handler read it."""
        self.dtd.was_external_read = False
        if "ExternalEntityRef" in self.state.handlers:
            self.state.read_external(entity, None)
        return self.dtd.was_external_read
