"""Times whole processes, side by side."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Command:
    words: Sequence[str | Path]
    # A run that ends in any other way measured something else, and stops the benchmark.
    status: int = 0
    environment: dict[str, str] | None = None


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float


def once(command: Command) -> Cost:
    started = time.perf_counter()
    child = subprocess.Popen(
        command.words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=command.environment
    )
    _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - started
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != command.status:
        raise SystemExit(
            f"exit {child.returncode}, not {command.status}: {' '.join(map(str, command.words))}"
        )
    return Cost(seconds, usage.ru_maxrss / 1024)


def interleaved(rounds: int, *commands: Command) -> list[Cost]:
    """Each command's median cost. They take turns, after one round that warms the page cache."""
    runs = [[once(command) for command in commands] for _ in range(rounds + 1)][1:]

    def median(index: int, field: Callable[[Cost], float]) -> float:
        return statistics.median(field(run[index]) for run in runs)

    return [
        Cost(median(index, lambda cost: cost.seconds), median(index, lambda cost: cost.mebibytes))
        for index in range(len(commands))
    ]
