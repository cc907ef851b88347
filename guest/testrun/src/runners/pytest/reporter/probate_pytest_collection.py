"""Reports what a process loaded and what it passed over, and keeps a shard to its part."""

from __future__ import annotations

import inspect
import os
import sys
from collections.abc import Callable, Generator
from fnmatch import fnmatch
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
CHOOSING_OPTIONS = ("testpaths", "norecursedirs", "python_files", "python_classes", "python_functions")


def path_of(node: Any) -> Path:
    """Before version 7, a node has only `fspath`."""
    return getattr(node, "path", None) or Path(node.fspath)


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
            self.leave_out(collection_path)

    def leave_out(self, path: Path) -> None:
        is_among_tests = "test" in places.relative(str(path.parent) + os.sep)
        is_default = "{arch}" in self.config.getini("norecursedirs")
        if not (path.name in OUTPUT_FOLDERS and is_among_tests and is_default):
            self.left_out.add(path)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        # doctest looks into every module, generated ones too. Only one with examples is a test file.
        is_for_examples = type(collector).__module__ == "_pytest.doctest"
        if isinstance(collector, pytest.File) and not is_for_examples and path_of(collector).is_file():
            report.loaded(path_of(collector))
        made = yield
        if made.excinfo is not None or made.get_result().failed:
            self.has_errors = True
        elif made.get_result().skipped:
            self.left_out.add(path_of(collector))
        elif type(collector) is pytest.Module:
            self.modules.append(collector)

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self.collected += 1
        path = path_of(item)
        if path not in self.with_tests and path.is_file():
            report.loaded(path)
        self.with_tests.add(path)
        self.classes.add(getattr(item, "cls", object))
        # An inherited test is defined in another file.
        defined_in = str(item.config.rootpath / item.location[0])
        if defined_in.endswith(".py") and defined_in != str(path) and os.path.isfile(defined_in):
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
        for option in self.config.getoption("override_ini", None) or []:
            if option.partition("=")[0] in CHOOSING_OPTIONS:
                report.once("narrowed", id=f"-o {option}")
        with report.checking("for tests that were not collected"):
            self.search()

    def search(self) -> None:
        # With these flags, pytest does not collect every file.
        skips_files = any(self.config.getoption(name, None) for name in ("lf", "testmon"))
        if skips_files:
            report.once("narrowed", id="tests were chosen by the results of an earlier run")
        is_test = self.matcher("python_functions")
        rules = uncollected.Rules(is_test, self.takes_class, takes_functions=True)
        for collector in self.modules:
            if module := getattr(collector, "_obj", None):
                uncollected.search(
                    module, rules, not skips_files and path_of(collector) not in self.with_tests
                )
        if not (skips_files or self.has_errors):
            unreached.search(self.searched(), is_test, self.is_excused)

    def matcher(self, option: str) -> Callable[[str], bool]:
        """pytest takes each word of such an option for the start of a name, or for a pattern."""
        words = self.config.getini(option)
        return lambda name: any(name.startswith(word) or fnmatch(name, word) for word in words)

    def takes_class(self, kind: type, is_nested: bool) -> bool:
        case = getattr(sys.modules.get("unittest"), "TestCase", ())
        is_plain = all(getattr(kind, name) is getattr(object, name) for name in ("__init__", "__new__"))
        is_named_so = self.matcher("python_classes")(kind.__name__) or vars(kind).get("__test__") is True
        is_taken = issubclass(kind, case) or is_plain and is_named_so
        return kind in self.classes or bool(is_taken) and not inspect.isabstract(kind)

    def searched(self) -> list[str]:
        start = self.config.invocation_params.dir
        return [os.path.normpath(start / argument.split("::")[0]) for argument in self.config.args]

    def is_excused(self, name: str) -> bool:
        path = Path(name)
        # Older versions apply `norecursedirs` without asking the hook.
        for folder in (it for it in path.parents if Path(places.ROOT) in it.parents):
            for pattern in self.config.getini("norecursedirs"):
                if fnmatch(str(folder), f"*/{pattern}") if "/" in pattern else fnmatch(folder.name, pattern):
                    self.leave_out(folder)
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


class OldCollection(Collection):
    """For pytest 6, in which the hook's argument has another name and type."""

    @pytest.hookimpl(hookwrapper=True)
    def pytest_ignore_collect(self, path: Any) -> Generator[None, Any, None]:
        yield from super().pytest_ignore_collect(Path(path))
