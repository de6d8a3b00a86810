"""A user's own kind is one class: it registers itself, plays, and survives being saved."""

import tomllib

import numba
import numpy as np
import pytest
from game.examples import mixed
from scipy import stats
from trials.oracles import assert_share

import regsim as rs
from regsim.scenario.files import as_toml


@pytest.fixture(autouse=True)
def _forget_new_kinds(monkeypatch):
    for base in (rs.Sponsor, rs.Reader, rs.Regulator, rs.Design, rs.Allocation, rs.Threshold):
        monkeypatch.setattr(base, "kinds", dict(base.kinds))


def round_trip(scenario):
    again = rs.read_scenario(tomllib.loads(as_toml(scenario)))
    assert again == scenario
    return again


def test_a_sponsor():
    class FearsLawsuits(rs.Sponsor):
        damages: float

        def payoff(self, stakes):
            return rs.Payoff(true_approval=1, false_approval=-self.damages)

    def choice(damages):
        scenario = mixed({"sponsors": [{"kind": "fears-lawsuits", "damages": damages}]})
        return rs.solve(round_trip(scenario)).policies["naive"].responses["fears-lawsuits"]

    # It is indifferent at Δa/(P·Δ0) = 0.937, and no trial pays beyond 6.37.
    assert [choice(d) for d in (0.9, 1, 7)] == [{"target": 1}, {"fixed": 1}, {"no trial": 1}]


def test_a_reader():
    class CountsPatients(rs.Reader):
        enough: int

        def read(self, literature, stakes, memory):
            return rs.Reading.all_or_nothing(literature.n >= self.enough)

    scenario = round_trip(mixed({"readers": [CountsPatients(enough=100)], "rounds": 5}))
    run = rs.run(scenario, progress=False)
    assert run.readings.convinced.tolist() == (run.trials.n >= 100).tolist()
    assert set(run.readings.reader_kind) == {"counts-patients"}


def test_a_regulator():
    class Tightening(rs.Regulator):
        def memory(self, game, start):
            return list(start)

        def announce(self, memory, key):
            return tuple(memory)

        def learn(self, memory, submissions):
            memory[1] *= 2

    run = rs.run(round_trip(mixed({"regulators": [Tightening()], "rounds": 3})), progress=False)
    assert run.rounds.announced.tolist() == [8, 8, 8, 16, 8, 32]


def test_a_design():
    class OnePeek(rs.Design):
        max_n: int

        def schedule(self):
            return np.array([self.max_n // 2, self.max_n])

        def stopping(self, trial, goal, motive):
            return rs.Boundary.to_the_end(trial.looks).stop_within(goal)

    own = mixed({"designs.target": {"kind": "one-peek", "max_n": 80}})
    built_in = mixed({"designs.target": {"max_n": 80, "looks": 2}})
    found, expected = (
        [outcome.utility for outcome in rs.solve(scenario).policies.values()]
        for scenario in (round_trip(own), built_in)
    )
    assert found == pytest.approx(expected, abs=1e-12)


def test_an_allocation():
    class TwoToOne(rs.Allocation):
        counts_only = True

        @staticmethod
        @numba.njit
        def chance(settings, enrolled, lead, tilt, covariate, favour, fit):
            return 1.0 if enrolled % 3 else 0.0

    changes = {"designs.randomised.allocation": {"rule": "two-to-one"}}
    scenario = round_trip(rs.read_scenario("discretion", changes))
    trial = scenario.designs["randomised"], scenario.endpoint, 8
    shift = 0.5 * np.sqrt(80 * 40 / 120)
    power = stats.norm.cdf(shift / 2 - np.log(8) / shift)
    assert rs.evaluate(*trial).approval[1] == pytest.approx(power)
    assert_share(rs.simulate(*trial).approved, power)


def test_a_threshold():
    class LeastEffect(rs.Threshold):
        least_effect: float

        def region(self, trial):
            return rs.Region.above(self.least_effect * trial.looks)

    policy = {"fixed": {"kind": "least-effect", "least_effect": 0.625}, "target": "inf"}
    scenario = round_trip(mixed({"regulators.0.policy": policy, "rounds": 3}))
    own = rs.solve(scenario).policies["own"]
    assert own.power == pytest.approx(stats.binom.sf(37, 60, 0.65))
    trials = rs.run(scenario, progress=False).trials
    assert trials.approved.tolist() == (trials.estimate >= 0.625).tolist()


def test_a_kind_of_free_design_keeps_its_own_rule():
    class Patient(rs.Free):
        def stopping(self, trial, goal, sponsor):
            return rs.Fixed(n=self.max_n).stopping(trial, goal, sponsor)

    found = rs.solve(
        mixed({"designs": {"only": Patient(max_n=30, looks=3)}, "sponsors": [{"kind": "selfish"}]})
    )
    assert found.policies["naive"].patients == pytest.approx(30)
