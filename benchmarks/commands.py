"""Time what users commonly do, as whole processes and from Python, and one very long run."""

import math
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scoreboard import Figure, best_time, command, report_parts

import regsim as rs

TARGETS = {
    "--help": 0.3,
    "solve mixed": 1.5,
    "solve mixed --sensitivity": 3,
    "design todays-practice": math.inf,
    "run mixed": math.inf,
    "compare mixed": math.inf,
    "assess --successes 38 --n 60 --scenario mixed": math.inf,
}


def processes() -> Iterator[Figure]:
    for line, target in TARGETS.items():
        seconds = best_time(partial(command, *line.split()), repeats=3)
        yield Figure(f"regsim {line}", seconds, " s", at_most=target)


def first_run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as no_kernels:
        seconds = command("compare", "mixed", NUMBA_CACHE_DIR=no_kernels).seconds
    yield Figure("the very first regsim compare mixed", seconds, " s", at_most=5)


def two_arms() -> Iterator[Figure]:
    common, rare = rs.Rates(null=0.5, alternative=0.53), rs.Rates(null=0.01, alternative=0.006)
    spending = rs.Spending(alpha=0.025, spending="obrien-fleming")
    for title, endpoint, size, target in (
        ("rates near a half, five looks to 10,000", common, 10_000, 50),
        ("rates near 1%, five looks to 40,000", rare, 40_000, math.inf),
    ):
        call = partial(rs.evaluate, rs.Target(max_n=size, looks=5), endpoint, spending)
        yield Figure(f"rs.evaluate, {title}", 1000 * best_time(call), " ms", at_most=target)


def million_rows() -> Iterator[Figure]:
    rng, rows = np.random.default_rng(1), 1_000_000
    columns = {"arm": ["drug", "placebo"], "died": ["yes", "no"]}
    table = pd.DataFrame({name: rng.choice(labels, rows) for name, labels in columns.items()})
    layout = {"outcome": "died", "arm": "arm", "treated": "drug"}
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(file := Path(folder, "patients.csv"))
        for source, data in ("DataFrame", table), ("CSV file", file):
            call = partial(rs.assess, data, rs.Rates(null=0.5, alternative=0.49), **layout)
            seconds = best_time(call)
            yield Figure(f"rs.assess, a {source} of a million rows", seconds, " s", at_most=2)


def long_run() -> Iterator[Figure]:
    sizes = "sponsors.0.count=5000", "sponsors.1.count=5000", "rounds=10000"
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "run")
        usage = command("run", "mixed", *(f"--set={size}" for size in sizes), "--out", out)
        size = sum(file.stat().st_size for file in out.iterdir())
    yield Figure("regsim run --out, 100 million trials", usage.seconds, " s")
    yield Figure("  peak memory", usage.megabytes, " MB", at_most=1000)
    yield Figure("  on disk", size / 1e6, " MB")


if __name__ == "__main__":
    # The long run is first, because a child process starts with its parent's peak memory.
    report_parts(long_run, processes, first_run, two_arms, million_rows)
