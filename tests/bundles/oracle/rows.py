"""Writes rows.json, of seeded values and expectations. Prints the status that each row should get."""

import collections
import dataclasses
import enum
import inspect
import json
import random
import sys
from collections.abc import Collection, Mapping, Set

import values

chance = random.Random(13)
MISSING = object()
NAMES = ["a", "keys", "data", "count", "0", "1", "name", "value"]
SCALARS = [None, True, False, 0, 1, 97, 2**70, 2**70 + 1, 0.0, 1.0, 0.5, 0.1, 2.0**70, float("nan")]
SCALARS += ["", "a", "1", "héa", b"", b"a"]
HASHABLE = [repr(it) for it in SCALARS if it == it] + [
    *("Text('a')", "Version('1')", "Code.ONE", "Level.LOW", "-0.0", "(1, 'a')"),
    *(
        "decimal.Decimal('1.0')",
        "decimal.Decimal('0.5')",
        "decimal.Decimal('0.1')",
        "decimal.Decimal(2**70 + 1)",
    ),
    *("fractions.Fraction(1, 2)", "fractions.Fraction(97)", "complex(1)", "complex(1, 1)", "frozenset([1])"),
]
LEAVES = [
    *HASHABLE,
    "float('nan')",
    "Stubborn(1)",
    "bytearray(b'a')",
    "collections.UserString('a')",
    "io.StringIO('a')",
]
SEQUENCES = ["[%s]", "tuple([%s])", "Bag([%s])", "collections.deque([%s])"]
MAPPINGS = [
    "%s",
    "%s",
    "collections.OrderedDict(%s)",
    "collections.defaultdict(None, %s)",
    "collections.UserDict(%s)",
    "types.MappingProxyType(%s)",
]
TYPES = "object NoneType bool int float str bytes list tuple set frozenset dict Record Enum StringIO".split()


def source(depth):
    def several(make):
        return ", ".join(make() for _ in range(chance.randrange(3)))

    def inner():
        return source(depth - 1)

    match chance.randrange(7) if depth else 0:
        case 0 | 1:
            return chance.choice(LEAVES)
        case 2:
            return chance.choice(SEQUENCES) % several(inner)
        case 3:
            return f"{chance.choice(['set', 'frozenset'])}([{several(lambda: chance.choice(HASHABLE))}])"
        case 4 | 5:
            keys = [*map(repr, NAMES), "1", "True", "decimal.Decimal(97)"]
            return chance.choice(MAPPINGS) % (
                "{" + several(lambda: f"{chance.choice(keys)}: {inner()}") + "}"
            )
    return chance.choice(
        [f"Record({inner()}, {inner()})", f"Pair({inner()}, {inner()})", f"Report({inner()})"]
    )


def fields(value):
    if isinstance(value, enum.Enum):
        return {"name": value.name, "value": value.value}
    if isinstance(value, values.Pair):
        return value._asdict()
    return vars(value) if dataclasses.is_dataclass(value) else None


def equals(expected, value):
    if isinstance(expected, dict):
        entries = value if isinstance(value, Mapping) else fields(value)
        return entries is not None and len(entries) == len(expected) and has_entries(entries, expected)
    if isinstance(expected, list | tuple):
        kinds = tuple if isinstance(expected, tuple) else list | tuple | collections.deque
        return isinstance(value, kinds) and len(value) == len(expected) and all(map(equals, expected, value))
    if isinstance(expected, set):
        is_alike = isinstance(value, Set) and len(value) == len(expected)
        return is_alike and all(any(equals(one, item) for item in value) for one in expected)
    if isinstance(expected, bool) or isinstance(value, bool):
        return expected is value
    return value == expected or (expected != expected and isinstance(value, float) and value != value)


def attribute(value, name):
    found = MISSING if type(value).__module__ == "builtins" else getattr(value, name, MISSING)
    is_storage = isinstance(value, collections.UserDict) and name == "data"
    return MISSING if inspect.isroutine(found) or is_storage else found


def has_entries(value, wanted):
    if isinstance(value, Mapping):
        entries = list(value.items())
        return all(
            any(equals(k, key) and equals(v, item) for key, item in entries) for k, v in wanted.items()
        )
    found = [attribute(value, key) if isinstance(key, str) else MISSING for key in wanted]
    return all(
        item is not MISSING and equals(one, item) for one, item in zip(wanted.values(), found, strict=True)
    )


