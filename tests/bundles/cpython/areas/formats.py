"""JSON, CSV and the formats that are read by way of other native code."""

import json

from draw import (
    between,
    damaged,
    data,
    encoded,
    flag,
    joined,
    list_of,
    mapped,
    mix,
    number,
    one,
    options,
    text,
    word,
)

JSON_PIECES = [
    *'{}[],:""\\/ \n\t\r\f\0\x1f\x7f0019-+.eEé٣\xa0\ufeff\ud800',
    "\\u",
    "\\ud800",
    "\\udc00",
    "\\u00e9",
    "\\u+123",
]
JSON_PIECES += ["null", "true", "NaN", "-Infinity", "1e999", "-0", "\\n", "\\x", "\\u 12", "\\u1_23"]
sound = mapped(lambda value, escape: json.dumps(value, skipkeys=True, ensure_ascii=escape), data, flag)
document = mix(
    damaged(sound, JSON_PIECES), joined(JSON_PIECES), mapped('"{}"'.format, joined(JSON_PIECES, 3))
)
dump_options = options(
    skipkeys=flag,
    ensure_ascii=flag,
    allow_nan=flag,
    sort_keys=flag,
    indent=one(0, 2, "\t"),
    separators=one((",", ":")),
)
cell = joined([*'ab1,,;""\' \t\n\r\\é\0.', "\r\n", "1.5"], 9)
dialect = options(
    delimiter=one(*';;\t  é,"\n', "", "ab"),
    quotechar=one("'", "'", None, "é", ""),
    escapechar=one("\\", "\\", None, '"'),
    doublequote=flag,
    skipinitialspace=flag,
    strict=flag,
    quoting=between(0, 6),
    lineterminator=one("\n", "", "ab"),
)
toml = damaged(
    one('a = 1\nb = "é\\n"\n[t]\nc = [1.5, 0x1f, 1979-05-27T07:32:00Z]\nd = { e = 1_0, f = 07:32:00 }\n'),
    JSON_PIECES,
)

AREAS = {
    "json": [
        *[("json.loads(a)", document)] * 3,
        ("json.loads(a, strict=False)", document),
        ("json.loads(a)", mix(encoded(document), encoded(document, "utf-16"))),
        (
            "json.loads(a, parse_float=str, parse_int=list, parse_constant=len, object_pairs_hook=tuple)",
            document,
        ),
        ("json.JSONDecoder(object_hook=sorted).raw_decode(a, b)", document, between(0, 3)),
        ("json.dumps(a, **b)", data, dump_options),
        ("json.dumps([a, {1}, b'x'], default=repr)", data),
        ("tomllib.loads(a)", toml),
    ],
    "csv": [
        ("table(csv.reader(a))", list_of(cell, 3)),
        ("table(csv.reader(io.StringIO(a, newline=''), strict=b))", cell, flag),
        *[("table(csv.reader(io.StringIO(a, newline=''), **b))", cell, dialect)] * 2,
        (
            "table(csv.reader(a, b))",
            list_of(mix(cell, cell, one(b"a", None)), 2),
            word("excel excel-tab unix none"),
        ),
        ("list(csv.DictReader(io.StringIO(a)))", cell),
        *[("written(a, b)", list_of(mix(cell, text, number, one(None, "")), 3), dialect)] * 2,
        ("csv.Sniffer().sniff(a).delimiter", cell),
        ("len(next(csv.reader([a * b]))[0])", word("a é"), one(131072, 131073, 9, 9, 9, 9, 9, 9)),
    ],
}
