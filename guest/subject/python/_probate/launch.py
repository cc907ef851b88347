"""How the suite's module is started, and what its set-up leaves for the probes."""

import gc
import importlib
from collections.abc import Callable
from types import SimpleNamespace

#: Takes the module's name. Scripts and tests put their own in its place.
load: Callable[[str], object] = importlib.import_module
#: Files that each probe runs anew, so that swapping a function in an imported copy would change nothing.
run_anew: set[str] = set()
#: The results of the set-up's steps, by name.
kept = SimpleNamespace()


def keep(**results: object) -> None:
    vars(kept).update(results)
    # Otherwise every probe would pay for the collection that the set-up has almost earned.
    gc.collect(0)
