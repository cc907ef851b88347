"""Turns the reports of setup, call, subtests and teardown into one event for each attempt."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Generator
from typing import Any

import probate_process as process
import probate_report
import probate_shard as shard
import pytest

emit = probate_report.report.emit


def location(config: pytest.Config, given: tuple[str, int | None, str]) -> tuple[str, int | None]:
    path, line, _ = given
    return os.path.normpath(config.rootpath / path), line + 1 if line is not None and line >= 0 else None


def failure_text(report: pytest.CollectReport | pytest.TestReport) -> str:
    """What went wrong comes first, because a summary shows only the first lines."""
    crash, whole = getattr(report.longrepr, "reprcrash", None), report.longreprtext
    gist = crash.message if crash else "\n".join(whole.splitlines()[-4:])
    return gist if gist == whole else f"{gist}\n\n{whole}"


def skip_reason(report: pytest.CollectReport | pytest.TestReport) -> str:
    reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else ""
    return re.sub("^(Skipped|reason): ", "", str(getattr(report, "wasxfail", reason)))


class Results:
    def __init__(self) -> None:
        # Each test, and whether its place has been reported.
        self.announced: dict[str, bool] = {}
        self.attempts: dict[str, dict[str, str]] = {}
        self.seconds: dict[str, float] = {}

    def pytest_configure(self, config: pytest.Config) -> None:
        self.config = config

    def announce(self, test: str, path: str = "", line: int | None = None) -> None:
        if test not in self.announced:
            self.announced[test] = bool(path)
            emit("test", id=test, path=path, line=line)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        test = report.nodeid
        if report.failed:
            emit("error", id=f"collecting {test}", text=failure_text(report))
        elif report.skipped and test not in self.announced and (not shard.SHARD or shard.deal([test])):
            self.announce(test, *location(self.config, (report.fspath, None, "")))
            emit("skipped", key=test, text=skip_reason(report))

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        for item in session.items:
            self.announce(item.nodeid, *location(self.config, item.location))

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        for test in ids:
            self.announce(test)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        test = report.nodeid
        outcome: str = report.outcome
        if outcome == "passed" and getattr(report, "probate_raised", False):
            outcome = "failed"
        is_subtest = hasattr(report, "context")
        self.announce(test)
        for text in getattr(report, "probate_hidden", []):
            emit("failed", key=test, text=text)
        if not is_subtest:
            self.seconds[test] = self.seconds.get(test, 0) + report.duration
        # Plugins that retry have words of their own for an attempt that failed.
        is_retry = outcome not in ("passed", "failed", "skipped")
        if is_retry or outcome == "failed":
            if self.attempts.get(test, {}).get("event") != "failed":
                kind = "ASSERTION" if report.when == "call" else "INFRASTRUCTURE"
                self.attempts[test] = {"event": "failed", "text": failure_text(report), "kind": kind}
        elif is_subtest or getattr(report, "probate_not_run", False):
            pass
        elif outcome == "skipped":
            event = "xfailed" if hasattr(report, "wasxfail") else "skipped"
            self.attempts.setdefault(test, {"event": event, "text": skip_reason(report)})
        elif report.when == "call":
            self.attempts.setdefault(test, {"event": "passed"})
        # A worker's crash is reported under no phase.
        is_over = is_retry or report.when not in ("setup", "call")
        if is_over and not is_subtest and test in self.attempts:
            path, line = ("", None) if self.announced[test] else location(self.config, report.location)
            milliseconds = round(self.seconds.pop(test) * 1000, 3)
            emit(**self.attempts.pop(test), key=test, ms=milliseconds, path=path, line=line)

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        if excinfo.errisinstance(pytest.exit.Exception):
            emit("stopped", id="pytest.exit() ended the session")
        elif excinfo.type is KeyboardInterrupt:
            # Pytest raises subclasses of it to stop after a failure.
            emit("stopped", id="a KeyboardInterrupt ended the session")

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, Any, None]:
        process.is_through = True
        # The judge knows whether the other shards have tests.
        if shard.SHARD and session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            session.exitstatus = pytest.ExitCode.OK
        with probate_report.report.checking("the threshold of coverage"):
            self.check_coverage()
        yield

    def check_coverage(self) -> None:
        plugin: Any = self.config.pluginmanager.getplugin("_cov")
        total = getattr(plugin, "cov_total", None)
        if total is None or not (least := plugin.options.cov_fail_under):
            return
        precision = getattr(plugin.options, "cov_precision", None) or 0
        is_missed = sys.modules["coverage.results"].should_fail_under(total, least, precision)
        if is_missed:
            emit("problem", code="THRESHOLD_MISSED", id=f"coverage is {total:.2f}%, and must be {least:g}%")
