"""What a search needs beside its batches: the patterns that a bundle has compiled, and other surroundings for it."""

import gc
import os
import platform
import random
import re
import sys
from types import ModuleType, SimpleNamespace
from typing import Any

from . import frames

# sys.platform: os.name, platform.system(), platform.machine()
_PLATFORMS = {
    "linux": ("posix", "Linux", "x86_64"),
    "darwin": ("posix", "Darwin", "arm64"),
    "win32": ("nt", "Windows", "AMD64"),
}
_USUAL_VARIABLES = "CI HOME LOGNAME PATH PWD SHELL TERM USER".split()
_MAX_PATTERNS = 256


def patterns() -> list[tuple[str, int]]:
    """Those that the bundle's modules and classes hold, and those that `re` has cached since the snapshot."""
    found = [it for it in vars(re)["_cache"].values() if id(it) not in _in_the_snapshot]
    for module in list(sys.modules.values()):
        if str(vars(module).get("__file__")).startswith("/bundle/"):
            for value in list(vars(module).values()):
                held = [value]
                for _ in range(2):
                    held += gc.get_referents(*[it for it in held[:64] if _is_a_holder(it)])[:512]
                found += [it for it in held if type(it) is re.Pattern]
    texts = [(it.pattern, int(it.flags)) for it in dict.fromkeys(found)][:_MAX_PATTERNS]
    return [(text if isinstance(text, str) else text.decode("latin-1"), flags) for text, flags in texts]


def _is_a_holder(value: object) -> bool:
    return not isinstance(value, ModuleType | str | bytes | int)


def _show_the_bundle(module: ModuleType, name: str, value: object) -> None:
    """Standard modules go on seeing the truth, on which they depend."""
    real = getattr(module, name)

    def read(_: object) -> object:
        caller = frames.nearest_caller()
        return value if caller and frames.is_of_bundle(caller) else real

    module.__class__ = type("module", (type(module),), {name: property(read)})


def pretend_platform(name: str) -> None:
    os_name, system, machine = _PLATFORMS[name]
    _show_the_bundle(sys, "platform", name)
    _show_the_bundle(sys, "maxsize", 2**63 - 1)
    _show_the_bundle(sys, "executable", "/usr/bin/python3")
    _show_the_bundle(sys, "version", "3.14.0 (main) [GCC 14.2.0]")
    _show_the_bundle(sys, "implementation", SimpleNamespace(**vars(sys.implementation) | {"name": "cpython"}))
    _show_the_bundle(os, "name", os_name)
    answers = {"system": system, "machine": machine, "processor": machine, "node": "host"}
    answers |= {"platform": f"{system}-{machine}", "python_implementation": "CPython"}
    for function, answer in answers.items():
        setattr(platform, function, lambda *_, answer=answer, **__: answer)


def pretend_environment(value: str) -> None:
    """Whatever variable the bundle asks for is set, since it may work out the name as it runs."""
    environ: Any = os.environ

    class Everything(dict[object, object]):
        def __missing__(self, key: object) -> object:
            reader = next((it for it in frames.callers() if not _only_passes_on(it.f_globals)), None)
            if reader and frames.is_of_bundle(reader):
                return environ.encodevalue(value)
            raise KeyError(key)

    environ._data = Everything({environ.encodekey(it): environ.encodevalue(value) for it in _USUAL_VARIABLES})


def _only_passes_on(names: dict[str, Any]) -> bool:
    return names.get("__name__") in ("os", "_collections_abc", "collections.abc")


def pretend_seed(seed: int) -> None:
    random.seed(seed)


_in_the_snapshot: dict[int, object] = {}


def install() -> None:
    _in_the_snapshot.update({id(it): it for it in vars(re)["_cache"].values()})
