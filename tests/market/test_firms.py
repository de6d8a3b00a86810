"""Capital, turnover, sales by readers, and the ways of learning that go by real earnings."""

import math

import numpy as np
import pandas as pd
import pytest
from market.playing import assert_mean, run, stepped, target_share
from scipy import stats
from trials.oracles import assert_share, assert_within_four_se

import regsim as rs

GAMBLERS = {"kind": "selfish", "count": 4000, "designs": ["fixed"], "revenue": 20, "trial_cost": 1}
FIXED_APPROVAL = stats.binom.sf(37, 60, [0.5, 0.65]) @ [0.8, 0.2]


def selfish_share(policy, seed, rounds=400):
    changes = {"regulators.0.policy": policy, "seed": seed, "rounds": rounds}
    return run("selection", changes).firms.query("group == 'selfish'").firms.iloc[-1] / 1000


def test_a_firm_closes_below_zero_and_its_drugs_then_get_no_trial():
    result = run("mixed", {"sponsors": [GAMBLERS | {"capital": 2}], "rounds": 5})
    firms = result.firms
    assert firms.closures.tolist()[:2] == [0, 0]  # a capital of exactly 0 is enough
    ruined = (1 - FIXED_APPROVAL) ** 3
    assert_within_four_se(firms.closures[2], 4000 * ruined, math.sqrt(4000 * ruined * (1 - ruined)))
    assert result.trials.groupby("round").size().tolist() == [4000, *firms.firms[:-1]]
    assert result.summary.drugs[0] == 20_000
    assert firms.capital.iloc[-1] == 2 * 4000 + firms.profit.sum() + firms.closures.sum()


@pytest.mark.parametrize("turnover", [0, 0.3, 1])
def test_under_turnover_every_firm_that_closes_is_replaced(turnover):
    changes = {"market.turnover": turnover, "sponsors.0.capital": 1, "rounds": 6}
    result = run("selection", changes)
    totals = result.firms.groupby("round")[["firms", "entries", "closures"]].sum()
    assert set(totals.firms) == {1000}
    assert totals.entries.equals(totals.closures)
    assert_within_four_se(
        totals.closures[1], 1000 * turnover, math.sqrt(1000 * turnover * (1 - turnover)) + 1e-9
    )
    assert totals.closures[2] > 0
    for _, group in result.firms.groupby("group", observed=True):
        assert group.firms.tolist() == (500 + (group.entries - group.closures).cumsum()).tolist()
    plain = run("mixed", {"sponsors.0.count": 500, "sponsors.1.count": 500, "rounds": 6})
    assert result.trials.effective.equals(plain.trials.effective)


def test_entrants_follow_the_survivors_capital_and_start_with_their_own():
    class Heir(rs.SponsorAgent):
        pass

    idle = GAMBLERS | {"trial_cost": 20}  # no trial pays, so capital stays as it is
    changes = {"sponsors": [idle | {"count": 2000, "capital": 1}], "market.turnover": 0.5}
    market = rs.Market(rs.read_scenario("mixed", changes))
    Heir.create_agents(market, 2000, market.sponsors[0].kind.but(capital=2)).set("capital", 3)
    last_id = max(market.agents.get("unique_id"))
    sponsors = stepped(market, 1).sponsors
    entrants = [each for each in sponsors if each.unique_id > last_id]
    survivors = [each for each in sponsors if each.unique_id <= last_id]
    heirs_capital = sum(each.capital for each in survivors if isinstance(each, Heir))
    share = heirs_capital / sum(each.capital for each in survivors)
    assert_share(np.array([isinstance(each, Heir) for each in entrants]), share)
    assert {(type(each), each.capital) for each in entrants} == {(rs.SponsorAgent, 1), (Heir, 2)}


def test_selfish_firms_take_over_under_the_naive_policy():
    assert selfish_share("naive", seed=1, rounds=400) > 0.95


def plain_selection(approval, rounds, generator):
    """The selfish share of 1,000 firms, given the approval chance of a selfish firm's trial."""
    selfish, capital = np.arange(1000) < 500, np.full(1000, 10.0)
    for _ in range(rounds):
        capital += 20 * (generator.random(1000) < np.where(selfish, approval, FIXED_APPROVAL)) - 1
        closes = (capital < 0) | (generator.random(1000) < 0.05)
        weights = np.where(closes, 0, capital)
        selfish[closes] = generator.choice(selfish, closes.sum(), p=weights / weights.sum())
        capital[closes] = 10
    return selfish.mean()


def test_the_optimal_penalty_slows_selection_as_in_a_plain_simulation():
    target = rs.evaluate(rs.Target(max_n=150), rs.Binary(null=0.5, alternative=0.65), 83.6)
    generator = np.random.default_rng(1)
    plain = pd.Series(
        plain_selection(target.approval @ [0.8, 0.2], 400, generator) for _ in range(20)
    )
    assert_mean(plain, 0.89)
    assert_within_four_se(selfish_share("optimal", seed=1), plain.mean(), plain.std())


def test_under_a_ban_the_selfish_share_only_drifts():
    assert_mean(pd.Series(selfish_share("ban", seed, rounds=50) for seed in range(10)), 0.5)


def test_policies_that_ruin_different_firms_are_still_paired_by_drug(tmp_path):
    scenario = rs.read_scenario(
        "mixed", {"sponsors": [GAMBLERS | {"count": 50, "capital": 3, "designs": None}]}
    )
    compared = rs.compare(scenario.but(rounds=20), tmp_path / "out", progress=False)
    trials = rs.load(tmp_path / "out").trials
    assert trials.groupby("policy", observed=True).size().nunique() > 1
    assert trials.groupby("drug").effective.nunique().max() == 1
    assert np.allclose(compared.gain, compared.simulated - compared.simulated["naive"])


