"""Time `rs.simulate` under each allocation rule: trials of 200 patients with three covariates."""

from collections.abc import Iterator
from functools import partial

from scoreboard import Figure, best_time, report

import regsim as rs

PATIENTS, TRIALS = 200, 20_000
ENDPOINT = rs.Normal(null=0, alternative=0.4, sd=1, arms=2, covariates=3, measured=0.3, hidden=0.3)


def figures() -> Iterator[Figure]:
    for rule in rs.Allocation.kinds:
        design = rs.Fixed(n=PATIENTS, allocation={"rule": rule})
        seconds = best_time(partial(rs.simulate, design, ENDPOINT, 8, trials=TRIALS))
        target = 5 if rule == "minimisation" else 0
        yield Figure(rule, PATIENTS * TRIALS / seconds / 1e6, " million patients/s", target)


if __name__ == "__main__":
    report(figures())
