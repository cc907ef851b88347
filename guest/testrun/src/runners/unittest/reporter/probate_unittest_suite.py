"""What a loaded suite holds, where that came from, and what it lacks."""

from __future__ import annotations

import os
import sys
import unittest
from collections.abc import Iterator
from fnmatch import fnmatch
from typing import Any

import probate_places as places
import probate_source as source
import probate_uncollected as uncollected
import probate_unreached as unreached
from probate_report import report

USUAL_PATTERN = "test*.py"


def cases(suite: Any) -> Iterator[unittest.TestCase]:
    if isinstance(suite, unittest.BaseTestSuite):
        for member in suite:
            yield from cases(member)
    else:
        yield suite


def keep_only(suite: Any, tests: set[str]) -> None:
    """The suites stay, since one may have a way of its own to run its tests."""
    suite._tests[:] = [
        it for it in suite._tests if isinstance(it, unittest.BaseTestSuite) or it.id() in tests
    ]
    for member in suite._tests:
        if isinstance(member, unittest.BaseTestSuite):
            keep_only(member, tests)


def name_of(test: unittest.TestCase) -> str:
    return str(getattr(test, "_testMethodName", ""))


def is_stand_in(test: unittest.TestCase) -> bool:
    """The loader makes one for a module that failed or skipped itself, and names it after that module."""
    return type(test).__module__ == "unittest.loader"


def location(test: unittest.TestCase) -> tuple[str, int | None]:
    if example := getattr(test, "_dt_test", None):
        is_in_file = example.filename and os.path.isfile(example.filename)
        return os.path.abspath(example.filename) if is_in_file else "", (example.lineno or 0) + 1
    code = source.code_of(getattr(test, "_testFunc", None) or getattr(test, name_of(test), None))
    if code and os.path.isabs(code.co_filename) and not places.is_installed(code.co_filename):
        return code.co_filename, code.co_firstlineno
    path = places.file_of(sys.modules.get(type(test).__module__))
    return "" if is_stand_in(test) else path, None


def report_files(suite: unittest.TestSuite) -> None:
    for test in cases(suite):
        report.loaded(location(test)[0])
        for module in (type(test).__module__, getattr(getattr(test, name_of(test), None), "__module__", "")):
            report.loaded(places.file_of(sys.modules.get(module)))
    # Discovery imports these whether or not they hold a test, and load_tests can hide any.
    for name, path in places.imported_modules().items():
        if not places.is_installed(path):
            if os.path.basename(path).startswith("test") or "load_tests" in vars(sys.modules[name]):
                report.loaded(path)


def is_test(name: str) -> bool:
    return name.startswith("test")


def searched_by(program: Any) -> list[str]:
    """The folders in which tests were to be discovered. A name that is less than a module narrows the run."""
    folders = []
    for name in getattr(program, "testNames", None) or [program.start]:
        path = places.file_of(sys.modules.get(name))
        if os.path.isdir(name) and (not program.tests or type(program.testLoader) is not unittest.TestLoader):
            folders.append(os.path.abspath(name))
        elif path.endswith("__init__.py"):
            folders.append(os.path.dirname(path))
        elif not path:
            report.once("narrowed", id=name)
    return folders


def search(suite: unittest.TestSuite, program: Any) -> None:
    tests = list(cases(suite))
    kinds = {type(test) for test in tests}
    with_tests = {places.file_of(sys.modules.get(kind.__module__)) for kind in kinds}
    program.tests = getattr(program, "tests", [])
    searched = searched_by(program)
    pattern = getattr(program, "pattern", USUAL_PATTERN)

    def takes_class(kind: type, is_nested: bool) -> bool:
        return kind in kinds or issubclass(kind, unittest.TestCase) and not is_nested

    rules = uncollected.Rules(is_test, takes_class, takes_functions=False)
    for name, path in places.imported_modules().items():
        is_discovered = fnmatch(os.path.basename(path), pattern) and any(
            places.is_beneath(path, it) for it in searched
        )
        if path in with_tests or is_discovered or name in (getattr(program, "testNames", None) or []):
            module = sys.modules[name]
            is_chosen = program.testNamePatterns or "load_tests" in vars(module)
            uncollected.search(module, rules, gave_nothing=path not in with_tests and not is_chosen)

    unloaded = [name_of(test).replace(".", "/") for test in tests if is_stand_in(test)]

    def is_excused(path: str) -> bool:
        if any(path.endswith(f"/{it}.py") or f"/{it}/" in f"/{places.relative(path)}" for it in unloaded):
            return True
        if fnmatch(name := os.path.basename(path), USUAL_PATTERN) and not fnmatch(name, pattern):
            if unreached.first_test(places.relative(path), is_test):
                report.once("narrowed", id=f"the pattern {pattern}")
            return True
        return False

    unreached.search(searched, is_test, is_excused)
