"""Analyses off the schedule, the adjusted estimate and conditional power."""

import math

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy import integrate, stats
from trials.oracles import assert_share

import regsim as rs

NORMAL = rs.Normal(null=0, alternative=0.3, sd=1)
COIN = rs.Binary(null=0.5, alternative=0.7)
SURVIVAL = rs.Survival(alternative=0.72)
SPENDING = rs.Spending(alpha=0.025, spending="obrien-fleming")
PLANNED = rs.Target(max_n=400, looks=[200, 300, 400])


def at_z(z, n, threshold=SPENDING, design=PLANNED, **more):
    return rs.assess({"n": n, "mean": z / math.sqrt(n)}, NORMAL, design, threshold, **more)


def chance_of_crossing(sizes, cuts):
    correlation = np.sqrt(np.minimum.outer(sizes, sizes) / np.maximum.outer(sizes, sizes))
    return 1 - stats.multivariate_normal(cov=correlation, seed=1, abseps=1e-7).cdf(cuts)


@pytest.mark.parametrize(("n", "final", "cut"), [(440, False, 2.030714), (380, True, 2.004144)])
def test_a_last_analysis_spends_what_is_left(n, final, cut):
    earlier = rs.evaluate(PLANNED, NORMAL, SPENDING).critical[:2]
    assert chance_of_crossing([200, 300, n], [*earlier, cut]) == approx(0.025, abs=1e-6)
    below, above = (at_z(cut + step, n, final=final) for step in (-2e-6, 2e-6))
    assert (below.approved, above.approved) == (False, True)
    assert above.p_design == approx(0.025, abs=1e-6)
    assert above.adjusted.interval[0] == approx(0, abs=1e-6)


@pytest.mark.parametrize("rule", [SPENDING, rs.Shape(alpha=0.025, shape="pocock")])
@pytest.mark.parametrize(("n", "final"), [(150, False), (250, False), (250, True), (500, False)])
def test_the_looks_that_are_past_keep_their_cuts(rule, n, final):
    (judged,) = at_z(1, n, rule, final=final).judgements
    sizes = judged.boundary.n
    cuts = (judged.boundary.log_lr + 0.045 * sizes) / (0.3 * np.sqrt(sizes))
    planned = rs.evaluate(PLANNED, NORMAL, rule).critical
    assert cuts[sizes < n] == approx(planned[: (sizes < n).sum()])
    assert stats.norm.isf(judged.p_needed) == approx(cuts[sizes == n][0])
    assert chance_of_crossing(sizes, cuts) == approx(0.025, abs=2e-5)


def test_an_unplanned_look_spends_as_if_it_had_been_planned():
    cut = rs.evaluate(rs.Target(max_n=400, looks=[200, 250, 300]), NORMAL, SPENDING).critical[1]
    assert [at_z(cut + step, 250).approved for step in (-1e-6, 1e-6)] == [False, True]


def test_counts_that_overrun_spend_all_that_they_can():
    design = rs.Target(max_n=60, looks=2)
    first = int(rs.evaluate(design, COIN, SPENDING).critical[0])
    early = np.arange(first)
    for successes in range(57, 65):
        later = stats.binom.pmf(early, 30, 0.5) @ stats.binom.sf(successes - 1 - early, 70, 0.5)
        alpha = stats.binom.sf(first - 1, 30, 0.5) + later
        found = rs.assess({"n": 100, "successes": successes}, COIN, design, SPENDING)
        assert (found.approved, found.p_design) == (alpha <= 0.025, approx(alpha))


def test_the_adjusted_hazard_ratio():
    data = {"n": 200, "estimate": 0.6635693341451058, "se": 0.02**0.5}
    found = rs.assess(data, SURVIVAL, rs.Target(max_n=300, looks=3), SPENDING)
    # rpact 4.4.0, getFinalConfidenceInterval
    assert (found.adjusted.value, *found.adjusted.interval) == approx(
        (0.663846138, 0.503065582, 0.87624511), abs=1e-6
    )
    assert found.conditional_power is None


@pytest.mark.parametrize("z", [-1, 2.4, 30])
def test_the_adjusted_mean_after_a_look_with_futility(z):
    design = rs.Target(max_n=100, looks=2, futility=0.2)
    low, high = (math.log(0.2) + 0.045 * 50) / 0.3, 2.2 * 50**0.5
    adjusted = at_z(z, 100, {"z": 2.2}, design).adjusted

    def as_extreme(mean):
        step = stats.norm(50 * mean, 50**0.5)
        later = integrate.quad(lambda first: step.pdf(first) * step.sf(10 * z - first), low, high)
        return step.sf(high) + later[0]

    tails = [as_extreme(mean) for mean in (adjusted.value, *adjusted.interval)]
    assert tails == approx([0.5, 0.025, 0.975], abs=1e-7)


def test_a_stop_after_many_looks_agrees_with_simulated_trials():
    design, trials = rs.Target(max_n=1000), 20_000
    endpoint = NORMAL.but(alternative=0.1)
    found = rs.assess({"n": 500, "mean": 0.111}, endpoint, design, 20)
    means = 0.0, found.adjusted.value, *found.adjusted.interval
    for mean, expected in zip(means, (found.p_design, 0.5, 0.025, 0.975), strict=True):
        ends = rs.simulate(design, endpoint, 20, mean, trials)
        as_extreme = (ends.n < 500) | ((ends.n == 500) & (ends.log_lr >= found.log_lr))
        assert_share(np.asarray(as_extreme), expected)


