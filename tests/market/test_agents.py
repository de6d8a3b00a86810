"""The market as a Mesa model: agents that users write, add, change, remove and pickle."""

import gc
import math
import pickle
import weakref

import mesa
import numpy as np
import pandas as pd
import pytest
from market.playing import run, stepped
from scipy import stats

import regsim as rs

DRAWN = ["round", "sponsor", "effect", "n", "log_lr"]


class Cautious(rs.SponsorAgent):
    def choose(self, drug, offers):
        return next(offer for offer in offers if offer.design == "fixed")


class Watchful(rs.SponsorAgent):
    def __init__(self, model, kind):
        super().__init__(model, kind)
        self.seen, self.heard = [], []

    def choose(self, drug, offers):
        self.seen.append((drug, offers))
        return super().choose(drug, offers)

    def learn(self, outcome):
        self.heard.append(outcome)
        assert self.history[-1] == outcome


def assert_same_tables(one, other):
    assert one.tables == other.tables
    for table in one.tables:
        pd.testing.assert_frame_equal(getattr(one, table), getattr(other, table))


def assert_same_draws(one, other):
    assert len(one) > 0
    assert np.array_equal(one[DRAWN], other[DRAWN])


def test_a_market_run_to_its_end_gives_the_tables_of_run(tmp_path):
    market = rs.Market(rs.read_scenario("shopping", {"rounds": 5}), policy="uniform", seed="7")
    market.run_model()
    expected = run("shopping", {"rounds": 5, "regulators.0.policy": "uniform", "seed": 7})
    assert_same_tables(market.result(), expected)
    market.result(tmp_path / "out")
    assert_same_tables(rs.load(tmp_path / "out"), expected)


def test_the_datacollector_has_a_row_a_round_and_takes_users_reporters():
    market = rs.Market(
        "selection",
        model_reporters={"richest": lambda model: max(each.capital for each in model.sponsors)},
        agent_reporters={"capital": "capital"},
    )
    result = stepped(market, 4).result()
    collected = market.datacollector.get_model_vars_dataframe().set_index("round")
    for table, columns in {
        "rounds": ["trials", "approvals", "false_approvals", "patients"],
        "firms": ["firms", "entries", "closures", "capital"],
    }.items():
        assert np.allclose(
            collected[columns], getattr(result, table).groupby("round")[columns].sum()
        )
    assert collected.mean_utility[4] == pytest.approx(result.summary.utility[0])
    assert collected["share.target"][1] == 0.5
    capital = market.datacollector.get_agent_vars_dataframe().capital.groupby("Step")
    assert np.allclose(capital.sum(), collected.capital)
    assert np.allclose(capital.max(), collected.richest)


def test_removed_sponsors_stop_and_the_others_meet_the_same_drugs_and_patients():
    market = stepped(rs.Market("mixed"), 2)
    for agent in list(market.agents_by_type[rs.SponsorAgent])[::2]:
        agent.remove()
    market.agents.discard(market.sponsors[0])
    market.agents.shuffle(inplace=True)
    result, whole = stepped(market, 2).result(), run("mixed", {"rounds": 4}).trials
    assert_same_draws(result.trials, whole.query("round < 3 or (sponsor % 2 and sponsor > 1)"))
    assert result.trials.drug.is_unique
    assert result.firms.groupby("round").closures.sum().tolist() == [0, 0, 51, 0]


def test_a_users_sponsor_plays_from_the_next_round_and_disturbs_nobody():
    market = stepped(rs.Market("mixed"), 1)
    agent = Cautious(market, rs.Selfish(revenue=[5, 7], pilot=10))
    result = stepped(market, 9).result()
    own = result.trials.sponsor == agent.unique_id
    assert result.trials[own]["round"].tolist() == list(range(2, 11))
    assert set(result.trials[own].design) == {"fixed"}
    assert set(result.trials[own].revenue) == {5, 7}
    assert_same_draws(result.trials[~own], run("mixed", {"rounds": 10}).trials)
    assert result.choices.set_index("group").drugs["Cautious"] == 9
    assert len({each.unique_id for each in market.agents}) == len(market.agents) == 103


def test_every_sponsor_is_asked():
    market = rs.Market("mixed")
    market.sponsors[3].choose = lambda drug, offers: None
    assert set(range(100)) - set(stepped(market, 1).result().trials.sponsor) == {3}


