"""What the subject's Rust code calls. Importing this module finishes the snapshot."""

import builtins
import datetime
import gc
import importlib.util
import pathlib
import site
import sys
from collections.abc import AsyncGenerator, Coroutine
from types import ModuleType
from typing import Any

from . import attempts, gaps, importer, launch, mutants, objects, placeholders, platform, preload, worlds
from .corrections import word_size, zones

decode_source = importlib.util.decode_source
gaps_met = gaps.take
items_read = objects.items_read
missing_module = objects.missing_module
octets = bytes.fromhex
path = pathlib.Path
swap = mutants.swap
take_apart = objects.Parts
traceback_of = objects.traceback_of
tried = attempts.take


def start(
    name: str,
    root: str,
    shadows: list[str],
    compiled: list[str],
    sites: list[tuple[str, int, list[str]]],
    patchable: bool,
) -> None:
    importer.open_root(root, shadows)
    zones.prefer_the_package(root)
    gaps.compiled.update(compiled)
    placeholders.install(sites)
    launch.load(name)
    placeholders.importing = False
    # Otherwise every probe would pay for the collection that the import has almost earned.
    gc.collect(0)
    if patchable:
        mutants.find_functions()


def finish() -> str | None:
    """The module behind the first placeholder that was used."""
    objects.forget_read()
    objects.portray = None
    return placeholders.used[0] if placeholders.used else None


def lacks() -> list[list[str]]:
    """The lists that grow when a call needs what is not here. A batch looks at them after each."""
    return [gaps.met, placeholders.used]


def forget_lacks() -> list[str]:
    placeholders.used.clear()
    return gaps.take()


def note_uncaught(error: BaseException) -> None:
    gaps.note_uncaught(error)
    if word_size.is_of_word_size(error):
        gaps.note("sys.maxsize")


def module(name: str) -> ModuleType:
    return sys.modules.get(name) or importlib.import_module(name)


def integer(digits: str) -> int:
    """Converts in pieces, since `int` refuses a long string."""
    number = 0
    for offset in range(digits.startswith("-"), len(digits), 600):
        piece = digits[offset : offset + 600]
        number = number * 10 ** len(piece) + int(piece)
    return -number if digits.startswith("-") else number


def moment(text: str) -> datetime.date | datetime.time:
    if "T" in text:
        return datetime.datetime.fromisoformat(text)
    return datetime.time.fromisoformat(text) if ":" in text else datetime.date.fromisoformat(text)


def await_result(result: Coroutine[Any, Any, object] | AsyncGenerator[object], most_items: int) -> object:
    """A coroutine has checked nothing until it has run."""

    async def collect(items: AsyncGenerator[object]) -> list[object]:
        collected = []
        async for item in items:
            collected.append(item)
            if len(collected) > most_items:
                break
        return collected

    if not isinstance(result, AsyncGenerator):
        return platform.run_coroutine(result)
    objects.note_read(result, platform.run_coroutine(collect(result)))
    return result


vars(builtins).update(__probate_use__=placeholders.watch, __probate_load__=importer.load_deferred)
vars(builtins).update(__probate_hide_eq__=importer.hide_eq, __probate_restore_eq__=importer.restore_eq)
site.setquit()
site.setcopyright()
site.sethelper()
platform.install()
preload.install()
importer.install()
gaps.install()
attempts.install()
worlds.install()
# A collection writes to every object that it visits, and so would copy the whole snapshot.
gc.collect()
gc.freeze()
