"""Spreads of effects, sizes, money and pilots, against independent quadrature and known results."""

import math

import numpy as np
import pytest
from game.examples import mixed, solved
from scipy import integrate, optimize, stats

import regsim as rs
from regsim.game.game import Game
from regsim.game.outcome import outcome
from regsim.game.policies import Policies
from regsim.scenario.variations import variations_of

NORMAL = {"kind": "normal", "arms": 2, "null": 0, "sd": 1}
SPREAD = [{"weight": 0.6, "value": 0}, {"weight": 0.4, "prior": "normal", "mean": 0.2, "sd": 0.15}]
CONTINUUM = {
    "endpoint": NORMAL,
    "stakes": {"loss_ratio": 2},
    "drugs": {"effects": SPREAD},
    "designs": {"fixed": {"n": 300}, "target": {"max_n": 400, "looks": 4}},
    "sponsors": [
        {"kind": "selfish", "count": 50},
        {"kind": "humanitarian", "count": 50, "designs": ["fixed"]},
    ],
}
HAZARDS = {
    "endpoint": {"kind": "survival"},
    "stakes": {"loss_ratio": 3, "patient_cost": 5e-5},
    "drugs": {
        "effects": [{"value": 1}, {"prior": "lognormal", "median": 0.8, "sd": 0.15}],
        "worthwhile": 0.9,
        "utility": "proportional",
    },
    "designs": {"fixed": {"n": 380}, "target": {"max_n": 420, "looks": 3}},
    "sponsors": [{"kind": "selfish"}],
}
TWO_EFFECTS = {
    "endpoint": NORMAL | {"alternative": 0.3},
    "stakes": {"prior_effective": 0.25, "loss_ratio": 2},
}
HUNDREDS = [100, 200, 300, 400, 500, 600]
SIZES = TWO_EFFECTS | {
    "designs": {"fixed": {"n": HUNDREDS}, "target": {"max_n": HUNDREDS[1:], "looks": HUNDREDS}},
    "sponsors": [{"kind": "selfish", "revenue": [150, 600], "trial_cost": 4, "patient_cost": 0.04}],
}
FREE = TWO_EFFECTS | {
    "designs": {"fixed": {"n": 300}, "free": {"max_n": 500, "looks": 5}},
    "sponsors": [{"kind": "selfish", "revenue": 200, "patient_cost": 0.04}],
}
# From the reference cases that came with the project's specification, where they were found by
# independent quadrature and search: naive's utility and patients, ban, uniform and optimal.
REFERENCE = {
    "a continuum": (
        CONTINUUM,
        [0.1380190254, 319.654114, 0.1487630822, 0.1476355106, 0.1522045682],
    ),
    "hazards": (HAZARDS, [0.2435855703, 341.142641, 0.2821598887, 0.2713740988, 0.2821598887]),
    "sizes": (SIZES, [0.1310331967, 420.412327, 0.1799765995, 0.1944760140, 0.1944760143]),
    "free": (FREE, [0.1297337998, 227.221351, 0.1471648678, 0.1754643685, 0.1754643685]),
}


def played(scenario, policy):
    policies = Policies(Game(rs.read_scenario(scenario)))
    return outcome(policies.game, policies.thresholds(policy))


@pytest.mark.parametrize(("scenario", "expected"), REFERENCE.values(), ids=REFERENCE)
def test_reference_values(scenario, expected):
    naive, *others = rs.solve(scenario).policies.values()
    found = [naive.utility, naive.patients, *(each.utility for each in others)]
    assert found == pytest.approx(expected, abs=2e-7, rel=1e-6)


