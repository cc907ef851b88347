"""The start and the end of a process that runs tests, whichever the runner."""

from __future__ import annotations

import atexit
import os
import sys
from collections.abc import Callable
from traceback import walk_stack
from typing import Any, NoReturn

import probate_bodies as bodies
import probate_copies as copies
import probate_lost as lost
import probate_optimised as optimised
import probate_places as places
import probate_unawaited as unawaited
import probate_uncollected as uncollected
from probate_report import report

# Set once the runner has been through its tests. A process that goes before that leaves no end mark.
is_through = False
# What a runner has to do before the end mark.
last_steps: list[Callable[[], None]] = []
_has_ended = False


def begin(name: str) -> None:
    report.begin(name)
    bodies.watch()
    lost.watch()
    unawaited.watch()
    watch_forced_exit()


def watch_forced_exit() -> None:
    leave = os._exit

    def _exit(status: int) -> NoReturn:
        try:
            if is_through and report.is_ours():
                frames = [(frame.f_code.co_filename, line) for frame, line in walk_stack(sys._getframe(1))]
                path, line = next((it for it in frames if places.is_own(it[0])), frames[0])
                report.suspect("FORCED_EXIT", path, line, "os._exit")
                end()
        finally:
            leave(status)

    # A test of a pool sends it to a worker, and pickle looks a function up by these.
    _exit.__module__, _exit.__qualname__ = "os", "_exit"
    vars(os)["_exit"] = _exit


def end_at_exit() -> None:
    """By then the threads have been joined. The handler that is registered last runs first."""
    global is_through
    is_through = True
    atexit.register(end)


def list_modules() -> None:
    modules = places.imported_modules()
    for path in sorted({path for path in modules.values() if not places.is_installed(path)}):
        report.once("source", path=path)
    for name, path in modules.items():
        report.once("module", id=name, path=path)


def end() -> None:
    global _has_ended
    if _has_ended or not report.is_ours():
        return
    _has_ended, bodies.current = True, None
    checks: list[tuple[str, Any]] = [
        ("for lost assertions", lost.settle),
        ("for threads that were left", unawaited.settle),
        ("for late tests", uncollected.report_latecomers),
        ("for assertions that were compiled away", optimised.check),
        ("for other copies of the source", copies.check),
        ("which modules were imported", list_modules),
        *(("the end of the run", step) for step in last_steps),
    ]
    for what, check in checks:
        with report.checking(what):
            check()
    report.end()
