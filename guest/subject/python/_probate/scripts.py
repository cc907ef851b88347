"""Runs a module or an entry point as a process would: with arguments, standard streams and an exit code."""

import ast
import atexit
import builtins
import importlib.util
import io
import os
import posix
import signal
import sys
import tokenize
from collections.abc import Callable
from contextlib import suppress
from importlib.machinery import ModuleSpec
from typing import Any

from . import launch
from .corrections.tools import Correction, always

_HOME = "/home/nobody"
_NAMES = ["stdin", "stdout", "stderr"]
_SIGNALS = {"SIGHUP": 1, "SIGQUIT": 3, "SIGUSR1": 10, "SIGUSR2": 12, "SIGPIPE": 13, "SIGWINCH": 28}


class _Stream(io.BytesIO):
    def fileno(self) -> int:
        return _streams.index(self)

    def close(self) -> None:
        """What was written is still to be read."""


_streams: list[_Stream] = []
# What the script opened on them, and may not have flushed.
_opened: list[Any] = []
_main: list[ModuleSpec] = []
# Whether the input or the current folder was looked at. Neither is there before a probe gives it.
_has_looked = False


def prepare(is_main: bool) -> None:
    """It comes before the import, which may already take a reference to a stream."""
    for number, name in enumerate(_NAMES):
        _streams.append(_Stream())
        _streams[number].name = f"<{name}>"
        text = _open_stream(number, errors="backslashreplace" if name == "stderr" else "strict", newline="\n")
        vars(sys).update({name: text, f"__{name}__": text})
    always((builtins, io), "open")(_open)
    vars(tokenize)["_builtin_open"] = builtins.open
    always((os, posix), "read")(_read)
    always((os, posix), "write")(_write)
    act_as_a_process()
    if is_main:
        always((os, posix), "access getcwd getcwdb listdir lstat open scandir stat")(_at_a_path)
        launch.load = _find_main


def act_as_a_process() -> None:
    """What a command's `main` takes for granted, whether a script or a test calls it."""
    os.environ["HOME"] = _HOME
    always(os.path, "expanduser")(_expand_user)
    # No signal is ever delivered, so a handler that is never called is as good as one that was set.
    vars(signal).update(_SIGNALS, signal=lambda number, handler: signal.SIG_DFL)


def _expand_user(original: Correction, /, path: Any) -> Any:
    """Tests often unset `HOME`, and Linux then looks the user up."""
    text = os.fsdecode(path)
    if text.partition("/")[0] != "~" or "HOME" in os.environ:
        return original(path)
    return os.fsencode(_HOME + text[1:]) if isinstance(os.fspath(path), bytes) else _HOME + text[1:]


def _note(place: object) -> None:
    global _has_looked
    if isinstance(place, str | bytes | os.PathLike):
        _has_looked |= not os.path.isabs(place)
    else:
        _has_looked |= place is None or place == 0


def _at_a_path(original: Correction, /, *given: Any, **named: Any) -> Any:
    _note(given[0] if given else named.get("path"))
    return original(*given, **named)


def _open_stream(
    number: int,
    mode: str = "r",
    buffering: int = -1,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    *_: object,
    **_named: object,
) -> Any:
    binary: Any = _streams[number] if number else io.BufferedReader(_streams[0])
    if "b" in mode:
        return binary
    _opened.append(io.TextIOWrapper(binary, encoding or "utf-8", errors, newline, write_through=True))
    return _opened[-1]


def _open(original: Correction, /, *given: Any, **named: Any) -> Any:
    file = given[0] if given else None
    if type(file) is str and file.startswith("/dev/") and file[5:] in _NAMES:
        file = _NAMES.index(file[5:])
    _note(file)
    if type(file) is int and 0 <= file <= 2:
        return _open_stream(file, *given[1:], **named)
    return original(*given, **named)


def _read(original: Correction, number: int, size: int, /) -> Any:
    _note(number)
    return _streams[0].read(size) if number == 0 else original(number, size)


def _write(original: Correction, number: int, data: bytes, /) -> Any:
    return _streams[number].write(data) if number in (1, 2) else original(number, data)


def _find_main(name: str) -> None:
    """Imports the packages above it, as `python -m` does, and leaves the module itself to each probe."""
    spec = importlib.util.find_spec(name)
    if spec and spec.submodule_search_locations is not None:
        spec = importlib.util.find_spec(f"{name}.__main__")
    if spec is None:
        raise ImportError(f"{name} cannot be run: a package needs a __main__.py")
    _main.append(spec)
    launch.run_anew.add(str(spec.origin))
    if spec.has_location:
        _import_ahead(str(spec.origin), spec.parent)


def _import_ahead(path: str, package: str | None) -> None:
    """Runs the imports with which the module begins, so that no probe has to.

    One that wants the arguments, the input or the current folder is undone. Each probe then makes it again.
    """
    with open(path, "rb") as file:
        tree = ast.parse(file.read(), path)
    hidden = {name: vars(sys).pop(name) for name in ("argv", "stdin", "__stdin__")}
    try:
        for statement in tree.body[ast.get_docstring(tree) is not None :]:
            if not isinstance(statement, ast.Import | ast.ImportFrom) or not _stays(statement, path, package):
                break
    finally:
        vars(sys).update(hidden)


def _stays(statement: ast.stmt, path: str, package: str | None) -> bool:
    global _has_looked
    _has_looked = False
    printed, known = [stream.tell() for stream in _streams], set(sys.modules)
    with suppress(Exception, SystemExit):
        exec(
            compile(ast.Module([statement], []), path, "exec"),
            {"__name__": "__main__", "__package__": package},
        )
        if not _has_looked:
            return True
    for stream, size in zip(_streams, printed, strict=True):
        stream.truncate(stream.seek(size))
    if _has_looked:
        for name in set(sys.modules) - known:
            _forget(name)
    return False


def _forget(name: str) -> None:
    spec = getattr(sys.modules[name], "__spec__", None)
    if spec and spec.has_location:
        launch.run_anew.add(str(spec.origin))
        module = sys.modules.pop(name)
        parent, _, child = name.rpartition(".")
        if getattr(sys.modules.get(parent), "__dict__", {}).get(child) is module:
            delattr(sys.modules[parent], child)


def _run_main() -> None:
    module: Any = importlib.util.module_from_spec(_main[0])
    module.__name__ = "__main__"
    sys.modules["__main__"] = module
    module.__spec__.loader.exec_module(module)


def run(
    entry: Callable[[], object] | None,
    program: str,
    arguments: list[object],
    stdin: str | bytes,
    folder: os.PathLike[str],
) -> dict[str, object]:
    """An exception is not turned into exit code 1, so that a crash never passes for a rejection."""
    sys.argv[:] = [program if entry else str(_main[0].origin), *map(str, arguments)]
    _streams[0].write(stdin.encode() if isinstance(stdin, str) else stdin)
    _streams[0].seek(0)
    os.chdir(folder)
    try:
        code = (entry or _run_main)()
    except SystemExit as exit:
        code = exit.code
    if code is not None and not isinstance(code, int):
        print(code, file=sys.stderr)
        code = 1
    atexit._run_exitfuncs()
    for stream in [sys.stdout, sys.stderr, *_opened]:
        with suppress(AttributeError, ValueError):
            stream.flush()
    return {"exit_code": int(code or 0) & 0xFF, "stdout": _text(_streams[1]), "stderr": _text(_streams[2])}


def _text(stream: _Stream) -> str | bytes:
    try:
        return stream.getvalue().decode()
    except UnicodeDecodeError:
        return stream.getvalue()
