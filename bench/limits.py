"""Measures how soon each default limit refuses input that is just above it.

Usage: limits.py PROBATE
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from planned import Project
from timing import Command, interleaved

MIB = 1 << 20
MANIFEST = "bundle/source_module_manifest.json"
SUITE = 'id = "s"\nmodule = "m"\n[[engine]]\nid = "e"\nprobe = [{ id = "p", call = "f", expect = [{ truthy = true }] }]\n'
MANY_FILES = """
import os
os.chdir(os.environ["PROBATE_REPORT_DIR"] + "/reports")
for n in range(100_001): open(f"{n}.tap", "w").close()
"""


def zeros(path: Path, size: int) -> None:
    path.touch()
    os.truncate(path, size)


def show(limit: str, seconds: float) -> None:
    print(f"| {limit} | {seconds:.2f} s |", flush=True)


def bundles(probate: str, work: str) -> None:
    def check(body: str, change: Callable[[Path], object], status: int = 1, *flags: str) -> float:
        folder = Path(tempfile.mkdtemp(dir=work))
        (folder / "m.py").write_text(f"def f():\n    {body}\n")
        (folder / "suite.toml").write_text(SUITE)
        subprocess.run(
            [probate, "pack", "m.py", "--out", "bundle"], cwd=folder, capture_output=True, check=True
        )
        change(folder)
        words: list[str | Path] = [probate, "check", folder / "bundle", "--suite", folder / "suite.toml"]
        return interleaved(3, Command([*words, *flags], status))[0].seconds

    def with_files(count: int, size: int) -> float:
        def add(folder: Path) -> None:
            for number in range(count):
                zeros(folder / f"bundle/{number}", size)

        return check("return 1", add)

    show("a file of 32 MiB", with_files(1, 32 * MIB + 1))
    show("a bundle of 256 MiB", with_files(8, 32 * MIB))
    show("20,000 files", with_files(19_999, 0))
    show("a manifest of 16 MiB", check("return 1", lambda at: zeros(at / MANIFEST, 16 * MIB + 1)))
    show("a suite of 16 MiB", check("return 1", lambda at: zeros(at / "suite.toml", 16 * MIB + 1), 2))
    show("nesting of 128", check("return 1", lambda at: (at / MANIFEST).write_text("[" * 129 + "]" * 129)))
    show("a probe's 512 MiB", check("return len(bytearray(512 << 20))", str))
    show("an observation of 4 MiB", check("return 'x' * (4 << 20)", str))
    show("a probe's time, after it expires", check("while True: pass", str, 1, "--timeout", "1") - 1)


def test_runs(probate: str, work: str) -> None:
    def speaking(program: str, **fields: object) -> Project:
        return Project(probate, work, "tap", {"t.py": program}, 3, arguments=["t.py"], **fields)

    large = Path(work) / "large.json"
    zeros(large, 16 * MIB + 1)
    programs = ["--executable", sys.executable, "--executable-sha256", "0" * 64]
    plan = Command([probate, "test", "plan", "--request", large, *programs, "--out", f"{work}/plan.json"], 2)
    show("a request of 16 MiB", interleaved(3, plan)[0].seconds)
    for limit, program in (
        ("reports of 256 MiB", "for _ in range(256): print('#' * (1 << 20))"),
        ("100,000 reports", MANY_FILES),
        ("500,000 tests", "print('1..500001', *(f'ok - t{n}' for n in range(500_001)), sep='\\n')"),
    ):
        show(f"{limit}, outside the runner", speaking(program).outside_runner().seconds)
    show("a run's time, after it expires", speaking("while True: pass", timeoutSeconds=1).run().seconds - 1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        for part in (bundles, test_runs):
            part(os.path.abspath(sys.argv[1]), temporary)
