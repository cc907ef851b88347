"""Runs a child's program as if in a new interpreter, and then gives the test its own state back.

The child has only the standard modules that were there before any test was collected, with their globals as they were
then, so that a mock does not reach it. What such a global holds is shared, but for what is named here.
"""

import asyncio
import atexit
import builtins
import contextvars
import importlib.util
import io
import locale
import logging
import os
import random
import sys
import tempfile
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, chdir, contextmanager, suppress
from functools import partial
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import ModuleType
from typing import Any, NoReturn

from ... import frames, gaps, importer, scripts
from ...corrections.tools import Correction, always
from ...standard_streams import Streams
from ..case import met_in_collecting
from .command import Command, lacking

# As they were at the start: the modules, each one's globals with a copy, and the lists that tests add to.
_modules: dict[str, ModuleType] = {}
_globals: list[tuple[dict[str, Any], dict[str, Any]]] = []
_lists: dict[str, list[Any]] = {}


class _ExitsAtOnce(BaseException):
    """`os._exit`."""


class _CannotStart(Exception):
    """With the interpreter's words, and its exit code."""


def remember_the_start() -> None:
    _modules.update({name: it for name, it in sys.modules.items() if name != "__main__"})
    for name, module in _modules.items():
        if isinstance(module, ModuleType) and not name.startswith("_probate"):
            _globals.append((vars(module), dict(vars(module))))
    _lists.update(path=sys.path[:], meta_path=sys.meta_path[:], filters=list(warnings.filters))


def _restore(pairs: list[tuple[dict[str, Any], dict[str, Any]]]) -> None:
    for names, copy in pairs:
        names.update(copy)
        if len(names) > len(copy):
            for added in names.keys() - copy.keys():
                del names[added]


@contextmanager
def _own_modules() -> Iterator[None]:
    first = [*_globals, (sys.modules, _modules)]
    held = [(names, dict(names)) for names, _ in first]
    _restore(first)
    try:
        yield
    finally:
        _restore(held)


def _swap(stack: ExitStack, read: Callable[[], Any], write: Callable[[Any], object], value: object) -> None:
    stack.callback(write, read())
    write(value)


def _set(stack: ExitStack, holder: object, name: str, value: object) -> None:
    _swap(stack, lambda: getattr(holder, name), lambda it: setattr(holder, name, it), value)


def _sleep(seconds: float) -> None:
    """Its parent would go on meanwhile, and might stop it."""
    if seconds:
        raise lacking()


@frames.of_the_import_system
def _import(loader: SourceFileLoader, module: ModuleType) -> None:
    """An import may do without something, as it did when the tests were collected. The record tells of that."""
    before = gaps.take()
    try:
        importer.exec_module(loader, module)
        if module.__name__ != "__main__":
            before += [it for it in gaps.take() if it not in met_in_collecting]
    finally:
        for name in before:
            gaps.note(name)


def _open_in_ascii(
    original: Correction,
    /,
    file: Any,
    mode: str = "r",
    buffering: int = -1,
    encoding: str | None = None,
    *given: Any,
    **named: Any,
) -> Any:
    is_the_locales = "b" not in mode and encoding in (None, "locale")
    return original(file, mode, buffering, "ascii" if is_the_locales else encoding, *given, **named)


def _begin(stack: ExitStack, command: Command, at_exit: list[partial[object]]) -> None:
    """What is set in a module's globals is undone by `_own_modules`."""

    def register(function: Callable[..., object], /, *given: object, **named: object) -> object:
        at_exit.append(partial(function, *given, **named))
        return function

    def unregister(function: object) -> None:
        at_exit[:] = [it for it in at_exit if it.func != function]

    encode = vars(os.environ)["encodekey"]
    _set(stack, os.environ, "_data", {encode(name): encode(it) for name, it in command.variables.items()})
    stack.enter_context(warnings.catch_warnings())
    vars(warnings)["filters"][:] = _lists["filters"]
    vars(warnings)["_processoptions"](command.warnings)
    sys.warnoptions = command.warnings
    _swap(stack, sys.getrecursionlimit, sys.setrecursionlimit, sys.getrecursionlimit())
    _swap(stack, sys.get_int_max_str_digits, sys.set_int_max_str_digits, sys.int_info.default_max_str_digits)
    if loop := asyncio._get_running_loop():
        swap_task = vars(asyncio.tasks)["_swap_current_task"]
        stack.callback(swap_task, loop, swap_task(loop, None))
    _swap(stack, asyncio._get_running_loop, asyncio._set_running_loop, None)
    _swap(stack, random.getstate, random.setstate, random.Random().getstate())
    if tempfile.tempdir and os.path.isdir(folder := command.variables.get("TMPDIR", "")):
        tempfile.tempdir = os.path.abspath(folder)
    vars(logging)["_handlerList"] = handlers = list[Any]()
    register(logging.shutdown, handlers)
    logging.root = logging.RootLogger(logging.WARNING)
    _set(stack, logging.Logger, "root", logging.root)
    _set(stack, logging.Logger, "manager", logging.Manager(logging.root))
    _set(stack, SourceFileLoader, "exec_module", _import)
    vars(atexit).update(register=register, unregister=unregister)
    vars(time).update(sleep=_sleep)
    if command.encoding == "ascii":
        always((builtins, io), "open")(_open_in_ascii)
        vars(io).update(text_encoding=lambda encoding, *_: encoding or "locale")
        vars(locale).update(
            dict.fromkeys(["getencoding", "getpreferredencoding"], lambda *_: "ANSI_X3.4-1968")
        )
    # The bundle stands for what is installed, which `-S` hides.
    installed = [] if "S" in command.flags else _lists["path"]
    sys.path = [*map(os.path.abspath, command.path), *installed]
    sys.meta_path = [it for it in _lists["meta_path"] if installed or not hasattr(it, "root")]


