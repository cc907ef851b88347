from collections.abc import Callable
from typing import NamedTuple


class Case(NamedTuple):
    #: The framework's own name for it.
    key: str
    path: str
    #: Empty where it stands for a whole file, which could not be collected.
    names: list[str]
    #: Gives `passed`, `skipped` or `xfailed`, or raises.
    run: Callable[[], str]


def settled(path: str, error: BaseException | None) -> Case:
    """A file that raised `error` as it was imported, or else asked to be skipped."""
    return Case(path, path, [], lambda: outcome([error] if error else [], {"skipped"}))


def outcome(errors: list[BaseException], endings: set[str]) -> str:
    """Of a test whose parts ended in these ways. It has passed only if none was left out."""
    if errors:
        raise errors[0]
    return next((it for it in ("skipped", "xfailed", "passed") if it in endings), "uncollected")
