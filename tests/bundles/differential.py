"""Calls published validators on CPython, and writes what came of each call as a suite for the subject."""

import importlib
import json
import random
import sys

# The module, the function, its keyword arguments, and sound inputs from which broken ones are made.
CALLS = [
    ("idna", "encode", {}, ["königsgäßchen.example", "例え.テスト", "a-b.c", "مثال.إختبار"]),
    ("idna", "encode", {"uts46": True}, ["Königsgäßchen.ＥＸＡＭＰＬＥ", "Ⅷ.com"]),
    ("idna", "decode", {}, ["xn--r8jz45g.xn--zckzah", "xn--tda.de"]),
    ("packaging.version", "Version", {}, ["1!2.0.post1.dev3+abc.5", "v1.0RC1", "2026.12"]),
    ("packaging.specifiers", "SpecifierSet", {}, [">=1.0,!=1.3.*,<2", "~=2.2"]),
    ("packaging.requirements", "Requirement", {}, ["name[a,b]>=1; python_version < '3.9'"]),
    ("packaging.licenses", "canonicalize_license_expression", {}, ["mit or (apache-2.0 and bsd-3-clause)"]),
    ("semver", "Version.parse", {}, ["1.2.3-alpha.1+build.5", "10.0.0"]),
    ("stdnum.iban", "validate", {}, ["GB82 WEST 1234 5698 7654 32", "NO9386011117947"]),
    ("stdnum.isbn", "split", {}, ["9780000000002", "0-306-40615-2"]),
    ("validators", "url", {"r_ve": True}, ["https://example.com:80/a?b=c#d", "ftp://user@10.0.0.1/"]),
    ("validators", "ipv6", {"r_ve": True}, ["2001:db8::ff00:42:8329/64"]),
    ("email_validator", "validate_email", {"check_deliverability": False}, ["ü.ser+t@bücher.de"]),
    ("isodate", "parse_duration", {}, ["P1Y2M3DT4H5M6.5S", "-P2W"]),
    ("isodate", "parse_date", {}, ["2024-02-29", "2020-W53-7"]),
]
VARIANTS = 40


def damaged(text, chance):
    place = chance.randrange(len(text))
    return (
        text[:place]
        + chance.choice(["", *"0159.-+_ aZ/@:*ßİ٣\u200d\t"])
        + text[place + chance.randrange(2) :]
    )


def expectation(function, text, kwargs):
    try:
        value = function(text, **kwargs)
    except Exception as error:
        return {"raises": type(error).__name__, "at": "/__class__/__name__", "equals": type(error).__name__}
    return {"type": type(value).__name__, "repr": repr(value)}


def main():
    chance = random.Random(2026)
    suite = 'id = "differential"\nmodule = "idna"\n[[engine]]\nid = "all"\n'
    for number, (module, name, kwargs, seeds) in enumerate(CALLS):
        function = importlib.import_module(module)
        for attribute in name.split("."):
            function = getattr(function, attribute)
        texts = seeds + [damaged(seed, chance) for seed in seeds for _ in range(VARIANTS)]
        rows = [{"args": [t], "kwargs": kwargs, "expect": [expectation(function, t, kwargs)]} for t in texts]
        with open(f"{number}.json", "w") as file:
            json.dump(rows, file)
        suite += f'[[engine.probe]]\nid = "p{number}"\nmodule = "{module}"\ncall = "{name}"\n'
        suite += f'rows_file = "{number}.json"\n'
    sys.stdout.write(suite)


main()
