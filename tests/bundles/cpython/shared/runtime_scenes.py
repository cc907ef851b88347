"""Scenes for the area `runtime`."""

import asyncio
import collections.abc  # noqa: F401
import contextvars
import os
import threading
import typing
import warnings
from concurrent.futures import ThreadPoolExecutor

_T = typing.TypeVar("T")
_NAMES = vars(typing) | {"T": _T, "Alias": typing.TypeAliasType("Alias", list[_T], type_params=(_T,))}


def annotation(text):
    return eval(text, _NAMES)


def beside(name):
    return f"{os.path.dirname(__file__)}/{name}"


def pooled(function, items):
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(function, items))


class _Settings(threading.local):
    depth = 0

    def __init__(self, first):
        self.value = first

    def read(self):
        return self.depth, self.value, threading.current_thread() is threading.main_thread()


def kept_apart(first, second):
    settings, seen = _Settings(first), []
    settings.value = second
    thread = threading.Thread(target=lambda: seen.append(settings.read()))
    thread.start()
    thread.join()
    return seen, settings.read(), thread.is_alive()


def in_contexts(steps):
    variable, tokens, seen = contextvars.ContextVar("v"), [], []
    actions = {
        "set": lambda value: tokens.append(variable.set(value)),
        "get": lambda _: variable.get(),
        "reset": lambda index: variable.reset(tokens[index % 2]),
        "copy": lambda value: contextvars.copy_context().run(variable.set, value).old_value == value,
    }
    for name, value in steps:
        try:
            seen.append(actions[name](value))
        except (LookupError, RuntimeError) as error:
            seen.append(type(error).__name__)
    return seen


def in_a_loop(work):
    async def main():
        asyncio.get_running_loop().set_exception_handler(lambda *_: None)
        try:
            return work()
        except asyncio.CancelledError:
            return "cancelled"

    return asyncio.run(main())


def gathered(items, in_threads):
    async def size(item):
        return await asyncio.to_thread(len, item) if in_threads else await asyncio.sleep(0, len(item))

    async def main():
        results = await asyncio.gather(*map(size, items), return_exceptions=True)
        return [type(it).__name__ if isinstance(it, Exception) else it for it in results]

    return asyncio.run(main())


def warned(action, pattern, filtered, category):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        warnings.filterwarnings(action, pattern, filtered)
        for text in "aAb":
            warnings.warn(text, category, stacklevel=1)
    return [(str(it.message), it.category.__name__) for it in caught]
