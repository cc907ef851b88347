import inspect
import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NamedTuple

from .. import gaps, placeholders

#: The gaps that were met before the file that is now being collected, and at last all of them.
met_in_collecting: list[str] = []
# How many uses of placeholders came before that file.
_earlier_uses = 0


class Case(NamedTuple):
    #: The framework's own name for it.
    key: str
    path: str
    #: Empty where it stands for a whole file, which could not be collected.
    names: list[str]
    #: Takes other tests to run first. Gives `passed`, `skipped` or `xfailed` for this one, or raises.
    run: Callable[[list[Any]], str]
    #: The framework's object, if it is to be run.
    test: object = None


def stop_the_stopwatches() -> None:
    """A framework times each test, and the host would count that as the bundle reading the clock."""
    if module := sys.modules.get("unittest.case"):
        vars(module).update(time=SimpleNamespace(perf_counter=float))
    if module := sys.modules.get("_pytest.timing"):
        vars(module).update(time=float, perf_counter=float)


def never_runs(test: Any) -> bool:
    """`unittest` calls a coroutine or a generator function, does nothing with the result, and calls that a pass."""
    plain = getattr(sys.modules.get("unittest"), "TestCase", None)
    if not plain or not isinstance(test, plain):
        return False
    method = getattr(test, test._testMethodName, None)
    is_lazy = inspect.isgeneratorfunction(method) or inspect.isasyncgenfunction(method)
    is_usual = all(getattr(type(test), it) is getattr(plain, it) for it in ("run", "_callTestMethod"))
    return is_usual and (is_lazy or inspect.iscoroutinefunction(method))


def begin_a_file() -> None:
    global _earlier_uses
    met_in_collecting.extend(gaps.take())
    _earlier_uses = len(placeholders.used)


def end_collecting() -> None:
    met_in_collecting.extend(gaps.take())
    for name in met_in_collecting:
        gaps.note(name)


def settled(path: str, error: BaseException | None) -> Case:
    """A file that raised `error` as it was imported, or else asked to be skipped."""
    met = gaps.take()
    met_in_collecting.extend(met)
    # Left there, it would stop the tests of every other file.
    used, placeholders.used[_earlier_uses:] = placeholders.used[_earlier_uses:], []

    def run(_: object) -> str:
        placeholders.used.extend(used)
        for name in met:
            gaps.note(name)
        return outcome([error] if error else [], {"skipped"})

    return Case(path, path, [], run)


def outcome(errors: list[BaseException], endings: set[str]) -> str:
    """Of a test whose parts ended in these ways. It has passed only if none was left out."""
    if errors:
        raise errors[0]
    return next((it for it in ("skipped", "xfailed", "passed") if it in endings), "uncollected")
