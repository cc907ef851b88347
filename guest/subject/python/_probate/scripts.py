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
from .standard_streams import Streams, number_of

_HOME = "/home/nobody"
_SIGNALS = {"SIGHUP": 1, "SIGQUIT": 3, "SIGUSR1": 10, "SIGUSR2": 12, "SIGPIPE": 13, "SIGWINCH": 28}

_streams = Streams()
_main: list[ModuleSpec] = []
# Whether the input or the current folder was looked at. Neither is there before a probe gives it.
_has_looked = False


def prepare(is_main: bool) -> None:
    """It comes before the import, which may already take a reference to a stream."""
    _streams.install()
    act_as_a_process()
    if is_main:
        always((os, posix), "access getcwd getcwdb listdir lstat open scandir stat")(_at_a_path)
        always((builtins, io), "open")(_at_a_file)
        always((os, posix), "read")(_at_a_file)
        vars(tokenize)["_builtin_open"] = builtins.open
        launch.load = _prepare_main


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


def _at_a_file(original: Correction, /, *given: Any, **named: Any) -> Any:
    file = given[0] if given else None
    _note(file if (number := number_of(file)) is None else number)
    return original(*given, **named)


def find_main(name: str) -> ModuleSpec:
    """Imports the packages above it, as `python -m` does."""
    spec = importlib.util.find_spec(name)
    if spec and spec.submodule_search_locations is not None:
        spec = importlib.util.find_spec(f"{name}.__main__")
    if spec is None:
        raise ImportError(f"{name} cannot be run: a package needs a __main__.py", name=name)
    return spec


def _prepare_main(name: str) -> None:
    """Leaves the module itself to each probe."""
    spec = find_main(name)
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
    printed, known = [stream.tell() for stream in _streams.binary], set(sys.modules)
    with suppress(Exception, SystemExit):
        exec(
            compile(ast.Module([statement], []), path, "exec"),
            {"__name__": "__main__", "__package__": package},
        )
        if not _has_looked:
            return True
    for stream, size in zip(_streams.binary, printed, strict=True):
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


def run_as_main(spec: ModuleSpec) -> None:
    module: Any = importlib.util.module_from_spec(spec)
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
    _streams.feed(stdin.encode() if isinstance(stdin, str) else stdin)
    os.chdir(folder)
    try:
        result = entry() if entry else run_as_main(_main[0])  # type: ignore[func-returns-value]
    except SystemExit as exit:
        result = exit.code
    code = exit_code(result)
    atexit._run_exitfuncs()
    _streams.flush()
    _, stdout, stderr = _streams.binary
    return {"exit_code": code, "stdout": _text(stdout.getvalue()), "stderr": _text(stderr.getvalue())}


def exit_code(result: object) -> int:
    """Of a process that gives `result` to `sys.exit`."""
    if result is None or isinstance(result, int):
        return int(result or 0) & 0xFF
    print(result, file=sys.stderr)
    return 1


def _text(data: bytes) -> str | bytes:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data
