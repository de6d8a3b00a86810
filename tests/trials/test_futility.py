"""Giving up by look, and by spending beta."""

import math

import numpy as np
import pytest
from scipy import stats
from trials.every_table import evidence, follow
from trials.oracles import assert_share

import regsim as rs
from regsim.trials.layout import layout
from regsim.trials.trial import Trial

SPENDING = rs.Spending(alpha=0.025, spending="obrien-fleming")
BETA = {"beta": 0.1, "spending": "obrien-fleming"}
NORMAL = rs.Normal(null=0, alternative=0.3, sd=1)
BINARY = rs.Binary(null=0.1, alternative=0.3)


def given_up(result):
    """The alternative's chance of having given up by each interim look."""
    return (result.stopping - result.approving)[1, :-1].cumsum()


def allowance(looks, beta=0.1):
    return 2 * stats.norm.sf(stats.norm.isf(beta / 2) / np.sqrt(looks[:-1] / looks[-1]))


def test_simons_two_stages():
    """Simon's optimal design for 10% against 30%, and its mirror image where lower is better."""
    first = np.arange(2, 11)
    expected = [
        stats.binom.pmf(first, 10, p) @ stats.binom.sf(5 - first, 19, p) for p in (0.1, 0.3)
    ]
    for endpoint, futile, needed in (BINARY, 1, 6), (rs.Binary(null=0.9, alternative=0.7), 9, 23):
        design = rs.Target(max_n=29, looks=[10, 29], futility={"successes": [futile]})
        result = rs.evaluate(design, endpoint, {"successes": ["inf", needed]})
        assert result.approval == pytest.approx(expected, abs=1e-12)
        assert result.expected_n[0] == pytest.approx(10 + 19 * stats.binom.sf(1, 10, 0.1))


def test_z_by_look_at_two_to_one_agrees_with_rpact():
    """getPowerMeans in rpact 4.4.0, with futilityBounds = c(0, 0.5)."""
    endpoint = rs.Normal(null=0, alternative=0.4, sd=1, arms=2, allocation_ratio=2)
    result = rs.evaluate(
        rs.Target(max_n=270, looks=3, futility={"z": [0, 0.5]}), endpoint, SPENDING
    )
    assert result.approval == pytest.approx([0.02365964597, 0.85170561914], abs=1e-6)
    assert result.expected_n == pytest.approx([157.9325477, 214.2318867], abs=1e-4)


def test_a_count_on_the_cut_gives_up_and_minus_infinity_never_does():
    design = rs.Target(max_n=40, looks=[10, 20], futility={"z": ["-inf", 0]})
    result = rs.evaluate(design, BINARY, {"p": ["inf", "inf", 0.05]})
    assert result.stopping[0, :2] == pytest.approx([0, stats.binom.cdf(2, 20, 0.1)])


def test_where_either_side_wins_only_the_middle_gives_up():
    design, threshold = rs.Target(max_n=40, looks=2, futility={"z": 1}), {"z": [9, 2], "sides": 2}
    either, higher = (
        rs.evaluate(design, NORMAL.but(better=b), threshold) for b in ("either", "higher")
    )
    assert either.stopping[0, 0] == pytest.approx(2 * stats.norm.cdf(1) - 1)
    assert higher.stopping[0, 0] == pytest.approx(stats.norm.cdf(1))


@pytest.mark.parametrize("test", ["exact", "score"])
@pytest.mark.parametrize("z", [-1, 0, 0.5])
def test_two_arms_give_up_on_their_test(test, z):
    """Below zero that takes evidence of harm, which a trial with no events yet does not have."""
    endpoint = rs.Rates(null=0.1, alternative=0.02, test=test)
    result = rs.evaluate(rs.Target(max_n=40, looks=2, futility={"z": [z]}), endpoint, math.inf)
    _, benefit, harm = evidence(10, 10, 0.1, 0.02, 0.1, test)
    hopeless = harm <= stats.norm.cdf(z) if z < 0 else benefit >= stats.norm.sf(z) - 1e-5
    first, _ = follow([(10, 10), (20, 20)], (0.02, 0.1), [hopeless])
    assert result.stopping[1, 0] == pytest.approx(first.sum())


def test_beta_spending_agrees_with_rpact():
    """rpact 4.4.0, at the effect for which 180 patients give a power of 0.9."""
    endpoint = NORMAL.but(alternative=0.24867979424575515)
    result = rs.evaluate(rs.Target(max_n=180, looks=3, futility=BETA), endpoint, SPENDING)
    assert result.approval == pytest.approx([0.0233135686, 0.9], abs=1e-6)
    rows = layout(result.trial, result.region, result.trial.boundary(result.region))
    assert rows.continues[0, :2] == pytest.approx([-0.694541166, 1.002459561], abs=1e-5)


@pytest.mark.parametrize("threshold", [SPENDING, 20, {"p": ["inf", 0.01, 0.01, 0.02]}])
@pytest.mark.parametrize("endpoint", [NORMAL, rs.Survival(alternative=0.55, allocation_ratio=2)])
def test_a_normal_statistic_spends_beta_exactly(endpoint, threshold):
    result = rs.evaluate(
        rs.Target(max_n=110, looks=[30, 40, 85], futility=BETA), endpoint, threshold
    )
    assert given_up(result) == pytest.approx(allowance(result.looks), abs=1e-9)


