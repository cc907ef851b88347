"""Does what Python would have done with the typed command, but in this process."""

from __future__ import annotations

import json
import os
import runpy
import sys
from importlib.util import find_spec

import probate_places as places
from probate_report import report

# `-m MODULE` or a script, and what stands between that and the runner's own arguments. Empty without a command.
WORDS: list[str] = json.loads(str(sys._xoptions.get("probate_command", "[]")))


def require(module: str) -> None:
    if find_spec(module) is None:
        report.emit("missing", id=f"{module} is not installed for {sys.executable}")
        report.end()
        sys.exit(f"{sys.executable}: No module named {module}")


def find_script(name: str) -> str | None:
    """A bare name was left to a wrapper or a shim, which has set up PATH by now."""
    folders = [*os.get_exec_path(), os.path.dirname(sys.executable)]
    paths = (os.path.join(folder, name) for folder in folders)
    return next((path for path in paths if os.path.isfile(path) and is_python(path)), None)


def is_python(path: str) -> bool:
    with open(path, "rb") as file:
        return b"import " in file.read(4096)


def enter() -> str | None:
    """Put first on `sys.path` what the command would. Returns its script, if it has one."""
    script = None if WORDS[0] == "-m" else find_script(WORDS[0])
    if not (sys.flags.isolated or getattr(sys.flags, "safe_path", False)):
        if WORDS[0] == "-m":
            sys.path.insert(0, places.ROOT)
        elif script:
            sys.path.insert(0, os.path.dirname(os.path.realpath(script)))
    return script


def run(script: str | None, runner: str, arguments: list[str]) -> None:
    between = WORDS[2:] if WORDS[0] == "-m" else WORDS[1:]
    module = "coverage" if between else runner
    require(module)
    sys.argv[1:] = [*between, *arguments]
    if script:
        runpy.run_path(script, run_name="__main__")
    else:
        runpy.run_module(module, run_name="__main__", alter_sys=True)
