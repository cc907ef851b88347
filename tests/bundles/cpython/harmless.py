"""The kinds of difference that stay. docs/python.md has a line for each."""

import re

_REFUSAL = re.compile(r"raises \w+|\('invalid'")
# These overlook a wrong argument for which they have no use, or want a bool where CPython takes anything.
_LAX_OR_STRICT = re.compile(
    r"swith\(|\.(scanner|finditer|subn?|move_to_end)\(|_qp\(|_codecs\.|_json\.|_bisect\.|_csv\.|\.i?mod\(|length_hint"
)


def is_harmless(area, expression, expected, observed):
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
    # With a limit on its output, a damaged stream may stop short of its end before the damage is seen.
    if expression.startswith("inflated"):
        return expected == "raises error" and observed.endswith(", False, b'')")
    # The line and the subclass of a SyntaxError.
    return area == "ast" and both_refuse
