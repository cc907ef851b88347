"""Collects a folder's tests in the place of the import, and runs one of them in each probe.

The tests share this interpreter with the bundle, so all of this is the subject's word.
"""

import os
import sys
import traceback
from importlib.machinery import ModuleSpec, PathFinder
from itertools import takewhile

from .. import gaps, launch, linux_names, scripts
from ..corrections import patterns
from . import child, with_pytest, with_unittest
from .case import Case, end_collecting

_cases: dict[str, Case] = {}
# A parameter's id can be a whole document.
_MAX_KEY = 300
_MAX_EARLIER = 100


class _BundleWins:
    """The folder may hold a copy of the code, and put that first on `sys.path`. It is the bundle's that is tested."""

    def __init__(self, root: str, package: str) -> None:
        self.root, self.package = root, package

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        is_open = path is None and name not in ("conftest", "tests")
        spec = PathFinder.find_spec(name, [self.root]) if is_open else None
        # Any folder of data would pass for a namespace package.
        return spec if spec and (spec.has_location or name == self.package) else None


def _is_a_project(folder: str) -> bool:
    return not {"pyproject.toml", "setup.py"}.isdisjoint(os.listdir(folder))


def prepare(uses_pytest: bool, folder: str, files: list[str]) -> None:
    def collect(module: str) -> None:
        sys.meta_path.insert(
            sys.meta_path.index(PathFinder), _BundleWins(sys.path[0], module.partition(".")[0])
        )
        child.install(folder, files)
        # Tests look for their data from the top of the project.
        os.chdir(folder if _is_a_project(folder) else os.path.dirname(folder))
        sys.path.append(os.getcwd())
        for case in with_pytest.collect(folder) if uses_pytest else with_unittest.collect(files):
            key = ascii(case.key)[:_MAX_KEY]
            _cases[f"{key} {len(_cases)}" if key in _cases else key] = case
        end_collecting()

    scripts.act_as_a_process()
    patterns.doubt_new_characters()
    launch.load = collect


def names(start: int, stop: int) -> list[list[str]]:
    """For each of these tests: its key, its file, and then its class and its function."""
    return [[key, case.path, *case.names] for key, case in list(_cases.items())[start:stop]]


def _earlier(case: Case) -> list[object]:
    """The tests that come before it in its file."""
    before = takewhile(lambda it: it is not case, _cases.values())
    return [it.test for it in before if it.test and it.path == case.path][-_MAX_EARLIER:]


def run(key: str, is_in_order: bool = False) -> str:
    """Says how a test ended, or raises what made it fail."""
    if key not in _cases:
        return "uncollected"
    gaps.doubted.clear()
    try:
        return _cases[key].run(_earlier(_cases[key]) if is_in_order else [])
    except ModuleNotFoundError as error:
        # It may have been raised while the tests were collected.
        if error.name and (error.name in linux_names.MODULES or error.name in gaps.compiled):
            gaps.note(error.name)
        raise
    except AssertionError as error:
        for name in gaps.doubted:
            gaps.note(name)
        if not error.args:
            error.args = (traceback.extract_tb(error.__traceback__)[-1].line,)
        raise
