"""The patterns of tokens, over the shape of a text.

Each matches as much as could begin a token, so an error is where the match ends. Only a whole token
reaches the named group at the end of its pattern.
"""

import re

from .errors import Code, Malformed
from .source import Reading, Source

_FIRST = r"[A-Za-z_\x01\x04]"
_REST = r"[-.\w\x01\x02\x04]"
_NAME = f"{_FIRST}{_REST}*+"
_S = r"[ \t\r\n]"


def _steps(*steps: str) -> str:
    first, *rest = steps
    return f"{first}(?:{_steps(*rest)})?" if rest else first


def _either(*choices: str) -> str:
    return f"(?:{'|'.join(choices)})"


def _pattern(*choices: str) -> re.Pattern[bytes]:
    return re.compile(_either(*choices, "").encode())


def _reference(entity: str = "", character: str = "") -> str:
    digits = _either(
        _steps("x", "[0-9a-fA-F]++", f";{character.format('hex')}"),
        _steps("[0-9]++", f";{character.format('decimal')}"),
    )
    return _steps("&", _either(_steps(_NAME, f";{entity}"), _steps("#", digits)))


_REFERENCE = _reference("(?P<entity>)", "(?P<{}>)")
_WHOLE_REFERENCE = f"&(?:{_NAME}|#[0-9]++|#x[0-9a-fA-F]++);"
_COMMENT = _steps("-", r"-(?:[^-\0]++|-(?!-))*+", "--", ">(?P<comment>)")
_INSTRUCTION = _steps(
    r"\?",
    _either(
        rf"(?!xml)[xX][mM][lL](?={_S}|\?)",
        _steps(
            f"(?P<target>{_NAME})",
            rf"(?:{_S}++(?P<data>(?:[^?\0]++|\?(?!>))*+))?",
            r"\?",
            ">(?P<instruction>)",
        ),
    ),
)
_QUALIFIED = f"{_NAME}(?::{_NAME})?+"
_BROKEN_QUALIFIED = f"{_NAME}:(?!{_FIRST})"


def _value(quote: str) -> str:
    return rf"{quote}(?:[^{quote}<&\0]++|{_WHOLE_REFERENCE})*+"


_ATTRIBUTE = f"{_S}++{_QUALIFIED}{_S}*+={_S}*+(?:{_value('"')}\"|{_value("'")}')"
_BROKEN_VALUE = _either(*(_steps(_value(quote), _reference()) for quote in "'\""))
_BROKEN_ATTRIBUTE = _either(_BROKEN_QUALIFIED, _steps(f"{_QUALIFIED}{_S}*+", f"={_S}*+", _BROKEN_VALUE))
_START_TAG = _steps(
    f"(?P<tag>{_QUALIFIED})(?:{_ATTRIBUTE})*+",
    _either(f"{_S}*+>(?P<start>)", _steps(f"{_S}*+/", ">(?P<empty>)"), _steps(f"{_S}++", _BROKEN_ATTRIBUTE)),
)
_END_TAG = _steps("/", f"(?P<closed>{_FIRST}(?:{_REST}|:)*+){_S}*+", ">(?P<end>)")
_CDATA_OPEN = _either(r"\[(?s:.{0,5})\Z", _steps(r"\[", *"CDATA", r"\[(?P<cdata>)"))
_NEWLINE = r"(?:\n|\r\n|\r(?!\Z))(?P<newline>)|\r(?P<last_newline>)"

CONTENT = _pattern(
    _steps(
        "<",
        _either(
            _END_TAG, _BROKEN_QUALIFIED, _START_TAG, _steps("!", _either(_COMMENT, _CDATA_OPEN)), _INSTRUCTION
        ),
    ),
    _NEWLINE,
    r"\]\]?\Z(?P<last_text>)",
    r"(?:[^<&\]\r\n\0]++|\](?!\]>|\]?\Z))++(?:\]\](?=>)|(?P<text>))",
    r"\]\]",
    _REFERENCE,
)
CDATA = _pattern(r"\]\]>(?P<end>)", r"\]\]?\Z|\r\Z", _NEWLINE, r"[^\r\n\0][^\]\r\n\0]*+(?P<text>)")
ATTRIBUTE = re.compile(rb"""([^ \t\r\n=]++)[^'"]++(?:"([^"]*+)"|'([^']*+)')""")
ATTRIBUTE_VALUE = _pattern(r"[^&< \t\r\n]++(?P<text>)", r"(?:\r\n|[ \t\r\n])(?P<space>)", _REFERENCE)
ENTITY_VALUE = _pattern(
    r"[^&%\r]++(?P<text>)", r"\r\n?(?P<newline>)", _REFERENCE, _steps("%", _NAME, ";(?P<parameter>)")
)
IGNORED = _pattern(r"<!\[(?P<open>)", r"\]\]>(?P<close>)", r"(?:<!?|\]\]?)\Z", r"[^\0][^<\]\0]*+(?P<text>)")

