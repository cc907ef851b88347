"""Swaps a mutant's code into the function that it was made of."""

import gc
from types import CodeType, FunctionType

from . import launch

type _Place = tuple[str, int, str]

_functions: dict[_Place, list[FunctionType]] = {}
_swapped: dict[_Place, CodeType] = {}


def _place(code: CodeType) -> _Place:
    return code.co_filename, code.co_firstlineno, code.co_name


def find_functions() -> None:
    for candidate in gc.get_objects():
        if type(candidate) is FunctionType:
            _functions.setdefault(_place(candidate.__code__), []).append(candidate)


def swap(code: CodeType) -> bool:
    functions = [] if code.co_filename in launch.run_anew else _functions.get(_place(code), [])
    if any(function.__code__.co_freevars != code.co_freevars for function in functions):
        return False
    for function in functions:
        function.__code__ = _swapped[_place(code)] = code
    return bool(functions)


def applied_to(code: CodeType) -> CodeType:
    """A module that is loaded again, as by a test's child, has the mutant too."""
    if not any(path == code.co_filename for path, *_ in _swapped):
        return code
    constants = (applied_to(it) if type(it) is CodeType else it for it in code.co_consts)
    return _swapped.get(_place(code)) or code.replace(co_consts=tuple(constants))
