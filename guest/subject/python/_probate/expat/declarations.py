"""The declarations of a DTD: elements, attributes, entities and notations."""

from collections.abc import Callable

from . import tokens
from .dtd_tokens import DtdTokens
from .errors import Code, Malformed
from .source import Reading, shape_of
from .state import PREDEFINED, Entity, opened

#: A type, a quantifier, a name and children.
type Model = tuple[int, int, str | None, tuple[Model, ...]]

TYPES = {"EMPTY": 1, "ANY": 2, "MIXED": 3, "NAME": 4, "CHOICE": 5, "SEQ": 6}
_QUANTIFIERS = {"?": 1, "*": 2, "+": 3}
_ATTRIBUTE_TYPES = "CDATA ID IDREF IDREFS ENTITY ENTITIES NMTOKEN NMTOKENS NOTATION (".split()


def _own(reader: DtdTokens, handler: str) -> None:
    reader.owner = handler
    reader.take(handler in reader.state.handlers)


def _element(reader: DtdTokens) -> Reading[None]:
    _own(reader, "ElementDecl")
    name = yield from reader.expect("name", "prefixed")
    first = yield from reader.expect("EMPTY", "ANY", "(")
    model: Model
    if first != "(":
        model = TYPES[first], 0, None, ()
    elif (yield from reader.advance()) == "#PCDATA":
        model = yield from _mixed(reader)
    else:
        model = yield from _group(reader)
    reader.state.emit("ElementDecl", name, model)
    yield from reader.expect(">")


def _mixed(reader: DtdTokens) -> Reading[Model]:
    children: list[Model] = []
    while (mark := (yield from reader.expect("|", "close"))) == "|":
        children.append((TYPES["NAME"], 0, (yield from reader.expect("name", "prefixed")), ()))
    if mark != ")*" and (children or mark != ")"):
        raise reader.unexpected()
    return TYPES["MIXED"], _QUANTIFIERS.get(mark[-1], 0), None, tuple(children)


def _group(reader: DtdTokens) -> Reading[Model]:
    """From the first token within the parentheses."""
    children: list[Model] = []
    connector = ""
    while True:
        if reader.kind == "(":
            yield from reader.advance()
            children.append((yield from _group(reader)))
        elif reader.kind in ("name", "prefixed", "repeated"):
            children.append(
                (TYPES["NAME"], _QUANTIFIERS.get(reader.text[-1], 0), reader.text.rstrip("?*+"), ())
            )
        else:
            raise reader.unexpected()
        mark = yield from reader.expect("close", *(connector or ",|"))
        if reader.kind == "close":
            return (
                TYPES["CHOICE" if connector == "|" else "SEQ"],
                _QUANTIFIERS.get(mark[-1], 0),
                None,
                tuple(children),
            )
        connector = mark
        yield from reader.advance()


def _attribute_list(reader: DtdTokens) -> Reading[None]:
    state, dtd = reader.state, reader.dtd
    _own(reader, "AttlistDecl" if dtd.is_complete else "")
    element = yield from reader.expect("name", "prefixed")
    while (name := (yield from reader.expect("name", "prefixed", ">"))) != ">":
        kind = yield from reader.expect(*_ATTRIBUTE_TYPES)
        kinds = ("name",) if kind == "NOTATION" else ("name", "prefixed", "nmtoken")
        if kind == "NOTATION":
            kind += yield from reader.expect("(")
        while kind[-1] in "(|":
            kind += yield from reader.expect(*kinds)
            kind += yield from reader.expect("|", "close")
            if reader.text not in ("|", ")"):
                raise reader.unexpected()
        rule = yield from reader.expect("#IMPLIED", "#REQUIRED", "#FIXED", "literal")
        if rule == "#FIXED":
            yield from reader.expect("literal")
        if not dtd.is_complete:
            continue
        default = None
        if reader.kind == "literal":
            text, at = reader.text[1:-1].encode(), reader.match.start() + 1
            default = state.attribute_value(text, at, kind == "CDATA", reader.must_be_declared())
        dtd.attributes.setdefault(element, {}).setdefault(name, (kind == "CDATA", default))
        state.emit("AttlistDecl", element, name, kind, default, int(rule in ("#REQUIRED", "#FIXED")))


