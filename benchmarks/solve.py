"""Time `rs.solve` where it has most to do, and the open game at ten times each axis.

Each figure is one call, after the kernels are loaded and with no evaluation kept from an earlier.
"""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

from scoreboard import Figure, fresh_time, report_parts

import regsim as rs

PHASE_THREE = rs.read_scenario("phase-three", {"schedules": False})


def seconds(scenario: Any, changes: dict[str, Any] | None = None, **options: Any) -> float:
    changed = rs.read_scenario(scenario, changes or {})
    return fresh_time(partial(rs.solve, changed, progress=False, **options))


def timed(work: str, value: float, at_most: float = math.inf) -> Figure:
    return Figure(work, value, " s", at_most=at_most)


def large_trials() -> Iterator[Figure]:
    seconds("mixed")
    yield timed("max_n = 1,000", seconds("mixed", {"designs.target.max_n": 1000}), 1)
    five_looks = {"designs.target.looks": 5}
    seconds("mixed", five_looks)
    large = {"designs.fixed.n": 200_000, "designs.target.max_n": 200_000}
    changes = five_looks | large | {"endpoint.alternative": 0.503}
    yield timed("five looks to 200,000 patients", seconds("mixed", changes), 1)

    def every_patient(n: int) -> dict[str, Any]:
        endpoint = rs.Normal(null=0, alternative=3 / math.sqrt(n), sd=1)
        return {"endpoint": endpoint, "designs.fixed.n": n // 2, "designs.target.max_n": n}

    seconds("mixed", every_patient(100))
    for n, target in (3000, 1), (20_000, 10):
        work = f"a normal look after each of {n:,} patients"
        yield timed(work, seconds("mixed", every_patient(n)), target)


def simulated() -> Iterator[Figure]:
    for name in ("allocation-rules", "ethical-trial"):
        seconds(name)
    yield timed("allocation-rules", seconds("allocation-rules"), 1)
    yield timed("ethical-trial, with sensitivity", seconds("ethical-trial", sensitivity=True), 5)


def many_designs(count: int, step: int, groups: int, pilot: int) -> dict[str, Any]:
    """Fixed and target designs by turns, for sponsors whose costs differ."""
    designs = {
        f"d{i}": rs.Target(max_n=50 + step * i) if i % 2 else rs.Fixed(n=50 + step * i)
        for i in range(count)
    }
    costs = (0.002 * group / groups for group in range(groups))
    sponsors = [rs.Selfish(count=5, pilot=pilot, patient_cost=cost) for cost in costs]
    return {"designs": designs, "sponsors": sponsors}


def designs() -> Iterator[Figure]:
    small_pilot = {
        "endpoint": rs.Normal(null=0, alternative=-0.8, sd=2, arms=2),
        "stakes": {"prior_effective": 0.05, "loss_ratio": 1},
        "truth": {"effective": [0.89, -0.15]},
        "sponsors": [rs.Selfish(count=400), rs.Selfish(count=200, pilot=2)],
        "designs": {
            "large": rs.Fixed(n=80),
            "target": rs.Target(max_n=120, looks=2, futility=0.9, stop_at=5),
            "small": rs.Fixed(n=40),
        },
    }
    for scenario in ("pilots", "free-stopping", small_pilot):
        seconds(scenario)
    yield timed("six designs, with pilots", seconds("mixed", many_designs(6, 15, 10, 20)), 2)
    yield timed("twenty designs", seconds("mixed", many_designs(20, 5, 20, 0)), 10)
    yield timed("a pilot of two patients", seconds(small_pilot), 1)
    yield timed("free-stopping", seconds("free-stopping"))


def open_game() -> Iterator[Figure]:
    two_effects = {"drugs.effects": [[0, 3], [0.25, 1]]}
    for scenario in ("mixed", PHASE_THREE, rs.read_scenario(PHASE_THREE, two_effects)):
        seconds(scenario)
    continuum = seconds(PHASE_THREE)
    yield timed("phase-three, without schedules", continuum, 2)
    yield Figure("  against two effects", continuum / seconds(PHASE_THREE, two_effects), "×", 0, 5)
    yield timed("  added by schedules", seconds("phase-three") - continuum, 10)
    added = seconds("mixed", {"schedules": True}) - seconds("mixed")
    yield timed("mixed, added by schedules", added, 2)


def slow_designs() -> Iterator[Figure]:
    """Those whose chances take milliseconds at each threshold."""
    free = {"designs.free": rs.Free(max_n=800, looks=4), "policies": {}}
    every_patient = {"designs.target": rs.Target(max_n=800), "policies": {}}

    def normal(n: int, alternative: Any, **target: Any) -> dict[str, Any]:
        endpoint = rs.Normal(null=0, alternative=alternative, sd=1)
        designs = {"fixed": rs.Fixed(n=n // 4), "target": rs.Target(max_n=n, **target)}
        return {"endpoint": endpoint, "designs": designs}

    rates = {
        "endpoint": rs.Rates(null=0.3, alternative=0.34),
        "designs": {"fixed": rs.Fixed(n=1000), "target": rs.Target(max_n=4000, looks=5)},
    }
    cases = {
        "phase-three with a free design": (PHASE_THREE, free),
        "phase-three with a look after each of 800": (PHASE_THREE, every_patient),
        "3,000 normal looks with futility": ("mixed", normal(3000, 0.1, futility=0.1)),
        "1,000 normal looks with a Cauchy prior": (
            "mixed",
            normal(1000, rs.CauchyPrior(scale=0.2)),
        ),
        "rates, five looks to 4,000": ("mixed", rates),
    }
    for work, case in cases.items():
        seconds(*case)
        yield timed(work, seconds(*case))
    yield timed("phase-three with a free design and schedules", seconds("phase-three", free))


def ten_times() -> Iterator[Figure]:
    def pair(extra: int) -> dict[str, rs.Design]:
        fixed = rs.Fixed(n=[200 + extra, 400, 600, 800])
        target = rs.Target(max_n=[400 + 2 * extra, 800 + 4 * extra], looks=4)
        return {f"fixed {extra}": fixed, f"target {extra}": target}

    sizes = [2000, 4000, 6000, 8000]
    larger = {"fixed": {"n": sizes}, "target": {"max_n": sizes[1:], "looks": sizes}}
    spreads = [rs.NormalPrior(mean=0.002 * i, sd=0.05 + 0.012 * i) for i in range(40)]
    axes: dict[str, dict[str, Any]] = {
        "patients": {"designs": larger},
        "looks": {"designs.target.looks": 40},
        "sizes": {"designs.fixed.n": list(range(20, 801, 20))},
        "designs": {"designs": {k: v for i in range(10) for k, v in pair(4 * i).items()}},
        "mixture components": {"drugs.effects": spreads},
        "sponsor types": {"sponsors.0.revenue": [100 * 1.1**i for i in range(30)]},
    }
    seconds(PHASE_THREE)
    for axis, changes in axes.items():
        yield timed(f"phase-three, 10× {axis}", seconds(PHASE_THREE, changes | {"policies": {}}))


if __name__ == "__main__":
    report_parts(large_trials, simulated, designs, open_game, slow_designs, ten_times)
