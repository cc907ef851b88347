"""Finds pinned files that hold tests and that the run never loaded."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Callable, Iterable

import probate_places as places
import probate_source as source
from probate_report import report

# The tests in such a folder are data, or someone else's.
FOREIGN = re.compile(
    r"(^|/)(\.[^/]*|_*(fixtures?|(test_?)?data|examples?|samples?|templates?|resources|docs?(_src)?|bench(marks?)?"
    r"|vendor(ed)?|third_?party|site-packages)_*|[^/]*\{\{[^/]*|build/lib[^/]*)/"
)
USUAL_NAME = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests)\.py$")
# A class that may inherit all of its tests.
HEIR = re.compile(r"^class +(Test\w*|\w+Tests?|\w+TestCase)\(\s*\w", re.MULTILINE)


def first_test(name: str, is_test: Callable[[str], bool]) -> int | None:
    path = os.path.join(places.ROOT, name)
    text = source.text_of(path)
    if not any(map(is_test, re.findall(r"\bdef +(\w+)", text))):
        heir = USUAL_NAME.search(name) and HEIR.search(text)
        return text.count("\n", 0, heir.start()) + 1 if heir and not source.is_used(heir[1]) else None
    for outer in source.tree_of(path).body:
        for node in outer.body if isinstance(outer, ast.ClassDef) else [outer]:
            if not isinstance(node, source.FUNCTIONS) or not is_test(node.name):
                continue
            if "fixture" in map(source.last_name, node.decorator_list):
                continue
            if USUAL_NAME.search(name) or source.asserts(node) and not source.is_used(vars(outer)["name"]):
                return node.lineno
    return None


def is_in_another_project(name: str, searched: Iterable[str]) -> bool:
    while name := os.path.dirname(name):
        if os.path.join(places.ROOT, name) in searched:
            break
        if any(os.path.join(name, manifest) in places.PINNED for manifest in places.MANIFESTS):
            return True
    return False


def search(searched: list[str], is_test: Callable[[str], bool], is_excused: Callable[[str], bool]) -> None:
    """In a folder that the runner was to search, such a file is a suspect. Elsewhere, the run was narrowed."""
    reached = report.files | set(places.imported_modules().values())
    is_narrowed = False
    for name in sorted(it for it in places.PINNED if it.endswith(".py") and "test" in it.lower()):
        path = os.path.join(places.ROOT, name)
        within = [folder for folder in searched if places.is_beneath(path, folder)]
        if is_narrowed and not within:
            continue
        if path in reached or os.path.realpath(path) in reached or is_excused(path):
            continue
        if FOREIGN.search(os.path.relpath(path, max(within, default=places.ROOT))):
            continue
        if line := first_test(name, is_test):
            if not within:
                is_narrowed = True
                report.once("narrowed", id=f"files with tests were left out, such as {name}")
            elif not is_in_another_project(name, searched):
                report.suspect("FILE_WITHOUT_TESTS", path, line, "")
