"""What takes more than one expression to call, or to look at."""

import ast
import csv
import email.utils  # noqa: F401
import encodings.idna  # noqa: F401
import io
import pickle
import pyexpat
import tokenize
import urllib.parse  # noqa: F401
import xml.sax
from xml.dom import minidom  # noqa: F401
from xml.etree import ElementTree  # noqa: F401

HANDLERS = """StartElement EndElement CharacterData ProcessingInstruction Comment StartCdataSection EndCdataSection
    StartNamespaceDecl EndNamespaceDecl XmlDecl StartDoctypeDecl EndDoctypeDecl ElementDecl AttlistDecl EntityDecl
    UnparsedEntityDecl NotationDecl NotStandalone SkippedEntity ExternalEntityRef""".split()


def close(value):
    """C libraries differ in the last place of a transcendental function."""
    if isinstance(value, tuple):
        return tuple(map(close, value))
    if isinstance(value, complex):
        return "complex", close(value.real), close(value.imag)
    return f"{value:.9e}" if isinstance(value, float) else value


def pieces(whole, size):
    return [whole[at : at + size] for at in range(0, len(whole), size)]


def matched(match):
    return match and (match.regs, match.groups(), match.lastindex, match.lastgroup, match.pos, match.endpos)


def played(target, steps):
    results = []
    for name, *arguments in steps:
        try:
            result = getattr(target, name)(*arguments)
            results.append(ascii(list(result) if hasattr(result, "__next__") else result))
        except Exception as error:
            results.append(type(error).__name__)
    return results


def inflated(stream, packed, most):
    return stream.decompress(packed, most) + stream.flush(), stream.eof, stream.unused_data


class _DataOnly(pickle.Unpickler):
    def find_class(self, module, name):
        raise pickle.UnpicklingError


def unpickled(packed):
    """The class of the exception for a damaged pickle is documented as open."""
    try:
        return _DataOnly(io.BytesIO(packed)).load()
    except Exception:
        return "refused"


def table(reader):
    return [(row, reader.line_num) for row in reader]


def written(row, dialect):
    out = io.StringIO()
    return csv.writer(out, **dialect).writerow(row), out.getvalue()


def tokens(stream):
    seen = []
    try:
        for token in stream:
            seen.append(tuple(token))
    except (tokenize.TokenError, SyntaxError) as error:
        seen.append((type(error).__name__, error.args))
    return seen


def lines_read(source):
    """pycodestyle relies on how far the tokenizer has read when it gives each token."""
    file = io.StringIO(source)
    return [file.tell() for _ in tokenize.generate_tokens(file.readline)]


def _unless_invalid(work):
    try:
        return work()
    except SyntaxError as error:
        return "invalid", type(error).__name__, error.lineno


def parsed(source, places):
    return _unless_invalid(lambda: ast.dump(ast.parse(source), include_attributes=places))


def refusal(source):
    try:
        ast.parse(source, "f")
    except SyntaxError as error:
        return error.args[0], error.lineno, error.offset, error.end_lineno, error.end_offset, error.text


def compiles(source, mode):
    return _unless_invalid(lambda: bool(compile(source, "f", mode)))


def evaluated(source):
    return _unless_invalid(lambda: ast.literal_eval(source))


def tree(node):
    if not hasattr(node, "tag"):
        return node
    return getattr(node.tag, "__name__", node.tag), node.attrib, node.text, node.tail, [*map(tree, node)]


def expat_events(document, settings, size=0):
    parser = pyexpat.ParserCreate(namespace_separator=" " if settings.get("namespaces") else None)
    events, parsers = [], [parser]
    is_exact = isinstance(document, str) and not size and "outside" not in settings

    def handler(name):
        def handle(*arguments):
            place = [parser.CurrentLineNumber, parser.CurrentColumnNumber, parser.CurrentByteIndex]
            if size and name == "CharacterData" and events and events[-1][0] == name:
                arguments = (events.pop()[1] + arguments[0],)
            # Expat lists the context in the order of a salted hash.
            is_unordered = name == "ExternalEntityRef" and arguments[0]
            shown = (sorted(arguments[0].split("\f")), *arguments[1:]) if is_unordered else arguments
            events.append((name, *shown, *(place if settings.get("places") and "Element" in name else ())))
            if name == "ExternalEntityRef" and "outside" in settings and len(parsers) < 3:
                parsers.append(parsers[-1].ExternalEntityParserCreate(arguments[0]))
                parsers[-1].Parse(settings["outside"], True)
                parsers.pop()
            return 1

        return handle

    for bit, name in enumerate(HANDLERS):
        if settings.get("handlers", ~(1 << 15)) >> bit & 1:
            setattr(parser, f"{name}Handler", handler(name))
    if "default" in settings:
        setattr(parser, settings["default"], handler("Default"))
    for name in ("buffer_text", "ordered_attributes", "specified_attributes", "namespace_prefixes"):
        setattr(parser, name, settings.get(name, False))
    parser.SetParamEntityParsing(settings.get("parameters", 0))
    parser.UseForeignDTD(settings.get("foreign", False))
    try:
        for piece in pieces(document, size) if size else ():
            parser.Parse(piece)
        parser.Parse(document[:0] if size else document, True)
    except pyexpat.ExpatError as error:
        return (str(error), error.code, error.lineno, error.offset, events) if is_exact else "malformed"
    return events


def unless_malformed(read, document):
    """Bytes that are not text are refused, though not always with Expat's choice among its errors."""
    try:
        return read(document)
    except (pyexpat.ExpatError, ElementTree.ParseError) as error:
        return type(error).__name__


class _Recorder(xml.sax.ContentHandler):
    def __init__(self):
        self.events = []
        for name in "characters endElement endElementNS processingInstruction skippedEntity startPrefixMapping".split():
            setattr(self, name, lambda *arguments, name=name: self.events.append((name, *arguments)))

    def startElement(self, *arguments):
        self.events.append((*arguments[:-1], arguments[-1].items(), self._locator.getLineNumber()))

    startElementNS = startElement


def sax_events(document, namespaces):
    parser, recorder = xml.sax.make_parser(), _Recorder()
    parser.setFeature(xml.sax.handler.feature_namespaces, namespaces)
    parser.setContentHandler(recorder)
    parser.parse(io.StringIO(document))
    return recorder.events


def laughs(levels):
    entities = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(levels))
    return f'<!DOCTYPE a [<!ENTITY e0 "ha">{entities}]><a>&e{levels};</a>'