@pytest.mark.parametrize(
    ("data", "endpoint"),
    [
        ({"n": 20, "successes": 17}, COIN),
        ({"n": 20, "successes": 20}, COIN),
        ({"n": 20, "successes": 0}, rs.Binary(null=0.5, alternative=0.2)),
        ({"n": 20, "mean": -1}, rs.Normal(null=0, alternative=-0.5, sd=1)),
        ({"n": [8, 12], "mean": [3, 0], "sd": [2, 1]}, {"better": "higher"}),
        ({"n": [10, 10], "successes": [1, 9]}, rs.Rates(null=0.7, alternative=0.3)),
    ],
)
def test_a_stop_at_the_first_look_needs_no_adjustment(data, endpoint):
    found = rs.assess(data, endpoint, rs.Target(max_n=40, looks=2), {"p": 0.01})
    assert found.adjusted.interval == approx(found.estimate.interval)
    assert found.adjusted.value == approx(found.estimate.value, abs=0.01)


@pytest.mark.parametrize("lower_is_better", [False, True])
def test_the_adjusted_rate(lower_is_better):
    endpoint = COIN.but(alternative=0.3) if lower_is_better else COIN
    data = {"n": 20, "successes": 4 if lower_is_better else 16}
    adjusted = rs.assess(data, endpoint, rs.Target(max_n=20, looks=2), {"p": 0.06}).adjusted
    rates = np.array([adjusted.value, *adjusted.interval])
    median, low, high = 1 - rates[[0, 2, 1]] if lower_is_better else rates

    def at_least(count, rate):  # 8 of the first 10 stop the trial
        first = np.arange(8)
        later = stats.binom.pmf(first, 10, rate) @ stats.binom.sf(count - 1 - first, 10, rate)
        return stats.binom.sf(7, 10, rate) + later

    assert (at_least(16, low), at_least(17, high)) == approx((0.025, 0.975))
    assert at_least(16, median) + at_least(17, median) == approx(1)


@pytest.mark.parametrize("n", [100, 130])
def test_conditional_power_counts_every_later_look(n):
    design, se = rs.Target(max_n=300, looks=3), 2 / n**0.5
    found = rs.assess({"n": n, "estimate": math.exp(-0.3), "se": se}, SURVIVAL, design, SPENDING)
    cuts = rs.evaluate(design, SURVIVAL, SPENDING).critical[1:] * np.sqrt([50, 75])
    to_come = np.array([50, 75]) - n / 4
    needed = (cuts - 0.3 * n / 4 + math.log(0.72) * to_come) / np.sqrt(to_come)
    assert found.conditional_power == approx(chance_of_crossing(to_come, needed), abs=1e-6)
    assert found.adjusted is None


@pytest.mark.parametrize(
    ("alternative", "to_come"),
    [(0.7, stats.binom(10, 0.7)), (rs.BetaPrior(a=2, b=1), stats.betabinom(10, 9, 4))],
)
def test_conditional_power_on_counts(alternative, to_come):
    endpoint = rs.Binary(null=0.5, alternative=alternative, better="higher")
    found = rs.assess({"n": 10, "successes": 7}, endpoint, rs.Fixed(n=20), {"p": 0.025})
    assert found.conditional_power == approx(to_come.sf(15 - 7 - 1))  # 15 of 20 win


def test_conditional_power_under_a_prior_is_predictive():
    endpoint = rs.Normal(null=0, alternative=rs.NormalPrior(mean=0.1, sd=0.2), sd=1)
    found = rs.assess({"n": 25, "mean": 0.3}, endpoint, rs.Fixed(n=100), {"z": 2}, better="higher")
    to_come = stats.norm(75 * 0.2, math.sqrt(75 + 75**2 / 50))  # the mean is now N(0.2, 1/50)
    assert found.conditional_power == approx(to_come.sf(20 - 7.5))


@pytest.mark.parametrize(
    ("data", "endpoint", "null"),
    [
        ({"n": [400, 400], "successes": [4, 90]}, rs.Rates(null=0.2, alternative=0.1), 1),
        ({"n": [400, 400], "mean": [-2, 0], "sd": [1, 2]}, {"better": "lower"}, 0),
    ],
)
def test_an_approximate_interval_excludes_the_null_as_the_design_does(data, endpoint, null):
    # However extreme the second look is, the first look's alpha is the least p_design.
    for first, excludes in ((0.024, True), (0.026, False)):
        found = rs.assess(data, endpoint, rs.Target(max_n=800, looks=2), {"p": [first, 0.001]})
        assert (found.adjusted.interval[1] < null) == excludes


@pytest.mark.parametrize("n", [300, 350, 400])
def test_data_past_a_look_at_which_every_trial_stops_get_no_design_figures(n):
    design = PLANNED.but(futility={"z": [5, 0]})
    (judged,) = at_z(3, n, design=design).judgements
    assert (judged.p_design, judged.adjusted, judged.conditional_power) == (None, None, None)
    assert "it would have stopped sooner" in str(at_z(3, n, design=design))
