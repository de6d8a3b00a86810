"""What the benchmarks share: clocks, and a table of figures against their targets."""

import argparse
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


def best_time(
    call: Callable[[], Any], repeats: int = 5, clock: Callable[[], float] = time.perf_counter
) -> float:
    """Seconds, after a first call that loads what the work needs."""
    call()
    return min(timeit.repeat(call, "gc.enable()", clock, number=1, repeat=repeats))


def fresh_time(call: Callable[[], Any]) -> float:
    """Seconds for one call, with no evaluation kept from an earlier one."""
    from regsim.game.steps import known_steps  # here, as a child process inherits peak memory
    from regsim.trials.kernels.straight import at_first_look

    known_steps.cache_clear()
    at_first_look.cache_clear()
    return timeit.timeit(call, "gc.enable()", number=1)


class Usage(NamedTuple):
    seconds: float
    megabytes: float


def command(*arguments: object, **environment: str) -> Usage:
    """Run regsim as a whole process. The memory is the peak of its largest process."""
    start, words = time.perf_counter(), [sys.executable, "-m", "regsim", *map(str, arguments)]
    process = subprocess.Popen(words, stdout=subprocess.DEVNULL, env=os.environ | environment)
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


def report_parts(*parts: Callable[[], Iterable[Figure]]) -> None:
    """Report those that the command line names, or all."""
    names = [part.__name__ for part in parts]
    parser = argparse.ArgumentParser()
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    chosen = parser.parse_args().only
    report(figure for part in parts if part.__name__ in chosen for figure in part())
