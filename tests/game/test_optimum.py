"""The four policies, against brute force and against reference values."""

import math
from itertools import product

import numpy as np
import pytest
from game.brute_force import BruteForce, fraction
from game.examples import mixed, quick, small_scenarios, solved
from hypothesis import given, settings
from scipy import optimize, stats
from trials.oracles import assert_within_four_se

import regsim as rs
from regsim.game.game import Game
from regsim.views.policies import threshold_rows
from regsim.views.wording import interval_text, threshold_text

POLICIES = "naive", "ban", "uniform", "optimal"
PAPER = "pw", "alpha", "beta", "delta_0", "delta_a", "delta", "epsilon"
FALLING = {
    "endpoint": {"kind": "binary", "null": 0.3, "alternative": 0.15},
    "stakes.prior_effective": 0.25,
    "designs": {"fixed": {"n": 50}, "target": {"max_n": 80}},
}
# From the reference cases that came with the project's specification, where they were found by
# brute force: the scenario, the paper's quantities, and the utility of each policy.
REFERENCE = {
    "paper": (
        "paper",
        [8, 0.0197195649, 0.1616049306, 0.105280412, 0.1616047456, 1.849e-07, 2.31e-08],
        [0.0, 0.1361277101, 0.1999673465, 0.1999673465],
    ),
    "the ban wins": (
        "ban-wins",
        [4, 0.0443130401, 0.3774673239, 0.1446422261, 0.1957723238, 0.1816950001, 0.0610447338],
        [0.0208279784, 0.1484268386, 0.1372697275, 0.1484268386],
    ),
    "mixed": (
        "mixed",
        [8, 0.025946948, 0.3383808641, 0.080436005, 0.3016136835, 0.0367671806, 0.0186170471],
        [0.0566212748, 0.0908087104, 0.1081574565, 0.1220916743],
    ),
    "everyone chooses": (
        mixed({"sponsors.1.designs": ["fixed", "target"]}),
        [8, 0.025946948, 0.3383808641, 0.080436005, 0.3016136835, 0.0367671806, 0.0186170471],
        [0.0566212748, 0.0908087104, 0.1533746381, 0.1533746381],
    ),
    "the ban loses": (
        "ban-loses",
        [3, 0.125, 0.488, 0.116723654, 0.4860273641, 0.0019726359, 0.0916096793],
        [0.136428201, 0.0685, 0.4747062134, 0.4747062134],
    ),
    "a falling rate": (
        mixed(FALLING),
        [6, 0.0182533468, 0.3318992753, 0.1248353161, 0.273174245, 0.0587250303, 0.0235780038],
        [0.0801654546, 0.139645161, 0.142403953, 0.1544936487],
    ),
}


@pytest.mark.parametrize(("scenario", "paper", "utilities"), REFERENCE.values(), ids=REFERENCE)
def test_reference_values(scenario, paper, utilities):
    solution = rs.solve(scenario)
    assert [getattr(solution.paper, name) for name in PAPER] == pytest.approx(paper, abs=1e-9)
    assert [solution.policies[p].utility for p in POLICIES] == pytest.approx(utilities, abs=1e-9)
    assert solution.paper.condition_holds == (utilities[1] > utilities[0])


@settings(quick, max_examples=120)
@given(small_scenarios())
def test_the_optimum_is_the_best_of_all_attainable_thresholds(scenario):
    solution, brute = rs.solve(scenario), BruteForce(scenario)
    uniform, optimal = solution.policies["uniform"], solution.policies["optimal"]
    informed = solution.policies.get("informed", optimal)
    found = uniform.utility, optimal.utility, informed.true_utility
    assert found == pytest.approx(brute.best(), abs=1e-10)
    assert solution.exact
    assert len(set(uniform.thresholds.values())) == 1
    for outcome in solution.policies.values():
        printed = {name: float(threshold_text(t)) for name, t in outcome.thresholds.items()}
        figures = brute.figures({name: fraction(t) for name, t in printed.items()})
        assert (outcome.utility, outcome.true_utility) == pytest.approx(figures[:2], abs=1e-10)
        assert outcome.utility <= solution.ceiling + 1e-12


@settings(quick, max_examples=8)
@given(small_scenarios([("fixed", "target", "inverse")]).filter(lambda s: "truth" not in s))
def test_three_designs_are_solved_too(scenario):
    for name in ("target", "inverse"):
        scenario["designs"][name]["max_n"] = 5
    optimal = rs.solve(scenario).policies["optimal"]
    assert optimal.utility == pytest.approx(BruteForce(scenario).best()[1], abs=1e-10)


