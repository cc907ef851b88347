"""Collects and runs tests through the operator's copy of pytest.

`pytest.main` ends its session before it returns. This one stays open, so that every probe starts within it.
"""

import os
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from itertools import pairwise
from typing import Any

from .. import attempts
from . import descriptors
from .case import Case, begin_a_file, never_runs, outcome, settled, stop_the_stopwatches

# No file of settings is read, so none can leave a test out. The rest would write, or need a descriptor.
_OPTIONS = (
    """--quiet --config-file=/dev/null --assert=plain --capture=sys --tb=native -p no:faulthandler""".split()
)
_WITH_SCRATCH = ["--basetemp=/tmp/pytest", "-o", "cache_dir=/tmp/pytest-cache"]


class _Watcher:
    def __init__(self) -> None:
        self.collected: list[Any] = []
        self.uncollected: list[Case] = []
        self.errors: list[BaseException] = []
        self.endings: set[str] = set()

    def pytest_collectstart(self) -> None:
        begin_a_file()

    def pytest_exception_interact(self, node: Any, call: Any, report: Any) -> None:
        error = call.excinfo.value
        if report.when == "collect":
            self.uncollected.append(settled(str(node.path), error.__cause__ or error))
        else:
            self.errors.append(error)

    def pytest_collectreport(self, report: Any) -> None:
        if report.skipped:
            self.uncollected.append(settled(os.path.abspath(report.fspath), None))

    def pytest_itemcollected(self, item: Any) -> None:
        self.collected.append(item)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            self.endings.add("failed")
        elif report.skipped:
            self.endings.add("xfailed" if hasattr(report, "wasxfail") else "skipped")
        elif report.when == "call":
            self.endings.add("passed")


_watcher = _Watcher()


def collect(folder: str) -> Iterator[Case]:
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    pytest, top = import_module("pytest"), os.path.dirname(folder)
    # So far only pytest, and what it imports, has run.
    attempts.take()
    attempts.framework.update(["_pytest", "pluggy"])
    stop_the_stopwatches()
    descriptors.install(import_module("_pytest.capture"))
    options = [f"--rootdir={top}", f"--confcutdir={top}", "-o", "python_files=test*.py *_test.py", folder]
    options += _WITH_SCRATCH if tempfile.tempdir else ["-p", "no:cacheprovider"]
    # pytest would import `readline`, and the tests would be said to have done without it.
    vars(import_module("_pytest.capture"))["_readline_workaround"] = lambda: None
    try:
        config = import_module("_pytest.config")._prepareconfig(_OPTIONS + options, [_watcher])
    except Exception as error:
        # What a conftest.py raised says more than pytest's wrapper around it.
        raise error.__cause__ or error from None
    # To word a warning these would import `tracemalloc`, and the test would be said to need it.
    for name in ("_pytest.unraisableexception", "_pytest.threadexception", "_pytest.warnings"):
        if name in sys.modules:
            vars(sys.modules[name])["tracemalloc_message"] = lambda source: ""
    session = pytest.Session.from_config(config)
    config._do_configure()
    config.hook.pytest_sessionstart(session=session)
    config.hook.pytest_collection(session=session)
    # A test file may have been the first to import `unittest`.
    stop_the_stopwatches()
    yield from map(_case, session.items)
    # A conftest.py can take tests off the list.
    kept = set(session.items)
    yield from (
        _case(item)._replace(run=lambda _: "skipped", test=None)
        for item in _watcher.collected
        if item not in kept
    )
    yield from _watcher.uncollected


def _case(item: Any) -> Case:
    # A plugin's item may give its data's file as its `path`.
    file, _, rest = item.nodeid.partition("::")
    names = rest.partition("[")[0].split("::")
    return Case(item.nodeid, str(item.config.rootpath / file), names, partial(_run, item), item)


def _run(item: Any, earlier: list[Any]) -> str:
    if never_runs(getattr(item, "instance", None)):
        return "uncollected"
    for other, following in pairwise([*earlier, item]):
        item.config.hook.pytest_runtest_protocol(item=other, nextitem=following)
        _watcher.errors.clear()
        _watcher.endings.clear()
    item.config.hook.pytest_runtest_protocol(item=item, nextitem=None)
    # A strict `xfail` that passes fails without an exception.
    if "failed" in _watcher.endings:
        _watcher.errors.append(AssertionError("pytest reports that it failed"))
    return outcome(_watcher.errors, _watcher.endings)
