"""Tells a search which files a call looked for in a `$tree`, and did not find."""

import builtins
import io
import os
from typing import Any, NoReturn

from .corrections.tools import on_failure

# No traced source has so many comparisons.
_PLACE = (1 << 22) - 2


def report(operand_hook: str) -> None:
    """From now on, each is reported as a comparison of its path with `None`."""
    hook = getattr(builtins, operand_hook)

    def note(error: BaseException, _: object, /, *given: Any, **__: object) -> NoReturn:
        if isinstance(error, FileNotFoundError) and given and isinstance(given[0], str | os.PathLike):
            hook(_PLACE, os.fspath(given[0]))
            hook(_PLACE + 1, None)
        raise error

    on_failure(os, "listdir lstat scandir stat")(note)
    on_failure((io, builtins), "open")(note)
