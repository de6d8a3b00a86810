"""Time `regsim sweep` as a whole process: exact maps, two workers against one, and memory."""

import contextlib
import sys
import tempfile
from collections.abc import Iterator

from scoreboard import Figure, Usage, best_time, command, report_parts

ROOM = "--vary=designs.target.max_n=60:305:5"
STAKES = "--vary=stakes.loss_ratio=0.6:5.5:0.1"
EFFECT = "--vary=endpoint.alternative=0.555:0.8:0.005"


def sweep(*options: str) -> Usage:
    with tempfile.TemporaryDirectory() as folder:
        return command("sweep", "mixed", *options, "--out", f"{folder}/sweep")


def maps() -> Iterator[Figure]:
    sweep("--exact", "--vary=seed=1,2")  # compiles the kernels, if this is their first use
    for name, across in ("loss ratio", STAKES), ("effect", EFFECT):
        seconds = sweep("--exact", ROOM, across).seconds
        yield Figure(f"exact 50 × 50 map, max_n by {name}", seconds, " s", at_most=30)


def refusal() -> Iterator[Figure]:
    import regsim as rs  # here, and last: a child process starts with its parent's peak memory

    def refuse() -> None:
        with contextlib.suppress(rs.InputError):
            rs.sweep("mixed", {"stakes.loss_ratio": range(1, 51), "designs.fixed.n": sizes})
            sys.exit("the sweep was not refused")

    sizes = [*range(1, 1000), 3_000_000]
    yield Figure("refusing the last of 50,000 points", best_time(refuse), " s", at_most=1)


def workers() -> Iterator[Figure]:
    sweep("--vary=seed=1,2")
    one, two = (sweep(ROOM, "--replicates=6", f"--workers={n}").seconds for n in (1, 2))
    yield Figure("300 simulated comparisons, one worker", one, " s")
    yield Figure("  two workers against one", one / two, "×", at_least=1.7)


def memory() -> Iterator[Figure]:
    few, many = (
        sweep("--exact", STAKES, f"--vary=designs.fixed.n={sizes}").megabytes
        for sizes in ("10:200:10", "1:200:1")
    )
    yield Figure("peak memory, 1,000 exact points", few, " MB")
    yield Figure("peak memory, 10,000 exact points", many, " MB")


if __name__ == "__main__":
    report_parts(maps, workers, memory, refusal)
