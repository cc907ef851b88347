"""Watches each call of a test, in the process that makes it, and notes on its reports what they would not show."""

from __future__ import annotations

import functools
import inspect
import os
from collections.abc import Generator
from types import MethodType
from typing import Any

import probate_bodies as bodies
import probate_lost as lost
import pytest
from probate_pytest_results import failure_text, location

__tracebackhide__ = True


def awaited_through(function: Any, body: bodies.Body) -> Any:
    """The plugins that await a test drop what it returns."""
    if inspect.ismethod(function):
        return MethodType(awaited_through(function.__func__, body), function.__self__)

    @functools.wraps(function)
    async def watched(*arguments: Any, **named: Any) -> Any:
        value = await function(*arguments, **named)
        body.returned(value)
        return value

    return watched


class Coroutines:
    """Comes before the plugins that await a test."""

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_call(self, item: Any) -> Generator[None, Any, None]:
        function = item.obj if isinstance(item, pytest.Function) and not hasattr(item, "addSuccess") else None
        if bodies.current and inspect.iscoroutinefunction(function):
            item.obj = awaited_through(function, bodies.current)
        yield
        if function is not None:
            item.obj = function


class Calls:
    def __init__(self) -> None:
        self.item: pytest.Item | None = None
        # The failures of the present attempt, each with whether it was logged; and those of earlier ones that never were.
        self.failures: dict[int, tuple[Any, bool]] = {}
        self.hidden: list[str] = []

    def pytest_sessionstart(self) -> None:
        lost.guard_hooks(only_the_runners=True)

    def pytest_runtest_logstart(self) -> None:
        lost.guard_hooks()

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, Any, None]:
        if item is not self.item:
            self.item, self.failures, self.hidden = item, {}, []
        # A plugin is trying again. `flaky` logs nothing of a failed attempt, and pytest-retry reuses its report.
        self.hidden += [failure_text(it) for it, is_logged in self.failures.values() if not is_logged][:1]
        for failure, _ in self.failures.values():
            failure.probate_raised = False
        self.failures = {}
        path, line = location(item.config, item.location)
        name = getattr(item, "originalname", item.name)
        bodies.current = bodies.Body(item.nodeid, name, getattr(item, "cls", None), os.fspath(path), line)
        lost.guard_hooks(only_the_runners=True)
        yield

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_teardown(self) -> Generator[None, Any, None]:
        lost.guard_hooks(only_the_runners=True)
        yield

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Generator[None, Any, None]:
        lost.guard_hooks(only_the_runners=True)
        yield

    def pytest_pyfunc_call(self, pyfuncitem: Any) -> None:
        """Comes after the plugins that call a test in a way of their own, and leaves the call to pytest."""
        function, body = pyfuncitem.obj, bodies.current
        if body is None or inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
            return

        @functools.wraps(function)
        def watched(*arguments: Any, **named: Any) -> Any:
            pyfuncitem.obj = function
            value = function(*arguments, **named)
            body.returned(value)
            return value

        pyfuncitem.obj = watched

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: Any, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        made = yield
        if made.excinfo is not None:
            return
        report, body = made.get_result(), bodies.current
        # In case another hook rewrites the outcome as a pass.
        if call.excinfo is not None:
            report.probate_raised = True
        if report.failed:
            self.failures[id(report)] = (report, False)
        elif body and call.when != "teardown":
            # Before 8.4, pytest skips a coroutine that no plugin takes, and expects a generator to fail.
            if report.skipped and "async def function" in str(report.longrepr):
                body.never_ran("a coroutine")
            elif "[NOTRUN]" in (reason := getattr(report, "wasxfail", "")):
                if "yield tests" in reason or "asynchronous generators" in reason:
                    body.never_ran("a generator")
            if not body.settle():
                report.probate_not_run = True

    def pytest_exception_interact(self, report: Any) -> None:
        """Only here does pytest-retry show the attempts between its first and its last."""
        if report.when != "collect" and report.failed:
            self.failures.setdefault(id(report), (report, False))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: Any) -> None:
        if id(report) in self.failures:
            self.failures[id(report)] = (report, True)
        if self.hidden:
            report.probate_hidden, self.hidden = self.hidden, []
