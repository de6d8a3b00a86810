"""Real data against a spread of effects, by closed forms."""

import math

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013
from scipy import integrate, stats

import regsim as rs

NORMAL = {"kind": "normal", "null": 0, "sd": 1}
BELL = {"prior": "normal", "mean": 0.1, "sd": 0.3}


def scenario(endpoint, *effects, **drugs):
    return {
        "endpoint": endpoint,
        "drugs": {"effects": effects, **drugs},
        "stakes": {"loss_ratio": 2},
        "designs": {"fixed": {"n": 100}},
        "regulators": [{"policy": "naive"}],
        "sponsors": [{"kind": "selfish"}],
    }


def updated(mean, se):
    precision = 1 / 0.09 + 1 / se**2
    return stats.norm((0.1 / 0.09 + mean / se**2) / precision, precision**-0.5)


@pytest.mark.parametrize(("cases", "n"), [(6, 32), (8, 170), (0, 9)])
def test_a_vaccine(cases, n):
    endpoint = {"kind": "binary", "null": "7/17", "better": "lower"}
    drugs = scenario(endpoint, {"prior": "beta", "a": 0.700102, "b": 1})
    found = rs.assess({"n": n, "successes": cases}, scenario=drugs)
    after = stats.beta(0.700102 + cases, 1 + n - cases)
    assert found.posterior == approx(after.cdf(7 / 17), abs=1e-9)
    assert found.shrunken.value == approx(after.mean())
    assert found.shrunken.interval == approx(after.interval(0.95), abs=0.005 * after.std())


@pytest.mark.parametrize(("mean", "se"), [(0.25, 0.1), (-0.1, 0.1), (0.9, 0.001)])
def test_a_normal_spread(mean, se):
    drugs = scenario(NORMAL, BELL, worthwhile=0.2)
    found, after = (
        rs.assess({"n": 100, "estimate": mean, "se": se}, scenario=drugs),
        updated(mean, se),
    )
    assert found.posterior == approx(after.sf(0.2), abs=1e-9)
    assert found.shrunken.value == approx(after.mean())
    assert found.shrunken.interval == approx(after.interval(0.95), abs=0.005 * after.std())


@pytest.mark.parametrize("mean", np.arange(0.15, 0.35, 0.03))
def test_the_naive_verdict_is_the_bayes_rule_and_readers_use_plain_chances(mean):
    drugs = scenario(NORMAL, BELL, worthwhile=0.2, utility="proportional")
    found, after = rs.assess({"n": 100, "mean": mean}, scenario=drugs), updated(mean, 0.1)
    gain = integrate.quad(lambda effect: (effect - 0.2) * after.pdf(effect), 0.2, 2)[0]
    loss = 2 * (gain - (after.mean() - 0.2))
    assert math.exp(found.log_lr) == approx(found.break_even * gain / loss)
    assert found.approved == (gain > loss)
    assert found.posterior == approx(after.sf(0.2))
    assert found.judgements[0].convinced["bayesian"] == (after.sf(0.2) > 2 / 3)


def test_hazard_ratios_with_a_share_of_useless_drugs():
    spread = {"prior": "lognormal", "median": 0.8, "sd": 0.2}
    drugs = scenario({"kind": "survival"}, {"value": 1}, spread)
    found = rs.assess({"n": 100, "estimate": 0.7, "se": 0.2}, scenario=drugs)
    marginal = stats.norm.pdf(math.log(0.7), [0, math.log(0.8)], [0.2, 0.08**0.5])
    share, after = marginal[1] / marginal.sum(), stats.norm(math.log(0.56) / 2, 0.02**0.5)
    assert found.posterior == approx(share * after.cdf(0))
    assert found.shrunken.value == approx(math.exp(share * after.mean()))
    assert found.shrunken.interval[1] == 1


def test_a_series_pools_its_trials():
    trials = pd.DataFrame({"n": 100, "estimate": [0.3, 0.1], "se": 0.1})
    found = rs.assess(trials, scenario=scenario(NORMAL, BELL))
    assert found.posterior == approx(updated(0.2, 0.005**0.5).sf(0))


def test_conditional_power_is_that_of_a_drug_that_works():
    drugs = scenario(NORMAL, BELL, worthwhile=0.2, utility="proportional")
    found = rs.assess({"n": 25, "mean": 0.2}, threshold={"z": 2}, scenario=drugs)
    after = updated(0.2, 0.2)
    wins = integrate.quad(lambda x: after.pdf(x) * stats.norm.sf(15, 75 * x, 75**0.5), 0.2, 3)[0]
    assert found.conditional_power == approx(wins / after.sf(0.2))


def test_data_beyond_the_spread_have_no_shrunken_estimate():
    found = rs.assess({"n": 100, "mean": 25}, scenario=scenario(NORMAL, BELL))
    assert found.shrunken is None
    assert "units" in found.caveats[0]


def test_each_of_two_trials_is_judged_against_the_spread():
    trials = pd.DataFrame({"n": [90, 100], "estimate": [0.3, 0.25], "se": 0.1})
    twice = {"posterior": 0.99, "trials": 2}
    assert updated(0.25, 0.1).sf(0) > 0.99 > updated(0.2, 0.1).sf(0)
    for second, approved in ((0.25, True), (0.2, False)):
        trials.loc[1, "estimate"] = second
        found = rs.assess(trials, threshold=twice, scenario=scenario(NORMAL, BELL))
        assert found.approved is approved