@settings(quick, max_examples=25)
@given(small_scenarios([("fixed", "target")]))
def test_every_ratio_in_a_printed_interval_decides_alike(scenario):
    optimal, brute = rs.solve(scenario).policies["optimal"], BruteForce(scenario)
    for name, meaning in optimal.meanings.items():
        if meaning.same_for is not None:
            low, high = map(float, interval_text(*meaning.same_for)[1:-1].split(", "))
            expected = brute.plan(name, fraction(optimal.thresholds[name]), None)
            for ratio in (max(low * (1 + 1e-9), 1e-300), high):
                assert np.allclose(brute.plan(name, fraction(ratio), None), expected, 0, 1e-12)


@pytest.mark.parametrize("name", ["mixed", "paper", "free-stopping", "todays-practice", "pilots"])
def test_a_printed_policy_pasted_into_the_scenario_does_the_same(name):
    optimal = solved(name).policies["optimal"]
    printed = {design: threshold_text(t) for design, t in optimal.thresholds.items()}
    own = rs.solve(rs.read_scenario(name, {"regulators.0.policy": printed})).policies["own"]
    assert own == optimal


@pytest.mark.parametrize(
    "name",
    ["mixed", "costs", "pilots", "free-stopping", "boundaries", "todays-practice", "tetenov"],
)
def test_no_ratios_on_a_grid_beat_the_optimum(name):
    """The grid is played through the game alone, so it owes nothing to the searches."""
    solution, game = solved(name), Game(rs.read_scenario(name))

    def utility(*ratios):
        response = game.respond(ratios)
        return response.total(response.offers.gain)

    grid, designs = np.geomspace(0.5, 2000, 60).tolist(), len(game.names)
    best_uniform = max(utility(*[ratio] * designs) for ratio in grid)
    best = max(utility(*ratios) for ratios in product(grid, repeat=designs))
    assert solution.policies["naive"].utility + 1e-3 < best <= solution.ceiling
    assert solution.policies["uniform"].utility >= best_uniform - 1e-7
    assert solution.policies["optimal"].utility >= best - 1e-7


def test_what_the_optimum_of_mixed_means():
    solution = solved("mixed")
    optimal = solution.policies["optimal"]
    assert optimal.thresholds == {"fixed": 8, "target": 83.6}
    assert optimal.meanings["fixed"].needs == "at least 38 of 60"
    edges = [1.3**s * 0.7 ** (60 - s) for s in (37, 38)]
    assert optimal.meanings["fixed"].same_for == pytest.approx(edges)
    assert optimal.responses == {"selfish": {"target": 1}, "humanitarian": {"fixed": 1}}


@pytest.mark.parametrize("name", ["mixed", "costs", "pilots", "todays-practice"])
def test_selfish_sponsors_leave_just_above_the_point_of_deterrence(name):
    def stay(factor):
        policy = {"fixed": 8, "target": solved(name).deterrence * factor}
        own = rs.solve(rs.read_scenario(name, {"regulators.0.policy": policy})).policies["own"]
        return "target" in own.responses["selfish"]

    assert stay(1 - 1e-5)
    assert not stay(1 + 1e-5)


def test_deterrence_and_credibility_in_mixed():
    solution = solved("mixed")
    assert solution.deterrence == pytest.approx(206.04, abs=0.005)
    assert solution.least_credibility == pytest.approx(0.4489, abs=5e-5)


def test_nobody_is_deterred_where_nobody_is_selfish():
    solution = rs.solve(mixed({"sponsors.0.count": 0}))
    assert (solution.deterrence, solution.least_credibility) == (None, None)


def test_the_penalty_curve_passes_through_the_named_policies():
    curve, solution = rs.penalty_curve("mixed"), solved("mixed")
    assert curve.deterrence == pytest.approx(206.04, abs=0.005)
    assert curve.utility[curve.ratio == 8] == pytest.approx([0.056621], abs=1e-6)
    assert curve.utility[-1] == pytest.approx(0.090809, abs=1e-6)
    assert curve.utility.max() <= solution.policies["optimal"].utility


def test_the_penalty_curve_reaches_a_distant_point_of_deterrence():
    point = solved("ban-loses").deterrence
    assert point > 1e4 * solved("ban-loses").paper.pw
    assert rs.penalty_curve("ban-loses").deterrence == pytest.approx(point, rel=1e-5)


def test_on_a_continuous_statistic_the_search_ends_at_the_peak():
    endpoint = rs.Normal(null=0, alternative=0.15, sd=1)
    designs = {"fixed": rs.Fixed(n=240), "target": rs.Target(max_n=600)}

    def loss(ratio):
        alpha, power = sum(rs.evaluate(each, endpoint, ratio).approval for each in designs.values())
        return (1.6 * alpha - 0.2 * power) / 2

    best = optimize.minimize_scalar(loss, bounds=(20, 60))
    uniform = rs.solve(mixed({"endpoint": endpoint, "designs": designs})).policies["uniform"]
    assert uniform.utility == pytest.approx(-best.fun, abs=1e-7)


