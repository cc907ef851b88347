"""Says when `-O` or PYTHONOPTIMIZE really took a check away. The asserts that pytest rewrites survive it."""

from __future__ import annotations

import ast
import re
import sys

import probate_places as places
import probate_source as source
from probate_report import report


def first_lost(path: str, is_rewritten: bool) -> int | None:
    text = source.text_of(path)
    # At level 2 the docstrings go, and their examples with them.
    examples = (
        r"^\s*>>> " if sys.flags.optimize > 1 and path.endswith(".py") else r"^\s*(>>>|\.\.\.)\s+assert\b"
    )
    if "doctest" in sys.modules and (found := re.search(examples, text, re.MULTILINE)):
        return text.count("\n", 0, found.end()) + 1
    if is_rewritten or not path.endswith(".py") or "assert" not in text:
        return None
    return min(
        (it.lineno for it in ast.walk(source.tree_of(path)) if isinstance(it, ast.Assert)), default=None
    )


def check() -> None:
    if not sys.flags.optimize:
        return
    rewritten = dict.fromkeys(report.files, False)
    for name, path in places.imported_modules().items():
        if places.is_own(path) or path in rewritten:
            rewritten[path] = "@py_builtins" in vars(sys.modules[name])
    for path, is_rewritten in sorted(rewritten.items()):
        if not places.is_installed(path) and (line := first_lost(path, is_rewritten)):
            place = f"{places.relative(path)}:{line}"
            report.problem("ASSERTIONS_DISABLED", f"{place} was compiled away by -O or PYTHONOPTIMIZE")
