"""A test may start Python itself, to try a command. That child then runs within this interpreter.

| Module | Job |
| --- | --- |
| this one | stands in for `subprocess.Popen` |
| `command` | reads Python's command line and variables |
| `process` | runs the program apart from the test's modules, streams and folder |

Any other program is withheld and counted as ever, and so is a Python that the bundle's code starts.
"""

import io
import os
import subprocess
import sys
from collections.abc import Callable, Iterable
from subprocess import DEVNULL, PIPE, STDOUT
from typing import Any

from ... import frames
from ...corrections.tools import put
from . import process
from .command import Command, lacking

_EXECUTABLE = "/usr/bin/python3"
# Arguments of `Popen` that change nothing for a child which is never signalled, and has no other descriptors.
_HARMLESS = {"bufsize", "close_fds", "creationflags", "restore_signals", "start_new_session", "startupinfo"}


class _Input(io.BytesIO):
    sent = b""

    def close(self) -> None:
        if not self.closed:
            self.sent = self.getvalue()
        super().close()


class _Output(io.RawIOBase):
    def __init__(self, finish: Callable[[], object]) -> None:
        self._finish, self.data = finish, io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._finish()
        return self.data.readinto(buffer)


class _Child(subprocess.Popen[Any]):
    """It runs to its end as soon as all of its input is known. To talk with it meanwhile, or stop it, is a gap."""

    def __init__(
        self,
        args: Any,
        *unnamed: object,
        stdin: Any = None,
        stdout: Any = None,
        stderr: Any = None,
        cwd: Any = None,
        env: Any = None,
        universal_newlines: bool | None = None,
        text: bool | None = None,
        encoding: str | None = None,
        errors: str | None = None,
        **others: object,
    ) -> None:
        if unnamed or any(value for name, value in others.items() if name not in _HARMLESS):
            raise lacking()
        self.args, self.pid, self.returncode = args, 2, None
        self._command = Command(args[1:], os.getcwd() if cwd is None else cwd, env)
        self._places, self._input = [stdout, stderr], _Input()
        self._outputs = [_Output(self.wait), _Output(self.wait)]
        is_text = universal_newlines or text or encoding or errors

        def end(place: object, binary: Any) -> Any:
            if place != PIPE:
                return None
            return io.TextIOWrapper(binary, encoding or "utf-8", errors) if is_text else binary

        self.stdin = end(stdin, self._input)
        self.stdout = end(stdout, io.BufferedReader(self._outputs[0]))
        self.stderr = end(stderr, io.BufferedReader(self._outputs[1]))
        if not self.stdin:
            self._input.write(_read(stdin))
            self._input.close()
            self.wait()
        self._is_known_to_have_ended = False

    def wait(self, timeout: float | None = None) -> int:
        if self.returncode is None:
            if not self._input.closed:
                raise lacking()
            self.returncode, outputs = process.run(self._command, self._input.sent, self._places[1] == STDOUT)
            for number, (place, data) in enumerate(zip(self._places, outputs, strict=True)):
                if place == PIPE:
                    self._outputs[number].data = io.BytesIO(data)
                elif place not in (DEVNULL, STDOUT):
                    _write(number + 1 if place is None else place, data)
        self._is_known_to_have_ended = True
        return int(self.returncode)

    def poll(self) -> int:
        return self.wait()

    def communicate(self, input: Any = None, timeout: float | None = None) -> tuple[Any, Any]:
        if self.stdin and not self.stdin.closed:
            with self.stdin:
                if input:
                    self.stdin.write(input)
        self.wait()
        return self.stdout and self.stdout.read(), self.stderr and self.stderr.read()

    def send_signal(self, sig: int = 0) -> None:
        # `subprocess.run` kills its child after any exception, which must not be lost.
        if not self._is_known_to_have_ended and (self.returncode is not None or not sys.exception()):
            raise lacking()

    kill = terminate = send_signal


def _read(source: Any) -> bytes:
    if source in (None, DEVNULL):
        return b""
    if isinstance(source, int):
        with open(source, "rb", closefd=False) as file:
            return file.read()
    return bytes(getattr(source, "buffer", source).read())


def _write(place: Any, data: bytes) -> None:
    if isinstance(place, int):
        os.write(place, data)
    else:
        place.flush()
        getattr(place, "buffer", place).write(data)
        place.flush()


def install(folder: str, files: Iterable[str]) -> None:
    """`files` are those in which tests are looked for."""
    named = set(files)
    holds_only_tests = not folder.startswith("/bundle") or os.path.basename(folder).startswith("test")

    def is_of_tests(path: str) -> bool:
        return path in named or holds_only_tests and path.startswith(f"{folder}/")

    def choose(cls: Any, /, args: Any = None, *_: object, **_named: object) -> Any:
        is_python = (
            type(args) in (list, tuple) and args and str(args[0]) in (_EXECUTABLE, "python", "python3")
        )
        caller = next(filter(frames.is_of_bundle, frames.callers()), None)
        is_ours = cls is _Child.__base__ and is_python and caller and is_of_tests(caller.f_code.co_filename)
        return object.__new__(_Child if is_ours else cls)

    sys.executable = _EXECUTABLE
    put(subprocess.Popen, "__new__", staticmethod(choose))
    process.remember_the_start()
