"""Sees assertions that fail where no test hears of it: in threads, finalisers, futures and tasks."""

from __future__ import annotations

import gc
import re
import sys
import threading
from traceback import format_exception, walk_tb
from typing import Any

import probate_bodies as bodies
import probate_places as places
from probate_imports import after_import
from probate_report import report

TEST_TOOLS = re.compile(r"/(unittest|_pytest|testing)/")

# The failures of futures, by test and place. None once the tests have looked at one from there.
_in_futures: dict[str, str | None] = {}


def place_of(error: object) -> str | None:
    """Where a check of the project's failed. None for any other error, which a thread may raise on purpose."""
    if not issubclass(type(error), BaseException):
        return None
    raised: Any = error
    if any(kind.__name__ == "BaseExceptionGroup" for kind in type(error).__mro__):
        return next(filter(None, map(place_of, raised.exceptions)), None)
    if not isinstance(error, AssertionError) and not (
        type(error).__name__ == "Failed" and hasattr(error, "pytrace")
    ):
        return None
    frames = [(frame.f_code.co_filename, line) for frame, line in walk_tb(raised.__traceback__)]
    own = [(path, line) for path, line in frames if not places.is_installed(path)]
    if own:
        place = f"{places.relative(own[-1][0])}:{own[-1][1]}"
    elif frames and TEST_TOOLS.search(frames[-1][0]):
        place = "an assertion"
    elif type(raised.__cause__).__name__.endswith("RemoteTraceback"):
        place = "an assertion in another process"
    else:
        return None
    return f"{place}, during {bodies.current.test}," if bodies.current else place


def text_of(error: Any) -> str:
    parts = format_exception(type(error), error, error.__traceback__)
    return "".join([parts[-1], *parts[:-1]])


def lose(error: object, where: str) -> None:
    if place := place_of(error):
        report.problem("ASSERTION_LOST", f"{place} failed in {where}", text_of(error))


class Hook:
    def __init__(self, inner: Any, where: str) -> None:
        self.inner, self.where = inner, where

    def __call__(self, arguments: Any) -> Any:
        lose(arguments.exc_value, self.where)
        return self.inner(arguments)


def guard_hooks(only_the_runners: bool = False) -> None:
    """Get in front of Python's hooks. One that a test or its fixture puts there is how that test listens."""
    for module, name, where in [
        (threading, "excepthook", "a thread"),
        (sys, "unraisablehook", "a finaliser"),
    ]:
        hook = getattr(module, name)
        is_the_runners = str(getattr(getattr(hook, "func", hook), "__module__", "")).startswith("_pytest")
        if type(hook) is not Hook and (is_the_runners or not only_the_runners):
            setattr(module, name, Hook(hook, where))


class Outcome:
    """Stands for the attribute in which a future keeps its exception, to see whether anything reads it."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __set__(self, future: object, value: object) -> None:
        if value is not None and (place := place_of(value)):
            vars(future)["_probate_place"] = place
            _in_futures.setdefault(place, text_of(value))
        vars(future)[self.name] = value

    def __get__(self, future: object, kind: object = None) -> object:
        fields = {} if future is None else vars(future)
        if "_probate_place" in fields:
            _in_futures[fields["_probate_place"]] = None
        return fields.get(self.name)


def watch_futures(module: Any) -> None:
    module.Future._exception = Outcome("_exception")
    log = module.LOGGER.exception

    def exception(*arguments: Any, **named: Any) -> None:
        lose(sys.exc_info()[1], "a future's callback")
        log(*arguments, **named)

    module.LOGGER.exception = exception


def watch_pools(module: Any) -> None:
    module.ApplyResult._value = Outcome("_value")


def watch_loops(module: Any) -> None:
    handle = module.BaseEventLoop.default_exception_handler

    def default_exception_handler(loop: object, context: dict[str, Any]) -> None:
        lose(context.get("exception"), "a task or a callback that nobody awaited")
        handle(loop, context)

    module.BaseEventLoop.default_exception_handler = default_exception_handler


def watch_servers(module: Any) -> None:
    handle = module.BaseServer.handle_error

    def handle_error(server: object, request: object, client_address: object) -> None:
        lose(sys.exc_info()[1], "a server's handler")
        handle(server, request, client_address)

    module.BaseServer.handle_error = handle_error


def watch() -> None:
    guard_hooks()
    after_import("concurrent.futures._base", watch_futures)
    after_import("multiprocessing.pool", watch_pools)
    after_import("asyncio.base_events", watch_loops)
    after_import("socketserver", watch_servers)


def settle() -> None:
    """Report what would come out only as Python shuts down, or never."""
    guard_hooks()
    gc.collect()
    if future := getattr(sys.modules.get("asyncio"), "Future", None):
        kinds = {future, *future.__subclasses__()}
        for kept in [it for it in gc.get_objects() if type(type(it)) is type and type(it) in kinds]:
            if getattr(kept, "_log_traceback", False):
                lose(kept._exception, "a task that nobody awaited")
    for place, text in list(_in_futures.items()):
        if text is not None:
            report.problem(
                "ASSERTION_LOST", f"{place} failed in a future whose result nobody asked for", text
            )
