"""Starts pytest, and is the plugin that reports to Probate.

Arguments: [-c CONFIG] -- SELECTOR...

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import os
import sys
from collections.abc import Generator
from pathlib import Path
from types import ModuleType
from typing import Any

import probate_support as support
import pytest
from _pytest.assertion import rewrite
from _pytest.config.findpaths import load_config_dict_from_file

FOR_WORKERS = "until the worker has started"

# In pytest's own order.
CONFIGS = ["pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"]
if int(pytest.__version__.split(".")[0]) >= 9:
    CONFIGS[:0] = ["pytest.toml", ".pytest.toml"]


class Collection:
    """Reports the files that a process loaded. With pytest-xdist, the workers do the collecting."""

    def __init__(self, report: support.Report, counts_deselected: bool) -> None:
        self.report = report
        self.counts_deselected = counts_deselected
        self.collected = 0

    def pytest_plugin_registered(self, plugin: object) -> None:
        if isinstance(plugin, ModuleType):
            self.report.loaded(support.file_of(plugin))

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        if isinstance(collector, pytest.File) and collector.path.is_file():
            self.report.loaded(collector.path)

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self.collected += 1
        # An inherited test is defined in another file.
        defined_in = str(item.config.rootpath / item.location[0])
        if defined_in.endswith(".py") and defined_in != str(item.path) and os.path.isfile(defined_in):
            self.report.loaded(os.path.normpath(defined_in))

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        # By subtraction, because a hook can drop items without calling pytest_deselected.
        if self.counts_deselected:
            self.report.emit("deselected", count=max(0, self.collected - len(session.items)))
        if hasattr(session.config, "workerinput"):
            self.report.end()
            session.config.pluginmanager.unregister(self)


class Results:
    """Turns the reports of setup, call, subtests and teardown into one event for each attempt."""

    def __init__(self, report: support.Report) -> None:
        self.report = report
        self.announced: set[str] = set()
        self.attempts: dict[str, tuple[str, str]] = {}

    def announce(self, test: str) -> None:
        if test not in self.announced:
            self.announced.add(test)
            self.report.emit("test", id=test)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.report.emit("error", id=f"collecting {report.nodeid}", text=failure_text(report))
        elif report.skipped and report.nodeid not in self.announced:
            self.announce(report.nodeid)
            self.report.emit("skipped", key=report.nodeid)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        for item in session.items:
            self.announce(item.nodeid)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_setupnodes(self) -> None:
        # A worker starts with `python -c`, which would look for pytest in the root first.
        os.environ.setdefault("PYTHONSAFEPATH", FOR_WORKERS)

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
        # Plugins that retry have words of their own for an attempt that failed.
        is_retry = outcome not in ("passed", "failed", "skipped")
        if is_retry or outcome == "failed":
            if self.attempts.get(test, ("", ""))[0] != "failed":
                self.attempts[test] = ("failed", failure_text(report))
        elif not is_subtest and (outcome == "skipped" or report.when == "call"):
            self.attempts.setdefault(test, (outcome, ""))
        # A worker's crash is reported under no phase.
        is_over = is_retry or report.when not in ("setup", "call")
        if is_over and not is_subtest and test in self.attempts:
            outcome, text = self.attempts.pop(test)
            self.report.emit(outcome, key=test, **({"text": text} if text else {}))

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        if excinfo.errisinstance(pytest.exit.Exception):
            self.report.emit("stopped", id="pytest.exit() ended the session")
        elif excinfo.type is KeyboardInterrupt:
            # Pytest raises subclasses of it to stop after a failure.
            self.report.emit("stopped", id="a KeyboardInterrupt ended the session")


def failure_text(report: pytest.CollectReport | pytest.TestReport) -> str:
    crash = getattr(report.longrepr, "reprcrash", None)
    text = crash.message if crash else "\n".join(str(report.longrepr).splitlines()[-4:])
    return text[: support.TEXT_LENGTH]


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
    """Mark a phase that raised, in case another hook rewrites its outcome as a pass."""
    made = yield
    if call.excinfo is not None and made.excinfo is None:
        made.get_result().probate_raised = True


def pytest_addoption(parser: pytest.Parser, pluginmanager: pytest.PytestPluginManager) -> None:
    """Keep the launcher's cache_dir from being an unknown option where the project turns the cache off."""
    if pluginmanager.is_blocked("cacheprovider"):
        parser.addini("cache_dir", "unused")


def pytest_configure(config: pytest.Config) -> None:
    """Join a worker of pytest-xdist, which imports this file by name."""
    worker = getattr(config, "workerinput", {}).get("workerid")
    if worker:
        if os.environ.get("PYTHONSAFEPATH") == FOR_WORKERS:
            del os.environ["PYTHONSAFEPATH"]
        report = support.Report(f"worker-{os.getpid()}", pytest.__version__)
        config.pluginmanager.register(Collection(report, counts_deselected=worker == "gw0"))


def find_config(selectors: list[str]) -> str:
    """Search as pytest does, from the selectors' common folder upwards, but stop at the root."""
    root = Path(support.ROOT)
    paths = [os.path.abspath(selector.split("::")[0]) for selector in selectors]
    start = Path(os.path.commonpath(paths)) if paths else root
    folders = [folder for folder in (start, *start.parents) if root in folder.parents]
    for path in (folder / name for folder in (*folders, root) for name in CONFIGS):
        if path.is_file() and load_config_dict_from_file(path) is not None:
            return str(path)
    return os.path.join(support.PROFILE, "empty.ini")


def distrust_rewritten_bytecode() -> None:
    """Pytest keeps bytecode of its own for the files whose assertions it rewrites."""
    read = rewrite._read_pyc

    def read_installed_only(source: Path, *rest: Any, **named: Any) -> Any:
        return read(source, *rest, **named) if support.is_installed(str(source)) else None

    rewrite._read_pyc = read_installed_only


def main(arguments: list[str]) -> int:
    report = support.Report("main", pytest.__version__)
    selectors = arguments[arguments.index("--") + 1 :]
    config = os.path.abspath(arguments[1]) if arguments[0] == "-c" else find_config(selectors)
    report.loaded(config)
    distrust_rewritten_bytecode()
    sys.modules["probate_pytest"] = sys.modules[__name__]
    support.enter_project()
    sys.argv[1:] = [
        *("-c", config, "-p", "probate_pytest"),
        *(f"--rootdir={support.ROOT}", f"--confcutdir={support.ROOT}"),
        *("-o", f"cache_dir={support.REPORT_DIR}/cache/pytest"),
        *selectors,
    ]
    status = pytest.main(plugins=[Collection(report, counts_deselected=True), Results(report)])
    report.end()
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