def _entity(reader: DtdTokens) -> Reading[None]:
    state, dtd = reader.state, reader.dtd
    _own(reader, "EntityDecl" if dtd.is_complete else "")
    name = yield from reader.expect("name", "percent")
    if is_parameter := name == "%":
        name = yield from reader.expect("name")
    entity = Entity(name, not state.parent and not reader.entities)
    is_new = (
        dtd.is_complete and (is_parameter or name not in PREDEFINED) and dtd.declare(entity, is_parameter)
    )

    def note() -> None:
        reader.take(is_new and "EntityDecl" in state.handlers)

    def report(value: str | None = None) -> None:
        note()
        if is_new:
            state.emit(
                "EntityDecl",
                name,
                int(is_parameter),
                value,
                state.base,
                entity.system,
                entity.public,
                entity.notation,
            )

    note()
    first = yield from reader.expect("SYSTEM", "PUBLIC", "literal")
    if reader.kind == "literal":
        parts: list[str] = []
        try:
            if dtd.is_complete:
                _entity_value(reader, first[1:-1].encode(), reader.match.start() + 1, parts)
        finally:
            entity.value = "".join(parts).encode()
            report("".join(parts))
        yield from reader.expect(">")
        return
    if first == "PUBLIC":
        entity.public = yield from reader.public_id()
        note()
    entity.system, entity.base = (yield from reader.expect("literal"))[1:-1], state.base
    note()
    if (yield from reader.expect(">", *(() if is_parameter else ("NDATA",)))) == ">":
        return report()
    entity.notation = yield from reader.expect("name")
    if is_new and state.emit(
        "UnparsedEntityDecl", name, entity.base, entity.system, entity.public, entity.notation
    ):
        reader.take()
    else:
        report()
    yield from reader.expect(">")


def _entity_value(reader: DtdTokens, text: bytes, at: int | None, parts: list[str]) -> None:
    """`at` is the place of `text` in its source, unless it is the value of another entity."""
    state, dtd = reader.state, reader.dtd
    shape, start = shape_of(text, state.has_namespaces), 0
    while start < len(text):
        match = tokens.ENTITY_VALUE.match(shape, start)
        assert match
        kind, token = match.lastgroup, text[start : match.end()]
        try:
            if kind is None:
                start = match.end() if match.end() < len(text) else start
                raise Malformed(Code.INVALID_TOKEN)
            if kind in ("text", "entity", "newline"):
                parts.append("\n" if kind == "newline" else token.decode())
            elif kind != "parameter":
                parts.append(tokens.character(token))
            elif not state.is_subset and not reader.entities:
                raise Malformed(Code.PARAM_ENTITY_REF)
            elif not (entity := dtd.parameters.get(token[1:-1].decode())):
                dtd.is_complete = dtd.is_standalone
                return
            elif entity.is_open or entity.value is None and entity.system is None:
                raise Malformed(Code.RECURSIVE_ENTITY_REF)
            elif entity.value is not None:
                state.spend(len(entity.value))
                with opened(entity):
                    _entity_value(reader, entity.value, None, parts)
            elif not reader.read_external(entity):
                dtd.is_complete = dtd.is_standalone
        except Malformed as error:
            error.at = None if at is None else at + start
            raise
        start = match.end()


def _notation(reader: DtdTokens) -> Reading[None]:
    _own(reader, "NotationDecl")
    name = yield from reader.expect("name")
    public = (
        (yield from reader.public_id())
        if (yield from reader.expect("SYSTEM", "PUBLIC")) == "PUBLIC"
        else None
    )
    last = yield from reader.expect("literal", *(() if public is None else (">",)))
    reader.state.emit("NotationDecl", name, reader.state.base, None if last == ">" else last[1:-1], public)
    if last != ">":
        yield from reader.expect(">")


DECLARATIONS: dict[str, Callable[[DtdTokens], Reading[None]]] = {
    "<!ATTLIST": _attribute_list,
    "<!ELEMENT": _element,
    "<!ENTITY": _entity,
    "<!NOTATION": _notation,
}
