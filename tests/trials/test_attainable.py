"""With counts, a whole interval of thresholds decides alike."""

import math
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from trials.oracles import endings, exact_ratio

import regsim as rs
from regsim.trials.attainable import every_log_ratio, same_decisions
from regsim.trials.trial import Trial

N = 8
HYPOTHESES = [("3/7", "6/7"), ("3/5", "3/10"), ("2/5", {"prior": "beta", "a": 1, "b": 1})]
# Each design with its stopping rule, given the size, successes, ratio and threshold.
DESIGNS = {
    "fixed": (rs.Fixed(n=N), lambda n, s, ratio, goal: False),
    "target": (rs.Target(max_n=N), lambda n, s, ratio, goal: ratio >= goal),
    "groups": (rs.Target(max_n=N, looks=2), lambda n, s, ratio, goal: n == 4 and ratio >= goal),
    "futility": (
        rs.Target(max_n=N, futility=0.55),
        lambda n, s, ratio, goal: not 0.55 < ratio < goal,
    ),
    "own stop": (rs.Target(max_n=N, stop_at=3), lambda n, s, ratio, goal: ratio >= 3),
    "inverse": (rs.Inverse(max_n=N, failures=2), lambda n, s, ratio, goal: n - s == 2),
}

pytestmark = pytest.mark.parametrize(("null", "alternative"), HYPOTHESES, ids=str)


def all_ratios(null, alternative):
    ratio = exact_ratio(null, alternative)
    return sorted({ratio(n, s) for n in range(1, N + 1) for s in range(n + 1)})


def claimed(trial, threshold):
    region = trial.region(float(threshold))
    return same_decisions(trial, region, trial.boundary(region))


@pytest.mark.parametrize(("design", "stops"), DESIGNS.values(), ids=DESIGNS)
def test_the_interval_is_all_the_thresholds_that_decide_alike(null, alternative, design, stops):
    trial = Trial(rs.Binary(null=null, alternative=alternative), design)
    ratio, ratios = exact_ratio(null, alternative), all_ratios(null, alternative)
    # Every attainable ratio, one threshold in each gap, and one beyond each end.
    gaps = [(a + b) / 2 for a, b in pairwise([Fraction(0), *ratios, 2 * ratios[-1]])]
    thresholds = sorted(ratios + gaps)
    levels = np.array([math.log(threshold) for threshold in thresholds])

    def decisions(goal):
        ends = endings(N, lambda n, s: stops(n, s, ratio(n, s), goal))
        return {(end, ways, ratio(*end) >= goal) for end, ways in ends.items()}

    decided = [decisions(threshold) for threshold in thresholds]
    for threshold, own in zip(thresholds, decided, strict=True):
        low, high = claimed(trial, threshold)
        inside = (low + 1e-10 < levels) & (levels <= high + 1e-10)
        assert inside.tolist() == [other == own for other in decided]


def test_a_free_design_tells_every_ratio_apart(null, alternative):
    trial = Trial(rs.Binary(null=null, alternative=alternative), rs.Free(max_n=N))
    for below, ratio in pairwise(all_ratios(null, alternative)):
        assert claimed(trial, ratio) == pytest.approx((math.log(below), math.log(ratio)), abs=1e-12)


def test_every_ratio_is_listed_once(null, alternative):
    trial = Trial(rs.Binary(null=null, alternative=alternative), rs.Target(max_n=N))
    expected = [math.log(ratio) for ratio in all_ratios(null, alternative)]
    assert every_log_ratio(trial) == pytest.approx(expected, abs=1e-12)
