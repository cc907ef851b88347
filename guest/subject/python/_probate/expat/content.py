"""Elements, and the text and references between them."""

import re

from . import tokens
from .errors import Code, Malformed
from .source import Reading, Source
from .state import PREDEFINED, XML_NAMESPACE, Entity, State

_XMLNS_NAMESPACE = "http://www.w3.org/2000/xmlns/"
_NEEDS_WORK = re.compile(rb"[&\t\r\n]")
_IN_A_URI = re.compile(r"[-\w.~%!$&'()*+,;=:/?#\[\]@]", re.ASCII)

type _Hidden = list[tuple[str | None, str | None]]


class Content:
    def __init__(self, state: State, is_fragment: bool) -> None:
        self.state, self.is_fragment = state, is_fragment
        #: Of each open element: its name as written and as reported, and the bindings that it hides.
        self.open: list[tuple[bytes, str, _Hidden]] = []
        #: Each internal entity that is being read, and how many elements were open when it began.
        self.entities: list[tuple[Entity, int]] = []

    def read(self) -> Reading[None]:
        """Up to the end of the root element, or of an external entity."""
        state, sources, find = self.state, self.state.sources, tokens.CONTENT.match
        while True:
            source = sources[-1]
            match = find(source.shape, source.next)
            assert match
            kind = match.lastgroup
            if kind in ("text", "newline", "start", "end", "empty"):
                source.start, source.next = match.span()
            elif match := (yield from tokens.read(tokens.CONTENT, source)):
                kind = match.lastgroup
            elif self._leave_source():
                continue
            else:
                return
            if kind == "text" or kind == "last_text":
                state.characters(source.text[source.start : source.next].decode())
            elif kind == "newline":
                state.characters("\n")
            elif kind == "start" or kind == "empty" or kind == "end":
                if kind == "end":
                    self._end_tag(source, match)
                else:
                    self._start_tag(source, match, kind == "empty")
                if not self.open and not self.is_fragment:
                    return
            elif kind == "last_newline":
                state.characters("\n")
                if not self.is_fragment and not self.entities:
                    raise Malformed(Code.NO_ELEMENTS)
            elif kind == "entity":
                self._reference(source.token()[1:-1])
            elif kind == "cdata":
                yield from self._cdata(source)
            elif kind == "hex" or kind == "decimal":
                state.characters(tokens.character(match[0]))
            else:
                state.comment_or_instruction(match)

    def _leave_source(self) -> bool:
        """Whether there is another to go back to."""
        if not self.entities and not self.is_fragment:
            raise Malformed(Code.NO_ELEMENTS)
        if len(self.open) != self._floor():
            raise Malformed(Code.ASYNC_ENTITY)
        if not self.entities:
            return False
        self.entities.pop()[0].is_open = False
        self.state.sources.pop()
        return True

    def _floor(self) -> int:
        return self.entities[-1][1] if self.entities else 0

    def _cdata(self, source: Source) -> Reading[None]:
        state = self.state
        if not state.emit("StartCdataSection"):
            state.pass_on()
        while True:
            try:
                match = yield from tokens.read(tokens.CDATA, source)
            except Malformed as error:
                if error.code != Code.UNCLOSED_TOKEN:
                    raise
                match = None
            if not match:
                raise Malformed(Code.UNCLOSED_CDATA_SECTION)
            if match.lastgroup == "end":
                break
            state.characters("\n" if match.lastgroup == "newline" else source.token())
        if not state.emit("EndCdataSection"):
            state.pass_on()

    def _must_be_declared(self) -> bool:
        return self.state.dtd.is_standalone or not self.state.dtd.has_parameter_references

    def _reference(self, name: str) -> None:
        state = self.state
        if name in PREDEFINED:
            return state.characters(PREDEFINED[name])
        entity = state.general_entity(name, self._must_be_declared())
        if entity and entity.is_open:
            raise Malformed(Code.RECURSIVE_ENTITY_REF)
        if entity and entity.notation:
            raise Malformed(Code.BINARY_ENTITY_REF)
        if entity and entity.value is None:
            if "ExternalEntityRef" not in state.handlers:
                return state.pass_on()
            bound = [
                f"{prefix or ''}={uri}"
                for prefix, uri in state.bindings.items()
                if uri and state.has_namespaces
            ]
            within = [it.name for it in state.dtd.general.values() if it.is_open or it is entity]
            state.read_external(entity, "\f".join(bound + within))
        elif entity and entity.value is not None and state.expands_entities:
            if not self.entities:
                state.spend(state.dtd.size_of(name))
            entity.is_open = True
            self.entities.append((entity, len(self.open)))
            state.sources.append(Source(entity.value, state.has_namespaces))
        elif not state.emit("SkippedEntity", name, 0):
            state.pass_on()

    def _start_tag(self, source: Source, match: re.Match[bytes], is_empty: bool) -> None:
        state, after_name = self.state, match.end("tag")
        written = source.text[source.start + 1 : after_name]
        name = written.decode()
        declared = state.dtd.attributes.get(name)
        hidden: _Hidden = []
        try:
            attributes = (
                self._attributes(source, after_name, declared, hidden) if source.next - after_name > 2 else {}
            )
            specified = len(attributes)
            for key, (_, default) in declared.items() if declared else ():
                if (
                    default is not None
                    and key not in attributes
                    and not self._bind(key, default, hidden, True)
                ):
                    attributes[key] = default
            if state.has_namespaces:
                attributes = self._expand_attributes(attributes) if attributes else attributes
                name = self._expand(name, state.bindings.get(None))
        except Malformed:
            self._unbind(hidden if is_empty else [])
            raise
        if state.specified_attributes:
            attributes = dict(list(attributes.items())[:specified])
        given = [it for pair in attributes.items() for it in pair] if state.ordered_attributes else attributes
        was_handled = state.emit("StartElement", name, given)
        if is_empty and "EndElement" in state.handlers:
            if was_handled:
                source.start = source.next
            was_handled = state.emit("EndElement", name)
        if not was_handled:
            state.pass_on()
        if not is_empty:
            self.open.append((written, name, hidden))
        elif hidden:
            self._unbind(hidden)

    def _end_tag(self, source: Source, match: re.Match[bytes]) -> None:
        if len(self.open) == self._floor():
            raise Malformed(Code.ASYNC_ENTITY)
        written, name, hidden = self.open.pop()
        if written != source.text[source.start + 2 : match.end("closed")]:
            raise Malformed(Code.TAG_MISMATCH, source.start + 2)
        if not self.state.emit("EndElement", name):
            self.state.pass_on()
        if hidden:
            self._unbind(hidden)

    def _attributes(
        self, source: Source, start: int, declared: dict[str, tuple[bool, str | None]] | None, hidden: _Hidden
    ) -> dict[str, str]:
        attributes, seen = {}, set()
        for match in tokens.ATTRIBUTE.finditer(source.text, start, source.next):
            name, group = match[1].decode(), match.lastindex or 0
            if name in seen:
                raise Malformed(Code.DUPLICATE_ATTRIBUTE, match.start())
            seen.add(name)
            is_cdata = not declared or name not in declared or declared[name][0]
            if is_cdata and not _NEEDS_WORK.search(text := match[group]):
                value = text.decode()
            else:
                value = self.state.attribute_value(
                    match[group], match.start(group), is_cdata, self._must_be_declared()
                )
            if not self._bind(name, value, hidden, False):
                attributes[name] = value
        return attributes

    def _bind(self, attribute: str, uri: str, hidden: _Hidden, is_default: bool) -> bool:
        """Whether the attribute declares a namespace."""
        state = self.state
        if not state.has_namespaces or attribute != "xmlns" and not attribute.startswith("xmlns:"):
            return False
        prefix = attribute[6:] or None
        if is_default and any(prefix == other for other, _ in hidden):
            return True
        if prefix and not uri:
            raise Malformed(Code.UNDECLARING_PREFIX)
        if prefix == "xmlns":
            raise Malformed(Code.RESERVED_PREFIX_XMLNS)
        if state.separator and state.separator in uri and not _IN_A_URI.match(state.separator):
            raise Malformed(Code.SYNTAX)
        if (prefix == "xml") != (uri == XML_NAMESPACE) or uri == _XMLNS_NAMESPACE:
            raise Malformed(Code.RESERVED_PREFIX_XML if prefix == "xml" else Code.RESERVED_NAMESPACE_URI)
        hidden.append((prefix, state.bindings.get(prefix)))
        state.bindings[prefix] = uri or None
        state.emit("StartNamespaceDecl", prefix, uri or None)
        return True

    def _unbind(self, hidden: _Hidden) -> None:
        for prefix, uri in reversed(hidden):
            self.state.emit("EndNamespaceDecl", prefix)
            self.state.bindings[prefix] = uri

    def _expand(self, name: str, default: str | None) -> str:
        state = self.state
        if ":" not in name:
            return f"{default}{state.separator}{name}" if default else name
        prefix, _, local = name.partition(":")
        if not (uri := state.bindings.get(prefix)):
            raise Malformed(Code.UNBOUND_PREFIX)
        expanded = f"{uri}{state.separator}{local}"
        return (
            f"{expanded}{state.separator}{prefix}"
            if state.namespace_prefixes and state.separator
            else expanded
        )

    def _expand_attributes(self, attributes: dict[str, str]) -> dict[str, str]:
        expanded, seen = {}, set()
        for name, value in attributes.items():
            expanded[self._expand(name, None)] = value
            prefix, colon, local = name.partition(":")
            if colon:
                if (key := (self.state.bindings[prefix], local)) in seen:
                    raise Malformed(Code.DUPLICATE_ATTRIBUTE)
                seen.add(key)
        return expanded
