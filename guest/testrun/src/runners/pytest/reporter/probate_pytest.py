"""Starts pytest with Probate's plugin.

Arguments: how many of them are selectors, which come last; the request's configuration, or ""; pytest's own.
"""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Any

import probate_bytecode as bytecode
import probate_command as command
import probate_places as places
import probate_process as process
from probate_report import report
from probate_start import PROFILE

PLUGIN = ["-p", "probate_plugin"]

_trusts_bytecode = True


def pytest_addoption(parser: Any, pluginmanager: Any) -> None:
    """The first hook that is called. From here on, the command has imported the pytest that it means."""
    import probate_pytest_calls as calls
    import probate_pytest_collection as collection
    import probate_pytest_results as results
    import probate_pytest_workers as workers
    import pytest

    is_worker = not report.is_ours()
    if is_worker:
        workers.join(pluginmanager)
    else:
        report.emit("version", id=pytest.__version__)
        pluginmanager.register(results.Results(), "probate-results")
        pluginmanager.register(workers.Controller(), "probate-workers")
        # Tests may read the command line.
        start = sys.argv.index(PLUGIN[1]) - 1
        del sys.argv[start : start + len(PLUGIN)]
    kind = collection.OldCollection if pytest.__version__.startswith("6.") else collection.Collection
    pluginmanager.register(kind(), "probate-collection")
    pluginmanager.register(calls.Coroutines(), "probate-coroutines")
    pluginmanager.register(calls.Calls(), "probate-calls")
    if not _trusts_bytecode:
        distrust_rewritten_bytecode()
    # Or `cache_dir` would be an unknown option where the project turns the cache off.
    if pluginmanager.is_blocked("cacheprovider"):
        parser.addini("cache_dir", "unused")


def pytest_internalerror(excinfo: Any) -> None:
    report.own_up_to(excinfo.value)


def distrust_rewritten_bytecode() -> None:
    """Pytest keeps bytecode of its own for the files whose assertions it rewrites."""
    from _pytest.assertion import rewrite

    read = rewrite._read_pyc

    def read_installed_only(source: Path, *rest: Any, **named: Any) -> Any:
        return read(source, *rest, **named) if places.is_installed(str(source)) else None

    rewrite._read_pyc = read_installed_only


def find_config(selectors: list[str]) -> str:
    """Search as pytest does, from the selectors' common folder upwards, but stop at the root."""
    import pytest
    from _pytest.config.findpaths import load_config_dict_from_file

    names = ["pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"]
    if int(pytest.__version__.split(".")[0]) >= 9:
        names[:0] = ["pytest.toml", ".pytest.toml"]
    root = Path(places.ROOT)
    paths = [os.path.abspath(selector.split("::")[0]) for selector in selectors]
    start = Path(os.path.commonpath(paths)) if paths else root
    folders = [folder for folder in (start, *start.parents) if root in folder.parents]
    for path in (folder / name for folder in (*folders, root) for name in names):
        if path.is_file() and load_config_dict_from_file(path) is not None:
            return str(path)
    return os.path.join(PROFILE, "empty.ini")


def run_within_root(config: str, arguments: list[str], selectors: list[str]) -> None:
    """For a request without a command. A `pytest.py` in the root is not the runner, and nothing above it counts."""
    command.require("pytest")
    import pytest

    config = os.path.abspath(config) if config else find_config(selectors)
    report.loaded(config)
    sys.path.insert(0, places.ROOT)
    sys.argv[1:] = [
        *PLUGIN,
        *("-c", config, f"--rootdir={places.ROOT}", f"--confcutdir={places.ROOT}"),
        *("-o", f"cache_dir={places.REPORT_DIR}/cache/pytest"),
        *arguments,
    ]
    sys.exit(pytest.main())


def main(words: list[str]) -> None:
    global _trusts_bytecode
    selectors, config, *arguments = words
    process.begin("main.jsonl")
    _trusts_bytecode = bytecode.distrust()
    try:
        if command.WORDS:
            command.run(command.enter(), "pytest", [*PLUGIN, *(["-c", config] if config else []), *arguments])
        else:
            run_within_root(config, arguments, arguments[len(arguments) - int(selectors) :])
    except SystemExit:
        process.end_at_exit()
        raise
    except Exception as error:
        report.own_up_to(error)
        raise
