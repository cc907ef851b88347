"""`zoneinfo` finds the time zone database that Linux would have, unless the bundle brings the `tzdata` package."""

import io
import zoneinfo
from typing import Any
from zoneinfo import _common, _tzpath

import _probate_native as native

from .tools import put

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


put(_common, "load_tzdata", _load)
put((zoneinfo, _tzpath), "available_timezones", available_timezones)