def _find_module(name: str) -> ModuleSpec:
    try:
        return scripts.find_main(name)
    except ImportError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        raise _CannotStart(f"No module named {name}", 1) from None


def _run_program(command: Command) -> None:
    program, *arguments = command.words
    sys.modules["__main__"] = main = ModuleType("__main__")
    path = os.path.abspath(program) if not command.kind else ""
    if path and os.path.isdir(path):
        main.__package__ = ""
        sys.path.insert(0, path)
        path += "/__main__.py"
    elif not command.has_safe_path:
        sys.path.insert(0, {"c": "", "m": command.folder, "": os.path.dirname(path)}[command.kind])
    sys.argv = [f"-{command.kind}" if command.kind else program, *arguments]
    if command.kind == "c":
        exec(compile(program, "<string>", "exec"), vars(main))
    elif command.kind == "m":
        spec = _find_module(program)
        sys.argv[0] = str(spec.origin)
        scripts.run_as_main(spec)
    elif os.path.isfile(path):
        main.__file__ = path
        SourceFileLoader("__main__", path).exec_module(main)
    else:
        raise _CannotStart(f"can't open file {path!r}: [Errno 2] No such file or directory", 2)


def _exit_code(run: Callable[[], object]) -> int:
    try:
        run()
    except SystemExit as exit:
        return scripts.exit_code(exit.code)
    except _CannotStart as error:
        print(f"{sys.executable}: {error.args[0]}", file=sys.stderr)
        return int(error.args[1])
    except _ExitsAtOnce:
        raise
    except BaseException as error:
        trace = error.__traceback__
        while trace and trace.tb_frame.f_code.co_filename.startswith("<source>"):
            trace = trace.tb_next
        is_usual = sys.excepthook is sys.__excepthook__
        (traceback.print_exception if is_usual else sys.excepthook)(type(error), error, trace)
        return -2 if isinstance(error, KeyboardInterrupt) else 1
    return 0


def _flush_files() -> None:
    """As an interpreter does when it lets go of its modules."""
    for name in sys.modules.keys() - _modules.keys():
        for value in list(getattr(sys.modules[name], "__dict__", {}).values()):
            if issubclass(type(value), io.IOBase):
                with suppress(ValueError):
                    value.flush()


def run(command: Command, stdin: bytes, joins_outputs: bool) -> tuple[int, list[bytes]]:
    """Its exit code, its output and its errors."""
    streams, at_exit = Streams(True, command.is_buffered), list[partial[object]]()
    streams.feed(stdin)
    if joins_outputs:
        streams.binary[2] = streams.binary[1]
    # The first counts: the program may catch what `os._exit` raises here.
    endings: list[tuple[int, list[bytes]]] = []

    def end(code: int) -> NoReturn:
        endings.append((code, [it.getvalue() for it in streams.binary[1:]]))
        raise _ExitsAtOnce

    def run_to_the_end() -> None:
        code = _exit_code(partial(_run_program, command))
        while at_exit:
            _exit_code(at_exit.pop())
        _flush_files()
        streams.flush()
        end(code)

    with _own_modules(), chdir(command.folder), ExitStack() as stack, suppress(_ExitsAtOnce):
        streams.install(*command.streams)
        _begin(stack, command, at_exit)
        vars(os)["_exit"] = lambda code: end(code & 0xFF)
        importlib.invalidate_caches()
        contextvars.Context().run(run_to_the_end)
    return endings[0]
