"""The calls, by area. Each form is an expression in `a` to `e`, followed by a way to draw each of those."""

from . import (
    binary,
    cases,
    containers,
    formats,
    markup,
    names,
    numeric,
    runtime,
    source,
    strings,
    sweep,
    times,
)

AREAS = {}
for module in (
    cases,
    names,
    strings,
    numeric,
    binary,
    formats,
    markup,
    source,
    times,
    containers,
    runtime,
    sweep,
):
    AREAS |= module.AREAS
