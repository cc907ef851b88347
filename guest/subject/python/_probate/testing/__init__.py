"""Collects a folder's tests in the place of the import, and runs one of them in each probe.

The tests share this interpreter with the bundle, so all of this is the subject's word.
"""

import os
import sys
import traceback
from importlib.machinery import ModuleSpec, PathFinder

from .. import gaps, launch, linux_names, scripts
from . import with_pytest, with_unittest
from .case import Case

_cases: dict[str, Case] = {}


class _BundleWins:
    """The folder may hold a copy of the code, and put that first on `sys.path`. It is the bundle's that is tested."""

    def __init__(self, root: str) -> None:
        self.root = root

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        is_open = path is None and name not in ("conftest", "tests")
        return PathFinder.find_spec(name, [self.root]) if is_open else None


def prepare(uses_pytest: bool, folder: str, files: list[str]) -> None:
    def collect(_module: str) -> None:
        sys.meta_path.insert(sys.meta_path.index(PathFinder), _BundleWins(sys.path[0]))
        # Tests look for their data from the top of the project.
        os.chdir(os.path.dirname(folder))
        sys.path.append(os.getcwd())
        for case in with_pytest.collect(folder) if uses_pytest else with_unittest.collect(files):
            key = ascii(case.key)
            _cases[f"{key} {len(_cases)}" if key in _cases else key] = case

    scripts.act_as_a_process()
    launch.load = collect


def names() -> list[list[str]]:
    """For each test: its key, its file, and then its class and its function."""
    return [[key, case.path, *case.names] for key, case in _cases.items()]


def run(key: str) -> str:
    """Says how a test ended, or raises what made it fail."""
    if key not in _cases:
        return "uncollected"
    try:
        return _cases[key].run()
    except ModuleNotFoundError as error:
        # It may have been raised while the tests were collected.
        if error.name and (error.name in linux_names.MODULES or error.name in gaps.compiled):
            gaps.note(error.name)
        raise
    except AssertionError as error:
        if not error.args:
            error.args = (traceback.extract_tb(error.__traceback__)[-1].line,)
        raise
