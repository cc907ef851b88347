"""Collects and runs tests through `unittest`, which is imported only then."""

import importlib
import os
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

from .case import Case, begin_a_file, never_runs, outcome, settled, stop_the_stopwatches


def collect(files: list[str]) -> Iterator[Case]:
    import unittest

    seen: set[str] = set()
    stop_the_stopwatches()
    for path in files:
        begin_a_file()
        try:
            root, loader = _root(path), unittest.TestLoader()
            # A package's `load_tests` may search on from there, and must find each module under the same name.
            vars(loader)["_top_level_dir"] = root
            tests = list(_flattened(loader.loadTestsFromModule(_import(path, root), pattern="test*.py")))
        except BaseException as error:
            yield settled(path, None if isinstance(error, unittest.SkipTest) else error)
            continue
        if not os.path.basename(path).startswith("test") and not path.endswith("_test.py"):
            tests = [test for test in tests if test.id() not in seen]
        for test in tests:
            seen.add(test.id())
            names = [type(test).__name__, getattr(test, "_testMethodName", "")]
            yield Case(f"{path} {test.id()}", path, names, partial(_run, test), test)


def _root(path: str) -> str:
    """The folder above the outermost package that holds it."""
    root = os.path.dirname(path)
    while root != "/" and os.path.isfile(f"{root}/__init__.py"):
        root = os.path.dirname(root)
    return root


def _import(path: str, root: str) -> Any:
    if root not in sys.path:
        sys.path.append(root)
    name = os.path.relpath(path, root).removesuffix(".py").removesuffix("/__init__").replace("/", ".")
    module = importlib.import_module(name)
    if module.__file__ != path:
        raise ImportError(f"{name} is {module.__file__}, and not {path}")
    return module


def _flattened(tests: Any) -> Iterator[Any]:
    import unittest

    for test in tests:
        yield from _flattened(test) if isinstance(test, unittest.BaseTestSuite) else [test]


def _run(own: Any, earlier: list[Any]) -> str:
    import unittest

    if never_runs(own):
        return "uncollected"
    errors: list[BaseException] = []
    endings: set[str] = set()

    class Result(unittest.TestResult):
        def stopTest(self, test: Any) -> None:
            if test is not own:
                errors.clear()
                endings.clear()

        def addError(self, test: Any, err: Any) -> None:
            errors.append(err[1])

        addFailure = addError

        def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
            errors.extend([err[1]] if err else [])

        def addUnexpectedSuccess(self, test: Any) -> None:
            errors.append(AssertionError("it is marked as an expected failure, and passed"))

        def addSuccess(self, test: Any) -> None:
            endings.add("passed")

        def addSkip(self, test: Any, reason: str) -> None:
            print("skipped:", reason)
            endings.add("skipped")

        def addExpectedFailure(self, test: Any, err: Any) -> None:
            endings.add("xfailed")

    # A suite, since that is what sets up the test's class and its module.
    unittest.TestSuite([*earlier, own]).run(Result())
    return outcome(errors, endings)
