"""Fills in what code that was written for CPython expects of the platform, and RustPython on WASI lacks."""

import asyncio
import os
import posix
import sys
import time
from collections.abc import Coroutine
from types import ModuleType
from typing import Any, NoReturn

# WASI has no call for these, so they would fail before the host could count them.
_CHANGES_A_FILE = "chmod chown fchmod fchown lchown mkfifo mknod removexattr setxattr symlink".split()

_make_folder = os.mkdir


def _write(*_arguments: object, **_named: object) -> NoReturn:
    _make_folder("/refused")
    raise AssertionError("the host allowed a write")


def _access(path: Any, mode: int, **_named: object) -> bool:
    return os.path.exists(path) and not mode & os.W_OK and (not mode & os.X_OK or os.path.isdir(path))


class _Sleeper:
    """There is no socket to wait on, so waiting for events is sleeping."""

    def select(self, timeout: float | None) -> list[object]:
        if timeout is None:
            raise RuntimeError("the event loop waits for something that cannot happen in the sandbox")
        time.sleep(timeout)
        return []


class _Loop(asyncio.BaseEventLoop):
    _selector = _Sleeper()

    def time(self) -> float:
        """Each turn of the loop asks, and the host would count that as the bundle's reading of the clock."""
        is_idle = not vars(self)["_scheduled"] and sys._getframe(1).f_code.co_name == "_run_once"
        return 0.0 if is_idle else time.monotonic()

    def _process_events(self, events: list[object]) -> None:
        pass

    def _write_to_self(self) -> None:
        pass


def run_coroutine(coroutine: Coroutine[Any, Any, object]) -> object:
    return asyncio.run(coroutine)


def install() -> None:
    for module in (os, posix):
        vars(module).update(dict.fromkeys(_CHANGES_A_FILE, _write), access=_access)
    sys.modules["__main__"] = ModuleType("__main__")
    asyncio.unix_events._UnixDefaultEventLoopPolicy._loop_factory = _Loop  # type: ignore[attr-defined]
    # asyncio.run looks at the handler of this signal. No signal is ever delivered.
    vars(sys.modules["signal"]).update(SIGINT=2, SIGTERM=15, getsignal=lambda number: None)
