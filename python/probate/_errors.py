"""Why a call has no value. `str()` escapes what the bundle wrote, so a traceback cannot act on a terminal."""

from collections.abc import Sequence


class Error(Exception):
    """The base of the other three."""


class Refused(Error):
    """The sandbox cannot be opened or used, or the bundle has no such module. Act on `code`."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code, self.message = code, message

    def __str__(self) -> str:
        return _printable(self.message)


class Raised(Error):
    """The function raised an exception. `classes` are its class and the bases of that, each as `module.name`."""

    def __init__(self, name: str, message: str, classes: Sequence[str]) -> None:
        super().__init__(name, message, classes)
        self.name, self.message, self.classes = name, message, tuple(classes)

    def is_a(self, name: str) -> bool:
        """Whether it is an instance of a class with this name, with or without its module."""
        return any(name in (known, known.rpartition(".")[2]) for known in self.classes)

    def __str__(self) -> str:
        return _printable(f"{self.name}: {self.message}" if self.message else self.name)


class NotRun(Error):
    """The function neither returned nor raised: it hung, crashed, or needed what the sandbox lacks."""

    def __init__(self, cause: str, reason: str) -> None:
        super().__init__(cause, reason)
        self.cause, self.reason = cause, reason

    def __str__(self) -> str:
        return _printable(self.reason)


def _printable(text: str) -> str:
    return "".join(it if it.isprintable() else repr(it)[1:-1] for it in text)
