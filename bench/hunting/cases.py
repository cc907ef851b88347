"""The benchmark's validators: their folders, their suites, and what counts as exposing one under CPython."""

import importlib
import json
import re
import shutil
import signal
import subprocess
import sys
import tomllib
from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

Case = dict[str, Any]

# A call that takes this much processor time has exposed a slow validator.
SLOW_SECONDS = 1.0


class Exposed(BaseException):
    pass


def read(group: str) -> dict[str, Case]:
    cases = tomllib.loads(Path(__file__).with_name(f"{group}.toml").read_text())
    return {
        name: {"name": name, "module": "validator", "call": "is_valid"} | it for name, it in cases.items()
    }


def prepare(case: Case, work: Path) -> Path:
    """The folder that holds the validator's modules, and nothing else that Python would import."""
    folder: Path = work / "sources" / "+".join(case.get("install", [case["name"]]))
    if "source" in case:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "validator.py").write_text(case["source"] + "\n")
    elif not folder.exists():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile", "--target"]
        subprocess.run([*pip, str(folder), *case["install"]], check=True)
    return folder


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{json.dumps(key)} = {_toml(it)}" for key, it in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


def write_suite(case: Case, folder: Path) -> Path:
    rejection = {"raises": case["raises"]} if "raises" in case else {"truthy": False}
    examples = [(it, {"truthy": True}) for it in case["accepts"]] + [
        (it, rejection) for it in case["rejects"]
    ]
    rows = [(it if "rows" in case else {"args": [it]}) | {"expect": [expect]} for it, expect in examples]
    probe = {"id": "examples", "call": case["call"], "rows": rows} | case.get("probe", {})
    engine: Case = {"id": "e", "probe": [probe]}
    rule: Case = {}
    if "pattern" in case:
        rule = {"accepts_exactly": case["pattern"]}
    elif "range" in case:
        rule = {"accepts_exactly": {"range": case["range"]}}
    elif "reference" in case:
        (folder / "reference.py").write_text(case["reference"])
        rule = {"agrees_with": {"file": "reference.py"}}
    engine["property"] = [{"id": "rule", "call": case["call"]} | rule] if rule else []
    (folder / "suite.toml").write_text(f'id = "s"\nmodule = "{case["module"]}"\nengine = {_toml([engine])}\n')
    return folder / "suite.toml"


def pack(probate: str, case: Case, work: Path) -> Path:
    """A folder with `bundle` and `suite.toml` in it."""
    folder: Path = work / "bundles" / case["name"]
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    sources = [
        it for it in prepare(case, work).iterdir() if it.suffix == ".py" or (it / "__init__.py").exists()
    ]
    subprocess.run([probate, "pack", *sources, "--out", folder / "bundle"], check=True, capture_output=True)
    write_suite(case, folder)
    return folder


def examples(case: Case) -> list[Any]:
    given = case["accepts"] + case["rejects"]
    return [bytes.fromhex(it["$bytes"]) if isinstance(it, dict) and "$bytes" in it else it for it in given]


def _rule(case: Case) -> Callable[[Any], bool] | None:
    if "pattern" in case:
        pattern = re.compile(case["pattern"])
        return lambda text: pattern.fullmatch(text) is not None
    if "range" in case:
        return lambda number: bool(case["range"][0] <= number <= case["range"][1])
    names: dict[str, Any] = {}
    exec(case.get("reference", ""), names)
    return names.get(case["call"])


def holds(case: Case, folder: Path) -> Callable[[Any], bool]:
    """Whether the validator keeps its rule on one input, and raises nothing that its examples do not."""
    sys.path.insert(0, str(folder))
    function: Any = reduce(getattr, case["call"].split("."), importlib.import_module(case["module"]))
    rule = _rule(case)

    def check(value: Any) -> bool:
        try:
            accepted = bool(function(value))
        except Exception as error:
            if all(base.__name__ != case.get("raises") for base in type(error).__mro__):
                return False
            accepted = False
        return rule is None or rule(value) == accepted

    return check


def timed(check: Callable[[Any], bool]) -> Callable[[Any], None]:
    def too_slow(*_: object) -> None:
        raise Exposed

    def run(value: Any) -> None:
        signal.setitimer(signal.ITIMER_VIRTUAL, SLOW_SECONDS)
        is_sound = check(value)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        if not is_sound:
            raise Exposed

    signal.signal(signal.SIGVTALRM, too_slow)
    return run
