"""`design`: each design laid out for a protocol."""

import numpy as np
import pytest
from game.examples import mixed
from scipy import stats

import regsim as rs
from regsim.views.protocols import protocols_view


def test_a_fixed_binary_design_on_every_scale():
    fixed = rs.design("mixed")[0]
    scales = fixed.critical, fixed.p, fixed.likelihood_ratio, fixed.effect
    expected = 38, stats.binom.sf(37, 60, 0.5), 1.3**38 * 0.7**22, 38 / 60
    assert np.concatenate(scales) == pytest.approx(expected)
    assert fixed.approval == pytest.approx(stats.binom.sf(37, 60, [0.5, 0.65]))


def test_the_size_for_a_power_is_the_textbook_one():
    fixed = rs.design("todays-practice", power=0.9)[0]
    assert fixed.size == np.ceil(4 * ((stats.norm.isf(0.025) + stats.norm.isf(0.1)) / 0.4) ** 2)


def test_without_costs_free_stopping_wins_the_selfish_what_the_target_design_does():
    _, target, selfish = rs.design(mixed({"designs.free.max_n": 150}))
    assert selfish.approval == pytest.approx(target.approval, abs=1e-10)


def test_the_selfish_give_up_and_humanitarians_sample_on():
    rules = {each.label: each for each in rs.design("free-stopping")}
    selfish, humanitarian = rules["free (selfish)"], rules["free (humanitarian)"]
    assert selfish.stopping[0, :50].sum() - selfish.approving[0, :50].sum() > 0.3
    assert not np.any(selfish.continues[1] >= selfish.critical)
    assert np.any(humanitarian.continues[1] >= selfish.critical)
    assert not np.any(humanitarian.continues[1] >= humanitarian.critical)


def test_a_two_sided_bayes_factor_goes_on_in_two_intervals():
    endpoint = rs.Binary(null=0.2, alternative=rs.BetaPrior(a=4, b=6))
    designs = {"target": rs.Target(max_n=60, looks=3, futility=0.3)}
    sponsors = [{"kind": "selfish"}]
    (found,) = rs.design(mixed({"endpoint": endpoint, "designs": designs, "sponsors": sponsors}))
    factors = stats.betabinom.pmf(range(21), 20, 4, 6) / stats.binom.pmf(range(21), 20, 0.2)
    assert np.flatnonzero((factors > 0.3) & (factors < 8)).tolist() == [0, 4, 5, 6, 7, 8]
    assert protocols_view([found])[0].rows[0]["goes on"] == "0, 4 to 8"
