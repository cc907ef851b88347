"""A bundle that stays open in one confined worker."""

import json
import os
import threading
import weakref
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ._errors import NotRun, Raised, Refused
from ._program import find_program
from ._values import decode, encode
from ._worker import Worker, parse

StrPath = str | os.PathLike[str]

# How much goes to the worker at once.
_BATCH = 1024
_BATCH_CHARS = 4 << 20
_dump = json.JSONEncoder(separators=(",", ":"), check_circular=False, allow_nan=False).encode
# On a short text, setting that encoder up takes far longer than the encoding.
_quote = json.encoder.encode_basestring_ascii


@dataclass(frozen=True)
class Answer:
    """What came of one call of a batch. It is true if the function returned something true."""

    value: Any = None
    error: Raised | NotRun | None = None

    def __bool__(self) -> bool:
        return bool(self.value)


class Sandbox:
    """Opens a bundle. Each keyword means what the flag of `probate apply` with that name does.

    Threads may share one, and take turns. A process that is forked has to open its own.
    """

    def __init__(
        self,
        bundle: StrPath,
        *,
        with_: StrPath | Iterable[StrPath] = (),
        expect_digest: str | None = None,
        sign_off: StrPath | None = None,
        suite: StrPath | None = None,
        tests: StrPath | None = None,
        state: StrPath | None = None,
        fresh: bool = False,
        scratch: bool = False,
        jobs: int | None = None,
        cache: StrPath | None = None,
        timeout: float | None = None,
        max_memory_mib: int | None = None,
        max_bundle_mib: int | None = None,
        max_files: int | None = None,
        max_file_mib: int | None = None,
        require_confinement: bool = False,
        program: StrPath | None = None,
    ) -> None:
        folders = [with_] if isinstance(with_, str | os.PathLike) else with_
        live = {"with": list(map(_path, folders)), "state": _path(state), "cache": _path(cache), "jobs": jobs}
        limits = {
            "timeout": timeout,
            "max_memory_mib": max_memory_mib,
            "max_bundle_mib": max_bundle_mib,
            "max_files": max_files,
            "max_file_mib": max_file_mib,
        }
        reading = {
            "expect_digest": expect_digest,
            "require_confinement": require_confinement,
            "limits": limits,
        }
        named = {"bundle": bundle, "sign_off": sign_off, "suite": suite, "tests": tests}
        paths = {name: _path(path) for name, path in named.items()}
        options = {**paths, "fresh": fresh, "scratch": scratch, "live": live, "reading": reading}

        self._lock = threading.Lock()
        self._worker = Worker(find_program() if program is None else program)
        self._close = weakref.finalize(self, self._worker.close)
        try:
            self._worker.send(b'"Sandbox"')
            self._worker.send(_dump(options).encode())
            #: The bundle's digest, as `expect_digest` takes it.
            self.digest: str = self._worker.reply()["Opened"]
        except BaseException:
            self._abandon()
            raise

    def call(self, target: str, /, *args: object, **kwargs: object) -> Any:
        """Returns what `MODULE:CALL` returns. Raises `Raised` if it raises, and `NotRun` if it does neither."""
        [said] = self._exchange(target, [_arguments(args, kwargs)])
        return _value(said)

    def map(self, target: str, items: Iterable[object], /, **kwargs: object) -> Iterator[Answer]:
        """Calls the function on each item, on several cores. It yields an answer for each, in order."""
        return self.starmap(target, ((item,) for item in items), **kwargs)

    def starmap(self, target: str, rows: Iterable[Iterable[object]], /, **kwargs: object) -> Iterator[Answer]:
        """As `map`, where each row holds the arguments of one call."""
        for batch in _batches(rows, kwargs):
            answers = iter(self._exchange(target, [it for it in batch if isinstance(it, str)]))
            for arguments in batch:
                try:
                    answer = Answer(_value(next(answers))) if isinstance(arguments, str) else arguments
                except (Raised, NotRun) as error:
                    answer = Answer(error=error.with_traceback(None))
                yield answer

    def close(self) -> None:
        """Ends the worker, once a call in another thread is over."""
        if os.getpid() != self._worker.owner:
            self._close.detach()
            return
        with self._lock:
            self._close()

    def __enter__(self) -> "Sandbox":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _exchange(self, target: str, arguments: list[str]) -> list[Any]:
        if os.getpid() != self._worker.owner:
            raise Refused("invalid_option", "this sandbox belongs to the process that opened it")
        listed = ",".join(map(_quote, arguments))
        calls = f'{{"call":{_quote(target)},"notation":"Typed","arguments":[{listed}]}}'.encode()
        with self._lock:
            if not self._close.alive:
                raise Refused("invalid_option", "this sandbox is closed")
            try:
                self._worker.send(b"null", calls)
                reply = self._worker.reply()
                answers: list[Any] = reply.get("Answers", [])
                while "Refused" not in reply and len(answers) < len(arguments):
                    answers += self._worker.reply()["Answers"]
            except BaseException:
                # After Ctrl-C, this call's answer would be taken for the next one's.
                self._abandon()
                raise
        if "Refused" in reply:
            raise Refused("invalid_input", reply["Refused"])
        return answers

    def _abandon(self) -> None:
        self._close.detach()
        self._worker.close(at_once=True)


def _path(path: StrPath | None) -> object:
    return None if path is None else {"Unix": list(os.fsencode(path))}


def _arguments(args: Iterable[object], kwargs: Mapping[str, object]) -> str:
    positional = [f'{{"Str":{_quote(it)}}}' if type(it) is str else _dump(encode(it)) for it in args]
    named = _dump([(name, encode(value)) for name, value in kwargs.items()]) if kwargs else "[]"
    return f'{{"positional":[{",".join(positional)}],"named":{named}}}'


def _batches(rows: Iterable[Iterable[object]], kwargs: Mapping[str, object]) -> Iterator[list[str | Answer]]:
    """A row that cannot be copied has its answer already."""
    batch: list[str | Answer] = []
    chars = 0
    for row in rows:
        try:
            text = _arguments(row, kwargs)
            batch.append(text)
            chars += len(text)
        except (TypeError, ValueError) as error:
            batch.append(Answer(error=NotRun("Malformed", str(error))))
        if len(batch) == _BATCH or chars > _BATCH_CHARS:
            yield batch
            batch, chars = [], 0
    if batch:
        yield batch


def _value(said: dict[str, Any]) -> Any:
    [(kind, content)] = said.items()
    if kind == "Raised":
        raise Raised(content["class"], content["message"], content["classes"])
    if kind == "NotRun":
        raise NotRun(content["cause"], content["reason"])
    try:
        return decode(parse(content["json"])[0])
    except (KeyError, TypeError, ValueError, RecursionError):
        raise NotRun("Unreadable", "gave a value that cannot be copied out of the sandbox") from None