def contains(part, value):
    if isinstance(value, str | collections.UserString):
        return (isinstance(part, str) and part in value) or (
            isinstance(part, dict) and has_entries(value, part)
        )
    if isinstance(value, bytes | bytearray):
        return (type(part) is bytes or (type(part) is int and part in range(256))) and part in value
    items = list(value) if isinstance(value, Collection) else []
    if isinstance(part, dict):
        return any(has_entries(it, part) for it in [value, *([] if isinstance(value, Mapping) else items)])
    return any(equals(part, item) for item in items)


def step(value, name):
    if isinstance(value, Mapping):
        for kind in (str, int):
            for key, item in value.items():
                if type(key) is kind and str(key) == name:
                    return item
    if isinstance(value, list | tuple | collections.deque) and name.isdigit() and int(name) < len(value):
        return value[int(name)]
    return attribute(value, name)


def likeness(value):
    """A literal that is often equal to `value`, and otherwise near it."""
    if chance.random() < 0.1:
        return chance.choice(SCALARS)
    entries = value if isinstance(value, Mapping) else fields(value) if chance.random() < 0.7 else None
    if entries is not None:
        return {key if isinstance(key, str | int) else int(key): likeness(it) for key, it in entries.items()}
    if isinstance(value, Set):
        return {chance.choice([one for one in SCALARS if one == it] or [1]) for it in value}
    if isinstance(value, list | tuple | collections.deque | values.Bag):
        return chance.choice([list, list, tuple])(map(likeness, value))
    return chance.choice([it for it in SCALARS if it == value] or [1, 0.1, "a", float("nan")])


def written(literal):
    if isinstance(literal, dict):
        return {"$dict": [[written(key), written(item)] for key, item in literal.items()]}
    if isinstance(literal, list):
        return [written(item) for item in literal]
    if isinstance(literal, tuple | set):
        return {f"${type(literal).__name__}": [written(item) for item in literal]}
    if isinstance(literal, bytes):
        return {"$bytes": literal.hex()}
    # JSON cannot write it, so the suite holds it.
    return {"$value": "nan"} if literal != literal else literal


def test(value):
    """A key, what stands after it, and whether that holds of `value`."""
    size = len(value) if hasattr(value, "__len__") else None
    match key := chance.choice("equals equals contains truthy len min_len type type str repr".split()):
        case "equals":
            literal = likeness(value)
            return key, written(literal), equals(literal, value)
        case "contains":
            items = list(value) if isinstance(value, Collection) else []
            part = likeness(chance.choice([*items, value]))
            if isinstance(part, dict):
                part = dict(list(part.items())[:1])
            part = part if part not in ("", b"", {}) else {"a": 1}
            return key, written(part), contains(part, value)
        case "truthy":
            flag = chance.random() < 0.7
            return key, flag, bool(value) == flag
        case "len" | "min_len":
            number = chance.choice([size or 0, size or 0, 1])
            return key, number, size is not None and (size == number if key == "len" else size >= number)
        case "type":
            classes = [kind.__name__ for kind in type(value).__mro__]
            name = chance.choice([*classes, *chance.sample(TYPES, 2)])
            return key, name, name in classes and not (name == "int" and isinstance(value, bool))
    text = str(value) if key == "str" else repr(value)
    # An address and the order of a set are the interpreter's own.
    is_portable = not any(sign in repr(value) for sign in (" at 0x", "{", "set("))
    return (key, text, True) if is_portable else (key, "?", False)


def expectation(value):
    pointer = ""
    while value is not MISSING and chance.random() < 0.6:
        present = [name for name in NAMES if step(value, name) is not MISSING]
        if not present and chance.random() < 0.85:
            break
        name = chance.choice(present if present and chance.random() < 0.9 else NAMES)
        pointer, value = f"{pointer}/{name}", step(value, name)
    key, given, holds = ("truthy", True, False) if value is MISSING else test(value)
    return {"at": pointer, key: given}, holds


def main():
    rows = []
    for _ in range(int(sys.argv[1])):
        text = source(3)
        value = values.make(text)
        first, holds = expectation(value)
        # The neighbours all hold, so the first decides the row.
        expect = [first, *(it for it, is_true in (expectation(value) for _ in range(3)) if is_true)]
        chance.shuffle(expect)
        rows.append({"args": [text], "expect": expect})
        print("pass" if holds else "failed")
    with open("rows.json", "w") as file:
        json.dump(rows, file, allow_nan=False)


main()
