"""Compares each of a project's commits with its parent, and prints a line of JSON for each.

Usage: python3 bench/replay.py CLONE LAST COUNT PROBATE test [FLAG...] -- COMMAND...

CLONE is checked out at each of the COUNT commits of first parents that end with LAST, so name one that you can spare,
with the project's dependencies installed.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any


def git(clone: Path, *words: str) -> str:
    return subprocess.run(["git", *words], cwd=clone, check=True, capture_output=True, text=True).stdout


def milliseconds(out: Path, run: dict[str, Any]) -> int:
    receipt = json.loads((out / "runs" / run["name"] / "receipt.json").read_text())
    return sum(phase["milliseconds"] for phase in receipt["execution"]["phases"])


def facts(out: Path) -> dict[str, Any]:
    suite = json.loads((out / "comparison.json").read_text())["suites"][0]
    times = [(run["hunk"], milliseconds(out, run)) for run in suite["runs"]]
    spent = [sum(ms for hunk, ms in times if hunk == at) for at in range(len(suite["hunks"]))]
    return {
        "changedTests": [file["path"] for file in suite["files"] if file["role"] != "CODE"],
        "findings": [f"{it['weight']} {it['kind']} {it['name']}: {it['detail']}" for it in suite["findings"]],
        "proving": len(suite["proving"]),
        "runMs": times[0][1],
        "hunks": [(hunk["outcome"], ms) for hunk, ms in zip(suite["hunks"], spent, strict=True)],
    }


def main(clone: Path, last: str, count: str, probate: list[str]) -> None:
    for commit in git(clone, "rev-list", "--first-parent", "--reverse", f"-{count}", last).split():
        git(clone, "checkout", "--quiet", "--force", commit)
        words = [*probate[:2], "--against", f"{commit}^", *probate[2:]]
        ran = subprocess.run(words, cwd=clone, capture_output=True, text=True, check=False)
        found = {"refusal": ran.stderr} if ran.returncode == 2 else facts(clone / ".probate")
        print(json.dumps({"commit": commit[:7], "exit": ran.returncode, **found}), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3], sys.argv[4:])
