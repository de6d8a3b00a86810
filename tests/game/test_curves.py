"""Offers that are read off between known thresholds, against those that are worked out."""

import numpy as np
import pytest

import regsim as rs
from regsim.game import curves
from regsim.game.game import Game

MANY_LOOKS = {
    "endpoint": {"kind": "normal", "null": 0, "alternative": 0.3, "sd": 1},
    "designs.fixed.n": 30,
    "designs.target": {"max_n": 120, "futility": 0.1},
}
LIMIT = {"stakes.max_alpha": 0.01}
FREE = {
    "schedules": False,
    "policies": {},
    "designs": {"free": {"max_n": 400, "looks": 2}},
    "sponsors.0.revenue": 400,
}


@pytest.mark.parametrize(
    ("name", "changes"), [("mixed", MANY_LOOKS | LIMIT), ("phase-three", FREE)]
)
@pytest.mark.parametrize("error", [1e-4, 1e-8])
def test_what_is_read_off_keeps_to_its_error(name, changes, error):
    scenario = rs.read_scenario(name, changes)
    game, exact, design = Game(scenario), Game(scenario), len(scenario.designs) - 1
    generator = np.random.default_rng(1)
    for ratio in np.exp(np.arange(1, 4, 0.05)).tolist():
        game.offers(design, ratio)
    misses = []
    for ratio in np.exp(generator.uniform(1.3, 3.7, 15)).tolist():
        found, right = game.offers(design, ratio, error=error), exact.offers(design, ratio)
        misses.append(abs((found.gain - right.gain).sum()))
        assert abs(game.types.chance @ (found.payoff - right.payoff)).max() < error
        assert found.room == pytest.approx(right.room, abs=error)
    assert max(misses) < error
    assert max(misses) > 0 or error < 1e-4  # or else nothing was read off


@pytest.mark.parametrize("changes", [{}, LIMIT, {"sponsors.0.pilot": 20}])
def test_the_solution_is_that_of_a_search_that_reads_nothing_off(changes, monkeypatch):
    scenario = rs.read_scenario("mixed", MANY_LOOKS | changes)
    quick = rs.solve(scenario)
    monkeypatch.setattr(curves, "FEW_LOOKS", 10**9)
    slow = rs.solve(scenario)
    assert quick.deterrence == pytest.approx(slow.deterrence, rel=1e-7)
    for name in ("uniform", "optimal"):
        assert quick.policies[name].utility == pytest.approx(slow.policies[name].utility, abs=2e-7)


def test_a_limit_on_many_rules_is_never_read_off():
    game = Game(rs.read_scenario("phase-three", FREE | LIMIT))
    for ratio in range(10, 20):
        game.offers(0, float(ratio))
    assert game.offers(0, 14.5, error=1.0) is game.offers(0, 14.5)
