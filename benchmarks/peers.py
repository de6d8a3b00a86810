"""Time regsim beside its fastest peer in R, on the same work, and check that the answers agree.

    python benchmarks/peers.py --rscript PATH --clinfun PATH

The peers install with
`micromamba create -y -p DIR -c conda-forge r-base=4.5 r-gsdesign r-rpact r-bayesfactor`,
and clinfun, which needs an older R, with `... -p OTHER -c conda-forge r-base=4.4 r-clinfun`.
Each side is timed on one core, as the best of several runs, with its arguments made beforehand.
The exit status is 1 if any answer disagrees or any target is missed.

To add a row, write a function that returns a `Work`, list it in `WORKS`, and give `works` in
peers.R an entry of the same name.
"""

import argparse
import math
import shutil
import subprocess
import sys
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from rich.console import Console
from rich.table import Column, Table

import regsim as rs

NORMAL = rs.Normal(null=0, alternative=0.3, sd=1)
SPENDING = rs.Spending(alpha=0.025, spending="obrien-fleming")


@dataclass(frozen=True)
class Work:
    title: str
    in_r: tuple[str, float]
    """The entry of `works` in peers.R, and its argument."""
    call: Callable[[], Any]
    """The public call that is timed."""
    answers: Callable[[Any], Any]
    """The numbers in its result that the peers also print."""
    tolerance: float
    """How far the answers may differ. It allows for the peers' error, which is the larger."""
    target: float
    runner: str = "rscript"
    """The option that names the Rscript which has the peer."""


class Timing(NamedTuple):
    name: str
    seconds: float
    answers: np.ndarray


def binary(patients: int, target: float) -> Work:
    design, endpoint = rs.Target(max_n=patients), rs.Binary(null=0.5, alternative=0.6)
    return Work(
        f"exact binary, {patients:,} looks",
        ("binary", patients),
        partial(rs.evaluate, design, endpoint, 19.0),
        lambda result: result.approval,
        tolerance=1e-12,
        target=target,
    )


def crossings(looks: int) -> Work:
    design, threshold = rs.Target(max_n=100, looks=looks), rs.PValue(p=0.05, sides=2)
    endpoint = NORMAL.but(better="either")  # the peers count both tails
    return Work(
        f"normal crossings, {looks} looks",
        ("crossings", looks),
        partial(rs.evaluate, design, endpoint, threshold, [0.0]),
        lambda result: result.approval,
        tolerance=1e-5,
        target=10,
    )


def spending(looks: int) -> Work:
    design = rs.Target(max_n=100, looks=looks)
    return Work(
        f"spending boundary, {looks} looks",
        ("spending", looks),
        lambda: rs.evaluate(design, NORMAL, SPENDING, []).critical,
        lambda critical: critical,
        tolerance=5e-5,
        target=10,
    )


def simulation(trials: int) -> Work:
    return Work(
        f"{trials:,} five-look trials",
        ("simulation", trials),
        partial(rs.simulate, rs.Target(max_n=100, looks=5), NORMAL, SPENDING, 0.3, trials),
        lambda result: result.approved.mean(),
        tolerance=4 * math.sqrt(2 * 0.84 * 0.16 / trials),  # four standard errors at this power
        target=300,
    )


def jzs(patients: int) -> Work:
    endpoint = rs.Normal(null=0, alternative=rs.CauchyPrior(scale=0.5**0.5), sd="unknown")
    summary = {"n": patients, "mean": 2.5 / math.sqrt(patients), "sd": 1.0}
    return Work(
        f"JZS Bayes factor, {patients} patients",
        ("jzs", patients),
        partial(rs.assess, summary, endpoint),
        lambda result: result.log_lr,
        tolerance=1e-5,
        target=10,
    )


def fisher(per_arm: int) -> Work:
    endpoint = rs.Rates(null=0.3, alternative=0.4, better="either")  # clinfun counts both tails
    design, threshold = rs.Fixed(n=2 * per_arm), rs.PValue(p=0.05, sides=2)
    return Work(
        f"Fisher power, {per_arm} per arm",
        ("fisher", per_arm),
        partial(rs.evaluate, design, endpoint, threshold, [0.4]),
        lambda result: result.approval,
        tolerance=1e-8,
        target=5,
        runner="clinfun",
    )


