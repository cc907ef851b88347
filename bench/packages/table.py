"""Takes published packages from their names to a check, runs their tests in the subject and on CPython, and prints the
table of docs/packages.md.

Usage, under CPython 3.14: table.py PROBATE WORK [PACKAGE...]
Each step's result is kept in WORK/runs/PACKAGE, and is not made again until it is deleted. The exit code is 1 if a
check of a recorded suite does not pass, or if a test ends otherwise than on CPython and is not reported as our gap, as
a write that the sandbox refused, or as skipped.
"""

import json
import os
import re
import resource
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from collections import Counter
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
PACKAGES: dict[str, dict[str, Any]] = tomllib.loads((HERE / "packages.toml").read_text())
# What the tests import, besides their package.
FOR_TESTS = ["pytest==9.2.0", "pytz==2026.6", "idna==3.22", "jsonpath-ng==1.18.0"]
# So that the table does not depend on how busy the machine is.
PATIENT = "--timeout=1500"
OURS = re.compile("the interpreter's gap|the sandbox withholds")
WROTE, SKIPPED = "tried to write", "was skipped"
STATUS = {"passed": "pass", "failed": "failed", "skipped": "not_run"}
HEAD = """\
| Package | Version | Recorded probes that pass | Tests | Pass on CPython | Same outcome | Our gap | Refused write | Other |
| --- | --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: |"""

Probe = dict[str, Any]


def pip(*words: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *words], check=True)


def install(work: Path) -> None:
    pinned = [f"{name}=={it['version']}" for name, it in PACKAGES.items()]
    for folder, wanted in ("site", pinned), ("deps", FOR_TESTS):
        if not (work / folder).exists():
            pip("install", "--no-compile", "--target", work / folder, *wanted)


def run(log: Path, *words: str | Path, **options: Any) -> None:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    ran = subprocess.run(words, capture_output=True, stdin=subprocess.DEVNULL, **options)
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    log.write_bytes(ran.stdout + ran.stderr)
    print(f"{log.parent.name} {log.stem}: exit {ran.returncode}, {seconds:.1f} CPU seconds", file=sys.stderr)


def probes(records: Path) -> list[Probe]:
    """Empty if the check wrote no records."""
    results = [json.loads(it.read_text()) for it in records.glob("*_result.json")]
    return [probe for it in results for engine in it["exercise"]["engines"] for probe in engine["probes"]]


class Package:
    def __init__(self, probate: str, work: Path, name: str) -> None:
        self.probate, self.work, self.name, self.row = probate, work, name, PACKAGES[name]
        self.runs = work / "runs" / name
        self.runs.mkdir(parents=True, exist_ok=True)
        self.bundle, self.cache = self.runs / "bundle", f"--cache={work / 'cache'}"

    def command(self, out: Path, *words: str | Path) -> None:
        if not out.exists():
            run(out.with_suffix(".log"), self.probate, *words, "--out", out)

    def pack(self) -> None:
        self.command(self.bundle, "pack", self.name, "--from", self.work / "site")

    def recorded(self) -> list[Probe]:
        suite, records = self.runs / "suite.toml", self.runs / "checked"
        self.command(suite, "record", self.bundle, self.cache, PATIENT)
        self.command(records, "check", self.bundle, "--suite", suite, self.cache, PATIENT)
        return probes(records)

    def sdist(self) -> Path:
        stem, archives = f"{self.name.lower().replace('-', '_')}-{self.row['version']}", self.work / "sdists"
        top, archive = self.work / "src" / stem, archives / f"{stem}.tar.gz"
        if not archive.exists():
            pinned = f"{self.name}=={self.row['version']}"
            pip("download", "--no-deps", "--no-binary", self.name, "--dest", archives, pinned)
        if not top.exists():
            with tarfile.open(archive) as opened:
                opened.extractall(top.parent, filter="data")
        for name in self.row.get("without", []):
            (top / self.row["tests"] / name).unlink(missing_ok=True)
        return top

    def on_cpython(self) -> dict[str, str]:
        """By each test's id from the folder."""
        outcomes = self.runs / "cpython.json"
        if not outcomes.exists():
            roots = os.pathsep.join(map(str, [self.work / "site", self.work / "deps", HERE]))
            variables = {**os.environ, "PYTHONPATH": roots, "OUTCOMES": str(outcomes)}
            options = "-q -p outcomes -c /dev/null --tb=line --continue-on-collection-errors".split()
            options += ["--assert=plain", "-p", "no:cacheprovider", "-o", "python_files=test*.py *test.py"]
            # The tests may write beside themselves.
            with tempfile.TemporaryDirectory() as empty:
                copy = shutil.copytree(self.sdist(), Path(empty) / "project")
                folder = copy / self.row["tests"]
                pytest = [sys.executable, "-m", "pytest", *options, f"--rootdir={folder}", str(folder)]
                run(outcomes.with_suffix(".log"), *pytest, cwd=copy, env=variables)
        return dict(json.loads(outcomes.read_text()))

    def in_the_subject(self) -> list[Probe]:
        tests, records = self.sdist() / self.row["tests"], self.runs / "tested"
        flags = ["--scratch", f"--with={self.work / 'deps'}", self.cache, PATIENT]
        flags += [f"--skip={it}" for it in self.row.get("skip", [])]
        self.command(records, "check", self.bundle, "--tests", tests, *flags)
        return probes(records)


