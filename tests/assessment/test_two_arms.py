"""Two arms on counts, in one trial and in a series, against sums over every table."""

import math
from itertools import product

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013
from scipy import special, stats

import regsim as rs

SPENDING = rs.Spending(alpha=0.025, spending="obrien-fleming")
UNEQUAL_ARMS = [(3, 50, 4, 500), (2, 40, 3, 410), (4, 60, 5, 590)]


def pooled(tables, alternative=0.03):
    trials = pd.DataFrame(tables, columns=["e1", "n1", "e0", "n0"])
    return rs.assess(trials, {"null": 0.01, "alternative": alternative}, counts=list(trials))


def sum_of_events(tables, odds_ratio):
    """The chance of each total among the treated, given every table's margins."""
    chances = np.ones(1)
    for e1, n1, e0, n0 in tables:
        each = stats.nchypergeom_fisher.pmf(
            np.arange(e1 + e0 + 1), n1 + n0, n1, e1 + e0, odds_ratio
        )
        chances = np.convolve(chances, each)
    return chances


@pytest.mark.parametrize(
    "tables",
    [
        UNEQUAL_ARMS,
        [(0, 50, 4, 50), (0, 30, 1, 40), (0, 9, 0, 9)],
        [(5, 50, 0, 50), (2, 30, 0, 40)],
        [(27, 295, 52, 307)],
        [(300, 1000, 150, 1100), (410, 900, 260, 1000), (7, 20, 9, 20)],  # p is near 1e-35
    ],
)
def test_a_series_has_the_exact_conditional_odds_ratio(tables):
    seen, estimate = sum(table[0] for table in tables), pooled(tables).estimate
    low, high = estimate.interval
    if 0 < estimate.value < math.inf:
        chances = sum_of_events(tables, estimate.value)
        assert chances @ np.arange(len(chances)) == approx(seen)
    if seen:
        assert sum_of_events(tables, low)[seen:].sum() == approx(0.025)
    if any(table[2] for table in tables):
        assert sum_of_events(tables, high)[: seen + 1].sum() == approx(0.025)
    null = sum_of_events(tables, 1)
    assert pooled(tables).p_nominal == approx(null[seen:].sum(), rel=1e-6, abs=0)
    assert pooled(tables, 0.005).p_nominal == approx(null[: seen + 1].sum(), rel=1e-6, abs=0)


def test_unequal_arms_pool_to_an_odds_ratio_near_their_own():
    estimate = pooled(UNEQUAL_ARMS).estimate
    # R 4.5, mantelhaen.test(exact = TRUE), which solves to about four digits
    assert (estimate.value, *estimate.interval) == approx((7.847, 2.872, 20.65), rel=5e-4)


def test_a_series_of_large_trials_agrees_with_woolf():
    tables = np.array([[300_000, 10**6, 310_000, 10**6], [52_000, 10**5, 160_000, 3 * 10**5]])
    cells = np.hstack([tables[:, ::2], tables[:, 1::2] - tables[:, ::2]])
    weights = 1 / (1 / cells).sum(axis=1)
    logs = -np.diff(special.logit(tables[:, ::2] / tables[:, 1::2]))[:, 0]
    woolf = stats.norm.interval(0.95, np.average(logs, weights=weights), weights.sum() ** -0.5)
    assert np.log(pooled(tables).estimate.interval) == approx(woolf, abs=2e-5)


@pytest.mark.parametrize("design", [None, rs.Fixed(n=200)])
def test_rare_events_are_judged_by_the_exact_test(design):
    data, endpoint = {"n": [100, 100], "successes": [0, 4]}, rs.Rates(null=0.05, alternative=0.01)
    found = rs.assess(data, endpoint, design, SPENDING)
    fisher = stats.fisher_exact([[0, 100], [4, 96]], "less").pvalue
    assert found.approved is False
    assert (found.judgements[0].p, found.judgements[0].p_needed) == approx((fisher, 0.025))
    assert found.p_design == (approx(fisher) if design else None)


