"""Which side is better: harm is never approved, and convinces nobody."""

import pandas as pd
import pytest
from pytest import approx  # noqa: PT013
from scipy import integrate, stats

import regsim as rs
from regsim.views.assessments import assessment_view

VACCINE = {"null": "7/17", "alternative": {"prior": "beta", "a": 0.700102, "b": 1}}
FALL = {"n": [100, 100], "mean": [-5, 0], "sd": [10, 10]}
TWO_SIDED = [
    19,
    {"p": 0.05, "sides": 2},
    {"z": 2, "sides": 2},
    {"alpha": 0.05, "sides": 2, "shape": "pocock"},
]


@pytest.mark.parametrize("null", ["7/17", 0.4118])  # either side of the prior's mean
@pytest.mark.parametrize(("cases", "approved"), [(8, True), (162, False)])
def test_a_vaccine(null, cases, approved):
    data, endpoint = {"n": 170, "successes": cases}, VACCINE | {"null": null}
    found = rs.assess(data, endpoint, threshold={"p": 0.025}, better="lower")
    assert (found.approved, found.harm) == (approved, not approved)
    decided = stats.binom.cdf(cases, 170, found.endpoint.null)
    assert (found.sides, found.p_nominal, found.judgements[0].p) == approx((1, decided, decided))
    assert rs.assess(data, endpoint, threshold={"p": 0.025}).approved is None


@pytest.mark.parametrize("threshold", TWO_SIDED)
def test_the_same_evidence_is_approved_only_on_the_better_side(threshold):
    found = {
        side: rs.assess(FALL, None, rs.Fixed(n=200), threshold, better=side)
        for side in ("higher", "lower", "either", None)
    }
    assert [each.approved for each in found.values()] == [False, True, True, None]
    views = [set(each.judgements[0].convinced.values()) for each in found.values()]
    assert views == [{False}, {True}, {True}, {None}]
    for side, each in found.items():
        assert (each.better, each.direction, each.harm) == (side, "lower", side == "higher")
        assert (each.log_lr, each.p_nominal) == approx((found[None].log_lr, 0.000507), abs=1e-6)
        text = str(assessment_view(each))
        assert ("significant harm" in text) == (side == "higher")
        assert ("that the drug works" in text) == (side in ("higher", "lower"))
        assert ("--better" in text) == (side is None)


def test_a_doubled_event_rate_is_harm():
    data, endpoint = {"n": [200, 200], "successes": [40, 20]}, {"null": 0.1, "alternative": 0.05}
    found = rs.assess(data, endpoint, rs.Fixed(n=400), {"p": 0.05, "sides": 2})
    assert (found.approved, found.harm, found.better) == (False, True, "lower")
    assert not any(found.judgements[0].convinced.values())


def test_to_miss_a_margin_of_benefit_is_no_harm():
    endpoint = rs.Normal(null=3, alternative=5, sd=2, arms=2)
    harm = [rs.assess({"n": [100, 100], "mean": [m, 0]}, endpoint).harm for m in (1, -0.4, -1)]
    assert harm == [False, False, True]


@pytest.mark.parametrize("successes", [3, 12, 19])
def test_the_posterior_is_that_the_drug_works(successes):
    endpoint = rs.Binary(null=0.4, alternative=rs.BetaPrior(a=2, b=3), better="higher")
    found = rs.assess({"n": 20, "successes": successes}, endpoint, stakes={"prior_effective": 0.3})

    def joint(rate):
        return 0.3 * stats.beta.pdf(rate, 2, 3) * stats.binom.pmf(successes, 20, rate)

    useless = 0.7 * stats.binom.pmf(successes, 20, 0.4)
    works, harms = integrate.quad(joint, 0.4, 1)[0], integrate.quad(joint, 0, 0.4)[0]
    assert found.posterior == approx(works / (works + harms + useless))
    assert found.prior == approx(0.3 * stats.beta.sf(0.4, 2, 3))


def test_no_events_convince_nobody():
    endpoint = rs.Rates(null=0.01, alternative=0.03)
    trials = pd.DataFrame({"e1": [0, 0], "n1": [120, 300], "e0": [0, 0], "n0": [118, 150]})
    for found in (
        rs.assess(trials, endpoint, counts=list(trials)),
        rs.assess({"n": [120, 118], "successes": [0, 0]}, endpoint),
    ):
        assert (found.log_lr, found.p_nominal, found.direction) == (0, 1, None)
        assert not any(found.judgements[0].convinced.values())
