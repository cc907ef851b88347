"""Threads. There is only one, so another runs to its end when it is started, and meets a gap if it has to wait."""

import _queue
import _thread
import _threading_local
import itertools
import queue
import threading
import time
from concurrent.futures import Future, thread
from typing import Any

from .. import gaps
from .tools import Correction, always, put

_MAIN = _thread.get_ident()
_identities = itertools.count(1)


class NeedsAnotherThread(BaseException):
    """Not an `Exception`, so that the caller does not carry on along its error path."""


@always(time, "sleep")
def _sleep(original: Correction, seconds: float, /) -> None:
    """On CPython the other threads would run meanwhile."""
    if seconds and _thread.get_ident() != _MAIN:
        raise gaps.meet("threading.Thread", NeedsAnotherThread())
    original(seconds)


def _check(blocking: object, timeout: float) -> None:
    if timeout != -1 and not (blocking and timeout >= 0):
        raise ValueError("a timeout must be non-negative, and is only for a call that blocks")


def _acquire(lock: Any, blocking: object = True, timeout: float = -1) -> bool:
    """RustPython's stand-in hands over a lock that is held, and so `Event.wait` would never time out."""
    _check(blocking, timeout)
    if not lock.locked_status:
        lock.locked_status = True
        return True
    if blocking and timeout == -1:
        raise gaps.meet("threading.Lock", NeedsAnotherThread())
    if blocking:
        time.sleep(timeout)
    return False


def _release(lock: Any, *_: object) -> None:
    if not lock.locked_status:
        raise RuntimeError("release unlocked lock")
    lock.locked_status = False


class RLock(threading._PyRLock):  # type: ignore[name-defined,misc]
    __module__ = "_thread"

    def acquire(self, blocking: object = True, timeout: float = -1) -> bool:
        _check(blocking, timeout)
        return bool(super().acquire(blocking, timeout))

    __enter__ = acquire


class SimpleQueue(queue._PySimpleQueue):  # type: ignore[name-defined,misc]
    __module__ = "_queue"

    def get(self, block: object = True, timeout: float | None = None) -> Any:
        return super().get(block, timeout if block else None)


def _run_as_another(original: Correction, /, *given: object, **named: object) -> Any:
    """The stand-in's `get_ident` gives this global."""
    outer = _thread.get_ident()
    put(_thread, "_MAIN_THREAD_IDENT", next(_identities))
    try:
        return original(*given, **named)
    finally:
        put(_thread, "_MAIN_THREAD_IDENT", outer)


def _submit(pool: Any, function: Any, /, *given: object, **named: object) -> Future[Any]:
    """Each task gets a thread of its own, since a worker would wait for the next."""
    if pool._shutdown:
        raise RuntimeError("cannot schedule new futures after shutdown")
    context, future = pool._create_worker_context(), Future[Any]()

    def work() -> None:
        try:
            context.initialize()
        except Exception:
            future.set_exception(thread.BrokenThreadPool("A thread initializer failed"))
        else:
            thread._WorkItem(future, (function, given, named)).run(context)

    threading.Thread(target=work).start()
    return future


always(_thread, "start_joinable_thread start_new_thread")(_run_as_another)
put(_thread.LockType, "acquire", _acquire)
put(_thread.LockType, "__enter__", _acquire)
put(_thread.LockType, "release", _release)
put(_thread.LockType, "__exit__", _release)
put(_thread, "_local", _threading_local.local)
vars(threading).update(
    _start_joinable_thread=_thread.start_joinable_thread, _CRLock=RLock, local=_threading_local.local
)
put((queue, _queue), "SimpleQueue", SimpleQueue)
put(thread.ThreadPoolExecutor, "submit", _submit)
