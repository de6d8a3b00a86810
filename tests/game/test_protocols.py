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


def one_design(design, threshold, endpoint=None):
    return {
        "endpoint": endpoint or {"kind": "binary", "null": 0.1, "alternative": 0.3},
        "stakes": {"prior_effective": 0.2, "loss_ratio": 2},
        "designs": {"target": design},
        "regulators": [{"policy": {"target": threshold}}],
        "sponsors": [{"kind": "selfish"}],
    }


def test_no_win_is_shown_where_the_trial_goes_on():
    simon = {"max_n": 29, "looks": [10], "futility": {"successes": [1]}}
    for design, threshold in (simon, {"successes": ["inf", 6]}), (simon | {"stop_at": 1e30}, 2):
        (found,) = rs.design(one_design(design, threshold))
        rows = protocols_view([found])[0].rows
        assert [(row["successes"], row["goes on"]) for row in rows] == [
            ("none", "2 to 10"),
            ("6", ""),
        ]
        assert np.array_equal(found.gives_up_edges[:, 0], [1, np.nan], equal_nan=True)


def test_a_sawtooth_gives_both_sizes():
    """For 20% against 40% at p ≤ 0.025, SciPy's binomial tails give these."""
    n = np.arange(1, 200)
    enough = stats.binom.sf(stats.binom.isf(0.025, n, 0.2), n, 0.4) >= 0.8
    first, lasting = n[enough][0], n[~enough][-1] + 1
    endpoint = {"kind": "binary", "null": 0.2, "alternative": 0.4}
    found = rs.design(one_design({"kind": "fixed", "n": 9}, {"p": 0.025}, endpoint), power=0.8)
    assert protocols_view(found, 0.8)[1].sentences == [
        f"target first reaches a power of 0.8 at n = {first}. Some larger trials fall short; it "
        f"holds from n = {lasting} on."
    ]


@pytest.mark.parametrize("threshold", [{"posterior": 0.9}, {"p": 0.025}])
def test_a_size_is_for_the_drugs_that_work(threshold):
    """Half of this prior is harmful, and no size could win approval for 60% of all of it."""
    prior = {"prior": "normal", "mean": 0, "sd": 0.5}
    endpoint = {"kind": "normal", "null": 0, "alternative": prior, "sd": 1}
    (found,) = rs.design(one_design({"kind": "fixed", "n": 9}, threshold, endpoint), power=0.6)
    (smaller,) = rs.design(one_design({"kind": "fixed", "n": found.size - 1}, threshold, endpoint))
    assert smaller.approval[1] < 0.6 <= found.approval[1]


def test_the_other_side_is_called_harm():
    endpoint = {"kind": "survival", "alternative": 0.7}
    found = rs.design(one_design({"max_n": 200, "looks": 2}, {"p": 0.05, "sides": 2}, endpoint))
    assert protocols_view(found)[-1].sentences[1:3] == [
        "A lower effect is better, and gives a larger z.",
        "A result on the other side is evidence of harm, and is never approved.",
    ]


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
