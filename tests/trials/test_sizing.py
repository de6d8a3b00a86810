"""The smallest trial that reaches a given power."""

import math
from functools import partial
from itertools import count

import numpy as np
import pytest
from scipy import stats

import regsim as rs
from regsim.trials.sizing import PowerCurve
from regsim.trials.trial import Trial

BINARY = rs.Binary(null=0.3, alternative=0.55)
NORMAL = rs.Normal(null=0, alternative=0.4, sd=1)
P = rs.PValue(p=0.025)
SPENDING = rs.Spending(alpha=0.025, spending="obrien-fleming")
BETA = {"beta": 0.1, "spending": "obrien-fleming"}
CASES = {
    "a sawtooth": (rs.Fixed(n=10), BINARY, P),
    "starting too large": (rs.Fixed(n=900), BINARY, 8.0),
    "every patient": (rs.Target(max_n=5), BINARY, 8.0),
    "a second patient adds no power": (rs.Target(max_n=1), BINARY, 1.5),
    "binary groups": (rs.Target(max_n=30, looks=3), BINARY, SPENDING),
    "normal groups": (rs.Target(max_n=20, looks=4, min_n=8), NORMAL, SPENDING),
    "listed looks": (rs.Target(max_n=100, looks=[30, 70]), NORMAL, SPENDING),
    "two arms": (rs.Fixed(n=10), rs.Rates(null=0.5, alternative=0.2), P),
    "two arms, every patient": (rs.Target(max_n=10), rs.Rates(null=0.7, alternative=0.2), 8.0),
    "beta on counts": (rs.Target(max_n=30, looks=3, futility=BETA), BINARY, SPENDING),
    "levels by look": (rs.Target(max_n=40, looks=[38, 39]), NORMAL, rs.ZValue(z=[3, 2.5, 2])),
    "Student's t": (rs.Fixed(n=3), NORMAL.but(sd="unknown", alternative=0.9, arms=2), P),
}


def curve_of(design, endpoint, threshold):
    return PowerCurve(design, partial(Trial, endpoint), endpoint.alternative, threshold)


def smallest_size(design, endpoint, threshold, power):
    sizes = curve_of(design, endpoint, threshold).sizes_for(power)
    return sizes and design.resized(sizes[0])


@pytest.mark.parametrize(("design", "endpoint", "threshold"), CASES.values(), ids=CASES)
@pytest.mark.parametrize("power", [0.6, 0.9])
def test_the_size_is_the_first_that_a_plain_scan_finds(design, endpoint, threshold, power):
    def enough(size):
        try:
            return rs.evaluate(design.resized(size), endpoint, threshold).approval[1] >= power
        except rs.InputError:  # too small for its looks
            return False

    assert smallest_size(design, endpoint, threshold, power).size == next(filter(enough, count(1)))


@pytest.mark.parametrize(
    ("design", "endpoint", "threshold"),
    [
        (rs.Fixed(n=10), BINARY, P),
        (rs.Fixed(n=10), rs.Binary(null=0.5, alternative=0.6), 8.0),
        (rs.Fixed(n=10), rs.Binary(null=0.01, alternative=0.04), P),
        (rs.Target(max_n=30, looks=3, futility=BETA), BINARY, SPENDING),
        (rs.Fixed(n=10), rs.Rates(null=0.5, alternative=0.2, allocation_ratio=3), P),
    ],
)
@pytest.mark.parametrize("power", [0.7, 0.8, 0.9])
def test_power_holds_from_the_lasting_size_and_no_sooner(design, endpoint, threshold, power):
    curve = curve_of(design, endpoint, threshold)
    first, lasting = curve.sizes_for(power)
    enough = np.array([curve.power(size) >= power for size in range(1, 2 * lasting + 50)])
    assert (first, lasting) == (enough.argmax() + 1, np.flatnonzero(~enough).max() + 2)


# rpact 4.4.0: getSampleSizeMeans for getDesignGroupSequential with non-binding futility.
@pytest.mark.parametrize(
    ("looks", "beta", "spending", "effect", "size"),
    [
        (3, 0.1, "obrien-fleming", 0.25, 178.1039241),
        (5, 0.1, "obrien-fleming", 0.1, 1155.152972),
        (4, 0.2, "pocock", 0.15, 503.0253473),
    ],
)
def test_beta_spending_needs_the_size_that_rpact_finds(looks, beta, spending, effect, size):
    design = rs.Target(max_n=50, looks=looks, futility={"beta": beta, "spending": spending})
    curve = curve_of(design, NORMAL.but(alternative=effect), SPENDING.but(spending=spending))
    # rpact's looks fall at fractions of a patient, so a size may round either way.
    assert curve.sizes_for(1 - beta) == pytest.approx((size, size), abs=1)


def test_cuts_on_successes_are_not_resized():
    with pytest.raises(rs.InputError, match="power: a cut on successes holds only at the sizes"):
        curve_of(rs.Fixed(n=20), BINARY, rs.Successes(successes=11))


def test_nor_is_a_threshold_for_each_listed_size():
    with pytest.raises(rs.InputError, match="power: a threshold for each listed size"):
        curve_of(rs.Fixed(n=[20, 40]), NORMAL, rs.ZValue(z=[2.5, 2]))


def test_a_z_test_needs_the_textbook_size():
    needed = math.ceil(((stats.norm.isf(0.025) + stats.norm.ppf(0.9)) / 0.004) ** 2)
    assert smallest_size(rs.Fixed(n=10), NORMAL.but(alternative=0.004), P, 0.9) == rs.Fixed(
        n=needed
    )


def test_the_long_teeth_of_rare_events_hide_no_smaller_trial():
    """Power first reaches 0.3 at 957 patients, then falls short again until 1,382."""
    n, per_patient = np.arange(1, 2000), math.log(0.998 / 0.999)
    needed = np.ceil((math.log(3) - n * per_patient) / (math.log(2) - per_patient))
    powers = stats.binom.sf(needed - 1, n, 0.002)
    found = smallest_size(rs.Fixed(n=1000), rs.Binary(null=0.001, alternative=0.002), 3.0, 0.3)
    assert found.size == n[powers >= 0.3][0]


def test_a_size_short_of_the_limit_is_found_though_doubling_would_pass_it(monkeypatch):
    design = rs.Target(max_n=40)
    unlimited = smallest_size(design, NORMAL, 8.0, 0.9)
    assert 40 < unlimited.size < 75
    monkeypatch.setattr("regsim.trials.sizing.MOST_LOOKS_TRIED", 75)
    assert smallest_size(design, NORMAL, 8.0, 0.9) == unlimited


@pytest.mark.parametrize(
    ("design", "endpoint", "threshold"),
    [
        (rs.Target(max_n=20, futility=0.8), BINARY, 8.0),
        (rs.Inverse(max_n=20, successes=4), BINARY, 8.0),
        (rs.Fixed(n=20), NORMAL, math.inf),
        (rs.Fixed(n=20), NORMAL.but(alternative=1e-4), P),
    ],
    ids=["futility", "inverse", "an infinite threshold", "a tiny effect"],
)
def test_power_that_no_size_reaches_gives_none(design, endpoint, threshold):
    assert smallest_size(design, endpoint, threshold, 0.9) is None
