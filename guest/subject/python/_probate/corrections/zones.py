"""`zoneinfo` finds the time zone database that Linux would have, unless the bundle brings the `tzdata` package.

The database's files are not there, so other code that looks for one meets a gap.
"""

import builtins
import io
import os
import posix
import zoneinfo
from itertools import takewhile
from typing import Any, NoReturn
from zoneinfo import _common, _tzpath

import _probate_native as native

from .. import frames, gaps
from .tools import Correction, on_failure, put

_FOLDER = "/usr/share/zoneinfo/"
_BESIDE_THE_ZONES = """
    iso3166.tab leap-seconds.list leapseconds posix posixrules right tzdata.zi zone.tab zone1970.tab
""".split()

_from_package, _in_package = _common.load_tzdata, _tzpath.available_timezones


def _load(key: str) -> Any:
    try:
        return _from_package(key)
    except zoneinfo.ZoneInfoNotFoundError:
        if file := native.time_zone(key):
            return io.BytesIO(file)
        raise


def available_timezones() -> set[str]:
    return _in_package() or set(native.time_zones())


def prefer_the_package(root: str) -> None:
    """Code that follows `TZPATH` then goes on to `tzdata`, and meets no gap."""
    if os.path.isdir(f"{root}/tzdata"):
        zoneinfo.reset_tzpath([])


def _is_of_the_database(path: object) -> bool:
    if not isinstance(path, str | bytes | os.PathLike) or "zoneinfo" not in (text := os.fsdecode(path)):
        return False
    found = os.path.normpath(text) + "/"
    names = [*native.time_zones(), *_BESIDE_THE_ZONES]
    return found.startswith(_FOLDER) and any(f"{_FOLDER}{name}/".startswith(found) for name in names)


def _note_a_search(error: Exception, _: Correction, /, *given: object, **named: object) -> NoReturn:
    path = given[0] if given else named.get("path", named.get("file"))
    if isinstance(error, OSError) and _is_of_the_database(path):
        standard = takewhile(lambda frame: not frames.is_of_bundle(frame), frames.callers())
        if not any(frame.f_globals["__name__"].startswith("zoneinfo") for frame in standard):
            raise gaps.meet("zoneinfo.TZPATH", error)
    raise error


zoneinfo.reset_tzpath([_FOLDER.rstrip("/")])
on_failure((os, posix), "stat lstat open listdir scandir")(_note_a_search)
on_failure((builtins, io), "open")(_note_a_search)
put(_common, "load_tzdata", _load)
put((zoneinfo, _tzpath), "available_timezones", available_timezones)
