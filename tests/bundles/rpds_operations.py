"""Seeded operations on `rpds`, whichever that is. What they give is told in a form that ignores a hash's order."""

import copy
import random
from collections.abc import Mapping, Set
from typing import Any

from rpds import HashTrieMap, HashTrieSet, List

VALUES = ["a", "b", "", 1, 2, None, ("a", "b"), ("a", 1)]
SHARED = [
    "len(x)",
    "bool(x)",
    "k in x",
    "x == y",
    "x == x",
    "copy.copy(x)",
    "hash(x) == hash(copy.copy(x))",
    "x == 1",
]
OPERATIONS = {
    HashTrieMap: [
        *(
            "x.insert(k, v)",
            "x.insert(v, k)",
            "x.remove(k)",
            "x.discard(k)",
            "x[k]",
            "x[[]]",
            "x.get(k)",
            "x.get(k, v)",
        ),
        *(
            "x.update(y)",
            "x.update({k: v}, [(v, k)], a=k)",
            "x.convert(x) is x",
            "x.convert({k: v})",
            "x.convert(1)",
        ),
        *(
            "type(x)((a, b) for a, b in x.items() if a != k)",
            "type(x)(x, b=v)",
            "x.fromkeys([k, v])",
            "x == dict(x)",
        ),
        *(
            "set(x.keys())",
            "sorted(map(repr, x.values()))",
            "isinstance(x, Mapping)",
            "repr(type(x)({k: v}))",
        ),
    ],
    HashTrieSet: [
        *("x.insert(k)", "x.insert([])", "x.remove(k)", "x.discard(k)", "x.update(y)", "x.update([k], {v})"),
        *("x == set(x)", "x != y", "isinstance(x, Set)", "repr(type(x)([k]))"),
    ],
    List: [
        *(
            "x.push_front(k)",
            "x.push_front(v)",
            "x.drop_first()",
            "x.first",
            "x.rest",
            "reversed(x)",
            "repr(x)",
        ),
        *("type(x)(k, v)", "type(x)([k])", "type(x)(iter([k]))", "x != y", "x == list(x)"),
    ],
}


def told(value: Any) -> str:
    if isinstance(value, Mapping | Set):
        return f"{type(value).__name__} {sorted(map(repr, value.items() if isinstance(value, Mapping) else value))}"
    return repr(value)


def run(seed: int) -> list[str]:
    chance, lines = random.Random(seed), []
    for kind, operations in OPERATIONS.items():
        made = [kind()]
        for _ in range(150):
            operation = chance.choice(operations + SHARED)
            x, y = chance.choice(made[-4:]), chance.choice(made)
            names = {"x": x, "y": y, "k": chance.choice(VALUES), "v": chance.choice(VALUES)}
            try:
                value = eval(operation, {"copy": copy, "Mapping": Mapping, "Set": Set, **names})
            except (KeyError, IndexError, TypeError) as error:
                value = type(error)
            if isinstance(value, kind):
                made.append(value)
            lines.append(f"{operation} gives {told(value)} and leaves {told(x)}")
    return lines
