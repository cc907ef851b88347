"""A project with an approved plan, ready to be run again and again."""

import hashlib
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from timing import Command, Cost, once


class Project:
    """`fields` go into the drafted request. The executable is this Python, or the file `runner` if there is one."""

    def __init__(
        self,
        probate: str,
        work: str,
        runner: str,
        files: Mapping[str, str],
        status: int = 0,
        **fields: object,
    ) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=work))
        self.root = self.folder / "root"
        self.root.mkdir()
        for name, text in files.items():
            (self.root / name).write_text(text)
            (self.root / name).chmod(0o755)
        executable = self.root / "runner" if "runner" in files else Path(sys.executable)
        digest = hashlib.sha256(executable.read_bytes()).hexdigest()
        programs: list[str | Path] = ["--executable", executable, "--executable-sha256", digest]
        request, plan, tools = (self.folder / f"{name}.json" for name in ("request", "plan", "tools"))
        tools.write_text(json.dumps(fields.get("tools", {})))
        programs += ["--tools", tools]

        def step(*words: str | Path) -> subprocess.CompletedProcess[str]:
            return subprocess.run(
                [probate, "test", *words], env={}, capture_output=True, text=True, check=True
            )

        draft = step("request", "--runner", runner, "--root", self.root, "--report-dir", self.folder / "out")
        request.write_text(json.dumps(json.loads(draft.stdout) | {"tools": {}} | fields))
        approval = step("plan", "--request", request, *programs, "--out", plan).stderr.split()[-1]
        words: list[str | Path] = [probate, "test", "run", "--plan", plan, "--approve", approval, *programs]
        words += ["--experimental", "--trusted-local", "--out", self.folder / "receipt.json"]
        self.command = Command(words, status, {})

    def run(self) -> Cost:
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        (self.folder / "receipt.json").unlink(missing_ok=True)
        return once(self.command)

    def outside_runner(self, rounds: int = 3) -> Cost:
        """The median time that a run spends outside the runner, and the largest process of any."""
        runs = [(self.run(), self.seconds_in_runner()) for _ in range(rounds)]
        seconds = statistics.median(whole.seconds - inside for whole, inside in runs)
        return Cost(seconds, max(whole.mebibytes for whole, _ in runs))

    def seconds_in_runner(self) -> float:
        with (self.folder / "receipt.json").open() as receipt:
            head = "".join(iter(receipt.readline, '  "observation": {\n'))
        phases = json.loads(head.rstrip(",\n") + "}")["execution"]["phases"]
        return float(sum(phase["milliseconds"] for phase in phases)) / 1000