def test_a_margin_has_farrington_and_mannings_test():
    endpoint = rs.Rates(control=0.8, null=0.7, alternative=0.8, test="score")
    found = rs.assess({"n": [200, 200], "successes": [162, 160]}, endpoint, None, {"p": 0.025})
    # The rates that are likeliest under the margin, by search.
    control = np.linspace(0.7, 0.99, 290_001)
    likelihood = stats.binom.logpmf(162, 200, control - 0.1) + stats.binom.logpmf(160, 200, control)
    rates = control[likelihood.argmax()] - np.array([0.1, 0])
    z = 0.11 / math.sqrt((rates * (1 - rates)).sum() / 200)
    assert (found.p_nominal, found.approved) == (approx(stats.norm.sf(z), rel=1e-4), True)


@pytest.mark.parametrize("threshold", [5, SPENDING, {"p": 0.2, "sides": 2}])
@pytest.mark.parametrize("test", ["exact", "score"])
def test_assess_approves_the_tables_that_evaluate_counts(threshold, test):
    endpoint = rs.Rates(null=0.6, alternative=0.2, allocation_ratio=2, test=test)
    design, power = rs.Fixed(n=12), 0
    for treated, control in product(range(9), range(5)):
        data = {"n": [8, 4], "successes": [treated, control]}
        chance = stats.binom.pmf(treated, 8, 0.2) * stats.binom.pmf(control, 4, 0.6)
        power += chance * rs.assess(data, endpoint, design, threshold).approved
    assert power == approx(rs.evaluate(design, endpoint, threshold).approval[1])
    assert power > 0.05


def fisher(treated, control, size):
    return stats.hypergeom.sf(treated - 1, 2 * size, size, treated + control)


TWO_LOOKS = rs.Rates(null=0.05, alternative=0.5), rs.Target(max_n=32, looks=2), {"p": 0.03}


def test_p_design_does_not_rest_on_a_control_rate_that_the_data_belie():
    first, second = np.ix_(range(9), range(9)), np.ix_(range(17), range(17))
    stops, extreme = fisher(*first, 8) <= 0.03, fisher(*second, 16) <= fisher(12, 5, 16) * 1.000001

    def p_value(rate):
        step = np.outer(*[stats.binom.pmf(range(9), 8, rate)] * 2)
        later = sum(
            step[t, c] * (step * extreme[t : t + 9, c : c + 9]).sum()
            for t, c in np.argwhere(~stops)
        )
        one_look = np.outer(*[stats.binom.pmf(range(17), 16, rate)] * 2)[extreme].sum()
        return fisher(12, 5, 16) + step[stops].sum() + later - one_look

    found = rs.assess({"n": [16, 16], "successes": [12, 5]}, *TWO_LOOKS)
    assert found.p_design == approx(p_value(17.5 / 33))
    assert found.p_design > 1.2 * p_value(0.05) > found.p_nominal


def test_conditional_power_counts_every_table_to_come():
    treated, control = np.ix_(range(9), range(9))
    chances = stats.binom.pmf(treated, 8, 0.5) * stats.binom.pmf(control, 8, 0.05)
    wins = fisher(3 + treated, 1 + control, 16) <= 0.03
    found = rs.assess({"n": [8, 8], "successes": [3, 1]}, *TWO_LOOKS)
    assert found.conditional_power == approx(chances[wins].sum())


def test_the_odds_ratio_of_any_table_is_scipys():
    generator = np.random.default_rng(1)
    for _ in range(25):
        n = generator.integers(1, 10 ** generator.integers(1, 5), 2)
        events = generator.binomial(n, generator.beta(0.7, 0.7, 2))
        found = rs.assess({"n": n, "successes": events}, {"null": 0.1, "alternative": 0.2}).estimate
        expected = stats.contingency.odds_ratio(np.transpose([events, n - events]))
        assert found.interval == approx(expected.confidence_interval(), rel=1e-5)
        assert found.value == approx(expected.statistic, rel=1e-5, nan_ok=True)


@pytest.mark.parametrize("treated", [20, 22, 24, 26, 28, 30])
def test_the_mark_for_a_test_agrees_with_its_verdict(treated):
    data = {"n": [100, 100], "successes": [treated, 40]}  # the controls are far from the plan
    found = rs.assess(data, rs.Rates(null=0.1, alternative=0.05), None, {"p": 0.025})
    (needed,) = found.judgements[0].boundary.log_lr
    p = stats.fisher_exact([[treated, 100 - treated], [40, 60]], "less").pvalue
    assert found.approved == (found.log_lr >= needed - 1e-9) == (p <= 0.025)
