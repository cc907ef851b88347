"""Measures `probate check` on many small bundles: how many a second, and how memory grows.

Usage: python3 bench/batch.py PROBATE. Linux only.
"""

import hashlib
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = 3
# Each bundle has other bytes, so nothing that one leaves behind could serve the next.
VALIDATOR = """
import re

NAME = re.compile(r"[a-z][a-z0-9_]{{0,{number}}}")

def name_failures(name):
    return [] if NAME.fullmatch(name) else [{{"name": name, "problem": "not a plain name"}}]

def row_failures(rows):
    return [failure for row in rows for failure in name_failures(row["name"])]
"""
SUITE = """
id = "names"
module = "names"
[[engine]]
id = "rules"
probe = [
  { id = "plain", call = "name_failures", args = ["abc"], expect = [{ len = 0 }] },
  { id = "upper", call = "name_failures", args = ["ABC"], expect = [{ len = 1 }] },
  { id = "empty", call = "name_failures", args = [""], expect = [{ len = 1 }] },
  { id = "rows", call = "row_failures", args = [[{ name = "a" }, { name = "1" }]], expect = [{ len = 1 }] },
]
"""


def make_bundle(folder: Path, number: int) -> None:
    source = VALIDATOR.format(number=number + 10).encode()
    (folder / "source_modules").mkdir(parents=True)
    (folder / "source_modules/names.py").write_bytes(source)
    row = {"path": "source_modules/names.py", "sha256": hashlib.sha256(source).hexdigest()}
    (folder / "source_module_manifest.json").write_text(json.dumps({"module_count": 1, "modules": [row]}))


def peak_of(pid: int) -> float:
    """Return the most MiB that a process has held so far, or 0 once it has ended."""
    fields = Path(f"/proc/{pid}/status").read_text().split("VmHWM:")
    return int(fields[1].split()[0]) / 1024 if len(fields) > 1 else 0


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(probate: Path, folder: Path, count: int, flags: list[str]) -> tuple[float, float, float]:
    """Return the seconds on the clock, those on the processors, and the peak MiB of the leading process."""
    (folder / "list").write_text("".join(f"b{number}\n" for number in range(count)))
    command = [str(probate), "check", "--list=list", "--suite=suite.toml", "--jobs=2", *flags]
    started, used, peak = time.perf_counter(), processor_seconds(), 0.0
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        while process.poll() is None:
            peak = max(peak, peak_of(process.pid))
            time.sleep(0.01)
        said = process.communicate()[0]
    if process.returncode != 0 or f"{count} passed" not in said:
        sys.exit(f"not every bundle passed: {said}")
    return time.perf_counter() - started, processor_seconds() - used, peak


def main() -> None:
    probate = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "suite.toml").write_text(SUITE)
        for number in range(1000):
            make_bundle(folder / f"b{number}", number)
        print("bundles  records  a second  processor ms each  leader MiB  largest process MiB")
        for count, flags in [(100, []), (1000, []), (1000, ["--out=records"])]:
            seconds, used, peak = sorted(measure(probate, folder, count, flags) for _ in range(ROUNDS))[
                ROUNDS // 2
            ]
            largest = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
            written = "written" if flags else "none"
            print(f"{count:7}  {written:7}  {count / seconds:8.1f}  {used / count * 1000:17.1f}", end="")
            print(f"  {peak:10.1f}  {largest:19.1f}")


if __name__ == "__main__":
    main()
