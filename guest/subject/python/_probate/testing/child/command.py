"""Python's command line, and the variables that it reads. Whatever would take another interpreter is a gap."""

import errno
import os
from typing import Any

from ... import gaps

# A mock in its place would not reach a child.
_ENVIRONMENT = os.environ
_VARIABLES = {
    f"PYTHON{name}"
    for name in """COERCECLOCALE DONTWRITEBYTECODE IOENCODING LEGACYWINDOWSSTDIO NOUSERSITE PATH SAFEPATH UNBUFFERED
    UTF8 WARNINGS""".split()
}


class NeedsAnotherProcess(BaseException):
    """Not an `Exception`, so that the caller does not carry on along its error path."""


def lacking() -> BaseException:
    return gaps.meet("subprocess.Popen", NeedsAnotherProcess())


class Command:
    def __init__(self, arguments: Any, folder: Any, variables: Any) -> None:
        self.folder = os.path.abspath(os.fsdecode(folder))
        if not os.path.isdir(self.folder):
            raise OSError(errno.ENOENT, os.strerror(errno.ENOENT), folder)
        pairs = vars(_ENVIRONMENT)["_data"] if variables is None else variables
        self.variables = {os.fsdecode(name): os.fsdecode(value) for name, value in pairs.items()}
        self.flags: set[str] = set()
        self.warnings: list[str] = []
        #: `c` for text, `m` for a module, or nothing for a path.
        self.kind = ""
        #: That text, module or path comes first.
        self.words = self._read_options([os.fsdecode(it) for it in arguments])
        if not self.words or self.words[0] == "-":
            raise lacking()
        heeded = {} if self.flags & {"E", "I"} else self.variables
        settings = {name: value for name, value in heeded.items() if name.startswith("PYTHON") and value}
        if not settings.keys() <= _VARIABLES:
            raise lacking()
        self.warnings[:0] = filter(None, settings.get("PYTHONWARNINGS", "").split(","))
        self.path = [it for it in settings.get("PYTHONPATH", "").split(":") if it]
        self.has_safe_path = bool(self.flags & {"I", "P"}) or "PYTHONSAFEPATH" in settings
        self.is_buffered = "u" not in self.flags and "PYTHONUNBUFFERED" not in settings
        #: That of files.
        self.encoding = self._encoding(settings)
        encoding, _, errors = settings.get("PYTHONIOENCODING", "").partition(":")
        self.streams = encoding or self.encoding, errors or ("strict" if encoding else "surrogateescape")

    def _read_options(self, words: list[str]) -> list[str]:
        while words and words[0].startswith("-") and words[0] != "-":
            letters = words.pop(0)[1:]
            rest = letters.lstrip("BEIPSsu")
            self.flags.update(letters.removesuffix(rest))
            if not rest:
                continue
            if rest[0] not in "cmWX" or not (rest[1:] or words):
                raise lacking()
            value = rest[1:] or words.pop(0)
            if rest[0] in "cm":
                self.kind = rest[0]
                return [value, *words]
            if rest[0] == "W":
                self.warnings.append(value)
            elif value in ("utf8", "utf8=1"):
                self.flags.add("utf8")
            else:
                raise lacking()
        return words

    def _encoding(self, settings: dict[str, str]) -> str:
        locale = next(filter(None, map(self.variables.get, ("LC_ALL", "LC_CTYPE", "LANG"))), "C")
        if (
            "utf8" in self.flags
            or settings.get("PYTHONUTF8") == "1"
            or locale.upper().endswith(("UTF-8", "UTF8"))
        ):
            return "utf-8"
        if locale not in ("C", "POSIX"):
            raise lacking()
        is_coerced = not self.variables.get("LC_ALL") and settings.get("PYTHONCOERCECLOCALE") != "0"
        if is_coerced or settings.get("PYTHONUTF8") != "0":
            return "utf-8"
        # The names of files would be in ASCII too.
        if not "".join(self.words).isascii():
            raise lacking()
        return "ascii"
