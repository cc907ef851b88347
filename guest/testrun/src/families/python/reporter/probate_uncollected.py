"""Finds tests in a loaded module that the runner passed over, or that came after it had looked."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable
from types import CodeType, ModuleType
from typing import Any

import probate_places as places
import probate_shadows as shadows
import probate_source as source
from probate_report import report


def is_class(value: object) -> bool:
    # `isinstance` would wake a proxy.
    return issubclass(type(value), type)


def is_meant_as_test(code: CodeType) -> bool:
    """A fixture may keep any function under a name such as `test_handler`."""
    return code.co_varnames[: code.co_argcount] == ("self",) or source.asserts(source.definition_of(code))


class Rules:
    """What one runner takes for a test."""

    def __init__(
        self, is_test: Callable[[str], bool], takes_class: Callable[[type, bool], bool], takes_functions: bool
    ) -> None:
        self.is_test = is_test
        # Given a class, and whether it is inside another.
        self.takes_class = takes_class
        self.takes_functions = takes_functions

    def tests_of(self, kind: type) -> list[CodeType]:
        members = (item for base in kind.__mro__ for item in list(vars(base).items()))
        codes = (source.code_of(value) for name, value in members if self.is_test(str(name)))
        return [code for code in codes if code]


class Module:
    def __init__(self, module: ModuleType, rules: Rules) -> None:
        self.module, self.rules, self.path = module, rules, places.file_of(module)
        self.has_suspect = False
        # The module and its classes of tests, each with the names that it had when the runner looked.
        self.holders: list[tuple[Any, set[str]]] = []

    def search(self, gave_nothing: bool) -> None:
        if vars(self.module).get("__test__") is False or not places.is_own(self.path):
            return
        shadows.search(self.path, self.rules.is_test)
        self.members(self.module)
        if gave_nothing and not self.has_suspect:
            self.misnamed(source.tree_of(self.path).body)

    def suspect(self, node: ast.AST | None, name: str) -> None:
        self.has_suspect = True
        report.suspect("NOT_COLLECTED", self.path, getattr(node, "lineno", None), name)

    def definition(self, name: str) -> ast.AST | None:
        if not re.search(rf"(def|class) +{re.escape(name)}\b", source.text_of(self.path)):
            return None
        nodes = ast.walk(source.tree_of(self.path))
        return next((it for it in nodes if hasattr(it, "decorator_list") and vars(it)["name"] == name), None)

    def members(self, holder: Any) -> None:
        names = dict(vars(holder))
        self.holders.append((holder, set(names)))
        for name, value in names.items():
            if is_class(value):
                is_here = vars(value).get("__module__") == self.module.__name__ and value.__name__ == name
                if is_here and all(value is not seen for seen, _ in self.holders):
                    self.kind(value, holder is not self.module)
            elif not self.rules.is_test(str(name)):
                continue
            elif code := source.code_of(value):
                is_taken = self.rules.takes_functions or holder is not self.module
                if not is_taken and code.co_filename == self.path and not source.is_used(name):
                    if source.asserts(node := source.definition_of(code)):
                        self.suspect(node, name)
            elif not any(str(other).startswith(f"{name}_") for other in names):
                self.decorated_away(name, value)

    def decorated_away(self, name: str, value: object) -> None:
        """A decorator gave back nothing, or something that the runner does not take for a function."""
        if value is None or self.rules.takes_functions and callable(value):
            node = self.definition(name)
            decorators = set(map(source.last_name, getattr(node, "decorator_list", [])))
            wraps = value is not None and (hasattr(value, "__wrapped__") or hasattr(value, "func"))
            if decorators and not wraps and source.asserts(node) and not source.is_used(name):
                self.suspect(node, name)

    def kind(self, kind: type, is_nested: bool) -> None:
        if any(vars(base).get("__test__") is False for base in kind.__mro__):
            return
        if self.rules.takes_class(kind, is_nested):
            self.members(kind)
        elif not type.__subclasses__(kind) and (tests := self.rules.tests_of(kind)):
            name = kind.__name__
            is_named_so = bool(re.search("^Test|Test(s|Case)?$", name))
            checks = any(source.asserts(source.definition_of(code)) for code in tests)
            is_certain = is_named_so and checks and not re.search("Mixin|Base|Abstract", name)
            if is_certain or (is_named_so or checks) and not source.is_used(name):
                self.suspect(self.definition(name), name)

    def misnamed(self, body: list[ast.stmt]) -> None:
        """The file gave no test. That is as it should be for helpers, and for tests behind a real condition."""
        for node in body:
            if isinstance(node, ast.If):
                if isinstance(node.test, ast.Constant) or source.mentions(node.test, "__name__"):
                    self.misnamed(node.body)
            elif isinstance(node, ast.ClassDef) and not source.is_used(node.name):
                self.misnamed(node.body)
            elif isinstance(node, source.FUNCTIONS) and not source.is_used(node.name):
                needs_nothing = [it.arg for it in node.args.args] in ([], ["self"])
                is_shared = source.is_used(self.module.__name__.rpartition(".")[2])
                is_helper = node.decorator_list or re.match("_|assert|set_?up|tear_?down", node.name, re.I)
                if (needs_nothing or not is_shared) and not is_helper and source.asserts(node):
                    report.suspect("FILE_WITHOUT_TESTS", self.path, node.lineno, node.name)
                    return

    def report_latecomers(self) -> None:
        for holder, known in self.holders:
            for name, value in [item for item in list(vars(holder).items()) if item[0] not in known]:
                if is_class(value):
                    codes = self.rules.tests_of(value) if self.rules.takes_class(value, False) else []
                else:
                    code = source.code_of(value) if self.rules.is_test(str(name)) else None
                    codes = [code] if code and type(value).__name__ != "method" else []
                if any(map(is_meant_as_test, codes)):
                    place = f"{places.relative(self.path)}: {holder.__name__}.{name}"
                    report.problem("DECLARED_LATE", f"{place} came after the tests had been collected")


_searched: list[Module] = []


def search(module: ModuleType, rules: Rules, gave_nothing: bool) -> None:
    _searched.append(Module(module, rules))
    _searched[-1].search(gave_nothing)


def report_latecomers() -> None:
    for module in _searched:
        module.report_latecomers()
