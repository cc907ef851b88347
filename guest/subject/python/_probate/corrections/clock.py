"""The parts of `time` and `datetime` that RustPython lacks or gets wrong on WASI. The zone is UTC and the locale is C."""

import datetime
import math
import operator
import os
import re
import time
from typing import Any

from .. import gaps
from .tools import as_builtin, put

_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()
_MONTHS = "January February March April May June July August September October November December".split()
_COMPOSITES = {
    "c": "%a %b %e %H:%M:%S %Y",
    "D": "%m/%d/%y",
    "F": "%Y-%m-%d",
    "r": "%I:%M:%S %p",
    "R": "%H:%M",
}
_COMPOSITES |= {"T": "%H:%M:%S", "x": "%m/%d/%y", "X": "%H:%M:%S"}
# As glibc reads them: flags, a width, a modifier that the C locale ignores, and a letter.
_DIRECTIVE = re.compile(r"%([-_0^#]*)([0-9]*)([EO]?)([\x01-\x7f]?)")
_MODIFIED = {"E": "cCxXyYnpPrRstTuzZ%", "O": "bBhCdeGgHIjklmMnpPrRsStTuUVwWyzZ%"}
# The calendar repeats itself every 400 years, which reaches the years that `datetime` does not.
_DAYS_IN_A_CYCLE, _FIRST_DAY = 146097, datetime.date(1970, 1, 1).toordinal()


def gmtime(seconds: float | None = None) -> time.struct_time:
    seconds = time.time() if seconds is None else seconds
    whole = math.floor(seconds) if isinstance(seconds, float) else operator.index(seconds)
    if not -(2**63) <= whole < 2**63:
        raise OverflowError("timestamp out of range for platform time_t")
    days, second = divmod(whole, 86400)
    cycles, days = divmod(days, _DAYS_IN_A_CYCLE)
    year, month, day, *_, weekday, yearday, _ = datetime.date.fromordinal(_FIRST_DAY + days).timetuple()
    year += 400 * cycles
    if not -(2**31) <= year - 1900 < 2**31:
        raise OSError(75, "Value too large for defined data type")
    return time.struct_time(
        (year, month, day, second // 3600, second // 60 % 60, second % 60, weekday, yearday, 0, "UTC", 0)
    )


def _fields(moment: Any) -> list[int]:
    if not isinstance(moment, tuple) or len(moment) != 9:
        raise TypeError("Tuple or struct_time argument required")
    return [operator.index(field) for field in moment]


def mktime(moment: Any) -> float:
    year, month, day, hour, minute, second, *_ = _fields(moment)
    years, month = divmod(month - 1, 12)
    cycles, year = divmod(year + years, 400)
    days = (
        datetime.date(400 + year, month + 1, 1).toordinal()
        + (cycles - 1) * _DAYS_IN_A_CYCLE
        - _FIRST_DAY
        + day
        - 1
    )
    return float(((days * 24 + hour) * 60 + minute) * 60 + second)


def _is_leap(year: int) -> bool:
    return year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)


def _iso_week(year: int, yearday: int, weekday: int) -> tuple[int, int]:
    thursday = yearday - weekday + 3
    if thursday < 1:
        year, thursday = year - 1, thursday + 365 + _is_leap(year - 1)
    elif thursday > 365 + _is_leap(year):
        year, thursday = year + 1, thursday - 365 - _is_leap(year)
    return year, (thursday + 6) // 7


def strftime(pattern: str, moment: Any = None) -> str:
    moment = gmtime() if moment is None else moment
    year, month, day, hour, minute, second, weekday, yearday, _ = _fields(moment)
    month, day, yearday, weekday = month or 1, day or 1, yearday or 1, weekday % 7
    if not (
        1 <= month <= 12
        and 1 <= day <= 31
        and 1 <= yearday <= 366
        and 0 <= hour <= 23
        and 0 <= minute <= 59
        and 0 <= second <= 61
    ):
        raise ValueError("a field of the time is out of range")
    iso_year, iso_week = _iso_week(year, yearday, weekday)
    # Each is a value, its width and what pads it.
    numbers = {
        "C": (year // 100, 1, "0"),
        "d": (day, 2, "0"),
        "e": (day, 2, " "),
        "g": (iso_year % 100, 2, "0"),
        "G": (iso_year, 1, "0"),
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
        "V": (iso_week, 2, "0"),
        "w": ((weekday + 1) % 7, 1, "0"),
        "W": ((yearday + 6 - weekday) // 7, 2, "0"),
        "y": (year % 100, 2, "0"),
        "Y": (year, 1, "0"),
    }
    words = {
        "a": _DAYS[weekday][:3],
        "A": _DAYS[weekday],
        "b": _MONTHS[month - 1][:3],
        "B": _MONTHS[month - 1],
        "h": _MONTHS[month - 1][:3],
        "n": "\n",
        "p": "AM" if hour < 12 else "PM",
        "P": "am" if hour < 12 else "pm",
        "t": "\t",
        "z": "+0000",
        "Z": "UTC",
        "%": "%",
    }

    def expand(match: re.Match[str]) -> str:
        flags, width, modifier, letter = match.groups()
        padding = flags.replace("^", "").replace("#", "")[-1:]
        if modifier and letter not in _MODIFIED[modifier]:
            text = match[0]
        elif letter in numbers:
            value, digits, pad = numbers[letter]
            pad = {"_": " ", "-": " ", "0": "0"}.get(padding, pad)
            return str(value).rjust(max(int(width or 0), digits * (padding != "-")), pad)
        elif letter == "s":
            text = str(int(mktime(moment)))
        else:
            text = (
                strftime(_COMPOSITES[letter], moment)
                if letter in _COMPOSITES
                else words.get(letter, match[0])
            )
        if letter == "P" or "#" in flags and letter in ("p", "Z"):
            text = text.lower()
        elif "^" in flags or "#" in flags and letter in words:
            text = text.upper()
        return text.rjust(int(width or 0), "0" if padding == "0" else " ")

    return _DIRECTIVE.sub(expand, pattern)


def asctime(moment: Any = None) -> str:
    return strftime("%c", moment)


def ctime(seconds: float | None = None) -> str:
    return asctime(gmtime(seconds))


def tzset() -> None:
    if os.environ.get("TZ", "").removeprefix(":") not in ("", "UTC", "UTC0", "Etc/UTC"):
        raise gaps.meet("time.tzset", NotImplementedError("the subject's zone is UTC"))


def _from_timestamp(cls: Any, name: str) -> Any:
    original = vars(cls)[name]

    def convert(cls: type, /, *given: Any, **named: Any) -> Any:
        try:
            return original.__get__(None, cls)(*given, **named)
        except OverflowError:
            year = gmtime(given[0] if given else named["timestamp"]).tm_year
            if datetime.MINYEAR <= year <= datetime.MAXYEAR:
                raise
            raise ValueError(f"year must be in 1..9999, not {year}") from None

    return classmethod(convert)


for _cls, _name in [
    (datetime.date, "fromtimestamp"),
    (datetime.datetime, "fromtimestamp"),
    (datetime.datetime, "utcfromtimestamp"),
]:
    put(_cls, _name, _from_timestamp(_cls, _name))
vars(time).update({it.__name__: as_builtin(it) for it in [asctime, ctime, gmtime, mktime, strftime]})
for _name in ("process_time", "thread_time"):
    vars(time).update({_name: time.perf_counter, f"{_name}_ns": time.perf_counter_ns})
vars(time).update(localtime=as_builtin(gmtime), tzset=as_builtin(tzset))
vars(time).update(tzname=("UTC", "UTC"), timezone=0, altzone=0, daylight=0)