def test_a_trial_with_power_to_spare_ends_where_its_cuts_meet():
    result = rs.evaluate(rs.Target(max_n=500, looks=5, futility=BETA), NORMAL, SPENDING)
    assert result.stopping.sum(axis=1) == pytest.approx(1)
    assert result.stopping[:, -1].max() == 0
    assert np.all(given_up(result) <= allowance(result.looks) + 1e-9)


@pytest.mark.parametrize("endpoint", [BINARY, rs.Binary(null=0.6, alternative=0.35)])
def test_counts_spend_all_the_beta_that_they_can(endpoint):
    design = rs.Target(max_n=48, looks=4, futility=BETA)
    result = rs.evaluate(design, endpoint, SPENDING)
    assert np.all(given_up(result) <= allowance(result.looks))
    rows = layout(result.trial, result.region, result.trial.boundary(result.region))
    cuts = rows.continues[0, :-1] - endpoint.direction
    for look in range(3):
        bolder = cuts + endpoint.direction * (np.arange(3) == look)
        futility = {"successes": np.where(bolder < 0, -np.inf, bolder)}
        other = rs.evaluate(design.but(futility=futility), endpoint, SPENDING)
        assert given_up(other)[look] > allowance(result.looks)[look]


@pytest.mark.parametrize(
    ("endpoint", "n"),
    [
        (rs.Rates(null=0.3, alternative=0.18), 600),
        (rs.Rates(null=0.04, alternative=0.01), 1400),
        (rs.Rates(null=0.7, alternative=0.8, control=0.8, test="score"), 700),
        (NORMAL.but(sd="unknown", arms=2, allocation_ratio=2), 540),
    ],
)
def test_other_statistics_spend_beta_roughly_and_say_so(endpoint, n):
    design = rs.Target(max_n=n, looks=3, futility=BETA)
    result = rs.evaluate(design, endpoint, SPENDING, trials=40_000)
    assert given_up(result) == pytest.approx(allowance(result.looks), abs=0.012)
    assert "spend it approximately" in result.caveats[0]
    if result.trials is None:
        sampled = rs.simulate(design, endpoint, SPENDING, endpoint.null, trials=2000)
        assert_share(sampled.n == result.looks[0], result.stopping[0, 0])


def test_a_smaller_size_keeps_its_own_looks_cuts():
    design = rs.Target(max_n=[20, 40, 60], looks=[20, 40], futility={"z": [0, 1]})
    assert design.chosen(40) == rs.Target(max_n=40, looks=[20, 40], futility={"z": [0]})
    assert Trial(NORMAL, design.chosen(20)).looks.tolist() == [20]


SCENARIO = {
    "rounds": 60,
    "endpoint": {"kind": "rates", "null": 0.5, "alternative": 0.7, "control": 0.65},
    "stakes": {"prior_effective": 0.3, "loss_ratio": 2},
    "designs": {
        "fixed": {"n": 60},
        "beta": {"kind": "target", "max_n": 120, "looks": 2, "futility": BETA},
        "by-look": {"kind": "target", "max_n": 90, "looks": 3, "futility": {"z": ["-inf", 0]}},
    },
    "sponsors": [
        {"kind": "selfish", "count": 50, "designs": [name]} for name in ("beta", "by-look")
    ],
}


def test_the_market_plays_what_the_game_solves_and_its_folder_opens(tmp_path):
    scenario = rs.read_scenario(SCENARIO, {"endpoint.allocation_ratio": 2})
    solved = rs.solve(scenario).policies["naive"]
    played = rs.run(scenario, tmp_path / "run").trials
    assert_share(played.approved[played.effective], solved.power)
    assert_share(played.approved[~played.effective], solved.false_approval_rate)
    assert rs.read_scenario(rs.load(tmp_path / "run").scenario) == scenario


@pytest.mark.parametrize(
    ("futility", "endpoint", "words"),
    [
        ({"z": [0]}, NORMAL, "futility.z needs one entry for each look before the last: 2, not 1"),
        ({"z": ["inf", 0]}, NORMAL, "design.futility.z: should be a finite number"),
        ({"successes": [1, 2]}, NORMAL, "futility.successes: a count of successes needs a binary"),
        ({"successes": [1, 2.5]}, BINARY, "design.futility.successes: should be a multiple of 1"),
        ({"p": 0.5}, NORMAL, "design.futility: needs a ratio, or one of 'z', 'successes', 'beta'"),
        ({"beta": 0.1}, NORMAL, "design.futility.spending: is required"),
        (BETA | {"gamma": 1}, NORMAL, "hwang-shih-decani spending needs 'gamma'"),
        (BETA, NORMAL.but(alternative=rs.CauchyPrior(scale=1)), "which must be a number"),
        (BETA, NORMAL.but(better="either"), 'better cannot be "either"'),
        (2, NORMAL, "design.futility: should be less than 1"),
    ],
)
def test_bad_futility_is_refused_by_name(futility, endpoint, words):
    with pytest.raises(rs.InputError, match=words):
        rs.evaluate({"kind": "target", "max_n": 30, "looks": 3, "futility": futility}, endpoint, 8)