def paired(tests: list[str], ours: list[Probe]) -> tuple[dict[str, Probe], list[Probe]]:
    """Each of CPython's tests with its probe, and the probes that are left. Cases of one name pair by their order."""
    families: dict[tuple[str, ...], list[Probe]] = {}
    for probe in ours:
        families.setdefault(tuple(probe["id"].partition("[")[0].split("::")), []).append(probe)
    pairs = {}
    for test in tests:
        file, *names = test.partition("[")[0].split("::")
        # A test may be found through another file, and a record holds no name that was made at run time.
        keys = [(file, *names), (file, *names[:-1], "generated")] if names else []
        keys += [(other, *key[1:]) for key in keys for other in ("__init__.py", "generated")]
        if family := next(filter(None, map(families.get, keys)), None):
            pairs[test] = family.pop(0)
        elif (file,) in families:
            # One probe stands for a file that could not be imported.
            pairs[test] = families[(file,)][0]
    taken = {probe["id"] for probe in pairs.values()}
    return pairs, [probe for probe in ours if probe["id"] not in taken]


def compared(name: str, theirs: dict[str, str], ours: list[Probe]) -> Counter[str]:
    pairs, left = paired(list(theirs), ours)
    tally: Counter[str] = Counter()
    for test, outcome in theirs.items():
        status, reason = (pairs.get(test, {}).get(key) or "" for key in ("status", "reason"))
        if status == "excluded":
            continue
        tally["tests"] += 1
        tally["passed"] += outcome == "passed"
        is_gap = status == "not_run" and OURS.search(reason)
        kind = "gap" if is_gap else "same" if status == STATUS[outcome] else "other"
        if kind == "other":
            kind = "write" if reason.startswith(WROTE) else "skip" if reason.startswith(SKIPPED) else kind
        tally[kind] += 1
        if kind != "same":
            print(f"{kind}: {name} {test[:150]}: {outcome} on CPython; {status} {reason}", file=sys.stderr)
    for probe in (it for it in left if it["status"] != "excluded"):
        # unittest also runs what `load_tests` adds, and Probate lists what pytest passes over in silence.
        is_extra = probe["status"] == "pass" or "no test was collected" in (probe.get("reason") or "")
        kind = "extra" if is_extra else "other"
        tally[kind] += 1
        print(f"{kind}: {name} {probe['id']}: no test on CPython; {probe['status']}", file=sys.stderr)
    return tally


def line(package: Package) -> tuple[list[str], bool]:
    """Its cells in the table, and whether all is as it should be."""
    package.pack()
    statuses = [probe["status"] for probe in package.recorded()]
    cells = [package.name, package.row["version"], f"{statuses.count('pass')} of {len(statuses)}"]
    is_sound = set(statuses) == {"pass"}
    if "tests" not in package.row:
        return [*cells, "none shipped", "", "", "", "", ""], is_sound
    tally = compared(package.name, package.on_cpython(), package.in_the_subject())
    share = tally["same"] * 1000 // max(tally["tests"], 1) / 10
    cells += [f"{tally['tests']:,}" + " (a part)" * ("without" in package.row or "skip" in package.row)]
    cells += [
        f"{tally['passed']:,}",
        f"{tally['same']:,} ({share:g}%)",
        str(tally["gap"]),
        str(tally["write"]),
        str(tally["other"] + tally["skip"]),
    ]
    return cells, is_sound and tally["tests"] > 0 and not tally["other"]


def main(probate: str, folder: str, *named: str) -> int:
    work, status = Path(folder).resolve(), 0
    install(work)
    print(HEAD)
    for name in named or PACKAGES:
        cells, is_sound = line(Package(probate, work, name))
        print(f"| {' | '.join(cells)} |", flush=True)
        status |= not is_sound
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
