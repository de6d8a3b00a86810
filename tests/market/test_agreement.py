"""What is played agrees with what is solved."""

import math

import numpy as np
import pytest
from game.examples import solved
from market.playing import assert_mean, played, run
from trials.oracles import assert_share, assert_within_four_se

import regsim as rs
from regsim.game.game import Game
from regsim.game.outcome import RATES
from regsim.game.policies import Policies
from regsim.game.solution import outcomes
from regsim.market.paired import PairedMarkets
from regsim.scenario.bundled import bundled


def check_agreement(solver, policies):
    scenario, markets = solver.game.scenario, PairedMarkets(solver, policies)
    for policy, outcome in policies.items():
        figures, exact = markets.summary(policy), vars(outcome)
        pairs = [("utility", "true_utility")] + [(r, r) for r in RATES if scenario.truth is None]
        for name, key in pairs:
            if math.isnan(figures[name]):  # nothing was approved
                continue
            se = math.hypot(figures[f"{name}_se"], exact[f"{key}_se"], 1e-9)
            if name == "utility":  # one false approval's worth, since rare events are not normal
                drugs = scenario.rounds * scenario.sponsor_count
                se = math.hypot(se, scenario.stakes.loss_ratio / drugs)
            assert_within_four_se(figures[name], exact[key], se)


@pytest.mark.parametrize(
    "name", [n for n in bundled() if not rs.read_scenario(n).beyond_one_shot()]
)
def test_every_policy_of_a_bundled_scenario_earns_what_was_solved(name):
    check_agreement(Policies(Game(rs.read_scenario(name))), solved(name).policies)


NORMAL = {"kind": "normal", "null": 0, "alternative": 0.6, "sd": 1}
GROUPS = {"fixed": {"n": 21}, "target": {"max_n": 40, "looks": 3, "futility": 0.3}}
SPENDING = {"fixed": {"p": 0.05, "sides": 2}, "target": {"alpha": 0.05, "spending": "pocock"}}
SPREAD = {
    "endpoint": {"kind": "normal", "null": 0, "sd": 1},
    "stakes": {"loss_ratio": 2},
    "drugs": {"effects": [{"prior": "normal", "mean": 0.1, "sd": 0.4}], "worthwhile": 0.1},
}
COMBINATIONS = {
    "two trials": {
        "regulators.0.policy": {
            "fixed": {"p": 0.2, "trials": 2},
            "target": {"ratio": 2, "trials": 2},
        },
        "sponsors.0.trial_cost": 0.02,
    },
    "a known effect on a continuum": SPREAD
    | {
        "sponsors.0.pilot": math.inf,
        "sponsors.0.patient_cost": 0.005,
        "sponsors.0.revenue": [1, 3],
    },
    "free normal stopping after a pilot": {
        "endpoint": NORMAL,
        "designs": {"fixed": {"n": 21}, "free": {"max_n": 24, "looks": 3}},
        "sponsors.0.pilot": 4,
        "sponsors.0.patient_cost": 0.004,
    },
    "a beta prior": {"endpoint.alternative": {"prior": "beta", "a": 3, "b": 2}},
    "inverse sampling": {"designs.inverse": {"max_n": 60, "failures": 12}},
    "free stopping after a pilot": {"designs.free.max_n": 20, "sponsors.0.pilot": 4},
    "a weighted truth": {"truth": {"effective": [[0.6, 1], [0.9, 3]], "share": 0.5}},
    "rates": {"endpoint": {"kind": "rates", "null": 0.5, "alternative": 0.2}},
    "survival": {"endpoint": {"kind": "survival", "alternative": 0.4}, "truth.ineffective": 0.9},
    "a normal pilot": {"endpoint": NORMAL, "sponsors.0.pilot": 6, "sponsors.0.trial_cost": 0.05},
    "unknown sd": {"endpoint": NORMAL | {"sd": "unknown"}, "regulators.0.policy": SPENDING},
    "spending on counts": {"regulators.0.policy": SPENDING, "stakes.patient_cost": 0.001},
    "kind but biased investigators": {
        "endpoint": NORMAL | {"arms": 2, "hidden": 0.4, "alternative": -1},
        "designs.fixed.allocation": {"rule": "blocks", "size": 2, "concealed": False},
        "sponsors.1.lean": -1,
    },
}


@pytest.mark.parametrize("changes", COMBINATIONS.values(), ids=COMBINATIONS)
def test_so_do_other_combinations(changes):
    scenario = rs.read_scenario("mixed", {"designs": GROUPS, "rounds": 100} | changes)
    solver = Policies(Game(scenario))
    check_agreement(solver, outcomes(solver))


def test_trials_are_drawn_from_the_truth_and_judged_by_the_hypotheses():
    trials = run("mixed", {"truth": {"effective": [[0.6, 3], [0.7, 1]], "share": 0.4}}).trials
    assert_share(trials.effective, 0.4)
    assert_share(trials.effect[trials.effective] == 0.6, 0.75)
    assert set(trials.effect[~trials.effective]) == {0.5}
    fixed = trials[trials.design == "fixed"]
    assert_mean(fixed.estimate - fixed.effect, 0)
    successes = trials.estimate * trials.n
    log_lr = successes * math.log(1.3) + (trials.n - successes) * math.log(0.7)
    assert np.allclose(trials.log_lr, log_lr)


def test_a_tie_is_approved():
    trials = played("paper").trials
    assert np.allclose(trials.log_lr[trials.approved], math.log(8))
    assert_share(trials.approved[~trials.effective], 1 / 8)


@pytest.mark.parametrize("name", ["shopping", "file-drawer"])
def test_rounds_and_summary_add_up_the_trials(name):
    result = played(name)
    trials = result.trials.assign(
        trials=1,
        approvals=result.trials.approved,
        false_approvals=result.trials.approved & ~result.trials.effective,
        patients=result.trials.n,
    )
    keys = ["round", "regulator", "design"]
    rounds = result.rounds.set_index(keys).drop(columns="announced")
    sums = trials.groupby(keys, observed=False)[list(rounds)].sum()
    assert np.allclose(rounds, sums.loc[rounds.index])
    by_drug = trials.groupby("drug").regulator_utility.sum()
    summary = result.summary.iloc[0]
    assert (summary.utility, summary.utility_se) == pytest.approx((by_drug.mean(), by_drug.sem()))
