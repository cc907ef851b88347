"""`json`: the limit on the digits of an integer, and the wording of two errors."""

import json
import re
import sys
from typing import Any

import _probate_native as native

_NAMED_CHARACTER = re.compile(r":? U\+[0-9A-F]+")
_describe, _decode, _encode = (
    json.JSONDecodeError.__init__,
    json.JSONDecoder.raw_decode,
    json.JSONEncoder.encode,
)
# No limit can be set lower.
_FEW_DIGITS = sys.int_info.str_digits_check_threshold


def _may_pass_the_limit(text: str) -> bool:
    return 0 < sys.get_int_max_str_digits() < native.longest_number(text)


def _describe_error(self: json.JSONDecodeError, msg: str, doc: str, pos: int) -> None:
    is_native = isinstance(msg, str) and msg.startswith(
        ("Invalid control character U+", "Invalid \\escape: U+")
    )
    _describe(self, _NAMED_CHARACTER.sub("", msg) if is_native else msg, doc, pos)


def _raw_decode(self: json.JSONDecoder, s: str, idx: int = 0) -> tuple[Any, int]:
    value, end = _decode(self, s, idx)
    if end - idx > _FEW_DIGITS and self.parse_int is int and _may_pass_the_limit(s[idx:end]):
        # Given `int` itself, the scanner does not call it.
        _decode(json.JSONDecoder(parse_int=lambda digits: int(digits), strict=self.strict), s, idx)
    return value, end


def _encode_within_limit(self: json.JSONEncoder, o: Any) -> str:
    text = _encode(self, o)
    return "".join(self.iterencode(o)) if len(text) > _FEW_DIGITS and _may_pass_the_limit(text) else text


json.JSONDecodeError.__init__ = _describe_error  # type: ignore[method-assign]
json.JSONDecoder.raw_decode = _raw_decode  # type: ignore[method-assign]
json.JSONEncoder.encode = _encode_within_limit  # type: ignore[method-assign]
