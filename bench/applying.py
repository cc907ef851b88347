"""Measures `probate apply` beside a plain CPython loop, and a call from Python. Prints the table of docs/performance.md.

Usage: applying.py PROBATE [RECORDS [ROUNDS]], with a Python that has python-stdnum. Linux only.
"""

import importlib.util
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from timing import Command, interleaved, once

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "python"))
import probate  # noqa: E402

CALL = "stdnum.iban:is_valid"
# It prints nothing unless it is asked to, so the peer is the validator alone.
LOOP = """
import sys
from stdnum.iban import is_valid
with open(sys.argv[1]) as lines:
    answers = [is_valid(line.rstrip("\\n")) for line in lines]
if sys.argv[2:]:
    print(*(int(answer) for answer in answers), sep="")
"""
# Each country's account number: letters, then digits.
COUNTRIES = {
    "DE": (0, 18),
    "GB": (4, 14),
    "NL": (4, 10),
    "FR": (0, 23),
    "AT": (0, 16),
    "ES": (0, 20),
    "PL": (0, 24),
}
CALLS = 2000


def write_ibans(path: Path, count: int) -> None:
    """All differ, so no cache helps. One in ten has wrong check digits, and one in three has spaces."""
    draw = random.Random(1)
    with path.open("w") as file:
        for index in range(count):
            country, (letters, digits) = draw.choice(list(COUNTRIES.items()))
            account = "".join(draw.choices("ABCDEFGH", k=letters)) + f"{draw.randrange(10**digits):0{digits}}"
            check = 98 - int("".join(str(int(it, 36)) for it in f"{account}{country}00")) % 97
            iban = f"{country}{check - (index % 10 == 0):02}{account}"
            print(
                iban if index % 3 else " ".join(iban[at : at + 4] for at in range(0, len(iban), 4)), file=file
            )


def median_seconds(call: Callable[[str], object], texts: list[str]) -> float:
    def timed(text: str) -> float:
        started = time.perf_counter()
        call(text)
        return time.perf_counter() - started

    return statistics.median(map(timed, texts))


def from_python(program: str, bundle: Path, texts: list[str]) -> None:
    with probate.Sandbox(bundle, jobs=1, program=program) as sandbox:
        empty = median_seconds(lambda text: sandbox.call("same:same", text), texts)
        print(f"| `Sandbox.call` of a function that does nothing | {empty * 1000:.3f} ms | |")
        whole = median_seconds(lambda text: sandbox.call(CALL, text), texts)
        print(f"| `Sandbox.call` on an IBAN | {whole * 1000:.3f} ms | |")
    with probate.Sandbox(bundle, jobs=2, program=program) as sandbox:
        list(sandbox.map(CALL, texts[:200]))
        started = time.perf_counter()
        list(sandbox.map(CALL, texts))
        print(
            f"| `Sandbox.map`, for each IBAN | {(time.perf_counter() - started) / len(texts) * 1000:.3f} ms | |"
        )


def main() -> None:
    program = os.path.abspath(sys.argv[1])
    count, rounds = [*map(int, sys.argv[2:]), *[100_000, 3][len(sys.argv) - 2 :]]
    stdnum = importlib.util.find_spec("stdnum")
    if stdnum is None or stdnum.origin is None:
        sys.exit("this Python lacks python-stdnum; `make tools` installs one that has it")
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        bundle, few, many = work / "bundle", work / "few.txt", work / "many.txt"
        (work / "same.py").write_text("def same(value):\n    return value\n")
        once(Command([program, "pack", Path(stdnum.origin).parent, work / "same.py", "--out", bundle]))
        write_ibans(few, count)
        write_ibans(many, 10 * count)

        def apply(path: Path, call: str = CALL) -> Command:
            return Command(
                [program, "apply", bundle, call, "--input", path, "--jobs", "2"], status=int(call == CALL)
            )

        loop = Command([sys.executable, "-c", LOOP, few])
        ours, peer, idle = interleaved(rounds, apply(few), loop, apply(few, "same:same"))
        larger = once(apply(many))
        # Last, since a process that is started counts the memory that this one has held as its own.
        said = subprocess.run(apply(few).words, capture_output=True).stdout.splitlines()
        expected = subprocess.check_output([*loop.words, "print"], text=True).strip()
        if "".join(str(int(json.loads(line)["value"])) for line in said) != expected:
            sys.exit("the answers are not CPython's")

        print("| Work | Probate | CPython {}.{} |\n| --- | --- | --- |".format(*sys.version_info))
        print(f"| {count:,} IBANs, {expected.count('1'):,} of them valid | {ours.seconds:.2f} s, ", end="")
        print(f"{ours.mebibytes:.0f} MiB: {ours.seconds / peer.seconds:.2f} times | {peer.seconds:.2f} s |")
        print(f"| {10 * count:,} IBANs | {larger.seconds:.2f} s, {larger.mebibytes:.0f} MiB | |")
        print(f"| {count:,} records through a function that does nothing | {idle.seconds:.2f} s | |")
        from_python(program, bundle, few.read_text().splitlines()[:CALLS])


if __name__ == "__main__":
    main()
