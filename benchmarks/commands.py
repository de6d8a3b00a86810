"""Time what users commonly do, as whole processes and from Python, and one very long run."""

import math
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scoreboard import Figure, best_time, command, report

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


def large_solve() -> Figure:
    rs.solve("mixed")
    start = time.perf_counter()  # once only, as a second call would reuse its evaluations
    rs.solve(rs.read_scenario("mixed", {"designs.target.max_n": 1000}))
    return Figure("rs.solve with max_n = 1,000", time.perf_counter() - start, " s", at_most=1)


def distant_looks() -> Figure:
    sizes = {"designs.fixed.n": 200_000, "designs.target.max_n": 200_000, "designs.target.looks": 5}
    scenario = rs.read_scenario("mixed", sizes | {"endpoint.alternative": 0.503})
    rs.solve(rs.read_scenario("mixed", {"designs.target.looks": 5}))
    start = time.perf_counter()
    rs.solve(scenario)
    return Figure("rs.solve, five looks to 200,000", time.perf_counter() - start, " s", at_most=1)


def two_arms() -> Iterator[Figure]:
    common, rare = rs.Rates(null=0.5, alternative=0.53), rs.Rates(null=0.01, alternative=0.006)
    spending = rs.Spending(alpha=0.025, spending="obrien-fleming")
    for title, endpoint, size, target in (
        ("rates near a half, five looks to 10,000", common, 10_000, 50),
        ("rates near 1%, five looks to 40,000", rare, 40_000, math.inf),
    ):
        call = partial(rs.evaluate, rs.Target(max_n=size, looks=5), endpoint, spending)
        yield Figure(f"rs.evaluate, {title}", 1000 * best_time(call), " ms", at_most=target)


def million_rows(folder: Path) -> Iterator[Figure]:
    rng, rows = np.random.default_rng(1), 1_000_000
    columns = {"arm": ["drug", "placebo"], "died": ["yes", "no"]}
    table = pd.DataFrame({name: rng.choice(labels, rows) for name, labels in columns.items()})
    table.to_csv(folder / "patients.csv")
    layout = {"outcome": "died", "arm": "arm", "treated": "drug"}
    for source, data in ("DataFrame", table), ("CSV file", folder / "patients.csv"):
        call = partial(rs.assess, data, rs.Rates(null=0.5, alternative=0.49), **layout)
        yield Figure(f"rs.assess, a {source} of a million rows", best_time(call), " s", at_most=2)


def long_run(folder: Path) -> Iterator[Figure]:
    sizes = "sponsors.0.count=5000", "sponsors.1.count=5000", "rounds=10000"
    usage = command("run", "mixed", *(f"--set={size}" for size in sizes), "--out", folder / "run")
    yield Figure("regsim run --out, 100 million trials", usage.seconds, " s")
    yield Figure("  peak memory", usage.megabytes, " MB", at_most=1000)
    size = sum(file.stat().st_size for file in (folder / "run").iterdir())
    yield Figure("  on disk", size / 1e6, " MB")


def figures() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        # First, because a child process starts with its parent's peak memory.
        yield from long_run(Path(folder))
        yield from processes()
        yield large_solve()
        yield distant_looks()
        yield from two_arms()
        yield from million_rows(Path(folder))


if __name__ == "__main__":
    report(figures())
