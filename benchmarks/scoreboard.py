"""What the benchmarks share: clocks, and a table of figures against their targets."""

import math
import os
import subprocess
import sys
import time
import timeit
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from rich.console import Console
from rich.table import Column, Table


class Figure(NamedTuple):
    work: str
    value: float
    unit: str
    at_least: float = 0
    at_most: float = math.inf

    @property
    def met(self) -> bool:
        return self.at_least <= self.value <= self.at_most


def best_time(call: Callable[[], Any], repeats: int = 5) -> float:
    """Seconds, after a first call that loads what the work needs."""
    call()
    return min(timeit.repeat(call, "gc.enable()", number=1, repeat=repeats))


class Usage(NamedTuple):
    seconds: float
    megabytes: float


def command(*arguments: object) -> Usage:
    """Run regsim as a whole process. The memory is the peak of its largest process."""
    start, words = time.perf_counter(), [sys.executable, "-m", "regsim", *map(str, arguments)]
    process = subprocess.Popen(words, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(words)}")
    per_megabyte = 1e6 if sys.platform == "darwin" else 1e6 / 1024
    return Usage(time.perf_counter() - start, usage.ru_maxrss / per_megabyte)


def report(figures: Iterable[Figure]) -> None:
    """Print the figures, and exit with status 1 if any misses its target."""
    numbers = Column("measured", justify="right"), Column("target", justify="right")
    table, passed = Table("work", *numbers, "verdict", box=None), True
    for figure in figures:
        print(figure.work, file=sys.stderr)
        target = verdict = ""
        if figure.at_least or figure.at_most < math.inf:
            bound = f"≥ {figure.at_least:.3g}" if figure.at_least else f"≤ {figure.at_most:g}"
            target, verdict = bound + figure.unit, "[green]met" if figure.met else "[red]missed"
        value = f"{figure.value:,.0f}" if figure.value >= 100 else f"{figure.value:.3g}"
        table.add_row(figure.work, value + figure.unit, target, verdict)
        passed &= figure.met
    Console(width=max(110, Console().width)).print(table)
    sys.exit(0 if passed else 1)
