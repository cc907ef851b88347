"""Runs unittest, and reports to Probate.

Arguments: SELECTOR..., each a dotted name, a file, or a folder in which to discover tests.
"""

from __future__ import annotations

import inspect
import os
import sys
import traceback
import unittest
from collections.abc import Iterator
from typing import Any, cast

import probate_support as support


def cases(suite: Any) -> Iterator[unittest.TestCase]:
    if isinstance(suite, unittest.BaseTestSuite):
        for member in suite:
            yield from cases(member)
    else:
        yield suite


def method_of(test: unittest.TestCase) -> object:
    return getattr(test, getattr(test, "_testMethodName", ""), None)


def never_runs(test: unittest.TestCase) -> bool:
    """A plain TestCase calls a coroutine or a generator without running it, and counts a pass."""
    method = method_of(test)
    is_plain = all(
        getattr(type(test), name, None) is getattr(unittest.TestCase, name, None)
        for name in ("run", "__call__", "_callTestMethod")
    )
    return is_plain and (inspect.iscoroutinefunction(method) or inspect.isgeneratorfunction(method))


def failure_text(error: Any) -> str:
    return "".join(traceback.format_exception_only(error[0], error[1]))[-support.TEXT_LENGTH :]


class Result(unittest.TextTestResult):
    """Writes one event for each test, once its subtests and cleanups are over."""

    report: support.Report
    # The tests that have not run, by address: two tests may be equal, and one may be queued twice.
    waiting: dict[int, list[str]]
    by_fixture: dict[str, list[int]]
    current: unittest.TestCase | None = None
    outcomes: dict[str, str]

    def startTest(self, test: unittest.TestCase) -> None:
        super().startTest(test)
        self.current, self.outcomes = test, {}

    def stopTest(self, test: unittest.TestCase) -> None:
        super().stopTest(test)
        outcomes = self.outcomes if test is self.current else {}
        self.current = None
        for seen, event in [
            ("failed", "failed"),
            ("skipped", "skipped"),
            ("passed", "passed"),
            ("subtest skipped", "skipped"),
        ]:
            if seen in outcomes:
                if not (event == "passed" and never_runs(test)):
                    self.report.emit(event, key=self.key_of(test), text=outcomes[seen])
                return

    def key_of(self, test: unittest.TestCase) -> str:
        if self.waiting.get(id(test)):
            return self.waiting[id(test)].pop()
        key = f"late {self.testsRun} {id(test)}"
        self.report.emit("test", key=key, id=test.id())
        return key

    def note(self, test: unittest.TestCase, outcome: str, text: str = "") -> None:
        if self.current is not None:
            self.outcomes.setdefault(outcome, text)
        elif outcome == "failed":
            self.report.emit("error", id=test.id(), text=text)
        elif outcome == "skipped":
            # setUpClass or setUpModule skipped all of its tests; Python 3.12.1 also skips without a start.
            for address in self.by_fixture.get(test.id(), [id(test)]):
                for key in self.waiting.pop(address, []):
                    self.report.emit("skipped", key=key)

    def addSuccess(self, test: unittest.TestCase) -> None:
        super().addSuccess(test)
        self.note(test, "passed")

    def addError(self, test: unittest.TestCase, err: Any) -> None:
        super().addError(test, err)
        self.note(test, "failed", failure_text(err))

    def addFailure(self, test: unittest.TestCase, err: Any) -> None:
        super().addFailure(test, err)
        self.note(test, "failed", failure_text(err))

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        super().addSkip(test, reason)
        self.note(test, "skipped" if self.current is None or test is self.current else "subtest skipped")

    def addExpectedFailure(self, test: unittest.TestCase, err: Any) -> None:
        super().addExpectedFailure(test, err)
        self.note(test, "skipped")

    def addUnexpectedSuccess(self, test: unittest.TestCase) -> None:
        super().addUnexpectedSuccess(test)
        self.note(test, "failed", "unexpected success")

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: Any) -> None:
        super().addSubTest(test, subtest, err)
        self.note(test, *(("failed", failure_text(err)) if err else ("passed", "")))


def load(selector: str) -> unittest.TestSuite:
    loader = unittest.TestLoader()
    if os.path.isdir(selector):
        is_package = os.path.isfile(os.path.join(selector, "__init__.py"))
        return loader.discover(selector, top_level_dir=support.ROOT if is_package else None)
    if selector.endswith(".py") and os.path.isfile(selector):
        selector = os.path.relpath(selector)[: -len(".py")].replace(os.sep, ".")
    return loader.loadTestsFromName(selector)


def announce(report: support.Report, suite: unittest.TestSuite) -> None:
    Result.report, Result.waiting, Result.by_fixture = report, {}, {}
    for index, test in enumerate(cases(suite)):
        kind = type(test)
        report.emit("test", key=str(index), id=test.id())
        Result.waiting.setdefault(id(test), []).append(str(index))
        for fixture in (
            f"setUpModule ({kind.__module__})",
            f"setUpClass ({kind.__module__}.{kind.__qualname__})",
        ):
            Result.by_fixture.setdefault(fixture, []).append(id(test))
        for module in (kind.__module__, getattr(method_of(test), "__module__", "")):
            report.loaded(support.file_of(sys.modules.get(module)))
        doctest_file = getattr(getattr(test, "_dt_test", None), "filename", None)
        if doctest_file and os.path.isfile(doctest_file):
            report.loaded(doctest_file)
    # Discovery imports these whether or not they hold a test, and load_tests can hide any.
    for imported in list(sys.modules.values()):
        path = support.file_of(imported)
        is_own = path and not support.is_installed(path)
        if is_own and (os.path.basename(path).startswith("test") or "load_tests" in vars(imported)):
            report.loaded(path)


def main(selectors: list[str]) -> int:
    report = support.Report("main", sys.version.split()[0])
    support.enter_project()
    suite = unittest.TestSuite(load(selector) for selector in selectors or ["."])
    announce(report, suite)
    runner = unittest.TextTestRunner(warnings=None if sys.warnoptions else "default")
    runner.resultclass = cast(Any, Result)
    result = runner.run(suite)
    report.end()
    return 0 if result.wasSuccessful() else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
