"""Measures what confinement adds to a check and to a test run.

Usage: PYTHON bench/confinement.py PROBATE, where PYTHON has pytest. Linux only.
"""

import ctypes
import os
import platform
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from planned import Project
from testrun import ONE_TEST

LIBRARY = Path(__file__).parent.parent / "fixtures/library"
WALL_CALLS = (444, {"x86_64": 317, "aarch64": 277}[platform.machine()])  # landlock_create_ruleset, seccomp
UNUSED_CALLS = (1001, 1002)


def hide(calls: tuple[int, int]) -> None:
    """Make two system calls fail with ENOSYS. No flag turns the wall off, but an older kernel does."""
    load_number, jump_if_equal, answer, allow, enosys = 0x20, 0x15, 0x06, 0x7FFF0000, 0x50026
    steps = [(load_number, 0, 0, 0), (jump_if_equal, 2, 0, calls[0]), (jump_if_equal, 1, 0, calls[1])]
    steps += [(answer, 0, 0, allow), (answer, 0, 0, enosys)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    libc, set_no_new_privs, set_seccomp = ctypes.CDLL(None), 38, 22
    if libc.prctl(set_no_new_privs, 1, 0, 0, 0) or libc.prctl(set_seccomp, 2, program):
        raise OSError("the filter was refused")


def check(probate: str, hidden: tuple[int, int]) -> float:
    command = [probate, "check", str(LIBRARY / "bundle"), "--state", str(LIBRARY / "state")]
    started = time.perf_counter()
    subprocess.run(command, capture_output=True, check=True, preexec_fn=lambda: hide(hidden))
    return time.perf_counter() - started


def compare(name: str, without: Callable[[], float], confined: Callable[[], float], rounds: int) -> None:
    pairs = [(without(), confined()) for _ in range(rounds)]
    base = statistics.median(first for first, _ in pairs)
    added = statistics.median(second - first for first, second in pairs)
    print(f"{name}: {base * 1000:.0f} ms, and confinement adds {added * 1000:.1f} ms")


def main(probate: str, work: str) -> None:
    compare("a check", lambda: check(probate, WALL_CALLS), lambda: check(probate, UNUSED_CALLS), rounds=101)
    files = {"test_x.py": ONE_TEST}
    plain, confined = (Project(probate, work, "pytest", files, confine=it) for it in (False, True))
    compare(
        "a pytest run of one test", lambda: plain.run().seconds, lambda: confined.run().seconds, rounds=41
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(os.path.abspath(sys.argv[1]), temporary)
