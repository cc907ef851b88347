"""Finds tests in a file that no runner can see: those that lose their name, and those inside another test."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable

import probate_source as source
from probate_report import report

DEFINITION = re.compile(r"^([ \t]*)(?:async +)?(def|class) +(\w+)", re.MULTILINE)
LONG_STRING = re.compile(r'""".*?"""' + r"|'''.*?'''", re.DOTALL)
LOOP = re.compile(r"^[ \t]*for .*:\n(?:.*\n){0,5}?[ \t]+(?:async +)?(?:def test|class )", re.MULTILINE)
# What these decorate is no test, or lives on without its name.
KEEPERS = {"overload", "fixture", "property", "register", "setter", "singledispatch"}


def is_worth_parsing(text: str, is_test: Callable[[str], bool]) -> bool:
    scopes: list[tuple[int, str, set[str]]] = [(-1, "", set())]
    for indent, kind, name in DEFINITION.findall(LONG_STRING.sub("", text)):
        while scopes[-1][0] >= len(indent):
            scopes.pop()
        _, outer, names = scopes[-1]
        if name in names and (kind == "class" or is_test(name)) or outer == "def" and is_test(name):
            return True
        names.add(name)
        scopes.append((len(indent), kind, set()))
    return bool(LOOP.search(text))


class Search:
    def __init__(self, path: str, is_test: Callable[[str], bool]) -> None:
        self.path, self.is_test = path, is_test

    def holds_tests(self, node: ast.stmt) -> bool:
        if isinstance(node, ast.ClassDef):
            inherits = any("Test" in name for name in [node.name, *map(source.last_name, node.bases)])
            return bool(node.bases) and inherits or any(map(self.holds_tests, node.body))
        if not isinstance(node, source.FUNCTIONS):
            return False
        return self.is_test(node.name) and not KEEPERS & set(map(source.last_name, node.decorator_list))

    def block(self, body: list[ast.stmt], repeats: bool = False) -> None:
        """Definitions in different branches are alternatives, so each block is looked at alone."""
        earlier: dict[str, int] = {}
        for index, node in enumerate(body):
            if not isinstance(node, (ast.ClassDef, *source.FUNCTIONS)):
                parts = [node, *getattr(node, "handlers", [])]
                for inner in (getattr(it, field, None) for it in parts for field in ("body", "orelse")):
                    self.block(inner or [], isinstance(node, ast.For))
                continue
            if node.name in earlier:
                heading = [*node.decorator_list, *getattr(node, "bases", [])]
                start = earlier.pop(node.name)
                self.replaced(body[start], node.name, [*body[start + 1 : index], *heading])
            if self.holds_tests(node):
                earlier[node.name] = index
                if repeats and not node.decorator_list:
                    self.replaced(node, node.name, [*body[index + 1 :]])
            if isinstance(node, ast.ClassDef):
                self.block(node.body)
            elif self.holds_tests(node):
                self.nested(node)

    def replaced(self, node: ast.stmt, name: str, meanwhile: list[ast.AST]) -> None:
        if not any(source.mentions(it, name) for it in meanwhile):
            report.suspect("SHADOWED_NAME", self.path, node.lineno, name)

    def nested(self, test: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        for node in test.body:
            if isinstance(node, source.FUNCTIONS) and self.is_test(node.name) and source.asserts(node):
                is_registered = any(not re.search("mark|skip", ast.dump(it)) for it in node.decorator_list)
                if not is_registered and not source.mentions(test, node.name):
                    report.suspect("NOT_COLLECTED", self.path, node.lineno, node.name)


def search(path: str, is_test: Callable[[str], bool]) -> None:
    if is_worth_parsing(source.text_of(path), is_test):
        Search(path, is_test).block(source.tree_of(path).body)
