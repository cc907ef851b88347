"""Questions about the project's source. Parsing is slow, so callers first rule out what they can."""

from __future__ import annotations

import ast
import re
import tokenize
import warnings
from functools import lru_cache
from types import CodeType

import probate_places as places

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
CHECKS = re.compile(r"_?assert|(fail|raises)$|fail(If|Unless)")


@lru_cache(maxsize=None)
def text_of(path: str) -> str:
    try:
        with tokenize.open(path) as file:
            return file.read()
    except (OSError, SyntaxError, ValueError):
        return ""


@lru_cache(maxsize=None)
def tree_of(path: str) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return ast.parse(text_of(path))
        except (SyntaxError, ValueError, RecursionError):
            return ast.parse("")


def last_name(node: ast.AST) -> str:
    """`c`, for `c`, `a.b.c` and `a.b.c(d)`."""
    if isinstance(node, ast.Call):
        return last_name(node.func)
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def is_check(node: ast.AST) -> bool:
    if isinstance(node, ast.Raise):
        return last_name(node.exc or node) == "AssertionError"
    return isinstance(node, ast.Assert) or isinstance(node, ast.Call) and bool(CHECKS.match(last_name(node)))


def asserts(node: ast.AST | None, after: int = 0) -> bool:
    """Whether it checks anything, below the line `after`."""
    return node is not None and any(
        is_check(part) and getattr(part, "lineno", 0) > after for part in ast.walk(node)
    )


def mentions(node: ast.AST, name: str) -> bool:
    return any(
        isinstance(part, ast.Name) and part.id in (name, "locals", "globals") for part in ast.walk(node)
    )


@lru_cache(maxsize=None)
def _functions(path: str) -> dict[int, ast.AST]:
    nodes = list(ast.walk(tree_of(path)))
    found: dict[int, ast.AST] = {node.lineno: node for node in nodes if isinstance(node, ast.Lambda)}
    for node in nodes:
        if isinstance(node, FUNCTIONS):
            found[min([node.lineno, *(it.lineno for it in node.decorator_list)])] = node
    return found


def definition_of(code: CodeType | None) -> ast.AST | None:
    return _functions(code.co_filename).get(code.co_firstlineno) if code else None


def code_of(function: object) -> CodeType | None:
    """That of the function beneath any decorators that say what they wrap."""
    for _ in range(50):
        if type(function).__name__ not in ("function", "method", "staticmethod", "classmethod"):
            return None
        inner = getattr(function, "__func__", None) or getattr(function, "__wrapped__", None)
        if inner is None:
            break
        function = inner
    return getattr(function, "__code__", None)


@lru_cache(maxsize=None)
def _used_names() -> frozenset[str]:
    names = (name for name in places.PINNED if name.endswith(".py") and "test" in name.lower())
    texts = (text_of(f"{places.ROOT}/{name}").split("\nif __name__")[0] for name in names)
    word = re.compile(r"#.*|\b(?:def|class)\s+\w+|(\w+)")
    return frozenset(name for text in texts for name in word.findall(text))


def is_used(name: str) -> bool:
    """Whether any file among the tests has the name, other than to define it or when it is run as a script."""
    return name in _used_names()
