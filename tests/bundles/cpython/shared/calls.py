"""Makes calls and words what came of them. The same file runs on CPython and, as a bundle, in the subject."""

import functools
import importlib
import json
import pickle
import re
import sys
import warnings

import runtime_scenes
import scenes

_ADDRESS = re.compile(r" at 0x[0-9a-f]+")
# What a caller may read from an exception, beside its class.
_DETAILS = {
    "ExpatError": ("code", "lineno", "offset", "args"),
    "ParseError": ("code", "position", "args"),
    "SAXParseException": ("args", "_linenum", "_colnum"),
    "JSONDecodeError": ("msg", "pos"),
    "PatternError": ("msg", "pos"),
    "TokenError": ("args",),
    "UnicodeDecodeError": ("start", "end"),
    "UnicodeEncodeError": ("start", "end"),
}


class _Names(dict):
    def __missing__(self, name):
        for module in (scenes, runtime_scenes):
            if name in vars(module):
                return vars(module)[name]
        if name not in sys.stdlib_module_names:
            raise KeyError(name)
        return importlib.import_module(name)


@functools.cache
def evaluate(expression):
    names, scope = _Names(), {}
    for name in set(re.findall(r"(?<![.\w'])\w\w+", expression)):
        try:
            scope[name] = names[name]
        except KeyError:
            continue
    return eval(f"lambda a=0, b=0, c=0, d=0, e=0: ({expression})", scope)


def _settled(value):
    """The order of a set is no difference."""
    if type(value) in (set, frozenset):
        return type(value).__name__, sorted(map(ascii, value))
    if type(value) in (list, tuple):
        return type(value)(map(_settled, value))
    if hasattr(type(value), "__next__"):
        return "iterator", [_settled(item) for _, item in zip(range(20), value, strict=False)]
    return value


def outcome(expression, arguments, wording):
    function = evaluate(expression)
    try:
        return _ADDRESS.sub("", ascii(_settled(function(*pickle.loads(arguments)))))
    except Exception as error:
        kind = type(error).__name__
        details = [getattr(error, name, None) for name in _DETAILS.get(kind, ())]
        return f"raises {kind} {details or ''!a} {str(error) if wording else ''!a}".replace(" ''", "")


def compare(batch, start, stop, wording):
    """Prints each call whose outcome is not CPython's, and each that met a gap. Returns how many it printed."""
    warnings.simplefilter("ignore")
    take_gaps = sys.modules["_probate.gaps"].take
    with open(f"{__file__.rpartition('/')[0]}/{batch}.pickle", "rb") as file:
        calls = pickle.load(file)
    found = []
    for number in range(start, stop):
        expression, arguments, expected = calls[number]
        try:
            observed = outcome(expression, arguments, wording)
        except BaseException as error:
            observed = f"raises {type(error).__name__}"
        if gaps := take_gaps():
            found.append([number, "gap", gaps[0]])
        elif observed != expected:
            pairs = enumerate(zip(observed + "$", expected + "#", strict=False))
            skipped = max(0, next((at for at, (ours, theirs) in pairs if ours != theirs), 0) - 60)
            found.append([number, skipped, observed[skipped : skipped + 160]])
    for offset in range(0, len(found), 6):
        print(json.dumps(found[offset : offset + 6]))
    print(json.dumps("end"))
    return len(found)