@pytest.mark.parametrize(("name", "rounds"), [("credibility", 8), ("peers", 8), ("learning", 12)])
def test_a_comparison_plays_each_policy_as_a_run_of_its_own_would(name, rounds, tmp_path):
    changes = {"rounds": rounds, "readers": [{"kind": "sceptic"}]}
    rs.compare(rs.read_scenario(name, changes), tmp_path / "out", progress=False)
    compared, alone = (
        rs.load(tmp_path / "out"),
        run(name, changes | {"regulators.0.policy": "optimal"}),
    )
    for table in ("trials", "readings", "firms"):
        rows = getattr(compared, table).query("policy == 'optimal'").drop(columns="policy")
        assert rows.to_numpy().tolist() == getattr(alone, table).to_numpy().tolist()


def test_a_fixed_trial_sells_more_although_a_target_trial_wins_more_approvals():
    groups = [{"kind": "selfish", "count": 2000, "designs": [each]} for each in ("fixed", "target")]
    trials = run("readers-decide", {"sponsors": groups, "rounds": 25}).trials
    fixed, target = (trials[trials.design == each] for each in ("fixed", "target"))
    # 39 of 60 is the least with a p-value of at most 0.025.
    assert stats.binom.sf(38, 60, [0.5, 0.65]) @ [0.8, 0.2] == pytest.approx(0.1227, abs=5e-5)
    assert_mean(fixed.sales, 0.1227)
    assert_mean(target.sales, 0.0637)
    assert target.approved.mean() > fixed.approved.mean()


@pytest.mark.parametrize(("way", "most"), [("peers", 0.1), ("record", 0.1), ("own", 0.35)])
def test_sponsors_who_learn_go_by_what_they_really_earn(way, most):
    changes = {"sponsors.0.learns_from": way, "rounds": 400 if way == "own" else 150}
    by_readers, by_approval = (
        target_share(run("readers-decide", changes | {"market.sales": sales}).trials, after=100)
        for sales in ("readers", "approval")
    )
    assert by_readers < most
    assert by_approval > 1 - most


def test_a_firm_that_learns_from_its_own_drugs_ignores_the_others():
    def first_firm(count):
        changes = {"sponsors.0.learns_from": "own", "sponsors.0.count": count, "rounds": 60}
        return run("mixed", changes).trials.query("sponsor == 0").design.tolist()

    assert first_firm(1) == first_firm(30)
    assert set(first_firm(1)[:2]) == {"fixed", "target"}


def test_a_way_of_learning_is_one_class():
    class Loyal(rs.Learner):
        """Changes design after so many refusals."""

        patience: int = 1

        def experience(self):
            return 0

        def choose(self, sponsor, drug, offers):
            return offers[sponsor.experience // self.patience % len(offers)]

        def learn(self, sponsor, outcome):
            if not outcome.approved:
                sponsor.experience += 1

    for way, patience in ("loyal", 1), ({"kind": "loyal", "patience": 3}, 3):
        result = run("mixed", {"sponsors.0.learns_from": way, "rounds": 15})
        assert result.scenario["sponsors"][0]["learns_from"] == way
        trials = result.trials.query("sponsor < 50")
        refusals = (~trials.approved).groupby(trials.sponsor).cumsum() - ~trials.approved
        assert (trials.design == "target").equals(refusals // patience % 2 == 1)


def test_solve_lists_what_it_sets_aside():
    assert rs.read_scenario("selection").beyond_one_shot() == [
        "that capital can run out",
        "that firms are replaced",
    ]
    assert "that sales depend on readers" in rs.solve("readers-decide").set_aside


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"market.sales": "readers", "readers": []}, "market.sales: .* at least one reader"),
        ({"market.turnover": 0.1, "sponsors.0.capital": 5}, "sponsors.1.capital: under turnover"),
        ({"market.turnover": 2}, "market.turnover: should be less than or equal to 1"),
        ({"sponsors.0.capital": -1}, "sponsors.0.capital: should be greater than or equal to 0"),
        ({"sponsors.0.learns_from": "peer"}, "sponsors.0.learns_from: .*'peers'"),
        ({"sponsors.0.learns_from": {"kind": "own", "explores": 2}}, "learns_from: explores"),
        ({"sponsors.0.learns_from": "own", "sponsors.0.pilot": 3}, "no use for a pilot"),
    ],
)
def test_bad_input_is_refused_by_name(changes, message):
    with pytest.raises(rs.InputError, match=message):
        rs.read_scenario("mixed", changes)


def test_a_scenario_carries_its_way_of_learning():
    class First(rs.Learner):
        def choose(self, sponsor, drug, offers):
            return offers[0]

    scenario = rs.read_scenario("mixed", {"rounds": 2, "sponsors.0.learns_from": "first"})
    del rs.Learner.kinds["first"]  # as on a sweep's worker, which has only what it was sent
    assert set(rs.run(scenario, progress=False).trials.design) == {"fixed"}


def test_an_entrant_that_looks_at_its_rivals_still_takes_the_seat_of_the_firm_it_replaces():
    class Curious(rs.SponsorAgent):
        def __init__(self, model, kind):
            super().__init__(model, kind)
            self.rivals = len(model.sponsors)

    def trials(agent_class):
        market = rs.Market(rs.read_scenario("mixed", {"market.turnover": 0.3}))
        agent_class.create_agents(market, 30, rs.Humanitarian())
        return stepped(market, 6).result().trials

    pd.testing.assert_frame_equal(trials(Curious), trials(rs.SponsorAgent))