def test_a_sponsor_sees_its_belief_and_what_each_offer_pays():
    market = rs.Market("mixed", policy="ban")
    agent = Watchful(market, rs.Selfish(pilot=1, revenue=10, trial_cost=1))
    stepped(market, 12)
    chances = stats.binom.sf(37, 60, [0.5, 0.65])
    after_one_patient = {round(0.2 * p / (0.2 * p + 0.8 * 0.5), 9) for p in (0.35, 0.65)}
    assert {round(drug.belief, 9) for drug, _ in agent.seen} == after_one_patient
    for drug, offers in agent.seen:
        assert drug._fields == ("revenue", "belief")
        (offer,) = offers  # the banned design is not offered
        assert offer[1:5] == ("Krino", "fixed", 60, 8)
        assert offer.payoff == pytest.approx(chances @ [1 - drug.belief, drug.belief] - 1 / 10)
        assert offers.best == offer


def test_a_sponsor_hears_what_came_of_its_own_drug():
    market = rs.Market("mixed")
    kind = rs.Selfish(revenue=100, patient_cost=0.01, trial_cost=2, attempts=2, capital=500)
    agent = Watchful(market, kind)
    trials = stepped(market, 20).result().trials
    drugs = trials[trials.sponsor == agent.unique_id].groupby("drug")
    heard = pd.DataFrame(agent.heard)
    assert agent.history == agent.heard
    assert heard.approved.tolist() == drugs.approved.any().tolist()
    assert heard.effective.tolist() == drugs.effective.first().tolist()
    profit = 100 * drugs.approved.any() - 0.01 * drugs.n.sum() - 2 * drugs.size()
    assert np.allclose(heard.payoff, profit / 100)
    assert agent.capital == pytest.approx(500 + profit.sum())


def test_the_truth_about_an_untested_drug_stays_hidden():
    (outcome,) = stepped(rs.Market("costs"), 1).sponsors[-1].history
    assert (outcome.design, outcome.effective, outcome.profit) == (None, None, 0)


def test_agents_can_be_changed_between_rounds():
    market = stepped(rs.Market("mixed"), 1)
    first, second = market.sponsors[:2]
    first.kind = first.kind.but(designs=["fixed"])
    second.capital = -5
    market.regulators[0].kind = rs.Committed(policy={"fixed": 8, "target": 20})
    market.readers[0].kind = rs.Frequentist()
    result = stepped(market, 2).result()
    trials = result.trials
    assert trials[trials.sponsor == 0].design.tolist() == ["target", "fixed", "fixed"]
    assert trials[trials.sponsor == 1]["round"].tolist() == [1, 2]
    assert result.rounds.announced.tolist() == [8, 8, 8, 20, 8, 20]
    assert result.readings.reader_kind.tolist() == ["bayesian"] * 100 + ["frequentist"] * 199
    assert set(result.readings.query("round > 1").belief) == {0, 1}


class Wary(rs.RegulatorAgent):
    """Doubles what it asks of target trials in every round, and refuses small trials."""

    approvals = 0

    def announce(self):
        policy = super().announce()
        policy["target"] *= 2**self.model.steps
        return policy

    def decide(self, submission):
        return submission.wins and submission.n >= 50

    def learn(self, submissions):
        self.approvals += sum(each.wins for each in submissions)


def test_a_users_regulator_announces_decides_and_learns():
    market = stepped(rs.Market("mixed"), 1)
    market.regulators[0].remove()
    wary = Wary(market)
    result = stepped(market, 2).result()
    announced = result.rounds.query("design == 'target'")[["regulator", "announced"]]
    assert announced.to_numpy().tolist() == [["Krino", 8], ["Wary", 32], ["Wary", 64]]
    trials = result.trials.query("round > 1")
    reached = trials.log_lr >= np.log(trials.threshold)
    assert trials.approved.equals(reached & (trials.n >= 50))
    assert wary.approvals == trials.approved.sum() < reached.sum()


@pytest.mark.parametrize("way", ["announcement", "record", "peers", "own"])
def test_sponsors_find_a_new_regulator_and_run_no_trial_without_any(way):
    sponsors = [{"kind": "selfish", "count": 300, "learns_from": way}]
    market = stepped(rs.Market(rs.read_scenario("mixed", {"sponsors": sponsors})), 2)
    rs.RegulatorAgent(market, {"name": "Second"})
    stepped(market, 6).regulators[0].remove()
    stepped(market, 1).regulators[0].remove()
    trials = stepped(market, 1).result().trials
    assert set(trials.query("2 < round < 9").regulator) == {"Krino", "Second"}
    assert trials.query("round >= 9").regulator.tolist() == ["Second"] * 300


