"""`math`, and the ways in which the pure-Python `decimal` is laxer than the one that CPython uses."""

import _pydecimal
import decimal
import math
import sys
from typing import Any

from .. import gaps
from .tools import Correction, on_failure, put

_LIMITS = {
    "MAX_PREC": 10**18 - 1,
    "MAX_EMAX": 10**18 - 1,
    "MIN_EMIN": 1 - 10**18,
    "MIN_ETINY": 3 - 2 * 10**18,
}
_ROUNDINGS = [getattr(decimal, name) for name in dir(decimal) if name.startswith("ROUND_")]
_current_context: Any = decimal.getcontext
_new, _quantize = decimal.Decimal.__new__, decimal.Decimal.quantize


@on_failure(math, "log")
def _logarithm(error: Exception, original: Correction, /, *given: Any) -> Any:
    if len(given) == 2 and given[1] == 1:
        return original(given[0]) / 0
    raise error


def _new_decimal(cls: type[decimal.Decimal], value: Any = "0", context: Any = None) -> Any:
    made: Any = None
    try:
        made = _new(cls, value, context)
    except ValueError as error:
        if not str(error).startswith("Exceeds the limit"):
            raise
    if made is None or len(made._int) > 640 and 0 < sys.get_int_max_str_digits() < len(made._int):
        raise gaps.meet(
            "decimal.Decimal", NotImplementedError("the subject's decimals are held to the limit on integers")
        )
    if not made._is_special and not _LIMITS["MIN_ETINY"] <= made._exp <= _LIMITS["MAX_EMAX"] + 1 - len(
        made._int
    ):
        return (context or _current_context())._raise_error(
            decimal.InvalidOperation, "the exponent is out of range"
        )
    return made


def _quantize_by_known_rule(
    self: decimal.Decimal, exp: Any, rounding: Any = None, context: Any = None
) -> Any:
    if rounding is not None and rounding not in _ROUNDINGS:
        raise TypeError(f"valid values for rounding are: {', '.join(_ROUNDINGS)}")
    return _quantize(self, exp, rounding, context)


put(decimal.Decimal, "__new__", staticmethod(_new_decimal))
put(decimal.Decimal, "quantize", _quantize_by_known_rule)
for _module in (decimal, _pydecimal):
    vars(_module).update(_LIMITS)
