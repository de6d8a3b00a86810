"""Unknown sd: the sampler draws sums of squares, and must behave as if it drew patients."""

import math

import numpy as np
import pytest
from scipy import stats
from trials.oracles import assert_share, assert_within_four_se, patient_level_t

import regsim as rs

TRIALS = 50_000


@pytest.mark.parametrize(("arms", "n"), [(1, 2), (1, 20), (2, 3), (2, 41)])
def test_one_look_has_the_power_of_the_noncentral_t(arms, n):
    endpoint = rs.Normal(null=0, alternative=-0.6, sd="unknown", arms=arms, better="either")
    result = rs.evaluate(rs.Fixed(n=n), endpoint, rs.PValue(p=0.05, sides=2))
    df, shift = n - arms, 0.6 / math.sqrt(1 / n if arms == 1 else 1 / (n // 2) + 1 / (n - n // 2))
    needed = stats.t.isf(0.025, df)
    power = stats.nct.sf(needed, df, shift) + stats.nct.cdf(-needed, df, shift)
    assert result.critical[0] == pytest.approx(needed)
    assert result.approval == pytest.approx([0.05, power], abs=1e-10)
    assert result.trials is None


@pytest.mark.parametrize("shift", [-1e7, -60, 5, 45, 50, 1e4, 1e7])
def test_three_patients_have_the_closed_form_power_for_any_effect(shift):
    """On two degrees of freedom the noncentral t distribution is elementary."""
    needed = 1.3 * abs(shift)
    threshold = rs.PValue(p=2 * stats.t.sf(needed, 2), sides=2)
    endpoint = rs.Normal(null=0, alternative=0.5, sd="unknown", better="either")
    power = rs.evaluate(rs.Fixed(n=3), endpoint, threshold, shift / math.sqrt(3)).approval[0]
    spread = needed**2 + 2
    expected = 1 - needed / math.sqrt(spread) * math.exp(-(shift**2) / spread)
    assert power == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize(
    ("arms", "looks"),
    [(1, [2, 3, 4, 5, 6, 7]), (1, [3, 5, 12, 30]), (2, [3, 4, 5, 6, 7, 8]), (2, [4, 7, 9, 30])],
    ids=str,
)
@pytest.mark.parametrize("effect", [0, 0.7])
def test_sampled_t_tests_stop_where_trials_of_single_patients_do(arms, looks, effect):
    t = patient_level_t(np.random.default_rng(1), TRIALS, looks, effect, arms)
    crossed = np.abs(t) >= stats.t.isf(0.1, np.array(looks) - arms)
    first = crossed & (crossed.cumsum(axis=1) == 1)

    endpoint = rs.Normal(null=0, alternative=0.5, sd="unknown", arms=arms, better="either")
    design, threshold = rs.Target(max_n=looks[-1], looks=looks), rs.PValue(p=0.2, sides=2)
    sampled = rs.evaluate(design, endpoint, threshold, effect, trials=TRIALS).approving[0]
    se = np.sqrt(2 * sampled * (1 - sampled) / TRIALS)
    assert_within_four_se(sampled, first.mean(axis=0), se)


@pytest.mark.parametrize("arms", [1, 2])
def test_the_last_of_many_looks_still_has_the_noncentral_t_distribution(arms):
    endpoint = rs.Normal(null=0, alternative=0.5, sd="unknown", arms=arms)
    trials = rs.simulate(rs.Target(max_n=12), endpoint, math.inf, trials=TRIALS)
    root = math.sqrt(12 if arms == 1 else 3)
    for chance in (0.01, 0.2, 0.5, 0.8, 0.99):
        assert_share(trials.estimate * root < stats.nct.ppf(chance, 12 - arms, 0.5 * root), chance)


def test_standard_errors_match_the_spread_over_seeds():
    design = rs.Target(max_n=30, looks=3)
    endpoint = rs.Normal(null=0, alternative=0.5, sd="unknown")
    runs = [
        rs.evaluate(design, endpoint, rs.PValue(p=0.025), 0.5, trials=500, seed=seed)
        for seed in range(400)
    ]
    for name in ("approval", "expected_n"):
        spread = np.std([getattr(run, name) for run in runs], ddof=1)
        claimed = np.mean([getattr(run, f"{name}_se") for run in runs])
        assert_within_four_se(spread, claimed, claimed / math.sqrt(2 * 399))


def test_a_spending_boundary_tests_t_at_the_normal_levels_and_says_so():
    design, threshold = rs.Target(max_n=40, looks=4), rs.Spending(alpha=0.025, spending="pocock")
    z, t = (
        rs.evaluate(design, rs.Normal(null=0, alternative=0.5, sd=sd), threshold, trials=100)
        for sd in (1, "unknown")
    )
    assert stats.t.sf(t.critical, t.looks - 1) == pytest.approx(stats.norm.sf(z.critical))
    assert "approximate" in t.caveats[0]
    assert not z.caveats


def test_the_sequential_design_of_the_bfda_manual_is_reproduced():
    """Its 1,000 runs gave 83.8% at the upper bound, and 60 per group on average."""
    prior = rs.CauchyPrior(scale=0.707, positive=True)
    endpoint = rs.Normal(null=0, alternative=prior, sd="unknown", arms=2)
    design = rs.Target(max_n=200, looks=10, min_n=40, futility=0.1)
    trials = rs.simulate(design, endpoint, 10, truth=0.5, trials=TRIALS)
    per_group = trials.n / 2
    assert trials.approved.mean() == pytest.approx(0.838, abs=0.03)
    assert_within_four_se(per_group.mean(), 60, per_group.std() / math.sqrt(1000))
