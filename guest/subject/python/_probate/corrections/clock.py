"""The parts of `time` that RustPython lacks or gets wrong on WASI. The zone is UTC and the locale is C."""

import datetime
import math
import re
import time
from typing import Any

_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()
_MONTHS = "January February March April May June July August September October November December".split()
_COMPOSITES = {
    "c": "%a %b %e %H:%M:%S %Y",
    "D": "%m/%d/%y",
    "F": "%Y-%m-%d",
    "h": "%b",
    "r": "%I:%M:%S %p",
    "R": "%H:%M",
    "T": "%H:%M:%S",
    "x": "%m/%d/%y",
    "X": "%H:%M:%S",
}
_DIRECTIVE = re.compile(r"%([-_0^]?)(.)", re.DOTALL)
_EPOCH = datetime.datetime(1970, 1, 1)


def gmtime(seconds: float | None = None) -> time.struct_time:
    moment = _EPOCH + datetime.timedelta(seconds=math.floor(time.time() if seconds is None else seconds))
    return time.struct_time((*moment.timetuple()[:8], 0, "UTC", 0))


def strftime(pattern: str, moment: Any = None) -> str:
    year, month, day, hour, minute, second, weekday, yearday, _ = moment = moment or gmtime()
    month, day, yearday = month or 1, day or 1, yearday or 1
    if not (
        1 <= month <= 12 and 1 <= day <= 31 and 0 <= hour <= 23 and 0 <= minute <= 59 and 0 <= second <= 61
    ):
        raise ValueError("a field of the time is out of range")
    # Each is a value, its width and what pads it.
    numbers = {
        "C": (year // 100, 2, "0"),
        "d": (day, 2, "0"),
        "e": (day, 2, " "),
        "H": (hour, 2, "0"),
        "I": (hour % 12 or 12, 2, "0"),
        "j": (yearday, 3, "0"),
        "k": (hour, 2, " "),
        "l": (hour % 12 or 12, 2, " "),
        "m": (month, 2, "0"),
        "M": (minute, 2, "0"),
        "S": (second, 2, "0"),
        "u": (weekday + 1, 1, "0"),
        "U": ((yearday + 6 - (weekday + 1) % 7) // 7, 2, "0"),
        "w": ((weekday + 1) % 7, 1, "0"),
        "W": ((yearday + 6 - weekday) // 7, 2, "0"),
        "y": (year % 100, 2, "0"),
        "Y": (year, 1, "0"),
    }
    words = {
        "a": _DAYS[weekday % 7][:3],
        "A": _DAYS[weekday % 7],
        "b": _MONTHS[month - 1][:3],
        "B": _MONTHS[month - 1],
        "n": "\n",
        "p": "AM" if hour < 12 else "PM",
        "t": "\t",
        "z": "+0000",
        "Z": "UTC",
        "%": "%",
    }

    def expand(match: re.Match[str]) -> str:
        flag, letter = match.groups()
        if letter in "GgV":
            iso = datetime.date(year, month, day).isocalendar()
            numbers.update(G=(iso.year, 1, "0"), g=(iso.year % 100, 2, "0"), V=(iso.week, 2, "0"))
        if letter in numbers:
            value, width, pad = numbers[letter]
            return str(value).rjust(0 if flag == "-" else width, {"_": " ", "0": "0"}.get(flag, pad))
        if letter == "s":
            return str(int(time.mktime(moment)))
        text = (
            strftime(_COMPOSITES[letter], moment)
            if letter in _COMPOSITES
            else words.get(letter, match.group())
        )
        return text.upper() if flag == "^" else text

    return _DIRECTIVE.sub(expand, pattern)


def asctime(moment: Any = None) -> str:
    return strftime("%c", moment)


def ctime(seconds: float | None = None) -> str:
    return asctime(gmtime(seconds))


class _Unbound(staticmethod):  # type: ignore[type-arg]
    """Like a built-in function, it does not become a method when a class stores it, as `logging.Formatter` does."""

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self


def _install() -> None:
    functions: dict[str, Any] = {
        "gmtime": gmtime,
        "localtime": gmtime,
        "strftime": strftime,
        "asctime": asctime,
        "ctime": ctime,
    }
    vars(time).update({name: _Unbound(function) for name, function in functions.items()})
    vars(time).update(tzname=("UTC", "UTC"), timezone=0, altzone=0, daylight=0)


# Before any other module takes a reference to the functions that are replaced.
_install()
