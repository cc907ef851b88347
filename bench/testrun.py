"""Measures what `probate test -- COMMAND` adds to the bare command.

Usage: PYTHON bench/testrun.py PROBATE [SUITES], where PYTHON has pytest. Each line of SUITES is the folder of a real
project, a tab, and its test command. Linux only.
"""

import os
import shlex
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from timing import Command, interleaved, once

ONE_TEST = "def test_a(): pass\n"
# Sleeping keeps the length of the suite the same on every machine, and whatever else it is doing.
TEN_SECONDS = """
import pytest, time
@pytest.mark.parametrize("n", range(200))
def test_a(n): time.sleep(0.05)
"""
NOISY = """
import os
def test_a():
    for _ in range({mebibytes}): os.write(1, b"x" * 2**20)
"""
PYTEST = [sys.executable, "-m", "pytest", "-q", "test_x.py"]


def beside_bare(probate: str, name: str, folder: Path, words: list[str], rounds: int) -> None:
    with chdir(folder):
        bare, ours = interleaved(rounds, Command(words), Command([probate, "test", "--", *words]))
    added = ours.seconds - bare.seconds
    print(f"| {name} | {bare.seconds:.2f} s | {ours.seconds:.2f} s | {added:+.2f} s |", flush=True)


def project(work: str, tests: str, other_files: int = 0) -> Path:
    folder = Path(tempfile.mkdtemp(dir=work))
    (folder / "test_x.py").write_text(tests)
    for number in range(other_files):
        path = folder / f"data/{number // 100}/{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{number:09}\n" * 200)
    return folder


def main(probate: str, suites: list[str], work: str) -> None:
    print("| Suite | Bare | Under Probate | Added |\n| --- | --- | --- | --- |")
    beside_bare(probate, "one pytest test", project(work, ONE_TEST), PYTEST, rounds=9)
    beside_bare(probate, "the same among 50,000 files of 2 kB", project(work, ONE_TEST, 50_000), PYTEST, 3)
    beside_bare(probate, "200 sleeping tests", project(work, TEN_SECONDS), PYTEST, rounds=1)
    for folder, command in (line.split("\t") for line in suites if line.strip()):
        beside_bare(probate, f"{Path(folder).name}: `{command}`", Path(folder), shlex.split(command), 3)
    for mebibytes in (1, 2048):
        with chdir(project(work, NOISY.format(mebibytes=mebibytes))):
            cost = once(Command([probate, "test", "--", *PYTEST, "-s"]))
        print(
            f"{mebibytes:,} MiB of output: {cost.seconds:.1f} s, and the largest process has {cost.mebibytes:.0f} MiB"
        )


if __name__ == "__main__":
    lines = Path(sys.argv[2]).read_text().splitlines() if len(sys.argv) > 2 else []
    with tempfile.TemporaryDirectory() as temporary:
        main(os.path.abspath(sys.argv[1]), lines, temporary)
