"""Thresholds look by look, on each scale, and for several trials."""

import numpy as np
import pytest
from scipy import integrate, stats
from trials.oracles import assert_share, assert_within_four_se

import regsim as rs

NORMAL, THREE_LOOKS = rs.Normal(null=0, alternative=0.3, sd=1), rs.Target(max_n=90, looks=3)


def test_every_scale_states_the_same_boundary():
    z, n = np.array([np.inf, 2.5, 2.0]), np.array([30, 60, 90])
    p = np.where(np.isinf(z), np.inf, stats.norm.sf(z))
    ratio = np.exp(0.3 * z * np.sqrt(n) - 0.045 * n)
    for threshold in ({"z": z}, {"p": p}, {"ratio": ratio}):
        result = rs.evaluate(THREE_LOOKS, NORMAL, threshold)
        assert result.critical == pytest.approx(z)
        assert not result.stopping[:, 0].any()


@pytest.mark.parametrize(("alternative", "successes"), [(0.7, [17, 26]), (0.3, [3, 14])])
def test_successes_are_counted_toward_the_better_side(alternative, successes):
    design, endpoint = rs.Target(max_n=40, looks=2), rs.Binary(null=0.5, alternative=alternative)
    first = np.arange(17)
    expected = stats.binom.sf(16, 20, 0.5)
    expected += stats.binom.pmf(first, 20, 0.5) @ stats.binom.sf(25 - first, 20, 0.5)
    result = rs.evaluate(design, endpoint, {"successes": successes})
    assert result.approval[0] == pytest.approx(expected)
    assert result.critical.tolist() == successes


def test_z_on_counts_is_the_score_statistic_and_a_tie_wins():
    endpoint = rs.Binary(null=0.5, alternative=0.6, better="either")
    found = rs.evaluate(rs.Fixed(n=100), endpoint, {"z": 2, "sides": 2}).approval[0]
    assert found == pytest.approx(2 * stats.binom.cdf(40, 100, 0.5))


@pytest.mark.parametrize(
    ("threshold", "message"),
    [
        ({"z": [3, 2]}, "z: needs one entry for each size .*: 3, at n = 30, 60, 90; found 2"),
        ({"successes": 5}, "needs a binary endpoint"),
        ({"posterior": 0.9}, "posterior: needs a scenario"),
        ({"p": [0.1, 2, 0.1]}, "threshold.p"),
        ({"ratio": []}, "cannot be empty"),
    ],
)
def test_a_threshold_that_does_not_fit_is_refused(threshold, message):
    with pytest.raises(rs.InputError, match=message):
        rs.evaluate(THREE_LOOKS, NORMAL, threshold)


def test_two_trials_share_their_drugs_effect():
    endpoint = NORMAL.but(alternative=rs.NormalPrior(mean=0.2, sd=0.2))
    trial = rs.Fixed(n=100), endpoint, {"p": 0.025, "trials": 2}

    def mean_power(power):
        def weighted(x):
            return stats.norm.pdf(x, 2, 2) * stats.norm.sf(stats.norm.isf(0.025) - x) ** power

        return integrate.quad(weighted, -15, 20)[0]

    exact, sampled = rs.evaluate(*trial), rs.simulate(*trial)
    assert exact.approval == pytest.approx([0.025**2, mean_power(2)])
    assert exact.expected_n == pytest.approx([102.5, 100 + 100 * mean_power(1)])
    assert_share(sampled.approved, exact.approval[1])
    assert_within_four_se(sampled.n.mean(), exact.expected_n[1], stats.sem(sampled.n))
