"""Ways to put a correction in the place of a built-in function or method.

The result is again a built-in, so it does not turn into a method when a class stores it. The condition is
tested in Rust, and a call that does not meet it costs next to nothing more.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import _probate_native as native

type Correction = Callable[..., Any]
#: A module or a class, or several that share the same functions.
type Holders = Any


def put(holders: Holders, name: str, value: object) -> None:
    for holder in holders if isinstance(holders, tuple) else [holders]:
        (native.set_attribute if isinstance(holder, type) else setattr)(holder, name, value)


def _divert(
    holders: Holders, names: str, when: str, numbers: Sequence[int] = ()
) -> Callable[[Correction], Correction]:
    def decorate(correction: Correction) -> Correction:
        for name in names.split():
            original = getattr(holders[0] if isinstance(holders, tuple) else holders, name)
            put(holders, name, native.divert(original, correction, when, numbers))
        return correction

    return decorate


def always(holders: Holders, names: str) -> Callable[[Correction], Correction]:
    """The correction is given the original, and then the arguments."""
    return _divert(holders, names, "always")


def on_failure(holders: Holders, names: str) -> Callable[[Correction], Correction]:
    """The correction is given the exception, the original, and then the arguments."""
    return _divert(holders, names, "fails")


def before(holders: Holders, names: str) -> Callable[[Correction], Correction]:
    """The correction replaces the first argument. The original then runs in its caller's frame."""
    return _divert(holders, names, "before")


def on_integer_outside(
    low: int, high: int, holders: Holders, names: str
) -> Callable[[Correction], Correction]:
    return _divert(holders, names, "integer outside", [low, high])


def on_bytes_beyond_ascii(holders: Holders, names: str) -> Callable[[Correction], Correction]:
    return _divert(holders, names, "bytes beyond ASCII")


def on_characters(codes: Iterable[range], holders: Holders, names: str) -> Callable[[Correction], Correction]:
    """Where an argument holds one of them. None is ASCII."""
    return _divert(holders, names, "holds", sorted(edge for it in codes for edge in (it.start, it.stop)))


def constructor(cls: type, correction: Correction, integers: Sequence[int] = ()) -> None:
    """In the place of `__new__`: always, or where an argument lies outside the two `integers`."""
    native.divert_constructor(cls, correction, "integer outside" if integers else "always", integers)


def as_builtin(function: Correction) -> Any:
    return native.divert(
        function, lambda original, /, *given, **named: original(*given, **named), "always", ()
    )
