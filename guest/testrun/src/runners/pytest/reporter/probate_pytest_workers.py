"""With pytest-xdist, each worker writes what it sees to a file, which the controller folds into its own report."""

from __future__ import annotations

import json
import os
from collections.abc import Generator
from pathlib import Path
from typing import Any

import probate_command as command
import probate_process as process
import pytest
from probate_report import FOLDER, report

FOR_WORKERS = "until the worker has started"


class Controller:
    def __init__(self) -> None:
        self.workers = 0
        self.has_failures = False
        process.last_steps.append(self.fold)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_setupnodes(self) -> None:
        # A worker starts with `python -c`, which would look for pytest in the root first.
        if not command.WORDS:
            os.environ.setdefault("PYTHONSAFEPATH", FOR_WORKERS)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodeready(self) -> None:
        self.workers += 1

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.has_failures |= report.outcome not in ("passed", "skipped")

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self.has_failures |= report.failed

    def fold(self) -> None:
        ended = 0
        for part in sorted(Path(FOLDER).glob("*.worker")):
            for line in part.read_bytes().split(b"\n")[1:-1]:
                fields = json.loads(line)
                if fields["event"] == "end":
                    ended += 1
                else:
                    report.once(fields.pop("event"), **fields)
            part.unlink()
        # A worker that dies in a test has failed that test.
        if ended < self.workers and not self.has_failures:
            report.emit("stopped", id=f"{ended} of {self.workers} workers of pytest-xdist came to their end")


class Worker:
    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self) -> Generator[None, Any, None]:
        process.is_through = True
        yield

    @pytest.hookimpl(trylast=True)
    def pytest_unconfigure(self) -> None:
        # The controller kills a worker that lingers, so the exit may never come.
        process.end()


def join(pluginmanager: pytest.PytestPluginManager) -> None:
    if os.environ.get("PYTHONSAFEPATH") == FOR_WORKERS:
        del os.environ["PYTHONSAFEPATH"]
    process.begin(f"{os.getpid()}.worker")
    pluginmanager.register(Worker(), "probate-worker")
