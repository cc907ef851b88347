"""The subject's Python. All of it is imported once, at build time, and so costs a run nothing until it is used.

| Module | Job |
| --- | --- |
| `driver` | what the subject's Rust code calls |
| `importer`, `placeholders` | importing from the bundle, and standing in for what it lacks |
| `launch` | how the suite's module is started, and what its set-up leaves |
| `scripts`, `standard_streams` | running a module or an entry point as a process |
| `mutants` | swapping a function's code |
| `testing`, `scratch` | running a folder's own tests, and a temporary folder in memory |
| `objects` | taking apart what a call gave |
| `gaps`, `linux_names` | noting when bundle code needs what CPython on Linux has and the subject lacks |
| `attempts` | noting processes, sockets, and reads of the environment and the platform |
| `corrections`, `expat`, `tokenizer` | making RustPython answer as CPython 3.14 does |
| `worlds` | for a search: the bundle's patterns, and other platforms, variables and seeds |
| `line_count`, `missing_files` | for a search: whose cost it is, and the files that a call looked for in vain |
| `portraits`, `effects` | for a search: what an ordinary object holds, and what a call left in its arguments |
| `platform`, `preload` | what WASI lacks, and the standard modules that are in the snapshot |
"""

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

from _probate_native import sources


class _Sources:
    """Imports this package from the text that the build handed over."""

    @classmethod
    def find_spec(cls, name: str, *_: object) -> ModuleSpec | None:
        stem = name.replace(".", "/")
        for path in (f"{stem}.py", f"{stem}/__init__.py"):
            if path in sources:
                return ModuleSpec(name, cls, origin=path, is_package=path != f"{stem}.py")  # type: ignore[arg-type]
        return None

    @staticmethod
    def create_module(spec: ModuleSpec) -> None:
        return None

    @staticmethod
    def exec_module(module: ModuleType) -> None:
        assert module.__spec__ and module.__spec__.origin
        path = module.__spec__.origin
        exec(compile(sources.pop(path), f"<source> {path}", "exec"), vars(module))


__path__ = []
sys.meta_path.insert(0, _Sources)
# The corrections come first, before any module takes a reference to a function that they replace.
__import__("_probate.corrections")
for _name in ("line_count", "missing_files", "portraits", "scratch", "scripts", "testing"):
    __import__(f"_probate.{_name}")
__import__("_probate.driver")
__import__("_probate.effects")
sys.meta_path.remove(_Sources)