class Demanding(rs.ReaderAgent):
    def __init__(self, model):
        super().__init__(model)
        self.truths = []

    def read(self, publication):
        belief, convinced = super().read(publication)
        return rs.Reading(belief, convinced and publication.n >= 60)

    def learn(self, publication, effective):
        self.truths.append(effective)


def test_a_users_reader_reads_learns_and_counts_in_sales():
    market = stepped(rs.Market(rs.read_scenario("mixed", {"market.sales": "readers"})), 1)
    reader = Demanding(market)
    result = stepped(market, 3).result()
    trials = result.trials.query("round > 1")
    own = result.readings.query("reader == 'Demanding'")
    assert own.convinced.tolist() == (trials.approved & (trials.n >= 60)).tolist()
    assert np.allclose(own.belief, 1 / (1 + 4 * np.exp(-trials.log_lr)))
    assert reader.truths == trials.effective.tolist()
    assert np.allclose(trials.sales, trials.approved * np.where(trials.n >= 60, 1, 0.5))
    assert result.readers.utility[1] == pytest.approx(
        (own.convinced * (3 * own.effective - 2)).mean()
    )


@pytest.mark.parametrize("name", ["credibility", "peers", "learning", "selection", "registry"])
def test_a_pickled_market_continues_as_the_original_does(name):
    market = rs.Market(name, agent_reporters={"capital": "capital"})
    Cautious(market, market.sponsors[0].kind)
    copy = pickle.loads(pickle.dumps(stepped(market, 3)))
    for each in (market, copy):
        Cautious(each, each.sponsors[0].kind)
        stepped(each, 3)
    assert_same_tables(copy.result(), market.result())
    one, other = (each.datacollector.get_agent_vars_dataframe() for each in (market, copy))
    assert one.equals(other)
    assert one.index.is_unique


@pytest.mark.parametrize("name", ["mixed", "selection"])
def test_a_discarded_market_is_freed(name):
    market = stepped(rs.Market(name), 1)
    mesa.Agent(market)
    market.step()
    reference = weakref.ref(market)
    del market
    gc.collect()
    assert reference() is None


def test_a_market_without_sponsors_plays_on():
    market = stepped(rs.Market("file-drawer"), 1)
    market.remove_all_agents()
    assert set(stepped(market, 1).result().trials["round"]) == {1}


@pytest.mark.parametrize(
    ("base", "method", "value", "message"),
    [
        (rs.SponsorAgent, "choose", "fixed", "Odd.choose: must return one of its offers"),
        (rs.RegulatorAgent, "announce", {"fixed": 8}, "needs a threshold for the design 'target'"),
        (rs.RegulatorAgent, "announce", None, "policy: should be a policy's name"),
        (rs.RegulatorAgent, "decide", None, "Odd.decide: must return True or False"),
        (rs.ReaderAgent, "read", 0.5, "Odd.read: must return True, False, or a Reading"),
    ],
)
def test_a_wrong_answer_is_refused_and_the_market_can_go_on(base, method, value, message):
    market = stepped(rs.Market("mixed"), 1)
    odd = type("Odd", (base,), {method: lambda self, *arguments: value})
    agent = odd(market, rs.Selfish()) if base is rs.SponsorAgent else odd(market)
    with pytest.raises(rs.InputError, match=message):
        market.step()
    agent.remove()
    assert_same_draws(stepped(market, 1).result().trials, run("mixed", {"rounds": 2}).trials)


def test_an_offer_that_is_no_longer_open_is_refused():
    market = stepped(rs.Market("mixed"), 1)
    agent = market.sponsors[0]
    agent.choose = lambda drug, offers: agent.offer
    stepped(market, 1).regulators[0].adopt({"fixed": 8, "target": math.inf})
    with pytest.raises(rs.InputError, match="must return one of its offers"):
        market.step()


def test_a_kind_that_does_not_fit_is_refused_and_leaves_no_agent():
    market = rs.Market("mixed")
    with pytest.raises(rs.InputError, match="unknown design 'adaptive'"):
        rs.SponsorAgent(market, rs.Selfish(designs=["adaptive"]))
    with pytest.raises(rs.InputError, match="no round has been played"):
        market.result()
    assert len(stepped(market, 1).result().trials) == len(market.sponsors) == 100