_AFTER_NAME = r"(?=[>),|\[% \t\r\n]|\Z)"
PROLOG = _pattern(
    rf"{_S}++(?<!\r)(?P<space>)|{_S}++(?!\Z)(?P<space_after_return>)|{_S}+(?=\r)(?P<space_before_return>)|\r(?P<last_space>)",
    _steps(r"""(?:"[^"\0]*+"|'[^'\0]*+')""", r"(?=[>%\[ \t\r\n]|\Z)(?P<literal>)"),
    r""""[^"\0]*+|'[^'\0]*+""",
    r"(?=<(?:[A-Za-z_\x01-\x04]))(?P<root>)",
    _steps(
        "<",
        _either(
            _INSTRUCTION,
            _steps(
                "!",
                _either(
                    _COMMENT,
                    r"\[(?P<section>)",
                    _steps(r"[A-Za-z_\x04]++", rf"%\Z|(?={_S}|%[^% \t\r\n])(?P<declaration>)"),
                ),
            ),
        ),
    ),
    _steps("%", _either(r"(?=[% \t\r\n])(?P<percent>)", _steps(_NAME, ";(?P<parameter>)"))),
    r"\]\]\Z",
    _steps(r"\)", r"(?:[*?+]|(?=[>,|) \t\r\n]|\Z))(?P<close>)"),
    r"(?:\]\]>|[],[(|>])(?P<mark>)",
    _steps("#", _NAME, r"(?=[)>%| \t\r\n]|\Z)(?P<keyword>)"),
    rf"{_NAME}(?:(?P<prefix>:){_REST}++)?+(?!:)(?:[*?+](?P<repeated>)|{_AFTER_NAME}(?P<name>))?",
    _steps(r"[-.:\w\x01\x02\x04]++", f"{_AFTER_NAME}(?P<nmtoken>)"),
)
# Expat takes any character beyond ASCII, even a forbidden one, to begin the root's name.
_ROOT = _pattern("(?P<root>)")
# More input could make these longer, or show them to be invalid.
OPEN_ENDED = {
    "last_newline",
    "last_text",
    "last_space",
    "literal",
    "close",
    "mark",
    "keyword",
    "name",
    "nmtoken",
}
_WITHIN = {None, "tag", "closed", "target", "data", "prefix"}


def kind_of(match: re.Match[bytes]) -> str | None:
    """None unless the token is whole."""
    kind = match.lastgroup
    return None if kind in _WITHIN else kind


def read(pattern: re.Pattern[bytes], source: Source) -> Reading[re.Match[bytes] | None]:
    """The next token, or None at the end. It yields to wait for more input."""
    source.start = source.next
    while True:
        match = pattern.match(source.shape, source.next)
        assert match
        kind, is_last = kind_of(match), match.end() == len(source.shape)
        if kind and (source.is_final or not is_last or kind not in OPEN_ENDED or match[0] == b">"):
            source.next = match.end()
            return match
        if pattern is PROLOG and match[0] == b"<" and source.text[match.end() : match.end() + 1] >= b"\xc0":
            return _ROOT.match(source.shape, source.next)
        if not is_last:
            raise Malformed(Code.INVALID_TOKEN, match.end())
        if source.is_final:
            if source.undecoded or match.end() > match.start():
                raise source.cut_short()
            return None
        yield


def character(reference: bytes) -> str:
    """What `&#65;` or `&#x41;` stands for."""
    is_hex = reference[2:3] == b"x"
    code = int(reference[2 + is_hex : -1].lstrip(b"0")[:9] or b"0", 16 if is_hex else 10)
    if code in (9, 10, 13) or 32 <= code < 0xD800 or 0xE000 <= code < 0xFFFE or 0x10000 <= code < 0x110000:
        return chr(code)
    raise Malformed(Code.BAD_CHAR_REF)
