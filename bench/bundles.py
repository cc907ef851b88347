"""Measures the bundle commands beside their peers, and prints the table of docs/performance.md.

Usage: bundles.py PROBATE [PLECTIS_CHECKOUT]
The rows about the real bundle need the checkout. The peer is this Python, under bubblewrap.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from timing import Command, Cost, interleaved

Words = list[str | Path]

ROUNDS = 15
BUNDLE = "examples/batch8_validator_checker_capsule/exported_batch8_validator_checker_capsule_bundle"
SIBLINGS = (
    "examples/batch6_unsurfaced_primitives_capsule/exported_batch6_unsurfaced_primitives_capsule_bundle"
    "/source_modules/self-indexing-cognitive-substrate/src"
)
THREE_CALLS = """
import idea_microcosm.validators as v
v.judge_status_request({}, {})
v.policy_wellformedness_failures({})
v._validate_transition([], case_id="a", field="b", transition={}, states=set())
"""
ONE_FUNCTION = "def is_even(number):\n    return number % 2 == 0\n"
LOOPS = """
import re

def count(rounds):
    word, total = re.compile(r"[a-z]+@[a-z]+\\.(com|org)"), 0
    for index in range(rounds):
        total += bool(word.search(f"entry {index}: write to someone@example.org today"))
        total += sum(digit * digit for digit in range(index % 20)) % 2
    return total > 0
"""
GRADE = """
def grade{number}(score):
    if score < 0 or score > 100:
        raise ValueError(score)
    if score >= 50:
        return "pass"
    return "fail"