def test_on_one_normal_look_the_optimum_is_the_bayes_test():
    endpoint = {"kind": "normal", "null": 0, "alternative": 0.3, "sd": 1}
    solution = rs.solve(mixed({"endpoint": endpoint, "designs": {"fixed": {"n": 100}}}))
    best = optimize.minimize_scalar(lambda z: 1.6 * stats.norm.sf(z) - 0.2 * stats.norm.sf(z - 3))
    assert solution.policies["optimal"].thresholds == {"fixed": 8}
    assert solution.policies["optimal"].utility == pytest.approx(-best.fun, abs=1e-9)


def test_the_search_on_a_normal_endpoint_beats_a_fine_grid():
    scenario = rs.read_scenario("todays-practice")
    fixed, target = (
        [rs.evaluate(design, scenario.endpoint, t).approval for t in np.geomspace(4, 60, 120)]
        for design in scenario.designs.values()
    )

    def utility(offers):
        selfish = max(offers, key=lambda approval: approval @ [0.8, 0.2])
        return (selfish + offers[0]) @ [-1.6, 0.2] / 2

    best = max(map(utility, product(fixed, target)))
    solution = solved("todays-practice")
    assert best - 1e-7 <= solution.policies["optimal"].utility < best + 1e-4
    assert not solution.exact
    assert any("numerical search" in caveat for caveat in solution.caveats)


def test_a_simulated_optimum_earns_what_it_reports_on_fresh_patients():
    scenario, optimal = rs.read_scenario("discretion"), solved("discretion").policies["optimal"]
    mean = variance = 0
    for name, design in scenario.designs.items():
        result = rs.evaluate(design, scenario.endpoint, optimal.thresholds[name], seed=5)
        mean += result.approval @ [-0.8, 0.1]
        variance += result.approval_se**2 @ [0.8**2, 0.1**2]
    assert optimal.utility_se > 0
    assert_within_four_se(optimal.utility, mean, math.sqrt(variance + optimal.utility_se**2))


def test_the_search_resolves_the_small_utilities_of_rare_drugs():
    changes = {"stakes.prior_effective": 1e-6, "endpoint.alternative": 1.0, "schedules": False}
    scenario = rs.read_scenario("todays-practice", changes)
    naive, ban, _, optimal, _ = (each.utility for each in rs.solve(scenario).policies.values())
    assert optimal > 1.005 * max(naive, ban)


def test_the_search_resolves_a_trial_with_little_power():
    designs = {"fixed": rs.Fixed(n=380), "target": rs.Target(max_n=400, looks=[200, 300, 400])}
    changes = {"endpoint": rs.Survival(alternative=0.9), "designs": designs}
    changes |= {"stakes": {"prior_effective": 0.3, "loss_ratio": 5}}
    changes |= {
        "sponsors": [{"kind": "selfish"}],
        "regulators.0.policy": dict.fromkeys(designs, 13),
    }
    policies = rs.solve(mixed(changes)).policies
    assert policies["naive"].utility < policies["own"].utility < policies["uniform"].utility + 1e-7


def test_an_endless_threshold_is_cut_short_and_decides_alike():
    scenario = mixed({"stakes.prior_effective": 0.3})
    naive = rs.solve(scenario).policies["naive"]
    printed = {row["design"]: row["threshold"] for row in threshold_rows("naive", naive)}
    assert printed == {"fixed": "4.66666", "target": "4.66666"}
    pasted = rs.solve(rs.read_scenario(scenario, {"regulators.0.policy": printed}))
    assert pasted.policies["own"].utility == naive.utility


def test_approving_nothing_is_found_where_it_saves_patients():
    endpoint = rs.Normal(null=0, alternative=0.1, sd=1)
    changes = {"endpoint": endpoint, "designs.fixed.n": 10, "stakes.patient_cost": 0.001}
    uniform = rs.solve(mixed(changes)).policies["uniform"]
    assert (uniform.utility, uniform.no_trial) == (0, 1)


def test_nobody_enrols_patients_in_a_banned_design():
    scenario = mixed({"stakes.patient_cost": 0.001, "sponsors.0.designs": ["target"]})
    solution = rs.solve(scenario)
    assert solution.policies["ban"].responses["selfish"] == {"no trial": 1}
    assert solution.verdict.ban.value == pytest.approx(0.0488, abs=5e-5)
