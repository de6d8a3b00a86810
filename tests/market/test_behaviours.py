"""The repeated game: credibility, learning, shopping, costs, pilots and the file drawer."""

import math

import numpy as np
import pytest
from game.brute_force import BruteForce
from market.playing import assert_mean, played, run, target_share
from scipy import stats
from trials.oracles import assert_share

import regsim as rs
from regsim.scenario.files import as_table

SEEDS = [1, 2, 3]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_ban_deters_only_if_it_is_credible(seed):
    doubted, believed = (
        run("credibility", {"regulators.0.keeps_word": q, "seed": seed}).trials for q in (0.3, 0.6)
    )
    assert target_share(doubted, after=300) > 0.8
    assert target_share(believed, after=300) < 0.2


def test_a_regulator_that_gives_way_applies_the_break_even_ratio():
    trials = played("credibility").trials
    target = trials[trials.design == "target"]
    assert set(target.threshold) == {8, math.inf}
    assert_share(target.threshold == math.inf, 0.3)
    assert trials.approved.equals(trials.log_lr >= np.log(trials.threshold))


def test_sponsors_who_trust_the_announcement_never_call_the_bluff():
    trials = run("credibility", {"sponsors.0.learns_from": "announcement", "rounds": 20}).trials
    assert set(trials.design) == {"fixed"}


@pytest.mark.parametrize(("keeps_word", "stops_at"), [(1, 83.6), (0.1, 8)])
def test_sponsors_who_watch_the_record_stop_where_it_pays(keeps_word, stops_at):
    regulator = {"policy": {"fixed": 8, "target": 83.6}, "keeps_word": keeps_word}
    trials = run("credibility", {"regulators": [regulator], "rounds": 60}).trials
    early = trials.query("round > 40 and design == 'target' and n < 150")
    assert np.exp(early.log_lr).between(stops_at, 1.3 * stops_at).mean() > 0.95


@pytest.mark.parametrize("seed", SEEDS)
def test_peers_drift_to_the_design_that_pays(seed):
    banned, naive = (
        run("peers", {"regulators.0.policy": policy, "seed": seed}).trials
        for policy in ({"fixed": 8, "target": 1e5}, "naive")
    )
    assert_share(banned.query("round == 1 and sponsor_kind == 'selfish'").design == "target", 0.5)
    assert target_share(banned, after=100) < 0.1
    assert target_share(naive, after=100) > 0.9


@pytest.mark.parametrize("seed", SEEDS)
def test_a_learning_regulator_finds_the_penalty(seed):
    rounds = run("learning", {"seed": seed}).rounds
    assert rounds.announced[:2].tolist() == [8, 8]
    assert rounds[rounds["round"] > 1500].regulator_utility.sum() / 50_000 >= 0.115
    changes = rounds.pivot(index="round", columns="design", values="announced").diff().any(axis=1)
    assert changes[-500:].mean() < changes[:500].mean() / 3


def test_beside_a_naive_regulator_a_ban_loses_every_selfish_sponsor():
    trials = played("shopping").trials
    selfish = trials.sponsor_kind == "selfish"
    assert set(trials.regulator[selfish]) == {"Lenient"}
    assert_share(trials.regulator[~selfish] == "Strict", 0.5)


def test_ties_between_three_regulators_split_evenly():
    trials = run("shopping", {"regulators.2.name": "Third", "rounds": 60}).trials
    assert_share(trials.regulator[trials.sponsor_kind == "selfish"] == "Third", 1 / 2)
    assert_share(trials.regulator[trials.sponsor_kind != "selfish"] == "Third", 1 / 3)


def test_ties_of_different_sizes_each_split_evenly():
    strict = {"policy": {"fixed": 8, "target": 100}}
    sponsors = [
        {"kind": "selfish", "count": 3500, "designs": [design], "learns_from": "record"}
        for design in ("fixed", "target")
    ]
    changes = {"regulators": [{}] * 5 + [strict] * 2, "sponsors": sponsors, "rounds": 2}
    trials = run("mixed", changes).trials
    for design, tied in ("fixed", 7), ("target", 5):
        chosen = trials[trials.design == design].regulator.cat.codes
        assert set(chosen) == set(range(tied))
        for regulator in range(tied):
            assert_share(chosen == regulator, 1 / tied)


def test_costs_deter_some_sponsors_and_stop_others():
    result = played("costs")
    assert result.choices[["group", "design"]].to_numpy().tolist() == [
        ["selfish", "fixed"],
        ["humanitarian", "no trial"],
    ]
    assert result.summary.utility[0] == pytest.approx(
        result.trials.regulator_utility.sum() / 20_000
    )


def test_a_market_in_which_nothing_pays_runs_no_trial():
    result = run("file-drawer", {"sponsors.0.trial_cost": 1, "rounds": 3})
    assert (len(result.trials), len(result.readings), result.summary.utility[0]) == (0, 0, 0)


def test_a_hidden_pilot_makes_the_choice_of_design_informative():
    trials = played("pilots").trials
    target = trials.design == "target"
    assert_share(target, 0.660)
    assert_share(trials.effective[target], 0.287)
    assert_share(trials.effective[~target], 0.031)
    fixed = trials[~target & ~trials.effective]
    assert_mean(fixed.estimate, 0.5)  # the pilot's bad results stay out of the trial


def test_three_attempts_multiply_false_approvals():
    trials = played("file-drawer").trials
    drugs = trials.groupby("drug")
    assert_share(drugs.approved.any()[~drugs.effective.first()], 0.2864)
    last = trials.attempt == drugs.attempt.transform("max")
    assert trials.published.equals(last)
    assert last.equals(trials.approved | (trials.attempt == 3))


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"designs.target.futility": 0.2},
        {"sponsors.0.designs": ["fixed"]},
        {"endpoint": {"kind": "survival", "alternative": 0.6}, "designs.target.looks": 5},
    ],
)
def test_a_registry_judges_the_product_and_keeps_the_universal_bound(changes):
    trials = run("registry", changes | {"readers": []}).trials
    drugs = trials.groupby("drug")
    assert trials.approved.equals(drugs.log_lr.cumsum() >= math.log(8))
    assert np.allclose(trials.carried_log_lr + trials.log_lr, drugs.log_lr.cumsum())
    false_approvals = drugs.approved.any()[~drugs.effective.first()]
    assert false_approvals.mean() <= 1 / 8 + 4 * false_approvals.sem()
    assert trials.approved[trials.attempt > 1].any()


def test_registered_target_trials_are_one_long_trial():
    scenario = as_table(rs.read_scenario("registry", {"designs.target.max_n": 450}))
    (alpha, size), *_ = BruteForce(scenario | {"sponsors": []}).plan("target", 8, None)
    useless = played("registry").trials.query("not effective").groupby("drug")
    assert_share(useless.approved.any(), alpha)
    assert_mean(useless.n.sum(), size)


def test_the_log_gives_the_ratio_that_a_p_value_amounts_to():
    trials = played("todays-practice").trials
    shift = 0.4 * math.sqrt(200 / 4)
    ratio = math.exp(shift * stats.norm.isf(0.025) - shift**2 / 2)
    assert np.allclose(trials.threshold[trials.design == "fixed"], ratio)
    assert trials.approved.equals(trials.log_lr >= np.log(trials.threshold))
