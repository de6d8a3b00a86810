"""Time `regsim sweep` as a whole process: exact maps, two workers against one, and memory."""

import tempfile
from collections.abc import Iterator

from scoreboard import Figure, Usage, command, report

ROOM = "--vary=designs.target.max_n=60:305:5"
STAKES = "--vary=stakes.loss_ratio=0.6:5.5:0.1"
EFFECT = "--vary=endpoint.alternative=0.555:0.8:0.005"


def sweep(*options: str) -> Usage:
    with tempfile.TemporaryDirectory() as folder:
        return command("sweep", "mixed", *options, "--out", f"{folder}/sweep")


def figures() -> Iterator[Figure]:
    sweep("--exact", "--vary=seed=1,2")  # compiles the kernels, if this is their first use
    for name, across in ("loss ratio", STAKES), ("effect", EFFECT):
        seconds = sweep("--exact", ROOM, across).seconds
        yield Figure(f"exact 50 × 50 map, max_n by {name}", seconds, " s", at_most=30)
    one, two = (sweep(ROOM, "--replicates=6", f"--workers={n}").seconds for n in (1, 2))
    yield Figure("300 simulated comparisons, one worker", one, " s")
    yield Figure("  two workers against one", one / two, "×", at_least=1.7)
    few, many = (
        sweep("--exact", STAKES, f"--vary=designs.fixed.n={sizes}").megabytes
        for sizes in ("10:200:10", "1:200:1")
    )
    yield Figure("peak memory, 1,000 exact points", few, " MB")
    yield Figure("peak memory, 10,000 exact points", many, " MB")


if __name__ == "__main__":
    report(figures())