"""
READER = "def count(root):\n    return sum(len(path.read_text()) for path in root.iterdir()) > 0\n"


class Bench:
    def __init__(self, probate: str, work: Path) -> None:
        self.probate = probate
        self.work = work

    def peer(self, folder: Path, code: str) -> Command:
        binds = [word for path in ("/", folder) for word in ("--ro-bind", path, path)]
        program = f"import sys; sys.path.insert(0, {str(folder)!r})\n{code}"
        python = os.path.realpath(sys.executable)
        return Command(["bwrap", "--unshare-all", *binds, python, "-IB", "-c", program])

    def check(
        self, files: dict[str, str], probes: str, *flags: str | Path, status: int = 0
    ) -> tuple[Command, Path]:
        """A check of a package `sample` with these files, and the folder from which it can be imported."""
        folder = Path(tempfile.mkdtemp(dir=self.work))
        (folder / "sample").mkdir()
        for name, text in files.items():
            (folder / "sample" / name).write_text(text)
        (folder / "suite.toml").write_text(
            f'id = "bench"\nmodule = "sample"\n[[engine]]\nid = "all"\n{probes}'
        )
        subprocess.run(
            [self.probate, "pack", folder / "sample", "--out", folder / "bundle"],
            check=True,
            capture_output=True,
        )
        words = [self.probate, "check", folder / "bundle", "--suite", folder / "suite.toml", *flags]
        return Command(words, status), folder

    def real_bundle(self, checkout: Path) -> None:
        siblings = self.work / "siblings"
        shutil.copytree(checkout / SIBLINGS, siblings, ignore=shutil.ignore_patterns("__pycache__"))
        words: Words = [self.probate, "check", checkout / BUNDLE, "--with", siblings]
        cached = Command([*words, "--cache", self.work / "cache"], 3)
        peer, first, again = interleaved(ROUNDS, self.peer(siblings, THREE_CALLS), Command(words, 3), cached)
        compare("the real bundle, first sight", first, peer)
        compare("the same again with `--cache`", again, peer)

        flags: Words = ["validate-bundle", "--input", checkout / BUNDLE, "--out"]
        environment = {"PYTHONPATH": str(checkout / "src"), "PYTHONPYCACHEPREFIX": str(self.work / "pyc")}
        module = "microcosm_core.organs.batch8_validator_checker_capsule"
        theirs = Command([sys.executable, "-m", module, *flags, self.work / "theirs"], 0, environment)
        peer, ours = interleaved(ROUNDS, theirs, Command([self.probate, *flags, self.work / "ours"]))
        compare("`validate-bundle`, beside Microcosm's own", ours, peer)

    def small_bundles(self) -> None:
        for label, source, call, argument in (
            ("a one-function bundle", ONE_FUNCTION, "is_even", 2),
            ("loops and regular expressions", LOOPS, "count", 50_000),
        ):
            command, folder = self.check({"__init__.py": source}, probe(call, f"[{argument}]"))
            peer = self.peer(folder, f"import sample; sample.{call}({argument})")
            ours, theirs = interleaved(ROUNDS, command, peer)
            compare(label, ours, theirs)

    def many_probes(self, count: int, *flags: str) -> Command:
        rows = ", ".join(f"{{ args = [{2 * number}] }}" for number in range(count))
        return self.check(
            {"__init__.py": ONE_FUNCTION}, probe("is_even", "[]") + f"rows = [{rows}]\n", *flags
        )[0]

    def probes(self) -> None:
        one, many = interleaved(7, self.many_probes(1, "--jobs", "1"), self.many_probes(1001, "--jobs", "1"))
        row("each further trivial probe, with `--jobs 1`", f"{many.seconds - one.seconds:.2f} ms", "")
        row("1,000 small probes", show(interleaved(7, self.many_probes(1000))[0]), "")

    def mutants(self) -> None:
        source = "".join(GRADE.format(number=number) for number in range(20))
        rows = 'rows = [{ args = [50], expect = [{ equals = "pass" }] }, { args = [49], expect = [{ equals = "fail" }] }]\n'
        probes = "".join(f'[[engine.probe]]\nid = "p{n}"\ncall = "grade{n}"\n{rows}' for n in range(20))
        command = self.check({"__init__.py": source}, probes, "--mutate", "--json", status=3)[0]
        mutants = json.loads(subprocess.run(command.words, capture_output=True).stdout)["mutation"]["mutants"]
        cost = interleaved(5, command)[0]
        row(
            f"{mutants} mutants of a small module",
            f"{mutants / cost.seconds:.0f} a second, {cost.mebibytes:.0f} MiB",
            "",
        )

    def much_source(self, functions: int) -> Command:
        source = ONE_FUNCTION + "".join(GRADE.format(number=number) for number in range(functions))
        return self.check({"__init__.py": source}, probe("is_even", "[2]"))[0]

    def many_files(self, count: int) -> Command:
        files = {f"part{number}.py": GRADE.format(number=number) for number in range(count)}
        imports = "".join(f"from . import part{number}\n" for number in range(count))
        return self.check({**files, "__init__.py": imports + ONE_FUNCTION}, probe("is_even", "[2]"))[0]

    def much_state(self, files: int) -> Command:
        state = Path(tempfile.mkdtemp(dir=self.work))
        for number in range(files):
            (state / f"{number}.txt").write_text("x" * 4096)
        return self.check({"__init__.py": READER}, probe("count", '[{ "$state" = true }]'), "--state", state)[
            0
        ]

    def growth(self) -> None:
        ways: list[tuple[str, Callable[[int], Command], int]] = [
            ("functions in a module", self.much_source, 1000),
            ("modules", self.many_files, 200),
            ("probes", self.many_probes, 1000),
            ("state files", self.much_state, 1000),
        ]
        for label, make, size in ways:
            small, large = interleaved(3, make(size), make(10 * size))
            ratios = f"{large.seconds / small.seconds:.1f} times the time, {large.mebibytes / small.mebibytes:.1f} the memory"
            row(f"{10 * size:,} {label}, against {size:,}", f"{show(large)}: {ratios}", "")


def probe(call: str, args: str) -> str:
    return f'[[engine.probe]]\nid = "it"\ncall = "{call}"\nargs = {args}\nexpect = [{{ equals = true }}]\n'


def show(cost: Cost) -> str:
    return f"{cost.seconds * 1000:,.0f} ms, {cost.mebibytes:.0f} MiB"


def compare(label: str, ours: Cost, peer: Cost) -> None:
    ratio = f"{ours.seconds / peer.seconds:.2f} times"
    row(label, f"{show(ours)}: {ratio}", f"{peer.seconds * 1000:,.0f} ms")


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main(probate: str, checkout: str = "") -> None:
    if shutil.which("bwrap") is None:
        raise SystemExit("the peer needs bubblewrap: apt-get install bubblewrap")
    row("Work", "Probate", "Peer")
    row(*["---"] * 3)
    with tempfile.TemporaryDirectory() as work:
        bench = Bench(probate, Path(work))
        if checkout:
            bench.real_bundle(Path(checkout).resolve())
        else:
            row("the real bundle", "not measured: set PLECTIS to a checkout", "")
        bench.small_bundles()
        bench.probes()
        bench.mutants()
        bench.growth()


if __name__ == "__main__":
    main(*sys.argv[1:])
