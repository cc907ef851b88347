"""Puts `probate hunt` beside Hypothesis, Atheris and CrossHair, and prints the table of docs/performance.md.

Usage: compare.py PROBATE WORK [TOOL...]
Run it with a Python that has requirements.txt. Each tool gets the same rule, the same examples, and ten seconds of
processor time. Results are kept in WORK, and a tool is run again only if it is named.
"""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import cases

RIVALS = ["hypothesis", "atheris", "crosshair"]
FAULTS = {"crash", "slow", "property", "environment"}


def hunt(probate: str, folder: Path, seconds: float) -> list[str]:
    """The kinds of finding. Interrupting it, and not --seconds, keeps a busy machine from taking its time away."""
    words = [
        probate,
        "hunt",
        "bundle",
        "--suite=suite.toml",
        "--seconds=600",
        "--seed=1",
        "--jobs=1",
        "--json",
    ]
    with (folder / "hunted.json").open("w") as out:
        child = subprocess.Popen(words, cwd=folder, stdout=out)
    while child.poll() is None:
        ticks = Path(f"/proc/{child.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        if sum(map(int, ticks)) >= seconds * os.sysconf("SC_CLK_TCK"):
            child.send_signal(signal.SIGINT)
            child.wait()
        time.sleep(0.05)
    hunted = json.loads((folder / "hunted.json").read_text())
    if hunted["bundle_findings"] or hunted["probes"] and hunted["calls"]:
        raise SystemExit(f"{folder.name} does not pass its examples: see {folder}/hunted.json")
    return sorted({it["kind"] for it in hunted["findings"]})


def run_probate(probate: str, group: str, case: cases.Case, work: Path) -> str:
    folder = cases.pack(probate, case, work)
    # The same seed makes the shorter search the beginning of the longer one.
    for seconds in (10,) if group == "sound" else (1, 10):
        if faults := [kind for kind in hunt(probate, folder, seconds) if kind in FAULTS]:
            return ", ".join(faults)
    return ""


def run_rival(rival: str, group: str, case: cases.Case, work: Path) -> str:
    words = [
        sys.executable,
        str(Path(__file__).with_name("rivals.py")),
        rival,
        group,
        case["name"],
        str(work),
    ]
    ran = subprocess.run(words, capture_output=True, text=True, errors="replace")
    if "EXPOSED" not in ran.stdout and ran.returncode not in (0, -signal.SIGKILL, -signal.SIGXCPU):
        raise SystemExit(f"{rival} failed on {case['name']}:\n{ran.stderr[-2000:]}")
    return "yes" if "EXPOSED" in ran.stdout else ""


def main(probate: str, work: Path, named: list[str]) -> None:
    flawed = [(group, it) for group in ("flawed", "released") for it in cases.read(group).values()]
    sound = [("sound", it) for it in cases.read("sound").values()]
    results: dict[str, dict[str, str]] = {}
    for tool in ["witness", "probate", *RIVALS]:
        kept = work / f"{tool}.json"
        found = results[tool] = json.loads(kept.read_text()) if kept.exists() and tool not in named else {}
        for group, case in flawed + sound * (tool == "probate"):
            if case["name"] in found or named and tool not in named or tool == "witness" and tool not in case:
                continue
            ours = tool == "probate"
            found[case["name"]] = (run_probate if ours else run_rival)(
                probate if ours else tool, group, case, work
            )
            kept.write_text(json.dumps(found))
    if unproven := [name for name, it in results.pop("witness").items() if not it]:
        raise SystemExit(f"under CPython, the witness shows no flaw in: {', '.join(unproven)}")
    print("| Validator | Probate | Hypothesis | Atheris | CrossHair |\n| --- | --- | --- | --- | --- |")
    for _, case in flawed + sound:
        print(
            f"| {case['name']} | " + " | ".join(it.get(case["name"], "-") for it in results.values()) + " |"
        )
    exposed = {
        tool: {it["name"] for _, it in flawed if found.get(it["name"])} for tool, found in results.items()
    }
    exposed["the three together"] = set().union(*(exposed[it] for it in RIVALS))
    print(f"\nOf {len(flawed)} flawed: " + ", ".join(f"{tool} {len(it)}" for tool, it in exposed.items()))
    print(
        f"Of {len(sound)} sound, Probate faults {sum(bool(results['probate'].get(it['name'])) for _, it in sound)}"
    )


if __name__ == "__main__":
    Path(sys.argv[2]).mkdir(parents=True, exist_ok=True)
    main(os.path.abspath(sys.argv[1]), Path(sys.argv[2]).resolve(), sys.argv[3:])
