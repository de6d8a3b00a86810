"""Estimates as journals print them."""

import math

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013
from scipy import stats

import regsim as rs

ABSTRACT = {"n": 670, "estimate": 0.70, "interval": [0.60, 0.82]}
SE = math.log(0.82 / 0.60) / (2 * stats.norm.isf(0.025))
TRIALS = pd.DataFrame({"n": [100, 300, 250], "estimate": [0.6, 0.9, 0.75], "se": [0.2, 0.12, 0.15]})


def log_ratio(value, se, null, alternative):
    return stats.norm.logpdf(value, alternative, se) - stats.norm.logpdf(value, null, se)


@pytest.mark.parametrize("data", [ABSTRACT, {"n": 670, "estimate": 0.70, "se": SE}])
@pytest.mark.parametrize(
    ("endpoint", "null", "alternative"),
    [
        (rs.Survival(alternative=0.75), 1, 0.75),
        ({"null": 1, "alternative": 0.75}, 1, 0.75),
        ({"null": 1.3, "alternative": 1}, 1.3, 1),
        ({"null": 0.2, "alternative": 0.1}, 1, 4 / 9),
    ],
)
def test_a_ratio(data, endpoint, null, alternative):
    found = rs.assess(data, endpoint, threshold={"p": 0.025})
    assert found.log_lr == approx(log_ratio(math.log(0.7), SE, *np.log([null, alternative])))
    assert found.p_nominal == approx(stats.norm.cdf(math.log(0.7 / null) / SE), rel=1e-9, abs=0)
    assert found.estimate.interval == approx((0.60, 0.82), abs=0.003)
    assert (found.approved, found.better) == (True, "lower")


@pytest.mark.parametrize("sd", [{}, {"sd": 10}])
def test_a_difference_and_its_alternative_share_their_units(sd):
    found = rs.assess({"n": 200, "estimate": 2.1, "se": 0.9}, {"null": 0, "alternative": 3} | sd)
    assert found.log_lr == approx(log_ratio(2.1, 0.9, 0, 3))


def test_a_difference_gives_what_its_arms_would():
    arms = rs.assess({"n": [9, 9], "mean": [1, 0], "sd": [2, 2]})
    found = rs.assess({"n": 18, "estimate": 1, "interval": arms.estimate.interval})
    assert (found.log_lr, found.p_nominal) == approx((arms.log_lr, arms.p_nominal))


def test_a_ratio_with_no_alternative_is_only_tested():
    found = rs.assess(ABSTRACT)
    assert (found.null, found.log_lr, found.posterior, found.better) == (1, None, None, None)
    assert found.p_nominal == approx(2 * stats.norm.cdf(math.log(0.7) / SE))
    verdicts = [rs.assess(ABSTRACT, threshold=t, better="lower").approved for t in ({"p": 0.01}, 8)]
    assert verdicts == [True, None]


@pytest.mark.parametrize("form", ["se", "ends", "pairs", "file"])
def test_a_series_of_estimates(form, tmp_path):
    logs, se = np.log(TRIALS.estimate), TRIALS.se
    low, high = np.exp(stats.norm.interval(0.95, logs, se))
    data, layout = TRIALS, {}
    if form == "pairs":
        data = TRIALS.drop(columns="se").assign(interval=list(zip(low, high, strict=True)))
    elif form != "se":
        data = TRIALS.drop(columns="se").assign(low=low, high=high, study=list("ABC"))
    if form == "file":
        data.to_csv(tmp_path / "trials.csv")
        data, layout = tmp_path / "trials.csv", {"estimates": ["estimate", "low", "high", "n"]}
    found = rs.assess(data, rs.Survival(alternative=0.75), threshold=20, **layout)
    capital = log_ratio(logs, se, 0, math.log(0.75)).cumsum()
    assert found.series.log_capital == approx(capital)
    assert found.estimate.value == approx(math.exp(np.average(logs, weights=se**-2)))
    assert found.approved == (capital[-1] >= math.log(20))


def test_a_prior_is_shared_by_the_trials_of_a_series():
    endpoint = {"null": 0, "alternative": rs.NormalPrior(mean=0.5, sd=0.3)}
    errors = np.diag(TRIALS.se**2)
    shared = stats.multivariate_normal.logpdf(TRIALS.estimate, [0.5] * 3, errors + 0.09)
    null = stats.multivariate_normal.logpdf(TRIALS.estimate, [0] * 3, errors)
    assert rs.assess(TRIALS, endpoint).log_lr == approx(shared - null)


@pytest.mark.parametrize(
    ("changes", "endpoint", "message"),
    [
        ({"interval": [0.60, 0.92]}, {"null": 1}, "interval: .* lopsided .* typo"),
        ({"interval": [0.40, 1.00]}, {"null": 1}, "lopsided .* would suit a difference"),
        ({"interval": [0.35, 1.40]}, {"null": 0}, "lopsided .* would suit a ratio"),
        ({"interval": [0.82, 0.60]}, {"null": 1}, "interval: it should run from below"),
        ({"interval": [0.6]}, {"null": 1}, "interval: give its two ends"),
        ({"estimate": -0.3, "interval": [-0.5, -0.1]}, rs.Survival(alternative=0.7), "not its log"),
        ({"estimate": 0.95, "interval": [0.90, 1.00]}, None, "--null 1 for a ratio"),
        ({"se": 0.1}, None, "either se or interval"),
        ({"se": 0, "interval": None}, {"null": 1}, "data.se"),
        ({"se": 1e-300, "interval": None}, {"null": 1}, "too small"),
        ({}, rs.Binary(null=0.5, alternative=0.7), "takes successes"),
    ],
)
def test_bad_estimates_are_refused(changes, endpoint, message):
    with pytest.raises(rs.InputError, match=message):
        rs.assess(ABSTRACT | changes, endpoint)


@pytest.mark.parametrize(
    ("row", "message"),
    [([650, 0.79, 0.08], "row 3 pools the rows above"), ([90, 0.8, -1], "row 3: se")],
)
def test_a_bad_row_of_a_series_is_named(row, message):
    trials = pd.concat([TRIALS, pd.DataFrame([row], columns=TRIALS.columns)], ignore_index=True)
    with pytest.raises(rs.InputError, match=message):
        rs.assess(trials, {"null": 1, "alternative": 0.75})


def test_rounding_does_not_make_an_interval_lopsided():
    generator = np.random.default_rng(1)
    for log, se in zip(
        generator.normal(-0.3, 1, 200), generator.uniform(0.05, 0.6, 200), strict=True
    ):
        low, estimate, high = np.exp(log + np.array([-1.96, 0, 1.96]) * se).round(2)
        found = rs.assess({"n": 500, "estimate": estimate, "interval": [low, high]}, {"null": 1})
        assert found.estimate.interval == (low, high)
