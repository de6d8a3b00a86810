"""The p-value that a design implies."""

import math

import numpy as np
import pytest
from scipy import stats
from trials.oracles import assert_share, assert_within_four_se, ending_chances, endings, exact_ratio

import regsim as rs
from regsim.trials.simulation import sample
from regsim.trials.stagewise import StagewiseOrdering
from regsim.trials.trial import Trial

BINARY = rs.Binary(null=0.5, alternative=0.7, better="either")
NORMAL = rs.Normal(null=0, alternative=0.3, sd=1, better="either")
T_TEST = rs.Normal(null=0, alternative=0.3, sd="unknown", better="either")
CENTRED = rs.NormalPrior(mean=0, sd=1)
FLAT = {"prior": "beta", "a": 1, "b": 1}


def ordering(endpoint, design, threshold):
    trial = Trial(endpoint, design)
    return StagewiseOrdering(trial, trial.boundary(trial.region(threshold)))


def p_value(order, n, statistic, sides=1):
    look = order.trial.looks.searchsorted([n])
    return order.p_values(look, np.array([float(statistic)]), sides)[0]


@pytest.mark.parametrize(
    ("looks", "threshold", "n", "z", "expected"),
    [
        ([35, 70, 100], rs.Spending(alpha=0.025, spending="obrien-fleming"),
         70, 2.9, 0.00195592567260028),
        ([25, 50, 75, 100], rs.Shape(alpha=0.05, sides=2, shape="pocock"),
         75, 2.7, 0.0343657827709487),
    ],
)  # fmt: skip
def test_p_values_agree_with_rpact(looks, threshold, n, z, expected):
    """Values from getFinalPValue in rpact 4.4.0."""
    order = ordering(NORMAL, rs.Target(max_n=100, looks=looks), threshold)
    assert p_value(order, n, z * math.sqrt(n), threshold.sides) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(
    ("design", "n", "successes", "expected"),
    [
        (rs.Fixed(n=12), 12, 9, stats.binom.sf(8, 12, 0.5)),
        (rs.Inverse(failures=3, max_n=500), 12, 9, stats.nbinom.sf(8, 3, 0.5)),
        (rs.Inverse(successes=12, max_n=500), 18, 12, stats.nbinom.cdf(6, 12, 0.5)),
    ],
)
def test_binomial_and_inverse_sampling_have_their_usual_p_values(design, n, successes, expected):
    assert p_value(ordering(BINARY, design, 8.0), n, successes) == pytest.approx(expected)


@pytest.mark.parametrize("t", [-2.1, 0.3, 3])
def test_one_look_at_t_is_students_test(t):
    order = ordering(T_TEST, rs.Fixed(n=8), 8.0)
    assert p_value(order, 8, t) == pytest.approx(stats.t.sf(t, 7))
    assert p_value(order, 8, t, sides=2) == pytest.approx(2 * stats.t.sf(abs(t), 7))


@pytest.mark.parametrize(("alternative", "futility"), [("3/4", 0.3), (FLAT, 0.01), (FLAT, 0.45)])
def test_a_binary_p_value_is_the_chance_of_one_as_small(alternative, futility):
    """The flat prior stops in both tails, and with futility at 0.45 in the middle as well."""
    ratio = exact_ratio("1/2", alternative)
    ends = endings(12, lambda n, s: not futility < ratio(n, s) < 3)
    n, successes = np.array(list(ends)).T
    chances = np.array([float(chance) for chance in ending_chances(ends, "1/2").values()])
    endpoint = rs.Binary(null=0.5, alternative=alternative, better="either")
    order = ordering(endpoint, rs.Target(max_n=12, futility=futility), 3.0)

    one_sided, two_sided = (order.p_values(n - 1, successes * 1.0, sides) for sides in (1, 2))
    assert [chances[one_sided <= p + 1e-12].sum() for p in one_sided] == pytest.approx(one_sided)
    assert all(chances[two_sided <= p + 1e-12].sum() <= p + 1e-12 for p in two_sided)


RULES = {
    "spending": (NORMAL, {}, rs.Spending(alpha=0.1, spending="pocock")),
    "two-sided peeking": (NORMAL, {}, rs.PValue(p=0.1, sides=2)),
    "futility": (NORMAL, {"futility": 0.5}, 3.0),
    "stops in the middle": (NORMAL.but(alternative=CENTRED), {"futility": 0.35}, 3.0),
    "t, futility": (T_TEST, {"futility": 0.5}, 3.0),
    "t, stops in the middle": (T_TEST.but(alternative=CENTRED), {"futility": 0.35}, 3.0),
}


@pytest.mark.parametrize(("endpoint", "options", "threshold"), RULES.values(), ids=RULES)
def test_a_continuous_p_value_is_uniform_under_the_null(endpoint, options, threshold):
    order = ordering(endpoint, rs.Target(max_n=40, looks=4, **options), threshold)
    trials = 10_000
    look, statistic, *_ = sample(order.trial, order.boundary, 0.0, np.arange(trials), seed=2)
    one_sided, two_sided = (order.p_values(look, statistic, sides) for sides in (1, 2))
    for level in (0.01, 0.05, 0.2, 0.4, 0.6, 0.9):
        assert_share(one_sided <= level, level)
        excess = max(np.mean(two_sided <= level) - level, 0)
        assert_within_four_se(excess, 0, math.sqrt(level * (1 - level) / trials))


def test_the_p_value_is_below_alpha_exactly_when_the_boundary_is_crossed():
    threshold = rs.Spending(alpha=0.025, spending="obrien-fleming")
    order = ordering(NORMAL, rs.Target(max_n=60, looks=3), threshold)
    look, statistic, *_ = sample(order.trial, order.boundary, 0.3, np.arange(2000), seed=1)
    crossed = order.trial.region(threshold).holds(look, statistic)
    assert np.array_equal(order.p_values(look, statistic) <= 0.025, crossed)
