"""How far the optimum can be trusted: wrong assumptions, a cap on alpha, other boundaries."""

import math

import pytest
from game.examples import mixed, solved
from scipy import stats

import regsim as rs


@pytest.mark.parametrize(
    ("truth", "earns"), [({"effective": 0.575}, 0.015557), ({"ineffective": 0.55}, -0.019595)]
)
def test_the_optimum_under_wrong_hypotheses(truth, earns):
    solution = rs.solve(mixed({"truth": truth}))
    optimal, informed = solution.policies["optimal"], solution.policies["informed"]
    assert (optimal.utility, optimal.true_utility) == pytest.approx((0.122092, earns), abs=1e-6)
    assert informed.true_utility > optimal.true_utility
    assert ("worse than approving nothing" in solution.verdict.sentences[-1]) == (earns < 0)


def test_with_a_truth_the_verdict_opens_with_the_true_gains():
    solution = solved("wrong-control")
    gain = solution.policies["ban"].true_utility - solution.policies["naive"].true_utility
    assert f"really behave, ban earns {gain:.3g} more per drug" in solution.verdict.sentences[0]


def test_a_weighted_truth_is_a_mixture():
    truth = {"effective": [[0.6, 3], [0.7, 1]], "ineffective": [0.45, 0.5], "share": 0.4}
    low, null, weak, strong = stats.binom.sf(37, 60, [0.45, 0.5, 0.6, 0.7])
    expected = 0.4 * (3 * weak + strong) / 4 - 0.6 * 2 * (low + null) / 2
    assert rs.solve(mixed({"truth": truth})).policies["ban"].true_utility == pytest.approx(expected)


def test_what_a_limit_on_alpha_costs():
    solution = solved("alpha-limit")
    assert solution.policies["optimal"].utility == pytest.approx(0.121654, abs=1e-6)
    assert solution.alpha_limit.cost.value == pytest.approx(0.122092 - 0.121654, abs=2e-6)
    assert "The naive and ban policies break that limit." in solution.verdict.sentences


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("todays-practice", 0.005),
        ("todays-practice", 1e-9),
        ("bayes-factors", 1e-4),
        ("discretion", 1e-4),
    ],
)
def test_a_limit_holds_even_where_it_is_too_small_to_simulate(name, limit):
    scenario = rs.read_scenario(name, {"stakes.max_alpha": limit})
    policies, endpoint = rs.solve(scenario).policies, scenario.endpoint
    for policy in ("uniform", "optimal"):
        for design, ratio in policies[policy].thresholds.items():
            result = rs.evaluate(
                scenario.designs[design], endpoint, ratio, 0, trials=20_000, seed=7
            )
            assert result.approval[0] <= limit + 4 * result.approval_se[0]


def test_the_stakes_that_a_p_value_implies_are_its_likelihood_ratio():
    shift = 0.4 * math.sqrt(200 / 4)
    ratio = math.exp(shift * stats.norm.isf(0.025) - shift**2 / 2)
    assert solved("todays-practice").implied_stakes["fixed"].pw == pytest.approx(ratio, rel=1e-4)


def test_on_counts_a_p_value_implies_an_interval_of_stakes():
    solution = rs.solve(mixed({"regulators.0.policy": {"fixed": {"p": 0.025}, "target": 8}}))
    needed = stats.binom.isf(0.025, 60, 0.5) + 1
    ratios = [1.3**s * 0.7 ** (60 - s) for s in (needed - 1, needed)]
    assert solution.implied_stakes["fixed"].interval == pytest.approx(ratios)


def test_at_the_implied_stakes_a_boundary_is_at_its_best_level():
    pw = solved("boundaries").implied_stakes["target"].pw
    solution = rs.solve(rs.read_scenario("boundaries", {"stakes.loss_ratio": pw / 4}))
    best = solution.boundaries["target"]["obrien-fleming"].threshold
    assert best.alpha == pytest.approx(0.025, rel=0.01)


