"""Measures `probate apply` beside plain CPython, and a call from Python. Prints the table of docs/performance.md.

It needs Linux, and a Python that has python-stdnum and phonenumbers.
"""

import argparse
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

from timing import Command, Cost, interleaved, once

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
    print([int(answer) for answer in answers])
"""
SAME = "def same(value):\n    return value\n"
PLACE = """
from phonenumbers import geocoder, parse

def place(text):
    return geocoder.description_for_number(parse(text), "en")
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
COUNTS = 10_000, 100_000, 1_000_000
CALLS = 2000

Measure = Callable[..., list[Cost]]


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
        empty = median_seconds(lambda text: sandbox.call("own:same", text), texts)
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


def packed(program: str, package: str, source: str, work: Path) -> Path:
    """A bundle of the installed package, and of `source` as the module `own`."""
    found = importlib.util.find_spec(package)
    if found is None or found.origin is None:
        sys.exit(f"this Python lacks {package}; `make tools` installs one that has it")
    (work / "own.py").write_text(source)
    once(Command([program, "pack", Path(found.origin).parent, work / "own.py", "--out", work / package]))
    return work / package


def apply(program: str, bundle: Path, call: str, path: Path) -> Command:
    """The answers go to a file beside the input."""
    files: list[str | Path] = ["--input", path, "--out", path.with_suffix(".answers")]
    return Command([program, "apply", bundle, call, *files, "--jobs", "2"], status=int(call == CALL))


def answers(path: Path) -> list[object]:
    with path.with_suffix(".answers").open() as lines:
        return [json.loads(line)["value"] for line in lines]


def row(work: str, ours: Cost, peer: Cost | None = None) -> None:
    beside = f": {ours.seconds / peer.seconds:.2f} times | {peer.seconds:.2f} s" if peer else " |"
    print(f"| {work} | {ours.seconds:.2f} s, {ours.mebibytes:.0f} MiB{beside} |", flush=True)


def large_import(program: str, work: Path, measure: Measure) -> None:
    bundle, number = packed(program, "phonenumbers", PLACE, work), work / "number.txt"
    number.write_text("+442083661177")
    peer = f"import sys; sys.path.insert(0, sys.argv[1]); import own; own.place({number.read_text()!r})"
    ours, theirs = measure(
        apply(program, bundle, "own:place", number),
        Command([sys.executable, "-IB", "-c", peer, bundle / "source_modules"]),
    )
    if answers(number) != ["London"]:
        sys.exit("the geocoder's answer is not CPython's")
    row("importing `phonenumbers.geocoder`, without bytecode", ours, theirs)


def streams(program: str, work: Path, measure: Measure, is_short: bool) -> None:
    bundle = packed(program, "stdnum", SAME, work)
    tenth, usual, tenfold = (work / f"{count}.txt" for count in COUNTS)
    for path, count in zip((tenth, usual, tenfold), COUNTS, strict=True):
        write_ibans(path, count)
    row(f"{COUNTS[0]:,} IBANs", once(apply(program, bundle, CALL, tenth)))
    loop = Command([sys.executable, "-c", LOOP, usual])
    row(f"{COUNTS[1]:,} IBANs", *measure(apply(program, bundle, CALL, usual), loop))
    if not is_short:
        row(f"{COUNTS[2]:,} IBANs", once(apply(program, bundle, CALL, tenfold)))
    idle = once(apply(program, bundle, "own:same", tenfold))
    row(f"{COUNTS[2]:,} records through a function that does nothing", idle)
    # Last, since a process that is started counts the memory that this one has held as its own.
    if answers(usual) != json.loads(subprocess.check_output([*loop.words, "print"])):
        sys.exit("the answers are not CPython's")
    from_python(program, bundle, tenth.read_text().splitlines()[:CALLS])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("probate", type=os.path.abspath)
    parser.add_argument(
        "--short", action="store_true", help="one round, and no million IBANs: about a minute"
    )
    options = parser.parse_args()

    def measure(*commands: Command) -> list[Cost]:
        return list(map(once, commands)) if options.short else interleaved(3, *commands)

    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    print("| Work | Probate | CPython {}.{} |\n| --- | --- | --- |".format(*sys.version_info))
    with tempfile.TemporaryDirectory() as work:
        large_import(options.probate, Path(work), measure)
        streams(options.probate, Path(work), measure, options.short)


if __name__ == "__main__":
    main()
