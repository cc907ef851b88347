"""Reports what a process loaded and what it passed over, and keeps a shard to its part."""

from __future__ import annotations

import inspect
import os
import sys
from collections.abc import Generator
from pathlib import Path
from types import ModuleType
from typing import Any

import probate_places as places
import probate_shard as shard
import probate_uncollected as uncollected
import probate_unreached as unreached
import pytest
from probate_report import report

# pytest enters no folder of these names. Among the tests, that is seldom what their author meant.
OUTPUT_FOLDERS = ("build", "dist")


class Collection:
    def __init__(self) -> None:
        self.collected = self.elsewhere = 0
        self.modules: list[Any] = []
        self.with_tests: set[Path] = set()
        self.classes: set[type] = set()
        # Files and folders that are left out on purpose.
        self.left_out: set[Path] = set()
        self.has_errors = False

    def pytest_configure(self, config: pytest.Config) -> None:
        self.config = config
        if config.inipath and config.inipath.is_file():
            report.loaded(config.inipath)

    def pytest_plugin_registered(self, plugin: object) -> None:
        if isinstance(plugin, ModuleType):
            report.loaded(places.file_of(plugin))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_ignore_collect(self, collection_path: Path) -> Generator[None, Any, None]:
        made = yield
        if made.excinfo is None and made.get_result():
            is_among_tests = "test" in places.relative(str(collection_path.parent) + os.sep)
            is_default = "{arch}" in self.config.getini("norecursedirs")
            if not (collection_path.name in OUTPUT_FOLDERS and is_among_tests and is_default):
                self.left_out.add(collection_path)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        if isinstance(collector, pytest.File) and collector.path.is_file():
            report.loaded(collector.path)
        made = yield
        if made.excinfo is not None or made.get_result().failed:
            self.has_errors = True
        elif made.get_result().skipped:
            self.left_out.add(collector.path)
        elif type(collector) is pytest.Module:
            self.modules.append(collector)

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self.collected += 1
        self.with_tests.add(item.path)
        self.classes.add(getattr(item, "cls", object))
        # An inherited test is defined in another file.
        defined_in = str(item.config.rootpath / item.location[0])
        if defined_in.endswith(".py") and defined_in != str(item.path) and os.path.isfile(defined_in):
            report.loaded(os.path.normpath(defined_in))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None, Any, None]:
        yield
        if shard.SHARD:
            here = shard.deal(item.nodeid for item in items)
            others = [item for item in items if item.nodeid not in here]
            items[:] = [item for item in items if item.nodeid in here]
            self.elsewhere = len(others)
            self.config.hook.pytest_deselected(items=others)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        # By subtraction, because a hook can drop items without calling pytest_deselected.
        report.once("deselected", count=max(0, self.collected - self.elsewhere - len(session.items)))
        for argument in self.config.args:
            if "::" in argument:
                report.once("narrowed", id=argument)
        with report.checking("for tests that were not collected"):
            self.search()

    def search(self) -> None:
        # With these flags, pytest does not collect every file.
        skips_files = any(self.config.getoption(name, None) for name in ("lf", "testmon"))
        if skips_files:
            report.once("narrowed", id="tests were chosen by the results of an earlier run")
        if not self.modules:
            return
        first = self.modules[0]
        rules = uncollected.Rules(first.funcnamefilter, self.takes_class, takes_functions=True)
        for collector in self.modules:
            if module := getattr(collector, "_obj", None):
                uncollected.search(module, rules, not skips_files and collector.path not in self.with_tests)
        if not (skips_files or self.has_errors):
            unreached.search(self.searched(), first.funcnamefilter, self.is_excused)

    def takes_class(self, kind: type, is_nested: bool) -> bool:
        case = getattr(sys.modules.get("unittest"), "TestCase", ())
        is_plain = all(getattr(kind, name) is getattr(object, name) for name in ("__init__", "__new__"))
        is_named_so = self.modules[0].classnamefilter(kind.__name__) or vars(kind).get("__test__") is True
        is_taken = issubclass(kind, case) or is_plain and is_named_so
        return kind in self.classes or bool(is_taken) and not inspect.isabstract(kind)

    def searched(self) -> list[str]:
        start = self.config.invocation_params.dir
        return [os.path.normpath(start / argument.split("::")[0]) for argument in self.config.args]

    def is_excused(self, name: str) -> bool:
        path = Path(name)
        if not self.left_out.isdisjoint([path, *path.parents]):
            return True
        patterns = self.config.getini("testpaths")
        beneath_root = Path(os.path.relpath(path, self.config.rootpath))
        is_listed = any(
            it.match(pattern)
            for it in (beneath_root, *beneath_root.parents)
            for pattern in patterns
            if Path(pattern).parts
        )
        is_searched = any(places.is_beneath(name, folder) for folder in self.searched())
        return bool(patterns) and not is_listed and not is_searched and "." not in patterns
