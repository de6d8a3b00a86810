"""Exact chances for a binary endpoint, against every sequence of outcomes counted in fractions."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats
from trials.oracles import approval_and_size, endings, exact_ratio, sequence_chance

import regsim as rs

N = 11
HYPOTHESES = {
    "the paper's rates, which tie at 8 and 1/4": ("3/7", "6/7"),
    "the same, falling": ("4/7", "1/7"),
    "rising": ("1/5", "11/20"),
    "falling": ("7/10", "2/5"),
    "a flat prior, which ties at 2": ("1/2", {"prior": "beta", "a": 1, "b": 1}),
    "a prior below the null": ("3/5", {"prior": "beta", "a": 0.5, "b": 2}),
}
TARGETS = [
    {},
    {"futility": "1/4"},
    {"min_n": 5},
    {"looks": [3, 4, 9]},
    {"looks": [2, 6, 7, 11], "min_n": 3, "futility": "1/2"},
    {"stop_at": 2},
    {"stop_at": 32, "futility": "1/4"},
]

every_hypothesis = pytest.mark.parametrize(
    ("null", "alternative"), HYPOTHESES.values(), ids=HYPOTHESES
)


def assert_matches_enumeration(design, null, alternative, threshold, stops, approves):
    truths, ends = [null, alternative, "1/3", 0, 1], endings(N, stops)
    result = rs.evaluate(
        design, rs.Binary(null=null, alternative=alternative, better="either"), threshold, truths
    )
    approval, size = zip(*(approval_and_size(ends, approves, t) for t in truths), strict=True)
    assert result.approval == pytest.approx(approval, abs=1e-13)
    assert result.expected_n == pytest.approx(size, abs=1e-12)


@every_hypothesis
@pytest.mark.parametrize("threshold", ["1/4", 1, 2, 8])
def test_a_fixed_design_matches_enumeration(null, alternative, threshold):
    ratio = exact_ratio(null, alternative)
    assert_matches_enumeration(
        rs.Fixed(n=N), null, alternative, threshold,
        stops=lambda n, s: False, approves=lambda n, s: ratio(n, s) >= Fraction(threshold),
    )  # fmt: skip


@every_hypothesis
@pytest.mark.parametrize("options", TARGETS, ids=str)
@pytest.mark.parametrize("threshold", [2, 8])
def test_a_target_design_matches_enumeration(null, alternative, options, threshold):
    ratio = exact_ratio(null, alternative)

    def stops(n, s):
        looking = n in options.get("looks", range(N)) and n >= options.get("min_n", 1)
        futility, goal = Fraction(options.get("futility", 0)), options.get("stop_at", threshold)
        return looking and not futility < ratio(n, s) < goal

    assert_matches_enumeration(
        rs.Target(max_n=N, **options), null, alternative, threshold,
        stops, approves=lambda n, s: ratio(n, s) >= threshold,
    )  # fmt: skip


@every_hypothesis
@pytest.mark.parametrize("outcome", ["successes", "failures"])
def test_inverse_sampling_matches_enumeration(null, alternative, outcome):
    ratio = exact_ratio(null, alternative)
    assert_matches_enumeration(
        rs.Inverse(max_n=N, **{outcome: 3}), null, alternative, 2,
        stops=lambda n, s: (s if outcome == "successes" else n - s) == 3,
        approves=lambda n, s: ratio(n, s) >= 2,
    )  # fmt: skip


@pytest.mark.parametrize(("null", "alternative"), [("1/2", "3/4"), ("3/10", "1/10")])
@pytest.mark.parametrize("sides", [1, 2])
@pytest.mark.parametrize("p", ["1/16", "1/10"])  # four successes in four have p = 1/16 exactly
def test_peeking_at_p_values_matches_enumeration(null, alternative, sides, p):
    def significant(n, s):
        chances = [math.comb(n, k) * sequence_chance(null, n, k) for k in range(n + 1)]
        above, below = sum(chances[s:]), sum(chances[: s + 1])
        toward = above if Fraction(alternative) > Fraction(null) else below
        return (toward if sides == 1 else 2 * min(above, below)) <= Fraction(p)

    threshold = {"p": p, "sides": sides}
    assert_matches_enumeration(
        rs.Target(max_n=N), null, alternative, threshold, significant, significant
    )


@pytest.mark.parametrize("n", [3, 300, 30_000, 1_999_998])
def test_a_ratio_of_exactly_eight_is_approved_at_any_size(n):
    """With 3/7 against 6/7 the ratio is 2^(3s − 2n), which is 8 at s = 2n/3 + 1."""
    design, endpoint = rs.Fixed(n=n), rs.Binary(null="3/7", alternative="6/7")
    assert rs.evaluate(design, endpoint, 8).critical[0] == 2 * n // 3 + 1
    assert rs.evaluate(design, endpoint, 8.00001).critical[0] > 2 * n // 3 + 1


@pytest.mark.parametrize(("alternative", "n"), [(0.31, 100_000), (0.29, 100_000), (0.302, 10**6)])
def test_a_large_fixed_trial_has_binomial_tails(alternative, n):
    result = rs.evaluate(rs.Fixed(n=n), rs.Binary(null=0.3, alternative=alternative), 5)
    successes = stats.binom(n, [0.3, alternative])
    needed = result.critical[0]
    expected = successes.sf(needed - 1) if alternative > 0.3 else successes.cdf(needed)
    assert result.approval == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("design", "null", "alternative", "approval", "expected_n"),
    [
        (rs.Target(max_n=100), 0.5, 0.6,
         [0.020869446248839, 0.42894372938695], [99.2622365454507, 84.822444009635]),
        (rs.Target(max_n=200, looks=10), 0.5, 0.6,
         [0.0204841198732915, 0.712735199891112], [198.286019308764, 140.8072106751]),
        (rs.Target(max_n=150), 0.3, 0.15,
         [0.0465087992351492, 0.975633193686827], [145.178421146883, 48.7759641971655]),
    ],
)  # fmt: skip
def test_chances_agree_with_gsdesign(design, null, alternative, approval, expected_n):
    """Values from gsBinomialExact in gsDesign 3.9.0."""
    result = rs.evaluate(design, rs.Binary(null=null, alternative=alternative), 19)
    assert result.approval == pytest.approx(approval, abs=1e-12)
    assert result.expected_n == pytest.approx(expected_n, abs=1e-10)


def test_an_infinite_threshold_approves_nothing_and_never_stops_early():
    result = rs.evaluate(rs.Target(max_n=50), rs.Binary(null=0.5, alternative=0.9), math.inf, 1)
    assert (result.approval[0], result.expected_n[0]) == (0, 50)


@pytest.mark.parametrize("rate", [0, 0.1, 0.3, 0.45, 1])
def test_large_groups_are_enrolled_at_once_with_accurate_tails(rate):
    """Two sides at p = 1e-20 need both far tails, at the interim looks and at the last."""
    looks, endpoint = [300, 310, 700, 1200], rs.Binary(null=0.3, alternative=0.45, better="either")
    result = rs.evaluate(
        rs.Target(max_n=1200, looks=looks), endpoint, {"p": 1e-20, "sides": 2}, rate
    )
    mass, approving = np.ones(1), []
    for before, n in zip([0, *looks], looks, strict=False):
        count = np.arange(n + 1)
        mass = np.convolve(mass, stats.binom.pmf(count[: n - before + 1], n - before, rate))
        tail = np.minimum(stats.binom.cdf(count, n, 0.3), stats.binom.sf(count - 1, n, 0.3))
        approving.append(mass[tail <= 5e-21].sum())
        mass[tail <= 5e-21] = 0
    assert result.approving[0] == pytest.approx(approving, rel=1e-9, abs=1e-35)
    assert result.stopping.sum() == pytest.approx(1)
