"""What can be imported. A name that CPython has must be there or be a gap, and one that it lacks must be missing."""

import importlib
import sys

from draw import one, word

PARTIAL = """array builtins errno fcntl hashlib locale math operator os pyexpat select selectors shutil signal socket struct
    sys threading time unicodedata zlib"""
# What starts or signals a process is withheld, and is no gap. The rest is for C code and the prompt.
LEFT_OUT = ("_", "exec", "fork", "kill", "posix_spawn", "spawn", "system", "expat_CAPI", "ps1", "ps2")
ELSEWHERE = "O_BINARY startfile clock getwindowsversion kqueue AF_LINK SIGBREAK misspelt WindowsError".split()
NOT_TO_IMPORT = {"antigravity", "idlelib", "this", "turtledemo", "_ios_support"}


def attributes(module):
    names = [name for name in dir(importlib.import_module(module)) if not name.startswith(LEFT_OUT)]
    return f"hasattr({module}, a)", one(*names, *ELSEWHERE)


AREAS = {
    "attributes": [attributes(module) for module in PARTIAL.split()],
    "modules": [
        ("importlib.import_module(a).__name__", one(*sorted(sys.stdlib_module_names - NOT_TO_IMPORT))),
        (
            "importlib.import_module(a)",
            word(
                "cgi imp distutils dummy_threading _sha256 asyncio.windows_events encodings.mbcs json.absent"
            ),
        ),
    ],
}
