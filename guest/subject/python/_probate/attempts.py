"""Notes what bundle code tries that never reaches the host: processes, sockets, the environment and the platform.

The code then gets the answer or the error that it would have got anyway. It shares this interpreter, and could go
round all of this, so the judge takes these notes as the subject's word.
"""

import _imp
import _socket
import asyncio
import functools
import linecache
import os
import platform
import posix
import socket
import subprocess
import sys
import sysconfig
from collections.abc import Callable
from importlib.machinery import FrozenImporter
from pathlib import PurePath
from types import FrameType, ModuleType
from typing import Any

from . import frames
from .corrections.tools import Correction, always, put

_MAX_DETAILS = 32
_MAX_DETAIL_LENGTH = 200

# The subject has none of these, so looking one up is as far as an attempt gets.
_STARTS_A_PROGRAM = """execv execve posix_spawn posix_spawnp spawnl spawnle spawnlp spawnlpe spawnv spawnve spawnvp
    spawnvpe system""".split()
# Healthy code asks `hasattr` about these, so they count only in code that also spells them as an attribute.
_FORKS_OR_SIGNALS = ["fork", "forkpty", "kill", "killpg"]
_DESCRIBES_THE_PLATFORM = """architecture freedesktop_os_release libc_ver mac_ver machine node platform processor
    python_build python_compiler python_implementation release system uname version win32_ver""".split()
# In modules that the snapshot does not hold: a class, its method, and the kind. Each fails before the usual place.
_LATE = {
    "multiprocessing.process": ("BaseProcess", "start", "process"),
    "urllib.request": ("UnknownHandler", "unknown_open", "socket"),
}

_counts: dict[tuple[str, str], int] = {}
#: The packages of a test framework, whose own reads are not the bundle's.
framework: set[str] = set()


def take() -> list[str]:
    """Each is a kind, a count and what was tried, with spaces between."""
    if not _counts:
        return []
    taken = [f"{kind} {count} {detail}" for (kind, detail), count in _counts.items()]
    _counts.clear()
    return taken


def _is_for_the_framework() -> bool:
    reader = next((it for it in frames.callers() if frames.is_of_bundle(it)), None)
    return reader is not None and str(reader.f_globals.get("__name__")).partition(".")[0] in framework


def _note(kind: str, detail: str) -> None:
    if framework and kind in ("environment", "platform") and _is_for_the_framework():
        return
    key = kind, detail[:_MAX_DETAIL_LENGTH]
    if key not in _counts and len(_counts) >= _MAX_DETAILS:
        key = kind, "..."
    _counts[key] = _counts.get(key, 0) + 1


def _shown(value: Any, depth: int = 2) -> str:
    """It runs no code of the bundle's, as `repr` might."""
    cls = type(value)
    if cls is str or cls is bytes:
        return ascii(value[:_MAX_DETAIL_LENGTH])
    if cls is int and abs(value) < 1 << 64:
        return str(value)
    if (cls is list or cls is tuple) and depth:
        return "[" + ", ".join(_shown(item, depth - 1) for item in value[:8]) + "]"
    return ascii(str(value)) if issubclass(cls, PurePath) and cls.__module__ == "pathlib" else "..."


def _is_for_the_bundle() -> bool:
    """Not where a standard module reads something as it is imported, or where only the driver is above it."""
    for frame in frames.callers():
        if frames.is_of_bundle(frame):
            return True
        if frame.f_code.co_name == "<module>":
            return False
    return False


def _watch_method(cls: Any, name: str, note: Callable[..., None]) -> None:
    original = getattr(cls, name)

    @functools.wraps(original)
    def method(self: object, /, *given: object, **named: object) -> Any:
        note(*given, *named.values())
        return original(self, *given, **named)

    put(cls, name, method)


def _noter(kind: str, label: str) -> Callable[..., None]:
    def note(*given: object) -> None:
        _note(kind, f"{label}({_shown(given[0])})" if given else label)

    return note


def _watch_functions(holders: Any, names: list[str], note: Callable[..., None]) -> None:
    def watcher(name: str) -> Correction:
        def call(original: Correction, /, *given: object, **named: object) -> Any:
            note(name, *given)
            return original(*given, **named)

        return call

    for name in names:
        always(holders, name)(watcher(name))