def phase_three_by_quadrature(trials):
    """Fixed trials at a p of 0.025: the utility and the profit, with SciPy alone."""
    parts = [(0.32, 0.061), (0.31, 0.142), (0.30, 0.216), (0.07, 0.564)]
    effect = np.linspace(-3.9, 4.1, 4001)  # 0.1 is a node, at an even index for Simpson's rule
    simpson = np.r_[1, np.tile([4, 2], 2000)[:-1], 1] * 0.002 / 3
    chance = simpson * sum(weight * stats.norm.pdf(effect, 0, sd) for weight, sd in parts)
    gain = np.where(effect > 0.1, 1, 2) * (effect - 0.1) / (chance @ (effect - 0.1).clip(0))
    gain *= integrate.quad(lambda x: sum(w * stats.norm.pdf(x, 0, s) for w, s in parts), 0.1, 5)[0]
    n = np.array([[200], [400], [600], [800]])
    win = stats.norm.cdf(effect * np.sqrt(n / 4) - stats.norm.isf(0.025))
    runs = 1 + (trials - 1) * win
    utility = profit = 0
    for revenue, share in ((100, 0.4), (400, 0.4), (2000, 0.2)):
        money = np.vstack([0 * effect, revenue * win**trials - runs * (5 + 0.04 * n)])
        good = np.vstack([0 * effect, gain * win**trials - runs * 2e-5 * n])

        def payoffs(pilot, money=money):
            return money @ (chance * np.exp(-((pilot - 5 * effect) ** 2) / 2))

        grid = np.arange(-12, 20, 0.02)
        best = np.array([payoffs(pilot).argmax() for pilot in grid])
        changes = np.flatnonzero(np.diff(best))
        cuts = [
            optimize.brentq(
                lambda x, pair=best[i : i + 2]: np.diff(payoffs(x)[pair])[0], *grid[i : i + 2]
            )
            for i in changes
        ]
        below = stats.norm.cdf(np.array([-np.inf, *cuts, np.inf])[:, None] - 5 * effect)
        taken = best[[0, *changes + 1]]
        utility += share * (np.diff(below, axis=0) * good[taken] @ chance).sum()
        profit += share * (np.diff(below, axis=0) * money[taken] @ chance).sum()
    return utility, profit


@pytest.mark.parametrize(("policy", "trials"), [("one-trial", 1), ("two-trials", 2)])
def test_a_continuous_pilot_is_integrated_between_the_changes_of_choice(policy, trials):
    found, (utility, profit) = played("phase-three", policy), phase_three_by_quadrature(trials)
    assert found.utility == pytest.approx(utility, abs=1e-7)
    assert found.profit == pytest.approx(profit, rel=1e-6)


def test_in_phase_three_a_plain_p_value_beats_every_constant_ratio():
    solution = rs.solve(rs.read_scenario("phase-three", {"schedules": False}))
    utilities = [each.utility for each in solution.policies.values()]
    expected = [0.153419, 0.153267, 0.155098, 0.155098, 0.157340, 0.138367, 0.111381]
    assert utilities == pytest.approx(expected, abs=1e-5)
    verdict = solution.verdict
    assert (verdict.ban.answer, verdict.penalty.answer) == ("loses", "no difference")
    assert verdict.sentences[0].startswith("The best policy here is one-trial")
    for each in solution.policies.values():
        shares = [share for sizes in each.sizes.values() for share in sizes.values()]
        assert sum(shares) + each.no_trial == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize("sd", [1, "unknown"])
def test_a_pilot_that_leaves_no_doubt(sd):
    scenario = {
        "endpoint": {"kind": "normal", "null": 0, "alternative": 0.5, "sd": sd},
        "stakes": {"prior_effective": 0.1, "loss_ratio": 20},
        "designs": {"fixed": {"n": 30}},
        "sponsors": [{"kind": "selfish", "trial_cost": 0.05, "pilot": 500}],
    }
    shift = 0.5 * 30**0.5
    power = stats.norm.sf(stats.norm.isf(0.049) - shift)
    if sd == "unknown":
        power = stats.nct.sf(stats.t.isf(0.049, 29), 29, shift)
    found = played(scenario, {"fixed": rs.PValue(p=0.049)})
    assert found.utility == pytest.approx(0.1 * power, abs=1e-6)


def test_when_sponsors_know_their_drug_the_best_alpha_is_cost_over_revenue():
    """Tetenov, "An economic theory of statistical testing"."""
    solution = solved("tetenov")
    trial = rs.Fixed(n=200), NORMAL | {"alternative": 0.3}
    alpha, power = rs.evaluate(*trial, solution.policies["optimal"].thresholds["fixed"]).approval
    assert 0.15 - 1e-5 < alpha < 0.15
    assert solution.policies["optimal"].utility == pytest.approx(0.1 * power)
    # If the useless drugs come in after all, they are approved 15% of the time.
    assert solution.near_ties["optimal"].loss == pytest.approx(0.9 * 20 * 0.15, rel=1e-4)


@pytest.mark.parametrize(
    ("alpha", "revenue", "profit"),
    [(0.000625, 1e3, -49), (0.000625, 1e4, -44), (0.000625, 1e5, 13), (0.005, 1e3, -45),
     (0.005, 1e5, 450)],
)  # fmt: skip
def test_a_placebo_enters_where_its_profit_is_positive(alpha, revenue, profit):
    """Bates, Jordan, Sklar and Soloff, "Principal-agent hypothesis testing", at a cost of 50."""
    scenario = TWO_EFFECTS | {
        "stakes": {"prior_effective": 1e-9, "loss_ratio": 1},
        "designs": {"fixed": {"n": 200}},
        "sponsors": [{"kind": "selfish", "pilot": math.inf, "revenue": revenue, "trial_cost": 50}],
    }
    found = played(scenario, {"fixed": rs.PValue(p=alpha)})
    assert found.false_approval_rate == pytest.approx(alpha if profit > 0 else 0)
    assert found.profit == pytest.approx(max(profit, 0), abs=0.5001)


