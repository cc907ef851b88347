"""For a search: makes a call, and gives what it left in its arguments beside what it returned."""

from collections.abc import Callable, Iterator
from types import AsyncGeneratorType, CoroutineType
from typing import Any

from . import driver, objects

_LAZY = (CoroutineType, AsyncGeneratorType)


def call(
    function: Callable[..., Any], named: list[int], sees_all: bool, /, *args: Any, **kwargs: Any
) -> object:
    """The `named` arguments are always given. With `sees_all`, so is any other container that was changed."""
    others = [it for it in (*enumerate(args), *kwargs.items()) if it[0] not in named] if sees_all else []
    before = [(key, it, _snapshot(it)) for key, it in others if type(it) in (list, dict, set, tuple)]
    result = settled = function(*args, **kwargs)
    # A lazy result changes an argument only as it is read.
    if type(result) in _LAZY:
        result = settled = driver.await_result(result, objects.MAX_ITEMS)
    if type(result) is AsyncGeneratorType:
        result = settled = objects.items_read(result)
    elif isinstance(result, Iterator) and objects.Parts(result, False, False, False).drain(True, True, True):
        settled = objects.items_read(result)
    changed = {key: it for key, it, snapshot in before if _snapshot(it) != snapshot}
    if not named and not changed:
        return result
    arguments = {index: args[index] for index in named if index < len(args)}
    return {"probate: result": settled, "probate: arguments": arguments, "probate: changed": changed}


def _snapshot(value: object) -> str | None:
    try:
        return repr(value)
    except Exception:
        return None
