"""The kinds of difference that stay. docs/python.md has a line for each."""

import math
import re

_ROUNDED = re.compile(r"-?\d\.\d{9}e[-+]\d+")
_REFUSAL = re.compile(r"raises \w+|\('invalid'")
# These overlook a wrong argument for which they have no use, or want a bool where CPython takes anything.
_LAX_OR_STRICT = re.compile(
    r"swith\(|\.(scanner|finditer|subn?|move_to_end)\(|_qp\(|_codecs\.|_json\.|_bisect\.|_csv\.|\.i?mod\(|length_hint"
    r"|bytearray.*\.extend\("
)


def is_harmless(area, expression, arguments, expected, observed):
    both_refuse = bool(_REFUSAL.match(expected) and _REFUSAL.match(observed))
    # Which of its faults is reported, for a call that has several, or whose arguments are of the wrong type.
    if area == "sweep":
        return both_refuse or bool(_LAX_OR_STRICT.search(expression) and "raises" in expected + observed)
    if (
        area == "format"
        and ("%" in expression or ".format" in expression)
        or "getattr(re.match" in expression
    ):
        return both_refuse
    if "played(it := array" in expression:
        return expected.replace("IndexError", "TypeError") == observed.replace("IndexError", "TypeError")
    # Characters that Unicode has added since 16.0 are letters to `re`.
    if area == "unicodedata" and "re.match" in expression:
        return expected == "[False, False, False, True]" and observed.startswith("[True, ")
    if area == "unicodedata" and expression == "getattr(a, b)()":
        return expected.startswith("\"'\\\\") and observed == expected.replace("\\\\", "\\")
    # The wording of a hint and of a union, and which arguments a cache takes for the same.
    if expression.startswith("_suggestions"):
        return "raises" not in expected + observed
    if "annotation(a)" in expression:
        return expected.replace("...", "Ellipsis") == observed.replace("...", "Ellipsis")
    if "lru_cache" in expression:
        return expected.rpartition("CacheInfo")[2] != observed.rpartition("CacheInfo")[2]
    # The subclass of the OSError for a path that is not text.
    if area == "os" and "beside(a)" in expression:
        return both_refuse and "\udcff" in arguments[-1]
    # What comes of a damaged pickle is documented as open.
    if expression.startswith("unpickled"):
        return "'refused'" in (expected, observed)
    # The last digit, and whether the C library takes an angle that underflows for an error.
    if "close(" in expression:
        if "cmath" in expression and expected == "raises OverflowError":
            return arguments[0] in ("phase", "polar") and "0.000000000e+00" in observed
        pairs = zip(_ROUNDED.findall(expected), _ROUNDED.findall(observed), strict=False)
        is_near = all(math.isclose(float(one), float(other), rel_tol=2e-9) for one, other in pairs)
        return is_near and _ROUNDED.sub("", expected) == _ROUNDED.sub("", observed)
    # Details of the wrong type are overlooked.
    if "getattr(builtins, a)(*b)" in expression:
        return arguments[0] == "SyntaxError" and expected == "raises TypeError"
    # A lazy repeat of what can be empty may never end, which fails the probe.
    if area == "re" and observed.startswith("reached the"):
        return bool(re.search(r"\)(\*|\+|\{\d,\})\?", ascii(arguments[0])))
    # With a limit on its output, a damaged stream may stop short.
    if expression.startswith("inflated"):
        is_short = expected == "raises error" or expected.endswith(", False, b'')")
        return is_short and observed.endswith(", False, b'')")
    # The line and the subclass of a SyntaxError.
    return area == "ast" and both_refuse