def test_a_sponsor_who_knows_its_effect_enters_above_a_cut():
    sponsors = [{"kind": "selfish", "pilot": math.inf, "trial_cost": 0.3}]
    scenario = CONTINUUM | {"designs": {"fixed": {"n": 400}}, "sponsors": sponsors}
    found, z = played(scenario, {"fixed": rs.ZValue(z=2)}), 2
    cut = (z + stats.norm.ppf(0.3)) / 10

    def approved(effect):
        return 0.4 * stats.norm.pdf(effect, 0.2, 0.15) * stats.norm.cdf(10 * effect - z)

    assert found.no_trial == pytest.approx(1 - 0.4 * stats.norm.sf(cut, 0.2, 0.15), abs=1e-6)
    assert found.utility == pytest.approx(integrate.quad(approved, cut, 3)[0], abs=1e-6)
    assert rs.solve(scenario).ceiling == pytest.approx(0.4 * stats.norm.sf(0, 0.2, 0.15))


@pytest.mark.parametrize("better", ["higher", "lower"])
def test_with_a_beta_spread_naive_is_the_bayes_rule(better):
    drugs = {"effects": [{"prior": "beta", "a": 0.7, "b": 1.5}], "worthwhile": 0.35}
    scenario = {
        "endpoint": {"kind": "binary", "null": 0.4, "better": better},
        "stakes": {"loss_ratio": 3},
        "drugs": drugs,
        "designs": {"fixed": {"n": 25}},
        "sponsors": [{"kind": "selfish"}],
    }
    counts = np.arange(26)
    above = stats.beta.sf(0.35, 0.7 + counts, 26.5 - counts)
    works = above if better == "higher" else 1 - above
    chances = stats.betabinom.pmf(counts, 25, 0.7, 1.5)
    assert played(scenario, "naive").utility == pytest.approx(chances @ (4 * works - 3).clip(0))
    posterior = played(scenario, {"fixed": rs.Posterior(posterior=0.9)})
    sure = chances * (works >= 0.9)
    assert posterior.false_discovery_rate == pytest.approx(sure @ (1 - works) / sure.sum())


def test_a_harmful_draw_from_a_prior_costs_the_regulator():
    prior = {"prior": "normal", "mean": 0.15, "sd": 0.2}
    scenario = {
        "endpoint": NORMAL | {"alternative": prior},
        "stakes": {"prior_effective": 0.5, "loss_ratio": 5},
        "designs": {"fixed": {"n": 400}},
        "sponsors": [{"kind": "selfish"}],
    }

    def approved(effect):
        return stats.norm.pdf(effect, 0.15, 0.2) * stats.norm.cdf(10 * effect - 1)

    helps, harms = (integrate.quad(approved, *ends)[0] for ends in ((0, 3), (-3, 0)))
    found = played(scenario, {"fixed": rs.ZValue(z=1, sides=2)})
    assert found.utility == pytest.approx((helps - 5 * harms - 5 * stats.norm.sf(1)) / 2)
    assert found.power == pytest.approx(helps / stats.norm.sf(0, 0.15, 0.2))


def test_a_truth_that_is_the_assumed_spread_changes_nothing_and_another_does():
    same = played(CONTINUUM | {"truth": {"effects": SPREAD}}, "naive")
    assert same.true_utility == pytest.approx(same.utility, abs=1e-10)
    useless = played(
        CONTINUUM | {"truth": {"effects": [0]}}, {"fixed": rs.PValue(p=0.1), "target": math.inf}
    )
    assert useless.true_utility == pytest.approx(-2 * 0.1)


def test_a_free_design_with_a_pilot_is_worth_at_least_a_target_design_to_its_sponsor():
    sponsors = [{"kind": "selfish", "revenue": 200, "patient_cost": 0.04, "pilot": 40}]
    profits = [
        played(TWO_EFFECTS | {"designs": {"d": design}, "sponsors": sponsors}, "naive").profit
        for design in (rs.Target(max_n=300, looks=3, futility=0.3), rs.Free(max_n=300, looks=3))
    ]
    assert profits[0] < profits[1] < 1.2 * profits[0]


