"""`re`. The engine agrees with CPython's; its arguments and results need these."""

import re
from typing import Any, NoReturn

from .. import gaps
from .tools import Correction, on_characters, on_failure, on_integer_outside, put
from .unicode_changes import ASSIGNED_SINCE
from .word_size import narrowed

_LARGEST = 2**31 - 1
_LOCALE = re.LOCALE.value
_TAKE_A_STRING = "findall finditer fullmatch match search split sub subn"


@on_integer_outside(0, _LARGEST, re.Pattern, "findall finditer fullmatch match scanner search")
def _within(original: Correction, pattern: Any, /, string: Any, pos: int = 0, endpos: int = _LARGEST) -> Any:
    return original(pattern, string, max(narrowed(pos), 0), max(narrowed(endpos), 0))


@on_failure(re.Pattern, "sub subn")
def _substitute(error: Exception, original: Correction, /, *given: Any, **named: Any) -> Any:
    """A function may return None, for nothing. It has run by now, and may not give the same answers twice."""
    if type(error) is TypeError and str(error).endswith("NoneType found"):
        raise gaps.meet("re.sub", error)
    raise error


@on_failure(re.Pattern, _TAKE_A_STRING)
def _not_a_string(error: Exception, /, *_: object, **named: object) -> NoReturn:
    if type(error) is TypeError and (kind := str(error).removeprefix("expected string got ")) != str(error):
        error.args = (f"expected string or bytes-like object, got {kind}",)
    raise error


def doubt_new_characters() -> None:
    """The engine knows characters that CPython does not yet. Only tests pay for this look at each string."""

    @on_characters(ASSIGNED_SINCE, re.Pattern, _TAKE_A_STRING)
    def note(original: Correction, /, *given: object, **named: object) -> Any:
        gaps.doubted.add("re.UNICODE")
        return original(*given, **named)


@on_integer_outside(0, _LARGEST, re.Pattern, "sub subn")
def _substitute_some(original: Correction, pattern: Any, /, repl: Any, string: Any, count: int = 0) -> Any:
    if count >= 0:
        return original(pattern, repl, string, narrowed(count))
    original(pattern, repl if not callable(repl) else string[:0], string[:0])
    return (string, 0) if original.__name__ == "subn" else string


@on_failure(re.Match, "end group span start")
def _unhashable_group(error: Exception, _: Correction, match: object, /, *groups: object) -> Any:
    hash(groups)
    raise error


def _unless_in_doubt(name: str) -> property:
    """RustPython gives where the match lies. That is right only at the very ends of the string."""
    native = vars(re.Match)[name]

    def read(match: re.Match[str]) -> Any:
        if (place := native.__get__(match)) != (0 if name == "pos" else len(match.string)):
            raise gaps.meet(
                f"re.Match.{name}", NotImplementedError(f"the subject does not keep a match's {name}")
            )
        return place

    return property(read)


def _compile_without_locale(code: list[int], pattern: object, flags: int) -> None:
    """The locale is C, in which bytes match as ASCII. The engine's own way ignores case in a set wrongly."""
    _compile(code, pattern, flags & ~_LOCALE)


_compiler: Any = vars(re)["_compiler"]
_compile, _compiler._compile = _compiler._compile, _compile_without_locale
for _name in ("pos", "endpos"):
    put(re.Match, _name, _unless_in_doubt(_name))
put((re.Match, re.Pattern), "__copy__", lambda self: self)
put((re.Match, re.Pattern), "__deepcopy__", lambda self, memo: self)