def _watch_attributes(module: ModuleType, hidden: list[str], withheld: set[str]) -> None:
    """Takes `hidden` out of the module's dict, so that each read comes here."""
    namespace, label = vars(module), module.__name__
    values = {name: namespace.pop(name) for name in hidden}
    earlier = namespace["__getattr__"]
    # A frozen module's code has the module's name for a file name. This keeps `pathlib` quick.
    standard = frozenset(sys.modules)

    def is_of_bundle(frame: FrameType | None) -> bool:
        return frame is not None and frame.f_code.co_filename not in standard and frames.is_of_bundle(frame)

    def __getattr__(name: str) -> Any:
        if name in values:
            if is_of_bundle(sys._getframe().f_back):
                _note("platform", f"{label}.{name}")
            return values[name]
        if name in withheld and (caller := sys._getframe().f_back) and is_of_bundle(caller):
            if name not in _FORKS_OR_SIGNALS or name in caller.f_code.co_names:
                _note("process", f"{label}.{name}")
        return earlier(name)

    namespace.update(__getattr__=__getattr__, __dir__=lambda: list(namespace | values))


def _note_a_variable(*given: object) -> None:
    if _is_for_the_bundle():
        _note("environment", f"os.environ[{_shown(given[0])}]" if given else "os.environ")


def _note_the_platform(module: str) -> Callable[..., None]:
    def note(name: str, *_: object) -> None:
        caller = frames.nearest_caller()
        if caller and frames.is_of_bundle(caller):
            _note("platform", f"{module}.{name}()")

    return note


def _watch_late(name: str) -> None:
    if name in _LATE:
        cls, method, kind = _LATE[name]
        _watch_method(getattr(sys.modules[name], cls), method, lambda *_: _note(kind, name))


def _watch_processes() -> None:
    _watch_method(subprocess.Popen, "__init__", _noter("process", "subprocess.Popen"))
    for name in ("subprocess_exec", "subprocess_shell"):
        _watch_method(asyncio.BaseEventLoop, name, lambda *given: _noter("process", "asyncio")(*given[1:]))
    # Every other `exec` function that the subject has ends in one of these.
    _watch_functions(
        os, ["execl", "execle", "_execvpe"], lambda _, *given: _noter("process", "os.exec")(*given)
    )


def _watch_sockets() -> None:
    def note(name: str, *given: object) -> None:
        _noter("socket", f"socket.{name}")(*given)

    _watch_method(socket.socket, "__init__", lambda *_: note("socket"))
    _watch_functions(_socket.socket, ["bind", "connect"], lambda name, *given: note(name, *given[1:]))
    _watch_functions(_socket, ["getaddrinfo"], note)
    _watch_functions((socket, _socket), ["gethostbyname"], note)


def install() -> None:
    _watch_processes()
    _watch_sockets()
    for name in ("__getitem__", "__iter__", "__len__", "__repr__"):
        _watch_method(type(os.environ), name, _note_a_variable)
    # Each new event loop would look a variable up.
    put(asyncio.coroutines, "_is_debug_mode", lambda: False)
    _watch_functions(platform, _DESCRIBES_THE_PLATFORM, _note_the_platform("platform"))
    _watch_functions(sysconfig, ["get_platform"], _note_the_platform("sysconfig"))
    _watch_functions((socket, _socket), ["gethostname"], _note_the_platform("socket"))
    withheld = {*_STARTS_A_PROGRAM, *_FORKS_OR_SIGNALS}
    _watch_attributes(sys, ["implementation", "platform", "version"], set())
    _watch_attributes(os, ["name"], withheld)
    _watch_attributes(posix, [], withheld)

    run_frozen = FrozenImporter.exec_module

    def run_and_watch(module: ModuleType) -> None:
        run_frozen(module)
        _watch_late(module.__name__)

    FrozenImporter.exec_module = staticmethod(run_and_watch)  # type: ignore[method-assign]
    for name in _LATE.keys() & sys.modules.keys():
        _watch_late(name)

    # A traceback would look for the source of these, and the host would count a path outside the bundle.
    lacks_source = vars(linecache)["_source_unavailable"]
    vars(linecache)["_source_unavailable"] = lambda path: (
        lacks_source(path) or path.startswith("<source>") or _imp.is_frozen(path.removesuffix(".__init__"))
    )
