"""Puts our own `pyexpat` in the place of RustPython's, which checks little and reads no DTD."""

import _elementtree  # type: ignore[import-not-found]
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, NoReturn

from ..expat import parser
from ..expat.declarations import TYPES
from ..expat.errors import Code, ExpatError
from .tools import as_builtin, put

_VERSION = 2, 8, 5


def _module(name: str, /, **contents: object) -> ModuleType:
    module = sys.modules[name] = ModuleType(name)
    module.__spec__ = ModuleSpec(name, None, origin="built-in")
    vars(module).update(contents)
    return module


_messages = {int(code): code.message for code in Code}
_module(
    "pyexpat",
    EXPAT_VERSION="expat_{}.{}.{}".format(*_VERSION),
    ErrorString=as_builtin(_messages.get),
    ExpatError=ExpatError,
    ParserCreate=as_builtin(parser.create),
    XMLParserType=parser.Parser,
    XML_PARAM_ENTITY_PARSING_NEVER=0,
    XML_PARAM_ENTITY_PARSING_UNLESS_STANDALONE=1,
    XML_PARAM_ENTITY_PARSING_ALWAYS=2,
    error=ExpatError,
    errors=_module(
        "pyexpat.errors",
        codes={message: code for code, message in _messages.items()},
        messages=_messages,
        **{f"XML_ERROR_{code.name}": code.message for code in Code},
    ),
    features=[
        ("XML_DTD", 0),
        ("XML_NS", 0),
        ("XML_BLAP_MAX_AMP", 100),
        ("XML_BLAP_ACT_THRES", 8 << 20),
        ("XML_GE", 0),
    ],
    model=_module(
        "pyexpat.model",
        **{f"XML_CTYPE_{name}": number for name, number in TYPES.items()},
        **{f"XML_CQUANT_{name}": number for number, name in enumerate(["NONE", "OPT", "REP", "PLUS"])},
    ),
    native_encoding="UTF-8",
    version_info=_VERSION,
)

# The native one misses undefined entities. Without it, ElementTree keeps the one that it has in Python.
del _elementtree.XMLParser
from xml.etree import ElementTree  # noqa: E402

_InPython: Any = ElementTree.XMLParser


def _raise_parse_error(cause: ExpatError) -> NoReturn:
    error = ElementTree.ParseError(str(cause))
    error.code, error.position = cause.code, (cause.lineno, cause.offset)
    raise error from None


class XMLParser:
    """As in CPython's native class, the Expat parser is out of reach."""

    __module__ = "xml.etree.ElementTree"

    def __init__(self, *, target: Any = None, encoding: str | None = None) -> None:
        self.__inner = inner = _InPython(target=target, encoding=encoding)
        self.entity, self.target, self.version = inner.entity, inner.target, inner.version
        inner.parser.buffer_text = False
        inner._raiseerror = _raise_parse_error
        inner.parser.StartDoctypeDeclHandler = self.__start_doctype

    def __start_doctype(self, name: str, system: str | None, public: str | None, _: int) -> None:
        if hasattr(self.target, "doctype"):
            self.target.doctype(name, public, system)

    def feed(self, data: str | bytes, /) -> None:
        self.__inner.feed(data)

    def flush(self) -> None:
        self.__inner.flush()

    def close(self) -> Any:
        try:
            self.__inner.parser.Parse(b"", True)
        except ExpatError as error:
            _raise_parse_error(error)
        return self.target.close() if hasattr(self.target, "close") else None

    def _setevents(self, queue: object, events: object = None, /) -> None:
        self.__inner._setevents(queue, ("end",) if events is None else events)


put((ElementTree, _elementtree), "XMLParser", XMLParser)
