"""Runs `probate hunt` on the validators of shapes.toml, and prints what it found in each.

Usage: shapes.py PROBATE WORK SECONDS [NAME...]
Each gets up to that much processor time.
"""

import json
import os
import sys
from pathlib import Path

import cases
from compare import FAULTS, hunt


def verdict(probate: str, case: cases.Case, folder: Path, seconds: float) -> str:
    if "finds" not in case:
        return "FAULTED" if FAULTS.intersection(hunt(probate, folder, seconds)) else "sound"
    return "exposed" if any(case["finds"] in hunt(probate, folder, it) for it in (1, seconds)) else "MISSED"


def main(probate: str, work: Path, seconds: float, named: list[str]) -> None:
    every = cases.read("shapes")
    for name in named or every:
        folder = cases.pack(probate, every[name], work)
        word = verdict(probate, every[name], folder, seconds)
        hunted = json.loads((folder / "hunted.json").read_text())
        said = [f"{it['args']!a:.60} {it['message']}" for it in hunted["findings"] if it["kind"] in FAULTS]
        print(f"{name:<22} {word:<8} {hunted['calls']:>7} calls  {'; '.join(said):.240}", flush=True)


if __name__ == "__main__":
    main(os.path.abspath(sys.argv[1]), Path(sys.argv[2]).resolve(), float(sys.argv[3]), sys.argv[4:])
