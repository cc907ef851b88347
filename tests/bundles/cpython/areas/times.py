"""Dates and times."""

from draw import between, damaged, integer, joined, mapped, mix, number, one, real, small, tuple_of, word

PIECES = [*"0011259-+:.,TWZ z٣é\0\ud800", "24", "60", "000"]
day = word("2024-02-29 20240229 2020-W53-7 2020W011 0001-01-01 9999-12-31 2021-W01")
clock = mapped(
    str.__add__,
    word("12:30:45 123045 12:30 12 23:59:59.999999 00:00:00,1234567 24:00:00 T01:02"),
    one("", "", "Z", "+01:00", "-0530", "+23:59:59.5", "-00"),
)
fields = tuple_of(
    one(1, 99, 1900, 1970, 2024, 9999),
    between(1, 12),
    between(1, 30),
    between(0, 23),
    between(0, 59),
    between(0, 59),
)
directives = joined(
    [
        *(f"%{it}" for it in "aAbBcCdDeFfGgHIjklmMnpPrRStTuUVwWxXyYzZ%qé"),
        "%:z",
        "%-d",
        "%_H",
        "%^b",
        "%Ey",
        "%Od",
        "%5Y",
        "%#p",
        "%",
        "é",
        "\0",
    ],
    3,
)
seconds = mix(small, between(-(10**10), 10**11), real, integer)
span = mix(small, small, number)
readings = one(
    ("2024-02-29 12:30:45", "%Y-%m-%d %H:%M:%S"), ("Mon 1 Jan 99 1PM", "%a %d %b %y %I%p"), ("12:00:00.5+0100", "%X.%f%z"),
    ("2020 53 7", "%G %V %u"), ("366 2023 UTC", "%j %Y %Z"),
)  # fmt: skip


def reading(chance):
    sound, pattern = readings(chance)
    return damaged(one(sound), PIECES)(chance), pattern


AREAS = {
    "datetime": [
        ("datetime.date.fromisoformat(a)", damaged(day, PIECES)),
        ("datetime.time.fromisoformat(a)", damaged(clock, PIECES)),
        *[
            (
                "datetime.datetime.fromisoformat(a)",
                damaged(mapped("{}{}{}".format, day, one(*"TT é"), clock), PIECES),
            )
        ]
        * 2,
        ("datetime.datetime.strptime(*a)", reading),
        ("datetime.date(a, b, c)", mix(integer, one(2023, 2024, 1.0, "1")), between(0, 13), between(27, 32)),
        ("datetime.time(a, b, c, d)", between(-1, 24), between(58, 60), between(58, 61), mix(small, integer)),
        (
            "datetime.date.fromisocalendar(a, b, c)",
            one(0, 1, 2020, 2021, 9999),
            one(0, 1, 52, 53, 54),
            between(0, 8),
        ),
        (
            "(it := datetime.datetime(*a)).isocalendar(), it.timetuple(), it.ctime(), it.toordinal(), it.timestamp()",
            fields,
        ),
        ("datetime.datetime(*a).strftime(b)", fields, directives),
        (
            "format(datetime.datetime(*a, tzinfo=datetime.timezone(datetime.timedelta(minutes=c))), b)",
            fields,
            directives,
            between(-1500, 1500),
        ),
        (
            "datetime.datetime(*a).isoformat(b, c)",
            fields,
            one("T", " ", "é", ""),
            word("auto hours milliseconds other"),
        ),
        ("(it := datetime.timedelta(a, b, c)), str(it), it.total_seconds()", span, span, span),
        ("datetime.datetime(*a) + datetime.timedelta(seconds=b)", fields, seconds),
        (
            "getattr(operator, a)(datetime.timedelta(b, c), d)",
            word("mul truediv floordiv"),
            small,
            small,
            number,
        ),
        ("datetime.datetime.fromtimestamp(a, datetime.UTC)", seconds),
        ("datetime.datetime.fromtimestamp(a), datetime.date.fromtimestamp(a)", seconds),
        ("datetime.datetime(*a).astimezone()", fields),
    ],
    "time": [
        ("tuple(time.gmtime(a)), time.ctime(a)", seconds),
        ("time.strftime(a, (*b, c, d, 0))", directives, fields, between(0, 6), between(0, 367)),
        ("time.mktime((*a, 0, 0, 0))", mix(fields, tuple_of(one(1970, 2024), *[between(-40, 70)] * 5))),
        ("time.asctime((*a, 0, 0, 0))", mix(fields, tuple_of(one(1970, 2024), *[between(-1, 32)] * 5))),
        ("tuple(time.strptime(*a))", reading),
        ("email.utils.parsedate_to_datetime(a)", damaged(one("Mon, 20 Nov 1995 19:12:08 -0500"), PIECES)),
    ],
}
