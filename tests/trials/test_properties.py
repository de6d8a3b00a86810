"""Laws that hold for every trial, tried on generated ones."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import regsim as rs

quick = settings(derandomize=True, deadline=None, database=None, max_examples=60)

rates = st.integers(1, 19).map(lambda twentieths: twentieths / 20)
rate_pairs = st.lists(rates, min_size=2, max_size=2, unique=True)
effects = st.floats(0.05, 1.5) | st.floats(-1.5, -0.05)
spreads = st.floats(0.1, 5)
ratios = st.floats(1.01, 200)

binary_points = rate_pairs.map(lambda pair: rs.Binary(null=pair[0], alternative=pair[1]))
normal_points = st.builds(
    rs.Normal, null=st.just(0), alternative=effects, sd=spreads, arms=st.sampled_from([1, 2])
)
beta_priors = st.builds(rs.BetaPrior, a=spreads, b=spreads)
normal_priors = st.builds(rs.NormalPrior, mean=effects, sd=spreads, positive=st.booleans())
cauchy_priors = st.builds(rs.CauchyPrior, scale=spreads, positive=st.booleans())
endpoints = (
    binary_points
    | normal_points
    | st.builds(rs.Binary, null=rates, alternative=beta_priors)
    | st.builds(rs.Normal, null=st.just(0), alternative=normal_priors | cauchy_priors, sd=spreads)
)
designs = st.builds(rs.Fixed, n=st.integers(2, 200)) | st.builds(
    rs.Target,
    max_n=st.integers(10, 40),
    looks=st.none() | st.integers(1, 10),
    min_n=st.integers(1, 10),
    futility=st.none() | st.floats(0.05, 0.9),
)


@quick
@given(designs, endpoints, ratios)
def test_no_stopping_rule_misleads_more_often_than_one_in_the_threshold(design, endpoint, ratio):
    """The universal bound, sharpened: α ≤ power / threshold."""
    alpha, power = rs.evaluate(design, endpoint, ratio).approval
    assert alpha <= power / ratio + 1e-11


@quick
@given(designs, endpoints, ratios, ratios)
def test_a_higher_threshold_lowers_approval_and_lengthens_trials(design, endpoint, ratio, factor):
    lenient, strict = (rs.evaluate(design, endpoint, r) for r in (ratio, ratio * factor))
    assert np.all(strict.approval <= lenient.approval + 1e-9)
    assert np.all(strict.expected_n >= lenient.expected_n - 1e-7)


@quick
@given(designs, endpoints, ratios)
def test_every_trial_stops_exactly_once(design, endpoint, ratio):
    result = rs.evaluate(design, endpoint, ratio)
    assert result.stopping.sum(axis=1) == pytest.approx(1, abs=1e-9)


@quick
@given(st.integers(2, 80), binary_points | normal_points, ratios)
def test_looking_after_every_patient_can_only_raise_approval(n, endpoint, ratio):
    fixed, target = (rs.evaluate(d, endpoint, ratio) for d in (rs.Fixed(n=n), rs.Target(max_n=n)))
    assert np.all(target.approval >= fixed.approval - 1e-11)


@quick
@given(designs, rate_pairs, ratios)
def test_calling_failures_successes_changes_nothing(design, pair, ratio):
    null, alternative = pair
    plain = rs.evaluate(design, rs.Binary(null=null, alternative=alternative), ratio)
    mirrored = rs.evaluate(design, rs.Binary(null=1 - null, alternative=1 - alternative), ratio)
    assert mirrored.approval == pytest.approx(plain.approval, abs=1e-12)
    assert mirrored.critical == pytest.approx(plain.looks - plain.critical)


@quick
@given(designs, effects, spreads, st.floats(-100, 100), st.sampled_from([-40, -1, 0.01]), ratios)
def test_the_unit_of_measurement_changes_nothing(design, mean, spread, origin, unit, ratio):
    def approval(origin, unit):
        prior = rs.NormalPrior(mean=origin + unit * mean, sd=abs(unit) * spread)
        endpoint = rs.Normal(null=origin, alternative=prior, sd=abs(unit), better="either")
        return rs.evaluate(design, endpoint, ratio).approval

    assert approval(origin, unit) == pytest.approx(approval(0, 1), abs=1e-9)
