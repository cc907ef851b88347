"""Measures what `probate test run` adds to a bare runner.

Usage: PYTHON bench/testrun.py PROBATE, where PYTHON has pytest. Linux only.
"""

import os
import statistics
import sys
import tempfile

from planned import Project
from timing import Command, once

ONE_TEST = "def test_a(): pass\n"
# Sleeping keeps the length of the suite the same on every machine, and whatever else it is doing.
TEN_SECONDS = """
import pytest, time
@pytest.mark.parametrize("n", range(200))
def test_a(n): time.sleep(0.05)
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


def beside_pytest(name: str, project: Project, rounds: int) -> None:
    """Alternate the two, after one round in which the bare runner fills its caches."""
    bare = Command([sys.executable, "-m", "pytest", project.root], 0, {})
    pairs = [(once(bare).seconds, project.run().seconds) for _ in range(rounds + 1)][1:]
    alone, pinned = (statistics.median(times) for times in zip(*pairs, strict=True))
    added = pinned - alone
    print(
        f"{name}: pytest {alone:.3f} s, Probate {pinned:.3f} s, added {added * 1000:.0f} ms ({added / alone:.1%})"
    )


def main(probate: str, work: str) -> None:
    beside_pytest("one test", Project(probate, work, "pytest", {"test_x.py": ONE_TEST}), rounds=15)
    beside_pytest("a suite of 10 s", Project(probate, work, "pytest", {"test_x.py": TEN_SECONDS}), rounds=3)
    for mebibytes in (1, 4096):
        project = Project(probate, work, "unittest", {"test_x.py": NOISY.format(mebibytes=mebibytes)})
        project.run()
        peak = int((project.folder / "peak").read_text()) / 1024
        print(f"{mebibytes:,} MiB of output: the sidecar's peak is {peak:.1f} MiB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(os.path.abspath(sys.argv[1]), temporary)