def beta_spending(looks: int) -> Work:
    futility = {"beta": 0.1, "spending": "obrien-fleming"}
    scenario = rs.read_scenario(
        {
            "endpoint": NORMAL.but(alternative=0.1),
            "stakes": {"prior_effective": 0.2, "loss_ratio": 2},
            "designs": {"target": {"max_n": 100, "looks": looks, "futility": futility}},
            "regulators": [{"policy": {"target": SPENDING}}],
            "sponsors": [{"kind": "selfish"}],
        }
    )
    return Work(
        f"beta spending and its size, {looks} looks",
        ("beta", looks),
        partial(rs.design, scenario, power=0.9),
        lambda found: [found[0].smallest_size, *found[0].continues[0, :-1]],
        tolerance=5e-3,  # rpact's looks fall at fractions of a patient
        target=20,
    )


def adjusted(look: int) -> Work:
    design, endpoint = rs.Target(max_n=300, looks=3), rs.Survival(alternative=0.72)
    se = 2 / math.sqrt(100 * look)
    summary = {"n": 100 * look, "estimate": math.exp(-2.9 * se), "se": se}
    return Work(
        f"adjusted estimate, look {look} of 3",
        ("adjusted", look),
        partial(rs.assess, summary, endpoint, design, SPENDING),
        lambda result: (result.adjusted.value, *result.adjusted.interval),
        tolerance=1e-5,
        target=20,
    )


WORKS = [
    binary(100, target=200),
    binary(1000, target=50_000),
    crossings(5),
    crossings(20),
    crossings(100),
    spending(5),
    spending(20),
    beta_spending(3),
    beta_spending(5),
    simulation(100_000),
    jzs(50),
    adjusted(2),
    fisher(300),
]


def time_regsim(work: Work) -> Timing:
    answers = np.atleast_1d(work.answers(work.call()))  # the first call also loads the kernels
    repeats = math.ceil(0.02 / timeit.timeit(work.call, number=1))
    seconds = min(timeit.repeat(work.call, number=repeats, repeat=40)) / repeats
    return Timing("regsim", seconds, answers)


def time_peers(work: Work, rscript: str) -> list[Timing]:
    command = [rscript, str(Path(__file__).with_suffix(".R")), *map(str, work.in_r)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{work.title}: R failed\n{done.stderr}")
    lines = [line.split("\t") for line in done.stdout.splitlines()]
    return [Timing(name, float(time), np.array(rest, float)) for name, time, *rest in lines]


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rscript", default="Rscript", metavar="PATH")
    parser.add_argument("--clinfun", default="Rscript", metavar="PATH", help="its own Rscript")
    parser.add_argument("--only", default="", metavar="TEXT", help="rows whose title contains TEXT")
    options = parser.parse_args()
    if not (works := [work for work in WORKS if options.only in work.title]):
        parser.error(f"no row's title contains {options.only!r}")
    for runner in {work.runner for work in works}:
        if not shutil.which(path := getattr(options, runner)):
            parser.error(f"cannot run {path}; give the path of Rscript with --{runner}")

    numbers = ("peer's time", "regsim", "ratio", "target", "difference")
    columns = (Column(name, justify="right") for name in numbers)
    table, passed = Table("work", "fastest peer", *columns, "verdict", box=None), True
    for work in works:
        print(work.title, file=sys.stderr)
        peers, ours = time_peers(work, getattr(options, work.runner)), time_regsim(work)
        fastest = min(peers, key=lambda peer: peer.seconds)
        ratio = fastest.seconds / ours.seconds
        difference = np.abs([peer.answers - ours.answers for peer in peers]).max()
        agrees, met = difference <= work.tolerance, ratio >= work.target
        passed &= agrees and met
        table.add_row(
            work.title,
            fastest.name,
            duration(fastest.seconds),
            duration(ours.seconds),
            f"{ratio:,.{int(ratio < 100)}f}×",
            f"{work.target:,}×",
            f"{difference:.0e}",
            "[red]disagrees" if not agrees else "[green]met" if met else "[red]missed",
        )
    Console(width=max(110, Console().width)).print(table)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