def test_the_ceiling_counts_pilots_and_second_trials():
    def ceiling(changes):
        return rs.solve(rs.read_scenario(CONTINUUM, changes)).ceiling

    larger = ceiling({"designs.fixed.n": 700})
    assert ceiling({"sponsors.0.pilot": 300}) == pytest.approx(larger)
    two = {"fixed": {"p": 0.1, "trials": 2}, "target": math.inf}
    assert ceiling({"designs.fixed.n": 350, "policies.two": two}) == pytest.approx(larger)


def test_max_alpha_limits_the_type_one_error_although_harmful_drugs_dilute_false_approvals():
    changes = {
        "drugs.effects": [{"prior": "normal", "mean": 0, "sd": 0.3}],
        "stakes.max_alpha": 0.025,
    }
    scenario = rs.read_scenario(CONTINUUM, changes | {"regulators.0.policy": "optimal"})
    fixed, target = rs.design(scenario)
    assert stats.norm.sf(fixed.critical[0]) == pytest.approx(fixed.type_one_error)
    assert max(fixed.type_one_error, target.type_one_error) == pytest.approx(0.025, abs=1e-5)
    assert fixed.approval[0] < 0.01


def test_sensitivity_halves_the_real_effects_and_not_the_assumed():
    scenario = rs.read_scenario(HAZARDS, {"truth.effects": [1.44]})
    changes = dict(variations_of(scenario))
    assert changes["drugs have half the effect"]["truth"]["effects"][0]["value"] == 1.2
    assert "worthwhile effect doubled (0.81)" in changes


def test_sensitivity_varies_the_spread_and_the_money():
    scenario = rs.read_scenario(HAZARDS, {"sponsors.0.revenue": 50, "designs.target.looks": 2})
    rows = {row.change: row for row in rs.solve(scenario, sensitivity=True).sensitivity.variations}
    halved = rows["drugs have half the effect"].changes["truth"]["effects"][1]
    assert (halved["median"], halved["sd"]) == pytest.approx((0.8**0.5, 0.075))
    assert {"fixed utility", "revenues halved"} <= set(rows)


def test_design_lays_out_each_size_under_the_spread():
    protocols = rs.design(rs.read_scenario(CONTINUUM, {"designs.fixed.n": [100, 300]}))
    assert [each.label for each in protocols] == ["fixed, n = 100", "fixed, n = 300", "target"]
    ban = played(CONTINUUM, "ban")
    assert protocols[1].approval == pytest.approx([ban.false_approval_rate, ban.power])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"endpoint.sd": "unknown"}, "drugs: a mixture of effects needs a known sd"),
        ({"endpoint": {"kind": "rates", "null": 0.3}}, "drugs: .* not rates"),
        ({"endpoint.alternative": 0.3}, "endpoint.alternative: follows from"),
        ({"stakes.prior_effective": 0.3}, "stakes.prior_effective: follows from"),
        ({"endpoint.better": "either"}, "endpoint.better"),
        ({"drugs.effects": [0.1, 0.2]}, "drugs: every drug is higher"),
        ({"drugs": {"effects": [0, 0.2], "utility": "proportional"}}, "no approval is a loss"),
        ({"drugs.effects.1": {"prior": "cauchy", "scale": 1}}, "drugs.effects: .* not a cauchy"),
        ({"drugs.effects.1.mena": 1}, "did you mean 'mean'"),
        ({"truth.share": 0.1}, "truth: with .drugs."),
        ({"designs.target.max_n": [250, 400]}, "one of the looks, and 250 is not"),
        ({"designs.fixed.allocation.rule": "simple"}, "designs.fixed: an allocation"),
        ({"regulators.0.evidence": "registered"}, "numeric alternative"),
        ({"policies.naive": {"fixed": 1, "target": 1}}, "one of regsim's own"),
        ({"policies.mine": {"fixed": 1}}, "policies.mine: needs a threshold for the design"),
        ({"sponsors.0.revenue": 0}, "sponsors.0.revenue"),
    ],
)
def test_what_is_left_out_is_refused_by_name(changes, message):
    with pytest.raises(rs.InputError, match=message):
        rs.read_scenario(CONTINUUM, changes)


def test_many_designs_are_searched_and_the_solution_says_so():
    designs = {
        f"d{i}": rs.Target(max_n=50 + 15 * i) if i % 2 else rs.Fixed(n=50 + 15 * i)
        for i in range(6)
    }
    sponsors = [{"kind": "selfish", "pilot": 20, "patient_cost": 0.0002 * i} for i in range(10)]
    solution = rs.solve(mixed({"designs": designs, "sponsors": sponsors}))
    assert solution.policies["optimal"].utility >= 0.1392565  # found by a long branch and bound
    assert any("numerical search" in caveat for caveat in solution.caveats)
