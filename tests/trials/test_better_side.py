"""Evidence may be two-sided; approval never is."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

import regsim as rs

TWO_SIDED = rs.PValue(p=0.05, sides=2)


@pytest.mark.parametrize(
    ("endpoint", "better"),
    [
        (rs.Binary(null=0.5, alternative=0.3), "lower"),
        (rs.Binary(null=0.9, alternative=rs.BetaPrior(a=1, b=1)), "higher"),
        (rs.Normal(null=0, alternative=rs.NormalPrior(mean=-1, sd=1), sd=1), "higher"),
        (rs.Survival(), "lower"),
        (rs.Survival(alternative=1.2), "higher"),
    ],
)
def test_the_default_side_is_stated_and_never_guessed_from_a_prior(endpoint, better):
    assert endpoint.better == endpoint.model_dump()["better"] == better


def test_a_default_side_follows_a_changed_alternative_and_a_given_one_is_checked():
    endpoint = rs.Binary(null=0.5, alternative=0.3)
    assert endpoint.but(alternative=0.7).better == "higher"
    with pytest.raises(rs.InputError, match='better is "higher", but the alternative'):
        endpoint.but(better="higher")


@pytest.mark.parametrize("sign", [1, -1])
def test_a_two_sided_rule_approves_one_tail(sign):
    endpoint = rs.Normal(null=0, alternative=sign * 0.4, sd=1, arms=2)
    effects = sign * np.array([0, -0.4, 0.4])
    found = rs.evaluate(rs.Fixed(n=200), endpoint, TWO_SIDED, effects).approval
    assert found == pytest.approx(stats.norm.sf(stats.norm.isf(0.025) - sign * effects * 50**0.5))


def test_a_trial_still_stops_on_harm():
    design, endpoint = rs.Target(max_n=200, looks=4), rs.Normal(null=0, alternative=0.3, sd=1)
    benefit, either = (
        rs.evaluate(design, endpoint.but(better=better), TWO_SIDED, -0.3)
        for better in ("higher", "either")
    )
    assert benefit.stopping == pytest.approx(either.stopping)
    assert benefit.approval[0] < 1e-4 < 0.98 < either.approval[0]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    prior=st.builds(rs.NormalPrior, mean=st.floats(-1, 1), sd=st.floats(0.05, 1))
    | st.builds(rs.BetaPrior, a=st.floats(0.5, 5), b=st.floats(0.5, 5)),
    better=st.sampled_from(["higher", "lower"]),
    ratio=st.floats(0.05, 30),
)
def test_no_two_sided_factor_approves_an_estimate_on_the_wrong_side(prior, better, ratio):
    if isinstance(prior, rs.BetaPrior):
        endpoint = rs.Binary(null=0.4, alternative=prior, better=better)
    else:
        endpoint = rs.Normal(null=0, alternative=prior, sd=1, better=better)
    trials = rs.simulate(rs.Target(max_n=40, looks=4), endpoint, ratio, trials=300)
    assert np.all(endpoint.distance(trials.estimate[trials.approved], endpoint.null) > 0)


@pytest.mark.parametrize(("better", "ends"), [("higher", (0.4, 1)), ("lower", (0, 0.4))])
def test_a_positive_beta_prior_keeps_the_better_side(better, ends):
    prior, n = stats.beta(0.7, 2), 30
    endpoint = rs.Binary(
        null=0.4, alternative=rs.BetaPrior(a=0.7, b=2, positive=True), better=better
    )

    def chance(successes):
        area = integrate.quad(lambda p: stats.binom.pmf(successes, n, p) * prior.pdf(p), *ends)
        return area[0] / np.diff(prior.cdf(ends))[0]

    counts = np.arange(n + 1)
    chances, nulls = np.array([chance(k) for k in counts]), stats.binom.pmf(counts, n, 0.4)
    wins = chances / nulls >= 5
    found = rs.evaluate(rs.Fixed(n=n), endpoint, 5).approval
    assert found == pytest.approx([nulls[wins].sum(), chances[wins].sum()], abs=1e-7)


@pytest.mark.parametrize("sd", [1, "unknown"])
def test_a_positive_prior_where_lower_is_better_is_the_mirror_image(sd):
    higher, lower = (
        rs.Normal(
            null=0, alternative=rs.NormalPrior(mean=mean, sd=0.3, positive=True), sd=sd, better=side
        )
        for mean, side in ((0.2, "higher"), (-0.2, "lower"))
    )
    expected = rs.evaluate(rs.Fixed(n=40), higher, 6).approval
    assert rs.evaluate(rs.Fixed(n=40), lower, 6).approval == pytest.approx(expected, abs=1e-10)
