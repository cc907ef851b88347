"""Judges what a test's call gave back, since decorators hide what its function is."""

from __future__ import annotations

from types import AsyncGeneratorType, CoroutineType, GeneratorType
from typing import Any

from probate_imports import after_import
from probate_report import report

# Both runners leave the frames of such a module out of a traceback.
__unittest = True

FRAMES = {CoroutineType: "cr_frame", GeneratorType: "gi_frame", AsyncGeneratorType: "ag_frame"}


class Body:
    """One call of one test."""

    def __init__(self, test: str, name: str, owner: object, path: str, line: int | None) -> None:
        self.test, self.name, self.owner, self.path, self.line = test, name, owner, path, line
        self.has_run = True
        self._returned: Any = None

    def returned(self, value: object) -> None:
        if value is False:
            report.suspect("RETURNED_FALSE", self.path, self.line, self.test)
        elif type(value) in FRAMES:
            self._returned = value
        elif hasattr(type(value), "__await__"):
            report.suspect("MISSING_AWAIT", self.path, self.line, self.test)

    def never_ran(self, what: str) -> None:
        self.has_run = False
        report.problem("BODY_NOT_RUN", f"{self.test} gave {what} that nobody drove")

    def settle(self) -> bool:
        """Call it when whoever might have driven the result is done. Returns whether the body ran."""
        value, self._returned = self._returned, None
        if value is not None and getattr(value, FRAMES[type(value)]) is not None:
            self.never_ran("a coroutine" if type(value) is CoroutineType else "a generator")
        return self.has_run


current: Body | None = None


def body_of(case: Any) -> Body | None:
    """A test may run other cases, as a test of test tools does."""
    is_current = current and current.owner is type(case) and current.name == case._testMethodName
    return current if is_current else None


class WatchedMethod:
    def __init__(self, method: Any, body: Body) -> None:
        self.method, self.body = method, body

    def __call__(self) -> object:
        value = self.method()
        self.body.returned(value)
        return value

    def __repr__(self) -> str:
        return repr(self.method)


def watch_plain_cases(module: Any) -> None:
    call = module.TestCase._callTestMethod

    def _callTestMethod(case: Any, method: Any) -> Any:
        body = body_of(case)
        return call(case, WatchedMethod(method, body) if body else method)

    module.TestCase._callTestMethod = _callTestMethod


def watch_asyncio_cases(module: Any) -> None:
    call = module.IsolatedAsyncioTestCase._callMaybeAsync

    def _callMaybeAsync(case: Any, function: Any, /, *arguments: Any, **named: Any) -> Any:
        value = call(case, function, *arguments, **named)
        if (body := body_of(case)) and function == getattr(case, body.name, None):
            body.returned(value)
        return value

    module.IsolatedAsyncioTestCase._callMaybeAsync = _callMaybeAsync


def watch() -> None:
    after_import("unittest.case", watch_plain_cases)
    after_import("unittest.async_case", watch_asyncio_cases)
