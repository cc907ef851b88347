"""Measures what `probate test run` adds to a bare runner.

Usage: PYTHON bench/testrun.py PROBATE, where PYTHON has pytest. Linux only.
"""

import hashlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ONE_TEST = "def test_a(): pass\n"
# Sleeping keeps the length of the suite the same on every machine, and whatever else it is doing.
TEN_SECONDS = """
import pytest, time
@pytest.mark.parametrize("n", range(200))
def test_a(n): time.sleep(0.05)
"""
MANY_TESTS = """
import unittest
class TestsWithANameOfOrdinaryLength(unittest.TestCase): pass
for n in range({count}): setattr(TestsWithANameOfOrdinaryLength, f"test_case_number_{{n}}", lambda self: None)
"""
# The sidecar is the runner's parent, so the test can read the sidecar's peak memory.
NOISY = """
import os, unittest
class T(unittest.TestCase):
    def test_a(self):
        for _ in range({mebibytes}): os.write(1, b"x" * 2**20)
        status = open(f"/proc/{{os.getppid()}}/status").read()
        with open("../peak", "w") as peak: peak.write(status.split("VmHWM:")[1].split()[0])
"""


def measure(command: list[str], folder: Path) -> tuple[float, float]:
    """Return the seconds that a command took, and the peak MiB of the largest process in it."""
    started = time.perf_counter()
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(command, cwd=folder, env={}, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        sys.exit(f"{command} exited with status {process.returncode}")
    return time.perf_counter() - started, usage.ru_maxrss / 1024


class Project:
    """One test file, planned."""

    def __init__(
        self, probate: str, work: str, runner: str, source: str, flags: tuple[str, ...] = ()
    ) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=work))
        self.root = self.folder / "root"
        self.root.mkdir()
        (self.root / "test_x.py").write_text(source)
        digest = hashlib.sha256(Path(sys.executable).read_bytes()).hexdigest()
        programs = ["--executable", sys.executable, "--executable-sha256", digest]
        request = [
            "request",
            "--runner",
            runner,
            "--root",
            "root",
            "--report-dir",
            "out",
            "--out",
            "request.json",
            *flags,
        ]
        for step in (request, ["plan", "--request", "request.json", *programs, "--out", "plan.json"]):
            said = subprocess.run(
                [probate, "test", *step], cwd=self.folder, capture_output=True, text=True, check=True
            )
        self.command = [
            probate,
            "test",
            "run",
            "--plan",
            "plan.json",
            "--approve",
            said.stderr.split()[-1],
            *programs,
        ]
        self.command += ["--experimental", "--trusted-local", "--out", "receipt.json"]

    def run(self) -> tuple[float, float]:
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        (self.folder / "receipt.json").unlink(missing_ok=True)
        return measure(self.command, self.folder)

    def seconds_in_runner(self) -> float:
        with (self.folder / "receipt.json").open() as receipt:
            head = "".join(iter(receipt.readline, '  "observation": {\n'))
        phases = json.loads(head.rstrip(",\n") + "}")["execution"]["phases"]
        return float(sum(phase["milliseconds"] for phase in phases)) / 1000


def beside_pytest(name: str, project: Project, rounds: int) -> None:
    """Alternate the two, after one round in which the bare runner fills its caches."""
    bare = [sys.executable, "-m", "pytest"]
    pairs = [(measure(bare, project.root)[0], project.run()[0]) for _ in range(rounds + 1)][1:]
    alone, pinned = (statistics.median(times) for times in zip(*pairs, strict=True))
    added = pinned - alone
    print(
        f"{name}: pytest {alone:.3f} s, Probate {pinned:.3f} s, added {added * 1000:.0f} ms ({added / alone:.1%})"
    )


def main(probate: str, work: str) -> None:
    beside_pytest("one test", Project(probate, work, "pytest", ONE_TEST), rounds=15)
    beside_pytest("a suite of 10 s", Project(probate, work, "pytest", TEN_SECONDS), rounds=3)
    for count in (10_000, 100_000):
        project = Project(probate, work, "unittest", MANY_TESTS.format(count=count))
        runs = [(*project.run(), project.seconds_in_runner()) for _ in range(3)]
        outside = statistics.median(seconds - in_runner for seconds, _, in_runner in runs)
        print(
            f"{count:,} tests: {outside:.2f} s outside the runner, at most {max(run[1] for run in runs):.0f} MiB"
        )
    for mebibytes in (1, 4096):
        project = Project(probate, work, "unittest", NOISY.format(mebibytes=mebibytes))
        project.run()
        peak = int((project.folder / "peak").read_text()) / 1024
        print(f"{mebibytes:,} MiB of output: the sidecar's peak is {peak:.1f} MiB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(os.path.abspath(sys.argv[1]), temporary)
