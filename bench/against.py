"""Measures `probate test --against` beside the bare command, and `probate compare` on two large receipts.

Usage: PYTHON bench/against.py PROBATE [--short], where PYTHON has pytest. Linux only.

--short has a tenth of the tests, to see that it works.
"""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from timing import Command, interleaved, once

MODULES = 10
CHANGED = 4
PYTEST = [sys.executable, "-m", "pytest", "-q"]
GIT = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.com"]
# Sleeping keeps the suite at ten seconds on every machine, whatever else that is doing.
TESTS = """
import pytest, time, part{n}
@pytest.mark.parametrize("a", range({cases}))
def test_double(a):
    time.sleep(0.05)
    assert part{n}.double(a) == 2 * a
"""


def lay_out(cases: int) -> None:
    for n in range(MODULES):
        Path(f"part{n}.py").write_text("def double(a):\n    return a + a\n")
        Path(f"test_part{n}.py").write_text(TESTS.format(n=n, cases=cases))
    for words in (["init", "-q", "-b", "main"], ["add", "-A"], ["commit", "-qm", "base"]):
        subprocess.run([*GIT, *words], check=True)


def runs(probate: str, work: Path) -> None:
    against = [probate, "test", "--against", "main"]
    once(Command([probate, "test", "--out", work / "base", "--", *PYTEST]))
    bare = once(Command(PYTEST)).seconds

    def row(name: str, flags: list[str | Path]) -> float:
        seconds = once(Command([*against, *flags, "--", *PYTEST])).seconds
        print(f"| {name} | {seconds:.1f} s | {seconds / bare:.2f} |", flush=True)
        return seconds

    print(f"| Change | Time | Bare runs of {bare:.1f} s |\n| --- | --- | --- |")
    for n in range(CHANGED):
        Path(f"part{n}.py").write_text("def double(a):\n    return int(a) * 2\n")
    row("code alone, with the base's receipt", ["--base-receipt", work / "base"])
    row("code alone", [])
    for n in range(CHANGED):
        with open(f"test_part{n}.py", "a") as file:
            file.write(f"def test_text():\n    assert part{n}.double('1') == 2\n")
    without = row("code and new tests", [])
    each = (row(f"the same with --hunks, of which there are {CHANGED}", ["--hunks"]) - without) / CHANGED
    print(f"A noticed hunk: {each:.2f} s, or {each / bare:.2f} of a bare run")


def compare(probate: str, work: Path, count: int) -> None:
    receipt = json.loads((work / "base/receipt.json").read_text())
    test = receipt["observation"]["tests"][0]
    for side, moved in (("before", "a"), ("after", "b")):
        files = (f"tests/{moved if n % 10 == 0 else 'a'}/test_{n // 100}.py" for n in range(count))
        tests = [{**test, "id": f"{file}::test_{n}[x]", "file": file} for n, file in enumerate(files)]
        receipt["observation"]["tests"] = tests
        (work / f"{side}.json").write_text(json.dumps(receipt, indent=2))
    del receipt, tests
    (cost,) = interleaved(3, Command([probate, "compare", work / "before.json", work / "after.json"]))
    print(f"compare, {count:,} tests of which a tenth moved: {cost.seconds:.2f} s, {cost.mebibytes:.0f} MiB")


if __name__ == "__main__":
    program = os.path.abspath(sys.argv[1])
    scale = 1 if "--short" in sys.argv[2:] else 10
    with tempfile.TemporaryDirectory() as temporary:
        os.mkdir(project := Path(temporary, "project"))
        with chdir(project):
            lay_out(2 * scale)
            runs(program, Path(temporary))
        compare(program, Path(temporary), 10_000 * scale)
