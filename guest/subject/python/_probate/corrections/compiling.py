"""`tokenize`, and what `compile`, `eval` and `exec` make of a source that is odd or wrong."""

import _tokenize  # type: ignore[import-not-found]
import builtins
import io
import re
from typing import Any

import _probate_native as native

from ..tokenizer.iterator import TokenizerIter
from .syntax_errors import as_text, error_among_tokens
from .tools import Correction, always, before

_TAB_INDENT, _SPACE_INDENT = re.compile(r"\n *\t"), re.compile(r"\n\t* ")


@always(_tokenize, "TokenizerIter")
def _tokens(original: Correction, readline: Any, /, *, extra_tokens: bool, **named: Any) -> Any:
    return (TokenizerIter if extra_tokens else original)(readline, extra_tokens=extra_tokens, **named)


def _check_indentation(text: str) -> None:
    """RustPython lets some of it pass whose meaning depends on the width of a tab."""
    try:
        for _ in TokenizerIter(io.StringIO(text).readline, extra_tokens=True):
            pass
    except IndentationError:
        raise
    except SyntaxError, ValueError:
        pass


@before(builtins, "compile eval exec")
def _prepare(source: Any) -> Any:
    if isinstance(source, str) and "\r" in source:
        source = source.replace("\r\n", "\n").replace("\r", "\n")
    elif isinstance(source, bytes) and b"\r" in source:
        source = source.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    # RustPython aborts on an open string that ends in a character beyond ASCII.
    if (text := as_text(source)) and not text.isascii() and not native.parses(text):
        if error := error_among_tokens(text, "<string>", 0):
            raise error
    if (
        text
        and "\t" in text
        and _TAB_INDENT.search(text)
        and _SPACE_INDENT.search(text)
        and native.parses(text)
    ):
        _check_indentation(text)
    return source
