"""The backward pass that serves every constant ratio, against the forward recursion."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import regsim as rs
from regsim.trials.evaluation import by_shortcut
from regsim.trials.trial import Trial


def shortcut(design, endpoint, threshold, truths, wins=1):
    trial = Trial(endpoint, design)
    found = by_shortcut(trial, truths, [trial.boundary(trial.region(threshold))], wins)
    return found and [each[0] for each in found]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    alternative=st.sampled_from([-0.4, 0.02, 0.3, 3.0]),
    arms=st.sampled_from([1, 2]),
    gaps=st.lists(st.integers(1, 9), min_size=55, max_size=80),
    first=st.integers(1, 200),
    log_ratio=st.floats(-3, 8) | st.floats(-600, 600),
    wins=st.integers(1, 2),
)
def test_it_agrees_with_the_forward_recursion(alternative, arms, gaps, first, log_ratio, wins):
    looks = (first + np.cumsum(gaps)).tolist()
    design = rs.Target(max_n=looks[-1], looks=looks)
    endpoint = rs.Normal(null=0, alternative=alternative, sd=1, arms=arms)
    truths = [-alternative, 0.0, alternative / 2, alternative]
    threshold = {"ratio": math.exp(log_ratio), "trials": wins}
    forward = rs.evaluate(design, endpoint, threshold, truths)
    approval, size, trials = shortcut(design, endpoint, math.exp(log_ratio), truths, wins)
    assert approval == pytest.approx(forward.approval, abs=1e-10)
    assert size == pytest.approx(forward.expected_n, rel=1e-9)
    assert trials == pytest.approx(forward.expected_trials, abs=1e-10)


def test_false_approvals_tend_to_siegmunds_corrected_bound():
    """With no end to the trial, they are exp(-0.5826·effect)/ratio, to third order."""
    endpoint = rs.Normal(null=0, alternative=0.3, sd=1)
    approval, _, _ = shortcut(rs.Target(max_n=2000), endpoint, 20.0, [0.0])
    assert approval[0] == pytest.approx(math.exp(-0.5826 * 0.3) / 20, rel=1e-3)


def test_a_ban_runs_to_the_end():
    endpoint = rs.Normal(null=0, alternative=0.3, sd=1)
    approval, size, _ = shortcut(rs.Target(max_n=60), endpoint, math.inf, [0.3])
    assert (approval[0], size[0]) == (0, 60)


@pytest.mark.parametrize(
    ("alternative", "futility", "threshold"),
    [
        (0.3, 0.1, 8.0),
        (0.3, None, rs.PValue(p=0.01)),
        (0.3, None, rs.PValue(p=0.01, sides=2)),
        (rs.CauchyPrior(scale=0.5), None, 8.0),
        (rs.NormalPrior(mean=0.2, sd=0.3, positive=True), 0.2, 8.0),
    ],
)
def test_other_boundaries_take_one_forward_pass_for_all_truths(alternative, futility, threshold):
    design = rs.Target(max_n=60, futility=futility)
    endpoint = rs.Normal(null=0, alternative=alternative, sd=1)
    truths = [0.0, alternative, -0.2]
    forward = rs.evaluate(design, endpoint, threshold, truths)
    approval, size, _ = shortcut(design, endpoint, threshold, truths)
    assert approval == pytest.approx(forward.approval, abs=1e-10)
    assert size == pytest.approx(forward.expected_n, rel=1e-9)
