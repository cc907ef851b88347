"""Sees work that nothing waited for: a dropped coroutine, or a task or a thread that had checks ahead of it."""

from __future__ import annotations

import re
import sys
import threading
import warnings
from traceback import walk_stack
from types import FrameType
from typing import Any

import probate_bodies as bodies
import probate_places as places
import probate_source as source
from probate_imports import after_import
from probate_report import report


def is_expected(frame: FrameType | None) -> bool:
    """Whether the coroutine was dropped by a test of that very warning."""
    for caller, _ in walk_stack(frame) if frame else []:
        path = caller.f_code.co_filename
        if path in report.files and (node := source.definition_of(caller.f_code)):
            lines = source.text_of(path).split("\n")[
                caller.f_code.co_firstlineno - 1 : vars(node)["end_lineno"]
            ]
            if re.search(r"(?i)warns\w*\(\s*RuntimeWarning", "\n".join(lines)):
                return True
    return False


def dropped(coroutine: Any, frame: FrameType | None) -> None:
    code, body = coroutine.cr_code, bodies.current
    if (
        body
        and code.co_name == body.name
        and (code.co_filename == body.path or code.co_filename in report.files)
    ):
        body.never_ran("a coroutine")
    elif is_expected(frame):
        return
    elif frame and frame.f_code.co_filename in report.files and places.is_own(frame.f_code.co_filename):
        report.suspect("MISSING_AWAIT", frame.f_code.co_filename, frame.f_lineno, coroutine.__qualname__)
    elif places.is_own(code.co_filename):
        report.suspect("MISSING_AWAIT", code.co_filename, code.co_firstlineno, coroutine.__qualname__)


def watch_coroutines() -> None:
    """Python calls this function whatever the filters of warnings say."""
    warn = vars(warnings)["_warn_unawaited_coroutine"]

    def _warn_unawaited_coroutine(coroutine: Any) -> None:
        with report.checking("a coroutine"):
            dropped(coroutine, sys._getframe().f_back)
        if coroutine.cr_origin is not None:
            warn(coroutine)
        else:
            message = f"coroutine '{coroutine.__qualname__}' was never awaited"
            warnings.warn(message, RuntimeWarning, stacklevel=2, source=coroutine)

    vars(warnings)["_warn_unawaited_coroutine"] = _warn_unawaited_coroutine


def cut_short(frame: FrameType | None, suspicion: str) -> None:
    if frame and frame.f_code.co_filename in report.files:
        if source.asserts(source.definition_of(frame.f_code), after=frame.f_lineno):
            report.suspect(suspicion, frame.f_code.co_filename, frame.f_lineno, frame.f_code.co_name)


def watch_tasks(module: Any) -> None:
    cancel = module._cancel_all_tasks

    def _cancel_all_tasks(loop: object) -> None:
        with report.checking("the tasks that were left"):
            for task in module.tasks.all_tasks(loop):
                cut_short(getattr(task.get_coro(), "cr_frame", None), "MISSING_AWAIT")
        cancel(loop)

    module._cancel_all_tasks = _cancel_all_tasks


def watch() -> None:
    watch_coroutines()
    after_import("asyncio.runners", watch_tasks)


def settle() -> None:
    """A daemon thread dies with the process."""
    frames = sys._current_frames()
    for thread in threading.enumerate():
        if thread.daemon and thread.ident in frames and thread is not threading.current_thread():
            for frame, _ in walk_stack(frames[thread.ident]):
                cut_short(frame, "FORCED_EXIT")
