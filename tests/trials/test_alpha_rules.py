"""Classical boundaries and error spending."""

import math

import numpy as np
import pytest
from scipy import stats
from trials.oracles import ending_chances, endings, exits

import regsim as rs

NORMAL = rs.Normal(null=0, alternative=0.3, sd=1, better="either")
SPENDING = {
    "obrien-fleming": ({}, lambda level, t: 2 * stats.norm.sf(stats.norm.isf(level / 2) / t**0.5)),
    "pocock": ({}, lambda level, t: level * np.log(1 + (math.e - 1) * t)),
    "hwang-shih-decani": (
        {"gamma": -4},
        lambda level, t: level * (1 - np.exp(4 * t)) / (1 - math.exp(4)),
    ),
}


def spending(name, alpha, sides):
    """The threshold, and each side's allowance as a function of the share of the trial."""
    options, spent = SPENDING[name]
    threshold = rs.Spending(alpha=alpha, sides=sides, spending=name, **options)
    return threshold, lambda time: spent(alpha / sides, time)


def critical(looks, threshold, endpoint=NORMAL, **options):
    design = rs.Target(max_n=looks[-1], looks=looks, **options)
    return rs.evaluate(design, endpoint, threshold).critical


def false_approvals(looks, z, sides):
    """Per look, one side's false approvals by a dense grid."""
    return exits(looks, -z if sides == 2 else np.full(len(z), -np.inf), z)[1]


@pytest.mark.parametrize(
    ("looks", "threshold", "z"),
    [
        ([50, 100], {"alpha": 0.05, "sides": 2, "shape": "pocock"}, [2.178272088727] * 2),
        ([20, 45, 100], {"alpha": 0.025, "shape": "pocock"}, [2.323515279962] * 3),
        (
            list(range(25, 201, 25)), {"alpha": 0.025, "shape": "obrien-fleming"},
            2.072206772642 * np.sqrt(8 / np.arange(1, 9)),
        ),
        (
            [20, 40, 60, 80, 100], {"alpha": 0.025, "spending": "obrien-fleming"},
            [4.876884948791, 3.357011921575, 2.680280064545, 2.289816767712, 2.031032043491],
        ),
        (
            [10, 40, 75, 100], {"alpha": 0.05, "sides": 2, "spending": "pocock"},
            [2.655110047968, 2.335034521738, 2.296111912663, 2.339206676568],
        ),
    ],
)  # fmt: skip
def test_boundaries_agree_with_reference_values(looks, threshold, z):
    """Values from an independent quadrature, with which gsDesign 3.9.0 agrees to 1e-6."""
    assert critical(looks, threshold) == pytest.approx(z, abs=1e-8)


@pytest.mark.parametrize("shape", ["pocock", "obrien-fleming"])
@pytest.mark.parametrize("sides", [1, 2])
@pytest.mark.parametrize("alpha", [1e-6, 0.05, 0.6])
def test_a_classical_boundary_keeps_its_shape_and_has_size_alpha(shape, sides, alpha):
    looks = [5, 30, 32, 70, 100]
    z = critical(looks, rs.Shape(alpha=alpha, sides=sides, shape=shape))
    constant = z if shape == "pocock" else z * np.sqrt(looks)
    assert constant == pytest.approx(constant[0])
    assert sides * false_approvals(looks, z, sides).sum() == pytest.approx(alpha, abs=1e-11)


@pytest.mark.parametrize("name", SPENDING)
@pytest.mark.parametrize("sides", [1, 2])
@pytest.mark.parametrize("looks", [[5, 100], [2, 3, 5, 50, 52, 100], [25, 50, 75, 100]], ids=str)
def test_each_look_spends_its_share_however_small(name, sides, looks):
    threshold, allowance = spending(name, 0.05, sides)
    spent = false_approvals(looks, critical(looks, threshold), sides).cumsum()
    assert spent == pytest.approx(allowance(np.array(looks) / 100), rel=1e-8, abs=0)


@pytest.mark.parametrize("name", SPENDING)
def test_spending_over_hundreds_of_looks_follows_its_function(name):
    threshold, allowance = spending(name, 0.025, 1)
    spent = rs.evaluate(rs.Target(max_n=300), NORMAL, threshold, 0).approving[0].cumsum()
    assert spent == pytest.approx(allowance(np.arange(1, 301) / 300), abs=1e-9)


def test_a_gamma_of_zero_spends_evenly():
    looks, threshold = [25, 50, 100], rs.Spending(alpha=0.04, spending="hwang-shih-decani", gamma=0)
    assert false_approvals(looks, critical(looks, threshold), 1) == pytest.approx(
        [0.01, 0.01, 0.02]
    )


def test_futility_is_non_binding():
    looks, (threshold, _) = [30, 60, 90], spending("pocock", 0.025, 1)
    assert critical(looks, threshold, futility=0.5) == pytest.approx(critical(looks, threshold))
    giving_up = rs.evaluate(rs.Target(max_n=90, looks=3, futility=0.5), NORMAL, threshold, 0)
    assert giving_up.approval[0] < 0.0249


@pytest.mark.parametrize("name", SPENDING)
@pytest.mark.parametrize(("null", "alternative"), [("2/5", "7/10"), ("3/5", "3/10")])
def test_binary_spending_takes_the_most_lenient_counts_within_the_allowance(
    name, null, alternative
):
    looks, (threshold, allowance) = [4, 7, 8, 12], spending(name, 0.1, 1)
    counts = critical(looks, threshold, rs.Binary(null=null, alternative=alternative))
    toward = 1 if null == "2/5" else -1

    def spent_by(last, needed):
        def wins(n, s):
            return n in needed and toward * s >= toward * needed[n]

        chances = ending_chances(endings(last, wins), null)
        return sum(chance for end, chance in chances.items() if wins(*end))

    needed = dict(zip(looks, counts, strict=True))
    for n, count in needed.items():
        easier = count - toward if math.isfinite(count) else n * (toward > 0)
        assert spent_by(n, needed) <= allowance(n / 12) < spent_by(n, needed | {n: easier})


@pytest.mark.parametrize("name", SPENDING)
@pytest.mark.parametrize("sides", [1, 2])
@pytest.mark.parametrize("null", [0.03, 0.5, 0.8])
@pytest.mark.parametrize("looks", [4, 400])
def test_binary_spending_never_spends_more_than_allowed(name, sides, null, looks):
    threshold, allowance = spending(name, 0.05, sides)
    endpoint = rs.Binary(null=null, alternative=0.6, better="either")
    result = rs.evaluate(rs.Target(max_n=400, looks=looks), endpoint, threshold, null)
    spent = result.approving[0].cumsum()
    # Counts rarer than 1e-40 are not tracked.
    assert np.all(spent <= sides * allowance(result.looks / 400) * (1 + 1e-10) + 1e-38)
    assert spent[-1] > 0.025


@pytest.mark.parametrize("shape", ["pocock", "obrien-fleming"])
@pytest.mark.parametrize("sides", [1, 2])
def test_a_binary_shape_spends_no_faster_than_the_normal_one(shape, sides):
    design, threshold = (
        rs.Target(max_n=500, looks=5),
        rs.Shape(alpha=0.05, sides=sides, shape=shape),
    )
    normal = rs.evaluate(design, NORMAL, threshold, 0).approving[0].cumsum()
    binary = rs.evaluate(
        design, rs.Binary(null=0.3, alternative=0.4, better="either"), threshold
    ).approving[0]
    assert np.all(binary.cumsum() <= normal)
    assert binary.sum() > 0.04
