"""Writes one event for each test, once its subtests and cleanups are over."""

from __future__ import annotations

import traceback
import unittest
from collections.abc import Iterable
from time import perf_counter
from typing import Any

import probate_bodies as bodies
import probate_lost as lost
import probate_unittest_suite as suites
from probate_report import report

# What a test may note, the strongest first, and the event that says so.
EVENTS = {
    "failed": "failed",
    "xfailed": "xfailed",
    "skipped": "skipped",
    "passed": "passed",
    "subtest skipped": "skipped",
}
FIXTURES = {"setUp", "asyncSetUp", "tearDown", "asyncTearDown", "_callCleanup"}


class Result(unittest.TextTestResult):
    # The tests that have not run, by address: two tests may be equal, and one may be queued twice.
    waiting: dict[int, list[str]] = {}
    by_fixture: dict[str, list[int]] = {}
    locations: dict[int, tuple[str, int | None]] = {}

    current: unittest.TestCase | None = None
    outcomes: dict[str, dict[str, str]]
    started = 0.0

    @classmethod
    def announce(cls, tests: Iterable[unittest.TestCase]) -> None:
        for index, test in enumerate(tests):
            kind = type(test)
            path, line = cls.locations[id(test)] = suites.location(test)
            report.emit("test", key=str(index), id=test.id(), path=path, line=line)
            cls.waiting.setdefault(id(test), []).append(str(index))
            for fixture in (
                f"setUpModule ({kind.__module__})",
                f"setUpClass ({kind.__module__}.{kind.__qualname__})",
            ):
                cls.by_fixture.setdefault(fixture, []).append(id(test))

    def startTest(self, test: unittest.TestCase) -> None:
        super().startTest(test)
        lost.guard_hooks()
        path, line = self.locations.get(id(test), ("", None))
        bodies.current = bodies.Body(test.id(), suites.name_of(test), type(test), path, line)
        self.current, self.outcomes, self.started = test, {}, perf_counter()

    def stopTest(self, test: unittest.TestCase) -> None:
        milliseconds = round((perf_counter() - self.started) * 1000, 3)
        outcomes = self.outcomes if test is self.current else {}
        has_run = "failed" in outcomes or bodies.current is None or bodies.current.settle()
        self.current = bodies.current = None
        super().stopTest(test)
        seen = next((it for it in EVENTS if it in outcomes), None)
        if seen and has_run:
            report.emit(EVENTS[seen], key=self.key_of(test), ms=milliseconds, **outcomes[seen])

    def key_of(self, test: unittest.TestCase) -> str:
        if self.waiting.get(id(test)):
            return self.waiting[id(test)].pop()
        key = f"late {self.testsRun} {id(test)}"
        report.emit("test", key=key, id=test.id())
        return key

    def note(self, test: unittest.TestCase, outcome: str, text: str = "", kind: str = "") -> None:
        if self.current is not None:
            self.outcomes.setdefault(outcome, {"text": text, "kind": kind})
        elif outcome == "failed":
            report.emit("error", id=test.id(), text=text)
        elif outcome == "skipped":
            # setUpClass or setUpModule skipped all of its tests; Python 3.12.1 also skips without a start.
            for address in self.by_fixture.get(test.id(), [id(test)]):
                for key in self.waiting.pop(address, []):
                    report.emit("skipped", key=key, text=text)

    def note_failure(self, test: unittest.TestCase, error: Any, told: list[tuple[Any, str]]) -> None:
        """What went wrong comes first, because a summary shows only the first lines."""
        gist = "".join(traceback.format_exception_only(error[0], error[1]))
        if suites.is_stand_in(test):
            gist, kind = "".join(gist.strip().splitlines(keepends=True)[-3:]) + "\n", "COLLECTION"
        else:
            functions = {frame.f_code.co_name for frame, _ in traceback.walk_tb(error[2])}
            kind = "INFRASTRUCTURE" if functions & FIXTURES and suites.name_of(test) not in functions else ""
        self.note(test, "failed", f"{gist}\n{told[-1][1] if told else ''}", kind)

    def addSuccess(self, test: unittest.TestCase) -> None:
        super().addSuccess(test)
        self.note(test, "passed")

    def addError(self, test: unittest.TestCase, err: Any) -> None:
        super().addError(test, err)
        self.note_failure(test, err, self.errors)

    def addFailure(self, test: unittest.TestCase, err: Any) -> None:
        super().addFailure(test, err)
        self.note_failure(test, err, self.failures)

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        super().addSkip(test, reason)
        is_whole = self.current is None or test is self.current
        self.note(test, "skipped" if is_whole else "subtest skipped", str(reason))

    def addExpectedFailure(self, test: unittest.TestCase, err: Any) -> None:
        super().addExpectedFailure(test, err)
        self.note(test, "xfailed")

    def addUnexpectedSuccess(self, test: unittest.TestCase) -> None:
        super().addUnexpectedSuccess(test)
        self.note(test, "failed", "unexpected success")

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: Any) -> None:
        super().addSubTest(test, subtest, err)
        if err is None:
            self.note(test, "passed")
        else:
            self.note_failure(
                test, err, self.failures if issubclass(err[0], test.failureException) else self.errors
            )
