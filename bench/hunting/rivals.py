"""Runs one rival on one validator, until it exposes the flaw or its processor time is up.

Usage: rivals.py hypothesis|atheris|crosshair|witness GROUP NAME WORK
It prints EXPOSED if it did. `witness` tries only the input that the case itself names.
"""

import importlib
import json
import os
import resource
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cases

SECONDS = 10


def start_the_clock() -> None:
    """What a tool spends on starting is not counted against it."""
    limit = int(sum(os.times()[:2])) + 1 + SECONDS
    resource.setrlimit(resource.RLIMIT_CPU, (limit, limit))


def exposing(check: Callable[[Any], bool]) -> Callable[[Any], None]:
    timed = cases.timed(check)

    def run(value: Any) -> None:
        try:
            timed(value)
        except cases.Exposed:
            print(f"EXPOSED {ascii(value)[:200]}", flush=True)
            os._exit(0)

    return run


def hypothesis(case: cases.Case, folder: Path) -> None:
    tool, st = importlib.import_module("hypothesis"), importlib.import_module("hypothesis.strategies")
    run, examples = exposing(cases.holds(case, folder)), cases.examples(case)
    leaves = st.none() | st.booleans() | st.integers() | st.text()
    data = st.recursive(leaves, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner))
    keys = st.sampled_from([key for it in examples if isinstance(it, dict) for key in it] or [""]) | st.text()
    anything = {str: st.text(), int: st.integers(), bytes: st.binary(), list: st.lists(st.integers())}
    inputs = anything.get(type(examples[0]), st.dictionaries(keys, data))
    if isinstance(examples[0], str | bytes):
        edit = st.tuples(st.sampled_from(examples), st.integers(0, 40), st.integers(0, 2), inputs)
        inputs |= edit.map(lambda it: it[0][: it[1]] + it[3] + it[0][it[1] + it[2] :])
    if "pattern" in case:
        inputs |= st.from_regex(case["pattern"], fullmatch=True) | st.from_regex(case["pattern"])
    if "range" in case:
        inputs |= st.integers(case["range"][0] - 2, case["range"][1] + 2)
    settings = tool.settings(
        max_examples=10**9, deadline=None, database=None, suppress_health_check=list(tool.HealthCheck)
    )
    start_the_clock()
    for example in examples:
        run(example)
    settings(tool.given(inputs)(lambda value: run(value)))()


def atheris(case: cases.Case, folder: Path) -> None:
    tool, examples = importlib.import_module("atheris"), cases.examples(case)
    # With this hook, a released package that hands a pattern on fails to import.
    if "source" in case:
        tool.enabled_hooks.add("RegEx")
    tool.enabled_hooks.add("str")
    with tool.instrument_imports():
        run = exposing(cases.holds(case, folder))
    kind = type(examples[0])

    def one(data: bytes) -> None:
        try:
            value = (
                data if kind is bytes else data.decode(errors="ignore") if kind is str else json.loads(data)
            )
        except (ValueError, RecursionError):
            return
        if type(value) is kind and (kind is not list or all(type(it) is int for it in value)):
            run(value)

    for index, it in enumerate(examples):
        Path(str(index)).write_bytes(
            it if kind is bytes else (it if kind is str else json.dumps(it)).encode()
        )
    start_the_clock()
    tool.Setup([sys.argv[0], ".", "-seed=1", "-max_len=8192"], tool.instrument_func(one))
    tool.Fuzz()


def crosshair(case: cases.Case, folder: Path) -> None:
    tool, examples = importlib.import_module("crosshair.main"), cases.examples(case)
    types: dict[type, str] = {
        list: "list[int]",
        dict: "dict[str, Union[int, str, list[Union[str, list[int]]]]]",
    }
    kind = types.get(type(examples[0]), type(examples[0]).__name__)
    vars(cases)["check"] = cases.holds(case, folder)
    for example in examples:
        exposing(vars(cases)["check"])(example)
    contract = f'def f(value: {kind}) -> bool:\n    """post: _"""\n    return cases.check(value)\n'
    Path("contract.py").write_text(f"from typing import Union\nimport cases\n{contract}")
    start_the_clock()
    words = ["check", "contract.py", "--per_condition_timeout=1000", "--max_uninteresting_iterations=1000000"]
    if tool.unwalled_main(words) == 1:
        print("EXPOSED", flush=True)


def witness(case: cases.Case, folder: Path) -> None:
    exposing(cases.holds(case, folder))(eval(case["witness"]))


if __name__ == "__main__":
    rival, group, name, work = sys.argv[1:]
    chosen = cases.read(group)[name]
    sources = cases.prepare(chosen, Path(work).resolve())
    os.chdir(tempfile.mkdtemp(dir=work))
    {it.__name__: it for it in (hypothesis, atheris, crosshair, witness)}[rival](chosen, sources)