def test_a_constant_ratio_is_not_the_best_boundary():
    solution = solved("boundaries")
    found = (
        solution.policies["optimal"].utility,
        solution.policies["own"].utility,
        solution.boundaries["target"]["obrien-fleming"].utility,
        solution.ceiling,
    )
    assert found == pytest.approx((0.134209, 0.138417, 0.146620, 0.148235), abs=1e-6)
    best = max(each.utility for each in solution.boundaries["target"].values())
    assert f"number of patients adds at least {best - found[0]:.3g}" in " ".join(
        solution.verdict.sentences
    )


def test_boundaries_keep_to_the_limit_on_alpha():
    scenario = rs.read_scenario("boundaries", {"stakes.max_alpha": 0.005})
    levels = rs.solve(scenario).boundaries["target"].values()
    assert [level.threshold.alpha for level in levels] == [0.005] * 5


@pytest.fixture(scope="module")
def sensitivity():
    return rs.solve("mixed", sensitivity=True).sensitivity


def test_the_penalty_in_mixed_rests_on_the_humanitarians_habit(sensitivity):
    turning = [each.change for each in sensitivity.variations if each.verdict_changes]
    assert turning == ["every sponsor free to choose"]
    assert (
        "So optimal beats uniform only because humanitarian sponsors keep to fixed trials."
        in sensitivity.sentences
    )


def test_each_variation_is_the_solution_of_the_changed_scenario(sensitivity):
    recommended = {"regulators.0.policy": solved("mixed").policies["optimal"].thresholds}
    assert len(sensitivity.variations) == 9
    for each in sensitivity.variations:
        policies = rs.solve(mixed(each.changes | recommended)).policies
        earned = {name: outcome.true_utility for name, outcome in policies.items()}
        best = earned.get("informed", earned["optimal"])
        assert each.utility == pytest.approx(earned["own"])
        assert each.loss.value == pytest.approx(best - earned["own"])
        assert each.ban.value == pytest.approx(earned["ban"] - earned["naive"])


def test_a_change_that_changes_nothing_is_not_listed():
    variations = rs.solve("wrong-control", sensitivity=True).sensitivity.variations
    assert len(variations) == 8
    assert not any("drift" in each.change for each in variations)


@pytest.mark.parametrize(("a", "b"), [(8, 2), (2, 8)])
def test_under_a_prior_the_null_drifts_a_third_of_the_way_to_its_median(a, b):
    scenario = mixed(
        {"endpoint.alternative": {"prior": "beta", "a": a, "b": b}, "endpoint.better": "either"}
    )
    drift = rs.solve(scenario, sensitivity=True).sensitivity.variations[1]
    expected = 0.5 + (stats.beta.median(a, b) - 0.5) / 3
    assert drift.changes["truth.ineffective"] == pytest.approx(expected, abs=1e-3)


def test_changing_the_odds_changes_the_real_share_too():
    rows = rs.solve(mixed({"truth.share": 0.5}), sensitivity=True).sensitivity.variations
    (doubled,) = (row for row in rows if row.change == "odds against a drug doubled")
    assert doubled.changes == pytest.approx({"stakes.prior_effective": 1 / 9, "truth.share": 1 / 3})


def test_a_choice_within_the_noise_is_flagged():
    endpoint = rs.Normal(null=0, alternative=0.4, sd=1, arms=2, hidden=0.3)
    designs = {rule: rs.Fixed(n=40, allocation={"rule": rule}) for rule in ("simple", "discretion")}
    sponsors = [{"kind": "humanitarian"}, {"kind": "selfish"}]  # only the first steers nothing
    caveats = rs.solve(
        mixed({"endpoint": endpoint, "designs": designs, "sponsors": sponsors})
    ).caveats
    doubts = [each for each in caveats if each.startswith("Under naive")]
    assert ["pays humanitarian" in each for each in doubts] == [True]
